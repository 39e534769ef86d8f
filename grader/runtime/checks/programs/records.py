"""What a suite stores of a program: its runs, and what the reference does on each."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

from grader.model.records import stored
from grader.runtime.checks.common.input_files import InputFiles
from grader.runtime.compare.lines import lines_of
from grader.runtime.compare.written import Written
from grader.runtime.dialogue.output import ExpectedOutput


@stored("run")
@dataclass(frozen=True)
class Run:
    """The arguments, the input and the files of one run."""

    args: list[str] = field(default_factory=list)
    stdin: str = ""
    files: InputFiles = field(default_factory=dict)


@stored("recorded run")
@dataclass(frozen=True)
class Recorded:
    """What the reference does on one run, as far as it is asked of students."""

    run: Run
    output: ExpectedOutput
    status: int
    case: int | None  # which of the drawn inputs it is; None for a fixed run
    complains: bool = False  # whether it writes a message to standard error
    messages: str = ""  # the lines on standard error, if their wording counts
    written: Written = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)  # the other files that it changes
    ties: list[Recorded] = field(default_factory=list)  # also right, where rounding decides
    seen: str = "[]"  # a literal: the values that `holds` sees of the reference, under each reading


@stored("recorded runs")
@dataclass(frozen=True)
class Recordings:
    """The reference's runs, and what all of them together show."""

    inputs: list[str]
    runs: list[Recorded]
    noise: float = 0  # the `noise_level` of its floats
    outputs: list[str] = field(default_factory=list)  # the files that it writes, if uncompared
    origins: dict[str, str] = field(default_factory=dict)  # of the names in `holds` and `player`
    asserting: list[str] = field(default_factory=list)  # the predicates that only assert

    def with_cases(self, cases: list[int]) -> Recordings:
        """The recordings with the fixed runs, and just the drawn inputs that have these numbers."""
        places: dict[int | None, int | None] = {case: place for place, case in enumerate(cases)}
        places[None] = None
        return replace(
            self,
            inputs=[self.inputs[case] for case in cases],
            runs=[replace(run, case=places[run.case]) for run in self.runs if run.case in places],
        )

    @cached_property
    def changed_files(self) -> set[str]:
        """The files that any run writes, changes or removes."""
        return {name for recorded in self.runs for name in recorded.written}.union(self.outputs)

    @cached_property
    def message_lines(self) -> set[str]:
        """Each line that any run writes to standard error."""
        return {line for one in self.runs for line in lines_of(one.messages)} - {""}
