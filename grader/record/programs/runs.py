"""Builds a program check: makes its runs, and finds what judging them needs."""

from __future__ import annotations

import shlex
from dataclasses import replace
from typing import Any

from grader.model.errors import Mistake
from grader.model.results import Failed
from grader.record.programs.recording import Recorder
from grader.runtime.checks.common.conditions import procedures
from grader.runtime.checks.common.expressions import trusted_origins
from grader.runtime.checks.common.input_files import (
    evaluated,
    input_files,
    require_usable_names,
    without_given,
)
from grader.runtime.checks.programs.judging import Judge
from grader.runtime.checks.programs.keys import ProgramKeys
from grader.runtime.checks.programs.records import Recorded, Recordings, Run
from grader.runtime.dialogue.output import ExpectedOutput
from grader.runtime.session.session import Session


def record(check: ProgramKeys, inputs: list[str], reference: Session) -> Recordings:
    """Prepares the check when the assignment is built."""
    return _recordings(check, inputs, reference, refuse_accidents=True)


def record_further(
    check: ProgramKeys, built: Recordings, inputs: list[str], reference: Session
) -> Recordings:
    """Prepares further inputs, as for shrinking. Staff are asked nothing about these."""
    check = replace(check, prompts=bool(check.prompts))
    recordings = _recordings(check, inputs, reference, refuse_accidents=False)
    if check.has_predicates():  # recording has not tried the predicates on the reference
        for failure in Judge(check, recordings, reference).failures()[0]:
            raise Failed(failure)
    return recordings


def _recordings(
    check: ProgramKeys, inputs: list[str], reference: Session, *, refuse_accidents: bool
) -> Recordings:
    """The fixed runs and a run for each drawn input, with what is asked of students on each."""
    if check.program not in reference.files:
        fix = "Name a file of the reference that is listed in `submit`."
        raise Mistake(f"There is no {check.program} to run.", fix, key=("program",))
    runs = [_fixed(check, run, reference) for run in check.runs]
    cases: list[int | None] = [None] * len(runs)
    if check.args or check.stdin or check.given or not runs:
        runs += [_drawn(check, case, reference) for case in inputs]
        cases += range(len(inputs))
    if check.compares:
        recorder = Recorder(check, runs, reference)
        recordings = recorder.recordings(inputs, cases)
        if refuse_accidents:
            recorder.refuse_accidents(recordings)
        return _with_staff_names(check, recordings, reference)
    unrecorded = [
        Recorded(run, ExpectedOutput(), 0, case) for run, case in zip(runs, cases, strict=True)
    ]
    recordings = _with_staff_names(check, Recordings(inputs, unrecorded), reference)
    return replace(recordings, outputs=Judge(check, recordings, reference).files_written())


def _with_staff_names(check: ProgramKeys, recordings: Recordings, reference: Session) -> Recordings:
    origins: dict[str, str] = {}
    secret = check.visibility != "visible"
    for key, text, bound in check.trusted_texts():
        origins |= trusted_origins(text, bound, reference, secret=secret, key=key)
    asserting = [name for name in procedures(reference.staff.files) if name in origins]
    return replace(recordings, origins=origins, asserting=asserting)


def _fixed(check: ProgramKeys, run: Run, reference: Session) -> Run:
    """A fixed run, with those of the check's files that need no given value."""
    require_usable_names(run.files, reference, "runs")
    shared = input_files(without_given(check.files, check.given), {}, reference)
    return replace(run, files=shared | run.files)


def _drawn(check: ProgramKeys, case: str, reference: Session) -> Run:
    """The run that `args`, `stdin` and `files` give for one drawn input."""

    def values() -> dict[str, Any]:
        return dict(zip(check.given, reference.staff.inputs(case), strict=True))

    args = _text_or_list(check.args or "[]", values(), reference, "args")
    lines = _text_or_list(check.stdin or "''", values(), reference, "stdin")
    return Run(
        shlex.split(args) if isinstance(args, str) else args,
        lines if isinstance(lines, str) else "".join(f"{line}\n" for line in lines),
        input_files(check.files, values(), reference),
    )


def _text_or_list(
    text: str, values: dict[str, Any], reference: Session, key: str
) -> str | list[str]:
    value = evaluated(text, values, reference, key)
    try:
        return value if isinstance(value, str) else [str(item) for item in value]
    except Exception as error:
        cause = f"`{text.strip()}` gives no text or list: {error!r}."
        raise Mistake(cause, "Write one value as a list of one.", key=(key,)) from None
