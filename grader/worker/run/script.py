"""Runs a file as a program, and replies with all that it did."""

from __future__ import annotations

import atexit
import contextlib
import gc
import io
import os
import sys
from types import ModuleType
from typing import Any, NoReturn

from grader.worker import budget, channel, imports, setup, streams, tracebacks
from grader.worker.pictures import watching
from grader.worker.run import written
from grader.worker.run.console import Console
from grader.worker.run.live_console import LiveConsole
from grader.worker.run.program_streams import ProgramStreams

_BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


def run(
    file: str,
    args: list[str],
    stdin: str | None,
    seed: int,
    seconds: float,
    watch_files: bool = False,
    watch_figures: bool = False,
) -> None:
    """Runs `file` as `python file args` would, replies, and ends the process.

    Without `stdin`, the grader is asked for each line.
    """
    before = written.snapshot() if watch_files else None
    screen = ProgramStreams(stdin or "")
    console = LiveConsole(screen, lambda: finish(1)) if stdin is None else Console(stdin, screen)
    screen.install(console)
    process, exit_at_once = os.getpid(), os._exit

    def finish(status: int, error: dict[str, Any] | None = None) -> NoReturn:
        if os.getpid() != process:  # a child that the program forked
            exit_at_once(status)
        _flush_open_files()
        printed = screen.printed()
        if len(printed) > streams.MAX_KEPT:
            channel.send({"stopped": "output", "printed": printed[:500].decode(errors="replace")})
        else:
            dialogue = console.transcript(printed)
            dialogue["stderr"] += screen.low_level_stderr()
            reply = {"status": status & 0xFF, "error": error, "dialogue": dialogue}
            reply |= watching.report_all() if watch_figures else {}
            channel.send({**reply, "written": {} if before is None else written.take(before)})
        channel.finish()

    watching.state.is_watching, watching.state.show_closes = watch_figures, True
    os._exit = finish
    sys.argv[:] = [file, *args]
    atexit._clear()
    setup.seed(seed)
    budget.allow(seconds)
    finish(*_execute(os.path.join(setup.folder, *file.split("/")), screen))


def _execute(path: str, screen: ProgramStreams) -> tuple[int, dict[str, Any] | None]:
    """Runs the program, and returns its exit status and the error that it raised, if any."""
    status, error = 0, None
    sys.path[0] = os.path.dirname(path)
    try:
        main = sys.modules["__main__"] = ModuleType("__main__")
        main.__file__ = path
        if path in imports.notebooks:
            imports.notebooks[path](main)
        else:
            with open(path, "rb") as source:
                code = compile(source.read(), path, "exec", dont_inherit=True)
            exec(code, vars(main))
    except SystemExit as request:
        if isinstance(request.code, int):
            status = request.code
        elif request.code is not None:
            status = 1
            with contextlib.suppress(Exception):  # standard error is closed, or `str` fails
                screen.complain(request.code)
    except BaseException as raised:
        status, error = 1, tracebacks.describe(raised)
    if "threading" in sys.modules:  # waits for the program's threads, as Python does on exit
        __import__("threading")._shutdown()  # the real module, if the student has their own
    atexit._run_exitfuncs()
    return status, error


def _flush_open_files() -> None:
    """Does what Python does on exit for a file that was never closed."""
    for candidate in gc.get_objects():
        if type(candidate) in _BUFFERED:
            with contextlib.suppress(OSError, ValueError, RuntimeError):  # the last, in mid-read
                candidate.flush()
