"""Keeps the rounding of floats from deciding a grade. Recorders call `with_rounding`.

Small differences between floats (*noise*) are forgiven by each step's leeway. But rounding can also
decide an answer, as when `round` meets a tie such as 2.5, or `int(0.58 * 100)` gives 57. Such a
step is *doubtful*. It is found by running variants of the reference that are equally right but
round differently.

A drawn (generated) input with a doubtful step is left out, and a series ends before that step. A
fixed input, which staff wrote in the spec, stays and accepts either answer.

The *judged part* of a reply is the JSON text of just the fields that grading compares.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Set
from dataclasses import replace

from grader.record.leeway import paired_leaves, with_noise, with_ties
from grader.record.recorder import Recorder, Replies
from grader.record.variants import deciding_variants, nudged_variants, variant
from grader.runtime.checks.trials.records import Trial, expectation, leeway_of, reply_of
from grader.runtime.compare.printed_floats import noise_level

# Finds a float in JSON text: `0.5`, `1e-07`, or floats encoded under the tag `floats`.
_DECIMALS = re.compile(r'\d(\.\d|e-)|\{"floats":')
# Doubtful inputs are left out only if at least this share of the inputs would remain.
_LEAST_SHARE = 0.1


def leaves_too_few(left_out: int, count: int) -> bool:
    """Whether so many inputs are in doubt that all must stay, and accept either answer.

    That happens where each input has many numbers to round, so that nearly all meet a tie.
    """
    return count - left_out < _LEAST_SHARE * count


def must_doubtful_stay(
    doubtful: Set[int], left_out: int, count: int, unrounded_fails: Callable[[], Set[int]]
) -> bool:
    """Whether the check needs its doubtful trials or runs, of which it has `count` in all.

    It does if too few others would be left, or if only they catch code that never rounds.
    `unrounded_fails` gives the numbers of the trials or runs that such code fails.
    """
    if not left_out:
        return False
    if leaves_too_few(left_out, count):
        return True
    caught = unrounded_fails()
    return bool(caught) and caught <= doubtful


def with_rounding(
    recorder: Recorder, trials: list[Trial], fixed: Collection[int], may_keep_all: bool = False
) -> list[Trial]:
    """The recorded trials with leeway for rounding, each cut short before its first doubtful step.

    A trial may be left with no step. `fixed` has the numbers of the inputs whose trials must stay
    whole. With `may_keep_all`, every trial stays whole if cutting would leave too weak a check.
    """
    check = recorder.check
    # If nothing is compared with the reference, the reference's rounding can't matter.
    if not recorder.compares_anything():
        return trials
    own = _judged_parts(recorder, trials, recorder.replies(trials))
    trials = _with_noise(recorder, trials, own)
    inputs = " ".join(step.values for trial in trials for step in trial.steps)
    variants = deciding_variants(
        recorder.reference,
        bool(_DECIMALS.search(inputs)),
        lambda probe: len(recorder.replies_so_far(trials, probe)) == len(trials),
    )
    others = [recorder.replies_so_far(trials, each) for each in variants]
    # For each variant, a map from a trial's number to the step at which the trial must end.
    ends = [first_disputed(recorder, trials, replies, own) for replies in others]
    doubtful = {number for found in ends for number in found}
    # Cut short, these trials would at most make an object, and take no step on it.
    emptied = {
        number
        for found in ends
        for number, end in found.items()
        if not any(check.actions[s.action].key[0] == "steps" for s in trials[number].steps[:end])
    }

    def unrounded_fails() -> Set[int]:
        unrounded = recorder.replies_so_far(trials, variant(recorder.reference, ["unrounded"]))
        return first_disputed(recorder, trials, unrounded, own).keys()

    keeps_all = may_keep_all and must_doubtful_stay(
        doubtful, len(emptied), len(trials), unrounded_fails
    )
    settled = list(trials)
    for number in doubtful:
        trial = trials[number]
        if trial.case in fixed or keeps_all:
            replies = [replies[number] for replies in others if number < len(replies)]
            alternatives = _judged_parts(recorder, [trial] * len(replies), replies)
            settled[number] = _accepting(recorder, trial, own[number], alternatives)
        else:
            settled[number] = trial.up_to(min(found[number] for found in ends if number in found))
    return settled


def first_disputed(
    recorder: Recorder, trials: list[Trial], replies: Replies, own: list[list[str]]
) -> dict[int, int]:
    """Maps the number of each trial that a variant fails to the index of the step at fault.

    `replies` are the variant's replies, and `own` has the judged parts of the reference's replies.
    """
    found = {}
    for number, (trial, theirs) in enumerate(zip(trials, replies, strict=False)):
        if list(map(recorder.judged_part, trial.steps, theirs)) != own[number]:
            judge = recorder.runner().judge(trial)
            judge.is_building = True
            failing = (place for place, reply in enumerate(theirs) if judge.failures(place, reply))
            if (place := next(failing, None)) is not None:
                found[number] = judge.values.step_before(place)
    return found


def _judged_parts(recorder: Recorder, trials: list[Trial], replies: Replies) -> list[list[str]]:
    pairs = zip(trials, replies, strict=False)
    return [list(map(recorder.judged_part, trial.steps, own)) for trial, own in pairs]


def _with_noise(recorder: Recorder, trials: list[Trial], own: list[list[str]]) -> list[Trial]:
    """Gives each step leeway for the noise in its floats, including floats inside strings.

    Noise is measured on *nudged* variants, whose float operations are off in the last place.
    """
    if not any(_DECIMALS.search(text) for texts in own for text in texts):
        return trials
    variants = [
        _judged_parts(recorder, trials, recorder.replies_so_far(trials, each))
        for each in nudged_variants(recorder.reference)
    ]
    # For each step of each trial: the reference's reply, and then the nudged variants' replies.
    trees = [
        [list(map(json.loads, forms)) for forms in zip(texts, *others, strict=True)]
        for number, texts in enumerate(own)
        for others in [[each[number] for each in variants if number < len(each)]]
    ]
    text_noise = noise_level(
        pair
        for steps in trees
        for tree, *nudged in steps
        for pair in paired_leaves(tree, nudged, str)
    )
    for number, rule in enumerate(recorder.recording.rules):
        if text_noise > rule.leeway.text_noise:
            recorder.note_rule(number, leeway=replace(rule.leeway, text_noise=text_noise))
    noisy = []
    for trial, steps in zip(trials, trees, strict=True):
        inputs = [json.loads(step.values) for step in trial.steps]
        expected = []
        for step, text, (tree, *nudged) in zip(trial.steps, trial.expected, steps, strict=True):
            general = recorder.recording.rules[step.action].leeway
            leeway = with_noise(general, tree, nudged, inputs)
            expected.append(expectation(text, None if leeway == general else leeway))
        noisy.append(trial._replace(expected=expected))
    return noisy


def _accepting(
    recorder: Recorder, trial: Trial, own: list[str], alternatives: list[list[str]]
) -> Trial:
    """The trial, changed to accept the variants' replies (`alternatives`) as right answers too."""
    expected = list(trial.expected)
    for place, (step, text) in enumerate(zip(trial.steps, trial.expected, strict=True)):
        others = sorted({each[place] for each in alternatives} - {own[place]})
        if others:
            leeway = leeway_of(text) or recorder.recording.rules[step.action].leeway
            leeway = with_ties(leeway, json.loads(own[place]), list(map(json.loads, others)))
            expected[place] = expectation(reply_of(text), replace(leeway, others=others))
    return trial._replace(expected=expected)
