"""Tells work that was not attempted from work that is wrong.

This only affects how the report groups failures. It never changes a score.

For example, a function whose body is still `pass`, or is unchanged from the *starter* (the code
that students were given), was not attempted. The batch's pipeline keeps such failures out of the
common mistakes. Student code is read with patterns, since it could crash Python's parser.
"""

from __future__ import annotations

import re
from collections import defaultdict

from grader.model.results import Failure, Result
from grader.runtime.reports.one_line import failing_line
from grader.runtime.suite import Suite
from grader.staff.batch.feedback.code import Code
from grader.staff.batch.feedback.definitions import names_called

# The end of a `def` header: the closing bracket, any return annotation, and the colon.
_HEADER_END = re.compile(r"\)\s*(?:->[^:\n]{0,200})?:")
_COMMENT_OR_DOCSTRING = re.compile(r'#.*|^[ \t]*r?("""|\'\'\')(?s:.*?)\1', re.MULTILINE)
# A body that does nothing. `_bodies` removes all spaces, hence `returnNone`.
_PLACEHOLDER = re.compile(r"(?:pass|\.\.\.|return(?:None)?)*")


class Unattempted:
    """Finds unwritten functions, by comparing a submission with the starter and the reference."""

    def __init__(self, suite: Suite, checked_names: dict[str, list[str]]) -> None:
        # For each check's name, the names of the functions and classes that the check tests.
        self._checked_names = checked_names
        self._starter_code = Code(suite.starter, suite.settings.submit)
        self._starter = _bodies(self._starter_code)
        self._reference = _bodies(Code(suite.reference, suite.settings.submit))

    def outcomes(self, result: Result, code: Code) -> set[int]:
        """The indices of the outcomes that fail because something is not written yet."""
        failed = {at: each for at, each in enumerate(result.outcomes) if each.failures}
        if not failed or code.lines == self._starter_code.lines:
            return set(failed)
        unwritten = self._unwritten(code)
        return {
            at
            for at, outcome in failed.items()
            # A failure that repeats a note of the result is about a file, and not about a function.
            if outcome.failures[0].summary not in result.notes
            and _is_for_lack_of(outcome.failures[0], unwritten, self._checked_names[outcome.check])
        }

    def _unwritten(self, code: Code) -> set[str]:
        """The functions that are empty or as in the starter, and that differ from the reference."""
        if code.cut:
            return set()
        return {
            name
            for name, bodies in _bodies(code).items()
            if self._reference.get(name, bodies) != bodies
            and (bodies == self._starter.get(name) or all(map(_PLACEHOLDER.fullmatch, bodies)))
        }


def _is_for_lack_of(failure: Failure, unwritten: set[str], checked: list[str]) -> bool:
    """Whether a failure is due to a function that is missing or is among the `unwritten`."""
    if failure.exception == "NotImplementedError":
        return True
    if failure.kind == "missing":  # `names` has the near match if the name was only misspelt
        return not failure.names
    # Code that doesn't parse, or that left a traceback (`frames`), was attempted. A "gated" check
    # never ran.
    if failure.kind in ("syntax", "gated") or failure.frames:
        return False
    return not unwritten.isdisjoint(names_called(failing_line(failure)) or checked)


def _bodies(code: Code) -> dict[str, list[str]]:
    """The bodies of the functions of each name, without comments, docstrings and spaces."""
    bodies = defaultdict(list)
    for file, definitions in code.definitions.items():
        for each in definitions:
            if each.is_function:
                text = "\n".join(code.lines[file][each.lines[0] - 1 : each.lines[-1]])
                body = _HEADER_END.split(text, maxsplit=1)[-1]
                bodies[each.name].append("".join(_COMMENT_OR_DOCSTRING.sub("", body).split()))
    return bodies
