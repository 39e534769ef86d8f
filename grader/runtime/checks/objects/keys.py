"""The spec keys of an `object` check, their validation, and the actions that they stand for.

    object: Stack()
    given: {item: integers()}
    steps: [it.push(item), it.pop()]
    observe: [len(it)]

A series *makes* the object as `it`, and then takes randomly drawn steps. After each step come all
the *observations*, which only look at the object. `ObjectCheck` in `check.py` derives from
`ObjectKeys`. Methods without a docstring are hooks that `trials/keys.py` describes.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

from grader.model.edits import Rival
from grader.model.errors import Mistake
from grader.model.records import stored
from grader.runtime.checks.common.conditions import Condition
from grader.runtime.checks.common.expressions import UNREADABLE, names_in, parse
from grader.runtime.checks.objects.series import IT, series_of
from grader.runtime.checks.trials.drawn import DrawnTrials
from grader.runtime.checks.trials.records import FIRST, Action, Step

# Besides an expression, a step may be one of these statements, such as `it[key] = value`.
_STATEMENTS = (ast.Assign, ast.AugAssign, ast.Delete)
# A condition that uses one of these variables is not tested on the step that makes the object.
_NOT_KNOWN_AT_MAKING = {"result", "expected", "before"}


@stored("judged step")
@dataclass(frozen=True)
class JudgedStep:
    """A step or an observation whose result need not equal the reference's."""

    call: str
    """The step or observation to run, as a Python expression about the object `it`."""
    holds: str
    """A Python expression that must be true of this step's `result`, which replaces the comparison
    with the reference."""


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class ObjectKeys(DrawnTrials):
    """An `object` check as the spec gives it."""

    mode: ClassVar[Literal["series"]] = "series"
    subject: ClassVar[str] = "The last line"
    result_subject: ClassVar[str] = "The result of the last line"
    counted_as: ClassVar[tuple[str, str]] = ("series", "series")
    recorder: ClassVar[str] = "grader.record.objects"
    seen_by_holds: ClassVar[tuple[str, ...]] = (
        *("result", "expected", "error", "printed", "observed", "before", "step", "history"),
    )
    expression_keys: ClassVar[tuple[str, ...]] = ("object", "stdin")
    nonempty_keys: ClassVar[tuple[str, ...]] = ("object", "steps", "holds", "files")

    object: str
    """The Python expression that makes the object to test, such as `Stack()`. Steps and
    observations call that object `it`."""
    steps: list[str | JudgedStep]
    """The operations to try on the object, such as `it.push(item)`. They are run in generated
    sequences, and each result is compared with the reference's."""
    observe: list[str | JudgedStep] = field(default_factory=list)
    """Python expressions, such as `len(it)`, that are compared with the reference's after the
    object is made and after every step."""
    any_exception: bool = False
    """With `true`, an exception of any type is right wherever the reference raises an exception."""
    skip_refused: bool = False
    """With `true`, a generated sequence ends before the first step at which the reference raises an
    exception."""
    skip_disputed: list[Rival] = field(default_factory=list)
    """Edits that would leave the reference just as right. A generated sequence ends before the
    first step at which an edit changes the result."""
    cases: int = 150
    """How many sequences of steps to generate."""

    @cached_property
    def actions(self) -> list[Action]:
        """Making the object, then the steps, then the observations."""
        looks = [_action(look, "observe", n) for n, look in enumerate(self.observe)]
        making = Action(("object",), f"{IT} = {ast.unparse(parse(self.object, 'object'))}", [])
        # An observation gets no values of its own, so each step also gets those that observations
        # use.
        looked_at = {name for look in looks for name in self._given_in(look)}

        def with_names(action: Action, fixed: Collection[str]) -> Action:
            used = looked_at.union(self._given_in(action)).difference(fixed)
            return action._replace(names=[name for name in self.given if name in used])

        steps = [_action(step, "steps", n) for n, step in enumerate(self.steps)]
        lasting = self._given_in(making)
        return [with_names(making, ()), *(with_names(step, lasting) for step in steps), *looks]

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
        return self._given_in(self.actions[FIRST])

    def with_observations(self, series: Iterable[Step]) -> list[Step]:
        """The steps, each followed by the check's observations of its object."""
        return [
            each
            for step in series
            for each in (step, *(Step(step.instance, look) for look in self.observation_numbers))
        ]

    def steps_of(self, case: str) -> list[list[Step]]:
        return [self.with_observations(series_of(case, turn)) for turn in range(self.repeat)]

    def conditions_after(self, action: Action, has_raised: bool) -> list[Condition]:
        """The conditions for which this step has all the values."""
        unknown = self.given.keys() - {*action.names, *self.actions[FIRST].names}
        if action is self.actions[FIRST]:
            unknown |= _NOT_KNOWN_AT_MAKING
        return [each for each in self.conditions if unknown.isdisjoint(names_in(each.holds))]

    def judges_errors(self, action: Action) -> bool:
        general = [] if action.is_observation else [each.holds for each in self.conditions]
        texts = [action.holds] if action.holds else general
        return any("error" in names_in(text) for text in texts)

    def is_right_exception(self, expected: str, names: Collection[str]) -> bool:
        return self.any_exception or expected in names

    def draws_inputs(self) -> bool:
        return True

    def validate(self) -> None:
        super().validate()
        for name in self.given:
            if name == IT or (name in self.seen_by_holds and self.trusted_texts()):
                cause = f"A given value hides this check's `{name}`."
                raise Mistake(cause, "Rename the given one.", key=("given", name))
        if not any(IT in _names(self.actions[number]) for number in self.step_numbers):
            fix = f"Call it `{IT}`, as in `{IT}.pop()`."
            raise Mistake("No step uses the object.", fix, key=("steps",))
        for action in self.actions:
            known = {*action.names, *self.lasting_names, *_names(action)}
            for name in sorted(names_in(action.holds or "None") & self.given.keys() - known):
                fix = "Use only the given names of the step or of `object`."
                raise Mistake(
                    f"`{name}` has no value at this step.", fix, key=(*action.key, "holds")
                )

    def _given_in(self, action: Action) -> list[str]:
        return [name for name in self.given if name in _names(action)]


def _action(entry: str | JudgedStep, *key: str | int) -> Action:
    """The action for an entry of `steps` or `observe`. Raises a Mistake if it isn't Python."""
    text, holds = (entry, "") if isinstance(entry, str) else (entry.call, entry.holds)
    try:
        body = ast.parse(text.strip()).body
    except UNREADABLE:
        body = []
    if len(body) > 1:
        raise Mistake("This is more than one statement.", "Make a step of each.", key=key)
    is_statement = key[0] == "steps" and body and isinstance(body[0], _STATEMENTS)
    return Action(key, ast.unparse(body[0] if is_statement else parse(text, *key)), [], holds)


def _names(action: Action) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(action.source)) if isinstance(node, ast.Name)}
