"""Grades Refactory's submissions with what `grader new --from` drafts, unedited.

Each draft gets only the data set's reference.py, and the course's cases as a pytest file. Exits 1
unless exactly the right submissions get full marks.
"""

from __future__ import annotations

import sys
from pathlib import Path

from common import GRADER, QUESTIONS, cases_as_tests, refactory_parser, scratch_course, timed
from refactory import report


def write_source(question: Path, folder: Path) -> Path:
    """The solution and a test for each of the course's cases."""
    folder.mkdir()
    solution = (question / "code/reference/reference.py").read_text("utf-8")
    prelude = question / "code/global.py"
    lines = ["from reference import *", prelude.read_text("utf-8") if prelude.exists() else ""]
    lines.append(cases_as_tests(question))
    (folder / "reference.py").write_text(solution, "utf-8")
    (folder / "test_cases.py").write_text("\n".join(lines), "utf-8")
    return folder


def main() -> int:
    parser = refactory_parser(__doc__)
    parser.add_argument("--only", choices=QUESTIONS, action="append", help="default: all")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth")
    arguments = parser.parse_args()
    with scratch_course(arguments.course) as scratch:
        course = scratch / "drafted"
        course.mkdir()
        for name in arguments.only or QUESTIONS:
            question = arguments.data / f"question_{QUESTIONS[name]}"
            timed([*GRADER, "new", name, "--from", write_source(question, scratch / name)], course)
        return report(arguments, course)


if __name__ == "__main__":
    sys.exit(main())
