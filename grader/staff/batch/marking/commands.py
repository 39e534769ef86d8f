"""The actions of the marking page that need the assignment, and not only the batch's folder.

They run `grader batch` and `grader accept` as staff would, so no student's code runs in the server.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from grader.model.errors import Mistake
from grader.model.files import write_tree
from grader.model.results import points_text, total
from grader.staff.batch.marking.desk import Desk, Position
from grader.staff.batch.marking.snapshot import Author, load_snapshot
from grader.staff.batch.options import Options
from grader.staff.spec.course import Assignment
from grader.staff.spec.hints import save_hint


def update(desk: Desk) -> str:
    """Runs the folder's batch again, which applies the marks, and returns what it printed."""
    options = _options(desk)
    return _batch(options, options.assignment, desk.folder)


def preview_accepting(desk: Desk, author: Author) -> str:
    """Says who would gain if this answer were accepted, by grading a copy of the assignment."""
    options, assignment = _options(desk), _assignment(desk)
    with tempfile.TemporaryDirectory() as temporary:
        course = Path(temporary)
        copy = course / "assignments" / assignment.name
        write_tree(copy, assignment.files)
        write_tree(course / "reference" / assignment.name, assignment.reference)
        if assignment.starter_folder.is_dir():
            shutil.copytree(assignment.starter_folder, course / "starter" / assignment.name)
        differences = _accept(desk, author, copy).rpartition("Accepted.")[0]
        sheets = ["--due", "none"] if desk.snapshot.settings.late else []
        sheets += ["--roster", str(options.roster)] if options.roster else []
        _batch(options, copy, course / "out", *sheets)
        after = {
            each.submission: total(each.scores) for each in load_snapshot(course / "out").authors
        }
    changes = [
        f"  {each.label}: {points_text(before)} -> {points_text(after[each.submission])}"
        for each in desk.snapshot.authors
        if (before := total(each.scores)) != after.get(each.submission, before)
    ]
    heading = f"The checks' points would change for {len(changes)} of {len(desk.snapshot.authors)}:"
    return "\n".join([heading, *changes, "", differences])


def accept(desk: Desk, author: Author) -> str:
    """Accepts this answer as right, and grades the class again."""
    return _accept(desk, author, _assignment(desk).folder) + update(desk)


def keep_as_hint(desk: Desk, position: Position) -> str:
    """Stores the comment on a mistake in the assignment, or removes the hint if there is none."""
    comments = (row["comment"] for _, row in desk.decisions_on(position.answer.subjects))
    hint = " ".join(dict.fromkeys(filter(None, comments)))
    check, _ = desk.snapshot.points[position.question.check_index]
    likeness_key = position.answer.key.partition("-")[0]
    path = save_hint(_assignment(desk), check, likeness_key, hint)
    return (
        f"Kept in {path}." if hint else f"This mistake has no comment, and now no hint in {path}."
    )


def _options(desk: Desk) -> Options:
    options = Options.saved_in(desk.folder)
    if not (options and options.assignment.exists() and options.source.exists()):
        cause = "The assignment or the class's download isn't where the last batch found it."
        raise Mistake(cause, "Your marks are saved. Run `grader batch` where both are.")
    return options


def _assignment(desk: Desk) -> Assignment:
    place = _options(desk).assignment
    if not place.is_dir():
        raise Mistake("This batch was graded from a zip.", "Run it with the assignment's name.")
    return Assignment.find(str(place))


def _accept(desk: Desk, author: Author, assignment: Path) -> str:
    with tempfile.TemporaryDirectory() as submission:
        write_tree(Path(submission), desk.files_of(author))
        return _grader("accept", assignment.absolute(), submission, "--yes")


def _batch(options: Options, assignment: Path, folder: Path, *flags: str) -> str:
    layout = ["--layout", options.layout] if options.layout else []
    paths = assignment.absolute(), options.source.absolute(), "-o", folder.absolute()
    return _grader("batch", *paths, *layout, *flags)


def _grader(*arguments: str | Path) -> str:
    """What a command printed. Raises a Mistake with that text if the command failed."""
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "grader", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise Mistake(f"`grader {arguments[0]}` did not succeed.", done.stderr + done.stdout)
    return done.stdout
