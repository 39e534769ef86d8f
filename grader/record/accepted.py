"""Leaves out the drawn inputs on which a solution that staff have accepted would fail.

`grader accept` stores each such solution in a folder of the assignment's `accepted/`. An input on
which it differs from the reference is *disputed*: the handout allows both answers there, so the
input says nothing about a student. A *fixed* input, which staff wrote in the spec, always stays.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain

from grader.model.edits import ACCEPTED, solutions_in
from grader.model.errors import Mistake
from grader.model.results import Failed
from grader.record.recorder import Recorder
from grader.record.rounding import leaves_too_few
from grader.record.skipping import SHARE_OF_TIME, rivals
from grader.runtime.checks.base import FixedInput
from grader.runtime.checks.programs.judging import Judge
from grader.runtime.checks.programs.keys import ProgramKeys
from grader.runtime.checks.programs.records import Recordings
from grader.runtime.checks.trials.records import Trial
from grader.runtime.checks.trials.running import Runner
from grader.runtime.grading.stepped import Steps
from grader.runtime.session.session import Session
from grader.runtime.submission import Submission


def undisputed_trials(
    recorder: Recorder, trials: list[Trial], fixed: Collection[int], is_whole_check: bool
) -> list[Trial]:
    """The trials, each cut short before its first disputed step. Some may have no step left.

    The accepted solutions and the check's rivals may dispute a step. `fixed` has the numbers of the
    inputs whose trials must stay whole. A `call` check's rivals may leave out any inputs at all.
    """
    check, settled = recorder.check, list(trials)
    rival_name = "" if check.mode == "call" else "`skip_disputed`"
    named_rivals = ((rival_name, session) for session in rivals(recorder))
    for name, session in chain(_accepted(recorder.reference, check.cell), named_rivals):
        tried = [n for n, t in enumerate(trials) if t.steps and not (name and t.case in fixed)]
        ends = disputed_steps(recorder.runner(session), [trials[number] for number in tried])
        for index, end in ends.items():
            settled[tried[index]] = settled[tried[index]].up_to(end)
        for number, action in enumerate(check.actions if name and is_whole_check else ()):
            before, after = (
                sum(step.action == number for trial in each for step in trial.steps)
                for each in (trials, settled)
            )
            _require_enough(before, after, name, action.source)
    return settled


def disputed_steps(runner: Runner, trials: list[Trial]) -> dict[int, int]:
    """Maps the index of each trial that the runner's code fails to the first step at fault."""
    ends: dict[int, int] = {}
    hurried = replace(runner.check, timeout=runner.check.timeout * SHARE_OF_TIME)
    numbers = list(range(len(trials)))
    unrun: list[int] = []
    # Code that can't be loaded for this check, such as for a function added later, shows nothing.
    with contextlib.suppress(Failed):
        # After a few hangs, a runner fails the remaining trials unrun. Leaving those out would let
        # wrong code through, so they get another round, with less time for each further hang.
        while numbers:
            tried, skipped = [trials[number] for number in numbers], []
            for found in runner.failures(tried, is_brief=False, stops_at_error=False):
                values, number = found.judge.values, numbers[found.number]
                if values.trial.steps is trials[number].steps:
                    ends.setdefault(number, values.step_before(len(found.trial.steps) - 1))
                else:
                    skipped.append(number)
            numbers = unrun = skipped
            runner = runner._replace(check=hurried)
    # If the time for the whole check ran out, the trials that never ran are left out whole.
    return dict.fromkeys(unrun, 0) | ends


def undisputed_runs(
    check: ProgramKeys, recordings: Recordings, reference: Session, is_whole_check: bool
) -> Recordings:
    """A program's recordings, without the disputed inputs."""
    count = len(recordings.runs)
    for folder, session in _accepted(reference, check.cell):
        disputed = disputed_cases(check, recordings, session)
        recordings = recordings.with_cases(
            [n for n in range(len(recordings.inputs)) if n not in disputed]
        )
        if is_whole_check:
            _require_enough(count, len(recordings.runs), folder, check.program)
    return recordings


def disputed_cases(check: ProgramKeys, recordings: Recordings, session: Session) -> set[int]:
    """The numbers of the drawn inputs on which the session's program fails."""
    if not check.draws_inputs() or check.program not in session.files:
        return set()
    # With `credit: share`, the judge goes on after a failure. It numbers the repeats of a lone run.
    _, lost = Judge(replace(check, credit="share"), recordings, session).failures()
    runs = recordings.runs
    cases = {runs[min(part or 0, len(runs) - 1)].case for _, part in lost}
    return {n for n in cases if n is not None and not isinstance(recordings.inputs[n], FixedInput)}


def _accepted(reference: Session, cell: str) -> Iterator[tuple[str, Session]]:
    """The folder of each accepted solution, and a session that runs it up to the check's cell."""
    for name, files in solutions_in(ACCEPTED, reference.materials.staff).items():
        session = reference.for_submission(Submission(files))
        try:
            if cell:
                Steps(session).reach(cell)
        except Failed:
            continue
        yield f"{ACCEPTED}/{name}", session


def _require_enough(before: int, after: int, folder: str, subject: str) -> None:
    """Refuses a check of which next to nothing would be left."""
    if leaves_too_few(before - after, before):
        raise Mistake(
            f"The solution in {folder} differs from the reference so often that only {after} of "
            f"{before} tries of `{subject}` would be left.",
            "If it is right, loosen this check: compare less, as with `sorted(...)`, `tolerance` "
            "or `match`, or say under `holds` what every right answer has in common.",
        )
