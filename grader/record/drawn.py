"""The last stage of recording a `call` or an `object` check: storing the expected replies.

These kinds have *drawn* (randomly generated) inputs. A drawn input with no single right answer can
simply be dropped, unlike a *fixed* input, which staff wrote out in the spec.
"""

from __future__ import annotations

from grader.record.accepted import undisputed_trials
from grader.record.recorder import Recorder
from grader.record.rounding import with_rounding
from grader.runtime.checks.base import FixedInput
from grader.runtime.checks.trials.drawn import DrawnTrials
from grader.runtime.checks.trials.records import Trial


def store(recorder: Recorder, trials: list[Trial], is_whole_check: bool) -> None:
    """Puts the trials into the recording, without drawn inputs that have several right answers.

    `is_whole_check` is False when the trials are only extra inputs for a check that is built.
    """
    inputs = recorder.recording.inputs
    fixed = {number for number, case in enumerate(inputs) if isinstance(case, FixedInput)}
    trials = with_rounding(recorder, trials, fixed, may_keep_all=is_whole_check)
    keep(recorder, undisputed_trials(recorder, trials, fixed, is_whole_check))


def keep(recorder: Recorder, trials: list[Trial]) -> None:
    """Stores each trial's expected replies. A trial with no steps left has its input dropped."""
    check = recorder.check
    assert isinstance(check, DrawnTrials)
    emptied = {trial.case for trial in trials if not trial.steps}
    recorder.note(replies=[trial.expected for trial in trials])
    kept = [case for case in range(len(recorder.recording.inputs)) if case not in emptied]
    recorder.recording = check.with_cases(recorder.recording, kept)
