"""Sends a *column* as JSON: a flat sequence of NumPy or pandas values that share one dtype.

`arrays.py` uses a column for a whole flattened array, and `tables.py` for each column of a
DataFrame and each level of an index. `write_column` makes the JSON form, called a *tree*, such as
`["int64", [1, 2]]`. A third item, `[form, detail]`, is added when the dtype's name does not say
enough. `read_column` turns a tree into a `Column`, which can be compared and shown without either
library.

Student code can forge a tree. So a dtype's name reaches NumPy or pandas only if it matches the
patterns below, and `spend` counts every item against the limit on a value's size.
"""

from __future__ import annotations

import contextlib
import math
import re
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

from grader.wire.codecs.base import Reader, Writer, require, short_text
from grader.wire.codecs.floats import FEWEST_TO_PACK, packed
from grader.wire.codecs.scalars import PRECISIONS, Missing, Rough
from grader.wire.codecs.times import NANOSECONDS, NOT_A_TIME, Time, counted

_OF_NUMPY = re.compile(
    r"bool|object|(u?int|float|complex)\d{1,3}|[<>][iufc]\d\d?|[<>|][US][1-9]\d{0,6}"
    r"|(datetime|timedelta)64(\[\w{1,8}\])?"
)
_OF_PANDAS = re.compile(r"boolean|str|string|(U?Int|Float)\d\d?|period\[[\w-]{1,12}\]")
_TEXT_WIDTH = re.compile(r"[<>|][US](\d{1,7})")
# NumPy pads each string to the dtype's width, as in "<U1000". This many characters of width count
# as one item against the size limit, so that a short message cannot demand a vast array.
_LETTERS_AN_ITEM = 16


@dataclass(frozen=True, eq=False)
class Column:
    """A column's values in the form in which they were sent. `form` says how to read `stored`.

    With "", `stored` has the values themselves.

    With "counts", `stored` has times as whole numbers of a unit, and `detail` is the unit.

    With "codes", `stored` has positions in a column of categories, and `detail` is that column and
    whether the categories are ordered.

    With "zoned", `stored` has timestamps, and `detail` is a sample with their zone and unit.

    With "fields", `stored` has a structured array's rows, and `detail` each field's name and dtype.
    """

    dtype: str
    stored: Any  # a list, or a range
    form: str = ""
    """Empty, or "counts" of a unit, "codes" of categories, "zoned" times or named "fields"."""
    detail: Any = None
    """For those: the unit; the categories and whether they are ordered; a time; the fields."""

    @cached_property
    def cells(self) -> list[Any]:
        """The values to compare and show, with counts turned into times and codes
        into categories.
        """
        if self.form == "counts":
            return [self._time(count) for count in self.stored]
        if self.form == "codes":
            categories = [*self.detail[0].cells, math.nan]  # a missing value's code is -1
            return [categories[code] for code in self.stored]
        dtype = self.dtype.lower()
        # Floats of low precision, such as float32, become `Rough` numbers, which record that
        # precision.
        if dtype in PRECISIONS:
            floats = [cell for cell in self.stored if type(cell) is float]
            largest = max(filter(math.isfinite, map(abs, floats)), default=0)
            return [Rough.of(c, dtype, largest) if type(c) is float else c for c in self.stored]
        return self.stored if type(self.stored) is list else list(self.stored)

    def simple(self) -> list[Any]:
        """Returns the values as built-in types, for code that does not expect NumPy or pandas."""
        if self.form in ("counts", "codes"):
            return [c.simple() if isinstance(c, Time | Missing) else c for c in self.cells]
        return list(self.stored)

    def native(self) -> Any:
        """Builds the real flat array of NumPy or pandas. An unknown dtype becomes `object`."""
        if self.form == "counts":
            counts = import_module("numpy").array(self.stored, "int64")
            times = counts.view(f"{self._time_kind}[{self.detail}]")
            return times.astype(self.dtype) if _OF_NUMPY.fullmatch(self.dtype) else times
        if self.form == "codes":
            pandas, (categories, ordered) = import_module("pandas"), self.detail
            labels = categories.native()
            labels = pandas.Index(labels, dtype=labels.dtype, tupleize_cols=False)
            return pandas.Categorical.from_codes(self.stored, labels, ordered)
        if self.form == "zoned":
            pandas = import_module("pandas")
            dtype = pandas.DatetimeTZDtype(self.detail.unit, self.detail.tz)
            return pandas.array(self.stored, dtype)
        if self.form == "fields":
            return import_module("numpy").array(self.stored, self.detail)
        if self.dtype != "object" and _OF_NUMPY.fullmatch(self.dtype):
            return import_module("numpy").fromiter(self.stored, self.dtype, len(self.stored))
        objects = import_module("numpy").fromiter(self.stored, object, len(self.stored))
        if _OF_PANDAS.fullmatch(self.dtype):
            return import_module("pandas").array(objects, self.dtype)
        if self.dtype.startswith("interval[") and self.stored:
            with contextlib.suppress(TypeError, ValueError):  # if all of them are missing
                return import_module("pandas").arrays.IntervalArray(objects)
        return objects

    @property
    def _time_kind(self) -> str:
        return "timedelta64" if self.dtype.startswith("timedelta") else "datetime64"

    def _time(self, count: int) -> Time | Missing:
        if count == NOT_A_TIME:
            return Missing(self._time_kind, "numpy")
        return Time(self._time_kind, count * NANOSECONDS[self.detail], unit=self.detail)


def write_column(values: Any, writer: Writer, depth: int) -> list[Any]:
    """The tree of a flat array of NumPy's or pandas's."""
    dtype, depth = values.dtype, depth + 1
    name = str(dtype)[:200]
    writer.require_room(len(values))
    if name == "category":
        categories = write_column(held_array(values.categories), writer, depth)
        codes = writer.listed(values.codes.tolist(), depth)
        return [name, codes, ["codes", [categories, bool(values.ordered)]]]
    if getattr(dtype, "tz", None) is not None:
        sample = import_module("pandas").Timestamp(0, tz=dtype.tz).as_unit(dtype.unit)
        return [name, writer.listed(list(values), depth), ["zoned", writer.tree(sample, depth)]]
    if not isinstance(dtype, import_module("numpy").dtype):
        return [name, writer.listed(values.tolist(), depth)]
    # These kinds are NumPy's timedelta64 and datetime64.
    if dtype.kind in "mM":
        unit, counts = counted(values)
        return [name, writer.listed(counts, depth), ["counts", unit]]
    # Many floats are sent as packed 64-bit numbers and not one by one.
    if dtype.kind == "f" and len(values) >= FEWEST_TO_PACK:
        writer.spend(len(values))
        return [name, packed(values.astype("<f8", order="C", copy=False))]
    fields = [[field, str(dtype[field])] for field in dtype.names or ()]
    writer.spend(_padding(len(values), [name, *(kind for _, kind in fields)]))
    tree = [name, writer.listed(values.tolist(), depth)]
    is_known = fields and all(_OF_NUMPY.fullmatch(kind) for _, kind in fields)
    return [*tree, ["fields", fields]] if is_known else tree


def held_array(holder: Any) -> Any:
    """Returns the array inside a Series or an Index: a NumPy array if the dtype is NumPy's."""
    is_of_numpy = isinstance(holder.dtype, import_module("numpy").dtype)
    return holder.to_numpy() if is_of_numpy else holder.array


def read_column(tree: Any, reader: Reader, depth: int) -> Column:
    """Decodes a tree, and validates it so that comparing and showing the column cannot fail."""
    name, values, *rest = tree
    form: str
    detail: Any
    form, detail = rest[0] if rest else ("", [])
    dtype, stored = short_text(name), reader.value(values, depth + 1)
    require(type(stored) in (list, range))
    dtypes = [dtype]
    if form == "counts":
        require(detail in NANOSECONDS and _are_ints(stored, NOT_A_TIME, -NOT_A_TIME))
    elif form == "codes":
        categories, ordered = detail
        detail = read_column(categories, reader, depth + 1), bool(ordered)
        require(_are_ints(stored, -1, len(detail[0].stored)))
    elif form == "zoned":
        detail = reader.value(detail, depth + 1)
    elif form == "fields":
        detail = [(short_text(field), short_text(kind)) for field, kind in detail]
        dtypes = [kind for _, kind in detail]
        require(all(map(_OF_NUMPY.fullmatch, dtypes)))
        reader.spend(len(stored) * len(detail))
        require(all(type(row) is tuple and len(row) == len(detail) for row in stored))
    else:
        require(form == "")
    reader.spend(len(stored) + _padding(len(stored), dtypes))
    return Column(dtype, stored, form, detail)


def _are_ints(values: Any, least: int, beyond: int) -> bool:
    if not values:
        return True
    return set(map(type, values)) == {int} and least <= min(values) and max(values) < beyond


def _padding(count: int, dtypes: list[str]) -> int:
    """How many items `count` fixed-width strings of these dtypes cost against the size limit."""
    widths = [int(found[1]) for found in map(_TEXT_WIDTH.fullmatch, dtypes) if found]
    return count * (sum(widths) // _LETTERS_AN_ITEM)
