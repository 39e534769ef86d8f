"""The options of a batch, which its output folder remembers for the next run.

After `grader batch hw class -o out --marks a.csv`, a run into `out` without `--marks` reads a.csv
again. `Options.saved_in` also tells other commands which assignment and class a folder is for.
"""

from __future__ import annotations

import contextlib
import csv
import json
import os
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from grader.model.errors import Mistake
from grader.model.files import write_whole
from grader.staff.batch.store import STATE

# The options that a later run takes over, as they are spelled on the command line.
REMEMBERED = ("roster", "marks", "extensions", "submitted", "due", "canvas-column", "keep-higher")
_PATHS = ("assignment", "source", "roster", "marks", "extensions", "submitted")
_FILE = f"{STATE}/options.json"


@dataclass(frozen=True)
class Options:
    """All that a batch reads. Most fields are the options of `grader batch` with the same name."""

    name: str  # the assignment's
    assignment: Path  # its folder, or its autograder.zip
    source: Path  # the class's download
    layout: str | None = None
    roster: Path | None = None
    marks: list[Path] = field(default_factory=list)
    extensions: Path | None = None
    submitted: Path | None = None
    due: str | None = None
    canvas_column: str | None = None
    keep_higher: bool = False

    @property
    def sheets(self) -> list[Path]:
        """The paths of all sheets."""
        return [
            path for path in (self.roster, self.extensions, self.submitted, *self.marks) if path
        ]

    @staticmethod
    def saved_in(folder: Path) -> Options | None:
        """The options of the last run into this folder, or None if it has recorded none."""
        try:
            saved = json.loads((folder / _FILE).read_bytes())
            for key in saved.keys() & _PATHS:
                saved[key] = _loaded(saved[key], folder)
            return Options(**saved)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, TypeError, AttributeError):
            fix = "Delete it, and give the sheets and the due date again."
            raise Mistake(f"{folder / _FILE} is damaged.", fix) from None

    def save(self, folder: Path) -> None:
        """Records the options. Paths are relative to the folder, so that a course can be moved."""
        text = json.dumps(asdict(self), default=lambda path: _relative(path, folder), indent=1)
        write_whole(folder / _FILE, text.encode())

    def completed(self, folder: Path, forget: Collection[str]) -> tuple[Options, list[str]]:
        """Fills in what the folder remembers. Also returns a line about each option in use."""
        earlier = Options.saved_in(folder)
        for option in () if earlier else _unrecorded_sheets(folder):
            if not getattr(self, option) and option not in forget:
                raise Mistake(
                    f"The last run into {folder} used --{option}, but did not record the sheet.",
                    f"Give --{option} once more, or add --forget {option} to go without it.",
                )
        taken_over, lines = {}, []
        for option in REMEMBERED:
            key = option.replace("-", "_")
            given = _values(getattr(self, key))
            before = getattr(earlier, key) if earlier and earlier.name == self.name else None
            if given or option in forget:
                lines += [f"Using {_spelled(option, value)}." for value in given]
                kept = list(map(_comparable, given))
                dropped = [value for value in _values(before) if _comparable(value) not in kept]
                lines += [f"No longer using {_spelled(option, value)}." for value in dropped]
            elif before:
                taken_over[key] = before
                lines += _reminders(option, _values(before))
        return replace(self, **taken_over), lines


def _reminders(option: str, values: list[Any]) -> Iterator[str]:
    """A line for each remembered value. Raises a Mistake if a sheet is gone."""
    for value in values:
        if isinstance(value, Path) and not value.exists():
            raise Mistake(
                f"The last run used --{option} {value}, which is no longer there.",
                f"Give --{option} with its new place, or add --forget {option} to go without it.",
            )
        yield f"Using {_spelled(option, value)}, as in the last run."


def _spelled(option: str, value: object) -> str:
    return f"--{option}" if value is True else f"--{option} {value}"


def _unrecorded_sheets(folder: Path) -> Iterator[str]:
    """The options whose sheets show in the notes of a folder that has no record of its options."""
    if not (folder / STATE / "state.json").exists() or not (folder / "grades.csv").exists():
        return
    with open(folder / "grades.csv", encoding="utf-8-sig", errors="replace", newline="") as file:
        for row in csv.DictReader(file):
            for note in (row.get("Notes") or "").split(" | "):
                if note.startswith(tuple(f"{item}: " for item in (*row, "Late penalty"))):
                    yield "marks"
                elif note.startswith("Extension to "):
                    yield "extensions"


def _values(value: object) -> list[Any]:
    """An option's values as a list, whether it has none, one or several."""
    return value if isinstance(value, list) else [value] if value else []


def _comparable(value: object) -> object:
    return value.resolve() if isinstance(value, Path) else value


def _loaded(saved: Any, folder: Path) -> Any:
    """Turns a saved path, or a list of them, into paths that work from the current folder."""
    if isinstance(saved, list):
        return [_loaded(each, folder) for each in saved]
    if not saved:
        return None
    path = (folder.resolve() / saved).resolve()
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _relative(path: Path, folder: Path) -> str:
    with contextlib.suppress(ValueError):  # Windows has no relative path to another drive
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    return str(path.resolve())
