"""Times Refactory's `search` here and under two other graders. Exits 1 if a target is missed."""

from __future__ import annotations

import itertools
import random
import shutil
import statistics
import sys
from pathlib import Path

import peers
from common import (
    GRADER,
    Program,
    print_table,
    programs,
    refactory_parser,
    scratch_course,
    timed,
    verdict,
    write_class,
)

from grader.staff.pool import core_count

BATCH_TO_PYTEST, BATCH_TO_GRADESCOPE, SINGLE_TO_PYTEST = 40, 3, 3
_numbers = itertools.count()


def new_folder(course: Path) -> Path:
    return course / f"run{next(_numbers)}"


def batch_seconds(course: Path, source: Path, jobs: int) -> float:
    command = [*GRADER, "batch", "search", source, "-o", new_folder(course), "-j", str(jobs)]
    return timed(command, course)[0]


def cold_batch_seconds(course: Path, source: Path, jobs: int, *, has_lock: bool) -> float:
    shutil.rmtree(course / "cache", ignore_errors=True)
    if not has_lock:
        (course / "assignments/search/cases.lock").unlink(missing_ok=True)
    return batch_seconds(course, source, jobs)


def single_seconds(course: Path, program: Program, pytest: peers.Peer) -> tuple[float, float]:
    """Medians of ours and of pytest's, run in turn."""
    path = write_class(new_folder(course), [program]) / f"{program.name}.py"
    pairs = [
        (
            timed([*GRADER, "grade", "search", path], course)[0],
            peers.seconds_for(pytest, [program], new_folder(course), 1),
        )
        for _ in range(9)
    ]
    return statistics.median(a for a, _ in pairs), statistics.median(b for _, b in pairs)


def main() -> int:
    parser = refactory_parser(__doc__)
    parser.add_argument("--size", type=int, help="of our class; default: all")
    parser.add_argument("--sample", type=int, default=150, help="how many of them the peers grade")
    parser.add_argument("--repeats", type=int, default=3, help="of our batch; the median counts")
    parser.add_argument("--jobs", type=int, default=core_count())
    parser.add_argument("--python", default=sys.executable, help="one that has gradescope-utils")
    arguments = parser.parse_args()
    jobs = arguments.jobs
    everyone = programs(arguments.data, arguments.course, "search")
    endless = [program for program in everyone if program.hangs]
    members = [program for program in everyone if not program.hangs]
    random.Random(0).shuffle(members)
    members = members[: arguments.size]
    sample = members[: arguments.sample]
    passing = next(program for program in everyone if program.label == "right")

    with scratch_course(arguments.course) as course:
        pytest = peers.pytest_with_hypothesis(course / "pytest")
        answers = arguments.data / "question_1/ans"
        gradescope = peers.gradescope_utils(course / "gradescope", answers, arguments.python)
        wrong = next(program for program in members if program.label == "wrong")
        batch_seconds(course, write_class(new_folder(course), [passing, wrong]), jobs)  # warms up
        theirs = []
        for peer in (pytest, gradescope):
            peers.seconds_for(peer, [passing, wrong], new_folder(course), 1)
            theirs.append(peers.seconds_for(peer, sample, new_folder(course), jobs) / len(sample))
        source = write_class(course / "class", members)
        ours = {
            label: statistics.median(
                cold_batch_seconds(course, source, jobs, has_lock=has_lock)
                for _ in range(arguments.repeats)
            )
            / len(members)
            for label, has_lock in (("with cases.lock", True), ("drawing its inputs too", False))
        }
        single, single_pytest = single_seconds(course, passing, pytest)
        stopping = batch_seconds(course, write_class(new_folder(course), endless), jobs)

    timings = [
        ("pytest with Hypothesis, 100 examples", len(sample), theirs[0]),
        ("gradescope-utils, 11 cases", len(sample), theirs[1]),
        *((f"grader batch, cold, {label}", len(members), each) for label, each in ours.items()),
    ]
    print(f"{jobs} at a time, by the clock.\n")
    print_table(
        ("Grader", "Submissions", "Seconds", "ms a submission"),
        *((name, n, f"{each * n:.1f}", f"{each * 1000:.2f}") for name, n, each in timings),
    )
    ratios = [
        (f"Batch {label}, against {name}", peer_each / each, target)
        for label, each in ours.items()
        for name, peer_each, target in (
            ("pytest", theirs[0], BATCH_TO_PYTEST),
            ("gradescope-utils", theirs[1], BATCH_TO_GRADESCOPE),
        )
    ]
    alone = f"One passing submission, {single * 1000:.0f} ms against {single_pytest * 1000:.0f}"
    ratios.append((alone, single_pytest / single, SINGLE_TO_PYTEST))
    print_table(
        ("Comparison", "Times as fast", "Target"),
        *((name, f"{r:.1f}", f"{target}: {verdict(r >= target)}") for name, r, target in ratios),
    )
    print(f"Apart: {len(endless)} endless loops took {stopping:.1f} s. The peers set no limit.")
    return any(ratio < target for _, ratio, target in ratios)


if __name__ == "__main__":
    sys.exit(main())
