"""Waits that are no command of their own. It needs the extra `dev`, and Chromium. Linux only."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import tempfile
import time
from pathlib import Path

from common import GRADER, print_table, timed
from jupyter_client.manager import start_new_kernel
from playwright.sync_api import sync_playwright

_ACCOUNT = Path(__file__).with_name("work") / "account"
_FIRST_CHECK = "import selfcheck; selfcheck.check('q1')"
_DEPOSIT = "self._balance += amount"
_ENDLESS_DEPOSIT = "paid = 0\n        while paid < amount:\n            self._balance += 1"


def endless_loops(course: Path) -> dict[str, float]:
    """A class of 100 on the pytest file, each of whose 30 tests has 5 s and calls `deposit`."""
    shutil.copytree(_ACCOUNT, course / "assignments/account")
    (course / "reference/account").mkdir(parents=True)
    solution = course / "reference/account/solution.py"
    right = (course / "assignments/account/solution.py").rename(solution).read_text()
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
    timed([*GRADER, "new", "notebook", "--like", "notebook"], course)
    timed([*GRADER, "kit", "notebook", "-o", "kit"], course)
    notebook = json.loads((course / "reference/notebook/notebook.ipynb").read_bytes())
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    manager, client = start_new_kernel(cwd=course / "kit")

    def seconds(code: str, expected: str = "") -> float:
        start, shown = time.perf_counter(), []
        client.execute_interactive(code, output_hook=lambda message: shown.append(str(message)))
        if expected not in "".join(shown):
            raise SystemExit(f"{code} didn't print {expected}.")
        return time.perf_counter() - start

    try:
        for cell in cells:
            seconds(cell if "selfcheck.check" not in cell else "")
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs="*", help="further report.html files to open")
    reports = parser.parse_args().reports
    with tempfile.TemporaryDirectory(prefix="grader-benchmark-") as folder:
        os.environ |= {"GRADER_CACHE": f"{folder}/cache", "IPYTHONDIR": f"{folder}/ipython"}
        times = endless_loops(Path(folder)) | in_a_notebook(Path(folder))
        for report in [Path(folder, "out10/report.html"), *reports]:
            times |= opening(report)
    print_table(("Wait", "Seconds"), *((name, f"{each:.2f}") for name, each in times.items()))


if __name__ == "__main__":
    main()
