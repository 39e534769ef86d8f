"""Runs one batch: grades every submission, and writes the files in the output folder.

The command `grader batch` reads the class and makes a `Batch`. The `Download` has the submissions'
files, the `Cohort` says whose they are, and the `Scheme` turns scores and staff's hand-given
*marks* into grades. `canvas` and `worksheet` say how to write grades for Canvas or Moodle, if the
class is from there.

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
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from grader.model.errors import Fault
from grader.model.files import write_whole
from grader.model.wording import counted
from grader.runtime.gradescope.attempts import version_of
from grader.runtime.reports.text import escape_controls
from grader.runtime.suite import Suite
from grader.staff.batch.downloads import moodle
from grader.staff.batch.downloads.files import Download
from grader.staff.batch.feedback.pages import page_name
from grader.staff.batch.grades import tables
from grader.staff.batch.grades.canvas_import import CanvasColumn, canvas_csv, canvas_notices
from grader.staff.batch.grades.gradebook import Gradebook
from grader.staff.batch.grades.history import History
from grader.staff.batch.grades.moodle_import import NO_WORKSHEET, Worksheet, moodle_csv
from grader.staff.batch.grades.scheme import Scheme
from grader.staff.batch.grading.collected import ClassResults
from grader.staff.batch.grading.feedback_spool import FeedbackSpool
from grader.staff.batch.grading.pipeline import Pipeline, result_name
from grader.staff.batch.grading.runners import Runner
from grader.staff.batch.marking.snapshot import save_snapshot
from grader.staff.batch.moodle_feedback import MoodleFeedback
from grader.staff.batch.options import Options
from grader.staff.batch.report.doubts import find_doubts
from grader.staff.batch.report.examples import group_examples
from grader.staff.batch.report.findings import Findings
from grader.staff.batch.report.page import write_report
from grader.staff.batch.report.summary import terminal_lines
from grader.staff.batch.store import FEEDBACK, RESULTS, STATE, Store, locked
from grader.staff.batch.students.people import Cohort
from grader.staff.build.cache import cache_key
from grader.staff.progress import with_progress

_GRADES, _REPORT, _CHANGES, _LEFT_OUT = "grades.csv", "report.html", "changes.csv", "left_out.csv"
_CANVAS, _MOODLE, _MOODLE_FEEDBACK = "canvas.csv", "moodle.csv", "moodle_feedback.zip"
_MARKS, _HISTORY = "marks.csv", "history.csv"


@dataclass
class Batch:
    """A class that is ready to be graded, with its roster, deadlines and marks already read."""

    suite: Suite
    download: Download
    cohort: Cohort
    scheme: Scheme
    canvas: CanvasColumn | None
    worksheet: Worksheet | None
    notices: list[str]
    options: Options
    forgets_scores: bool = False  # the earlier totals were drafts, so nothing counts as a change

    def run(self, runner: Runner, folder: Path, *, fresh: bool) -> bool:
        """Grades, writes the files and prints a summary.

        Returns False if a fault prevented any grade.
        """
        student_files = [result_name(s) for entry in self.cohort.entries for s in entry.students]
        student_files += map(page_name, self.cohort.students)
        with locked(folder), tempfile.TemporaryFile(dir=folder / STATE) as spool:
            store = self._open_store(runner, folder)
            store.claim([*self._class_files(), *student_files])
            self.options.save(folder)
            _hide_from_git(folder, self._class_files())
            if fresh:
                store.forget()
            store.refresh()
            pipeline = Pipeline(self.suite, self.scheme, self.download, self.cohort.entries, store)
            collected = self._grade(pipeline, runner, FeedbackSpool(spool))
            store.refresh()
            findings = self._findings(pipeline, runner, collected)
            names = self._write_class_files(findings, pipeline)
            save_snapshot(findings.book, collected, pipeline)
            store.drop_all_but({*names, *student_files})
            lines = list(terminal_lines(findings))
            if self.scheme.history.scores == findings.book.scores():
                lines.append("\nNo score changed since the last run.")
            lines.append(f"\nIn {folder}: {', '.join(names)}, {FEEDBACK}/ and {RESULTS}/.")
            print(escape_controls("\n".join(lines)), flush=True)
            store.finish(findings.book.scores())
        return len(collected.summaries) == len(self.cohort.entries)

    def preview(self, runner: Runner, folder: Path, *, fresh: bool) -> bool:
        """Like `run`, but only prints who would gain and lose. The folder stays as it is."""
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as spool:
            copy = Path(scratch)
            (copy / STATE).mkdir()
            if (folder / STATE).is_dir():
                shutil.copytree(folder / STATE, copy / STATE, dirs_exist_ok=True)
            store = self._open_store(runner, copy)
            store.claim([])
            if fresh:
                store.forget()
            pipeline = Pipeline(self.suite, self.scheme, self.download, self.cohort.entries, store)
            collected = self._grade(pipeline, runner, FeedbackSpool(spool))
        book = Gradebook(self.scheme, self.cohort, collected.automatic)
        print(escape_controls("\n".join([*self.notices, *book.preview(), "Nothing was written."])))
        return len(collected.summaries) == len(self.cohort.entries)

    def _open_store(self, runner: Runner, folder: Path) -> Store:
        """Opens the output folder, and gives its earlier totals to the scheme."""
        version = version_of(self.suite)
        # The key covers everything that a result depends on, except the submission. Lateness is
        # applied later.
        store = Store(folder, self.suite.name, cache_key(f"batch {version} {runner.settings()}"))
        self.scheme.history = History(version, keep_higher=self.options.keep_higher)
        if store.earlier_scores is not None and not self.forgets_scores:
            self.scheme.history.load(store.earlier_scores, store.standings, self.cohort.students)
        return store

    def _class_files(self) -> list[str]:
        """The files about the whole class that this run may write."""
        names = [_GRADES, _REPORT, _CHANGES, _LEFT_OUT, _HISTORY]
        if self.canvas:
            names.append(_CANVAS)
        if self.worksheet:
            names.append(_MOODLE)
        if self.worksheet or self.cohort.platform == moodle.NAME:
            names.append(_MOODLE_FEEDBACK)
        return names

    def _grade(self, pipeline: Pipeline, runner: Runner, spool: FeedbackSpool) -> ClassResults:
        """Grades every submission, and writes each student's result and feedback page."""
        collected, entries = ClassResults(spool), self.cohort.entries
        with contextlib.closing(runner.map(pipeline.grade, range(len(entries)))) as answers:
            for entry, answer in with_progress(answers, len(entries), "Grading"):
                if isinstance(answer, Fault):
                    answer = pipeline.publish_fault(entry, answer)
                collected.add(entry, entries[entry].students, answer)
        for student in self.cohort.absent:
            html = pipeline.publish_page(student, None, self.scheme.absent, None)
            collected.places[student] = spool.add(html)
        return collected

    def _findings(self, pipeline: Pipeline, runner: Runner, collected: ClassResults) -> Findings:
        book = Gradebook(self.scheme, self.cohort, collected.automatic)
        groups = collected.grouper.groups()
        return Findings(
            book,
            collected,
            groups,
            examples=group_examples(groups, collected, pipeline, runner),
            doubts=find_doubts(self.suite, collected),
            changes=book.changes(),
            notices=[*self.notices, *book.scheme.unused_mark_notices(book.grades)],
        )

    def _write_class_files(self, findings: Findings, pipeline: Pipeline) -> list[str]:
        """Writes the files about the whole class, adds their notices, and returns their names."""
        store, book, notices = pipeline.store, findings.book, findings.notices
        files = {_GRADES: tables.grades_csv(book)}
        if self.canvas:
            files[_CANVAS] = canvas_csv(book, self.canvas)
            notices += canvas_notices(book, self.canvas)
        if self.worksheet:
            files[_MOODLE], about_moodle = moodle_csv(book, self.worksheet)
            notices += about_moodle
        if self.cohort.left_out:
            files[_LEFT_OUT] = tables.left_out_csv(self.cohort.left_out)
        if findings.changes:
            files[_CHANGES] = tables.changes_csv(findings.changes)
        now = datetime.now().astimezone().isoformat(" ", "seconds")
        store.history += [[now, *row] for row in book.history()]
        store.standings = book.standings()
        if store.history:
            files[_HISTORY] = tables.history_csv(store.history)
        if held := sum(grade.standing.is_held for grade in book.grades):
            notices.append(f"--keep-higher keeps the earlier total of {counted(held, 'student')}.")
        for name, data in files.items():
            store.write(name, data)
        names = list(files)
        if self.worksheet or self.cohort.platform == moodle.NAME:
            feedback = MoodleFeedback(book, self.worksheet, findings.collected, pipeline)
            store.write_large(_MOODLE_FEEDBACK, feedback.write)
            names.append(_MOODLE_FEEDBACK)
            notices += feedback.notices if self.worksheet else [NO_WORKSHEET]
        if book.settings.marked_by_staff:
            notices += self._offer_marks_sheet(book, store.folder / _MARKS)
            names.append(_MARKS)
        store.write_large(_REPORT, lambda file: write_report(findings, file))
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
