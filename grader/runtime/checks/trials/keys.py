"""`TrialKeys`: the spec keys that `call`, `object` and `examples` checks share, and their hooks.

The fields are the keys. The methods are what the trial runner, the judge and the recorder ask of a
check, and each kind overrides some. For `call: double(n)`, `actions` is the one line `double(n)`,
and `steps_of` turns a stored input into a step with a value for `n`.

A *condition* is an expression of staff's under `holds`. A *player* is a function of staff's that
types the input. An *observation* is a step that only looks at an object, such as `len(it)`.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

from grader.model.errors import Mistake
from grader.runtime.checks.base import Check
from grader.runtime.checks.common.conditions import Condition
from grader.runtime.checks.common.expressions import names_in, parse
from grader.runtime.checks.common.input_files import FilesKey, validate_files
from grader.runtime.checks.trials.records import Action, Recording, Step, Trial
from grader.runtime.compare.matching import EXACT, Match, Matching
from grader.runtime.compare.tolerance import Aspect, Tolerance
from grader.runtime.session.staff_code import StaffCode

Key = tuple[str | int, ...]
"""The path to a value in the spec, such as `("holds", 0)`."""


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class TrialKeys(Check):
    """A check that takes steps in the sandbox, and compares each with what is expected."""

    mode: ClassVar[Literal["call", "series", "transcript"]]
    """How the worker runs the actions. See `grader.worker.run.trials`."""

    subject: ClassVar[str] = "The call"
    """What a message calls the step that failed."""

    result_subject: ClassVar[str] = "The result"

    seen_by_holds: ClassVar[tuple[str, ...]] = ()
    """The names through which a condition sees what the student's code did."""

    expression_keys: ClassVar[tuple[str, ...]] = ("stdin",)

    stdin: str = ""
    """What is typed when the student's code calls `input()`. Give a Python expression for a text or
    for a list of lines."""
    tolerance: float | Tolerance | None = None
    """How far a float may be from the expected value. Give a relative error, such as `0.001`, or a
    mapping with `relative` and `absolute`."""
    ignore: list[Aspect] = field(default_factory=list)
    """The differences that don't count when tables or arrays are compared. For a chart,
    `row_order` lets the categories, such as named bars, stand in any order."""
    same_dtype: bool = False
    """With `true`, an array or a table must have the same dtypes as the reference's."""
    fields: dict[str, list[str]] = field(default_factory=dict)
    """The attributes by which objects of the student's own classes are compared. Each entry is a
    class with a list, such as `Point: [x, y]`."""
    match: Match = "exact"
    """How printed text is compared. `exact` asks for the same lines, `words` for the same words and
    numbers in order, and `numbers` only for the same numbers in order."""
    files: FilesKey = field(default_factory=dict)
    """The files to create before the student's code runs. Each entry is a file's name with a Python
    expression for its content."""

    @cached_property
    def actions(self) -> list[Action]:
        """The check's lines of Python. A step names one by its number in this list."""
        raise NotImplementedError

    def steps_of(self, case: str) -> list[list[Step]]:
        """The steps of each trial that one stored input stands for."""
        raise NotImplementedError

    def shown(self, trial: Trial, staff: StaffCode, named: Collection[str] = ()) -> str:
        """The trial as Python that a student can type. The `named` values keep their names."""
        raise NotImplementedError

    def conditions_after(self, action: Action, has_raised: bool) -> list[Condition]:
        """The check's conditions that are tested once a step and its observations are done."""
        return []

    def is_compared(self, action: Action) -> bool:
        """Whether the action's result must equal the expected one, and is not left to `holds`."""
        return True

    def judges_errors(self, action: Action) -> bool:
        """Whether a condition, and not the reference, decides what the action may raise."""
        return False

    def is_right_exception(self, expected: str, names: Collection[str]) -> bool:
        """Whether an exception is accepted. `names` has the names of its class and its bases."""
        return expected in names

    @property
    def player_call(self) -> str:
        """The expression that types the input, if the check has a player."""
        return ""

    def is_lost_by_an_error(self) -> bool:
        """Whether any exception loses all the points, so that the worker need not go on."""
        return False

    def trusted_texts(self) -> list[tuple[Key, str]]:
        """Each expression that is evaluated outside the sandbox while grading, with its key."""
        return []

    @cached_property
    def sees(self) -> set[str]:
        """Which of `seen_by_holds` the conditions use."""
        used = {name for _, text in self.trusted_texts() for name in names_in(text)}
        return used.intersection(self.seen_by_holds)

    @cached_property
    def matching(self) -> Matching:
        """How texts are compared. An exact text stays exact, whatever the result's `tolerance`."""
        tolerance = None if self.tolerance is None else Tolerance.of(self.tolerance)
        return EXACT if self.match == "exact" else Matching(self.match, tolerance)

    def trials(self, recording: Recording) -> list[Trial]:
        """The trials for all of the recording's inputs. A series may have been cut short."""
        if "trials" not in recording.cache:
            replies, files = iter(recording.replies), recording.files
            # A trial keeps only the steps that have expected replies. Before anything has been
            # recorded, `expected` is empty and the trial keeps all its steps.
            recording.cache["trials"] = [
                Trial(
                    steps[: len(expected) or None], expected, case, files[case] if files else None
                )
                for case, text in enumerate(recording.inputs)
                for steps in self.steps_of(text)
                for expected in [next(replies, [])]
            ]
        trials: list[Trial] = recording.cache["trials"]
        return trials

    def validate(self) -> None:
        super().validate()
        Tolerance.of(self.tolerance).validate()
        validate_files(self.files)
        parse(self.stdin or "None", "stdin")
        for label, names in self.fields.items():
            if not names or not all(name.isidentifier() for name in (label, *names)):
                cause = "This is not a class with the names of its attributes."
                raise Mistake(cause, "Write it like `Node: [value, next]`.", key=("fields", label))

    def names(self, prepared: Recording) -> list[str]:
        return prepared.names

    def has_predicates(self) -> bool:
        return bool(self.trusted_texts())
