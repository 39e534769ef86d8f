"""What a batch leaves in its folder for `grader mark`, which then needs no other folder.

The snapshot lists the class. Each submission's files and result are in the batch's `Store`.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from grader.model import records
from grader.model.errors import Mistake
from grader.model.files import write_whole
from grader.model.materials import Settings
from grader.model.records import Files
from grader.staff.batch.grades.gradebook import Gradebook
from grader.staff.batch.grading.collected import ClassResults
from grader.staff.batch.grading.pipeline import Pipeline
from grader.staff.batch.store import STATE
from grader.staff.batch.students.people import renamed_ids

SNAPSHOT = f"{STATE}/marking.json"


@records.stored("student to mark")
@dataclass(frozen=True)
class Author:
    """A student whose submission was graded."""

    id: str
    label: str
    submission: str  # its name in the download
    key: str  # under which the store has the result
    scores: list[float]  # for each check, before any marks
    answers: list[str]  # for each item that staff mark, the `answer_key`
    mistakes: list[list[str]]  # each is a check's name and a `mistake_key`


@records.stored("class to mark")
@dataclass(frozen=True)
class Snapshot:
    """A graded class."""

    name: str
    cache_key: str
    settings: Settings
    points: list[tuple[str, float]]  # each check's name and worth
    checked_names: list[list[str]]  # for each check, the functions that it tests
    authors: list[Author]
    renamed: dict[str, str]  # see `renamed_ids`
    starter: Files = field(default_factory=dict)  # tells which cells a student added


def save_snapshot(book: Gradebook, collected: ClassResults, pipeline: Pipeline) -> None:
    """Writes the snapshot. Students whose grading broke are left out until a run grades them."""
    authors = [
        Author(
            grade.student.id,
            grade.student.label,
            book.cohort.entries[grade.entry].label,
            collected.summaries[grade.entry].key,
            [score or 0 for score in grade.automatic.scores],
            list(grade.automatic.answers),
            [list(mistake) for mistake in grade.automatic.mistakes],
        )
        for grade in book.grades
        if grade.entry is not None and grade.entry in collected.summaries
    ]
    snapshot = Snapshot(
        pipeline.suite.name,
        pipeline.store.cache_key,
        book.settings,
        list(book.scheme.points.items()),
        list(pipeline.viewer.checked_names.values()),
        authors,
        renamed_ids(book.cohort.students),
        pipeline.suite.starter,
    )
    write_whole(pipeline.store.folder / SNAPSHOT, records.dumps(snapshot).encode())


def load_snapshot(folder: Path) -> Snapshot:
    """Reads the snapshot of the last batch into this folder."""
    try:
        snapshot: Snapshot = records.loads((folder / SNAPSHOT).read_bytes())
    except (OSError, ValueError):
        cause = f"{folder} has no class to mark."
        raise Mistake(cause, f"Run `grader batch ASSIGNMENT CLASS -o {folder}` first.") from None
    return snapshot
