"""Gathers the results of a whole class, while keeping little in memory for each submission.

`grader batch` adds each submission to `ClassResults` as soon as it is graded. The gradebook and the
class report are then made from this. Only scores and short summaries stay in memory: the HTML
feedback goes to a temporary file (the *spool*), and the full result is in the batch's store on
disk.
"""

from __future__ import annotations

from grader.model.results import total
from grader.staff.batch.grades.scheme import FAULT, Automatic
from grader.staff.batch.grading.feedback_spool import FeedbackSpool, Place
from grader.staff.batch.grading.grouping import Grouper
from grader.staff.batch.grading.pipeline import Graded
from grader.staff.batch.students.people import Student


class ClassResults:
    """The results of a class so far."""

    def __init__(self, spool: FeedbackSpool) -> None:
        self.spool = spool
        # By the submission's index, without the HTML and the symptoms.
        self.summaries: dict[int, Graded] = {}
        # Each student's status and scores from the checks, before any marks that staff give by
        # hand.
        self.automatic: dict[Student, Automatic] = {}
        self.places: dict[Student, Place] = {}  # where each student's HTML is in the spool
        # Groups the submissions that fail in the same way.
        self.grouper = Grouper()

    def add(self, entry: int, students: list[Student], graded: Graded) -> None:
        """Adds the result of the submission with the index `entry`."""
        for student, automatic, html in zip(students, graded.automatic, graded.html, strict=True):
            self.automatic[student] = automatic
            self.places[student] = self.spool.add(html)
        # A submission whose grading broke says nothing about the class's mistakes. `automatic` has
        # an item for each member of a team, and the first stands for the submission.
        if graded.automatic[0].status != FAULT:
            self.summaries[entry] = graded._replace(html=[], symptoms=[])
            score = total(filter(None, graded.automatic[0].scores))
            self.grouper.add(entry, graded.symptoms, score, graded.size)
