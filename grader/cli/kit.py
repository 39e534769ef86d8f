"""`grader kit`: writes what students download."""

from __future__ import annotations

import argparse

from grader.cli import options
from grader.model.errors import Mistake
from grader.model.results import total
from grader.model.wording import counted
from grader.runtime.kit.contents import CHECKER, PAGE, RUNNER, SELFCHECK
from grader.staff.build import built
from grader.staff.build.starter.stored import files_left_behind, require_no_staff_work
from grader.staff.package.kit import Kit
from grader.staff.package.kit_tools import SERVICES
from grader.staff.spec.course import Assignment
from grader.staff.verify.stored import kit_warnings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_assignment(parser)
    options.add_output_folder(parser, "The folder to write the kit to.")
    parser.add_argument(
        "--for",
        dest="service",
        choices=SERVICES,
        help="Add the files that make this service run the visible checks on each push.",
    )


def run(arguments: argparse.Namespace) -> int:
    """Writes the kit, and lists what students can read in it."""
    assignment = Assignment.find(arguments.assignment)
    if arguments.output.resolve().is_relative_to(assignment.starter_folder.resolve()):
        raise Mistake("The kit can't go into the starter's folder.", "Give another with -o.")
    suite = built(assignment)
    require_no_staff_work(assignment, suite)
    kit = Kit.of(assignment, suite, arguments.service or "")
    others = kit.write(arguments.output)
    public = kit.contents.suite
    tools = [RUNNER, PAGE, *([SERVICES[arguments.service][0]] if arguments.service else [])]
    tools += [SELFCHECK] if suite.notebooks else []
    rest = (CHECKER, *tools, *suite.starter, *suite.provided, *public.staff)
    handout = [name for name in kit.files if name not in rest]
    withheld = [
        check.name
        for check in suite.checks
        if check.name not in public.prepared
        if any(
            test.visibility == "visible"
            for test in check.unscored_outcomes(suite.prepared[check.name])
        )
    ]
    by_hand = total(item.points for item in suite.settings.marked_by_staff)
    later = kit.contents.later_points
    rows = {
        "Version": kit.contents.version(),
        "Handout": ", ".join(handout) or "none, since the assignment has no README.md",
        "Starter": ", ".join(suite.starter),
        "Provided": ", ".join(suite.provided),
        "To run the checks": ", ".join(tools),
        f"Staff's files in {CHECKER}": ", ".join(public.staff) or "none",
        f"Checks in {CHECKER}": f"{len(public.checks)} of {len(suite.checks)}",
        "Checked only after handing in": counted(later, "point") if later else "",
        "Marked by hand": counted(by_hand, "point") if by_hand else "",
        "Checks of which some inputs are held back": "; ".join(kit.contents.sampled),
        "Visible, but not in the kit": "; ".join(withheld),
        f"Left out of what {assignment.starter_folder} has": ", ".join(
            files_left_behind(assignment, suite)
        ),
        "Also in the folder, and no part of the kit": ", ".join(others),
    }
    print(f"Wrote {arguments.output}. Students can read all of this:")
    print("\n".join(f"  {label}: {text}" for label, text in rows.items() if text))
    if arguments.service == "classroom50":
        print(f"Copy autograder.py and {CHECKER} to CLASSROOM/autograders/ASSIGNMENT/.")
    for warning in kit_warnings(assignment, suite, kit):
        print(f"{warning.summary}\n  Fix: {warning.fix}")
    return 0
