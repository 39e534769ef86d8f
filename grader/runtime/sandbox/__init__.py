"""Runs untrusted code in confined processes. This module chooses how.

`job.py` has the interface: a `Sandbox` starts `Job`s. `launchers/` has its three implementations,
which fork, spawn or use WebAssembly. `confine/` has the ways to confine a forked process on Linux.
"""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

from grader.model.errors import Mistake
from grader.runtime.sandbox.job import Sandbox

if TYPE_CHECKING:
    from grader.runtime.sandbox.confine.base import Confinement

NATIVE_METHODS = ("landlock", "chroot")
"""The ways to confine this machine's own Python."""
CONFINING_METHODS = (*NATIVE_METHODS, "wasm")
"""The methods that confine student code, best first."""
METHODS = (*CONFINING_METHODS, "none")
_FORKED_UNCONFINED = "none, forked"


def open_sandbox(method: str) -> Sandbox:
    """Makes a sandbox. `method` is one of `METHODS`, or the result of `quickest_unconfined`."""
    if method == "none":
        from grader.runtime.sandbox.launchers.spawning import SpawningSandbox

        return SpawningSandbox()
    if method == "wasm":
        from grader.runtime.sandbox.launchers.wasm import WasmSandbox

        return WasmSandbox()
    from grader.runtime.sandbox.launchers.forking import ForkingSandbox

    if method == _FORKED_UNCONFINED:
        from grader.runtime.sandbox.confine.nothing import Nothing

        return ForkingSandbox("none", Nothing())
    return ForkingSandbox(method, _confinement(method)())


def quickest_unconfined() -> str:
    """The fastest method that confines nothing, for the user's own code."""
    has_proc = sys.platform == "linux" and os.path.isdir("/proc/self/fd")
    can_fork = has_proc and all(map(find_spec, ("_ctypes", "resource")))
    return _FORKED_UNCONFINED if can_fork and _chosen_method() not in ("none", "wasm") else "none"


def obstacle(method: str) -> str:
    """Why this method can't be used on this machine. Empty if it can."""
    chosen = _chosen_method()
    if chosen not in ("", method):
        return f"switched off by GRADER_SANDBOX={chosen}"
    return _wasm_obstacle() if method == "wasm" else _native_obstacle(method)


def best_method() -> str:
    """The best native method on this machine. It may be "none", so use it only for trusted code."""
    return next((method for method in NATIVE_METHODS if not obstacle(method)), "none")


def require_confinement(*, trusted: bool) -> str:
    """The method to grade with. Raises a Mistake if untrusted code can't be confined.

    If no native method works, `trusted` code runs unconfined, because wasm lacks NumPy and threads.
    """
    method = best_method()
    if method != "none" or (trusted and _chosen_method() != "wasm"):
        return method
    if not obstacle("wasm"):
        return "wasm"
    reasons = "; ".join(f"{name}: {obstacle(name)}" for name in CONFINING_METHODS)
    raise Mistake(
        f"Nothing here can confine a student's code ({reasons}).",
        "Grade in a Linux container (see `grader gradescope --dockerfile`), or pass "
        "--unconfined for code that you trust: it can then do all that you can.",
    )


def _chosen_method() -> str:
    chosen = os.environ.get("GRADER_SANDBOX", "")
    if chosen and chosen not in METHODS:
        raise Mistake(f"GRADER_SANDBOX is {chosen!r}.", f"Set it to one of {', '.join(METHODS)}.")
    return chosen


def _native_obstacle(method: str) -> str:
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


def _wasm_obstacle() -> str:
    if best_method() != "none":
        return f"not needed, since {best_method()} works"
    if not (find_spec("wasmtime") and find_spec("componentize_py")):
        return "needs coursework-grader's extra `wasm`, as from `pip install '.[wasm]'`"
    return ""


def _confinement(method: str) -> type[Confinement]:
    if method == "landlock":
        from grader.runtime.sandbox.confine.landlock import Landlock

        return Landlock
    from grader.runtime.sandbox.confine.jail import Jail

    return Jail
