"""Runs the grader's command with some ways of reusing a process switched off.

    python without_reuse.py LOG WAY,WAY,... COMMAND...

It adds a line to LOG for each process that it starts, which shows that a switch had an effect.
Every patch fails if its target has been renamed.
"""

import functools
import sys
from unittest.mock import patch

from grader.cli import main
from grader.runtime.engine import Grader
from grader.runtime.pytest_host import host_process
from grader.runtime.sandbox.launchers.fork_server import Server
from grader.runtime.sandbox.launchers.forked_job import ForkedJob
from grader.runtime.sandbox.launchers.forking import ForkingSandbox


def preceded(owner, name, action):
    """A patch that calls `action` with the instance before each call of a method."""
    method = getattr(owner, name)

    @functools.wraps(method)
    def both(self, *arguments, **keywords):
        action(self)
        return method(self, *arguments, **keywords)

    return patch.object(owner, name, both)


def log_start(_):
    with open(log, "a") as file:
        file.write("started\n")


SWITCHES = {
    "shared_jobs": patch.object(ForkingSandbox, "can_keep_a_job", False),
    "spares": patch.object(ForkedJob, "leave_spare", lambda *_: False),
    "pytest_hosts": patch.object(host_process, "_MOST_KEPT", 0),
    "fork_servers": preceded(Grader, "grade", lambda grader: grader.sandbox.close()),
}

if __name__ == "__main__":
    log, ways = sys.argv.pop(1), sys.argv.pop(1)
    for way in filter(None, ways.split(",")):
        SWITCHES[way].start()
    preceded(ForkingSandbox, "_launch", log_start).start()
    preceded(Server, "__init__", log_start).start()
    preceded(host_process.HostProcess, "__init__", log_start).start()
    sys.exit(main())
