"""Saves one marker's actions in OUT/marks/MARKER.csv, and reads every marker's file.

`grades/decisions.py` describes the rows. All rows of one action have the same `Time`.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta, timezone
from pathlib import Path

from grader.model.files import write_whole
from grader.staff.batch.grades.decisions import (
    MARKS,
    Decisions,
    Subject,
    as_cell,
    marker_files,
    read_log,
)
from grader.staff.batch.grades.tables import Verbatim, csv_bytes
from grader.staff.batch.marking.snapshot import Snapshot
from grader.staff.batch.students.sheets import Row

_COLUMNS = (
    *("ID", "Item", "Points", "Change", "Rubric", "Reason", "Comment", "Line"),
    *("Mistake", "Entry", "Exception", "Work", "Time", "Replaces"),
)


class Log:
    """The markers' files of one batch. Only the file of `marker` is ever written."""

    def __init__(self, folder: Path, marker: str, snapshot: Snapshot) -> None:
        self.marker = marker
        self._folder, self._snapshot = folder, snapshot
        self._path = folder / MARKS / f"{marker}.csv"
        self._rows: dict[str, list[Row]] = {}
        self._versions: dict[str, tuple[int, int]] = {}  # of each file, when it was last read
        self._decisions: Decisions | None = None
        self._last_time = datetime.min.replace(tzinfo=timezone.utc)

    def decisions(self) -> Decisions:
        """What the files say now. A file is read again only if it has changed."""
        paths = {path.stem: path for path in marker_files(self._folder)}
        versions = {marker: _version(path) for marker, path in paths.items()}
        if versions != self._versions or not self._decisions:
            unchanged = dict(versions.items() & self._versions.items())
            self._rows = {
                marker: self._rows[marker] if marker in unchanged else read_log(path)
                for marker, path in paths.items()
            }
            items, renamed = self._snapshot.settings.marked_by_staff, self._snapshot.renamed
            self._decisions, self._versions = Decisions(self._rows, items, renamed), versions
        return self._decisions

    def add(self, changes: dict[Subject, dict[str, str]], overruled: Collection[str] = ()) -> None:
        """Saves one action: new cells for each of these subjects.

        The new rows replace the marker's own, and other markers' whose time is among `overruled`.
        """
        decisions = self.decisions()
        # A coarse clock must not give two actions one time.
        self._last_time = max(
            datetime.now(timezone.utc), self._last_time + timedelta(microseconds=1)
        )
        time = self._last_time.isoformat(timespec="microseconds")
        own, added = self._rows.get(self.marker, []), []
        for subject, content in changes.items():
            replaced = " ".join(
                each.time
                for each in decisions.on.get(subject, ())
                if each.marker == self.marker or each.time in overruled
            )
            written = subject._asdict() | content | {"time": time, "replaces": replaced}
            cells = {heading: as_cell(text) for heading, text in written.items()}
            added.append(Row(str(self._path), cells, written))
        before = self._path.read_bytes() if own else b""
        # Rewriting thousands of rows would be slow, but a spreadsheet may have changed the columns.
        is_as_written = before.startswith(_encoded([], with_header=True)) and before.endswith(b"\n")
        data = (
            before + _encoded(added) if is_as_written else _encoded(own + added, with_header=True)
        )
        self._save(own + added, data)

    def undo(self) -> list[Row]:
        """Removes the rows of the marker's last action, and returns them."""
        self.decisions()
        own = self._rows.get(self.marker, [])
        last = own[-1]["time"] if own else ""
        if not last:
            return []
        kept = [row for row in own if row["time"] != last]
        self._save(kept, _encoded(kept, with_header=True))
        return [row for row in own if row["time"] == last]

    def _save(self, rows: list[Row], data: bytes) -> None:
        """Replaces the file in one step, once the data has reached the disk."""
        self._path.parent.mkdir(exist_ok=True)
        write_whole(self._path, data, syncs=True)
        self._rows[self.marker], self._versions[self.marker] = rows, _version(self._path)
        self._decisions = None


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def _encoded(rows: Iterable[Row], *, with_header: bool = False) -> bytes:
    def cell(row: Row, heading: str) -> str:
        # A negative number is no formula, and needs no apostrophe.
        return (
            Verbatim(row[heading])
            if heading == "change"
            else row.paragraphs(heading) or row[heading]
        )

    table = ([cell(row, title.lower()) for title in _COLUMNS] for row in rows)
    header = csv_bytes([_COLUMNS]) if with_header else b""
    return header + csv_bytes(table, "utf-8")
