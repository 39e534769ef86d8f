"""Keeps NumPy arrays and pandas objects in step between a test's process and the student's.

Each process has its own copy of a mutable argument, and `wire/sharing.py` sends changes back and
forth. That module and `wire/snapshots.py` call these helpers for *data*, which here means an
`ndarray`, a `Series` or a `DataFrame`. Changed data is sent whole and written into the receiver's
existing object, so a test sees the effect of `array[0] = 1` in the student's code.
"""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import Any

from grader.wire import codecs
from grader.wire.encode import Encoder
from grader.wire.limits import MAX_BYTES, Malformed, Unsendable

_TYPES = {"ndarray": "numpy", "Series": "pandas", "DataFrame": "pandas"}


def is_data(value: Any) -> bool:
    """Whether the value is exactly an ndarray, a Series or a DataFrame, and not a subclass."""
    kind = type(value)
    return kind.__name__ in _TYPES and _TYPES[kind.__name__] == codecs.library_of(kind)


def stays(kind: type) -> bool:
    """Whether objects of this class must stay in their process and be used through a stand-in.

    That holds for figures and images, and for arrays or tables whose class is from outside NumPy
    and pandas. A copy of such an object would lack methods that a test may call.
    """
    if kind.__module__ == "builtins":
        return False
    codec = codecs.for_type(kind)
    if codec and codec.tag in ("array", "table"):
        return codecs.library_of(kind) not in _TYPES.values()
    return bool(codec and codec.tag in ("figure", "pixels"))


def whole_tree(data: Any, provided: Collection[str]) -> Any:
    """Returns the data's JSON form, or None if the data is too large or cannot all be copied.

    `provided` names the modules that staff hand out, whose objects can be copied.
    """
    encoder = Encoder(provided)
    try:
        tree = encoder.encode(data)
    except Unsendable:
        return None
    text = json.dumps(tree, separators=(",", ":"))
    # An opaque value is a value that the encoder could only describe, not copy.
    is_whole = not encoder.met_opaque and '{"figure":' not in text and '{"pixels":' not in text
    # A tenth of the size limit is left for the rest of the message.
    return tree if is_whole and len(text) < MAX_BYTES * 0.9 else None


def mark(data: Any) -> Any:
    """Returns a copy of the data's contents, for `has_changed` to compare with later."""
    if type(data).__name__ == "ndarray":
        # Kind "T" is NumPy's variable-length string, whose text is not all in the array's bytes.
        return data.shape, data.dtype, data.tolist() if data.dtype.kind == "T" else data.tobytes()
    return data.copy()


def has_changed(data: Any, earlier: Any) -> bool:
    """Whether the data differs from `earlier`, which `mark` returned."""
    if type(data).__name__ == "ndarray":
        return bool(mark(data) != earlier)
    return not data.equals(earlier) or _names(data) != _names(earlier)


def updated(old: Any, new: Any) -> Any:
    """Writes the contents of `new` into `old` and returns `old`, or `new` if `old` is None."""
    if not is_data(new) or (old is not None and type(old) is not type(new)):
        raise Malformed("not the array or table that it was")
    if old is None:
        return new
    if type(new).__name__ != "ndarray":
        # Running the constructor again replaces a pandas object's contents and keeps its identity.
        type(new).__init__(old, new)
        if new.ndim == 1:
            old.name = new.name
    elif old.flags.writeable:
        if old.shape != new.shape:
            # Only a change of size moves the memory, which is unsafe while other references exist.
            old.resize(new.shape, refcheck=old.size != new.size)
        old[...] = new
    return old


def _names(table: Any) -> list[Any]:
    """Returns the names of a Series and of the axes, which pandas's `equals` ignores."""
    return [table.name if table.ndim == 1 else None, *(list(axis.names) for axis in table.axes)]
