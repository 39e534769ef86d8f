"""Runs one batch: grades every submission, and writes the files in the output folder.

Making a `Batch` reads the class, so that every mistake shows before any grading. The `Download` has
the submissions' files, the `Cohort` says whose they are, and the `Scheme` turns scores and staff's
hand-given *marks* into grades. `canvas` and `worksheet` say how to write grades for Canvas or
Moodle, if the class is from there.

`run` has a `Runner` put each submission through the `Pipeline` in parallel. It then works out the
`Findings`, such as common mistakes, and writes the files about the whole class. The `Store` is the
output folder, and caches results unless the run is `fresh`. The *spool* is a temporary file that
holds each student's HTML until the report is written.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from grader.model import progress
from grader.model.errors import Fault
from grader.model.files import write_whole
from grader.model.wording import counted
from grader.runtime.gradescope.attempts import version_of
from grader.runtime.reports.text import escape_controls
from grader.runtime.suite import Suite
from grader.staff.batch.downloads import moodle
from grader.staff.batch.downloads.clones import add_commit_times
from grader.staff.batch.feedback.pages import page_name
from grader.staff.batch.grades import tables
from grader.staff.batch.grades.canvas_import import canvas_csv, find_column
from grader.staff.batch.grades.gradebook import Gradebook
from grader.staff.batch.grades.history import History
from grader.staff.batch.grades.marks import read_marks
from grader.staff.batch.grades.moodle_import import (
    NO_WORKSHEET,
    find_worksheet,
    moodle_csv,
)
from grader.staff.batch.grades.scheme import Scheme
from grader.staff.batch.grading.collected import ClassResults
from grader.staff.batch.grading.feedback_spool import FeedbackSpool
from grader.staff.batch.grading.pipeline import Pipeline, result_name
from grader.staff.batch.grading.runners import Runner
from grader.staff.batch.marking.snapshot import save_snapshot
from grader.staff.batch.moodle_feedback import write_moodle_feedback
from grader.staff.batch.options import Options
from grader.staff.batch.reading import read_class
from grader.staff.batch.report.findings import Findings
from grader.staff.batch.report.page import write_report
from grader.staff.batch.report.summary import terminal_lines
from grader.staff.batch.store import FEEDBACK, RESULTS, STATE, Store, locked
from grader.staff.batch.students.deadlines import NO_DUE_DATE, set_deadlines
from grader.staff.batch.students.roster import read_roster
from grader.staff.build.cache import cache_key

_GRADES, _REPORT, _CHANGES, _LEFT_OUT = "grades.csv", "report.html", "changes.csv", "left_out.csv"
_CANVAS, _MOODLE, _MOODLE_FEEDBACK = "canvas.csv", "moodle.csv", "moodle_feedback.zip"
_MARKS, _HISTORY = "marks.csv", "history.csv"


class Batch:
    """A class that is ready to be graded, with its roster, deadlines and marks already read."""

    def __init__(
        self, options: Options, suite: Suite, folder: Path, notices: list[str], forgets_scores: bool
    ) -> None:
        """With `forgets_scores`, the earlier totals were drafts, and nothing counts as a change."""
        self.options, self.suite, self.folder = options, suite, folder
        self._forgets_scores = forgets_scores
        settings = suite.settings
        roster, maxima = read_roster(options.roster) if options.roster else ({}, None)
        self.download, cohort = read_class(options, settings, roster, folder)
        self.canvas = find_column(cohort, roster, maxima, settings.title, options.canvas_column)
        cohort.make_ids_unique()
        if options.due not in (None, NO_DUE_DATE) and not cohort.platform:
            cohort.notices += add_commit_times(cohort.entries, self.download)
        cohort.notices += set_deadlines(cohort, settings.late, options, roster)
        if settings.submission_limit:
            cohort.notices.append(cohort.limit_notice)
        self.scheme = Scheme(suite, *read_marks(options.marks, folder, cohort, suite))
        self.worksheet = find_worksheet(roster)
        self.cohort, self.notices = cohort, [*notices, *cohort.notices]

    def run(self, runner: Runner, *, fresh: bool) -> bool:
        """Grades, writes the files and prints a summary.

        Returns False if a fault prevented any grade.
        """
        with self._graded(runner, self.folder, fresh) as (pipeline, collected, book):
            findings = Findings(book, collected, pipeline, runner, self.notices)
            names = self._write_class_files(findings, pipeline)
            save_snapshot(book, collected, pipeline)
            pipeline.store.drop_all_but({*names, *self._student_files()})
            lines = list(terminal_lines(findings))
            if self.scheme.history.scores == book.scores():
                lines.append("\nNo score changed since the last run.")
            lines.append(f"\nIn {self.folder}: {', '.join(names)}, {FEEDBACK}/ and {RESULTS}/.")
            print(escape_controls("\n".join(lines)), flush=True)
            pipeline.store.finish(book.scores(), book.standings())
        return len(collected.summaries) == len(self.cohort.entries)

    def preview(self, runner: Runner, *, fresh: bool) -> bool:
        """Like `run`, but only prints who would gain and lose. The folder stays as it is."""
        with tempfile.TemporaryDirectory() as scratch:
            if (self.folder / STATE).is_dir():
                shutil.copytree(self.folder / STATE, Path(scratch, STATE))
            with self._graded(runner, Path(scratch), fresh) as (_, collected, book):
                lines = [*self.notices, *book.preview(), "Nothing was written."]
        print(escape_controls("\n".join(lines)))
        return len(collected.summaries) == len(self.cohort.entries)

    @contextlib.contextmanager
    def _graded(
        self, runner: Runner, folder: Path, fresh: bool
    ) -> Iterator[tuple[Pipeline, ClassResults, Gradebook]]:
        """Locks a folder, grades every submission, and writes each student's files there."""
        with locked(folder), tempfile.TemporaryFile(dir=folder / STATE) as spool:
            store = self._open_store(runner, folder)
            store.claim([*self._class_files(), *self._student_files()])
            self.options.save(folder)
            _hide_from_git(folder, self._class_files())
            if fresh:
                store.forget()
            store.refresh()
            entries, collected = self.cohort.entries, ClassResults(FeedbackSpool(spool))
            pipeline = Pipeline(self.suite, self.scheme, self.download, entries, store)
            with contextlib.closing(runner.map(pipeline.grade, range(len(entries)))) as answers:
                for entry, answer in progress.as_done("Grading", answers, len(entries)):
                    if isinstance(answer, Fault):
                        answer = pipeline.publish_fault(entry, answer)
                    collected.add(entry, entries[entry].students, answer)
            for student in self.cohort.absent:
                html = pipeline.publish_page(student, None, self.scheme.absent, None)
                collected.places[student] = collected.spool.add(html)
            store.refresh()
            yield pipeline, collected, Gradebook(self.scheme, self.cohort, collected.automatic)

    def _open_store(self, runner: Runner, folder: Path) -> Store:
        """Opens the output folder, and gives its earlier totals to the scheme."""
        version = version_of(self.suite)
        # The key covers everything that a result depends on, except the submission. Lateness is
        # applied later.
        store = Store(folder, self.suite.name, cache_key(f"batch {version} {runner.settings()}"))
        self.scheme.history = History(version, keep_higher=self.options.keep_higher)
        if store.saved.assignment == self.suite.name and not self._forgets_scores:
            self.scheme.history.load(store.saved, self.cohort.students)
        return store

    def _student_files(self) -> list[str]:
        submitters = (student for entry in self.cohort.entries for student in entry.students)
        return [*map(result_name, submitters), *map(page_name, self.cohort.students)]

    def _class_files(self) -> list[str]:
        """The files about the whole class that this run may write."""
        is_wanted = {
            _CANVAS: self.canvas,
            _MOODLE: self.worksheet,
            _MOODLE_FEEDBACK: self.worksheet or self.cohort.platform == moodle.NAME,
        }
        return [_GRADES, _REPORT, _CHANGES, _LEFT_OUT, _HISTORY, *filter(is_wanted.get, is_wanted)]

    def _write_class_files(self, findings: Findings, pipeline: Pipeline) -> list[str]:
        """Writes the files about the whole class, adds their notices, and returns their names."""
        store, book, notices = pipeline.store, findings.book, findings.notices
        files = {_GRADES: tables.grades_csv(book)}
        if self.canvas:
            files[_CANVAS], about_canvas = canvas_csv(book, self.canvas)
            notices += about_canvas
        if self.worksheet:
            files[_MOODLE], about_moodle = moodle_csv(book, self.worksheet)
            notices += about_moodle
        if self.cohort.left_out:
            files[_LEFT_OUT] = tables.csv_bytes(
                [["Name", "Why"], *sorted(self.cohort.left_out.items())]
            )
        if book.changes:
            files[_CHANGES] = tables.changes_csv(book.changes)
        store.saved.history += tables.history_rows(book.changes)
        if store.saved.history:
            files[_HISTORY] = tables.csv_bytes([tables.HISTORY_HEADER, *store.saved.history])
        if held := sum(grade.standing.is_held for grade in book.grades):
            notices.append(f"--keep-higher keeps the earlier total of {counted(held, 'student')}.")
        for name, data in files.items():
            store.write(name, data)
        names = list(files)
        if _MOODLE_FEEDBACK in self._class_files():
            with store.writing_large(_MOODLE_FEEDBACK) as file:
                about_pages = write_moodle_feedback(file, findings, self.worksheet, pipeline)
            names.append(_MOODLE_FEEDBACK)
            notices += about_pages if self.worksheet else [NO_WORKSHEET]
        if book.settings.marked_by_staff:
            notices += self._offer_marks_sheet(book, store.folder / _MARKS)
            names.append(_MARKS)
        with store.writing_large(_REPORT) as file:
            write_report(findings, file)
        return [*names, _REPORT]

    def _offer_marks_sheet(self, book: Gradebook, path: Path) -> list[str]:
        """Writes a blank marks.csv for staff to fill in, but never overwrites it.

        Returns any notice.
        """
        if not os.path.lexists(path):
            write_whole(path, tables.marks_csv(book))
        if self.scheme.has_staff_marks:
            return []
        return [
            f"The totals lack the points that staff mark: fill in {path}, and give it as --marks. "
            f"Or mark in the browser, with `grader mark {path.parent} --as YOUR_NAME`."
        ]


def _hide_from_git(folder: Path, class_files: list[str]) -> None:
    """Writes a .gitignore, unless there is one, so that `git add -A` commits nobody's grades."""
    patterns = ["*"]
    if (folder / "assignments").is_dir():  # the output goes into the course's own folder
        patterns = [f"/{name}" for name in (*class_files, _MARKS, STATE, RESULTS, FEEDBACK)]
    if not os.path.lexists(folder / ".gitignore"):
        write_whole(folder / ".gitignore", "".join(f"{each}\n" for each in patterns).encode())
