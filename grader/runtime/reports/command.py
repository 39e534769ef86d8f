"""What every command does: it sets up its streams, and turns errors into exit statuses."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable

from grader.model.errors import Fault, Mistake


def prepare_streams() -> None:
    """Makes printing escape a character that the console lacks, where it would raise.

    Output to a file or a pipe becomes UTF-8 on Windows too, whose code page lacks even an arrow.
    """
    may_choose = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = "utf-8" if may_choose else None  # a console there has it already
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def reporting_errors(action: Callable[[], int], before_fault: str) -> int:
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
    from grader.runtime.reports.text import escape_controls  # so that a command starts sooner

    print(escape_controls(message), file=sys.stderr)
    return status
