"""A program: run as a script on arguments and input, and compared by all that it does."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.model.results import Failed, Outcome
from grader.runtime.checks.base import Generated
from grader.runtime.checks.common.expressions import compiled, parse, trusted_origins
from grader.runtime.checks.programs.records import Recordings, Run
from grader.runtime.checks.programs.running import Runner
from grader.runtime.checks.programs.verdict import mismatch
from grader.runtime.session.session import Session

if TYPE_CHECKING:
    from grader.runtime.checks.programs.recording import Recorder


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

    def _recorded(self, inputs: list[str], reference: Session) -> tuple[Recorder, Recordings]:
        """Records the reference on the fixed runs, and on a run for each drawn input."""
        from grader.runtime.checks.programs.recording import Recorder  # grading doesn't need it

        if self.program not in reference.files:
            fix = "Name a file of the reference that is listed in `submit`."
            raise Mistake(f"There is no {self.program} to run.", fix, key=("program",))
        runs = list(self.runs)
        cases: list[int | None] = [None] * len(runs)
        if self.args or self.stdin or not runs:
            runs += [self._drawn(case, reference) for case in inputs]
            cases += range(len(inputs))
        recorder = Recorder(self._runner(), runs, reference, self.stderr, self.ignore_files)
        return recorder, recorder.recordings(inputs, cases)

    def run(self, prepared: Recordings, session: Session) -> list[Outcome]:
        session.require_file(self.program)
        # What the student's own trial runs left in their folder must not spoil this one.
        settings = session.materials.settings
        leftovers = prepared.changed_files.difference(settings.submit, settings.optional)
        runner = self._runner()
        for wanted in prepared.runs:
            try:
                ending = runner.execute(
                    wanted.run, session, without=leftovers, watch_files=bool(prepared.changed_files)
                )
                failure = mismatch(wanted, ending, prepared, session.materials.provided)
            except Failed as failed:
                failure = failed.failure
            if failure:
                call = runner.command(wanted.run)
                return self.verdict([replace(failure, call=call, case=wanted.case)])
        return self.verdict([])

    def _runner(self) -> Runner:
        return Runner(self.program, self.timeout, self.seed)

    def _drawn(self, case: str, reference: Session) -> Run:
        """The run that `args` and `stdin` give for one drawn input."""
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
