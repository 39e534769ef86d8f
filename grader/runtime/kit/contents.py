"""The data that is stored in `check.pyz`, besides the grader's code.

The *kit* is what students download. Its `check.pyz`, the *checker*, is a zip that Python can run,
and runs the visible checks on a student's machine. Packaging writes `Contents.members` into that
zip, and the checker gets the data back with `Contents.read`.
"""

from __future__ import annotations

import hashlib
import json
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.model import records
from grader.model.installation import VERSION
from grader.model.records import Files, stored
from grader.runtime.suite import Suite, records_with_checks

CHECKER = "check.pyz"
RUNNER = "check.py"  # starts the checker from an editor's Run button
PAGE = "HOW_TO_CHECK.md"
SELFCHECK = "selfcheck.py"
PROSE = (".md", ".txt", ".rst")  # a required file of these kinds is a written answer
# Within the zip: the file with the `Contents` as JSON, and the folder of staff's public files.
_INDEX = "kit.json"
_STAFF = "assignment/"


@stored("kit")
@dataclass(frozen=True)
class Contents:
    """The public part of an assignment, and what the checker says about the rest."""

    suite: Suite  # only what students may see
    # The points of the checks that run only after handing in.
    later_points: float
    python: str  # the version on Gradescope
    # The name of the handout's file in the kit.
    handout: str
    # A hash of each other file of the kit, to tell which files a student has changed.
    digests: dict[str, str]
    # The checks of which the kit has only some inputs. Grading runs them on further inputs.
    sampled: list[str] = field(default_factory=list)
    # The service that runs the checks on each push, if students hand in by pushing.
    service: str = ""

    def members(self) -> Files:
        """The files to put into the zip, by name.

        Staff's public files are stored as ordinary files, so that a student can read the code of a
        condition that failed.
        """
        index = replace(self, suite=replace(self.suite, staff={}))
        staff = {_STAFF + name: data for name, data in self.suite.staff.items()}
        return {_INDEX: records.dumps(index).encode(), **staff}

    def version(self) -> str:
        """A short name for this kit, which changes with its files, its checks or the grader."""
        parts = [f"{name} {digest(data)}" for name, data in sorted(self.members().items())]
        return digest(" ".join([VERSION, *parts]).encode())[:8]

    @staticmethod
    def read(checker: Path) -> Contents:
        """Reads the contents of a `check.pyz`."""
        with zipfile.ZipFile(checker) as archive:
            index: Contents = records_with_checks(archive.read(_INDEX))
            names = [name for name in archive.namelist() if name.startswith(_STAFF)]
            staff = {name.removeprefix(_STAFF): archive.read(name) for name in names}
        return replace(index, suite=replace(index.suite, staff=staff))


def digest(data: bytes) -> str:
    """A fingerprint of a file's content."""
    return hashlib.sha256(data).hexdigest()


def digests_in(checker: Path) -> dict[str, str]:
    """The digests in a `check.pyz`.

    They are read as plain JSON: the kit may be of another version, or have come from a student.
    """
    with zipfile.ZipFile(checker) as archive:
        return dict(json.loads(archive.read(_INDEX))["digests"])
