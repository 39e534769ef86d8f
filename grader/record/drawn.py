"""The last stage of recording a `call` or an `object` check: storing the expected replies.

These kinds have *drawn* (randomly generated) inputs. A drawn input with no single right answer can
simply be dropped, unlike a *fixed* input, which staff wrote out in the spec.
"""

from __future__ import annotations

from collections.abc import Collection

from grader.record.accepted import undisputed_trials
from grader.record.recorder import Recorder
from grader.record.rounding import with_rounding
from grader.record.skipping import until_refused
from grader.runtime.checks.base import FixedInput
from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.checks.trials.drawn import DrawnTrials
from grader.runtime.checks.trials.records import Trial, reply_of
from grader.runtime.checks.trials.replies import Reply


def store(recorder: Recorder, trials: list[Trial], is_whole_check: bool) -> None:
    """Puts the trials into the recording, without drawn inputs that have several right answers.

    A trial with no steps left has its input dropped.
    `is_whole_check` is False when the trials are only extra inputs for a check that is built.
    """
    inputs = recorder.recording.inputs
    fixed = {number for number, case in enumerate(inputs) if isinstance(case, FixedInput)}
    trials = with_rounding(recorder, trials, fixed, may_keep_all=is_whole_check)
    settled = settled_trials(recorder, trials, fixed, is_whole_check)
    emptied = {trial.case for trial in settled if not trial.steps}
    skipped = len(emptied - {trial.case for trial in trials if not trial.steps})
    recorder.note(
        replies=[trial.expected for trial in settled], skipped=recorder.recording.skipped + skipped
    )
    assert isinstance(recorder.check, DrawnTrials)
    kept = [case for case in range(len(inputs)) if case not in emptied]
    recorder.recording = recorder.check.with_cases(recorder.recording, kept)


def settled_trials(
    recorder: Recorder, trials: list[Trial], fixed: Collection[int], is_whole_check: bool
) -> list[Trial]:
    """The recorded trials, each cut short before a step that is refused or disputed."""
    # A `call` check's refused inputs are gone by now, since they would have failed its survey.
    if isinstance(recorder.check, ObjectKeys) and recorder.check.skip_refused:
        trials = [
            trial
            if trial.case in fixed
            else until_refused(recorder, trial, map(Reply.stored, map(reply_of, trial.expected)))
            for trial in trials
        ]
    return undisputed_trials(recorder, trials, fixed, is_whole_check)
