"""Enlarges the C stack when student code raises the recursion limit. This is for Linux only."""

from __future__ import annotations

import _thread
import functools
import sys

_MAIN_STACK = 120 << 20  # Linux keeps at least 128 MB free below it
_MAP_STACK, _MAP_FIXED_NOREPLACE = 0x20000, 0x100000
_usual_set_recursion_limit = sys.setrecursionlimit
_usual_stack_size = _thread.stack_size
_largest_thread_stack = 0


def install() -> None:
    """Replaces `sys.setrecursionlimit` and `threading.stack_size`."""
    if sys.platform != "linux":
        return
    vars(sys)["setrecursionlimit"] = _set_recursion_limit
    for name in ("_thread", "threading"):
        if name in sys.modules:
            vars(sys.modules[name])["stack_size"] = _stack_size


def limit_threads(memory_mb: int) -> None:
    """Caps the stack size that code may ask for a thread, since the kernel refuses huge sizes."""
    global _largest_thread_stack
    _largest_thread_stack = memory_mb << 20


def _set_recursion_limit(limit: int, /) -> None:
    _enlarge_main_stack()
    _usual_set_recursion_limit(limit)


def _stack_size(size: int = 0, /) -> int:
    _enlarge_main_stack()
    return _usual_stack_size(min(size, _largest_thread_stack))


def _enlarge_main_stack() -> None:
    try:
        import resource
    except ImportError:  # only Unix has it
        return
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    wanted = _MAIN_STACK if hard < 0 else min(hard, _MAIN_STACK)
    if 0 <= soft < wanted:  # the code may have raised it further itself
        resource.setrlimit(resource.RLIMIT_STACK, (wanted, hard))
    if wanted < _MAIN_STACK:
        _map_below_main_stack()


@functools.cache
def _map_below_main_stack() -> None:
    """Maps memory directly below the stack, so that it can grow whatever `ulimit -s` says.

    The stack's lower end is found by trying ever smaller mappings until one fits.
    `MAP_FIXED_NOREPLACE` keeps a mapping from overwriting anything.
    """
    import ctypes
    import mmap

    libc = ctypes.CDLL(None)
    top = ctypes.c_size_t.in_dll(libc, "__libc_stack_end").value & -mmap.PAGESIZE
    bottom = ctypes.c_void_p(top - _MAIN_STACK)
    access = mmap.PROT_READ | mmap.PROT_WRITE
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_STACK | _MAP_FIXED_NOREPLACE
    for size in range(_MAIN_STACK, 0, -mmap.PAGESIZE):
        if libc.mmap(bottom, ctypes.c_size_t(size), access, flags, -1, ctypes.c_long(0)) != -1:
            break
