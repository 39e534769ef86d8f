"""What a suite stores of a program: its runs, and what the reference does on each."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from grader.model.records import stored
from grader.runtime.checks.common.input_files import InputFiles
from grader.runtime.checks.programs.dialogue import outline
from grader.runtime.compare.lines import lines_of
from grader.runtime.compare.written import Written


@stored("telling prompt")
@dataclass(frozen=True)
class Telling:
    """A prompt of the reference's that says something which depends on the input."""

    line: int  # how many lines of the input had been read
    prompt: str
    says: list[str]
    never_says: list[list[str]] = field(default_factory=list)  # what it says on other inputs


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
    output: str  # less the prompts
    status: int
    case: int | None  # which of the drawn inputs it is; None for a fixed run
    writes_between_reads: bool = False  # on one line, as with `print(n, end=" ")`
    prompted: list[int] = field(default_factory=list)  # the lines of input that it asks for
    tellings: list[Telling] = field(default_factory=list)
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
    prompts: list[str] = field(default_factory=list)  # those that depend on no input
    noise: float = 0  # the `noise_level` of its floats
    outputs: list[str] = field(default_factory=list)  # its files, where they aren't compared
    origins: dict[str, str] = field(default_factory=dict)  # of the names in `holds` and `player`
    asserting: list[str] = field(default_factory=list)  # those of them that only assert

    @cached_property
    def changed_files(self) -> set[str]:
        """The files that any run writes, changes or removes."""
        return {name for recorded in self.runs for name in recorded.written}.union(self.outputs)

    @cached_property
    def output_outlines(self) -> set[str]:
        """The `outline` of each line that any run prints."""
        return {outline(line) for one in self.runs for line in lines_of(one.output)}

    @cached_property
    def message_lines(self) -> set[str]:
        """Each line that any run writes to standard error."""
        return {line for one in self.runs for line in lines_of(one.messages)} - {""}
