"""A fast path for small values, which cross between the host and the job without being encoded."""

from __future__ import annotations

from typing import Any

from grader.worker.channel import to_json

_LARGEST = 1 << 64
_LONGEST = 1000


def is_simple(value: Any) -> bool:
    """Whether the value is None, a bool, a number of ordinary size or a short string."""
    kind = type(value)
    if kind is int or kind is float:
        return bool(-_LARGEST < value < _LARGEST)
    return value is None or kind is bool or (kind is str and len(value) < _LONGEST)


def simple_line(value: Any) -> bytes:
    """The line of JSON that replies with a simple value."""
    if value is None:
        return b'{"simple":null}\n'
    if type(value) is int:
        return b'{"simple":%d}\n' % value
    return b'{"simple":%b}\n' % to_json(value).encode()
