"""One student's result as plain data for a template, for the student or for staff.

What a student must not see is left out here, so that no template can show it.

`pages.py` calls `Viewer.view`, and renders the `View` as a student's feedback page or as part of
the staff's report. A view lists *items*: the checks, what staff mark by hand, the late penalty and
the total. A check's item holds its tests, and a test holds its failures. *Marks* are the points and
comments that staff entered by hand, and a `Grade` has the points after those were applied.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from grader.model.records import Files
from grader.model.results import Failure, Outcome, Result, points_text, total
from grader.model.wording import counted
from grader.runtime.reports.text import FAULT, out_of
from grader.runtime.suite import Suite
from grader.staff.batch.feedback.answers import Line, answer_parts, lines_of, named_parts
from grader.staff.batch.feedback.code import Code, Listing
from grader.staff.batch.grades.marks import BY_STAFF, CHECK, LATE, TOTAL, Item, Mark
from grader.staff.batch.grades.scheme import Grade, Scheme

_MAX_IN_FULL = 60  # further failures are shown only as a summary


@dataclass(frozen=True)
class Work:
    """A submission and its result."""

    result: Result
    code: Code
    file_names: list[str]  # as they were handed in
    files: Files  # what markers read


@dataclass
class ShownFailure:
    """A failure with its code excerpt. A repeated failure names its first test in `same_as`."""

    address: str  # "3-0" is the first failure of the outcome at index 3
    failure: Failure
    code: Listing | None = None
    same_as: str = ""


@dataclass
class ShownTest:
    """One outcome of a check. It has no name if it is the check's only one."""

    name: str
    points: str
    passed: bool
    failures: list[ShownFailure] = field(default_factory=list)
    hint: str = ""
    image: str = ""  # a PNG in Base64


@dataclass
class ShownItem:
    """A check, an item that staff mark, the late penalty or the total."""

    name: str
    points: str
    state: str  # "passed", "failed" or "neutral"
    marks: list[Mark] | None = None
    was: str = ""  # the original points, if staff changed them
    tests: list[ShownTest] = field(default_factory=list)
    # The line of the answer that each comment is about.
    quotes: dict[Mark, Line] = field(default_factory=dict)
    answer: list[Any] = field(default_factory=list)  # what the marker reads, from `display.py`


@dataclass
class View:
    """Everything that is shown of a result, except the student's name."""

    notes: list[str]
    by_staff: list[ShownItem]
    checks: list[ShownItem]
    file_names: list[str]
    files: list[Listing]


class Viewer:
    """Makes the views of one assignment's results."""

    def __init__(self, suite: Suite, scheme: Scheme) -> None:
        self.suite = suite
        self.scheme = scheme
        # For each check, the names that it tests among those that students must define. They decide
        # which code is shown beside a failure.
        self.checked_names = {
            check.name: [
                name
                for name in check.names(suite.prepared[check.name])
                if name in suite.required_names
            ]
            for check in suite.checks
        }

    def view(self, grade: Grade, work: Work | None, *, for_staff: bool) -> View:
        """The view of a grade. A student's view gives only the points of hidden tests."""
        marks = grade.marks
        by_staff = self._by_staff(grade, marks)
        if not work:
            checks = [item for item in self._checks(grade, marks, [], for_staff) if item.marks]
            return View(
                ["Nothing was handed in.", *grade.standing.notes()], by_staff, checks, [], []
            )
        outcomes = work.result.outcomes
        checks = self._checks(grade, marks, outcomes, for_staff)
        shown = [each for each in outcomes if for_staff or each.visibility != "hidden"]
        failing = self._add_tests(checks, shown, work)
        if not for_staff:
            self._add_hidden_points(checks, outcomes)
        notes = list(work.result.notes)
        if work.result.fault:
            notes = [work.result.fault if for_staff else FAULT]
            checks = [item for item in checks if item.marks]
        if grade.automatic.late_note and grade.late_percent == grade.automatic.late_percent:
            notes.append(grade.automatic.late_note)
        notes += [*_late_arithmetic(grade), *grade.standing.notes()]
        comments = self._add_answers(by_staff, grade, work, for_staff)
        listings = work.code.whole_files(failing, comments, work.files)
        return View(notes, by_staff, checks, work.file_names, listings)

    def _add_answers(
        self, by_staff: list[ShownItem], grade: Grade, work: Work, for_staff: bool
    ) -> dict[tuple[str, int], list[str]]:
        """Adds each item's answer and commented lines, and returns the comments by file and line.

        The staff's report holds the whole class, so it leaves the answers to the marking page.
        An answer that has changed since it was marked is not shown, and nor is a comment's line.
        """
        comments: dict[tuple[str, int], list[str]] = {}
        items = self.suite.settings.marked_by_staff
        for item, shown, answer in zip(items, by_staff, grade.automatic.answers, strict=False):
            marked = {mark.work for mark in shown.marks or () if mark.work}
            if not for_staff and (answer in marked or not marked):
                # Imported here, since its libraries would slow the start of every batch.
                from grader.staff.batch.feedback.display import parts_for_feedback

                parts = named_parts(item, work.files, self.suite.starter)
                shown.answer = parts_for_feedback(parts, work.files)
            marks = [mark for mark in shown.marks or () if mark.line and mark.work == answer]
            lines = lines_of(answer_parts(item, work.files, self.suite.starter)) if marks else []
            for mark in marks:
                if mark.line <= len(lines):
                    line = shown.quotes[mark] = lines[mark.line - 1]
                    comments.setdefault((line.name, line.number), []).append(mark.comment)
        return comments

    def _by_staff(self, grade: Grade, marks: dict[Item, list[Mark]]) -> list[ShownItem]:
        """The items besides checks: staff's marks, the late penalty and an overridden total."""
        items = []
        for item, points in zip(self.suite.settings.marked_by_staff, grade.by_staff, strict=True):
            is_waiting = points is None and grade.automatic != self.scheme.absent
            text = "not marked yet" if is_waiting else out_of(points or 0, item.points)
            name = f"{item.name} (bonus)" if item.bonus else item.name
            items.append(ShownItem(name, text, "neutral", marks.get((BY_STAFF, item.name))))
        if grade.late_percent or LATE in marks:
            before = grade.automatic.late_percent
            was = "" if before == grade.late_percent else f"{points_text(before)}%"
            text = f"{points_text(grade.late_percent)}%"
            items.append(ShownItem("Late penalty", text, "neutral", marks.get(LATE), was))
        if TOTAL in marks:
            text, was = self._changed(grade.total, grade.added_up, self.scheme.out_of)
            items.append(ShownItem("Total", text, "neutral", marks[TOTAL], was))
        return items

    def _checks(
        self, grade: Grade, marks: dict[Item, list[Mark]], outcomes: list[Outcome], for_staff: bool
    ) -> list[ShownItem]:
        """An item for each check. `_add_tests` fills in the tests afterwards."""
        failed = {outcome.check for outcome in outcomes if not outcome.passed}
        items = []
        scores = zip(self.suite.checks, grade.checks, grade.automatic.scores, strict=True)
        for check, score, before in scores:
            most = self.scheme.points[check.name]
            text, was = self._changed(score, before, most)
            name, has_passed = check.name, check.name not in failed
            if check.visibility == "hidden":
                name = f"{name} (hidden)" if for_staff else "Hidden check"
            # Judge by the points alone if staff changed them, or if the outcomes are missing or
            # secret.
            if was or not outcomes or (check.visibility == "hidden" and not for_staff):
                has_passed = score is not None and score >= most
            state = "passed" if has_passed else "failed"
            items.append(ShownItem(name, text, state, marks.get((CHECK, check.name)), was))
        return items

    def _add_tests(
        self, checks: list[ShownItem], outcomes: list[Outcome], work: Work
    ) -> set[tuple[str, int]]:
        """Puts each outcome under its check, and returns the places of the failing lines."""
        by_name = dict(zip(self.scheme.points, checks, strict=True))
        # For each distinct failure, the first test that has it. Only that test shows it in full.
        explained: dict[str, str] = {}
        failing = set()
        for at, outcome in enumerate(outcomes):
            name = "" if outcome.name == outcome.check else outcome.name
            points = out_of(outcome.score, outcome.max_score)
            test = ShownTest(name, points, outcome.passed, image=outcome.image)
            by_name[outcome.check].tests.append(test)
            checked = self.checked_names[outcome.check]
            for index, failure in enumerate(outcome.failures):
                shown = ShownFailure(f"{at}-{index}", failure)
                test.failures.append(shown)
                test.hint = outcome.hint.strip()
                first = explained.setdefault(repr(failure), outcome.name)
                # A "gated" check never ran, since an earlier check had to pass first, so it has no
                # code to show.
                if failure.kind == "gated" or len(explained) > _MAX_IN_FULL:
                    shown.failure = Failure(failure.summary, condition=failure.condition)
                elif first != outcome.name:
                    shown.same_as = first
                else:
                    shown.code = work.code.excerpt(failure, checked)
                    failing.add(work.code.failing_place(failure))
        return set(filter(None, failing))

    def _add_hidden_points(self, checks: list[ShownItem], outcomes: list[Outcome]) -> None:
        """Adds one line for the hidden tests of each check that also has others."""
        for name, item in zip(self.scheme.points, checks, strict=True):
            hidden = [o for o in outcomes if o.check == name and o.visibility == "hidden"]
            if hidden and item.tests:
                score, most = total(o.score for o in hidden), total(o.max_score for o in hidden)
                item.tests.append(ShownTest("Hidden tests", out_of(score, most), score >= most))

    @staticmethod
    def _changed(score: float | None, before: float | None, most: float) -> tuple[str, str]:
        """The text of the current points, and of the original points if they differ."""
        now, then = ("no grade" if each is None else out_of(each, most) for each in (score, before))
        return now, "" if now == then else then


def _late_arithmetic(grade: Grade) -> list[str]:
    """A note on how many points the late penalty takes off, if it takes off any."""
    earned = total(filter(None, grade.checks))
    # A total that is kept from an earlier run doesn't follow from these checks' points.
    if not grade.late_percent or earned <= 0 or grade.total is None or grade.standing.is_held:
        return []
    lost = counted(total([earned * grade.late_percent / 100]), "point")
    exempt = " Points that are marked by hand are exempt." if grade.by_staff else ""
    share = f"{points_text(grade.late_percent)}% of the {counted(earned, 'point')}"
    return [f"The late penalty is {share} earned in the checks, which is {lost}.{exempt}"]
