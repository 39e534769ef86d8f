"""Writes moodle_feedback.zip, with which staff upload all feedback pages to Moodle at once.

Moodle finds a page's recipient by the number in its folder's name, as in
`Feedback_123_assignsubmission_file/feedback.html`. That is a participant's number, or a group's for
group work. The numbers come from the names in Moodle's download, or from the *worksheet*, Moodle's
list of participants, which also covers absent students.

An *entry* is one submission. A student `is_numbered` if they were read from the download under
Moodle's number, unlike a group's members, whom the roster added. *Marks* are points that staff give
by hand.
"""

from __future__ import annotations

import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from grader.staff.batch.downloads import moodle
from grader.staff.batch.feedback.pages import page_name
from grader.staff.batch.grades.gradebook import Gradebook
from grader.staff.batch.grades.moodle_import import Worksheet
from grader.staff.batch.grading.collected import ClassResults
from grader.staff.batch.grading.pipeline import Pipeline
from grader.staff.batch.students.people import Student

_OWN_MARKS = (
    "This page is for the whole group, so it has only the checks' points. Your own grade, with "
    "the staff's marks, is in Moodle."
)


class MoodleFeedback:
    """Zips the feedback pages, each under the participant or group number that Moodle expects."""

    def __init__(
        self,
        book: Gradebook,
        worksheet: Worksheet | None,
        collected: ClassResults,
        pipeline: Pipeline,
    ) -> None:
        self._book = book
        self._worksheet = worksheet
        self._collected = collected
        self._pipeline = pipeline
        self._grade_of = {grade.student: grade for grade in book.grades}
        self.notices: list[str] = []  # what staff must know, once the zip is written

    def write(self, file: IO[bytes]) -> None:
        """Writes the zip. Its entries have no dates, so that a rerun gives the same bytes."""
        folder_end = moodle.folder_end(self._book.cohort)
        with zipfile.ZipFile(file, "w") as archive:
            for number, page in self._pages():
                entry = zipfile.ZipInfo(f"Feedback_{number}_{folder_end}/feedback.html")
                archive.writestr(entry, page, zipfile.ZIP_DEFLATED)

    def _pages(self) -> Iterator[tuple[str, bytes]]:
        """Yields each page with its number.

        The pages are all for groups or all for participants, since the two kinds of number can
        collide.
        """
        entries = self._book.cohort.entries
        from_moodle = {at: each for at, each in enumerate(entries) if moodle.owner_of(each)}
        # For group work, the roster has replaced the numbered group by its members.
        is_group_work = any(
            not any(student.is_numbered for student in entry.students)
            for entry in from_moodle.values()
        )
        if self._worksheet and not is_group_work:
            # A student with several submissions has several grades, and gets no page.
            rows = Counter(grade.student.roster_id for grade in self._book.grades)
            for grade in self._book.grades:
                number = self._worksheet.participant_number(grade.student.roster_id)
                if number and grade.is_exported and rows[grade.student.roster_id] == 1:
                    yield number, self._own_page(grade.student)
            return
        for at, entry in from_moodle.items():
            name, number = moodle.owner_of(entry) or ("", "")
            owners = [student for student in entry.students if student.is_numbered]
            if not number:
                self.notices.append(
                    f"Moodle's zip can't take feedback for {name}: it has no number."
                )
            # A submission whose grading broke has no summary, and gets no page.
            elif at in self._collected.summaries:
                yield number, self._own_page(owners[0]) if owners else self._group_page(at, name)

    def _own_page(self, student: Student) -> bytes:
        return (self._pipeline.store.folder / page_name(student)).read_bytes()

    def _group_page(self, entry: int, name: str) -> bytes:
        """One page for a whole group.

        It shows staff's marks only if all members have the same marks.
        """
        members, scheme = self._book.cohort.entries[entry].students, self._book.scheme
        work = self._pipeline.recall(entry, self._collected.summaries[entry].key)
        grade = self._grade_of[members[0]]
        histories = {tuple(self._grade_of[each].standing.notes()) for each in members}
        if len(histories) > 1 or any(self._grade_of[each].marks != grade.marks for each in members):
            grade = scheme.grade(Student(name), entry, grade.automatic._replace(mistakes=()))
            work = replace(
                work, result=replace(work.result, notes=[_OWN_MARKS, *work.result.notes])
            )
        return self._pipeline.pages.render(grade, work, heading=Student(name))[0]
