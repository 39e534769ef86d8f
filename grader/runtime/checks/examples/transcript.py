"""A transcript as it is built: its lines, each with what must come of it."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from functools import cached_property

from grader.model.records import stored
from grader.runtime.checks.common.comparisons import (
    Split,
    guarded_text,
)
from grader.runtime.checks.common.expressions import free_names
from grader.runtime.compare.tolerance import Leeway

_SHOWN_BEFORE = 12


@stored("example")
@dataclass(frozen=True)
class Example:
    """One statement of a transcript, and what it must give, print or raise."""

    source: str
    raises: str = ""
    value: str = "null"  # encoded
    text: str = ""  # what the repr must be, unless there is a `value` and the result equals it
    prints: str = ""
    split: Split | None = None  # see `grader.runtime.checks.common.comparisons`
    leeway: Leeway = field(default_factory=Leeway)


@stored("transcript")
@dataclass(frozen=True)
class Transcript:
    """The examples in order, and the names that they need."""

    examples: list[Example]
    names: list[str]
    guarded: list[str] = field(default_factory=list)  # see `grader.worker.run.comparing`

    @cached_property
    def sources(self) -> list[str]:
        """What the sandbox runs for each line."""
        return [
            guarded_text(example.split.asked if example.split else example.source, f"line {number}")
            + "\n"
            for number, example in enumerate(self.examples)
        ]

    def leading_to(self, index: int) -> str:
        """A failing line, after those that set up its names or may have changed some state."""
        if index not in self._leads:
            self._leads[index] = _leading_to(self.examples, index)
        return self._leads[index]

    @cached_property
    def _leads(self) -> dict[int, str]:
        return {}


def _leading_to(examples: list[Example], index: int) -> str:
    outside = set(free_names("\n".join(example.source for example in examples)))
    needed = _mentioned(examples[index]) - outside
    lines = [examples[index].source]
    for example in reversed(examples[:index]):
        own = _mentioned(example) - outside
        if _only_looks(example):
            continue
        if own & needed or (not own and _shows_nothing(example)):
            needed |= own
            lines.insert(0, example.source)
    if len(lines) > _SHOWN_BEFORE:
        lines = ["...\n", *lines[-_SHOWN_BEFORE:]]
    return "".join(lines).rstrip()


def _shows_nothing(example: Example) -> bool:
    return example.value == "null" and not (example.raises or example.text or example.prints)


def _mentioned(example: Example) -> set[str]:
    nodes = list(ast.walk(ast.parse(example.source)))
    names = (getattr(node, key, None) for node in nodes for key in ("id", "name", "asname"))
    loops = (node.target for node in nodes if isinstance(node, ast.comprehension))
    local = {node.id for target in loops for node in ast.walk(target) if isinstance(node, ast.Name)}
    return {name for name in names if name} - local


def _only_looks(example: Example) -> bool:
    """An expression that calls nothing but builtins which change nothing."""
    statements = ast.parse(example.source).body
    calls = (node for node in ast.walk(ast.Module(statements, [])) if isinstance(node, ast.Call))
    harmless = ("len", "dict", "sorted", "isinstance", "type", "repr", "str", "print")
    return [type(node) for node in statements] == [ast.Expr] and all(
        getattr(call.func, "id", "") in harmless for call in calls
    )
