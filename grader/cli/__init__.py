"""The command line. Each command is a module with `add_arguments` and `run`, loaded on use."""

from __future__ import annotations

import argparse
import atexit
import gc
import importlib
import os
import sys
import warnings
from typing import Any

from grader.model.installation import VERSION
from grader.runtime.reports.command import prepare_streams, reporting_errors

COMMANDS = {
    "new": "Make a new assignment, from a working example or from your own solution.",
    "grade": "Grade one submission and print the report.",
    "batch": "Grade a whole class, and write the grades and each student's feedback.",
    "similar": "Find submissions that may have been copied.",
    "accept": "Accept a submission as right, and drop the inputs on which it differs.",
    "mark": "Mark a graded class by hand, in the browser.",
    "verify": "Test an assignment itself before you release it.",
    "starter": "Write the students' starter files in starter/NAME/ from the reference.",
    "kit": "Write the kit: the handout, starter files and checks that students download.",
    "gradescope": "Write the autograder's zip to upload to Gradescope.",
    "rehearse": "Run the Gradescope autograder here, and show what a student will see.",
    "cases": "List an assignment's generated inputs, or generate new inputs.",
    "doctor": "Show how student code is sandboxed on this machine.",
    "schema": "Print the JSON Schema of assignment.yaml, for an editor to use.",
}


class _StoreOnce(argparse.Action):
    """Stores an argument's value. Refuses a second value, where argparse would keep the last."""

    _is_given = False

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None
    ) -> None:
        if self._is_given and values != getattr(namespace, self.dest):
            raise argparse.ArgumentError(self, "is given twice, with different values. Give one.")
        self._is_given = True
        setattr(namespace, self.dest, values)


def main() -> int:
    """Runs the command that the arguments name, and returns the exit status."""
    # Most objects here are modules' own. Looking for garbage among them, and taking them apart on
    # exit, would take a sixth of the time for one submission.
    gc.set_threshold(150_000)
    statuses: list[int] = []
    atexit.register(_leave_at_once, statuses)  # the first to be registered is the last to run
    statuses.append(_run_command())
    return statuses[0]


def _leave_at_once(statuses: list[int]) -> None:
    """Ends the process, if the command has come to its own end."""
    if statuses:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(statuses[0])


def _run_command() -> int:
    prepare_streams()
    # Building parses staff's code many times over, and Python would warn of an escape each time.
    warnings.simplefilter("ignore", SyntaxWarning)
    parser = argparse.ArgumentParser(prog="grader", description="Grades Python coursework.")
    parser.add_argument("--version", action="version", version=f"grader {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    chosen = sys.argv[1] if sys.argv[1:] and sys.argv[1] in COMMANDS else None
    for name in [chosen] if chosen else COMMANDS:
        command = commands.add_parser(name, help=COMMANDS[name], description=COMMANDS[name])
        if chosen:
            module = importlib.import_module(f"grader.cli.{name}")
            command.register("action", None, _StoreOnce)  # the default for every argument
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(sys.argv[1:] or ["--help"])
    return reporting_errors(
        lambda: arguments.run(arguments), before_fault="Grading broke, so there is no grade: "
    )
