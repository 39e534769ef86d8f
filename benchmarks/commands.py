"""The CPU seconds of the commands that people wait for, on the templates of `new`. Linux only."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from common import GRADER, cost_of, print_table, timed

_DRAFT = "draft"  # made with `new --from`
_TEMPLATES = ("function", "class", "program", "notebook", _DRAFT)


def measure(template: str, course: Path) -> list[float]:
    """Takes one assignment from `new` to a student's check of the right answer."""

    def seconds(*command: str | Path, cwd: Path = course) -> float:
        return cost_of(timed, command, cwd).cpu

    origin: list[str | Path] = ["--like", template]
    if template == _DRAFT:
        source = course / "source"
        source.mkdir()
        account = Path(__file__).with_name("work") / "account"
        shutil.copy(account / "solution.py", source)
        shutil.copy(account / "tests.py", source / "test_account.py")
        origin = ["--from", source]
    costs = [
        seconds(*GRADER, "new", "task", *origin),
        seconds(*GRADER, "grade", "task", "reference/task"),
        seconds(*GRADER, "grade", "task", "reference/task"),
        seconds(*GRADER, "verify", "task"),
        seconds(*GRADER, "kit", "task", "-o", "kit"),
    ]
    shutil.copytree(course / "reference/task", course / "kit", dirs_exist_ok=True)
    return [*costs, seconds(sys.executable, "check.pyz", cwd=course / "kit")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=_TEMPLATES, action="append", help="default: all")
    rows = []
    for template in parser.parse_args().only or _TEMPLATES:
        with tempfile.TemporaryDirectory(prefix="grader-benchmark-") as folder:
            os.environ["GRADER_CACHE"] = f"{folder}/cache"
            rows.append((template, *(f"{cost:.1f}" for cost in measure(template, Path(folder)))))
    header = ("Template", "`new`", "First `grade`", "Next", "`verify`", "`kit`", "`check.pyz`")
    print_table(header, *rows)


if __name__ == "__main__":
    main()
