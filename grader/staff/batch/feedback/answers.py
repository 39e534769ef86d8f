"""Finds what a marker reads of a submission: a file, a function or a notebook's cell.

The spec names that under `answer`. An answer is a list of `Part`s. People always see the student's
own line numbers. A comment is stored with its line's position in the whole answer, from 1, so that
it fits every student who gave the same answer.
"""

from __future__ import annotations

import contextlib
import json
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from grader.model.materials import Settings
from grader.model.records import Files
from grader.model.results import StaffMark
from grader.runtime.submission import Submission
from grader.runtime.submission.notebooks import NotANotebook, cells_of, labels_of, source
from grader.staff.batch.feedback.definitions import definitions, source_lines
from grader.staff.batch.store import digest

# The media type of each kind of file that is shown as a picture or a document.
MEDIA = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".svg": "image/svg+xml",
    ".pdf": "application/pdf",
}
_MAX_BYTES = 200_000  # of one text file


class Part(NamedTuple):
    """A file, a function or a cell."""

    name: str  # the file's, or such as "hw.ipynb, cell 3"
    suffix: str  # says how to show the part, as ".md" does for a notebook's text cell
    data: bytes
    first_line: int = 1  # in the student's file
    cell: dict[str, Any] | None = None  # for a cell's outputs and attachments

    @property
    def lines(self) -> list[str]:
        """The lines that can be commented on. A picture or another binary file has none."""
        if self.suffix in MEDIA or b"\0" in self.data:
            return []
        cut = ["... (The file is too long to show whole.)"] if self.data[_MAX_BYTES:] else []
        return source_lines(self.data[:_MAX_BYTES]) + cut


class Line(NamedTuple):
    """A line of an answer."""

    part: int  # the part's position in the answer, from 1
    number: int  # in the student's file or cell
    name: str  # the part's
    text: str


def wanted_files(settings: Settings) -> list[str]:
    """The names under which the spec may ask for a file."""
    answers = [item.answer for item in settings.marked_by_staff if item.answer]
    return [*settings.submit, *settings.optional, *answers]


def readable_files(submission: Submission, settings: Settings) -> Files:
    """The files that a marker may want to read, with each notebook as it was handed in."""
    asked_for = wanted_files(settings)
    suffixes = (".py", ".md", ".ipynb", *MEDIA) if settings.marked_by_staff else (".py",)
    return {each.name: each.data for each in submission.notebooks.values()} | {
        name: submission.files[name]
        for name in sorted(submission.files, key=lambda name: name not in asked_for)
        if name in asked_for or name.lower().endswith(suffixes)
        if name not in submission.notebooks
    }


def named_parts(item: StaffMark, files: Files, starter: Files) -> list[Part]:
    """The parts that the item's `answer` names. Without that key, the item's name is tried.

    A named cell comes with the cells that the student added directly above and below it.
    """
    wanted, found = item.answer or item.name, []
    for name, data in files.items():
        if f"/{name}".casefold().endswith(f"/{wanted}".casefold()):
            found += _whole(name, data)
        elif name.endswith(".ipynb"):
            for run in _runs(_whole(name, data), wanted, starter):
                is_named = any(wanted in labels_of(part.cell or {}) for part in run)
                found += run if is_named else [d for part in run for d in _defining(wanted, part)]
        elif name.endswith(".py"):
            found += _defining(wanted, Part(name, ".py", data))
    return found


def answer_parts(item: StaffMark, files: Files, starter: Files) -> list[Part]:
    """What is marked for an item. If the answer can't be found, that is the whole submission."""
    return named_parts(item, files, starter) or whole_submission(files)


def is_answered(item: StaffMark, files: Files, starter: Files) -> bool:
    """Whether the item's answer is there, and is neither blank nor just what the starter has."""
    given = {b"", *(part.data.strip() for part in named_parts(item, starter, starter))}
    return any(part.data.strip() not in given for part in named_parts(item, files, starter))


def whole_submission(files: Files) -> list[Part]:
    """Every file, with a notebook divided into its cells."""
    return [part for name, data in files.items() for part in _whole(name, data)]


def answer_key(item: StaffMark, files: Files, starter: Files) -> str:
    """A hash that is equal for identical answers, and changes when the answer does."""
    pieces = []
    for part in answer_parts(item, files, starter):
        shown = [(part.cell or {}).get(key) or None for key in ("outputs", "attachments")]
        pieces += [part.data, json.dumps(shown).encode()]
        if part.suffix in (".md", ".html"):  # the pictures that a text shows belong to it
            pieces += [
                data
                for name, data in files.items()
                if _suffix(name) in MEDIA and name.encode(errors="replace") in part.data
            ]
    return digest(*pieces)[:16]


def lines_of(parts: list[Part]) -> list[Line]:
    """All lines of an answer."""
    return [
        Line(position, number, part.name, text)
        for position, part in enumerate(parts, 1)
        for number, text in enumerate(part.lines, part.first_line)
    ]


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _whole(name: str, data: bytes) -> list[Part]:
    if name.endswith(".ipynb"):
        with contextlib.suppress(NotANotebook):  # a damaged notebook is shown as text
            return [
                Part(
                    f"{name}, cell {number}",
                    ".py" if cell.get("cell_type") == "code" else ".md",
                    source(cell).encode(),
                    cell=cell,
                )
                for number, cell in enumerate(cells_of(data), 1)
            ]
    return [Part(name, _suffix(name), data)]


def _runs(cells: list[Part], wanted: str, starter: Files) -> list[list[Part]]:
    """Divides a notebook's cells into runs, each being adjacent cells that are `wanted` or added.

    Any other cell stands alone. A cell is *added* unless it has the text, an ID or a tag of a cell
    of the starter, or the starter has no notebook. Added cells that are blank are dropped.
    """
    given = [part for part in whole_submission(starter) if part.cell]
    texts = {part.data.strip() for part in given} - {b""}
    known = {label for part in given for label in labels_of(part.cell or {})}
    runs: list[list[Part]] = [[]]
    for part in cells:
        labels = labels_of(part.cell or {})
        is_given = not given or part.data.strip() in texts or not known.isdisjoint(labels)
        if is_given and wanted not in labels:
            runs += [[part], []]
        elif part.data.strip() or wanted in labels:
            runs[-1].append(part)
    return runs


def _defining(wanted: str, part: Part) -> list[Part]:
    """The definitions in this part of a function, a class or a `Class.method`."""
    owner, _, name = wanted.rpartition(".")
    if part.suffix != ".py" or not name.isidentifier():
        return []
    lines = part.lines
    found = definitions(lines)
    owners = [each.lines for each in found if each.name == owner]
    spans = [
        each.lines
        for each in found
        if each.name == name and (not owner or any(each.lines[0] in span for span in owners))
    ]
    return [
        Part(part.name, ".py", "\n".join(lines[span[0] - 1 : span[-1]]).encode(), span[0])
        for span in spans
    ]
