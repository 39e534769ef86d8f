"""Renders a submission's source as HTML: whole files, or just the lines that a failure is about.

Students' feedback pages and the class report show these listings. If `area(2)` gave a wrong value,
the *excerpt* is the student's `area`, followed by the functions that `area` calls.

A notebook arrives here as one Python file, with a *marker* line before each cell. A failure's
`frames` are its traceback.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup, escape

from grader.model.records import Files
from grader.model.results import Failure, Frame
from grader.runtime.reports.one_line import failing_line
from grader.runtime.reports.text import escape_controls
from grader.staff.batch.feedback.answers import whole_submission
from grader.staff.batch.feedback.definitions import (
    Definition,
    definitions,
    names_called,
    source_lines,
)
from grader.staff.batch.rendering import prose
from grader.wire.cells import Marker, has_cells

_MAX_BYTES = 100_000  # of all files together
_MAX_CELL_BYTES = 20_000  # of a text cell, which may have a pasted picture
_MAX_LINES = 45  # of an excerpt
_MAX_COLUMNS = 200  # of an excerpt
# The lines that are shown around a failing line outside the wanted definitions.
_CONTEXT_LINES = 6


class Listing(NamedTuple):
    """Lines of one file, as HTML."""

    file: str
    html: Markup
    has_highlight: bool
    is_cut: bool = False


class Code:
    """A submission's Python files, and any other text files that the spec asks for."""

    def __init__(self, files: Files, asked_for: Sequence[str]) -> None:
        self.lines: dict[str, list[str]] = {}
        self.cut: set[str] = set()  # the files that had to be cut short
        self._notebooks: dict[str, str] = {}  # each notebook's name, by the name of its Python file
        self._markers: dict[str, list[Marker | None]] = {}  # for each line of a notebook
        room = _MAX_BYTES
        for name in sorted(files, key=lambda name: name not in asked_for):
            data = files[name]
            if room > 0 and (name.endswith(".py") or name in asked_for) and b"\0" not in data:
                self.lines[name] = source_lines(data[:room])
                if has_cells(data):
                    markers = self._markers[name] = [
                        Marker.read(s.strip()) for s in self.lines[name]
                    ]
                    first = markers[0]
                    self._notebooks[name] = first.facts.get("file", [name])[0] if first else name
                    self.lines[name] = list(map(_with_plain_marker, self.lines[name], markers))
                if len(data) > room:
                    self.cut.add(name)
                room -= len(data)

    @functools.cached_property
    def definitions(self) -> dict[str, list[Definition]]:
        """What each Python file defines."""
        return {name: definitions(own) for name, own in self.lines.items() if name.endswith(".py")}

    def whole_files(
        self,
        failing: Collection[tuple[str, int]],
        comments: Mapping[tuple[str, int], list[str]],
        originals: Files,
    ) -> list[Listing]:
        """Every file, with the `failing` lines highlighted and staff's comments under theirs.

        `originals` has each notebook as it was handed in, with its text cells.
        """
        listings = []
        for file, lines in self.lines.items():
            marked = {number for name, number in failing if name == file}
            own = {number: texts for (name, number), texts in comments.items() if name == file}
            name = self._notebooks.get(file, file)
            texts = (
                self._text_cells(file, originals[name])
                if file in self._markers and name in originals
                else {}
            )
            html = lines_html(range(1, len(lines) + 1), _escaped(lines), marked, own, texts)
            listings.append(Listing(name, html, bool(marked), file in self.cut))
        return listings

    def failing_place(self, failure: Failure) -> tuple[str, int] | None:
        """The student's line at which an error was raised. A wrong value has no such line."""
        return None if failure.stopped else self._last_of(failure.frames)

    def excerpt(self, failure: Failure, checked: list[str]) -> Listing | None:
        """The definitions that a failure is about, followed by the definitions that they call.

        `checked` has the names that the failed check uses. If the failure can't be located, the
        excerpt is the start of the first file.
        """
        # The definitions that the failure may be about, the likeliest first.
        wanted = [*failure.names, *names_called(failing_line(failure)), *checked]
        headers = (
            (file, each.lines[0])
            for name in wanted
            for file, own in self.definitions.items()
            for each in reversed(own)
            if each.name == name
        )
        first_file = next(iter(self.definitions), "")
        file, line = self._last_of(failure.frames) or next(headers, (first_file, 0))
        if not file or (file in self._notebooks and not line):
            return None
        lines, numbers = self.lines[file], self._defining(file, wanted)
        if line not in numbers:
            first = max(1, line - _CONTEXT_LINES)
            last = line + _CONTEXT_LINES if failure.frames else first + _MAX_LINES - 1
            numbers = list(range(first, min(len(lines), last) + 1))
        shown = _escaped([lines[number - 1][:_MAX_COLUMNS] for number in numbers])
        marked = [line] if self.failing_place(failure) else []
        html = lines_html(numbers, shown, marked, {})
        return Listing(self._notebooks.get(file, file), html, bool(marked))

    def _text_cells(self, file: str, notebook: bytes) -> dict[int, str]:
        """The HTML of a notebook's text cells, by the line of `file` below which they belong."""
        starts = {m.cell: at for at, m in enumerate(self._markers[file], 1) if m and m.line == 1}
        texts: dict[int, str] = defaultdict(str)
        room = _MAX_BYTES
        for number, cell in enumerate(whole_submission({"cells.ipynb": notebook}), 1):
            if cell.cell and cell.suffix == ".md" and room > 0:
                text = cell.data[: min(room, _MAX_CELL_BYTES)].decode(errors="ignore")
                room -= len(text)
                text += "" if text.encode() == cell.data else "..."
                # A text cell without an ID or a tag has no marker, and so needs a heading.
                heading = "" if number in starts else f"# Cell {number}\n"
                later = (at - 1 for other, at in starts.items() if other > number)
                below = starts.get(number) or next(later, len(self.lines[file]))
                texts[below] += (
                    f'<span class="text-cell">{escape(escape_controls(heading + text))}</span>'
                )
        return texts

    def _last_of(self, frames: list[Frame]) -> tuple[str, int] | None:
        """The innermost place of a traceback that is in the student's files."""
        for frame in reversed(frames):
            if 0 < frame.line <= len(self.lines.get(frame.file, ())):
                return frame.file, frame.line
        return None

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


def _with_plain_marker(line: str, marker: Marker | None) -> str:
    """Turns a notebook's cell marker into a comment such as `# Cell 3`.

    Other lines are unchanged.
    """
    if not marker:
        return line
    return f"# Cell {marker.cell}" if marker.cell and marker.line == 1 else ""


def _escaped(lines: list[str]) -> list[str]:
    return str(escape(escape_controls("\n".join(lines)))).split("\n")


def lines_html(
    numbers: Iterable[int],
    escaped: list[str],
    marked: Collection[int],
    comments: Mapping[int, list[str]],
    inserted: Mapping[int, str] | None = None,
) -> Markup:
    """An HTML element for each line, which the style sheet numbers.

    The lines must be `escaped` already, as must the HTML that is `inserted` below some of them. A
    template would be too slow.
    """
    elements = []
    previous = 0
    for number, line in zip(numbers, escaped, strict=True):
        tag = "mark" if number in marked else "span"
        # Where an excerpt skips lines, reset the style sheet's line counter.
        jump = f' style="counter-set:line {number}"' if number != previous + 1 else ""
        elements.append(f"<{tag}{jump}>{line}\n</{tag}>")
        if number in comments:
            elements += [f'<q class="remark">{prose(text)}</q>' for text in comments[number]]
        if inserted and number in inserted:
            elements.append(inserted[number])
        previous = number
    return Markup("".join(elements))
