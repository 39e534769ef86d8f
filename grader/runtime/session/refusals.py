"""Makes it a fault if the sandbox refuses something that a library does of its own accord.

A job's word is no evidence, since student code can forge any reply. So the library's function is
called again in a job that has no code and no argument of the student's.
"""

from __future__ import annotations

import contextlib
import os
import re

from grader.model.errors import Fault
from grader.model.results import Failed
from grader.runtime.sandbox import NATIVE_METHODS, clock
from grader.runtime.session.preloading import installed_for
from grader.runtime.session.replies import read_reply
from grader.runtime.session.session import Session

_REPLY = {"refused?": str, "not_found?": str}
# A library's test helpers and private functions may probe the machine unconditionally.
# A student could call such a probe directly, so only public functions count.
_NOT_PUBLIC = re.compile(r"\._?test.*:|:(.*\.)?_(?!_call__)")
_MOST_TRIED = 16
_SECONDS_FOR_ALL = 20


def require_no_refusal(session: Session) -> None:
    """Tries the functions of `packages`, and of their dependencies, in which an OSError arose."""
    if not session.explain.suspects or session.sandbox.method not in NATIVE_METHODS:
        return
    libraries = installed_for(session.materials.settings.packages, with_dependencies=True)
    functions = [
        function
        for function in session.explain.suspects
        if re.split("[.:]", function)[0] in libraries and not _NOT_PUBLIC.search(function)
    ]
    session.jobs.deadline = clock.now() + _SECONDS_FOR_ALL
    for function in functions[:_MOST_TRIED]:
        with contextlib.suppress(Failed), session.jobs.bare({}) as job:
            job.request("platform.refusals.repeat", function=function)
            job.await_start()
            reply = read_reply(job.line(), _REPLY)
            path = reply.get("not_found", "/")
            if "refused" in reply and os.path.isabs(path) and os.path.exists(path):
                raise Fault(
                    f"The sandbox refuses something that `{function[:200]}` does by itself "
                    f"({reply['refused'][:300]}). If you trust this submission, grade it with "
                    "GRADER_SANDBOX=none and --unconfined."
                )
