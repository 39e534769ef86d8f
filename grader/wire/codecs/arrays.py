"""NumPy's arrays, and those that pandas keeps its columns in."""

from __future__ import annotations

import math
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from grader.wire.codecs.base import Codec, Portable, Reader, Writer, require
from grader.wire.codecs.columns import Column, read_column, write_column

_MOST_DIMENSIONS = 64
_USUAL_DTYPES = ("bool", "int64", "float64", "complex128")


@dataclass(frozen=True, eq=False, repr=False)
class Array(Portable):
    """An array, with its values in one run, row after row."""

    shape: tuple[int, ...]
    column: Column
    library: str = "numpy"
    masked: frozenset[int] | None = None  # places in that run, if it is a masked array

    def cells(self) -> list[Any]:
        """The values in one run."""
        return self._without_masked(self.column.cells)

    def nested(self, cells: list[Any]) -> Any:
        """A run of values as lists within lists, in this array's shape."""
        for level in range(len(self.shape) - 1, 0, -1):
            side = self.shape[level]
            count = math.prod(self.shape[:level])
            cells = [cells[n * side : (n + 1) * side] for n in range(count)]
        return cells if self.shape else cells[0]

    def native(self) -> Any:
        flat = self.column.native()
        if self.library == "pandas":
            is_of_numpy = isinstance(flat, import_module("numpy").ndarray)
            return import_module("pandas").array(flat, flat.dtype) if is_of_numpy else flat
        if self.masked is not None:
            mask = [place in self.masked for place in range(len(flat))]
            flat = import_module("numpy.ma").array(flat, mask=mask)
        return flat.reshape(self.shape)

    def simple(self) -> Any:
        return self.nested(self._without_masked(self.column.simple()))

    def spelled(self) -> tuple[str, list[tuple[str, Any]]]:
        dtype, values = self.column.dtype, self.nested(self.cells())
        if self.column.form == "codes":
            categories, ordered = self.column.detail
            order = [("ordered=", True)] if ordered else []
            return "pd.Categorical", [("", values), ("categories=", categories.cells), *order]
        is_usual = dtype in _USUAL_DTYPES and self.library == "numpy" and self.column.stored
        described = self.column.detail if self.column.form == "fields" else dtype
        named = [] if is_usual else [("dtype=", described)]
        if self.library == "pandas":
            return "pd.array", [("", values), *named]
        if len(self.shape) > 1 and 0 in self.shape:
            return "np.empty", [("", self.shape), *named]
        return "np.array", [("", values), *named]

    def _without_masked(self, cells: list[Any]) -> list[Any]:
        if not self.masked:
            return cells
        return [None if place in self.masked else cell for place, cell in enumerate(cells)]


def _further_lists(shape: Any) -> int:
    """How many more lists than values the array has once it is nested, as (1000, 0) has."""
    lists = sum(math.prod(shape[:level]) for level in range(1, len(shape)))
    return max(int(lists - math.prod(shape)), 0)


def _write(value: Any, writer: Writer, depth: int) -> Any:
    numpy = import_module("numpy")
    if not isinstance(value, numpy.ndarray):
        if type(value).__name__ == "NumpyExtensionArray" or isinstance(value.dtype, numpy.dtype):
            value = value.to_numpy()
        return {"array": ["pandas", [len(value)], write_column(value, writer, depth), None]}
    array = numpy.asarray(value)
    writer.require_room(array.size)  # a broadcast one may be vast
    writer.spend(_further_lists(array.shape))
    masked = None
    if hasattr(value, "filled") and not array.dtype.names:
        masked = numpy.flatnonzero(numpy.ma.getmaskarray(value)).tolist()
    column = write_column(array.ravel(), writer, depth)
    return {"array": ["numpy", list(array.shape), column, masked]}


def _read(body: Any, reader: Reader, depth: int) -> Array:
    library, shape, tree, masked = body
    require(library == "numpy" or (library == "pandas" and len(shape) == 1))
    require(type(shape) is list and len(shape) <= _MOST_DIMENSIONS)
    require(all(type(side) is int and 0 <= side < 2**63 for side in shape))
    column = read_column(tree, reader, depth)
    require(math.prod(shape) == len(column.stored))
    reader.spend(_further_lists(shape))
    if masked is not None:
        require(all(type(place) is int and 0 <= place < len(column.stored) for place in masked))
        masked = frozenset(masked)
    return Array(tuple(shape), column, library, masked)


CODECS = (Codec("array", ("numpy.ndarray", "pandas.ExtensionArray"), _write, _read),)
