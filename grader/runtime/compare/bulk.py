"""A shortcut for judging a reply that holds very many floats.

A reply is a line of JSON from the sandbox. A long run of floats is sent in it as a *block*,
`{"floats":"..."}`, with the floats' raw bytes in Base64. If the student's line equals the
reference's line (`wanted`) outside the blocks, and the floats in the blocks are within the
tolerance, then the reply is right.

Nothing else is decoded, which for 200,000 floats is several times as quick as a full comparison. If
the shortcut doesn't pass a reply, the caller compares the reply in full.
"""

from __future__ import annotations

import functools
import sys
from binascii import Error, a2b_base64

from grader.runtime.compare.tolerance import Tolerance
from grader.wire.codecs.floats import FEWEST_TO_PACK

# A string value can't imitate this start, because JSON would escape its quotes.
_BLOCK_START = b'{"floats":"'


def is_close_in_bulk(wanted: bytes, line: bytes, tolerance: Tolerance) -> bool:
    """Whether the line is the wanted one, with floats within the tolerance. False if unsure."""
    # Blocks of equally many floats are equally long, and a very short line has no block. `cast`
    # reads floats in the machine's byte order, whereas blocks are little-endian.
    if len(line) != len(wanted) or len(line) < FEWEST_TO_PACK or sys.byteorder != "little":
        return False
    # The lines have been compared up to this offset.
    done = 0
    for start, end, floats in _blocks(wanted):
        if line[done:start] != wanted[done:start]:
            return False
        try:
            data = a2b_base64(memoryview(line)[start:end])
        except Error:
            return False
        if len(data) != floats.nbytes:
            return False
        if not all(map(tolerance.test(), floats, memoryview(data).cast("d"))):
            return False
        done = end
    return line[done:] == wanted[done:]


@functools.lru_cache(maxsize=32)
def _blocks(wanted: bytes) -> list[tuple[int, int, memoryview[float]]]:
    """Where the text of each block starts and ends, and its floats."""
    blocks = []
    found = wanted.find(_BLOCK_START)
    while found >= 0:
        start = found + len(_BLOCK_START)
        end = wanted.index(b'"', start)
        blocks.append((start, end, memoryview(a2b_base64(wanted[start:end])).cast("d")))
        found = wanted.find(_BLOCK_START, end)
    return blocks
