"""Helps to tell whether an error comes from the sandbox blocking a library.

`suspects` names the functions that were running when a system call failed. The grader then has
`repeat` call such a function in a job without student code. If it fails there too, the student is
not to blame.
"""

from __future__ import annotations

import errno
import os
from types import FrameType
from typing import Any

from grader.worker import channel

_REFUSALS = (errno.EACCES, errno.EPERM, errno.ENOSYS, errno.ENOENT)
_MOST_SUSPECTS = 8


def suspects(error: BaseException) -> list[str]:
    """The innermost functions, as `module:name`, on the traceback of a refused system call."""
    refusal = _refusal_behind(error)
    link = refusal.__traceback__ if refusal else None
    names = []
    while link:
        names.append(_name(link.tb_frame))
        link = link.tb_next
    return names[-_MOST_SUSPECTS:]


def repeat(function: str) -> None:
    """Calls a library's function with None for each argument, and replies with what was refused.

    The job holds no student code. The path of a file that wasn't found is sent too, since only
    the grader can tell whether the file exists outside.
    """
    import inspect
    import pkgutil

    reply: dict[str, Any] = {}
    try:
        target = pkgutil.resolve_name(function)  # for a module, importing it is the whole test
        # A name can also lead to what the library has imported, such as `os.setsid`.
        if callable(target) and target.__module__ == function.partition(":")[0]:
            parameters = inspect.signature(target).parameters.values()
            required = [p for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
            target(*[None] * len(required))
    except Exception as error:
        if refusal := _refusal_behind(error):
            reply["refused"] = str(refusal)
            if refusal.errno == errno.ENOENT:
                reply["not_found"] = os.fsdecode(refusal.filename or "")
    channel.send(reply)


def _refusal_behind(error: BaseException) -> OSError | None:
    """The OSError that is or caused this error, if the sandbox may have raised it."""
    causes = (error, error.__cause__, error.__context__)
    return next((e for e in causes if isinstance(e, OSError) and e.errno in _REFUSALS), None)


def _name(frame: FrameType) -> str:
    """A frame as `module:name`.

    `__init__` is named by its class, and top-level code by its module.
    """
    owner = f"{type(frame.f_locals['self']).__name__}." if "self" in frame.f_locals else ""
    name = f"{frame.f_globals.get('__name__')}:{owner}{frame.f_code.co_name}"
    return name.removesuffix(".__init__").removesuffix("<module>")
