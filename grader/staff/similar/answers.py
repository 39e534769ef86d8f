"""Reads the code of each submission in a class, as `grader batch` would find it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from grader.model.errors import Fault
from grader.model.materials import Materials
from grader.model.records import Files
from grader.runtime.submission import Refused, arrange, needed_files
from grader.runtime.submission.notebooks import Notebook
from grader.staff.batch.downloads.files import Download
from grader.staff.batch.students.people import Entry
from grader.staff.similar.fingerprints import fingerprints, written_lines
from grader.wire.cells import Marker

# How much of a submission's code is compared. This bounds the time that one student can take up.
_MAX_CHARACTERS = 500_000


@dataclass(eq=False)
class Answer:
    """The code of one submission."""

    entry: Entry
    earlier: str = ""  # for a submission of a past term, the path of that class
    files: dict[str, str] = field(default_factory=dict)
    problem: str = ""  # why some or all of the code is not compared

    @cached_property
    def structure(self) -> dict[int, None]:
        """The fingerprints. They are kept in order, so that every run breaks ties alike."""
        return self._collected(fingerprints)

    @cached_property
    def wording(self) -> dict[int, None]:
        """The hashes of the lines as they are written."""
        return self._collected(written_lines)

    def _collected(self, hashes: Callable[[str], Iterator[tuple[int, range]]]) -> dict[int, None]:
        return {key: None for text in self.files.values() for key, _ in hashes(text)}

    @property
    def label(self) -> str:
        """Whose submission this is, for a person to read."""
        names = ", ".join(student.label for student in self.entry.students)
        return f"{names} in {self.earlier}" if self.earlier else names

    def may_pair_with(self, other: Answer) -> bool:
        """Whether it matters that two answers are alike. It doesn't within a team or the past."""
        if self.earlier or other.earlier:
            return not (self.earlier and other.earlier)
        return self._authors.isdisjoint(other._authors)

    @cached_property
    def _authors(self) -> set[tuple[str, str]]:
        people = {("student", each.roster_id or each.id) for each in self.entry.students}
        return people | {("team", self.entry.team)} if self.entry.team else people


def read_answer(download: Download, entry: Entry, materials: Materials, earlier: str) -> Answer:
    """The files that the spec asks for and the modules that they use, without provided files."""
    try:
        submission = arrange(download.read(entry.parts), materials)
    except (Refused, Fault) as error:
        return Answer(entry, earlier, problem=str(error))
    needed = _code(needed_files(submission.files, materials), materials.provided)
    answer, room = Answer(entry, earlier), _MAX_CHARACTERS
    for name, text in needed.items():
        notebook = submission.notebooks.get(name)
        answer.files[notebook.name if notebook else name] = text[:room]
        room -= len(text)
        if room < 0:
            answer.problem = f"Only the first {_MAX_CHARACTERS:,} characters were compared."
            break
    if not answer.files:
        answer.problem = submission.refusal or " ".join(submission.notes) or "It has no code."
    return answer


def given_hashes(materials: Materials) -> set[int]:
    """The fingerprints and lines of the code that staff gave to every student."""
    files = materials.provided | materials.starter
    for module, name in materials.notebooks.items():
        if name in files:
            files[module] = Notebook(name, files[name]).joined()
    texts = _code(files, {}).values()
    return {key for text in texts for key, _ in (*fingerprints(text), *written_lines(text))}


def _code(files: Files, provided: Files) -> dict[str, str]:
    """The text of each Python file that is not provided, with empty lines between cells."""
    return {
        name: "\n".join(
            "" if Marker.read(line) else line
            for line in (raw.decode("utf-8-sig", "replace") for raw in data.splitlines())
        )
        for name, data in files.items()
        if name.endswith(".py") and name not in provided
    }
