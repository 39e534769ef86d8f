"""Makes a `Batch` from its options, by reading the class's download and staff's sheets.

To write a folder's outputs again, pass `Options.saved_in(folder)` and run the batch.
"""

from __future__ import annotations

from pathlib import Path

from grader.model.errors import Mistake
from grader.model.materials import Settings
from grader.runtime.suite import Suite
from grader.staff.batch.downloads import find_class
from grader.staff.batch.downloads.clones import add_commit_times
from grader.staff.batch.downloads.files import Download, open_download
from grader.staff.batch.downloads.hints import Hints
from grader.staff.batch.grades.canvas_import import find_column
from grader.staff.batch.grades.marks import read_marks
from grader.staff.batch.grades.moodle_import import find_worksheet
from grader.staff.batch.grades.scheme import Scheme
from grader.staff.batch.options import Options
from grader.staff.batch.run import Batch
from grader.staff.batch.students.deadlines import NO_DUE_DATE, set_deadlines
from grader.staff.batch.students.people import Cohort
from grader.staff.batch.students.roster import Roster, add_roster, read_roster


def prepare(options: Options, suite: Suite, folder: Path) -> Batch:
    """Reads the download and the sheets, so that every mistake shows before any grading."""
    settings = suite.settings
    roster, maxima = read_roster(options.roster) if options.roster else ({}, None)
    download, cohort = read_class(options, settings, roster, folder)
    canvas = find_column(cohort, roster, maxima, settings.title, options.canvas_column)
    cohort.make_ids_unique()
    notices = []
    if options.due not in (None, NO_DUE_DATE) and not cohort.platform:
        notices += add_commit_times(cohort.entries, download)
    notices += set_deadlines(cohort, settings.late, options, roster)
    if settings.submission_limit:
        notices.append(cohort.limit_notice)
    marks = read_marks(options.marks, folder, cohort, suite)
    worksheet = find_worksheet(roster)
    notices = [*cohort.notices, *notices]
    return Batch(
        suite, download, cohort, Scheme(suite, *marks), canvas, worksheet, notices, options
    )


def read_class(
    options: Options, settings: Settings, roster: Roster, folder: Path
) -> tuple[Download, Cohort]:
    """Finds the submissions in the download, and their students. `folder` is for the output."""
    source = options.source
    if folder.resolve() == source.resolve():
        raise Mistake("The output would be taken for submissions.", "Give -o a folder of its own.")
    download = open_download(source, [folder, *options.sheets])
    enrolled = {student.id for student in roster}
    hints = Hints(settings.submit, settings.submission_limit, enrolled, options.layout or "")
    download, cohort = find_class(download, hints)
    if not cohort.entries:
        left_out = "".join(f"\n  {name}: {why}" for name, why in [*cohort.left_out.items()][:10])
        raise Mistake(
            f"There is no submission in {source}.{left_out}", "Give the class's folder or zip."
        )
    if options.roster:
        add_roster(cohort, roster, options.roster)
    return download, cohort
