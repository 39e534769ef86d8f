"""Divides a graded class into what a marker goes through, one page at a time.

A `Question` is an item under `marked_by_staff`, or a check. Its `Answer`s are the sets of students
who gave an identical answer to the item, or who fail the check in the same way.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.model.results import StaffMark
from grader.staff.batch.grades.decisions import Decision, Decisions, Subject, as_cell
from grader.staff.batch.marking.snapshot import Author, Snapshot


class Answer(NamedTuple):
    """Students who are marked together. `key` is an `answer_key` or a `mistake_key`."""

    key: str
    authors: list[Author]
    subjects: list[Subject]  # one for each student, or just one for a mistake

    def has_changed_since(self, decision: Decision) -> bool:
        """Whether the marker saw other work than this answer."""
        return decision.row["work"] not in ("", self.key)

    def subject_of(self, author: Author) -> Subject:
        """What a row is about that marks just this student."""
        return self.subjects[0]._replace(id=as_cell(author.id))

    def is_exception(self, decisions: Iterable[Decision]) -> bool:
        """Whether the decisions on a student set that student apart from the others."""
        return any(
            row["exception"] == self.key or (row["mistake"] and row["id"]) for _, row in decisions
        )


@dataclass
class Question:
    """An item that staff mark or, if `item` is None, a check."""

    name: str
    points: float
    item: StaffMark | None
    check_index: int = 0
    answers: list[Answer] = field(default_factory=list)  # the commonest first

    def share(self, number: int, count: int) -> list[Answer]:
        """One of `count` equal shares, from 1 up. A late answer moves few others between shares."""
        keys = sorted(answer.key for answer in self.answers)
        own = set(keys[(number - 1) * len(keys) // count : number * len(keys) // count])
        return [answer for answer in self.answers if answer.key in own]

    def state(self, answer: Answer, decisions: Decisions) -> str:
        """How far an answer is: "disputed", "changed", "unmarked" or "marked"."""
        subjects = answer.subjects
        if not self.item:  # add the exceptions
            subjects = [*subjects, *map(answer.subject_of, answer.authors)]
        if any(map(decisions.is_disputed, subjects)):
            return "disputed"
        state = "marked"
        for subject in answer.subjects:
            found = decisions.on.get(subject, ())
            if any(map(answer.has_changed_since, found)):
                return "changed"
            # A comment is enough for a mistake, but an item needs points.
            if not any(not self.item or row["points"] or row["rubric"] for _, row in found):
                state = "unmarked"
        return state


def questions_of(snapshot: Snapshot) -> list[Question]:
    """The items that staff mark, and then each check that some attempt fails."""
    questions = []
    for at, item in enumerate(snapshot.settings.marked_by_staff):
        question = Question(as_cell(item.name), item.points, item)
        alike = defaultdict(list)
        for author in snapshot.authors:
            alike[author.answers[at]].append(author)
        for key, authors in alike.items():
            subjects = [Subject(question.name, as_cell(author.id)) for author in authors]
            question.answers.append(Answer(key, authors, subjects))
        questions.append(question)
    failing: dict[str, dict[str, list[Author]]] = defaultdict(dict)
    for author in snapshot.authors:
        for check, key in author.mistakes:
            failing[check].setdefault(key, []).append(author)
    for at, (check, points) in enumerate(snapshot.points):
        question = Question(as_cell(check), points, None, at)
        for key, authors in failing[check].items():
            # The best-scoring member comes first, since that code has the fewest other mistakes.
            authors.sort(key=lambda author: -sum(author.scores))
            question.answers.append(Answer(key, authors, [Subject(question.name, mistake=key)]))
        questions.append(question)
    for question in questions:
        question.answers.sort(key=lambda answer: (-len(answer.authors), answer.key))
    return [question for question in questions if question.answers]
