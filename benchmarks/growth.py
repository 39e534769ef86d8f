"""Each command on a small assignment, and on one ten times as large. Linux only."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import GRADER, print_table, verdict

_TIMES, _MOST_TIMES = 10, 11
# A function, and arguments that staff's tests might call it with. `NAME` and `K` vary.
_SHAPES = {
    "def NAME(items):\n    return sum(item * K for item in items if item > 2)": (
        "[1, 2, 3]; []; [7, 7, 0, 4]; [9]; [5, 3]"
    ),
    "def NAME(text):\n    return [word[:K] for word in text.split()]": (
        "'a cat sat'; ''; 'mat'; 'the end'; 'cat cat'"
    ),
    "def NAME(low, high):\n    return [n for n in range(low, high) if n % K]": (
        "0, 5; 3, 3; 2, 20; 7, 9; 1, 12"
    ),
}


def write_source(folder: Path, count: int) -> None:
    """Writes a solution with so many functions, each with an example and five tests."""
    solution, tests = [], ["import work"]
    for number in range(count):
        shape, calls = list(_SHAPES.items())[number % len(_SHAPES)]
        name = f"task{number}"
        source = shape.replace("NAME", name).replace("K", str(2 + number % 5))
        scope: dict[str, object] = {}
        exec(source, scope)
        results = {call: eval(f"{name}({call})", scope) for call in calls.split("; ")}
        call, result = next(iter(results.items()))
        header, body = source.split("\n")
        solution.append(f'{header}\n    """\n    >>> {name}({call})\n    {result}\n    """\n{body}')
        for turn, (call, result) in enumerate(results.items()):
            tests.append(f"def test_{name}_{turn}():\n    assert work.{name}({call}) == {result}")
    folder.mkdir()
    (folder / "work.py").write_text("\n\n\n".join(solution))
    (folder / "test_work.py").write_text("\n\n\n".join(tests))


def cost(command: list[str], folder: Path, statuses: tuple[int, ...] = (0,)) -> tuple[float, float]:
    """Seconds by the clock, and the megabytes of the largest process."""
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in statuses:
        sys.exit(f"{' '.join(command)} failed.")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def measure(count: int, course: Path) -> dict[str, tuple[float, float]]:
    """Takes an assignment from `new --from` to a student's check of the right answer."""
    os.environ["GRADER_CACHE"] = str(course / "cache")
    write_source(course / "source", count)
    grade = [*GRADER, "grade", "task", "reference/task"]
    costs = {"`new --from`": cost([*GRADER, "new", "task", "--from", "source"], course)}
    shutil.rmtree(course / "cache")
    (course / "assignments/task/cases.lock").unlink()
    costs["A first build, with drawing"] = cost(grade, course)
    costs["`grade`"] = cost(grade, course)
    costs["`verify`"] = cost([*GRADER, "verify", "task"], course, statuses=(0, 1))
    costs["`kit`"] = cost([*GRADER, "kit", "task", "-o", "kit"], course)
    shutil.copy(course / "source/work.py", course / "kit")
    costs["`check.pyz`"] = cost([sys.executable, "check.pyz"], course / "kit")
    return costs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--functions", type=int, default=3, help="of the small assignment")
    count = parser.parse_args().functions
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        small, large = measure(count, Path(one)), measure(count * _TIMES, Path(other))
    rows, worst = [], 0.0
    for name in small:
        growth = [after / before for before, after in zip(small[name], large[name], strict=True)]
        texts = [f"{seconds:.1f} s, {size:.0f} MB" for seconds, size in (small[name], large[name])]
        rows.append((name, *texts, *(f"{times:.1f}" for times in growth)))
        worst = max(worst, *growth)
    sizes = (f"{count} functions", f"{count * _TIMES} functions")
    print_table(("Command", *sizes, "Times the time", "Times the memory"), *rows)
    print(f"At most {_MOST_TIMES} times: {verdict(worst <= _MOST_TIMES)}.")
    return 0 if worst <= _MOST_TIMES else 1


if __name__ == "__main__":
    sys.exit(main())
