"""One job: serves requests until told to finish. `main` is the entry for a spawned process."""

from __future__ import annotations

import os
import signal
import site
import sys
from typing import Any, NoReturn

from grader.worker import budget, chance, channel, import_hooks, imports, setup, streams
from grader.worker.pictures import watching
from grader.worker.platform import stacks
from grader.worker.run import trials

__all__ = ["trials"]  # loaded ahead, since nearly every job needs it


def prepare() -> None:
    """Sets Python up for student code. A fork server does this once for all its jobs."""
    site.setquit()
    site.sethelper()
    site.setcopyright()
    sys.argv[:] = [""]
    sys.dont_write_bytecode = True
    sys.setrecursionlimit(sys.getrecursionlimit() + 20)  # the worker's frames are not the student's
    setup.set_limits()
    import_hooks.install()
    sys.path_hooks.insert(0, imports.finder_for)
    chance.install()
    watching.install()
    stacks.install()
    streams.install()


def perform(request: Any) -> None:
    """Calls the function that a request names."""
    target, arguments = request
    module, _, function = f"grader.worker.{target}".rpartition(".")
    if module not in sys.modules:
        __import__(module)
    getattr(sys.modules[module], function)(**arguments)


def serve(requests: int, replies: int) -> NoReturn:
    """Performs requests until one ends the job."""
    channel.attach(requests, replies)
    try:
        while True:
            perform(channel.receive())
    except MemoryError:
        channel.send_line(b'{"stopped":"memory"}\n')
    except BaseException as error:
        channel.send({"stopped": "broken", "text": f"{type(error).__name__}: {error}"})
    finally:
        os._exit(0)


def main() -> None:
    """Takes standard input and output for the channel, and serves."""
    requests, replies = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=channel.detach)
    # joblib starts a further Python with this one's flags, of which `-S` hides the packages.
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    prepare()
    # A signal also interrupts a long step, such as huge arithmetic, during which no thread runs.
    if hasattr(signal, "setitimer"):
        budget.watch_by_signal()
    budget.watch_by_thread()
    os.write(replies, b"\n")
    serve(requests, replies)
