"""Renders feedback/ID.html, the self-contained page that staff can send to one student.

The batch's pipeline calls `render_result` for each student. A `Grade` has the student's points, and
a `Work` has the result with the submitted code (it is None if there is no submission). The `Viewer`
selects what the reader may see, since staff also see hidden checks, and Jinja templates make the
HTML.
"""

from __future__ import annotations

from markupsafe import Markup

from grader.model.results import Outcome
from grader.runtime.checks.base import Check
from grader.staff.batch.feedback.view import Viewer, Work
from grader.staff.batch.grades.scheme import Grade
from grader.staff.batch.rendering import template
from grader.staff.batch.store import FEEDBACK
from grader.staff.batch.students.people import Student


def page_name(student: Student) -> str:
    """The path of a student's page within the output folder."""
    return f"{FEEDBACK}/{student.id}.html"


def render_result(viewer: Viewer, grade: Grade, work: Work | None) -> tuple[bytes, str]:
    """Returns the student's page, and the HTML of the same result for the staff's report."""
    result = template("result.html")
    for_student = for_staff = result.render(view=viewer.view(grade, work, for_staff=False))
    # Staff see more only of a fault, or of a hidden check or test, and less of marked answers.
    tests: list[Check | Outcome] = [*viewer.suite.checks, *(work.result.outcomes if work else ())]
    has_secrets = (work and work.result.fault) or any(t.visibility == "hidden" for t in tests)
    if has_secrets or viewer.suite.settings.marked_by_staff:
        for_staff = result.render(view=viewer.view(grade, work, for_staff=True))
    page = template("feedback.html").render(
        title=viewer.scheme.settings.title,
        student=grade.student,
        total=grade.total,
        out_of=viewer.scheme.out_of,
        result=Markup(for_student),
    )
    return page.encode(), for_staff
