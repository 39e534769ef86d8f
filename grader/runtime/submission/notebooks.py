"""Reads a Jupyter notebook's cells, as the first step in turning it into one Python file.

In that file, a *marker* line stands before each cell's code. `Marker(cell, line, facts)` has the
cell's number, the line of the cell that follows, and facts such as the cell's *labels*. Labels are
the cell's IDs and tags, by which a spec ties a check to the cell.

A student's notebook may be any JSON at all, so each value's type is checked. Saved outputs are
never looked at. nbgrader is another grading tool, whose metadata on cells is understood too.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from grader.model.records import stored
from grader.wire.cells import Marker

RESTORED = "restored_source"
"""In a locked cell that a student wrote in, the key of the staff's code that runs afterwards."""
# Limits on the cells of a notebook and on the labels of a cell, against oversized input.
_MOST_CELLS = 5000
_MOST_LABELS = 20
# The tags with which otter-grader and Jupyter's own tools mark a cell that must not be run.
_IGNORED_TAGS = ("otter_ignore", "skip-execution")


class NotANotebook(Exception):
    """A file can't be read as a notebook. The message ends a sentence about the file."""


@stored("notebook")
@dataclass(frozen=True)
class Notebook:
    """A notebook that was handed in."""

    name: str
    data: bytes

    def cells(self) -> list[tuple[Marker, str]]:
        """The marker and the code of each cell that has code or a label."""
        found = []
        for number, cell in enumerate(cells_of(self.data), 1):
            is_run = cell.get("cell_type") == "code" and not set(tags(cell)) & set(_IGNORED_TAGS)
            code = source(cell) if is_run else ""
            labels = _labels(cell)
            if code.strip() or labels:
                found.append((Marker(number, 1, labels), code))
            found += [(Marker(number), text) for text in _strings([cell.get(RESTORED)]) if text]
        # The first marker, for "cell 0", has the notebook's name and a hash of its code.
        digest = hashlib.sha256(repr(found).encode()).hexdigest()
        return [(Marker(0, 1, {"file": [self.name], "digest": [digest]}), ""), *found]

    def joined(self) -> bytes:
        """The code as it stands, which shows what it imports and opens but may not parse."""
        return "".join(f"{marker.written()}{code}\n" for marker, code in self.cells()).encode()


def is_notebook(data: bytes) -> bool:
    """Whether a file looks like a notebook, whatever its name."""
    return data.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"{" and b'"cell_type"' in data


def cells_of(data: bytes) -> list[dict[str, Any]]:
    """The cells of a notebook's file. Raises NotANotebook."""
    try:
        cells = json.loads(data)["cells"]
    except (ValueError, RecursionError, KeyError, TypeError):
        cells = None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise NotANotebook("is not a notebook that Jupyter can open. Save it again from Jupyter")
    if len(cells) > _MOST_CELLS:
        raise NotANotebook(f"has more than {_MOST_CELLS} cells")
    return cells


def source(cell: dict[str, Any]) -> str:
    """A cell's text, with LF line ends."""
    parts = cell.get("source")
    text = "".join(_strings(parts if isinstance(parts, list) else [parts]))
    return text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()


def tags(cell: dict[str, Any]) -> list[str]:
    """A cell's tags."""
    listed = _within(cell, "metadata").get("tags")
    return _strings(listed) if isinstance(listed, list) else []


def nbgrader_facts(cell: dict[str, Any]) -> dict[str, Any]:
    """What nbgrader has noted on a cell."""
    return _within(_within(cell, "metadata"), "nbgrader")


def labels_of(cell: dict[str, Any]) -> list[str]:
    """A cell's IDs and tags."""
    ids = [
        nbgrader_facts(cell).get("grade_id"),
        cell.get("id"),
        _within(cell, "metadata").get("id"),
    ]
    return [label[:200] for label in _strings([*ids, *tags(cell)])[:_MOST_LABELS] if label]


def _labels(cell: dict[str, Any]) -> dict[str, list[str]]:
    """A cell's labels, under "before" or "after" according to when a check tied to them runs.

    A check normally runs after its cell. A check that is tied to one of nbgrader's test cells
    replaces that test, and so runs before the cell. If the student wrote code in a test cell, the
    check is tried both before and after.
    """
    facts, labels = nbgrader_facts(cell), labels_of(cell)
    is_test = facts.get("grade") and not facts.get("solution")
    sides = {"before": is_test, "after": not is_test or RESTORED in cell}
    return {side: labels for side, applies in sides.items() if applies and labels}


def _within(owner: dict[str, Any], key: str) -> dict[str, Any]:
    """The dict under this key, or an empty dict if the value is missing or of another type."""
    inner = owner.get(key)
    return inner if isinstance(inner, dict) else {}


def _strings(items: list[Any]) -> list[str]:
    return [item for item in items if isinstance(item, str)]
