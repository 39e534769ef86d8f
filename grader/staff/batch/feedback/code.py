"""Renders a submission's source as HTML: whole files, or just the lines that a failure is about.

Students' feedback pages and the class report show these listings. If `area(2)` gave a wrong value,
the *excerpt* is the student's `area`, followed by the functions that `area` calls.

A notebook arrives here as one Python file, with a *marker* line before each cell. A failure's
`frames` are its traceback, and its `steps` are lines that ran.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup, escape

from grader.model.records import Files
from grader.model.results import Failure
from grader.runtime.reports.text import escape_controls
from grader.runtime.submission.cell_map import has_cells
from grader.staff.batch.feedback.definitions import (
    Definition,
    definitions,
    failing_line,
    names_called,
    source_lines,
)
from grader.wire.cells import Marker

_MAX_BYTES = 100_000  # of all files together
_MAX_LINES = 45  # of an excerpt
_MAX_COLUMNS = 200  # of an excerpt
# The lines that are shown around a failing line outside the wanted definitions.
_CONTEXT_LINES = 6


class Listing(NamedTuple):
    """Lines of one file, as HTML."""

    file: str
    html: Markup
    is_cut: bool = False


class Code:
    """A submission's Python files, and any other text files that the spec asks for."""

    def __init__(self, files: Files, asked_for: Sequence[str]) -> None:
        self.lines: dict[str, list[str]] = {}
        self._cut: set[str] = set()
        self._notebooks: dict[str, str] = {}  # each notebook's name, by the name of its Python file
        room = _MAX_BYTES
        for name in sorted(files, key=lambda name: name not in asked_for):
            data = files[name]
            if room > 0 and (name.endswith(".py") or name in asked_for) and b"\0" not in data:
                self.lines[name] = source_lines(data[:room])
                if has_cells(data):
                    first = Marker.read(self.lines[name][0].strip())
                    self._notebooks[name] = first.facts.get("file", [name])[0] if first else name
                    self.lines[name] = list(map(_with_plain_marker, self.lines[name]))
                if len(data) > room:
                    self._cut.add(name)
                room -= len(data)

    @property
    def is_whole(self) -> bool:
        """Whether no file had to be cut short."""
        return not self._cut

    @functools.cached_property
    def definitions(self) -> dict[str, list[Definition]]:
        """What each Python file defines."""
        return {name: definitions(own) for name, own in self.lines.items() if name.endswith(".py")}

    def whole_files(self, failing: Collection[tuple[str, int]]) -> list[Listing]:
        """Every file, with these lines marked."""
        listings = []
        for file, lines in self.lines.items():
            marked = {number for name, number in failing if name == file}
            html = _html(range(1, len(lines) + 1), lines, marked)
            listings.append(Listing(self._notebooks.get(file, file), html, file in self._cut))
        return listings

    def failing_place(self, failure: Failure, checked: list[str]) -> tuple[str, int] | None:
        """The line that raised or ran last, or else the header of the function at issue."""
        for frame in reversed(failure.frames or failure.steps):
            if 0 < frame.line <= len(self.lines.get(frame.file, ())):
                return frame.file, frame.line
        for name in _wanted(failure, checked):
            for file, own in self.definitions.items():
                headers = [each.lines[0] for each in own if each.name == name]
                if headers:
                    return file, headers[-1]
        return None

    def excerpt(self, failure: Failure, checked: list[str]) -> Listing | None:
        """The definitions that a failure is about, followed by the definitions that they call.

        `checked` has the names that the failed check uses. If the failure can't be located, the
        excerpt is the start of the first file.
        """
        first_file = next(iter(self.definitions), "")
        file, blamed = self.failing_place(failure, checked) or (first_file, 0)
        if not file or (file in self._notebooks and not blamed):
            return None
        lines = self.lines[file]
        numbers = self._defining(file, _wanted(failure, checked))
        if blamed not in numbers:
            first = max(1, blamed - _CONTEXT_LINES)
            last = blamed + _CONTEXT_LINES if failure.frames else first + _MAX_LINES - 1
            numbers = list(range(first, min(len(lines), last) + 1))
        shown = [lines[number - 1][:_MAX_COLUMNS] for number in numbers]
        return Listing(self._notebooks.get(file, file), _html(numbers, shown, {blamed}))

    def _defining(self, file: str, wanted: list[str]) -> list[int]:
        """The line numbers of the `wanted` definitions, and then of the functions they call."""
        blocks = {each.name: each.lines for each in self.definitions.get(file, ())}
        numbers: dict[int, None] = {}
        queue = list(wanted)
        for name in queue:
            block = blocks.pop(name, range(0))[:_MAX_LINES]
            if block and len(numbers) < _MAX_LINES:
                numbers |= dict.fromkeys(block)
                queue += names_called(" ".join(self.lines[file][block[0] - 1 : block[-1]]))
        return list(numbers)[:_MAX_LINES]


def _with_plain_marker(line: str) -> str:
    """Turns a notebook's cell marker into a comment such as `# Cell 3`.

    Other lines are unchanged.
    """
    marker = Marker.read(line.strip())
    if not marker:
        return line
    return f"# Cell {marker.cell}" if marker.cell and marker.line == 1 else ""


def _wanted(failure: Failure, checked: list[str]) -> list[str]:
    """The names of the definitions that a failure may be about, the likeliest first."""
    return [*failure.names, *names_called(failing_line(failure)), *checked]


def _html(numbers: Iterable[int], lines: list[str], marked: Collection[int]) -> Markup:
    """An HTML element for each line, which the style sheet numbers.

    A template would be too slow.
    """
    escaped = str(escape(escape_controls("\n".join(lines)))).split("\n")
    elements = []
    previous = 0
    for number, line in zip(numbers, escaped, strict=True):
        tag = "mark" if number in marked else "span"
        # Where an excerpt skips lines, reset the style sheet's line counter.
        jump = f' style="counter-set:line {number}"' if number != previous + 1 else ""
        elements.append(f"<{tag}{jump}>{line}\n</{tag}>")
        previous = number
    return Markup("".join(elements))
