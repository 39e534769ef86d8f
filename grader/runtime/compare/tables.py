"""Finds where a NumPy array, a Series or a DataFrame first differs from the expected value.

`values.py` calls this when it meets such a value, and passes itself as `comparing`.
`comparing.first` compares two cells, and `comparing.ignored` lists what the check ignores, such as
"row_order".

Neither library is needed, since the values arrive as plain records. An `Array` has a shape and one
flat `Column` of cells. A `Table` has `columns`, an `index` with the rows' labels, and a `header`
with the columns' labels, which a Series lacks. A *gap* is a missing value, such as NaN.
"""

from __future__ import annotations

import math
import re
from collections.abc import Hashable
from typing import Any

from grader.runtime.compare.differences import Comparing, TableDifference
from grader.wire.codecs.arrays import Array
from grader.wire.codecs.columns import Column
from grader.wire.codecs.scalars import Missing
from grader.wire.codecs.tables import Table

_Found = tuple[str, tuple[int, int]]  # a reason, and a position in each of the two


def is_missing(cell: Any) -> bool:
    """Whether a cell is a gap. None, NaN and NA are alike, since the dtype decides among them."""
    return cell is None or type(cell) is Missing or (isinstance(cell, float) and math.isnan(cell))


def dtype_name(column: Column) -> str:
    """The dtype, less what follows from the values: a text's width and a time's unit."""
    if re.fullmatch(r"[<>|][US]\d+", column.dtype):
        return "str" if column.dtype[1] == "U" else "bytes"
    # This is a categorical column, for which the order of the categories counts if it has any.
    if column.form == "codes":
        categories, ordered = column.detail
        if ordered:
            return f"category ({' < '.join(map(str, categories.cells))})"
    return re.sub(r"(?<=64)\[\w+\]|(?<=64\[)\w+, ", "", column.dtype)


def array_difference(expected: Array, got: Array, comparing: Comparing) -> TableDifference | None:
    """The first difference. For a cell, `rows` has its index in the flattened array."""
    if expected.shape != got.shape:
        return TableDifference("shape", expected, got)
    if comparing.same_dtype and dtype_name(expected.column) != dtype_name(got.column):
        return TableDifference("dtype", expected, got)
    wanted, cells = expected.cells(), got.cells()
    place = _first_unlike(wanted, cells, comparing)
    if place is None:
        return None
    if "row_order" not in comparing.ignored:
        return TableDifference("cell", expected, got, rows=(place, place))
    # The order of the rows is ignored, so split the flat cells into columns and pair the rows.
    width = math.prod(expected.shape[1:])
    both = ([run[column::width] for column in range(width)] for run in (wanted, cells))
    found = _unmatched_row(next(both), next(both), comparing)
    return TableDifference(found[0], expected, got, rows=found[1]) if found else None


def table_difference(expected: Table, got: Table, comparing: Comparing) -> TableDifference | None:
    """The first difference: in the columns' labels, then in their dtypes, then row by row."""
    partners = _partner_columns(expected, got, comparing)
    # A tuple is the reason why the columns can't be paired.
    if isinstance(partners, tuple):
        return TableDifference(partners[0], expected, got, columns=partners[1])
    pairs = list(enumerate(partners))
    for own, other in pairs if comparing.same_dtype else ():
        if dtype_name(expected.columns[own]) != dtype_name(got.columns[other]):
            return TableDifference("dtype", expected, got, columns=(own, other))
    if comparing.same_names and comparing.first(_names(expected), _names(got)):
        return TableDifference("names", expected, got)

    wanted = [column.cells for column in expected.columns]
    cells = [got.columns[other].cells for other in partners]
    if _labels_count(expected, got, comparing):
        wanted.insert(0, expected.index.labels)
        cells.insert(0, got.index.labels)
    places = [_first_unlike(*both, comparing) for both in zip(wanted, cells, strict=True)]
    row = min((place for place in places if place is not None), default=None)
    lengths = len(expected.index.labels), len(got.index.labels)
    if row is None and lengths[0] == lengths[1]:
        return None
    if "row_order" in comparing.ignored and wanted:
        if not (found := _unmatched_row(wanted, cells, comparing)):
            return None
        # If both tables have the same labels in the same order, name the wrong cell as usual.
        has_labels = len(wanted) > len(pairs)
        if not (has_labels and places[0] is None and lengths[0] == lengths[1]):
            return TableDifference(found[0], expected, got, rows=found[1])
    if row is None or lengths[0] != lengths[1]:
        row = min(lengths) if row is None else row
        return TableDifference("length", expected, got, rows=(row, row))
    # If the rows' labels were inserted above as a first column, they get the number -1 here.
    column = places.index(row) - (len(wanted) - len(pairs))
    if column < 0:
        return TableDifference("label", expected, got, rows=(row, row))
    return TableDifference("cell", expected, got, rows=(row, row), columns=pairs[column])


def _names(table: Table) -> list[Any]:
    return [table.name, table.index.names, table.header.names if table.header else None]


def _labels_count(expected: Table, got: Table, comparing: Comparing) -> bool:
    """Whether the rows' labels are compared. Default labels (0, 1, ...) only give the order."""
    if "index" in comparing.ignored:
        return False
    are_positions = expected.index.is_default and got.index.is_default
    return not (are_positions and "row_order" in comparing.ignored)


def _partner_columns(expected: Table, got: Table, comparing: Comparing) -> list[int] | _Found:
    """The position of each expected column among the student's, or why there is none."""
    if not (expected.header and got.header):
        # A Series has a single column.
        return [0]
    wanted, labels = expected.header.labels, got.header.labels
    if len(wanted) == len(labels) and _first_unlike(wanted, labels, comparing) is None:
        return list(range(len(wanted)))
    spare: dict[Hashable, list[int]] = {}
    for position in reversed(range(len(labels))):
        spare.setdefault(_label_key(labels[position]), []).append(position)
    partners = []
    for position, label in enumerate(wanted):
        candidates = spare.get(_label_key(label))
        if not candidates:
            return "missing column", (position, position)
        partners.append(candidates.pop())
    if len(labels) > len(wanted):
        position = min(position for positions in spare.values() for position in positions)
        return "extra column", (position, position)
    moved = [own for own, other in enumerate(partners) if own != other]
    if moved and "column_order" not in comparing.ignored:
        return "column order", (moved[0], moved[0])
    return partners


def _label_key(label: Any) -> Hashable:
    if is_missing(label):
        return None
    try:
        hash(label)
    except Exception:  # a list, or a provided object with fields that its `__hash__` can't take
        return id(label)
    key: Hashable = label
    return key


def _first_unlike(wanted: list[Any], cells: list[Any], comparing: Comparing) -> int | None:
    """The index of the first pair of cells that differ, or None."""
    for place in comparing.suspects(wanted, cells):
        if comparing.first(_with_one_gap(wanted[place]), _with_one_gap(cells[place])):
            return place
    return None


def _with_one_gap(cell: Any) -> Any:
    """The cell with the same mark for each gap, also within a label of several levels."""
    if type(cell) is tuple:
        return tuple(map(_with_one_gap, cell))
    return math.nan if is_missing(cell) else cell


def _unmatched_row(
    wanted: list[list[Any]], cells: list[list[Any]], comparing: Comparing
) -> _Found | None:
    """Given two tables as lists of columns, finds a row that only one of the tables has."""
    expected_rows, rows = (
        [_with_one_gap(row) for row in zip(*columns, strict=True)] for columns in (wanted, cells)
    )
    for found in comparing.unmatched(expected_rows, rows, {}):
        is_lacking = found.reason == "missing"
        row, among = (found.expected, expected_rows) if is_lacking else (found.got, rows)
        position = next(n for n, each in enumerate(among) if each is row)
        return f"{found.reason} row", (position, position)
    return None
