"""Finds an assignment in a course folder, and reads its files.

For an assignment `hw1`, a course has `assignments/hw1/` with the spec and staff's files,
`reference/hw1/` with the model solution, and perhaps `starter/hw1/` with the code that students
begin from. Commands start with `Assignment.find`. *Clutter* is hidden files and what tools leave
behind, such as `__pycache__`.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from grader.model.errors import Mistake, did_you_mean
from grader.model.records import Files
from grader.runtime.submission.reading import is_clutter
from grader.staff.spec.places import SPEC as SPEC
from grader.staff.spec.places import folder_of, places_for

LOCK = "cases.lock"
_TEXT = (".py", ".yaml", ".md", ".lock")


def assignment_names() -> list[str]:
    """The names of the assignments under ./assignments."""
    return sorted(path.parent.name for path in Path("assignments").glob(f"*/{SPEC}"))


class Assignment(NamedTuple):
    """An assignment's place in a course, and its files as they were read."""

    name: str
    folder: Path
    course: Path
    files: Files
    reference: Files  # the model solution and the provided files

    @property
    def reference_folder(self) -> Path:
        """Where the model solution and the provided files are."""
        return self.course / "reference" / self.name

    @property
    def starter_folder(self) -> Path:
        """Where the starter is stored, whether or not it exists."""
        return self.course / "starter" / self.name

    def stored_starter(self) -> Files:
        """The files of starter/NAME/, byte for byte, less clutter."""
        return _read(self.starter_folder, text_suffixes=())

    def build_inputs(self) -> list[Files]:
        """The files that a built suite may depend on. To be quick, it doesn't parse the spec."""
        # The stored starter matters only to a spec that has the key `starter`.
        if re.search(rb"\bstarter\b['\"]?\s*:", self.files[SPEC]):
            return [self.files, self.reference, self.stored_starter()]
        return [self.files, self.reference]

    @staticmethod
    def find(argument: str) -> Assignment:
        """Reads the assignment with this name, folder or spec file."""
        folder = folder_of(argument)
        if folder is None:
            names, places = assignment_names(), places_for(argument)
            misnamed = [path for place in places for path in place.glob("[Aa]ssignment.y*")]
            raise Mistake(
                f"There is no assignment {argument}: {places[0] / SPEC} doesn't exist.",
                (f"Rename {misnamed[0]} to {SPEC}." if misnamed else "")
                or did_you_mean(argument, names)
                or (f"Use one of: {', '.join(names)}." if names else "")
                or "Run this in the course's folder, or give the path of the assignment's.",
            )
        whole = Path(os.path.abspath(folder))
        course = Path(os.path.normpath(folder / ".." / ".."))
        reference = course / "reference" / whole.name
        if not reference.is_dir():
            raise Mistake(f"There is no folder {reference}.", "Put the model solution there.")
        return Assignment(whole.name, folder, course, _read(folder), _read(reference))


def _read(folder: Path, text_suffixes: tuple[str, ...] = _TEXT) -> Files:
    """All files below a folder. Text files lose any byte order mark, and get LF line ends."""
    files = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not is_clutter(name)]
        for path in (Path(parent, name) for name in names if not is_clutter(name)):
            data = path.read_bytes()
            if path.suffix in text_suffixes:  # so that a checkout on Windows builds the same suite
                data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
            files[path.relative_to(folder).as_posix()] = data
    return dict(sorted(files.items()))
