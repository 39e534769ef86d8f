"""What every kind of check has and does."""

from __future__ import annotations

import importlib
import keyword
import math
import zlib
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from grader.model.errors import Mistake
from grader.model.results import Failure, Outcome, Visibility
from grader.runtime.checks.common.expressions import expression_names, parse
from grader.runtime.session.session import Session
from grader.runtime.session.staff_code import StaffCode

_FEWEST_TO_HOLD_BACK = 8
_HELD_BACK_STEP = 3
REFERENCE_SHARE = 0.2
"""Of a check's time, what the reference may use on the default number of cases."""


class FixedInput(str):
    """A stored input that staff wrote themselves. Unlike a drawn input, it is never left out."""


# An abstract base: skip generating `__init__`, `__repr__` and `__eq__`, to save import time.
@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Check:
    """The fields are the check's keys in the spec. Building adds only what `prepare` returns."""

    runs_submitted_code: ClassVar[bool] = True
    """False where the code is only read, or is replaced by the staff's."""

    only_reads_code: ClassVar[bool] = False
    """True where the check reads the code, so that it covers none of it."""

    expression_keys: ClassVar[tuple[str, ...]] = ()
    """The keys that hold a Python expression, where `[1, 2]` is Python's list and not YAML's.

    A key that is listed here or in `transcript_keys` must mean the same in every kind that has it.
    """

    transcript_keys: ClassVar[tuple[str, ...]] = ()
    """The keys that hold several lines, which YAML must not fold."""

    nonempty_keys: ClassVar[tuple[str, ...]] = ()
    """The keys that, left empty, would silently make another check than was meant."""

    packages: ClassVar[tuple[str, ...]] = ()
    """What has to be installed where the check runs, such as `pytest`."""

    recorder: ClassVar[str] = ""
    """The module of `grader.record` whose `record` function prepares this kind, if it has one."""

    name: str
    """The check's name in reports. No two checks of an assignment may have the same name."""
    points: float | None = field(default=None, metadata={"ge": 0, "le": 1_000_000})
    """What the check is worth. A student earns all the points or none, unless the check gives
    partial credit."""
    visibility: Visibility = "after_published"
    """When students see the check's result. Only `visible` checks are in the kit, so only those can
    be run before handing in. The default hides the result until grades are published."""
    timeout: float = field(default=5, metadata={"ge": 0.01, "le": 2400})
    """The CPU seconds that the student's code may use. The limit is for the whole check, except
    that it is for each run of a `program`, each test of a `pytest` file and each call of a `scaled`
    check."""
    hint: str = ""
    """Advice that is shown to a student who fails the check."""
    hints: dict[str, str] = field(default_factory=dict)
    """Advice for particular failures. The marking page saves these in `hints.yaml`, so you need not
    write this key."""
    gate: bool = False
    """With `true`, a student who fails this check gets no points for any later check. A gate must
    be at least as visible as the later checks."""
    part: str = ""
    cell: str = ""
    """For a notebook, the cell at which the check runs. Without this key, the check runs after the
    last cell."""

    def validate(self) -> None:
        """Raises a Mistake, with its key, for what the fields' types can't rule out."""
        if self.points is None:
            raise Mistake("This check has no `points`.", "Add `points: 1`, or another number.")

    def prepare(self, inputs: list[str], reference: Session) -> Any:
        """Returns plain data for `run`. Building then runs the check on the reference."""
        if not self.recorder:
            return None
        return importlib.import_module(self.recorder).record(self, inputs, reference)

    def run(self, prepared: Any, session: Session) -> list[Outcome]:
        """May raise `Failed`, which fails all of `unscored_outcomes`."""
        raise NotImplementedError

    def unscored_outcomes(self, prepared: Any) -> list[Outcome]:
        """The check's tests, with nothing earned."""
        points = self.points or 0
        return [
            Outcome(self.name, self.name, points, self.visibility, part=self.part, hint=self.hint)
        ]

    def names(self, prepared: Any) -> list[str]:
        """The names that the check looks up in the sandbox."""
        return []

    def asked_names(self) -> list[str]:
        """The names that its code may take from a submission, as known before it is prepared."""
        given = getattr(self, "given", ())
        texts = [getattr(self, key) for key in self.expression_keys if key != "stdin"]
        return [name for text in texts for name in expression_names(text, given)]

    def pinned_packages(self, prepared: Any) -> dict[str, str]:
        """The version of each of `packages` whose version can change a grade."""
        return {}

    def worker_modules(self) -> list[str]:
        """The worker's modules that are slow to import, and that each of the check's jobs needs."""
        return []

    def scripts(self) -> list[str]:
        """The submitted files that the check runs as programs."""
        return []

    def student_test_files(self) -> list[str]:
        """The submitted files that hold the student's own tests."""
        return []

    def has_predicates(self) -> bool:
        """Whether staff's code gets a student's value in the process that grades."""
        return False

    def has_chance(self) -> bool:
        """Whether right answers differ from run to run, so that one value says little."""
        return False

    def for_kit(self, prepared: Any) -> Check | None:
        """The check as students get it, or None if they don't."""
        return self if self.visibility == "visible" else None

    def kit_share(self, prepared: Any) -> Any:
        """What the kit gets of the prepared data: all but the inputs that grading holds back."""
        return prepared

    def kit_files(self, prepared: Any) -> list[str]:
        """The files of the assignment's folder that the check needs in the kit."""
        return []

    def verdict(self, failures: list[Failure], earned: float = 0) -> list[Outcome]:
        """The one outcome of the check: all its points, or with failures what was `earned`."""
        (blank,) = Check.unscored_outcomes(self, None)
        return [replace(blank, score=earned if failures else blank.max_score, failures=failures)]


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Generated(Check):
    """A check that runs on drawn inputs. A failure's `case` says on which."""

    given: dict[str, str] = field(default_factory=dict)
    """The check's inputs. Each entry is a name with a Hypothesis strategy that generates its
    values, such as `n: integers(0, 100)`. A strategy may use the names above it."""
    cases: int = 300
    """How many different inputs to generate from `given`."""
    also: list[dict[str, str]] = field(default_factory=list)
    """Inputs of your own, which are tried as well as the generated inputs. Each entry gives a
    Python expression for every name in `given`, so a string needs two pairs of quotes: `word:
    "'abc'"`."""
    credit: Literal["all", "share"] = "all"
    """With `all`, every input must pass to earn the points. With `share`, the points follow the
    share of the inputs that pass."""

    def validate(self) -> None:
        super().validate()
        for name, strategy in self.given.items():
            if not name.isidentifier() or keyword.iskeyword(name) or name in ("result", "expected"):
                raise Mistake(
                    f"`{name}` can't be the name of a given value.",
                    "Use a Python name other than `result` and `expected`.",
                    key=("given", name),
                )
            parse(strategy, "given", name)
        for index, case in enumerate(self.also):
            if case.keys() != self.given.keys():
                raise Mistake(
                    "This input doesn't have the names that `given` has.",
                    f"Give an expression for each of: {', '.join(self.given)}.",
                    key=("also", index),
                )
            for name, value in case.items():
                parse(value, "also", index, name)
        if not 0 < self.cases <= 100_000:
            raise Mistake("`cases` is out of range.", "Use 1 to 100000.", key=("cases",))

    def for_kit(self, prepared: Any) -> Check | None:
        if self.visibility != "visible":
            return None
        return replace(self, given=dict.fromkeys(self.given, ""), also=[])

    def draws_inputs(self) -> bool:
        """Whether it has any, which `cases.lock` then keeps."""
        return bool(self.given)

    def shown_input(self, case: str, staff: StaffCode, room: int) -> str:
        """An input on one line, with each value cut short at about `room` characters."""
        from grader.runtime.compare.display import display

        pairs = zip(self.given, staff.inputs(case), strict=True)
        return ", ".join(f"{name}={display(value, room)}" for name, value in pairs)

    def inputs(self, prepared: Any) -> list[str]:
        """The inputs that the check was prepared with."""
        inputs: list[str] = prepared.inputs
        return inputs

    def affordable(self, inputs: list[str], reference: Session) -> int:
        """How many of these inputs the reference gets through in `REFERENCE_SHARE` of the time."""
        return len(inputs)

    def prepare_further(self, built: Any, inputs: list[str], reference: Session) -> Any:
        """Prepares other inputs, to be judged as those are for which `built` was prepared."""
        if not self.recorder:
            return self.prepare(inputs, reference)
        return importlib.import_module(self.recorder).record_further(self, built, inputs, reference)

    def earned(self, points: float, passed: int, count: int) -> float:
        """What is left of some points if only `passed` of `count` inputs pass.

        A share is rounded down to a hundredth, so that a failure never rounds up to full marks.
        """
        if passed == count:
            return points
        return (
            math.floor(100 * points * passed / count + 1e-9) / 100 if self.credit == "share" else 0
        )

    def kit_cases(self, count: int) -> list[int]:
        """Which of that many inputs, smallest first, go into the kit.

        The others catch a table of answers that was copied from it. They are among the larger
        half, so that wrong code mostly fails on the same input in the kit and on Gradescope.
        """
        if count < _FEWEST_TO_HOLD_BACK:
            return list(range(count))
        held_back = range(count - 1, count // 2, -_HELD_BACK_STEP)
        return [case for case in range(count) if case not in held_back]

    def seed(self, case: str, repeat: int = 0) -> int:
        """For `random`. It depends on the input and not on its place, which may change."""
        return zlib.crc32(f"{repeat} {case}".encode())
