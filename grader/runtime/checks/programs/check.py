"""A program: run as a script on arguments and input, and compared by all that it does."""

from __future__ import annotations

import shlex
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.model.results import Failed, Outcome
from grader.runtime.checks.base import Generated
from grader.runtime.checks.common.expressions import compiled, parse, trusted_origins
from grader.runtime.checks.programs.dialogue import outline
from grader.runtime.checks.programs.prompts import Telling
from grader.runtime.checks.programs.running import Ending, execute
from grader.runtime.checks.programs.verdict import mismatch
from grader.runtime.compare.lines import lines_of
from grader.runtime.compare.written import Written
from grader.runtime.session.session import Session

_SHOWN_INPUT = 20


@stored("run")
@dataclass(frozen=True)
class Run:
    args: list[str] = field(default_factory=list)
    stdin: str = ""


@stored("recorded run")
@dataclass(frozen=True)
class Recorded:
    """What the reference does on one run, as far as it is asked of students."""

    run: Run
    output: str  # less the prompts
    status: int
    case: int | None
    writes_between_reads: bool = False  # on one line, as with `print(n, end=" ")`
    prompted: list[int] = field(default_factory=list)  # the lines of input that it asks for
    tellings: list[Telling] = field(default_factory=list)
    complains: bool = False  # on standard error
    messages: str = ""  # there, if their words count
    written: Written = field(default_factory=dict)
    ties: list[Recorded] = field(default_factory=list)  # with a tie rounded the other way


@stored("recorded runs")
@dataclass(frozen=True)
class Recordings:
    """The reference's runs, and what all of them together show."""

    inputs: list[str]
    runs: list[Recorded]
    prompts: list[str] = field(default_factory=list)  # those that depend on no input
    noise: float = 0  # the `noise_level` of its floats

    @cached_property
    def changed_files(self) -> set[str]:
        return {name for recorded in self.runs for name in recorded.written}

    @cached_property
    def output_outlines(self) -> set[str]:
        return {outline(line) for one in self.runs for line in lines_of(one.output)}

    @cached_property
    def message_outlines(self) -> set[str]:
        return {outline(line) for one in self.runs for line in lines_of(one.messages)} - {""}


@stored("check:program")
@dataclass(frozen=True, kw_only=True)
class Program(Generated):
    """A check that runs a submitted file as a script."""

    expression_keys: ClassVar[tuple[str, ...]] = ("args", "stdin")

    program: str
    """The submitted file to run."""
    args: str = ""
    """An expression for the list of arguments."""
    stdin: str = ""
    """An expression for the input: a text, or a list of lines."""
    runs: list[Run] = field(default_factory=list)
    """Fixed runs, with literal `args` and `stdin`."""
    cases: int = 50
    stderr: Literal["exact", "any", "ignore"] = "exact"
    """Where the reference writes a message to standard error: the same, any, or none is needed."""
    ignore_files: list[str] = field(default_factory=list)
    """Patterns for files that the reference writes, and that students needn't."""

    def validate(self) -> None:
        super().validate()
        for key, text in (("args", self.args), ("stdin", self.stdin)):
            if text:
                parse(text, key)
        if self.given and not (self.args or self.stdin):
            fix = "Add `args` or `stdin`, with an expression that uses them."
            raise Mistake("The given values don't reach the program.", fix, key=("given",))

    def for_kit(self, prepared: Any) -> Any:
        check = super().for_kit(prepared)
        return check and replace(check, args="", stdin="")  # type: ignore[call-arg]

    def kit_share(self, prepared: Recordings) -> Recordings:
        kept = self.kit_cases(len(prepared.inputs))
        places: dict[int | None, int | None] = {case: place for place, case in enumerate(kept)}
        places[None] = None  # the fixed runs
        return replace(
            prepared,
            inputs=[prepared.inputs[case] for case in kept],
            runs=[replace(r, case=places[r.case]) for r in prepared.runs if r.case in places],
        )

    def prepare(self, inputs: list[str], reference: Session) -> Recordings:
        recorder, recordings = self._recorded(inputs, reference)
        recorder.refuse_accidents(recordings)
        return recordings

    def prepare_further(
        self, built: Recordings, inputs: list[str], reference: Session
    ) -> Recordings:
        return self._recorded(inputs, reference)[1]

    def scripts(self) -> list[str]:
        return [self.program]

    def _recorded(self, inputs: list[str], reference: Session) -> tuple[Any, Recordings]:
        from grader.runtime.checks.programs.recording import Recorder  # grading doesn't need it

        if self.program not in reference.files:
            fix = "Name a file of the reference that is listed in `submit`."
            raise Mistake(f"There is no {self.program} to run.", fix, key=("program",))
        runs = list(self.runs)
        cases: list[int | None] = [None] * len(runs)
        if self.args or self.stdin or not runs:
            runs += [self._drawn(case, reference) for case in inputs]
            cases += range(len(inputs))
        recorder = Recorder(self, runs, reference)
        return recorder, recorder.recordings(inputs, cases)

    def run(self, prepared: Recordings, session: Session) -> list[Outcome]:
        session.require_file(self.program)
        # What the student's own trial runs left in their folder must not spoil this one.
        settings = session.materials.settings
        leftovers = prepared.changed_files.difference(settings.submit, settings.optional)
        for wanted in prepared.runs:
            try:
                ending = self.execute(
                    wanted.run, session, without=leftovers, watch_files=bool(prepared.changed_files)
                )
                failure = mismatch(wanted, ending, prepared, session.materials.provided)
            except Failed as failed:
                failure = failed.failure
            if failure:
                call = self.command(wanted.run)
                return self.verdict([replace(failure, call=call, case=wanted.case)])
        return self.verdict([])

    def execute(
        self, run: Run, session: Session, *, without: Collection[str], watch_files: bool
    ) -> Ending:
        """Runs the session's program, `without` some of the files that were handed in."""
        files = session.files
        if any(name in session.submission.files for name in without):
            files = {name: data for name, data in files.items() if name not in without}
            files |= session.materials.provided
        return execute(
            session,
            files,
            file=self.program,
            args=run.args,
            stdin=run.stdin,
            seed=self.seed(repr((run.args, run.stdin))),
            seconds=self.timeout,
            watch_files=watch_files,
        )

    def command(self, run: Run) -> str:
        """The run as a student could repeat it."""
        command = shlex.join(["python", self.program, *run.args])[:1000]
        lines = run.stdin.splitlines()
        if not lines:
            return command
        typed = [f"< {line[:200]}" for line in lines[:_SHOWN_INPUT]]
        if len(lines) > _SHOWN_INPUT:
            typed.append(f"< ... {len(lines) - _SHOWN_INPUT} more lines")
        return "\n".join([f"{command}, with this input:", *typed])

    def _drawn(self, case: str, reference: Session) -> Run:
        values = {}
        for key, text in (("args", self.args or "[]"), ("stdin", self.stdin or "''")):
            origins = trusted_origins(text, self.given, reference, secret=True, key=(key,))
            scope = reference.staff.scope(origins)
            scope.update(zip(self.given, reference.staff.inputs(case), strict=True))
            try:
                value = eval(compiled(text), scope)
                values[key] = value if isinstance(value, str) else [str(item) for item in value]
            except Exception as error:
                cause = f"`{text.strip()}` gives no text or list: {error!r}."
                raise Mistake(cause, "Write one value as a list of one.", key=(key,)) from None
        args, lines = values["args"], values["stdin"]
        return Run(
            shlex.split(args) if isinstance(args, str) else args,
            lines if isinstance(lines, str) else "".join(f"{line}\n" for line in lines),
        )
