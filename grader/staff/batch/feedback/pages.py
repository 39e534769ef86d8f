"""Renders feedback/ID.html, the self-contained page that staff can send to one student.

The batch's pipeline calls `Pages.render` for each student. A `Grade` has the student's points, and
a `Work` has the result with the submitted code (it is None if there is no submission). The `Viewer`
selects what the reader may see, since staff also see hidden checks, and Jinja templates make the
HTML.
"""

from __future__ import annotations

from markupsafe import Markup

from grader.runtime.suite import Suite
from grader.staff.batch.feedback.view import Viewer, Work
from grader.staff.batch.grades.scheme import Grade, Scheme
from grader.staff.batch.rendering import template
from grader.staff.batch.store import FEEDBACK
from grader.staff.batch.students.people import Student


def page_name(student: Student) -> str:
    """The path of a student's page within the output folder."""
    return f"{FEEDBACK}/{student.id}.html"


class Pages:
    """Renders results, for their students and for the staff's report."""

    def __init__(self, suite: Suite, scheme: Scheme) -> None:
        self.viewer = Viewer(suite, scheme)
        self._scheme = scheme
        self._hides_a_check = any(check.visibility == "hidden" for check in suite.checks)
        for name in ("macros.html", "result.html", "feedback.html"):
            template(name)  # compiled once, before the workers are forked

    def render(
        self, grade: Grade, work: Work | None, heading: Student | None = None
    ) -> tuple[bytes, str]:
        """Returns the student's page, and the HTML of the same result for the staff's report.

        With a `heading`, the page bears that name (a group's) in place of the student's.
        """
        for_student = for_staff = self._result_html(grade, work, for_staff=False)
        if self._hides_a_check or (work and _has_secrets(work)):
            for_staff = self._result_html(grade, work, for_staff=True)
        page = template("feedback.html").render(
            title=self._scheme.settings.title,
            student=heading or grade.student,
            total=grade.total,
            out_of=self._scheme.out_of,
            result=Markup(for_student),
        )
        return page.encode(), for_staff

    def _result_html(self, grade: Grade, work: Work | None, *, for_staff: bool) -> str:
        view = self.viewer.view(grade, work, for_staff=for_staff)
        return template("result.html").render(view=view)


def _has_secrets(work: Work) -> bool:
    """Whether staff see more of this result than the student does: a fault, or a hidden test."""
    result = work.result
    return bool(result.fault) or any(each.visibility == "hidden" for each in result.outcomes)
