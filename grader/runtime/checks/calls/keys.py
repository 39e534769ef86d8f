"""A property's keys in the spec, and which of them go together."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from grader.model.edits import Edit
from grader.model.errors import Mistake
from grader.model.records import stored
from grader.runtime.checks.calls.cases import SEEN_BY_HOLDS, Cases, Effects
from grader.runtime.checks.calls.conditional import Conditional
from grader.runtime.checks.calls.conditions import validate_condition
from grader.runtime.checks.common.expressions import parse
from grader.runtime.checks.common.input_files import FilesKey, validate_files
from grader.runtime.checks.common.own_fields import validate_fields
from grader.runtime.checks.common.table_keys import TableKeys
from grader.runtime.compare.matching import EXACT, Match, Matching
from grader.runtime.compare.tolerance import Tolerance


@stored("rival")
@dataclass(frozen=True, kw_only=True)
class Rival(Edit):
    """A change to the reference that may be just as right."""


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class PropertyKeys(TableKeys, Conditional):
    """A property as the spec gives it."""

    expression_keys: ClassVar[tuple[str, ...]] = ("call",)
    nonempty_keys: ClassVar[tuple[str, ...]] = (
        "call",
        "roundtrip",
        "holds",
        "raises",
        "error_holds",
        "varies",
        "files",
    )

    call: str = ""
    roundtrip: list[str] = field(default_factory=list)
    """Functions applied in turn to the last given value."""
    raises: str = ""
    """The call must raise this exception wherever the reference does."""
    skip_refused: bool = False
    """Leaves out the drawn inputs on which the reference raises, is slow or breaks a tie."""
    skip_if: str = ""
    """With `skip_refused`, also those where this is true of the reference's result, `expected`."""
    skip_disputed: list[Rival] = field(default_factory=list)
    """With `skip_refused`, also those where one of these edits changes the reference's result."""
    error_holds: str = ""
    """What must be true of that exception, as `error`."""
    unchanged: bool | list[str] = False
    """Given values that the call must leave alone."""
    in_place: list[str] | None = None
    """Given values that are judged after the call, instead of the result."""
    prints: bool | None = None
    """Whether what the call prints must match the reference."""
    writes: bool | None = None
    """Whether the files that the call writes must match the reference's."""
    match: Match = "exact"
    """What counts of the text that the call prints and writes."""
    files: FilesKey = field(default_factory=dict)
    """An expression for each file that is laid in the folder for a call."""
    varies: bool | str = False
    """The repeats of an input must not all give one answer, or one value of this expression."""
    tolerance: float | Tolerance | None = None
    fields: dict[str, list[str]] = field(default_factory=dict)
    """For each of the student's own classes, the attributes by which its objects are compared."""
    picture: str = ""
    """An expression that draws a failing case as text."""
    show_figure: bool = False
    """The report has a picture of the figure that the call draws, to be marked by eye."""

    @cached_property
    def expression(self) -> str:
        """The call, which for a roundtrip is put together from its functions."""
        text = self.call or list(self.given)[-1]
        for function in self.roundtrip:
            text = f"{function}({text})"
        return text

    @cached_property
    def worked_on(self) -> list[str]:
        """The given names that are judged after the call, instead of the result."""
        return self.in_place or []

    @cached_property
    def kept(self) -> list[str]:
        """The given names that the call must leave alone."""
        if self.unchanged is True:
            return [name for name in self.given if name not in self.worked_on]
        return self.unchanged or []

    @cached_property
    def matching(self) -> Matching:
        """How texts are compared. An exact text is so whatever the result's `tolerance`."""
        tolerance = None if self.tolerance is None else Tolerance.of(self.tolerance)
        return EXACT if self.match == "exact" else Matching(self.match, tolerance)

    def effects(self, cases: Cases) -> Effects:
        """Those that are judged, whether the spec asks for it or building found that it must be."""
        return Effects(
            prints=bool(self.prints) or cases.implied.prints,
            changes=cases.implied.changes,
            writes=bool(self.writes) or cases.implied.writes,
        )

    def watched(self, cases: Cases) -> list[str]:
        """The given names whose values come back after the call."""
        names = {*self.kept, *self.worked_on, *cases.implied.changes}
        return [name for name in self.given if name in names]

    def validate(self) -> None:
        switch = {"true": True, "yes": True, "false": False, "no": False}
        object.__setattr__(self, "varies", switch.get(str(self.varies).lower(), self.varies))
        object.__setattr__(self, "raises", self.raises.strip().rpartition(".")[2])
        super().validate()
        Tolerance.of(self.tolerance).validate()
        validate_fields(self.fields)
        validate_files(self.files)
        for key, cause, fix in self._clashes():
            raise Mistake(cause, fix, key=(key,))
        parse(self.expression, "roundtrip" if self.roundtrip else "call")
        for place, text in self.trusted_texts(self.picture):
            if place[0] in ("holds", "error_holds"):
                validate_condition(text, [*self.given, *SEEN_BY_HOLDS], *place)
            else:
                parse(text, *place)

    def _clashes(self) -> Iterator[tuple[str, str, str]]:
        """The key, cause and fix of each setting that doesn't go with the others."""
        if self.call and self.roundtrip:
            yield "call", "A check can't have both `call` and `roundtrip`.", "Keep one."
        if self.roundtrip and not self.given:
            yield "roundtrip", "A roundtrip needs a value to start from.", "Add `given`."
        if self.raises and not self.raises.isidentifier():
            yield "raises", "This is not an exception's name.", "Write it like `ValueError`."
        if self.error_holds and not self.raises:
            yield "error_holds", "No exception is expected here.", "Name one under `raises`."
        for key in ("skip_if", "skip_disputed"):
            if getattr(self, key) and not self.skip_refused:
                yield key, "This adds to what `skip_refused` leaves out.", "Set that to `true`."
        if self.varies and self.repeat < 2:
            yield "varies", "One run can't vary.", "Add `repeat: 20`."
        if self.varies and not self.holds:
            cause = "A random answer can't be compared with the reference's."
            yield "varies", cause, "Say in `holds` what every answer must satisfy."
        for key, names in (("unchanged", self.kept), ("in_place", self.worked_on)):
            for name in names:
                if name not in self.given:
                    yield key, f"`{name}` is not given.", "Use a name in `given`."
        for key, name in (("in_place", "after"), ("error_holds", "error")):
            if getattr(self, key) and name in self.given:
                yield key, f"A given value hides this check's `{name}`.", "Rename the given one."

    def trusted_texts(self, picture: str) -> list[tuple[tuple[str | int, ...], str]]:
        """The key and text of each expression that runs outside the sandbox."""
        texts: list[tuple[tuple[str | int, ...], str]] = [
            (("holds", n), condition.holds) for n, condition in enumerate(self.conditions)
        ]
        texts += [(("varies",), self.varies if isinstance(self.varies, str) else "")]
        texts += [(("error_holds",), self.error_holds), (("picture",), picture)]
        return [(key, text) for key, text in texts if text]
