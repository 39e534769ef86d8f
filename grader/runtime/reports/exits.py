"""Turns whatever stops a command into a message and an exit status."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

from grader.model.errors import Fault, Mistake
from grader.runtime.reports.text import FAULT, escape_controls


def reporting_errors(action: Callable[[], int], before_fault: str = f"{FAULT}\n") -> int:
    """Returns the exit status of an action, after printing why if it could not be done."""
    try:
        status = action()
        sys.stdout.flush()
    except Mistake as mistake:
        return _fail(str(mistake), 2)
    except Fault as fault:
        return _fail(f"{before_fault}{fault}", 3)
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
