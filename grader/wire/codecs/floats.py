"""Sends a long list of floats as one block of bytes, which is far quicker than decimal digits.

The encoder calls this for lists and arrays of at least `FEWEST_TO_PACK` floats. The JSON form (the
*tree*) is `{"floats": text}`, where the text is the floats' bytes in Base64.
"""

from __future__ import annotations

import struct
from binascii import a2b_base64, b2a_base64
from itertools import chain
from typing import Any

from grader.wire.codecs.base import Codec, Reader, Writer

FEWEST_TO_PACK = 256
# The bytes in one float.
_WIDTH = 8
# How many floats are packed in one call.
_AT_ONCE = 2048


def packed(doubles: Any) -> dict[str, str]:
    """The tree for a buffer of little-endian doubles."""
    return {"floats": b2a_base64(doubles, newline=False).decode("ascii")}


def unpacked(text: str) -> list[float]:
    """The floats in the body of such a tree."""
    data = a2b_base64(text)
    return list(struct.unpack(f"<{len(data) // _WIDTH}d", data))


def leaves(tree: Any) -> list[Any]:
    """Each scalar of a tree, with the floats that were packed."""
    if isinstance(tree, dict) and type(tree.get("floats")) is str:
        return unpacked(tree["floats"])
    if isinstance(tree, list | tuple | dict):
        parts = tree.values() if isinstance(tree, dict) else tree
        return list(chain.from_iterable(map(leaves, parts)))
    return [tree]


def _write(values: list[float], writer: Writer, depth: int) -> Any:
    writer.spend(len(values))
    doubles = bytearray(len(values) * _WIDTH)
    for start in range(0, len(values), _AT_ONCE):  # all at once would copy the list
        part = values[start : start + _AT_ONCE]
        struct.pack_into(f"<{len(part)}d", doubles, start * _WIDTH, *part)
    return packed(doubles)


def _read(body: Any, reader: Reader, depth: int) -> list[float]:
    return unpacked(body)


FLOATS = Codec("floats", (), _write, _read)
