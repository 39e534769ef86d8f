"""Decides which of the things that a step does, besides returning, are asked of students.

What the reference returns is judged, and so is its only effect if it returns nothing. If it also
changes an argument or writes a file, staff are asked: only the handout says whether that counts.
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

_SAMPLE = 30  # trials that are searched for side effects, where the results are what varies
_QUESTIONS = {
    "changes": "The reference also changes {}. Must a student's code do that too?",
    "writes": "The reference also writes {}. Must a student's code do that too?",
    "prints": "The reference also prints, and its result says little. Must a student's code print?",
}


def stated_rule(check: DrawnTrials, action: Action) -> Rule:
    """The rule for an action, as far as the spec's own keys give it."""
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
    """Adds to the rule of each `examined` action the effect that it is there for.

    The `busy` actions have a purpose other than their result, such as changing their object.
    Raises a Question about any other effect that the spec says nothing of.
    """
    check = recorder.check
    assert isinstance(check, DrawnTrials)
    results = {n: _results(recorder, n, survey) for n in examined}
    is_sampled = all(len(each) > 1 for each in results.values())
    effects = _effects(recorder, survey, examined, is_sampled)
    stated = {"prints": check.prints, "changes": check.to_change, "writes": check.writes}
    if "printed" in check.sees:
        stated["prints"] = True
    purposes: set[str] = set()
    in_doubt: dict[str, list[str]] = {}
    for number in examined:
        rule, names = recorder.recording.rules[number], check.actions[number].names
        found = {key: what for key, what in effects[number].items() if what and stated[key] is None}
        is_in_place, is_drawing = not rule.has_result or rule.changes, rule.draws == "result"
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
    """What a step wrote, less any scratch files that it used on the way to a result.

    A scratch file is one that the reference reads back, and that the check doesn't name.
    """
    call = (action.source + step.values).replace("'", '"')
    scratch = [] if reply.tree is None else reply.read_back
    return [name for name in reply.written or () if name not in scratch or f'{name}"' in call]


def _effects(
    recorder: Recorder, survey: Replies, examined: Collection[int], is_sampled: bool
) -> dict[int, dict[str, list[str]]]:
    """For each action: what it prints, the given names that it changes, and the files it writes."""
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
