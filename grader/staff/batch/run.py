"""One run of a batch, from a class that is ready to the files in the output folder."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from pathlib import Path

from grader.model.errors import Fault
from grader.model.wording import counted
from grader.runtime.gradescope.attempts import version_of
from grader.runtime.reports.text import escape_controls
from grader.runtime.suite import Suite
from grader.staff.batch.downloads.files import Download
from grader.staff.batch.grades import tables
from grader.staff.batch.grades.canvas_import import CanvasColumn, canvas_csv, canvas_notices
from grader.staff.batch.grades.gradebook import Gradebook
from grader.staff.batch.grades.marks import Item, Mark
from grader.staff.batch.grading.collected import Collected
from grader.staff.batch.grading.runners import Runner
from grader.staff.batch.grading.steps import Steps, result_name
from grader.staff.batch.report import summary
from grader.staff.batch.report.examples import group_examples
from grader.staff.batch.report.page import report_html
from grader.staff.batch.store import Store, locked
from grader.staff.batch.students.people import Cohort, Student
from grader.staff.build.cache import cache_key
from grader.staff.progress import with_progress

_GRADES, _REPORT, _CANVAS, _CHANGES = "grades.csv", "report.html", "canvas.csv", "changes.csv"
_LEFT_OUT = "left_out.csv"


@dataclass
class Batch:
    """A class that is ready to be graded, with all that staff's sheets say of it."""

    suite: Suite
    download: Download
    cohort: Cohort
    marks: dict[Student, dict[Item, Mark]]
    canvas: CanvasColumn | None
    notices: list[str]

    def run(self, runner: Runner, folder: Path, *, fresh: bool, trusted: bool) -> bool:
        """Grades, writes the files and prints a summary. False if a fault cost a grade."""
        names = [_GRADES, _REPORT, _CHANGES, _LEFT_OUT]
        if self.canvas:
            names.append(_CANVAS)
        results = [result_name(s) for entry in self.cohort.entries for s in entry.students]
        # All that a result depends on, but for the submission. Lateness is applied afterwards.
        key = cache_key(f"batch {version_of(self.suite)} {trusted}")
        with locked(folder):
            store = Store(folder, self.suite.name, key)
            store.claim([*names, *results])
            if fresh:
                store.forget()
            store.refresh()
            steps = Steps(self.suite, self.download, self.cohort.entries, store)
            collected = self._grade(steps, runner)
            written = self._report(steps, runner, collected)
            store.drop_all_but({*written.names, *results})
            print(escape_controls("\n".join(written.lines)), flush=True)
            store.finish(written.book.scores())
        return not any(brief.fault for brief in collected.briefs.values())

    def _grade(self, steps: Steps, runner: Runner) -> Collected:
        collected, count = Collected(), len(self.cohort.entries)
        with contextlib.closing(runner.map(steps.grade, range(count))) as answers:
            for entry, answer in with_progress(answers, count, "Grading"):
                if isinstance(answer, Fault):
                    answer = steps.publish_fault(entry, answer)
                collected.add(entry, answer)
        return collected

    def _report(self, steps: Steps, runner: Runner, collected: Collected) -> _Written:
        """Writes the files that are about the whole class."""
        store, book = steps.store, Gradebook(self.suite, self.cohort, collected, self.marks)
        changes = book.changes(store.earlier_scores) if store.earlier_scores is not None else []
        files = {_GRADES: tables.grades_csv(book)}
        notices = list(self.notices)
        if self.canvas:
            files[_CANVAS] = canvas_csv(book, self.canvas)
            notices += canvas_notices(book, self.canvas)
        if self.cohort.left_out:
            files[_LEFT_OUT] = tables.left_out_csv(self.cohort.left_out)
        if changes:
            files[_CHANGES] = tables.changes_csv(changes)
        groups = collected.grouper.groups()
        examples = group_examples(groups, collected, steps, runner)
        lists = summary.listings(book, changes)
        if book.settings.marked_by_staff and not book.has_staff_marks:
            notices.append("The totals lack the points that staff mark: give them with --marks.")
        files[_REPORT] = report_html(book, collected, groups, examples, lists, notices)
        for name, data in files.items():
            store.write(name, data)
        lines = [self._opening(collected), *summary.terminal_lines(book, examples, lists, notices)]
        if store.earlier_scores is not None and not changes:
            lines.append("\nNo score changed since the last run.")
        lines.append(f"\nIn {store.folder}: {', '.join(files)} and results/.")
        return _Written(book, list(files), lines)

    def _opening(self, collected: Collected) -> str:
        graded, count = sum(collected.passes.values()), len(collected.briefs)
        text = "Graded " if graded == count else f"Graded {graded:,} of "
        text += counted(count, "submission")
        if self.cohort.platform:
            text += f" from {self.cohort.platform}"
        if collected.reused:
            text += f" ({collected.reused:,} kept from an earlier run)"
        return f"{text}."


@dataclass
class _Written:
    """The gradebook, the names of the class's files, and the summary to print."""

    book: Gradebook
    names: list[str]
    lines: list[str]
