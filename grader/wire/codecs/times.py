"""Sends NumPy's and pandas's dates and durations as JSON, to the nanosecond.

The encoder and the decoder find this file through `CODECS`. `np.timedelta64(5, "s")` is written as
`{"instant": ["timedelta64", 5, "s", None, "", "numpy"]}`: the kind, a count, its unit, the time
zone's offset and name, and the library. Reading gives a `Time`, which the grader can compare and
show without either library. Student code can forge the JSON, so `_read` checks it.
"""

from __future__ import annotations

import datetime
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from grader.wire.codecs.base import Codec, Portable, Reader, Writer, require, short_text

NANOSECONDS = {
    "D": 86_400 * 10**9,
    "h": 3600 * 10**9,
    "m": 60 * 10**9,
    "s": 10**9,
    "ms": 10**6,
    "us": 1000,
    "ns": 1,
}
NOT_A_TIME = -(2**63)
"""The count that NumPy holds for NaT."""
_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)


@dataclass(frozen=True, repr=False)
class Time(Portable):
    """A moment or a duration. Equality ignores the unit, the zone's name and the library."""

    kind: str  # "datetime64" or "timedelta64"
    nanoseconds: int  # a moment's are since 1970, in UTC if it has a zone
    offset: int | None = None  # of its zone, in seconds
    unit: str = field(default="us", compare=False)
    zone: str = field(default="", compare=False)
    library: str = field(default="numpy", compare=False)

    def counterpart(self, other: Any) -> Any:
        """Converts a `datetime` or `timedelta` to a `Time`, for comparison with this `Time`.

        A `date` is converted only if this `Time` counts whole days. Other values come back
        unchanged.
        """
        if type(other) is datetime.date and self.unit == "D":
            other = datetime.datetime(other.year, other.month, other.day)
        if type(other) is datetime.timedelta:
            return Time("timedelta64", other // _MICROSECOND * 1000, library="pandas")
        if type(other) is not datetime.datetime:
            return other
        offset = other.utcoffset()
        since = other.replace(tzinfo=None) - _EPOCH - (offset or datetime.timedelta())
        seconds = None if offset is None else int(offset.total_seconds())
        return Time("datetime64", since // _MICROSECOND * 1000, seconds, library="pandas")

    def native(self) -> Any:
        """Builds the real NumPy or pandas object."""
        count = self.nanoseconds // NANOSECONDS[self.unit]
        value = getattr(import_module("numpy"), self.kind)(count, self.unit)
        if self.library == "numpy":
            return value
        pandas = import_module("pandas")
        if self.kind == "timedelta64":
            return pandas.Timedelta(value)
        moment = pandas.Timestamp(value)
        if self.offset is None:
            return moment
        # Raise unless this is a real zone's name. pandas would treat some forged names as file
        # paths.
        if self.zone:
            import_module("zoneinfo").ZoneInfo(self.zone)
        return moment.tz_localize("UTC").tz_convert(self.zone or self._timezone())

    def simple(self) -> Any:
        """Returns the nearest `datetime` module value, or this record if it is out of range."""
        try:
            span = datetime.timedelta(microseconds=self.nanoseconds // 1000)
            if self.kind == "timedelta64":
                return span
            moment = _EPOCH + span + datetime.timedelta(seconds=self.offset or 0)
        except OverflowError:
            return self
        return moment.date() if self.unit == "D" else moment.replace(tzinfo=self._timezone())

    def spelled(self) -> tuple[str, list[tuple[str, Any]]]:
        """Returns the function and arguments that a report prints, as in `pd.Timestamp(...)`."""
        if self.simple() is self or (self.library, self.kind) == ("numpy", "timedelta64"):
            count = self.nanoseconds // NANOSECONDS[self.unit]
            return f"np.{self.kind}", [("", count), ("", self.unit)]
        if self.library == "numpy":
            return "np.datetime64", [("", str(self))]
        function = "pd.Timestamp" if self.kind == "datetime64" else "pd.Timedelta"
        return function, [("", str(self)), *([("tz=", self.zone)] if self.zone else [])]

    def __str__(self) -> str:
        simple, rest = self.simple(), self.nanoseconds % 1000
        if simple is self:
            return repr(self)
        if not rest:
            return str(simple) if self.offset is not None else str(simple).removesuffix(" 00:00:00")
        if self.kind == "timedelta64":
            return f"{self.nanoseconds}ns"
        whole, _, fraction = simple.isoformat(" ", "microseconds").partition(".")
        # Insert the nanoseconds between the six digits of microseconds and the zone's offset.
        return f"{whole}.{fraction[:6]}{rest:03}{fraction[6:]}"

    def _timezone(self) -> datetime.timezone | None:
        if self.offset is None:
            return None
        return datetime.timezone(datetime.timedelta(seconds=self.offset))


def counted(times: Any) -> tuple[str, Any]:
    """Converts a NumPy time, or an array of times, to a unit and whole counts of that unit."""
    unit = import_module("numpy").datetime_data(times.dtype)[0]
    if unit not in NANOSECONDS:
        unit = "D" if unit in ("Y", "M", "W") else "ns"
    return unit, times.astype(f"{times.dtype.kind}8[{unit}]").astype("int64").tolist()


def _write(value: Any, writer: Writer, depth: int) -> Any:
    # `asm8` is pandas's name for the NumPy value inside a Timestamp or a Timedelta.
    is_of_pandas = hasattr(value, "asm8")
    time = value.asm8 if is_of_pandas else value
    kind = type(time).__name__
    unit, count = counted(time)
    if count == NOT_A_TIME:
        return {"missing": kind}
    zone = getattr(value, "tzinfo", None)
    offset = None if zone is None else int(value.utcoffset().total_seconds())
    name = getattr(zone, "key", None) or getattr(zone, "zone", None) or ""
    return {"instant": [kind, count, unit, offset, name, "pandas" if is_of_pandas else "numpy"]}


def _read(body: Any, reader: Reader, depth: int) -> Time:
    kind, count, unit, offset, zone, library = body
    require(kind in ("datetime64", "timedelta64") and library in ("numpy", "pandas"))
    require(type(count) is int and count.bit_length() < 64)
    require(offset is None or (type(offset) is int and abs(offset) < 86_400 and unit != "D"))
    return Time(kind, count * NANOSECONDS[unit], offset, unit, short_text(zone), library)


_TYPES = ("numpy.datetime64", "numpy.timedelta64", "pandas.Timestamp", "pandas.Timedelta")
CODECS = (Codec("instant", _TYPES, _write, _read),)
