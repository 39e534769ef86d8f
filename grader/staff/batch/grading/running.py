"""One run of a batch, from a class that is ready to the files in the output folder."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from grader.model.errors import Fault
from grader.model.installation import PACKAGE_FOLDER
from grader.runtime.gradescope.attempts import version_of
from grader.runtime.packages import installed_stamp
from grader.runtime.reports.text import escape_controls
from grader.runtime.suite import Suite
from grader.staff.batch import tables
from grader.staff.batch.canvas_import import CanvasColumn, canvas_csv, canvas_notices
from grader.staff.batch.collected import Tally
from grader.staff.batch.downloads.files import Download
from grader.staff.batch.gradebook import Gradebook
from grader.staff.batch.grading.runners import Runner
from grader.staff.batch.marks import Item, Mark
from grader.staff.batch.report import summary
from grader.staff.batch.report.examples import exhibits
from grader.staff.batch.report.page import report_html
from grader.staff.batch.steps import Steps, result_name
from grader.staff.batch.store import Store, digest, locked
from grader.staff.batch.students.people import Cohort, Student

_GRADES, _REPORT, _CANVAS, _CHANGES = "grades.csv", "report.html", "canvas.csv", "changes.csv"
_LEFT_OUT = "left_out.csv"
_Answer = TypeVar("_Answer")


@dataclass
class Batch:
    suite: Suite
    download: Download
    cohort: Cohort
    marks: dict[Student, dict[Item, Mark]]
    canvas: CanvasColumn | None
    notices: list[str]

    def run(self, runner: Runner, folder: Path, *, fresh: bool, trusted: bool) -> bool:
        """Prints a summary. False if a fault left a submission without a grade."""
        names = [_GRADES, _REPORT, _CHANGES, _LEFT_OUT]
        if self.canvas:
            names.append(_CANVAS)
        results = [result_name(s) for entry in self.cohort.entries for s in entry.students]
        with locked(folder):
            store = Store(folder, self.suite.name, _edition(self.suite, trusted))
            store.claim([*names, *results])
            if fresh:
                store.forget()
            store.refresh()
            steps = Steps(self.suite, self.download, self.cohort.entries, store)
            tally = self._grade(steps, runner)
            written = self._report(steps, runner, tally)
            store.drop_all_but({*written.names, *results})
            print(escape_controls("\n".join(written.lines)), flush=True)
            store.finish(written.book.scores())
        return not any(kept.fault for kept in tally.kept.values())

    def _grade(self, steps: Steps, runner: Runner) -> Tally:
        tally, count = Tally(), len(self.cohort.entries)
        with contextlib.closing(runner.map(steps.grade, range(count))) as answers:
            for entry, answer in _with_progress(answers, count):
                if isinstance(answer, Fault):
                    answer = steps.publish_fault(entry, answer)
                tally.add(entry, answer)
        return tally

    def _report(self, steps: Steps, runner: Runner, tally: Tally) -> _Written:
        store, book = steps.store, Gradebook(self.suite, self.cohort, tally, self.marks)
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
        groups = tally.grouper.groups()
        shown = exhibits(groups, tally, steps, runner)
        lists = summary.listings(book, changes)
        if book.settings.marked_by_staff and not book.has_staff_marks:
            notices.append("The totals lack the points that staff mark: give them with --marks.")
        files[_REPORT] = report_html(book, tally, groups, shown, lists, notices)
        for name, data in files.items():
            store.write(name, data)
        lines = [self._opening(tally), *summary.terminal_lines(book, shown, lists, notices)]
        if store.earlier_scores is not None and not changes:
            lines.append("\nNo score changed since the last run.")
        lines.append(f"\nIn {store.folder}: {', '.join(files)} and results/.")
        return _Written(book, list(files), lines)

    def _opening(self, tally: Tally) -> str:
        graded, count = sum(tally.passes.values()), len(tally.kept)
        text = "Graded " if graded == count else f"Graded {graded:,} of "
        text += summary.counted(count, "submission")
        if self.cohort.platform:
            text += f" from {self.cohort.platform}"
        if tally.reused:
            text += f" ({tally.reused:,} kept from an earlier run)"
        return f"{text}."


@dataclass
class _Written:
    book: Gradebook
    names: list[str]
    lines: list[str]


def _edition(suite: Suite, trusted: bool) -> str:
    """All that a stored result depends on, but for the submission. Lateness is applied later."""
    engine = [path.read_bytes() for path in sorted(Path(PACKAGE_FOLDER).rglob("*.py"))]
    machine = ascii((sys.version, installed_stamp(), trusted))
    return digest(version_of(suite).encode(), machine.encode(), *engine)


def _with_progress(answers: Iterable[_Answer], count: int) -> Iterator[_Answer]:
    if not sys.stderr.isatty():
        yield from answers
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Drawn from this thread alone: a worker forked while another held a lock would keep it.
    with Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as progress:
        bar, drawn = progress.add_task("Grading", total=count), 0.0
        for done, answer in enumerate(answers, 1):
            if (now := progress.get_time()) > drawn + 0.1:
                progress.update(bar, completed=done, refresh=True)
                drawn = now
            yield answer
