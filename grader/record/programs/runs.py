"""Records a `program` check, which runs a student's script. Building calls `record`.

A *run* is the arguments, standard input and files for one start of the program. The spec gives
*fixed* runs under `runs`, and other runs are made from *drawn* (generated) inputs. This module
makes the runs, and has `recording.py` store what the reference does on each. If the check has
*predicates* (staff's `holds` or `player`), it also stores what those need.
"""

from __future__ import annotations

import shlex
from dataclasses import replace
from typing import Any

from grader.model.errors import Mistake
from grader.model.materials import python_file
from grader.model.results import Failed
from grader.record.accepted import undisputed_runs
from grader.record.programs.recording import Recorder
from grader.runtime.checks.common.conditions import procedures
from grader.runtime.checks.common.expressions import trusted_origins
from grader.runtime.checks.common.input_files import (
    as_typed,
    input_files,
    require_usable_names,
    text_or_list,
    typed_input,
    without_given,
)
from grader.runtime.checks.programs.judging import Judge
from grader.runtime.checks.programs.keys import ProgramKeys
from grader.runtime.checks.programs.records import FixedRun, Recorded, Recordings, Run
from grader.runtime.dialogue.output import ExpectedOutput
from grader.runtime.session.session import Session


def record(
    check: ProgramKeys, inputs: list[str], reference: Session, is_whole_check: bool = True
) -> Recordings:
    """Returns the check's runs, each with what is expected of it."""
    recordings = _recordings(check, inputs, reference, is_whole_check=is_whole_check)
    return undisputed_runs(check, recordings, reference, is_whole_check)


def record_further(
    check: ProgramKeys, built: Recordings, inputs: list[str], reference: Session
) -> Recordings:
    """Prepares further inputs, as for shrinking. Staff are asked nothing about these."""
    check = replace(check, prompts=bool(check.prompts))
    return record(check, inputs, reference, is_whole_check=False)


def _recordings(
    check: ProgramKeys, inputs: list[str], reference: Session, *, is_whole_check: bool
) -> Recordings:
    """The fixed runs and a run for each drawn input, with what is asked of students on each."""
    if python_file(check.program) not in reference.files:
        fix = "Name a file of the reference that is listed in `submit`."
        raise Mistake(f"There is no {check.program} to run.", fix, key=("program",))
    runs = [_fixed(check, run, reference) for run in check.runs]
    # For each run, the number of the drawn input that it comes from. None for a fixed run.
    cases: list[int | None] = [None] * len(runs)
    if check.args or check.stdin or check.given or not runs:
        runs += [_drawn(check, case, reference) for case in inputs]
        cases += range(len(inputs))
    # Does the check compare with the reference? If not, only its predicates judge a run.
    if check.compares:
        recorder = Recorder(check, runs, reference)
        recordings = recorder.recordings(inputs, cases, is_whole_check)
        if is_whole_check:
            recorder.refuse_accidents(recordings)
    else:
        pairs = zip(runs, cases, strict=True)
        unrecorded = [Recorded(run, ExpectedOutput(), 0, case) for run, case in pairs]
        recordings = Recordings(inputs, unrecorded)
    if not check.has_predicates():
        return recordings
    recordings = _with_staff_names(check, recordings, reference)
    # Make sure that the reference passes. For a whole check, building does that afterwards.
    if not is_whole_check:
        for failure in Judge(check, recordings, reference).failures()[0]:
            raise Failed(failure)
    if check.compares and not is_whole_check:
        return recordings
    return Judge(check, recordings, reference).with_observations()


def _with_staff_names(check: ProgramKeys, recordings: Recordings, reference: Session) -> Recordings:
    """Notes the module of each name in the predicates, and which functions judge by `assert`."""
    origins: dict[str, str] = {}
    secret = check.visibility != "visible"
    for key, text, bound in check.trusted_texts():
        origins |= trusted_origins(text, bound, reference, secret=secret, key=key)
    asserting = [name for name in procedures(reference.staff.files) if name in origins]
    return replace(recordings, origins=origins, asserting=asserting)


def _fixed(check: ProgramKeys, run: FixedRun, reference: Session) -> Run:
    """A fixed run, with those of the check's files that need no given value."""
    require_usable_names(run.files, reference, "runs")
    shared = input_files(without_given(check.files, check.given), {}, reference)
    return Run(run.args, as_typed(run.stdin), shared | run.files)


def _drawn(check: ProgramKeys, case: str, reference: Session) -> Run:
    """The run that `args`, `stdin` and `files` give for one drawn input."""

    def values() -> dict[str, Any]:
        return dict(zip(check.given, reference.staff.inputs(case), strict=True))

    args = text_or_list(check.args or "[]", values(), reference, "args")
    return Run(
        shlex.split(args) if isinstance(args, str) else args,
        typed_input(check.stdin or "''", values(), reference),
        input_files(check.files, values(), reference),
    )
