"""Runs untrusted code: one protocol, two launchers, and two ways to confine."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from grader.model.errors import Mistake
from grader.runtime.sandbox.job import Sandbox

if TYPE_CHECKING:
    from grader.runtime.sandbox.launchers.forking import Confinement

METHODS = ("landlock", "chroot", "none")


def open_sandbox(method: str) -> Sandbox:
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
    if reason := syscalls.obstacle() or confinement.obstacle():
        return reason
    if not confinement.is_complete() and not obstacle("chroot"):
        return "before Linux 6.12 the chroot serves better"
    return ""


def best_method() -> str:
    """For the user's own code, which may run unconfined."""
    return next((method for method in METHODS[:2] if not obstacle(method)), "none")


def require_confinement(*, trusted: bool) -> str:
    if (method := best_method()) == "none" and not trusted:
        reasons = "; ".join(f"{name}: {obstacle(name)}" for name in METHODS[:2])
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
