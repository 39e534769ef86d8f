"""Arrays, Series and DataFrames in a conversation: each side has its own, and they stay in step."""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import Any

from grader.wire import codecs
from grader.wire.encode import Encoder
from grader.wire.limits import MAX_BYTES, Malformed, Unsendable

_TYPES = {"ndarray": "numpy", "Series": "pandas", "DataFrame": "pandas"}


def is_data(value: Any) -> bool:
    """Whether it is of one of these three types, and not of a subclass."""
    kind = type(value)
    return kind.__name__ in _TYPES and _TYPES[kind.__name__] == codecs.library_of(kind)


def stays(kind: type) -> bool:
    """Whether a copy would lack the methods that a test calls: a figure's, or a subclass's."""
    if kind.__module__ == "builtins":
        return False
    codec = codecs.for_type(kind)
    if codec and codec.tag in ("array", "table"):
        return codecs.library_of(kind) not in codecs.OPTIONAL_LIBRARIES
    return bool(codec and codec.tag == "figure")


def whole_tree(data: Any, provided: Collection[str]) -> Any:
    """Its tree, or None if it is too large for a message or holds what can't be copied."""
    encoder = Encoder(provided)
    try:
        tree = encoder.encode(data)
    except Unsendable:
        return None
    text = json.dumps(tree, separators=(",", ":"))
    is_whole = not encoder.met_opaque and '{"figure":' not in text
    return tree if is_whole and len(text) < MAX_BYTES * 0.9 else None


def mark(data: Any) -> Any:
    """What `has_changed` needs to know of it as it is now."""
    if type(data).__name__ == "ndarray":
        return data.shape, data.dtype, data.tolist() if data.dtype.kind == "T" else data.tobytes()
    return data.copy()


def has_changed(data: Any, earlier: Any) -> bool:
    """Whether it is no longer as it was when that mark was made."""
    if type(data).__name__ == "ndarray":
        return bool(mark(data) != earlier)
    return not data.equals(earlier) or _names(data) != _names(earlier)


def updated(old: Any, new: Any) -> Any:
    """The object that this side already has, with the content of the new one. Or else the new."""
    if not is_data(new) or (old is not None and type(old) is not type(new)):
        raise Malformed("not the array or table that it was")
    if old is None:
        return new
    if type(new).__name__ != "ndarray":
        type(new).__init__(old, new)
        if new.ndim == 1:
            old.name = new.name
    elif old.flags.writeable:
        if old.shape != new.shape:
            old.resize(new.shape, refcheck=old.size != new.size)
        old[...] = new
    return old


def _names(table: Any) -> list[Any]:
    return [table.name if table.ndim == 1 else None, *(list(axis.names) for axis in table.axes)]
