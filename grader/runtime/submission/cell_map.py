"""Maps the lines of a converted notebook back to its cells.

A notebook is graded as one Python file, with a *marker* line before each cell. A marker gives the
cell's number, the line of the cell that comes next, and `facts` such as the notebook's name. With
`CellMap`, a report can say `hw.ipynb, cell 2, line 3` in place of a line of that file.

A *point* is a place in the notebook, as (cell, line). A *label* is a name that ties a check to a
point, so that the check sees the variables as they are there. It comes from a cell, or from a call
such as `grader.check("q1")`, which gets its own marker within the cell. A marker's facts "before"
and "after" list the labels whose checks run before or after the marker's code.
"""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field

from grader.model.records import stored
from grader.wire.cells import SET_ASIDE, Marker, Point, has_cells

# The most lines that `rest_of_cell` returns. Lines and names are also cut to 200 characters.
_MOST_LINES = 500


@stored("progress")
@dataclass(frozen=True)
class Progress:
    """How a notebook or a script of variables is run for a check. Each field is by module."""

    # The point at which each module stops. A module without a point runs to its end.
    until: dict[str, list[int]] = field(default_factory=dict)
    skipped: dict[str, list[int]] = field(default_factory=dict)  # lines that hang or crash

    def continues(self, earlier: Progress) -> bool:
        """Whether code that has been run as far as `earlier` can be run on to this."""
        return self.skipped == earlier.skipped and all(
            module in earlier.until and earlier.until[module] <= point
            for module, point in self.until.items()
        )


def place_for_staff(file: str, data: bytes, line: int) -> str:
    """A line of one of the reference's files, as `task.py:7` or as `hw.ipynb, cell 2, line 3`."""
    if not has_cells(data):
        return f"{file}:{line}"
    cell, row = CellMap(data).place(line)
    return f"{cell}, line {row}"


class CellMap:
    """The markers of one such file, by their lines."""

    def __init__(self, data: bytes) -> None:
        self._lines = data.decode(errors="replace").split("\n")
        self.markers: dict[int, Marker] = {}
        for number, line in enumerate(self._lines, 1):
            marker = Marker.read(line)
            if marker:
                self.markers[number] = marker
        self._numbers = list(self.markers)
        first = self.markers.get(1, Marker(0))
        self.name = first.facts.get("file", ["The notebook"])[0][:200]

    def place(self, line: int) -> tuple[str, int]:
        """The cell that a line of the file is in, as a report names it, and its line in there."""
        cell, line_in_cell = self.point(line)
        return f"{self.name}, cell {cell}", line_in_cell

    def point(self, line: int) -> Point:
        """Where a line of the file is in the notebook."""
        index = bisect_left(self._numbers, line) - 1
        if index < 0:
            return 0, line
        above = self._numbers[index]
        marker = self.markers[above]
        return marker.cell, marker.line + line - above - 1

    def rest_of_cell(self, line: int) -> str:
        """The start of each line from this one to its cell's end."""
        cell = self.point(line)[0]
        ends = (n for n, marker in self.markers.items() if n > line and marker.cell != cell)
        lines = self._lines[line - 1 : next(ends, len(self._lines) + 1) - 1][:_MOST_LINES]
        # `SET_ASIDE` is the prefix of a line that the conversion has disabled.
        return "\n".join(each[:200].removeprefix(SET_ASIDE) for each in lines)

    def points_of(self, label: str) -> list[Point]:
        """Where a check that is tied to this label may run. There are several if a cell was copied.

        A call such as `grader.check("q1")` wins over a cell's label, and the last such call counts.
        """
        calls: list[Point] = []
        cells: list[Point] = []
        for marker in self.markers.values():
            if label in marker.facts.get("before", ()):
                # A marker in the middle of a cell belongs to a call.
                (calls if marker.line > 1 else cells).append(marker.point)
            if label in marker.facts.get("after", ()):
                cells.append((marker.cell + 1, 0))
        return calls[-1:] or cells

    def start_of(self, label: str) -> Point | None:
        """Where the first cell or call with this label begins."""
        found = (marker.point for marker in self.markers.values() if label in _labels(marker))
        return next(found, None)

    def landmarks(self) -> list[list[str]]:
        """The labels of each cell or call in order, without labels that several cells share."""
        every = [label for marker in self.markers.values() for label in set(_labels(marker))]
        groups = [
            [label for label in _labels(marker) if marker.line > 1 or every.count(label) == 1]
            for marker in self.markers.values()
        ]
        return [group for group in groups if group]


def _labels(marker: Marker) -> list[str]:
    return [*marker.facts.get("before", ()), *marker.facts.get("after", ())]
