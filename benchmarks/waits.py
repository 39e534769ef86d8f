"""The waits that people sit through. It needs the extra `dev`, and Chromium. Linux only.

With `--against CHECKOUT`, it compares the longest waits with those of an earlier version, and exits
1 unless each meets its target by the clock. Without, it times waits that are no command.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from common import GRADER, Cost, cost_of, median_cost, print_table, scratch_course, timed, verdict
from jupyter_client.manager import start_new_kernel
from playwright.sync_api import sync_playwright

_WORK = Path(__file__).with_name("work")
_KIT, _PLAIN_RUN = "`check.pyz` on the notebook template", "One run of that notebook"
_FIRST_CHECK = "import selfcheck; selfcheck.check('q1')"
_DEPOSIT = "self._balance += amount"
_ENDLESS_DEPOSIT = "paid = 0\n        while paid < amount:\n            self._balance += 1"


def add_assignment(course: Path, name: str) -> Path:
    """Copies an assignment from work/, and returns the path of its reference."""
    shutil.copytree(_WORK / name, course / "assignments" / name)
    (course / "reference" / name).mkdir(parents=True)
    solution = course / "reference" / name / "solution.py"
    return (course / "assignments" / name / "solution.py").rename(solution)


def notebook_kit(course: Path) -> list[str]:
    """Writes the notebook template and its kit. Returns the reference's cells, less self-checks."""
    timed([*GRADER, "new", "notebook", "--like", "notebook"], course)
    timed([*GRADER, "kit", "notebook", "-o", "kit"], course)
    notebook = json.loads((course / "reference/notebook/notebook.ipynb").read_bytes())
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    return [cell for cell in cells if "selfcheck.check" not in cell]


def longest_waits(checkout: Path) -> dict[str, Cost]:
    """What each wait costs with the grader of a checkout, and with its own assignments."""
    os.environ |= {"PYTHONPATH": str(checkout.absolute()), "MPLBACKEND": "Agg"}
    with scratch_course(checkout) as course:
        kit, script = course / "kit", "\n".join(notebook_kit(course))
        shutil.copytree(course / "reference/notebook", kit, dirs_exist_ok=True)
        add_assignment(course, "waves")
        costs = {}
        for name, arguments in ((_KIT, ["check.pyz"]), (_PLAIN_RUN, ["-c", script])):
            runs = [cost_of(timed, [sys.executable, *arguments], kit) for _ in range(3)]
            costs[name] = median_cost(runs)
        for name in ("notebook", "mazes"):
            timed([*GRADER, "grade", name, f"reference/{name}"], course)
            costs[f"`verify` on `{name}`"] = cost_of(timed, [*GRADER, "verify", name], course)
        for name in ("maze_library", "waves"):
            # The first `grade` builds and grades, and the second only grades.
            command = [*GRADER, "grade", name, f"reference/{name}"]
            first, second = (cost_of(timed, command, course) for _ in range(2))
            building = Cost(first.clock - second.clock, first.cpu - second.cpu)
            costs[f"The first build of `{name}`"] = building
        return costs


def compare(earlier: Path) -> int:
    """Prints each wait beside the earlier version's and the target, and returns the exit status."""
    before, now = longest_waits(earlier), longest_waits(Path(__file__).parent.parent)
    plain_run, rows = now.pop(_PLAIN_RUN), []
    for name, cost in now.items():
        base, factor = (plain_run, 2) if name == _KIT else (before[name], 0.5)
        most = Cost(base.clock * factor, base.cpu * factor)
        texts = [f"{each.clock:.1f} ({each.cpu:.1f})" for each in (before[name], cost, most)]
        rows.append((name, *texts, verdict(cost.clock <= most.clock)))
    print_table(("Seconds by the clock (of CPU time)", "Earlier", "Now", "At most", ""), *rows)
    return int(any(row[-1] != verdict(True) for row in rows))


def endless_loops(course: Path) -> dict[str, float]:
    """A class of 100 on the pytest file, each of whose 30 tests has 5 s and calls `deposit`."""
    solution = add_assignment(course, "account")
    right = solution.read_text()
    timed([*GRADER, "grade", "account", solution], course)
    times = {}
    for looping in (0, 10):
        folder = course / f"class{looping}"
        folder.mkdir()
        for number in range(100):
            source = right.replace(_DEPOSIT, _ENDLESS_DEPOSIT) if number < looping else right
            (folder / f"s{number}.py").write_text(f"{source}# {number}\n")
        command = [*GRADER, "batch", "account", folder, "-o", course / f"out{looping}"]
        times[f"A class of 100, with {looping} endless loops"], _ = timed(command, course)
    return times


def in_a_notebook(course: Path) -> dict[str, float]:
    """`selfcheck` on the template's notebook, in a kernel that has run the right answers."""
    cells = notebook_kit(course)
    manager, client = start_new_kernel(cwd=course / "kit")

    def seconds(code: str, expected: str = "") -> float:
        start, shown = time.perf_counter(), []
        client.execute_interactive(code, output_hook=lambda message: shown.append(str(message)))
        if expected not in "".join(shown):
            raise SystemExit(f"{code} didn't print {expected}.")
        return time.perf_counter() - start

    try:
        for cell in cells:
            seconds(cell)
        return {
            "In a notebook, one question": seconds(_FIRST_CHECK, "1/1"),
            "In a notebook, all four": seconds("selfcheck.check()", "10/10"),
        }
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def opening(report: Path) -> dict[str, float]:
    """Until Chromium has loaded a report, and drawn it with its table of students."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(report.absolute().as_uri())
        page.wait_for_selector("#students tbody tr")
        return {f"Opening {report}": time.perf_counter() - start}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs="*", help="further report.html files to open")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="an earlier version")
    arguments = parser.parse_args()
    if arguments.against:
        return compare(arguments.against)
    with tempfile.TemporaryDirectory(prefix="grader-benchmark-") as folder:
        os.environ |= {"GRADER_CACHE": f"{folder}/cache", "IPYTHONDIR": f"{folder}/ipython"}
        times = endless_loops(Path(folder)) | in_a_notebook(Path(folder))
        for report in [Path(folder, "out10/report.html"), *arguments.reports]:
            times |= opening(report)
    print_table(("Wait", "Seconds"), *((name, f"{each:.2f}") for name, each in times.items()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
