"""Sends NumPy's arrays, and the arrays in which pandas keeps columns, as JSON.

The encoder and the decoder find this file through `CODECS`. `np.array([[1, 2]])` is written as
`{"array": ["numpy", [1, 2], column, None]}`: the library, the shape, the flattened values with
their dtype, and the masked positions. Reading gives an `Array`, which the grader can compare and
show without NumPy. Student code can forge the JSON, so `_read` validates it, and `spend` counts
items against the limit on a value's size.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from grader.wire.codecs.base import Codec, Portable, Reader, Writer, require
from grader.wire.codecs.columns import Column, read_column, write_column

# NumPy's own limit.
_MOST_DIMENSIONS = 64
# NumPy infers these dtypes from a list, so a report need not name them.
_USUAL_DTYPES = ("bool", "int64", "float64", "complex128")


@dataclass(frozen=True, eq=False, repr=False)
class Array(Portable):
    """An array as plain data. `column` has all the values in one flat sequence, row after row."""

    shape: tuple[int, ...]
    column: Column
    library: str = "numpy"
    # For a masked array, the positions of the masked values in the flat sequence.
    masked: frozenset[int] | None = None

    def cells(self) -> list[Any]:
        """Returns the values as a flat list, with None for each masked value."""
        return self._without_masked(self.column.cells)

    def nested(self, cells: list[Any]) -> Any:
        """Arranges a flat list of values as nested lists, in this array's shape."""
        for level in range(len(self.shape) - 1, 0, -1):
            side = self.shape[level]
            count = math.prod(self.shape[:level])
            cells = [cells[n * side : (n + 1) * side] for n in range(count)]
        return cells if self.shape else cells[0]

    def native(self) -> Any:
        """Builds the real array."""
        flat = self.column.native()
        if self.library == "pandas":
            is_of_numpy = isinstance(flat, import_module("numpy").ndarray)
            return import_module("pandas").array(flat, flat.dtype) if is_of_numpy else flat
        if self.masked is not None:
            mask = [place in self.masked for place in range(len(flat))]
            flat = import_module("numpy.ma").array(flat, mask=mask)
        return flat.reshape(self.shape)

    def simple(self) -> Any:
        """Returns nested lists of built-in values, for code that does not expect NumPy."""
        return self.nested(self._without_masked(self.column.simple()))

    def spelled(self) -> tuple[str, list[tuple[str, Any]]]:
        """Returns the function and arguments that a report prints, as in `np.array([1, 2])`."""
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
        # Nested lists cannot show a shape such as (0, 3).
        if len(self.shape) > 1 and 0 in self.shape:
            return "np.empty", [("", self.shape), *named]
        return "np.array", [("", values), *named]

    def _without_masked(self, cells: list[Any]) -> list[Any]:
        if not self.masked:
            return cells
        return [None if place in self.masked else cell for place, cell in enumerate(cells)]


def _further_lists(shape: Any) -> int:
    """How many more lists than values the nested form has. These count against the size limit.

    The shape (1000, 0) has no values, but still makes a thousand empty lists.
    """
    lists = sum(math.prod(shape[:level]) for level in range(1, len(shape)))
    return max(int(lists - math.prod(shape)), 0)


def _write(value: Any, writer: Writer, depth: int) -> Any:
    numpy = import_module("numpy")
    if not isinstance(value, numpy.ndarray):
        if type(value).__name__ == "NumpyExtensionArray" or isinstance(value.dtype, numpy.dtype):
            value = value.to_numpy()
        return {"array": ["pandas", [len(value)], write_column(value, writer, depth), None]}
    array = numpy.asarray(value)
    # Check the size before flattening: a broadcast array can be vast while using little memory.
    writer.require_room(array.size)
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
