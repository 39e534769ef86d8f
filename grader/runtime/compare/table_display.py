"""Says where two arrays or tables differ, and shows the few rows around that place.

`display.py` calls this to word a `TableDifference` for a student, as in "in row 2, column 'age':
expected 31, got 30." `excerpts` gives the nearby rows of both tables, with `>` before the row that
differs.

`Array` and `Table` are plain records for NumPy's and pandas's values. A table's `index` has the
rows' labels, and its `header` has the columns' labels. *Side* 0 is the expected value, and side 1
is the student's.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from grader.model.wording import counted
from grader.runtime.compare.differences import TableDifference
from grader.runtime.compare.tables import dtype_name
from grader.wire.codecs.arrays import Array
from grader.wire.codecs.scalars import Interval, Missing, Period
from grader.wire.codecs.tables import Table
from grader.wire.codecs.times import Time

Show = Callable[[Any, int], str]
"""Gives a value as text of about that length."""

# The size of an excerpt, and the most characters in a cell.
_ROWS = 5
_COLUMNS = 6
_CELL_WIDTH = 24
# The reasons for a difference that point to one row, which the excerpt then marks.
_ABOUT_A_ROW = ("cell", "label", "length", "missing row", "extra row")


@dataclass(frozen=True)
class _Grid:
    """An array or a table as rows and columns."""

    labels: Sequence[Any]
    header: Sequence[Any] | None  # None if there is just one column, without a label
    cell: Callable[[int, int], Any]

    @staticmethod
    def of(value: Array | Table) -> _Grid:
        if isinstance(value, Table):
            header = value.header.labels if value.header else None
            return _Grid(value.index.labels, header, lambda r, c: value.columns[c].cells[r])
        cells, width = value.cells(), math.prod(value.shape[1:])
        numbers = range(width) if len(value.shape) > 1 else None
        return _Grid(range(value.shape[0]), numbers, lambda r, c: cells[r * width + c])


def excerpts(found: TableDifference, show: Show) -> tuple[str, str]:
    """The expected value and the student's, each around the place of the difference."""
    texts = []
    for side, value in enumerate((found.expected, found.got)):
        row, column = _place(found, side)
        # An extra row is not in the expected value, and a missing row is not in the student's.
        has_it = found.reason != ("extra row", "missing row")[side]
        if isinstance(value, Array) and (len(value.shape) > 2 or 0 in value.shape):
            texts.append(show(value, 200))
        else:
            is_marked = found.reason in _ABOUT_A_ROW and has_it
            texts.append(_excerpt(_Grid.of(value), row, column, is_marked, show))
    return texts[0], texts[1]


def explanation(found: TableDifference, show: Show) -> str:
    """What is wrong, as a sentence without its capital."""
    expected, got = found.expected, found.got
    own, other = found.columns
    match found.reason:
        case "shape":
            return f"expected the shape {expected.shape}, got {got.shape}."
        case "names":
            return "the name of the Series or of an axis is another."
        case "dtype" if isinstance(expected, Array):
            return _dtypes(expected.column, got.column)
        case "dtype":
            where = f"in column {show(expected.header.labels[own], 60)}: " if got.header else ""
            return where + _dtypes(expected.columns[own], got.columns[other])
        case "missing column":
            return f"the column {show(expected.header.labels[own], 60)} is missing."
        case "extra column":
            return f"the column {show(got.header.labels[other], 60)} should not be there."
        case "column order":
            return f"expected the columns in the order {show(expected.header.labels, 200)}."
        case "length":
            rows = counted(len(expected.index.labels), "row")
            return f"expected {rows}, got {len(got.index.labels):,}."
        case "missing row":
            row = _row(expected, found.rows[0], show).removeprefix("the ")
            return f"none of your rows equals the expected {row}."
        case "extra row":
            return f"{_row(got, found.rows[1], show)} should not be there."
        case "label":
            labels = [show(table.index.labels[found.rows[0]], 60) for table in (expected, got)]
            return f"in row {found.rows[0]}: expected the label {labels[0]}, got {labels[1]}."
    cells = [_Grid.of(v).cell(*_place(found, side)) for side, v in enumerate((expected, got))]
    return f"{_cell_place(found, show)}: expected {show(cells[0], 60)}, got {show(cells[1], 60)}."


def _dtypes(expected: Any, got: Any) -> str:
    return f"expected the dtype {dtype_name(expected)[:200]}, got {dtype_name(got)[:200]}."


def _place(found: TableDifference, side: int) -> tuple[int, int]:
    """The row and column, in the expected value for side 0 and the student's for 1."""
    if isinstance(found.expected, Array) and found.reason == "cell":
        return divmod(found.rows[side], math.prod(found.expected.shape[1:]))
    return found.rows[side], found.columns[side]


def _cell_place(found: TableDifference, show: Show) -> str:
    value = found.got
    row, column = _place(found, 1)
    if isinstance(value, Array) and len(value.shape) != 2:
        # Turn the index in the flattened array into an index for each dimension.
        rest, indices = found.rows[1], list[int]()
        for side in reversed(value.shape):
            rest, index = divmod(rest, side)
            indices.insert(0, index)
        return f"at {indices}"
    header = _Grid.of(value).header
    named = f", column {show(header[column], 60)}" if header else ""
    return f"in {_row(value, row, show)}{named}"


def _row(value: Array | Table, position: int, show: Show) -> str:
    if isinstance(value, Array) or value.index.is_default:
        return f"row {position}"
    return f"the row labelled {show(value.index.labels[position], 60)}"


def _excerpt(grid: _Grid, row: int, column: int, is_marked: bool, show: Show) -> str:
    height, width = len(grid.labels), 1 if grid.header is None else len(grid.header)
    rows, columns = _window(row, height, _ROWS), _window(column, width, _COLUMNS)
    lines = [[grid.labels[r], *(grid.cell(r, c) for c in columns)] for r in rows]
    marks = [">" if is_marked and r == row else " " for r in rows]
    if grid.header is not None:
        lines.insert(0, ["", *(grid.header[c] for c in columns)])
        marks.insert(0, " ")
    texts = [[_cell_text(cell, show) for cell in line] for line in lines]
    widths = [max(map(len, each)) for each in zip(*texts, strict=True)]
    shown = [
        f"{mark} {'  '.join(map(str.rjust, line, widths))}".rstrip()
        for mark, line in zip(marks, texts, strict=True)
    ]
    if len(rows) < height or len(columns) < width or not height:
        of_columns = "" if grid.header is None else f", {counted(width, 'column')}"
        shown.append(f"  ({counted(height, 'row')}{of_columns})")
    return "\n".join(shown)


def _window(middle: int, length: int, most: int) -> range:
    """At most `most` indices below `length`, centred on `middle` as far as they can be."""
    start = max(0, min(middle - most // 2, length - most))
    return range(start, min(start + most, length))


def _cell_text(cell: Any, show: Show) -> str:
    if isinstance(cell, Missing):
        return "<NA>" if cell.name == "NA" else "NaT"
    if isinstance(cell, Period):
        cell = cell.text
    elif isinstance(cell, Interval):
        opening = "[" if cell.closed in ("left", "both") else "("
        closing = "]" if cell.closed in ("right", "both") else ")"
        cell = f"{opening}{_cell_text(cell.left, show)}, {_cell_text(cell.right, show)}{closing}"
    elif isinstance(cell, Time):
        return str(cell)
    is_bare = type(cell) is str and cell.isprintable() and cell == cell.strip()
    text: str = cell if is_bare else show(cell, _CELL_WIDTH)
    return text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 3] + "..."
