"""Rebuilds an exception that was raised in another process, from its class and its `args`.

A pytest file and the student's code run in separate processes. When either side raises, the other
side must raise an equivalent exception, so that `pytest.raises` and `except` work.
"""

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
