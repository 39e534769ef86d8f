"""Examples: a doctest transcript, judged by value wherever it shows one."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Any, ClassVar

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.model.results import Outcome
from grader.runtime.checks.base import Check
from grader.runtime.checks.common.expressions import UNREADABLE, free_names
from grader.runtime.checks.common.table_keys import TableKeys
from grader.runtime.checks.examples.running import Runner
from grader.runtime.checks.examples.transcript import Transcript
from grader.runtime.compare.tolerance import Tolerance
from grader.runtime.session.session import Session


@stored("check:examples")
@dataclass(frozen=True, kw_only=True)
class Examples(TableKeys, Check):
    """A check that runs a doctest transcript."""

    transcript_keys: ClassVar[tuple[str, ...]] = ("examples",)

    examples: str
    """A doctest transcript. Write it under a `|`."""
    tolerance: float | Tolerance | None = None

    def validate(self) -> None:
        super().validate()
        Tolerance.of(self.tolerance).validate()
        self._parsed()

    def prepare(self, inputs: list[str], reference: Session) -> Transcript:
        from grader.runtime.checks.examples.recording import record  # only building needs it

        return record(self._parsed(), Runner(self.timeout, self.tolerance), self, reference)

    def run(self, prepared: Transcript, session: Session) -> list[Outcome]:
        failure = Runner(self.timeout, self.tolerance).failure(prepared, session)
        return self.verdict([session.diagnosed(failure, prepared.names)] if failure else [])

    def names(self, prepared: Transcript) -> list[str]:
        return prepared.names

    def asked_names(self) -> list[str]:
        source = "\n".join(example.source for example in self._parsed())
        imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)]
        return free_names(source) + [alias.name for node in imports for alias in node.names]

    def _parsed(self) -> list[Any]:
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
