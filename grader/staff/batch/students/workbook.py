"""Reads an Excel workbook as the text that its cells show."""

from __future__ import annotations

import io
import re
import warnings
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.model.errors import Mistake

Records = list[tuple[int, list[str]]]
"""The rows of a table, each with its number."""


def read_workbook(path: Path, data: bytes) -> dict[str, Records]:
    """The visible tabs, by their titles. A formula gives the value that it last had."""
    import openpyxl  # only a workbook needs it

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the styles and rules that it doesn't know
            book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    except Exception as error:  # it has no type of its own for a damaged file
        cause = f"{path} can't be read as an Excel workbook ({error})."
        raise Mistake(cause, "Save it as .xlsx or as CSV.") from None
    return {tab.title: _records(tab) for tab in book.worksheets if tab.sheet_state == "visible"}


def _records(tab: Any) -> Records:
    rows = [[_text(cell.value, cell.number_format) for cell in row] for row in tab.iter_rows()]
    for merged in tab.merged_cells.ranges:  # as a team's name is, beside its members
        column = merged.min_col - 1
        for row in rows[merged.min_row : merged.max_row]:
            row[column] = rows[merged.min_row - 1][column]
    return list(enumerate(rows, 1))


def _text(value: object, number_format: str) -> str:
    codes = re.sub(r'"[^"]*"|\\.|\[[^\]]*\]', "", number_format).lower()  # less its literal text
    if isinstance(value, datetime):
        is_a_day = value.time() == datetime.min.time() and "h" not in codes
        return value.strftime("%Y-%m-%d" if is_a_day else "%Y-%m-%d %H:%M:%S")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if "%" in codes:
        return f"{value * 100:.12g}%"
    if value != int(value):
        return f"{value:.12g}"
    # An ID keeps the leading zeros that its format shows.
    return str(int(value)).zfill(len(codes) if set(codes) == {"0"} else 0)
