"""What a suite stores for a `program` check. `record/programs/` writes it, and grading reads it.

A `Run` says how to start the program, a `Recorded` adds what the reference did on that run, and
`Recordings` holds all of a check's runs. A *fixed* run is written out in the spec, and any other
run comes from a *drawn* (generated) input.
"""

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


@stored("fixed run")
@dataclass(frozen=True)
class FixedRun:
    """A run as the spec gives it. Its input is a text, or a list of lines."""

    args: list[str] = field(default_factory=list)
    """The command-line arguments of this run, as a list."""
    stdin: str | list[str] = ""
    """What is typed in this run, as plain text or as a list of lines."""
    files: InputFiles = field(default_factory=dict)
    """The files to create before this run. Each entry is a file's name with its content."""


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
    # Other endings that are just as right, since they only round differently.
    ties: list[Recorded] = field(default_factory=list)
    # The `repr` of a list of the variables that `holds` saw on the reference's run. The list has an
    # entry for each way of telling prompts from output.
    seen: str = "[]"
    figure: str = ""  # what it draws, as `Ending` has it


@stored("recorded runs")
@dataclass(frozen=True)
class Recordings:
    """The reference's runs, and what all of them together show."""

    inputs: list[str]
    runs: list[Recorded]
    # How much rounding error is forgiven in printed floats.
    noise: float = 0
    # The files that the reference writes, if the check doesn't compare with the reference.
    outputs: list[str] = field(default_factory=list)
    # The module that defines each name in `holds` and `player`.
    origins: dict[str, str] = field(default_factory=dict)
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
