"""What one marker has open: the class, the markers' files, and the page for each answer."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.runtime.reports.one_line import mistake_key, one_line
from grader.staff.batch.feedback.answers import lines_of, named_parts, whole_submission
from grader.staff.batch.feedback.code import Code
from grader.staff.batch.feedback.display import shown_parts
from grader.staff.batch.grades.decisions import Decision, Subject, starting_points
from grader.staff.batch.grading.pipeline import files_key
from grader.staff.batch.marking.log import Log
from grader.staff.batch.marking.questions import Answer, Question, questions_of
from grader.staff.batch.marking.snapshot import SNAPSHOT, Author, load_snapshot
from grader.staff.batch.rendering import template
from grader.staff.batch.store import Store


class Position(NamedTuple):
    """Where a marker is. `author` is the student whose work is shown."""

    question: Question
    answer: Answer
    author: Author
    share: list[Answer]


class Desk:
    """One marker's view of a batch's folder, which follows changes by batches and other markers."""

    def __init__(self, folder: Path, marker: str) -> None:
        self.folder, self.marker = folder, marker
        self._load()
        self.log.decisions()  # report a damaged file before the browser opens

    def refresh(self) -> None:
        """Reads the class again if a batch has run since."""
        if (self.folder / SNAPSHOT).stat().st_mtime_ns != self._version:
            self._load()

    def files_of(self, author: Author) -> Files:
        """The files of a student that markers may read."""
        files: Files = self._recall(files_key(author.key))
        return files

    def decisions_on(self, subjects: list[Subject]) -> list[Decision]:
        """The decisions on these subjects, once for each action of a marker."""
        on = self.log.decisions().on
        found = {(d.marker, d.time): d for each in subjects for d in on.get(each, ())}
        return list(found.values())

    def together(self, answer: Answer) -> list[Subject]:
        """The subjects that a mark on this answer goes to: all but the exceptions."""
        on = self.log.decisions().on
        return [each for each in answer.subjects if not answer.is_exception(on.get(each, ()))]

    def marks_on(self, answer: Answer) -> list[Decision]:
        """The marks on an answer. Marks that were given to a student's earlier work come last."""
        return sorted(self.decisions_on(self.together(answer)), key=answer.has_changed_since)

    def line_comments(self, position: Position) -> list[Subject]:
        """The subjects of the comments on this answer's lines."""
        ids = {subject.id for subject in position.answer.subjects}
        on, name = self.log.decisions().on, position.question.name
        return [
            each for each in on if each.line.isdecimal() and each.item == name and each.id in ids
        ]

    def page(self, position: Position, *, shows_whole: bool) -> dict[str, Any]:
        """The HTML of the page's changing regions, and what the page's script needs besides."""
        question, answer, author, share = position
        decisions = self.log.decisions()
        states = {each.key: question.state(each, decisions) for each in question.answers}
        shown = self.marks_on(answer)
        on_lines = self.decisions_on(self.line_comments(position))
        excepted = [
            each
            for each in answer.authors
            if answer.is_exception(decisions.on.get(answer.subject_of(each), ()))
        ]
        exceptions = decisions.on[answer.subject_of(author)] if author in excepted else []
        entries = {
            name: Subject(question.name, entry=name) for name in decisions.rubrics[question.name]
        }
        own = next((each for each in shown if each.marker == self.marker), None)
        comments = Counter(
            row["comment"]
            for subject, found in decisions.on.items()
            if subject.item == question.name
            for _, row in found
        )
        files = self.files_of(author)
        values = {
            **position._asdict(),
            "me": self.marker,
            "shows_whole": shows_whole,
            "whole": shown_parts(whole_submission(files), files, {}),  # rendered only if it is used
            "questions": self.questions,
            "decisions": decisions,
            "disputes": Counter(each.item for each in decisions.on if decisions.is_disputed(each)),
            "states": states,
            "done": sum(states[each.key] == "marked" for each in share),
            "shown": shown,
            "own": own,
            "on_lines": on_lines,
            "exceptions": exceptions,
            "excepted": {each.id for each in excepted},
            "entries": entries,
            "start": starting_points(question.item) if question.item else 0,
            "comments": [text for text, _ in comments.most_common(200) if text],
            **(self._answer(position, on_lines) if question.item else self._mistake(position)),
        }
        regions = template("marking_regions.html")
        context = regions.new_context(values)
        seen = [*shown, *on_lines, *exceptions, *self.decisions_on(list(entries.values()))]
        return {
            "regions": {name: "".join(block(context)) for name, block in regions.blocks.items()},
            "at": {"question": self.questions.index(question), "answer": answer.key},
            "student": author.id,
            "seen": [each.time for each in seen],
            "kind": "item" if question.item else "mistake",
            "comment": own.row["comment"] if own else "",
        }

    def _load(self) -> None:
        self.snapshot = load_snapshot(self.folder)
        self._version = (self.folder / SNAPSHOT).stat().st_mtime_ns
        self.questions = questions_of(self.snapshot)
        if not self.questions:
            cause = "There is nothing to mark: no attempt fails a check, and no item is for staff."
            raise Mistake(cause, "Add `marked_by_staff` to the spec, and run the batch again.")
        self.log = Log(self.folder, self.marker, self.snapshot)
        self._store = Store(self.folder, self.snapshot.name, self.snapshot.cache_key)
        self._store.refresh()

    def _recall(self, key: str) -> Any:
        record = self._store.recall(key)
        if record is None:
            raise Mistake("This submission is no longer stored.", "Run the batch again.")
        return record

    def _answer(self, position: Position, on_lines: list[Decision]) -> dict[str, Any]:
        """What the template shows of an answer to an item that staff mark."""
        assert position.question.item
        files = self.files_of(position.author)
        named = named_parts(position.question.item, files, self.snapshot.starter)
        parts = named or whole_submission(files)
        lines = dict(enumerate(lines_of(parts), 1))
        comments: dict[tuple[int, int], list[str]] = {}
        for _, row in on_lines:
            if row["work"] == position.answer.key and (line := lines.get(int(row["line"]))):
                comments.setdefault((line.part, line.number), []).append(row["comment"])
        return {"is_found": bool(named), "parts": list(shown_parts(parts, files, comments))}

    def _mistake(self, position: Position) -> dict[str, Any]:
        """What the template shows of a mistake: the failure, and one member's code."""
        question, answer, author, _ = position
        result, _ = self._recall(author.key)
        outcome, failure = next(
            (outcome, failure)
            for outcome in result.outcomes
            for failure in outcome.failures
            for has_chance in (False, True)
            if mistake_key(failure, outcome, has_chance) == answer.key
        )
        files = self.files_of(author)
        checked = self.snapshot.checked_names[question.check_index]
        return {
            "title": one_line(failure, outcome.name),
            "outcome": outcome,
            "failure": failure,
            "excerpt": Code(files, self.snapshot.settings.submit).excerpt(failure, checked),
        }
