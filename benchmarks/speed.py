"""Times each kind of work here and under its peer. Exits 1 if a target is missed. Linux only."""

from __future__ import annotations

import argparse
import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

import peers
from common import (
    GRADER,
    Cost,
    Program,
    cost_of,
    median_cost,
    print_table,
    refactory_parser,
    scratch_course,
    timed,
    verdict,
    write_class,
)
from kinds import KINDS, Work
from refactory import has_full_marks

ALONE_TARGET = 1 / 1.5  # one submission takes at most 1.5 times as long as under the peer


class Timer:
    """Times one kind of work. Every cost that it returns is that of one submission."""

    def __init__(self, work: Work, course: Path, arguments: argparse.Namespace) -> None:
        self._work = work
        self._course = course
        self._jobs = arguments.jobs
        self._repeats = arguments.repeats
        self._right = next(program for program in work.members if program.label == "right")

    def warm_up(self) -> None:
        """Builds the suite, and has both sides write their bytecode."""
        self._batch([self._right])
        self._peer([self._right])

    def whole_class(self) -> tuple[Cost, Cost]:
        """Our cost in a batch, and the peer's on a seeded sample."""
        members = self._work.members
        sample = random.Random(0).sample(members, min(self._work.sample, len(members)))
        if self._work.is_cold:
            shutil.rmtree(os.environ["GRADER_CACHE"])
        return self._batch(members), self._peer(sample)

    def alone(self) -> tuple[Cost, Cost]:
        """The median costs of a right submission as a whole process, here and under the peer."""
        (path,) = self._written([self._right]).iterdir()
        command = [*GRADER, "grade", self._work.assignment, path]
        ours, theirs = [], []
        for _ in range(self._repeats):
            ours.append(cost_of(timed, command, self._course))
            theirs.append(self._peer([self._right]))
        return median_cost(ours), median_cost(theirs)

    def _batch(self, members: list[Program]) -> Cost:
        source, out = self._written(members), self._new_path()
        command = [*GRADER, "batch", self._work.assignment, source, "-o", out, f"-j{self._jobs}"]
        cost = cost_of(timed, command, self._course)
        for program in members:
            if has_full_marks(out / f"results/{program.name}.json") != (program.label == "right"):
                sys.exit(f"{program.name} is {program.label}, and wasn't graded so.")
        return _each(cost, members)

    def _peer(self, members: list[Program]) -> Cost:
        work = self._work
        cost = peers.cost_for(work.peer, members, work.file, self._new_path(), self._jobs)
        return _each(cost, members)

    def _written(self, members: list[Program]) -> Path:
        return write_class(self._new_path(), members, Path(self._work.file).suffix)

    def _new_path(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._course), "files")


def _each(cost: Cost, members: list[Program]) -> Cost:
    return Cost(cost.clock / len(members), cost.cpu / len(members))


def row(title: str, ours: Cost, theirs: Cost, target: float) -> tuple[tuple[str, ...], bool]:
    """A row of a table, and whether the target is met by the clock."""
    by_clock, by_cpu = theirs.clock / ours.clock, theirs.cpu / ours.cpu
    times = [f"{cost.clock * 1000:,.1f} ({cost.cpu * 1000:,.1f})" for cost in (ours, theirs)]
    is_met = by_clock >= target
    cells = (title, *times, f"{by_clock:.2f}", f"{by_cpu:.2f}", f"{target:.2g}: {verdict(is_met)}")
    print(*cells, sep="  ", file=sys.stderr, flush=True)
    return cells, is_met


def parse_arguments() -> argparse.Namespace:
    parser = refactory_parser(__doc__)
    parser.add_argument("--only", choices=KINDS, action="append", help="default: all that can run")
    parser.add_argument("--size", type=int, default=100, help="of a class")
    parser.add_argument("--sample", type=int, default=8, help="how many of it the peer grades")
    parser.add_argument("--search-size", type=int, help="of Refactory's class; default: all")
    parser.add_argument("--search-sample", type=int, default=60, help="as --sample, for that")
    parser.add_argument("--real-size", type=int, default=300, help="of the class for `real`")
    parser.add_argument("--repeats", type=int, default=3, help="of one submission alone")
    parser.add_argument("--jobs", type=int, default=2, help="submissions at a time")
    parser.add_argument("--otter", type=Path, help="the command of otter-grader")
    parser.add_argument("--tutorial", type=Path, help="docs/tutorial of its repository")
    parser.add_argument("--otter-zip", type=Path, help="what `otter assign` makes of demo.ipynb")
    arguments = parser.parse_args()
    has_otter = arguments.otter and arguments.tutorial and arguments.otter_zip
    arguments.only = arguments.only or [name for name in KINDS if has_otter or name != "notebook"]
    if "notebook" in arguments.only and not has_otter:
        parser.error("the notebooks need --otter, --tutorial and --otter-zip")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    classes, singles = [], []
    with scratch_course(arguments.course) as course:
        for name in arguments.only:
            kind = KINDS[name]
            timer = Timer(kind.set_up(course, arguments), course, arguments)
            timer.warm_up()
            classes.append(row(kind.title, *timer.whole_class(), kind.target))
            if kind.is_timed_alone:
                singles.append(row(kind.title, *timer.alone(), ALONE_TARGET))
    columns = ("Ours, ms (CPU)", "Peer, ms (CPU)", "Times as fast", "In CPU time", "Target")
    print_table(("A submission in a class", *columns), *(cells for cells, _ in classes))
    print_table(("One submission alone", *columns), *(cells for cells, _ in singles))
    return 0 if all(is_met for _, is_met in classes + singles) else 1


if __name__ == "__main__":
    sys.exit(main())
