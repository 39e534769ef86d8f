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
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from grader.staff.batch.downloads import moodle
from grader.staff.batch.feedback.pages import page_name, render_result
from grader.staff.batch.grades.moodle_import import Worksheet
from grader.staff.batch.grading.pipeline import Pipeline
from grader.staff.batch.report.findings import Findings
from grader.staff.batch.students.people import Student

_OWN_MARKS = (
    "This page is for the whole group, so it has only the checks' points. Your own grade, with "
    "the staff's marks, is in Moodle."
)


def write_moodle_feedback(
    file: IO[bytes], findings: Findings, worksheet: Worksheet | None, pipeline: Pipeline
) -> list[str]:
    """Zips the pages, each under the number that Moodle expects. Returns notices for staff.

    The zip's entries have no dates, so that a rerun gives the same bytes.
    """
    notices: list[str] = []
    folder_end = moodle.folder_end(findings.book.cohort)
    with zipfile.ZipFile(file, "w") as archive:
        for number, recipient in _recipients(findings, worksheet, notices):
            if isinstance(recipient, Student):
                page = (pipeline.store.folder / page_name(recipient)).read_bytes()
            else:
                page = _group_page(findings, pipeline, *recipient)
            entry = zipfile.ZipInfo(f"Feedback_{number}_{folder_end}/feedback.html")
            archive.writestr(entry, page, zipfile.ZIP_DEFLATED)
    return notices


def _recipients(
    findings: Findings, worksheet: Worksheet | None, notices: list[str]
) -> Iterator[tuple[str, Student | tuple[int, str]]]:
    """Yields each of Moodle's numbers with its student, or with its group's entry and name.

    The numbers are all groups' or all participants', since the two kinds of number can collide.
    """
    entries = findings.book.cohort.entries
    from_moodle = {at: owner for at, each in enumerate(entries) if (owner := moodle.owner_of(each))}
    # For group work, the roster has replaced the numbered group by its members.
    numbered = {
        at: [each for each in entries[at].students if each.is_numbered] for at in from_moodle
    }
    if worksheet and all(numbered.values()):
        grades, _ = findings.book.export(lambda student: student.roster_id)
        for roster_id, grade in grades.items():
            if number := worksheet.participant_number(roster_id):
                yield number, grade.student
        return
    for at, (name, number) in from_moodle.items():
        if not number:
            notices.append(f"Moodle's zip can't take feedback for {name}: it has no number.")
        # A submission whose grading broke has no summary, and gets no page.
        elif at in findings.collected.summaries:
            yield number, numbered[at][0] if numbered[at] else (at, name)


def _group_page(findings: Findings, pipeline: Pipeline, entry: int, name: str) -> bytes:
    """One page for a whole group. It shows staff's marks only if all members have the same."""
    work = pipeline.recall(entry, findings.collected.summaries[entry].key)
    grades = {each.student: each for each in findings.book.grades if each.entry == entry}
    grade, *others = (grades[member] for member in findings.book.cohort.entries[entry].students)
    if any(
        (each.marks, each.standing.notes()) != (grade.marks, grade.standing.notes())
        for each in others
    ):
        grade = pipeline.scheme.grade(Student(name), entry, grade.automatic._replace(mistakes=()))
        work = replace(work, result=replace(work.result, notes=[_OWN_MARKS, *work.result.notes]))
    return render_result(pipeline.viewer, replace(grade, student=Student(name)), work)[0]
