"""The markers that divide a notebook into cells, once it is written as one Python file.

A marker is a string on a line of its own, such as `"%% cell 3 line 1 after=q1"`. Being a statement,
it stays in place when the file is parsed and written again, as a comment would not.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

SET_ASIDE = "#| "
"""Starts each line of a cell that isn't valid Python."""

_MARKER = re.compile(r"""["']*%% cell (\d{1,9}) line (\d{1,9}) ([\w.~%+&=-]*)["']*""")

Point = tuple[int, int]
"""A place in a notebook: a cell, counted from 1, and a line of it."""
UNBEGUN: Point = (0, 0)
"""The place before the first cell."""


@dataclass(frozen=True)
class Marker:
    """Says where in the notebook the following lines were.

    | Fact              | Is                                                                    |
    | ----------------- | --------------------------------------------------------------------- |
    | `file`, `digest`  | The notebook's name and a fingerprint of its code, in the first one.  |
    | `before`, `after` | Labels of the place before these lines, or after their whole cell.    |
    | `error`           | For a cell that is set aside: the exception, text, line and column.   |
    | `dropped`         | The lines that only IPython could have read.                          |
    """

    cell: int
    line: int = 1
    facts: dict[str, list[str]] = field(default_factory=dict)

    @property
    def point(self) -> Point:
        """Where the following lines begin."""
        return self.cell, self.line

    @staticmethod
    def read(text: str) -> Marker | None:
        """The marker that this line, or the string on it, is. None for any other."""
        found = _MARKER.fullmatch(text)
        if not found:
            return None
        from urllib.parse import parse_qs  # which is slow to import

        return Marker(int(found[1]), int(found[2]), parse_qs(found[3], keep_blank_values=True))

    def written(self) -> str:
        """The marker as a line of Python."""
        from urllib.parse import urlencode

        facts = urlencode(self.facts, doseq=True, errors="replace")
        return f'"%% cell {self.cell} line {self.line} {facts}"\n'


def has_cells(data: bytes) -> bool:
    """Whether this Python file was written from a notebook, and so begins with a marker."""
    return data[:40].lstrip(b"\"'").startswith(b"%% cell 0 line 1 ")


def is_marker(line: str) -> bool:
    """Whether this line of a file is a marker, and so none of the student's."""
    return Marker.read(line.strip()) is not None


def set_aside(marker: Marker, source: str, error: BaseException) -> str:
    """A cell that can't be run, as comments under a marker that says why."""
    text = getattr(error, "msg", None) or "Python can't read this cell"
    line, column = getattr(error, "lineno", None) or 1, getattr(error, "offset", None) or 0
    facts = {**marker.facts, "error": [type(error).__name__, text[:300], str(line), str(column)]}
    comments = (f"{SET_ASIDE}{row}\n" for row in source.replace("\0", "").split("\n"))
    return Marker(marker.cell, 1, facts).written() + "".join(comments)
