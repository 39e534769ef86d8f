"""Runs untrusted code: one protocol, two launchers, and two ways to confine."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from grader.model.errors import Mistake
from grader.runtime.sandbox.job import Sandbox

if TYPE_CHECKING:
    from grader.runtime.sandbox.confine.base import Confinement

CONFINING_METHODS = ("landlock", "chroot")
"""The best comes first."""
METHODS = (*CONFINING_METHODS, "none")


def open_sandbox(method: str) -> Sandbox:
    """Makes the sandbox of one of the `METHODS`."""
    if method == "none":
        from grader.runtime.sandbox.launchers.spawning import SpawningSandbox

        return SpawningSandbox()
    from grader.runtime.sandbox.launchers.forking import ForkingSandbox

    return ForkingSandbox(method, _confinement(method)())


def obstacle(method: str) -> str:
    """Why this way to confine can't be used here; empty if it can."""
    chosen = os.environ.get("GRADER_SANDBOX") or method
    if chosen not in METHODS:
        raise Mistake(f"GRADER_SANDBOX is {chosen!r}.", f"Set it to one of {', '.join(METHODS)}.")
    if chosen != method:
        return f"switched off by GRADER_SANDBOX={chosen}"
    if sys.platform != "linux":
        return "needs Linux"
    from grader.runtime.sandbox.confine import syscalls

    confinement = _confinement(method)
    reason = syscalls.obstacle() or confinement.obstacle()
    if reason:
        return reason
    if not confinement.is_complete() and not obstacle("chroot"):
        return "before Linux 6.12 the chroot serves better"
    return ""


def best_method() -> str:
    """The best method that works here. It may be "none", so this is for the user's own code."""
    return next((method for method in CONFINING_METHODS if not obstacle(method)), "none")


def require_confinement(*, trusted: bool) -> str:
    """The best method. Refuses to go unconfined unless the code is `trusted`."""
    method = best_method()
    if method == "none" and not trusted:
        reasons = "; ".join(f"{name}: {obstacle(name)}" for name in CONFINING_METHODS)
        raise Mistake(
            f"Nothing here can confine a student's code ({reasons}).",
            "Grade in a Linux container (see `grader gradescope --dockerfile`), or pass "
            "--unconfined for code that you trust: it can then do all that you can.",
        )
    return method


def _confinement(method: str) -> type[Confinement]:
    if method == "landlock":
        from grader.runtime.sandbox.confine.landlock import Landlock

        return Landlock
    from grader.runtime.sandbox.confine.jail import Jail

    return Jail
