"""Two kinds of check on a notebook, whose test code fails by raising an exception.

A `test_cell` is code such as `assert total == 6`, which runs like one more cell. A `test_function`
is a function such as `def test(total): ...`, which is called with the notebook's variables of those
names. They follow nbgrader and otter-grader, two other graders of notebooks.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.model.results import Failure, Outcome, total
from grader.runtime.checks.common.expressions import UNREADABLE
from grader.runtime.checks.notebook_tests.base import REPLY, NotebookTest, Subject, raised_failure
from grader.runtime.session.replies import read_reply
from grader.runtime.session.session import Session
from grader.wire.protocol import Entry


@stored("check:test_cell")
@dataclass(frozen=True, kw_only=True)
class CellTest(NotebookTest):
    """A check that runs as a cell of the notebook, and is scored as nbgrader scores one."""

    transcript_keys: ClassVar[tuple[str, ...]] = ("test_cell",)
    nonempty_keys: ClassVar[tuple[str, ...]] = ("test_cell",)
    worker_function: ClassVar[Entry] = "notebook.notebook_tests.cells"

    test_cell: str
    """Python code that runs as a cell of the notebook. It must not raise an exception or write to
    standard error. If it ends with a number, that number is the score."""

    def validate(self) -> None:
        super().validate()
        _parsed(self.test_cell, "test_cell")

    def prepare(self, inputs: list[str], reference: Session) -> Subject:
        subject = super().prepare(inputs, reference)
        # If the reference itself writes to stderr in this test, students may too.
        return replace(subject, allows_stderr="stderr" in self._reply(subject, reference))

    def run(self, prepared: Subject, session: Session) -> list[Outcome]:
        reply = self._reply(prepared, session)
        if "error" in reply:
            return self.verdict([_raised_in(self.test_cell, reply, session)])
        if "stderr" in reply and not prepared.allows_stderr:
            failure = Failure("Your code wrote a warning or an error message during the test.")
            return self.verdict([session.explain.observed(failure, reply)])
        # A last value that is a number from 0 up to the points is partial credit. Any other last
        # value earns all the points.
        try:
            score = float(reply["value"])
        except ValueError:
            return self.verdict([])
        if not 0 <= score < (self.points or 0):
            return self.verdict([])
        failure = Failure("The test gave part of its points.", kind="partial")
        return self.verdict([session.explain.observed(failure, reply)], total([score]))

    def _reply(self, subject: Subject, session: Session) -> dict[str, Any]:
        with self.started(subject, session) as job:
            return read_reply(job.line(), REPLY)


@stored("check:test_function")
@dataclass(frozen=True, kw_only=True)
class FunctionTest(NotebookTest):
    """A check that calls a function with the notebook's values, as otter-grader calls a test."""

    transcript_keys: ClassVar[tuple[str, ...]] = ("test_function",)
    nonempty_keys: ClassVar[tuple[str, ...]] = ("test_function",)
    worker_function: ClassVar[Entry] = "notebook.notebook_tests.functions"

    test_function: str | list[str]
    """Python code that defines a test function, or a list of such tests. The last function in the
    code is called, and must not raise an exception. Each parameter gets the notebook's variable of
    the same name."""

    def validate(self) -> None:
        super().validate()
        for test in self.tests:
            if not any(isinstance(s, ast.FunctionDef) for s in _parsed(test, "test_function").body):
                raise Mistake("This defines no function.", "Add one.", key=("test_function",))

    def run(self, prepared: Subject, session: Session) -> list[Outcome]:
        with self.started(prepared, session) as job:
            for test in self.tests:
                reply = read_reply(job.line(), REPLY)
                if "error" in reply:
                    return self.verdict([_raised_in(test, reply, session)])
        return self.verdict([])


def _parsed(code: str, key: str) -> ast.Module:
    try:
        return ast.parse(code)
    except UNREADABLE as error:
        raise Mistake(f"This is not valid Python: {error}.", "Mend it.", key=(key,)) from None


def _raised_in(code: str, reply: dict[str, Any], session: Session) -> Failure:
    """The failure, with the line of the test at which it arose."""
    lines = dict(enumerate(code.split("\n"), 1))
    return raised_failure(reply, lines.get(reply["line"], ""), session)
