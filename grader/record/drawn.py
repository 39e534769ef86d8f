"""The last stage of recording a `call` or an `object`: storing the trials that are kept."""

from __future__ import annotations

from grader.record.recorder import Recorder
from grader.record.rounding import with_rounding
from grader.runtime.checks.base import FixedInput
from grader.runtime.checks.trials.drawn import DrawnTrials
from grader.runtime.checks.trials.records import Trial


def store(recorder: Recorder, trials: list[Trial], is_whole_check: bool) -> None:
    """Puts recorded trials into the recording, less the inputs on which rounding decides."""
    inputs = recorder.recording.inputs
    fixed = {number for number, case in enumerate(inputs) if isinstance(case, FixedInput)}
    keep(recorder, with_rounding(recorder, trials, fixed, may_keep_all=is_whole_check))


def keep(recorder: Recorder, trials: list[Trial]) -> None:
    """Notes what is expected of each trial, and drops any input that has a trial with no step."""
    check = recorder.check
    assert isinstance(check, DrawnTrials)
    emptied = {trial.case for trial in trials if not trial.steps}
    recorder.note(replies=[trial.expected for trial in trials])
    kept = [case for case in range(len(recorder.recording.inputs)) if case not in emptied]
    recorder.recording = check.with_cases(recorder.recording, kept)
