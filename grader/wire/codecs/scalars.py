"""Sends NumPy's and pandas's single values as JSON: numbers, NA, NaT, periods and intervals.

The encoder and the decoder find this file through `CODECS`. Most NumPy numbers are sent as Python
numbers. A *narrow* float (float32 or float16) keeps its dtype, as in `{"narrow": ["float32",
0.5]}`, so that comparison can allow for its low precision.

The other values are read as `Portable` records, which need neither library. A record's `native`
builds the real object, `simple` gives the nearest built-in value, and `spelled` gives the function
and arguments that a report prints.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from grader.wire.codecs.base import Codec, Portable, Reader, Writer, require, short_text

PRECISIONS = {"float32": (4e-6, 2.4e-7), "float16": (1e-3, 0.0)}
"""How far a narrow float may be off, as shares of itself and of the largest one beside it."""


class Rough(float):
    """A float that was held in fewer than 64 bits, and so is right only within `error`."""

    error: float

    @staticmethod
    def of(number: float, dtype: str, largest: float = 0) -> Rough:
        """Wraps a number of this dtype. `largest` is the greatest magnitude in its column."""
        own_share, column_share = PRECISIONS[dtype]
        rough = Rough(number)
        rough.error = own_share * abs(number) + column_share * largest
        if not math.isfinite(rough.error):
            rough.error = 0
        return rough


@dataclass(frozen=True, repr=False)
class Missing(Portable):
    """A missing value: `pd.NA`, or a NaT ("not a time"). All missing values compare equal."""

    name: str = field(compare=False)
    library: str = field(default="pandas", compare=False)

    def native(self) -> Any:
        library = import_module(self.library)
        if self.library == "numpy":
            return getattr(library, self.name)("NaT", "ns")
        return getattr(library, self.name)

    def simple(self) -> Any:
        return math.nan if self.name == "NA" else None

    def __repr__(self) -> str:
        return f"np.{self.name}('NaT', 'ns')" if self.library == "numpy" else f"pd.{self.name}"


@dataclass(frozen=True, repr=False)
class Period(Portable):
    """A `pd.Period`."""

    ordinal: int
    frequency: str
    text: str = field(compare=False)
    library = "pandas"

    def native(self) -> Any:
        return import_module("pandas").Period(ordinal=self.ordinal, freq=self.frequency)

    def spelled(self) -> tuple[str, list[tuple[str, Any]]]:
        return "pd.Period", [("", self.text), ("", self.frequency)]


@dataclass(frozen=True, repr=False)
class Interval(Portable):
    """A `pd.Interval`, such as `pd.cut` makes."""

    left: Any
    right: Any
    closed: str
    library = "pandas"

    def native(self) -> Any:
        return import_module("pandas").Interval(self.left, self.right, self.closed)

    def spelled(self) -> tuple[str, list[tuple[str, Any]]]:
        return "pd.Interval", [("", self.left), ("", self.right), ("", self.closed)]


def _write_number(value: Any, writer: Writer, depth: int) -> Any:
    """NumPy's scalars go as Python's own. A narrow float says how narrow."""
    dtype = value.dtype
    if dtype.name in PRECISIONS:
        return {"narrow": [dtype.name, writer.tree(float(value), depth)]}
    if dtype.kind in "fc":  # `item` leaves a long double as it is
        return writer.tree(float(value) if dtype.kind == "f" else complex(value), depth)
    return writer.tree(value.item(), depth + 1)


def _read_narrow(body: Any, reader: Reader, depth: int) -> float:
    dtype, number = reader.items(body, depth)
    require(type(number) is float)
    # `libraries` is None when decoding for comparison. Staff's code gets an ordinary float.
    return Rough.of(number, dtype) if reader.libraries is None else float(number)


def _read_missing(body: Any, reader: Reader, depth: int) -> Missing:
    require(body in ("NA", "NaT", "datetime64", "timedelta64"))
    return Missing(body, "pandas" if body in ("NA", "NaT") else "numpy")


def _read_period(body: Any, reader: Reader, depth: int) -> Period:
    ordinal, frequency, text = body
    require(type(ordinal) is int and ordinal.bit_length() < 64)
    return Period(ordinal, short_text(frequency), short_text(text))


def _write_interval(value: Any, writer: Writer, depth: int) -> Any:
    return {"interval": writer.items((value.left, value.right, value.closed), depth)}


def _read_interval(body: Any, reader: Reader, depth: int) -> Interval:
    left, right, closed = reader.items(body, depth)
    # Hashing raises if either end contains a list, which a forged value could use to form a cycle.
    hash((left, right))
    return Interval(left, right, short_text(closed))


CODECS = (
    Codec("narrow", ("numpy.generic",), _write_number, _read_narrow),
    Codec(
        "missing",
        ("pandas.NAType", "pandas.NaTType"),
        lambda value, *_: {"missing": type(value).__name__.removesuffix("Type")},
        _read_missing,
    ),
    Codec(
        "period",
        ("pandas.Period",),
        lambda value, *_: {"period": [value.ordinal, value.freqstr, str(value)]},
        _read_period,
    ),
    Codec("interval", ("pandas.Interval",), _write_interval, _read_interval),
)
