"""Reads the tables that staff keep in a spreadsheet, by the headings of their columns.

The roster, the extensions and the marks are all read with `read_sheet`, from CSV or .xlsx. Staff's
headings vary, so each is normalised: a column "E-mail Address" is read as `row["email"]`. The
header need not be the first row, and a CSV file's encoding and delimiter are detected.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from grader.model.errors import Mistake
from grader.model.results import total
from grader.runtime.reports.text import escape_controls
from grader.staff.batch.students.workbook import read_workbook

# Headings are normalised before they are compared: lower case, without spaces or punctuation.
_IDS = (
    *("id", "sid", "studentid", "idnumber", "studentnumber", "sisuserid", "userid", "identifier"),
    *("sisloginid", "login", "username", "githubusername", "orgdefinedid", "submission"),
)
# Each heading that the code asks for, with the other headings that mean the same.
_SYNONYMS = {
    "email": ("emailaddress",),
    "name": ("student", "studentname", "fullname"),
    "firstname": ("givenname",),
    "lastname": ("surname", "familyname"),
    "group": ("groupname",),
    "item": ("check",),
    "points": ("score", "mark"),
    "reason": (),
    "comment": ("comments",),
    "due": ("duedate", "deadline"),
    "submitted": ("submittedat", "submissiontime", "submissiondate"),
}
_MEANINGS = {other: heading for heading, others in _SYNONYMS.items() for other in others}
# The headings that can identify a student, and all the headings that are recognised.
_IDENTITY = {*_IDS, "email", "name", "lastname"}
_READ = {*_IDS, *_SYNONYMS, "team", "days", "hours", "change"}
_Records = Iterable[tuple[int, list[str]]]  # rows, each with its number
# The header is looked for in this many rows, since a title may stand above it.
_MAX_TITLE_ROWS = 20
_MAX_MB = 50
_SAVE_AS = "Save it from the spreadsheet as .xlsx or as CSV."
# The first bytes of a zip, and so of an .xlsx file.
_ZIP = b"PK\x03\x04"
# What spreadsheets write: Unicode, or the code page of the Windows that they run on.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "cp874", "cp932", "gb18030", "cp949", "big5"),
    *(f"cp{page}" for page in range(1250, 1259)),
)
_NUMBER = re.compile(r"[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)")
# Matches where a spreadsheet would see a formula begin: at `-`, `=`, `+` or `@`, also in their
# full-width forms.
BEFORE_FORMULA = r"(?=[\s\"]*[-=+@\uff0b\uff0d\uff1d\uff20])"
# Matches the apostrophe that the grader's own CSV files put before text that looks like a formula.
_GUARD = re.compile(f"(^|;)'{BEFORE_FORMULA}")


@dataclass(frozen=True)
class Row:
    """One row of a sheet. `row[heading]` is a cell's text, or empty if there is none."""

    # The file and the row's number, such as `marks.csv:7`.
    place: str
    cells: dict[str, str]  # by normalised heading
    as_written: dict[str, str]  # by the original heading

    def __getitem__(self, heading: str) -> str:
        return self.cells.get(heading, "")

    @property
    def ids(self) -> list[str]:
        """The row's IDs, the likeliest to be the main one first."""
        return [self[heading] for heading in _IDS if self[heading]]

    @property
    def name(self) -> str:
        """The student's name, from one column or two."""
        return self["name"] or f"{self['firstname']} {self['lastname']}".strip()

    def number(self, heading: str, whole: float | None = None) -> float:
        """A cell as a number, with a decimal point or comma. It may be a percentage of `whole`."""
        text = self[_heading(heading)].replace("\N{MINUS SIGN}", "-")
        is_percent = whole is not None and text.endswith("%")
        digits = text.removesuffix("%").strip() if is_percent else text
        if not _NUMBER.fullmatch(digits):
            raise self.mistake(
                f"{heading.title()} is `{text}`, which is not a number.", "Write it like 2 or 2.5."
            )
        value = float(digits.replace(",", "."))
        return total([value * (whole or 0) / 100]) if is_percent else value

    def paragraphs(self, heading: str) -> str:
        """A cell's text with its line breaks, which `row[heading]` turns into spaces."""
        texts = [text for title, text in self.as_written.items() if _heading(title) == heading]
        return _GUARD.sub(r"\1", texts[0]).strip() if texts else ""

    def mistake(self, cause: str, fix: str) -> Mistake:
        """A Mistake that names this row."""
        return Mistake(cause, fix, place=self.place)


class _Table(NamedTuple):
    """A candidate for the table: a tab of a workbook, or a CSV file split at one delimiter."""

    name: str  # the tab's title, or the delimiter
    header_line: int
    titles: list[str]

    @property
    def known_count(self) -> int:
        """How many of the table's headings the grader recognises."""
        return len(_READ.intersection(map(_heading, self.titles)))


def read_sheet(path: Path, kind: str, example: str, *needed: set[str]) -> Iterator[Row]:
    """Yields the rows below the header of a CSV file or a workbook.

    The header must have a column that identifies the student, and one heading from each set in
    `needed`. If several tabs qualify, the tab named `kind` is read. `example` is a header to
    suggest in an error message.
    """
    if path.stat().st_size > _MAX_MB * 1_000_000:
        raise Mistake(f"{path} is larger than {_MAX_MB} MB.", "Keep only the needed columns.")
    data = path.read_bytes()
    try:
        if data.startswith(_ZIP):
            table, records = _from_workbook(path, data, kind, [_IDENTITY, *needed])
        else:
            table, records = _from_csv(path, data, [_IDENTITY, *needed])
        if not table:
            raise Mistake(f"{path} lacks a needed column.", f"Start it with a row like: {example}")
        yield from _rows(path, table, records)
    except csv.Error as error:
        cause = f"It is not valid CSV ({error}), as when a quote is not closed."
        raise Mistake(cause, _SAVE_AS, place=str(path)) from None


def _from_workbook(
    path: Path, data: bytes, kind: str, needed: list[set[str]]
) -> tuple[_Table | None, _Records]:
    tabs = read_workbook(path, data)
    fitting = list(filter(None, (_table(title, rows, needed) for title, rows in tabs.items())))
    tables = [table for table in fitting if table.name.strip().lower() == kind] or fitting
    if len(tables) > 1:
        raise Mistake(
            f"Several tabs of {path} could be meant: {', '.join(each.name for each in tables)}.",
            f"Call the right one {kind.title()}.",
        )
    unread = ", ".join(table.name for table in fitting if table not in tables)
    if unread and kind != "roster":  # every tab that names students would fit as a roster
        print(f"{path}: the {kind} are read from the tab {kind.title()} alone, not from {unread}.")
    return (tables[0], tabs[tables[0].name]) if tables else (None, [])


def _from_csv(path: Path, data: bytes, needed: list[set[str]]) -> tuple[_Table | None, _Records]:
    """Divides the file by the delimiter that gives the most known headings."""
    import chardet  # imported late, to keep start-up fast

    found = chardet.detect(data, max_bytes=_MAX_MB * 1_000_000, include_encodings=_ENCODINGS)
    encoding = found["encoding"]
    if not encoding:
        raise Mistake(f"{path} is neither a CSV file nor an .xlsx workbook.", _SAVE_AS)
    text = io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace").read()
    if not encoding.lower().startswith(("ascii", "utf")):
        # Print this now, since a garbled name may be the reason why a row is refused later.
        line = next((line for line in text.splitlines() if not line.isascii()), "")
        print(
            f"{path} is not UTF-8, so its encoding is a guess: {encoding}, which reads "
            f"`{escape_controls(line[:200])}`. If any letter is wrong, save the sheet as .xlsx or "
            'as "CSV UTF-8".'
        )
    tables = [
        _table(each, _records(text[:100_000], each, strict=False), needed) for each in ",;\t|"
    ]
    best = max(filter(None, tables), key=lambda table: table.known_count, default=None)
    return best, _records(text, best.name) if best else []


def _table(name: str, records: _Records, needed: list[set[str]]) -> _Table | None:
    """Finds the header: the row near the top with all needed and the most known headings."""
    candidates = [
        _Table(name, line, [" ".join(cell.split()) for cell in cells])
        for line, cells in islice(records, _MAX_TITLE_ROWS)
        if all(choices.intersection(map(_heading, cells)) for choices in needed)
    ]
    return max(candidates, key=lambda table: table.known_count, default=None)


def _rows(path: Path, table: _Table, records: _Records) -> Iterator[Row]:
    headings = list(map(_heading, table.titles))
    twice = [heading for heading in headings if heading in _READ and headings.count(heading) > 1]
    if twice:
        place = f"{path}:{table.header_line}"
        raise Mistake(f"Two columns give the {twice[0]}.", "Keep one.", place=place)
    for line, written in records:
        cells = [_GUARD.sub(r"\1", " ".join(cell.split())) for cell in written]
        if line <= table.header_line or not any(cells) or list(map(_heading, cells)) == headings:
            continue
        row = Row(
            f"{path}:{line}",
            dict(zip(headings, cells, strict=False)),
            dict(zip_longest(table.titles, written[: len(headings)], fillvalue="")),
        )
        if any(cells[len(headings) :]):
            raise row.mistake(
                "This row has more cells than the header.",
                f"Put a cell that holds `{table.name}` in double quotes.",
            )
        # A spreadsheet shows a long number as `1.23E+11`, and saves it so in a CSV file.
        rounded = [cell for cell in row.ids if re.fullmatch(r"\d[.,]\d+E\+\d+", cell)]
        if rounded:
            raise row.mistake(
                f"The spreadsheet has rounded an ID to {rounded[0]}.",
                "Format that column as text, and enter the IDs again.",
            )
        yield row


def _records(text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    # A space may stand before a quoted cell and after it.
    text = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', text, flags=re.MULTILINE)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    for cells in rows:
        yield rows.line_num, cells


def _heading(text: str) -> str:
    letters = re.sub(r"[\W_]", "", text.lower())
    return _MEANINGS.get(letters, letters)
