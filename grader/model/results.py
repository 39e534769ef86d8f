"""What grading found, as plain data. Every report is a rendering of these."""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from grader.model.errors import Fault
from grader.model.records import stored

Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]
VISIBILITIES: tuple[Visibility, ...] = ("visible", "after_due_date", "after_published", "hidden")
_DECIMALS = 4


def total(points: Iterable[float]) -> float:
    """The one place where points are rounded."""
    return round(math.fsum(points), _DECIMALS) or 0.0  # never -0.0


def shares(points: float, weights: Sequence[float]) -> list[float]:
    """Split points by weight so that the parts add up exactly."""
    whole = math.fsum(weights) or 1
    marks = [total([points * math.fsum(weights[:n]) / whole]) for n in range(len(weights) + 1)]
    return [total([marks[n + 1], -marks[n]]) for n in range(len(weights))]


def points_text(points: float) -> str:
    """Points as people write them, with no trailing zeros."""
    return f"{points:.{_DECIMALS}f}".rstrip("0").rstrip(".")


def fingerprint(*parts: object) -> str:
    """A short hash of plain data. It ignores memory addresses, which differ from run to run."""
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", ascii(parts))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


FailureKind = Literal[
    "wrong",  # the code ran, and did something else than was asked
    "raised",
    "syntax",
    "stopped",  # by a limit or a crash, so another try would be slow
    "missing",  # a file or a name
    "untrue",  # a condition
    "untestable",  # a condition raised on the student's value
    "gated",  # not run, since an earlier check had to pass first
    "partial",  # a test passed, but chose to give only part of its points
]


@stored("frame")
@dataclass(frozen=True)
class Frame:
    """A line of the student's that was running."""

    file: str
    line: int
    function: str = ""  # empty at the top level
    source: str = ""
    recurs: bool = False
    effect: str = ""  # in a trace, the variables that it changed, or what it returned


@stored("failure")
@dataclass(frozen=True)
class Failure:
    """One thing that a student's code did wrong.

    The texts are only ever shown, or compared whole. Code that acts on a failure reads the data.
    """

    summary: str
    general: str = ""  # the summary, if some of it differs between students with the same mistake
    call: str = ""
    expected: str = ""
    got: str = ""
    mark: int | None = None  # the column in `got` where it departs from `expected`
    detail: str = ""
    picture: str = ""
    printed: str = ""
    session: str = ""  # a program's run, as it looks in a terminal

    kind: FailureKind = "wrong"
    exception: str = ""  # its class's name
    limit: str = ""  # which one stopped the code
    frames: list[Frame] = field(default_factory=list)  # the innermost last
    steps: list[Frame] = field(default_factory=list)  # a trace of the call, line by line
    names: list[str] = field(default_factory=list)  # in the student's code or the call, at issue
    # The expected picture and then the student's, each as a `data:` URL.
    images: list[str] = field(default_factory=list)
    condition: str = ""
    case: int | None = None
    version_dependent: bool = False  # a newer Python may have the syntax or the name that it lacks
    # The name that a check needs, if the code doesn't define that name.
    undefined: str = field(default="", repr=False, compare=False)
    # A `fingerprint` of all that the code gave, since the texts may show only a part of that.
    whole_result: str = field(default="", repr=False, compare=False)
    # Only in the kit: a plain script that repeats the case, if one can.
    replay: str = field(default="", repr=False, compare=False)
    # Only in the kit: what the code does on ordinary inputs, if this failure's input is empty.
    aside: str = field(default="", repr=False, compare=False)

    @property
    def stopped(self) -> bool:
        """Whether a limit or a crash ended the code."""
        return self.kind == "stopped"

    @property
    def partial(self) -> bool:
        """Whether a test passed, but gave only part of its points."""
        return self.kind == "partial"

    @property
    def headline(self) -> str:
        """The summary as it is for everyone who made this mistake."""
        return self.general or self.summary

    def result_key(self) -> str:
        """A hash that is equal only for the same result, whichever code gave that result."""
        if self.stopped:  # there is no result, and the timings and the output so far vary
            return fingerprint(self.headline, self.call, self.limit)
        texts = self.summary, self.call, self.expected, self.got, self.detail, self.picture
        return fingerprint(texts, self.printed, self.session, self.images, self.whole_result)


class Failed(Exception):
    """Ends a check with a failure."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.summary)
        self.failure = failure


@stored("standing")
@dataclass(frozen=True)
class Standing:
    """A submission's value in one column of the leaderboard."""

    name: str
    value: float | str
    order: Literal["asc", "desc"] = "desc"


@stored("outcome")
@dataclass(frozen=True)
class Outcome:
    """One test in the report: a check, or a test of a pytest file."""

    name: str
    check: str
    max_score: float
    visibility: Visibility
    score: float = 0
    failures: list[Failure] = field(default_factory=list)
    part: str = ""
    number: str = ""
    hint: str = ""
    image: str = ""  # a PNG in Base64, of a figure that staff mark by eye
    standings: list[Standing] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        """Whether nothing failed. A bonus or a deduction may still change the score."""
        return not self.failures


@stored("rubric entry")
@dataclass(frozen=True)
class RubricEntry:
    """Something that a marker may find in an answer, and the points that it adds or takes off."""

    name: str
    """What the marker found. Students see this text in their feedback."""
    points: float = field(metadata={"ge": -1_000_000, "le": 1_000_000})
    """The points that this entry adds. A negative number takes points off."""


@stored("staff mark")
@dataclass(frozen=True)
class StaffMark:
    """Points that staff give by reading. They are kept out of the automatic total."""

    name: str
    """The name of this item on the marking page and in reports."""
    points: float = field(metadata={"ge": 0, "le": 1_000_000})
    """The most points that a marker can give for this item."""
    bonus: bool = False
    """With `true`, the points are extra credit, and don't raise the assignment's maximum."""
    answer: str = ""
    """The part of the submission that the marker sees: a file, a function or a notebook's cell."""
    rubric: list[RubricEntry] = field(default_factory=list)
    """The entries that a marker can apply to an answer. Markers may add more entries as they go."""


@stored("result")
@dataclass(frozen=True)
class Result:
    """What one submission earned, check by check."""

    title: str
    outcomes: list[Outcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    marked_by_staff: list[StaffMark] = field(default_factory=list)
    late_percent: float = 0
    fault: str = ""  # grading broke: there is no score, and this says why
    sandbox: str = ""  # the method of the one that graded it

    def without_fault(self) -> Result:
        """This result. Raises a Fault if grading broke, so that nobody takes that for a score."""
        if self.fault:
            raise Fault(self.fault)
        return self

    @property
    def score(self) -> float:
        """Bonuses can take it above `max_score`, and deductions below zero."""
        earned = total(outcome.score for outcome in self.outcomes)
        if earned < 0:  # a penalty would raise it
            return earned
        return total([earned * (100 - self.late_percent) / 100])

    @property
    def max_score(self) -> float:
        """The points that the checks are worth together."""
        return total(outcome.max_score for outcome in self.outcomes)
