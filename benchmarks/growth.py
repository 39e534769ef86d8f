"""Each command on a small input, and on an input ten times as large. Linux only."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from common import GRADER, cpu_of_descendants, print_table, timed, verdict
from marking import graded_class

from grader.model.files import write_tree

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

# For a picture, code that draws `n` items in the order of `order(range(n))`. `shift` spoils one.
_PICTURES = {
    "points": "plt.scatter(*zip(*[(k % 97, k * k % 1009 + shift(k)) for k in order(range(n))]))",
    "a line": "plt.plot(*zip(*[(k, k * k % 1009 + shift(k)) for k in order(range(n))]))",
    "a turtle's strokes": "for k in order(range(n // 4)): "
    "turtle.up(); turtle.goto(k % 97, k * k % 209 + shift(k)); turtle.down(); turtle.forward(9)",
}
Costs = dict[str, tuple[float, float]]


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
    """CPU seconds, and the megabytes of the largest process. `mark` is ended once it is ready."""
    start = cpu_of_descendants()
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=pipe, stderr=quiet) as process:
        for line in process.stdout or ():
            if line.startswith(b"Mark at"):
                process.terminate()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in statuses:
        sys.exit(f"{' '.join(command)} failed.")
    return cpu_of_descendants() - start, usage.ru_maxrss * 1024 / 1e6


def on_functions(count: int, course: Path) -> Costs:
    """Takes an assignment from `new --from` to a student's check of the right answer."""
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
    (course / "other.py").write_text((course / "source/work.py").read_text() + "\nUNUSED = 1\n")
    costs["`accept`"] = cost([*GRADER, "accept", "task", "other.py", "--yes"], course)
    return costs


def on_students(count: int, course: Path) -> Costs:
    """The commands that read a whole class."""
    graded_class(course, count)
    mark = [*GRADER, "mark", "out", "--as", "timer", "--no-browser"]
    return {
        "`similar`": cost([*GRADER, "similar", "task", "class", "-o", "pairs"], course),
        "The start of `mark`": cost(mark, course, statuses=(-signal.SIGTERM,)),
    }


def on_points(count: int, course: Path) -> Costs:
    """Grades a right picture that is drawn in another order, and a picture with one mistake."""
    costs = {}
    for number, (what, drawing) in enumerate(_PICTURES.items()):
        name, library = f"p{number}", "turtle" if "turtle" in what else "matplotlib.pyplot as plt"
        code = f"import {library}\ndef draw(n):\n    {drawing}\norder, shift = "
        check = f"{{name: Draws, points: 1, timeout: 60, call: draw({count})}}"
        packages = [] if library == "turtle" else ["matplotlib"]
        spec = f"title: Picture\nsubmit: [task.py]\npackages: {packages}\nchecks: [{check}]"
        files = {
            f"assignments/{name}/assignment.yaml": spec,
            f"reference/{name}/task.py": code + "list, lambda k: 0",
            "right/task.py": code + "reversed, lambda k: 0",
            "wrong/task.py": code + "reversed, lambda k: 300 * (k == 7)",
        }
        write_tree(course, {path: text.encode() for path, text in files.items()})
        timed([*GRADER, "grade", name, f"reference/{name}"], course)
        for answer, score in (("right", 1), ("wrong", 0)):
            command = [*GRADER, "grade", name, answer, "-o", "results.json"]
            costs[f"`grade` of {what}, {answer}"] = cost(command, course)
            if json.loads((course / "results.json").read_bytes())["score"] != score:
                sys.exit(f"The {answer} answer for {what} doesn't get {score}.")
    return costs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    measures = {"functions": on_functions, "students": on_students, "points": on_points}
    for unit, count in zip(measures, (3, 200, 2000), strict=True):
        parser.add_argument(f"--{unit}", type=int, default=count, help="the small size; 0 skips it")
    rows, worst = [], 0.0
    for unit, count in vars(parser.parse_args()).items():
        both = []
        for size in (count, count * _TIMES) if count else ():
            with tempfile.TemporaryDirectory() as folder:
                os.environ["GRADER_CACHE"] = f"{folder}/cache"
                both.append(measures[unit](size, Path(folder)))
        for name in both[0] if both else ():
            small, large = (costs[name] for costs in both)
            growth = [after / before for before, after in zip(small, large, strict=True)]
            texts = [f"{seconds:.1f} s, {size:.0f} MB" for seconds, size in (small, large)]
            rows.append((name, f"{count:,} {unit}", *texts, *(f"{times:.1f}" for times in growth)))
            worst = max(worst, *growth)
    header = ("Command", "Input", "Small", "Ten times", "Times the CPU time", "Times the memory")
    print_table(header, *rows)
    print(f"At most {_MOST_TIMES} times: {verdict(worst <= _MOST_TIMES)}.")
    return 0 if worst <= _MOST_TIMES else 1


if __name__ == "__main__":
    sys.exit(main())
