"""The data types of the `call`, `object` and `examples` checks.

For `call: double(n)`, the `Action` is `double(n)`, and a `Step` is that action with n = 3. A
`Trial` is a list of steps with the reply expected of each, here `{"value":6}`. A `Rule` says what
is judged of an action. Building stores a check's inputs, rules and expected replies as a
`Recording`, from which grading makes the trials again.
"""

from __future__ import annotations

import binascii
import json
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

from grader.model import records
from grader.model.records import Files, stored
from grader.runtime.checks.common.comparisons import Split
from grader.runtime.checks.common.input_files import InputFiles
from grader.runtime.compare.tolerance import Leeway

FIRST = 0
"""The number of a check's first action. A step that takes it starts with fresh variables."""

Draws = Literal["", "result", "aside"]
"""Whether a figure that a step draws is sent back: as the step's result, or beside the result."""


class Action(NamedTuple):
    """One line of Python from the spec, such as `it.push(item)`."""

    key: tuple[str | int, ...]  # where the spec has it
    source: str
    names: list[str]  # the given names that get a new value just before it runs
    holds: str = ""  # a condition that replaces comparing this action's result

    @property
    def is_observation(self) -> bool:
        """Whether it only looks at an object, after each of the other steps."""
        return self.key[0] == "observe"


class Step(NamedTuple):
    """An action with values for its names."""

    instance: int  # which set of variables it uses; a series may take turns on two objects
    action: int
    values: str = "[]"  # JSON, with an encoded value for each of the action's names
    seed: int = 0  # for `random`; it is set whenever a step starts with fresh variables


class Trial(NamedTuple):
    """Steps in order, with what is expected of each."""

    steps: list[Step]
    expected: list[str]  # see `expectation`; empty until the reference has been recorded
    case: int = 0  # the number of the input that the trial was made from
    files: InputFiles | None = None  # laid in the folder before the first step

    def only(self, places: Iterable[int]) -> Trial:
        """The trial with just the steps at these places."""
        kept = list(places)
        steps, expected = [self.steps[n] for n in kept], [self.expected[n] for n in kept]
        return self._replace(steps=steps, expected=expected)

    def up_to(self, count: int) -> Trial:
        """The trial with just its first `count` steps."""
        return self._replace(steps=self.steps[:count], expected=self.expected[:count])


@stored("rule")
@dataclass(frozen=True)
class Rule:
    """What is judged of each step that takes one action."""

    has_result: bool = True
    by_repr: bool = False  # the result's `repr` is compared, and otherwise its value if it has one
    prints: bool = False
    writes: bool = False
    watched: list[str] = field(default_factory=list)  # given values that come back after the step
    changes: list[str] = field(default_factory=list)  # watched, and must be like the reference's
    kept: list[str] = field(default_factory=list)  # watched, and must be as they were before
    draws: Draws = ""
    # Set for a comparison such as `f(n) == 0`, if only `f(n)` is to run in the sandbox.
    split: Split | None = None
    returns_input: bool = False  # the result must equal the last given value, as in a roundtrip
    leeway: Leeway = field(default_factory=Leeway)


@stored("trials")
@dataclass(frozen=True)
class Recording:
    """A check's inputs, the reference's replies to them, and the rules for judging a student's."""

    inputs: list[str]
    rules: list[Rule]  # one for each action
    names: list[str]  # that the actions take from the student's code or from drivers
    replies: list[list[str]] = field(default_factory=list)  # `Trial.expected` of each trial
    files: list[InputFiles] = field(default_factory=list)  # for each input, if the check has files
    stdin: list[str] = field(default_factory=list)  # for each input, if the check has `stdin`
    origins: dict[str, str] = field(default_factory=dict)  # the module of each name in conditions
    asserting: list[str] = field(default_factory=list)  # the predicates that only assert
    picture: str = ""  # an expression that draws a failing input as text
    # The comparisons in staff's code that a student's object may not decide with its own `__eq__`.
    guarded: list[str] = field(default_factory=list)
    skipped: int = 0  # how many inputs were left out as refused or disputed

    # Only an `object` check sets the rest.
    exceptions: list[str] = field(default_factory=list)  # the names of those the reference raises
    shares_state: bool = False  # the reference's objects do, so each trial needs a new process
    observing_changes: bool = False  # looking at the object changes it, so every look matters
    states: list[list[int]] = field(default_factory=list)  # a number for the state after each step
    # Ungraded series from which a kit, which has no reference, picks a short failure to show.
    short_series: list[list[Any]] = field(default_factory=list)
    reference: Files = field(default_factory=dict)  # for shrinking; a kit doesn't have it

    @cached_property
    def cache(self) -> dict[Any, Any]:
        """Holds what is worked out for one submission and also serves the next."""
        return {}


compact: Callable[[Any], str] = json.JSONEncoder(separators=(",", ":")).encode
"""Gives JSON exactly as the worker writes it."""


def expectation(reply: str, leeway: Leeway | None = None) -> str:
    """What is stored for one step: the reference's reply and, after a tab, the step's own leeway.

    The leeway is packed, so that only an answer that differs from the reply pays for reading it.
    """
    if leeway is None:
        return reply
    packed = zlib.compress(records.dumps(leeway).encode(), 1)
    return f"{reply}\t{binascii.b2a_base64(packed, newline=False).decode()}"


def reply_of(expected: str) -> str:
    """The reference's reply in an `expectation`."""
    return expected.partition("\t")[0]


@lru_cache(maxsize=8)
def leeway_of(expected: str) -> Leeway | None:
    """The step's own leeway in an `expectation`, if it has one."""
    packed = expected.partition("\t")[2]
    return records.loads(zlib.decompress(binascii.a2b_base64(packed))) if packed else None
