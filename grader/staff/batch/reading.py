"""Reads a class from its download and its roster, for `grader batch` and `grader similar`."""

from __future__ import annotations

from pathlib import Path

from grader.model.errors import Mistake
from grader.model.materials import Settings
from grader.staff.batch.downloads import find_class
from grader.staff.batch.downloads.files import Download, open_download
from grader.staff.batch.downloads.hints import Hints
from grader.staff.batch.options import Options
from grader.staff.batch.students.people import Cohort
from grader.staff.batch.students.roster import Roster, add_roster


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
