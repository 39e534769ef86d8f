"""Room for code that asks to recurse deeply."""

from __future__ import annotations

import _thread
import resource
import sys

_MAIN_STACK = 120 << 20  # Linux keeps at least 128 MB free below it
_set_stack_size = _thread.stack_size


def enable(memory_mb: int) -> None:
    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    soft = _MAIN_STACK if hard < 0 else min(hard, _MAIN_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (soft, hard))

    def stack_size(size: int = 0, /) -> int:
        """Code asks for any amount, and the kernel may refuse more than the machine has."""
        return _set_stack_size(min(size, memory_mb << 20))

    for name in ("_thread", "threading"):
        if name in sys.modules:
            vars(sys.modules[name])["stack_size"] = stack_size
