"""Reads the tables that staff keep in a spreadsheet, by the headings of their columns."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from grader.model.errors import Mistake

# Headings as they are compared: in lower case, with only their letters.
_IDS = (
    *("id", "sid", "studentid", "idnumber", "studentnumber", "sisuserid", "userid", "identifier"),
    *("sisloginid", "login", "username", "githubusername", "orgdefinedid", "submission"),
)
_SYNONYMS = {
    "email": ("emailaddress",),
    "name": ("student", "studentname", "fullname"),
    "firstname": ("givenname",),
    "lastname": ("surname", "familyname"),
    "group": ("groupname",),
    "item": ("check",),
    "points": ("score", "mark"),
    "reason": ("comment",),
    "due": ("duedate", "deadline"),
}
_MEANINGS = {other: heading for heading, others in _SYNONYMS.items() for other in others}
_IDENTITY = {*_IDS, "email", "name", "lastname"}
_READ = {*_IDS, *_SYNONYMS, "team", "days", "hours"}
_MAX_TITLE_ROWS = 20
_MAX_MB = 50
_SAVE_AS = 'Save it from the spreadsheet as "CSV UTF-8".'


@dataclass(frozen=True)
class Row:
    """One row of a sheet. `row[heading]` is a cell's text, or empty if there is none."""

    place: str
    cells: dict[str, str]  # by heading, as it is compared
    as_written: dict[str, str]  # by heading, as the sheet has it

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

    def number(self, heading: str) -> float:
        """A cell as a number, with a decimal point or comma."""
        if not re.fullmatch(r"[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)", self[heading]):
            raise self.mistake(
                f"{heading.title()} is `{self[heading]}`, which is not a number.",
                "Write it like 2 or 2.5.",
            )
        return float(self[heading].replace(",", "."))

    def mistake(self, cause: str, fix: str) -> Mistake:
        """A Mistake that names this row."""
        return Mistake(cause, fix, place=self.place)


def read_sheet(path: Path, example: str, *needed: set[str]) -> Iterator[Row]:
    """Yields the rows below the header.

    The header names the student, and has one heading from each set that is `needed`.
    """
    text = _text(path)
    try:
        delimiter, header_line, titles = _header(path, text, example, [_IDENTITY, *needed])
        headings = list(map(_heading, titles))
        for line, cells in _records(text, delimiter):
            if line <= header_line or not any(cells) or list(map(_heading, cells)) == headings:
                continue
            by_heading = dict(zip(headings, cells, strict=False))
            row = Row(
                f"{path}:{line}",
                by_heading,
                dict(zip_longest(titles, cells[: len(titles)], fillvalue="")),
            )
            if any(cells[len(headings) :]):
                raise row.mistake(
                    "This row has more cells than the header.",
                    f"Put a cell that holds `{delimiter}` in double quotes.",
                )
            rounded = [cell for cell in row.ids if re.fullmatch(r"\d[.,]\d+E\+\d+", cell)]
            if rounded:
                raise row.mistake(
                    f"The spreadsheet has rounded an ID to {rounded[0]}.",
                    "Format that column as text, and enter the IDs again.",
                )
            yield row
    except csv.Error as error:
        cause = f"It is not valid CSV ({error}), as when a quote is not closed."
        raise Mistake(cause, _SAVE_AS, place=str(path)) from None


def _text(path: Path) -> str:
    if path.stat().st_size > _MAX_MB * 1_000_000:
        raise Mistake(f"{path} is larger than {_MAX_MB} MB.", "Keep only the needed columns.")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise Mistake(f"{path} is not a CSV file in UTF-8.", _SAVE_AS) from None


def _header(
    path: Path, text: str, example: str, needed: list[set[str]]
) -> tuple[str, int, list[str]]:
    """The row, below any title, and the delimiter that give the most known headings."""
    candidates = [
        (delimiter, line, headings, cells)
        for delimiter in ",;\t|"
        for line, cells in _records(text[:100_000], delimiter, strict=False)
        if line <= _MAX_TITLE_ROWS
        for headings in [list(map(_heading, cells))]
        if all(choices.intersection(headings) for choices in needed)
    ]
    if not candidates:
        raise Mistake(f"{path} lacks a needed column.", f"Start it with a row like: {example}")
    delimiter, line, headings, titles = max(
        candidates, key=lambda found: len(_READ & set(found[2]))
    )
    twice = [heading for heading in headings if heading in _READ and headings.count(heading) > 1]
    if twice:
        raise Mistake(f"Two columns give the {twice[0]}.", "Keep one.", place=f"{path}:{line}")
    return delimiter, line, titles


def _records(text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    # A space may stand before a quoted cell and after it.
    text = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', text, flags=re.MULTILINE)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    for cells in rows:
        yield rows.line_num, [" ".join(cell.split()) for cell in cells]


def _heading(text: str) -> str:
    letters = re.sub(r"[\W_]", "", text.lower())
    return _MEANINGS.get(letters, letters)
