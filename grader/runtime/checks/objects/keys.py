"""The keys of an `object` check in the spec, and what follows from them."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from grader.model.errors import Mistake
from grader.runtime.checks.base import Generated
from grader.runtime.checks.calls.conditions import validate_condition
from grader.runtime.checks.common.expressions import expression_names, parse
from grader.runtime.checks.common.own_fields import validate_fields
from grader.runtime.checks.common.table_keys import TableKeys
from grader.runtime.checks.objects.actions import IT, Action, JudgedStep
from grader.runtime.compare.tolerance import Tolerance

SEEN_BY_HOLDS = ("result", "expected", "error", "printed", "observed", "before", "step", "history")


@dataclass(frozen=True, kw_only=True)
class ObjectKeys(TableKeys, Generated):
    """An `object` check as the spec gives it."""

    expression_keys: ClassVar[tuple[str, ...]] = ("object",)
    nonempty_keys: ClassVar[tuple[str, ...]] = ("object", "steps", "holds")

    object: str
    """The expression that makes the object, which the steps call `it`."""
    steps: list[str | JudgedStep]
    """What may be done to it, in any order."""
    observe: list[str | JudgedStep] = field(default_factory=list)
    """What is looked at after every step."""
    holds: str | list[str] = ""
    """What must be true after every step. Without it, all must equal the reference's."""
    any_exception: bool = False
    """Where the reference raises, an exception of any name is right."""
    prints: bool | None = None
    """Whether what the steps print must match the reference."""
    writes: bool | None = None
    """Whether the files that each step writes must match the reference's."""
    tolerance: float | Tolerance | None = None
    fields: dict[str, list[str]] = field(default_factory=dict)
    """For each of the student's own classes, the attributes by which its objects are compared."""
    cases: int = 150
    """How many distinct series to draw."""

    @cached_property
    def actions(self) -> list[Action]:
        """Making the object, then the steps, then the observations. A move has a number here."""
        return [
            Action(("object",), f"{IT} = {ast.unparse(parse(self.object, 'object'))}"),
            *(Action.of(step, "steps", n) for n, step in enumerate(self.steps)),
            *(Action.of(look, "observe", n) for n, look in enumerate(self.observe)),
        ]

    @cached_property
    def step_numbers(self) -> range:
        """Where the steps are among the actions."""
        return range(1, 1 + len(self.steps))

    @cached_property
    def observation_numbers(self) -> range:
        """Where the observations are among the actions."""
        return range(1 + len(self.steps), len(self.actions))

    @cached_property
    def lasting_names(self) -> list[str]:
        """The given names that keep their value as long as an object lives."""
        return self.actions[0].mentioned(self.given)

    @cached_property
    def drawn_names(self) -> list[list[str]]:
        """For each action, the given names that get a new value just before it."""
        looks = [self.actions[number] for number in self.observation_numbers]
        looked_at = {name for look in looks for name in look.mentioned(self.given)}

        def drawn(action: Action) -> list[str]:
            used = looked_at.union(action.mentioned(self.given))
            kept = [] if action is self.actions[0] else self.lasting_names
            return [name for name in self.given if name in used and name not in kept]

        return [[] if action.is_observation else drawn(action) for action in self.actions]

    @cached_property
    def conditions(self) -> list[str]:
        """The entries of the check's own `holds`, however it was written."""
        return [
            text for text in ([self.holds] if isinstance(self.holds, str) else self.holds) if text
        ]

    @cached_property
    def all_conditions(self) -> list[tuple[tuple[str | int, ...], str]]:
        """The key and text of every `holds`, also those of single steps."""
        own = [((*action.key, "holds"), action.holds) for action in self.actions if action.holds]
        return [*own, *((("holds", n), text) for n, text in enumerate(self.conditions))]

    @cached_property
    def sees(self) -> set[str]:
        """The names that the conditions use."""
        return {name for names in self._names_by_condition.values() for name in names}

    def judges_errors(self, action: Action) -> bool:
        """Whether a condition decides what the action may raise, instead of the reference."""
        own = [] if action.is_observation else self.conditions
        return any(
            "error" in self.uses(holds) for holds in ([action.holds] if action.holds else own)
        )

    def uses(self, holds: str) -> list[str]:
        """The names that one of the conditions uses."""
        return self._names_by_condition[holds]

    @cached_property
    def _names_by_condition(self) -> dict[str, list[str]]:
        return {text: expression_names(text) for _, text in self.all_conditions}

    def validate(self) -> None:
        super().validate()
        Tolerance.of(self.tolerance).validate()
        validate_fields(self.fields)
        for name in self.given:
            if name == IT or (name in SEEN_BY_HOLDS and self.all_conditions):
                cause = f"A given value hides this check's `{name}`."
                raise Mistake(cause, "Rename the given one.", key=("given", name))
        if not any(self.actions[number].mentioned([IT]) for number in self.step_numbers):
            fix = f"Call it `{IT}`, as in `{IT}.pop()`."
            raise Mistake("No step uses the object.", fix, key=("steps",))
        for key, text in self.all_conditions:
            validate_condition(text, [*self.given, *SEEN_BY_HOLDS], *key)
        for action, drawn in zip(self.actions, self.drawn_names, strict=True):
            if action.holds:
                known = [*drawn, *self.lasting_names, *action.mentioned(self.given)]
                self._require_values(action.holds, known, (*action.key, "holds"))

    def _require_values(self, holds: str, known: list[str], key: tuple[str | int, ...]) -> None:
        for name in expression_names(holds, known):
            if name in self.given:
                cause = f"`{name}` has no value at this step."
                raise Mistake(
                    cause, "Use only the given names of the step or of `object`.", key=key
                )
