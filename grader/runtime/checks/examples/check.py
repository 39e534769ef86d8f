"""The `examples` check: a transcript in the style of doctest.

    >>> sorted_set([2, 1, 2])
    {1, 2}

Unlike doctest, the check compares values where it can, so `{2, 1}` is right too.
`record/examples.py` works out what each line expects, and `trials/` runs the lines. Methods without
a docstring are hooks of the base classes.
"""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.model.results import Failed, Failure
from grader.runtime.checks.common.expressions import UNREADABLE, free_names
from grader.runtime.checks.examples.transcript import leading_to
from grader.runtime.checks.trials.check import TrialCheck
from grader.runtime.checks.trials.records import Action, Step, Trial
from grader.runtime.checks.trials.running import Found, Runner
from grader.runtime.session.staff_code import StaffCode

# A `>>>` line with the `...` lines that continue it.
_STATEMENT = re.compile(r"^ *>>>.*(?:\n *\.\.\..*)*", re.MULTILINE)
_PROMPT = re.compile(r"^ *(?:>>>|\.\.\.) ?", re.MULTILINE)
_BLANK = re.compile(r" *(#.*)?\n")
_SKIP = re.compile(r"""#\s*doctest:[^\n'"]*\+SKIP[^\n'"]*$""", re.MULTILINE)


@stored("check:examples")
@dataclass(frozen=True, kw_only=True)
class Examples(TrialCheck):
    """A check that runs a doctest transcript: one trial, with a step for each statement."""

    mode: ClassVar[Literal["transcript"]] = "transcript"
    subject: ClassVar[str] = "This"
    recorder: ClassVar[str] = "grader.record.examples"
    transcript_keys: ClassVar[tuple[str, ...]] = ("examples",)

    examples: str
    """Calls and their expected results, written as a doctest with `>>>`. Put the lines under a `|`,
    so that YAML keeps them as they are."""

    @cached_property
    def actions(self) -> list[Action]:
        """The statements. Grading finds them itself, since importing doctest takes 50 ms."""
        found = _STATEMENT.finditer(self.examples.expandtabs())
        sources = [_PROMPT.sub("", statement[0]).rstrip("\n") + "\n" for statement in found]
        kept = [text for text in sources if not _BLANK.fullmatch(text) and not _SKIP.search(text)]
        return [Action(("examples", n), source, []) for n, source in enumerate(kept)]

    def steps_of(self, case: str) -> list[list[Step]]:
        return [[Step(0, number) for number in range(len(self.actions))]]

    def shown(self, trial: Trial, staff: StaffCode, named: Collection[str] = ()) -> str:
        sources = [self.actions[step.action].source for step in trial.steps]
        # A line whose expected reply is a bare None shows nothing in the transcript.
        return leading_to(sources, [expected == '{"value":null}' for expected in trial.expected])

    def explained(self, runner: Runner, found: Found) -> Failure:
        from grader.runtime.checks.calls.explaining import traced  # right answers don't need it

        failure = None
        with contextlib.suppress(Failed):
            failure = None if found.failure.stopped else traced(runner, found)
        # There is only one input, so the failing statement's number identifies the failure.
        return replace(failure or runner.presented(found), case=len(found.trial.steps) - 1)

    def validate(self) -> None:
        super().validate()
        self.parsed()

    def asked_names(self) -> list[str]:
        source = "\n".join(example.source for example in self.parsed())
        imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)]
        return free_names(source) + [alias.name for node in imports for alias in node.names]

    def parsed(self) -> list[Any]:
        """The examples as doctest reads them, one for each action. Raises a Mistake if it can't."""
        import doctest

        try:
            parsed = doctest.DocTestParser().get_examples(self.examples, "the transcript")
            for example in parsed:
                compile(example.source, "<example>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
            free_names("\n".join(example.source for example in parsed))
        except UNREADABLE as error:
            cause = f"`{error.text}`: {error.msg}" if isinstance(error, SyntaxError) else error
            raise Mistake(
                f"The transcript can't be read: {cause}".replace("\n", ""),
                "Start each statement with `>>> ` and its further lines with `... `.",
                key=("examples",),
            ) from None
        parsed = [example for example in parsed if not example.options.get(doctest.SKIP)]
        for option in ("ELLIPSIS", "NORMALIZE_WHITESPACE"):
            if any(example.options.get(getattr(doctest, option)) for example in parsed):
                fix = "Show the whole text, or an expression such as `text.split()`."
                raise Mistake(f"doctest's {option} is not supported.", fix, key=("examples",))
        if not parsed:
            raise Mistake("No line starts with `>>> `.", "Add an example.", key=("examples",))
        return parsed
