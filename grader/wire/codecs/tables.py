"""Sends pandas's Series, DataFrames and indexes across the sandbox's wall as JSON.

The encoder and the decoder find this file through `CODECS`, at the bottom. Writing turns a pandas
object into a *tree*, which is data that JSON can hold: `{"table": body}` or `{"index": body}`.
Reading turns the *body* into a `Table` or an `Index`. These are plain records, so the grader can
compare and show them without pandas. Student code can forge a body, so reading checks its shape
with `require`, which raises if a condition is false.

A record can be converted in three ways. For the index `pd.Index(["a", "b"])`:

`native()` returns the real pandas object.

`simple()` returns `["a", "b"]`, for staff's code that does not expect pandas. A `Table` has no
built-in equivalent, and so returns itself.

`spelled()` returns `("pd.Index", [("", ["a", "b"])])`: a function's name, and each argument after
its keyword (empty if positional). Reports print the value as that call.

A `Column` is a flat sequence of values with one dtype. Its `stored` has the values as they were
sent (such as category codes), and its `cells` has the values that they stand for. `depth` counts
how deeply the current value is nested, so that nesting can be limited.

Tables of Polars, `datascience` and `babypandas` are written as if they were pandas's.
"""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

from grader.wire.codecs.arrays import Array
from grader.wire.codecs.base import Codec, Portable, Reader, Writer, require, short_text
from grader.wire.codecs.columns import Column, held_array, read_column, write_column

# pandas infers these dtypes from a plain list, so a report need not name them.
_INFERRED_DTYPES = ("bool", "int64", "float64", "str", "object")


@dataclass(frozen=True, eq=False, repr=False)
class Index(Portable):
    """The labels of rows or columns."""

    # One column of labels for each level. Only a MultiIndex can have several levels.
    levels: list[Column]
    # The name of each level, or None for a level without a name.
    names: list[Any]
    # Whether this is a MultiIndex, which may also have just one level.
    is_multiple: bool
    # The spacing of an index of times, such as "D" for daily. Empty if there is none.
    frequency: str
    library = "pandas"

    @cached_property
    def labels(self) -> list[Any]:
        """Each label, which is a tuple if there are several levels."""
        if len(self.levels) == 1:
            return self.levels[0].cells
        return list(zip(*(level.cells for level in self.levels), strict=True))

    @property
    def is_default(self) -> bool:
        """Whether the index is just 0, 1, 2..., as pandas makes when it is given no labels."""
        stored = self.levels[0].stored
        if self.names != [None] or self.levels[0].dtype != "int64":
            return False
        return list(stored) == list(range(len(stored)))

    def as_array(self) -> Array:
        """The labels as an array."""
        column = self.levels[0] if len(self.levels) == 1 else Column("object", self.labels)
        return Array((len(column.stored),), column, "pandas")

    def native(self) -> Any:
        """Builds the real pandas index."""
        pandas = import_module("pandas")
        if type(self.levels[0].stored) is range and not self.is_multiple:
            return pandas.RangeIndex(self.levels[0].stored, name=self.names[0])
        arrays = [level.native() for level in self.levels]
        # Without `tupleize_cols=False`, pandas would turn labels that are tuples into levels.
        indexes = [pandas.Index(a, dtype=a.dtype, tupleize_cols=False) for a in arrays]
        if self.is_multiple:
            return pandas.MultiIndex.from_arrays(indexes, names=self.names)
        index = indexes[0].set_names([self.names[0]])
        if self.frequency and isinstance(index, pandas.DatetimeIndex | pandas.TimedeltaIndex):
            # A frequency with custom holidays cannot be rebuilt from its name, and is left unset.
            with contextlib.suppress(ValueError):
                index.freq = self.frequency
        return index

    def simple(self) -> Any:
        """Returns the labels as a list of built-in values, or of tuples if there are several
        levels.
        """
        levels = [level.simple() for level in self.levels]
        return levels[0] if len(levels) == 1 else list(zip(*levels, strict=True))

    def spelled(self) -> tuple[str, list[tuple[str, Any]]]:
        """Returns the function and arguments that a report prints, as in `pd.Index([1, 2])`."""
        if len(self.levels) > 1:
            return "pd.MultiIndex.from_tuples", [("", self.labels), ("names=", self.names)]
        name = [] if self.names == [None] else [("name=", self.names[0])]
        return "pd.Index", [("", _spelled_column(self.levels[0])), *name]


@dataclass(frozen=True, eq=False, repr=False)
class Table(Portable):
    """A DataFrame, or a Series, which has one column and no `header`."""

    index: Index
    columns: list[Column]
    # The labels of a DataFrame's columns.
    header: Index | None
    # The name of a Series. A DataFrame has none.
    name: Any = None
    library = "pandas"

    @property
    def kind(self) -> str:
        """The name of the pandas class that this record stands for."""
        return "DataFrame" if self.header else "Series"

    def native(self) -> Any:
        """Builds the real DataFrame or Series."""
        pandas, index = import_module("pandas"), self.index.native()
        arrays = [column.native() for column in self.columns]
        series = [pandas.Series(array, dtype=array.dtype) for array in arrays]
        if self.header:
            # Number the rows and columns first and label them later, since labels may repeat.
            table = pandas.DataFrame(dict(enumerate(series)), index=range(len(index)))
            table.columns = self.header.native()
        else:
            table = series[0]
            table.name = self.name
        table.index = index
        return table

    def spelled(self) -> tuple[str, list[tuple[str, Any]]]:
        """Returns the function and arguments that a report prints, as in `pd.Series([1, 2])`."""
        columns = [_spelled_column(column) for column in self.columns]
        index = [] if self.index.is_default else [("index=", self.index)]
        if not self.header:
            name = [] if self.name is None else [("name=", self.name)]
            return "pd.Series", [("", columns[0]), *index, *name]
        labels = self.header.labels
        # Distinct string labels read best as `pd.DataFrame({"a": [1, 2]})`. Any other DataFrame is
        # printed as a list of rows with `columns=`.
        if all(type(label) is str for label in labels) and len(set(labels)) == len(labels):
            return "pd.DataFrame", [("", dict(zip(labels, columns, strict=True))), *index]
        rows = list(zip(*(column.cells for column in self.columns), strict=True))
        return "pd.DataFrame", [("", rows), *index, ("columns=", self.header)]


def _spelled_column(column: Column) -> Any:
    """Returns a column to print: a list if pandas would infer the dtype, and else an `Array`."""
    if column.dtype in _INFERRED_DTYPES and column.stored:
        return column.cells
    return Array((len(column.stored),), column, "pandas")


def _index_body(index: Any, writer: Writer, depth: int) -> list[Any]:
    """Encodes a pandas index as `[levels, names, is_multiple, frequency]`."""
    pandas = import_module("pandas")
    # Send the range itself, which is short however many rows there are.
    if isinstance(index, pandas.RangeIndex):
        levels = [["int64", writer.tree(range(index.start, index.stop, index.step), depth + 1)]]
    else:
        arrays = (held_array(index.get_level_values(n)) for n in range(index.nlevels))
        levels = [write_column(array, writer, depth) for array in arrays]
    names = writer.items(list(index.names), depth)
    frequency = getattr(index, "freqstr", None) or ""
    return [levels, names, isinstance(index, pandas.MultiIndex), frequency]


def _read_index(body: Any, reader: Reader, depth: int) -> Index:
    """Decodes what `_index_body` wrote. All levels must be equally long, and each has a name."""
    trees, names, is_multiple, frequency = body
    levels = [read_column(tree, reader, depth) for tree in trees]
    require(len({len(level.stored) for level in levels}) == 1 and len(names) == len(levels))
    require(is_multiple or len(levels) == 1)
    return Index(levels, reader.items(names, depth), bool(is_multiple), short_text(frequency))


def _write_table(table: Any, writer: Writer, depth: int) -> Any:
    """Encodes a Series or a DataFrame as `{"table": [index, columns, header, name]}`."""
    is_series = table.ndim == 1
    series = [table] if is_series else (column for _, column in table.items())
    body = [
        _index_body(table.index, writer, depth),
        [write_column(held_array(each), writer, depth) for each in series],
        None if is_series else _index_body(table.columns, writer, depth),
        writer.tree(table.name, depth + 1) if is_series else None,
    ]
    return {"table": body}


def _write_converted(table: Any, writer: Writer, depth: int) -> Any:
    """Encodes a table of `datascience` or `babypandas` as the pandas object that it converts to."""
    return _write_table(table.to_df() if hasattr(table, "to_df") else table.to_ser(), writer, depth)


def _write_polars(table: Any, writer: Writer, depth: int) -> Any:
    """Encodes a Polars Series or DataFrame as pandas's with numbered rows, without using pandas."""

    def index(dtype: str, labels: Any) -> list[Any]:
        return [[[dtype, writer.tree(labels, depth + 1)]], [None], False, ""]

    writer.require_room(math.prod(table.shape))
    is_series = len(table.shape) == 1
    columns = [
        [str(series.dtype)[:200], writer.listed(series.to_list(), depth + 1)]
        for series in ([table] if is_series else table.get_columns())
    ]
    header, name = (None, table.name) if is_series else (index("str", table.columns), None)
    return {"table": [index("int64", range(len(table))), columns, header, name]}


def _read_table(body: Any, reader: Reader, depth: int) -> Table:
    """Decodes a table's body, whose columns must fit both the header and the index."""
    index_body, trees, header_body, name = body
    index = _read_index(index_body, reader, depth)
    header = None if header_body is None else _read_index(header_body, reader, depth)
    require(len(trees) == (len(header.levels[0].stored) if header else 1))
    columns = [read_column(tree, reader, depth) for tree in trees]
    require(all(len(column.stored) == len(index.levels[0].stored) for column in columns))
    return Table(index, columns, header, reader.value(name, depth + 1))


# Each codec has a JSON tag, the types that it handles, a write function and a read function.
CODECS = (
    Codec(
        "index",
        ("pandas.Index",),
        lambda index, writer, depth: {"index": _index_body(index, writer, depth)},
        _read_index,
    ),
    Codec("table", ("pandas.Series", "pandas.DataFrame"), _write_table, _read_table),
    Codec("table", ("polars.Series", "polars.DataFrame"), _write_polars, _read_table),
    Codec(
        "table",
        ("datascience.Table", "babypandas.Series", "babypandas.DataFrame"),
        _write_converted,
        _read_table,
    ),
)
