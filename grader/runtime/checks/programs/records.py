"""What a suite stores of a program: its runs, and what the reference does on each."""

from __future__ import annotations

from dataclasses import dataclass, field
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
    complains: bool = False  # on standard error
    messages: str = ""  # there, if their words count
    written: Written = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)  # the other files that it changes
    ties: list[Recorded] = field(default_factory=list)  # with a tie rounded the other way


@stored("recorded runs")
@dataclass(frozen=True)
class Recordings:
    """The reference's runs, and what all of them together show."""

    inputs: list[str]
    runs: list[Recorded]
    noise: float = 0  # the `noise_level` of its floats
    outputs: list[str] = field(default_factory=list)  # its files, where they aren't compared
    origins: dict[str, str] = field(default_factory=dict)  # of the names in `holds` and `player`
    asserting: list[str] = field(default_factory=list)  # those of them that only assert

    @cached_property
    def changed_files(self) -> set[str]:
        """The files that any run writes, changes or removes."""
        return {name for recorded in self.runs for name in recorded.written}.union(self.outputs)

    @cached_property
    def message_lines(self) -> set[str]:
        """Each line that any run writes to standard error."""
        return {line for one in self.runs for line in lines_of(one.messages)} - {""}
