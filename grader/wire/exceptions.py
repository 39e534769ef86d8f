"""Exceptions that are made anew at the other end of a conversation."""

from __future__ import annotations

import contextlib
from typing import Any


def builtin_base(kind: type) -> Any:
    """The nearest built-in class that a class derives from."""
    return next(base for base in kind.__mro__ if base.__module__ == "builtins")


def rebuilt(kind: type, arguments: tuple[Any, ...]) -> Any:
    """Makes an exception without its own `__init__`, which may take other arguments than these."""
    base = builtin_base(kind)
    error = base.__new__(kind, *arguments)
    with contextlib.suppress(TypeError):
        base.__init__(error, *arguments)  # sets such attributes as `code` and `value`
    return error
