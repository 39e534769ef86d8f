"""The command line. Each command is a module with `add_arguments` and `run`, loaded on use."""

from __future__ import annotations

import argparse
import atexit
import gc
import importlib
import os
import sys
import warnings

from grader.model.errors import Fault, Mistake
from grader.model.installation import VERSION
from grader.runtime.reports.terminal import prepare_streams
from grader.runtime.reports.text import escape_controls

_COMMANDS = {
    "new": "make a small working assignment in the current folder",
    "grade": "grade one submission and print the report",
    "batch": "grade a class",
    "verify": "test an assignment itself before release",
    "starter": "write starter/NAME/ from the reference",
    "kit": "write what students download",
    "gradescope": "write the zip that Gradescope takes",
    "rehearse": "run that zip here, and show what a student will see",
    "cases": "list an assignment's drawn inputs, or draw them anew",
    "doctor": "show how student code is confined on this machine",
    "schema": "print the JSON Schema of assignment.yaml",
}


def main() -> int:
    """Runs the command that the arguments name, and returns the exit status."""
    # Most objects here are modules' own. Looking for garbage among them, while they are imported
    # and again on exit, would take a tenth of the time for one submission.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    prepare_streams()
    # Building parses staff's code many times over, and Python would warn of an escape each time.
    warnings.simplefilter("ignore", SyntaxWarning)
    parser = argparse.ArgumentParser(prog="grader", description="Grades Python coursework.")
    parser.add_argument("--version", action="version", version=f"grader {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    chosen = sys.argv[1] if sys.argv[1:] and sys.argv[1] in _COMMANDS else None
    for name in [chosen] if chosen else _COMMANDS:
        command = commands.add_parser(name, help=_COMMANDS[name], description=_COMMANDS[name])
        if chosen:
            module = importlib.import_module(f"grader.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(sys.argv[1:] or ["--help"])
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except Mistake as mistake:
        return _fail(str(mistake), 2)
    except Fault as fault:
        return _fail(f"Grading broke, so there is no grade: {fault}", 3)
    except KeyboardInterrupt:
        return _fail("Interrupted.", 130)
    except BrokenPipeError:  # as in `grader ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 141
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), 2)
    except Exception:
        import traceback

        return _fail(f"{traceback.format_exc()}This is a bug in grader. Please report it.", 3)
    return status


def _fail(message: str, status: int) -> int:
    print(escape_controls(message), file=sys.stderr)
    return status
