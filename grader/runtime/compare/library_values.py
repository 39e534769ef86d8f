"""Decides when a NumPy or pandas value may stand for another value, such as an array for a list.

Grading needs neither library. Their values arrive from the sandbox as plain records: `Array`,
`Index`, `Time` (a date or a duration) and `Missing` (such as `pandas.NA`). Before comparing two
values, the comparison calls `comparable`. If the reference returns `[1, 2]` and the student returns
`numpy.array([1, 2])`, that turns the student's array into a list.
"""

from __future__ import annotations

import math
from typing import Any

from grader.wire import codecs
from grader.wire.codecs.arrays import Array
from grader.wire.codecs.columns import Column
from grader.wire.codecs.scalars import Missing
from grader.wire.codecs.tables import Index
from grader.wire.codecs.times import Time
from grader.wire.decode import Decoder, Malformed
from grader.wire.encode import Encoder, Unsendable


def portable(value: Any) -> Any:
    """Turns a real NumPy or pandas object from staff's code into its plain record.

    Other values stay as they are.
    """
    if codecs.library_of(type(value)) not in codecs.OPTIONAL_LIBRARIES:
        return value
    try:
        # Encode and decode the value, as if it came from the sandbox. The lookup that the decoder
        # gets is empty, so it knows no further names.
        return Decoder(dict[str, Any]().__getitem__).decode(Encoder(()).encode(value))
    except (Malformed, Unsendable) as problem:
        return f"<a {type(value).__name__} that {problem}>"


def comparable(expected: Any, got: Any) -> tuple[Any, Any]:
    """The pair as values of one type, where the student's may stand for the expected one."""
    expected, got = _unwrapped(expected), _unwrapped(got)
    if type(expected) is list and isinstance(got, Array):
        return expected, got.nested(got.cells())
    if isinstance(expected, Array) and expected.library == "pandas" and type(got) is list:
        # An Index, or what `unique` gives, is only how pandas happens to hand over a list.
        return expected, Array((len(got),), Column("object", got))
    if isinstance(expected, Time):
        return expected, expected.counterpart(got)
    if isinstance(got, Time):
        is_count = type(expected) is int and (got.library, got.unit) == ("numpy", "ns")
        # `tolist` makes ints of such times, and a stored suite may hold those.
        return (expected, got.nanoseconds) if is_count else (got.counterpart(expected), got)
    # A missing value may stand for None or NaN. Returning `expected` twice makes the pair equal.
    if isinstance(got, Missing) and (expected is None or _is_nan(expected)):
        return expected, expected
    if isinstance(expected, Missing) and _is_nan(got):
        return expected, expected
    return expected, got


def _unwrapped(value: Any) -> Any:
    """An Index as an array, and an array of no dimensions as its only value."""
    if isinstance(value, Index):
        return value.as_array()
    return value.cells()[0] if isinstance(value, Array) and not value.shape else value


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)
