"""Decides which side effects of the reference a student's code must have too.

The effects are printing, changing an argument and writing a file. The recorders of `call` and
`object` checks call `learn_effects`, which applies these rules where the spec is silent:

- A function that returns nothing exists for its effect, so that effect is judged. For example,
`sort_in_place(items)` must change `items`.
- Printing beside a real result is taken for debugging, and is not judged.
- Any other effect raises a Question, since only the handout says whether the effect counts.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from grader.model.errors import Question
from grader.record.recorder import Recorder, Replies, paired
from grader.runtime.checks.trials.drawn import DrawnTrials
from grader.runtime.checks.trials.records import Action, Rule, Step, Trial, compact
from grader.runtime.checks.trials.replies import Reply
from grader.runtime.checks.trials.values import Values
from grader.runtime.compare.values import change

# About this many trials are searched for side effects, if the results vary with the input.
# Otherwise the effects may be all there is to judge, so every trial is searched.
_SAMPLE = 30
_QUESTIONS = {
    "changes": "The reference also changes {}. Must a student's code do that too?",
    "writes": "The reference also writes {}. Must a student's code do that too?",
    "prints": "The reference also prints, and its result says little. Must a student's code print?",
}


def stated_rule(check: DrawnTrials, action: Action) -> Rule:
    """The rule for an action, from the spec's own keys alone.

    `changes` names the arguments that must change as the reference's do, and `kept` names the
    arguments that must not change. Both are `watched`: sent back after the step.
    """
    changes = [name for name in action.names if name in (check.to_change or ())]
    kept = [name for name in action.names if name in check.kept]
    return Rule(
        prints=bool(check.prints or check.prompts),
        writes=bool(check.writes) and action.key[0] in ("call", "steps"),
        watched=[name for name in action.names if name in changes or name in kept],
        changes=changes,
        kept=kept,
    )


def learn_effects(
    recorder: Recorder, survey: Replies, examined: Collection[int], busy: Collection[int] = ()
) -> None:
    """Adds to the rule of each `examined` action the effect that the action exists for.

    Actions are given by number. The `busy` actions are known to have a purpose already, such as
    changing their object. Raises a Question about any other effect that the spec doesn't mention.
    """
    check = recorder.check
    assert isinstance(check, DrawnTrials)
    results = {n: _results(recorder, n, survey) for n in examined}
    is_sampled = all(len(each) > 1 for each in results.values())
    effects = _effects(recorder, survey, examined, is_sampled)
    stated = {"prints": check.prints, "changes": check.to_change, "writes": check.writes}
    if "printed" in check.sees:
        stated["prints"] = True
    # `in_doubt` collects the effects that the spec doesn't mention. `purposes` collects the kinds
    # of effect that some action exists for, which need no question.
    purposes: set[str] = set()
    in_doubt: dict[str, list[str]] = {}
    for number in examined:
        rule, names = recorder.recording.rules[number], check.actions[number].names
        found = {key: what for key, what in effects[number].items() if what and stated[key] is None}
        is_in_place, is_drawing = not rule.has_result or rule.changes, rule.draws == "result"
        # The result is a real answer if it varies with the input, or if a condition judges it.
        says_enough = len(results[number]) > (0 if check.conditions else 1) and not is_drawing
        if is_in_place or says_enough:
            found.pop("prints", None)  # printing beside a real answer is taken for debugging
        has_a_purpose = number in busy or is_in_place or rule.writes or stated["prints"]
        returns_nothing = not (results[number] or is_drawing)
        if returns_nothing and "prints" in found:
            recorder.note_rule(number, prints=True)
            purposes.add("prints")
        elif returns_nothing and not has_a_purpose and len(found) == 1:
            changes = found.get("changes", [])
            watched = [name for name in names if name in rule.kept or name in changes]
            recorder.note_rule(number, changes=changes, watched=watched, writes="writes" in found)
            purposes.update(found)
        in_doubt |= found
    for key in _QUESTIONS:
        if key in in_doubt and key not in purposes:
            raise _question(key, in_doubt[key])


def _question(key: str, names: list[str]) -> Question:
    cause = _QUESTIONS[key].format(", ".join(f"`{name}`" for name in names))
    yes, no = (names, []) if key == "changes" else (True, False)
    return Question.of(cause, key, [(yes, "it must"), (no, "it need not")])


def _results(recorder: Recorder, number: int, survey: Replies) -> set[str]:
    """The different results of an action, other than None."""
    return {compact(reply.tree) for reply in recorder.replies_to(number, survey)} - {"null"}


def _asked_files(action: Action, step: Step, reply: Reply) -> list[str]:
    """The files that a step wrote, without any scratch files used on the way to a result.

    A scratch file is a file that the reference reads back, and that the call doesn't name.
    """
    # Make all quotes alike, so that a string ending in the file's name is found by one search.
    call = (action.source + step.values).replace("'", '"')
    scratch = [] if reply.tree is None else reply.read_back
    return [name for name in reply.written or () if name not in scratch or f'{name}"' in call]


def _effects(
    recorder: Recorder, survey: Replies, examined: Collection[int], is_sampled: bool
) -> dict[int, dict[str, list[str]]]:
    """For each action: a sample of its printing, the arguments it changes and the files it writes.

    Runs the reference again, under rules that send back every argument and every written file.
    """
    check, recording = recorder.check, recorder.recording
    rules = [
        replace(rule, watched=action.names, writes=not action.is_observation, split=None)
        if number in examined
        else rule
        for number, (action, rule) in enumerate(zip(check.actions, recording.rules, strict=True))
    ]
    watcher = Recorder(check, replace(recording, rules=rules), recorder.reference)
    trials = recorder.trials[:: -max(len(recorder.trials) // _SAMPLE, 1) if is_sampled else 1]
    changed: dict[int, set[str]] = {number: set() for number in examined}
    written: dict[int, set[str]] = {number: set() for number in examined}
    replies = watcher.replies_so_far(trials, survey=True) if examined else []
    watcher.refuse_undescribed(trials, replies)
    for step, reply in paired(trials, replies):
        if step.action in examined:
            written[step.action].update(_asked_files(check.actions[step.action], step, reply))
        # Using an iterator up is no change that a handout would ask for.
        if reply.after and reply.has_value and '{"yielded"' not in compact(reply.after):
            values = Values(check, watcher.recording, recorder.reference, Trial([step], ["{}"]))
            before, after = values.given_as_sent_back(0), values.after(0, reply)
            altered = (name for name in after if change(before[name], after[name]))
            changed.get(step.action, set()).update(altered)
    # Files that are read again, in a roundtrip or by a later object, may have any format.
    is_read_again = recording.shares_state or rules[0].returns_input
    return {
        n: {
            "prints": [r.printed for r in recorder.replies_to(n, survey) if r.printed.strip()][:1],
            "changes": sorted(changed[n].difference(recording.rules[n].kept)),
            "writes": [] if is_read_again else sorted(written[n]),
        }
        for n in examined
    }
