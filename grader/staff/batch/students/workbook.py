"""Reads an Excel workbook as the text that its cells show.

`sheets.py` calls this when a roster or a sheet of marks is an .xlsx file, and then treats the rows
like those of a CSV file. So 0.25 in a percentage format is read as `25%`, and 123 in the format
`00000` as `00123`.
"""

from __future__ import annotations

import io
import re
import warnings
from bisect import bisect
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.model.errors import Mistake

Records = list[tuple[int, list[str]]]
"""The rows of a table, each with its number."""
# Finds the range of each merged cell, such as `A2:A5`, in a tab's XML.
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z\d:]+)""")


def read_workbook(path: Path, data: bytes) -> dict[str, Records]:
    """The visible tabs, by their titles. A formula's cell gives its last saved value."""
    import openpyxl  # imported late, to keep start-up fast

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns about styles that it doesn't know
            # Without `read_only`, openpyxl makes an object for every cell of a range, even an empty
            # cell.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            tabs = [tab for tab in book.worksheets if tab.sheet_state == "visible"]
            return {tab.title: _records(tab) for tab in tabs}
    except Exception as error:  # openpyxl has no single exception for a damaged file
        cause = f"{path} can't be read as an Excel workbook ({error})."
        raise Mistake(cause, "Save it as .xlsx or as CSV.") from None


def _records(tab: Any) -> Records:
    """The rows and columns that hold a value. A cell that is only formatted costs no memory."""
    from openpyxl.utils import range_boundaries

    tab.reset_dimensions()  # the stated size counts formatted cells, and may be wrong
    rows = {
        number: {
            cell.column: _text(cell.value, cell.number_format)
            for cell in cells
            if cell.value is not None
        }
        for number, cells in enumerate(tab.iter_rows(), 1)
        if any(cell.value is not None for cell in cells)
    }
    # A merged cell, such as a team's name, counts in each of its rows. A read-only tab has no
    # list of merged cells, so they are taken from its XML.
    numbers = list(rows)
    for merged in _MERGED.findall(tab._get_source().read()):
        column, top, _, bottom = (bound or 1 for bound in range_boundaries(merged.decode()))
        for number in numbers[bisect(numbers, top) : bisect(numbers, bottom)]:
            rows[number][column] = rows.get(top, {}).get(column, "")
    columns = sorted({column for row in rows.values() for column in row})
    return [(number, [row.get(each, "") for each in columns]) for number, row in rows.items()]


def _text(value: object, number_format: str) -> str:
    """A cell's value as text, following the parts of Excel's number format that change meaning."""
    codes = re.sub(r'"[^"]*"|\\.|\[[^\]]*\]', "", number_format).lower()  # without quoted text
    if isinstance(value, datetime):
        is_a_day = value.time() == datetime.min.time() and "h" not in codes
        return value.strftime("%Y-%m-%d" if is_a_day else "%Y-%m-%d %H:%M:%S")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    sign = "+" if value > 0 and number_format.lstrip('\\"').startswith("+") else ""
    if "%" in codes:
        return f"{sign}{value * 100:.12g}%"
    if value != int(value):
        return f"{sign}{value:.12g}"
    # An ID keeps the leading zeros that its format shows.
    return sign + str(int(value)).zfill(len(codes) if set(codes) == {"0"} else 0)
