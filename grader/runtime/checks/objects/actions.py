"""What can be done in a series: making the object, a step, or an observation."""

from __future__ import annotations

import ast
from collections.abc import Collection
from dataclasses import dataclass

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.runtime.checks.common.comparisons import guarded_text
from grader.runtime.checks.common.expressions import UNREADABLE, parse

IT = "it"
_STATEMENTS = (ast.Assign, ast.AugAssign, ast.Delete)


@stored("judged step")
@dataclass(frozen=True)
class JudgedStep:
    """A step or an observation whose result need not equal the reference's."""

    call: str
    holds: str


@dataclass(frozen=True)
class Action:
    """One line of Python from the spec."""

    key: tuple[str | int, ...]
    source: str
    holds: str = ""

    @staticmethod
    def of(entry: str | JudgedStep, *key: str | int) -> Action:
        """The action for an entry of `steps` or `observe`. Raises a Mistake if it isn't Python."""
        text, holds = (entry, "") if isinstance(entry, str) else (entry.call, entry.holds)
        try:
            body = ast.parse(text.strip()).body
        except UNREADABLE:
            body = []
        if len(body) > 1:
            raise Mistake("This is more than one statement.", "Make a step of each.", key=key)
        is_statement = key[0] == "steps" and body and isinstance(body[0], _STATEMENTS)
        return Action(key, ast.unparse(body[0] if is_statement else parse(text, *key)), holds)

    @property
    def is_observation(self) -> bool:
        """Whether it is done after every step."""
        return self.key[0] == "observe"

    @property
    def is_expression(self) -> bool:
        """Whether it has a result, which an assignment doesn't."""
        return isinstance(ast.parse(self.source).body[0], ast.Expr)

    def mentioned(self, names: Collection[str]) -> list[str]:
        """Those of the names that occur in it."""
        nodes = ast.walk(ast.parse(self.source))
        found = {node.id for node in nodes if isinstance(node, ast.Name)}
        return [name for name in names if name in found]

    def guarded(self) -> tuple[str, str]:
        """Its source with the comparisons guarded, and the mode for compiling that."""
        source = guarded_text(self.source, " ".join(map(str, self.key)))
        return source, "eval" if self.is_expression else "exec"
