"""Wraps the Linux calls for which Python has no function."""

from __future__ import annotations

import ctypes
import os

_PR_SET_SECCOMP = 22
_SECCOMP_MODE_FILTER = 2
_INSTRUCTION_BYTES = 8
libc = ctypes.CDLL(None, use_errno=True)
prctl, syscall = libc.prctl, libc.syscall  # looked up once in the fork server, and not in each job


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def load_filter(instructions: bytes) -> None:
    """Applies a compiled seccomp filter to this process and all its future children."""
    program = _Program(len(instructions) // _INSTRUCTION_BYTES, instructions)
    require(prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.byref(program), 0, 0))


def require(status: int) -> None:
    """Raises OSError if this return value of a `libc` function means failure."""
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
