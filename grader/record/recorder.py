"""`Recorder` runs a check's trials on the reference, and turns its replies into what is expected.

The modules that record `call`, `object` and `examples` checks all use a Recorder in this order:

1. `Recorder.starting` makes a recording with inputs and no replies.
2. `replies(trials, survey=True)` runs the reference and asks for extra detail (a survey).
3. `learn_comparisons` works out from the survey how each action's results are compared.
4. `with_replies` fills in the reply that is expected of each step.
5. `refuse_accidents` makes sure that chance, the clock and the order of sets decide no answer.

A *condition* is an expression of staff's, such as `holds`, that judges a result. A `place` is the
index of a step in its trial. `Failed` here means that the reference has failed its own check.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import Any

from grader.model.errors import Mistake
from grader.model.results import Failed, Failure
from grader.record.accidents import refuse_accidents
from grader.record.leeway import general_leeway
from grader.record.pictures import refuse_unread
from grader.record.prompts import expected_outputs
from grader.runtime.checks.common.comparisons import plain_places
from grader.runtime.checks.common.conditions import procedures
from grader.runtime.checks.common.expressions import trusted_origins
from grader.runtime.checks.common.input_files import input_files, typed_input
from grader.runtime.checks.trials.keys import TrialKeys
from grader.runtime.checks.trials.records import FIRST, Recording, Rule, Step, Trial, compact
from grader.runtime.checks.trials.replies import NO_VALUE, Reply
from grader.runtime.checks.trials.running import Found, Runner
from grader.runtime.checks.trials.values import given_values
from grader.runtime.session.session import Session
from grader.wire.encode import UNDESCRIBED

Replies = list[list[Reply]]
"""For each trial, the reply to each step."""

# In encoded JSON, these find an object that can't leave the sandbox (capturing its class's name),
# and an array or a table.
_OPAQUE = re.compile(r'\{"opaque":\["(.*?)"')
_TABLE = re.compile(r'\{"(array|table|index)":')
_TABLE_OR_CHART = re.compile(r'\{"(array|table|index|figure)":')


class Recorder:
    """Runs the reference, and collects what is learnt about the check in `recording`."""

    def __init__(self, check: TrialKeys, recording: Recording, reference: Session) -> None:
        self.check = check
        self.recording = recording
        self.reference = reference
        # A cache of the last run: what was requested, and the replies.
        self._latest: tuple[object, Replies] = None, []

    @staticmethod
    def starting(
        check: TrialKeys,
        inputs: list[str],
        names: list[str],
        rules: list[Rule],
        reference: Session,
    ) -> Recorder:
        """A new recorder, with all that can be known without running the reference.

        `inputs` has the JSON of each case, `names` has the names that the actions need from the
        code, and `rules` has a first rule for each action.
        """
        # A picture is an expression that draws a failing input as text. If a `call` check has no
        # picture, the assignment's picture for one of the given names is used.
        given, pictures = getattr(check, "given", {}), reference.materials.settings.pictures
        picture = getattr(check, "picture", "")
        if check.mode == "call":
            picture = picture or next((pictures[name] for name in given if name in pictures), "")
        # Find the module that defines each name that staff's expressions use but the check doesn't
        # bind.
        origins: dict[str, str] = {}
        bound, is_secret = [*given, *check.seen_by_holds], check.visibility != "visible"
        bound += ["program"] if check.player_call else []
        for key, text in [*check.trusted_texts(), (("picture",), picture or "None")]:
            origins |= trusted_origins(text, bound, reference, secret=is_secret, key=key)
        # These functions judge by `assert`, so returning None is no failure.
        asserting = [name for name in procedures(reference.staff.files) if name in origins]
        recording = Recording(
            [], rules, names, origins=origins, asserting=asserting, picture=picture
        )
        return Recorder(check, recording, reference).on_inputs(inputs)

    def on_inputs(self, inputs: list[str]) -> Recorder:
        """A recorder with the same rules for these inputs, whose replies are not yet known."""
        files = [
            input_files(self.check.files, self._first_values(case), self.reference)
            for case in inputs
            if self.check.files
        ]
        stdin = [self._stdin(case) for case in inputs if self.check.stdin]
        blank = replace(self.recording, stdin=stdin, replies=[], states=[], short_series=[])
        return Recorder(self.check, replace(blank, inputs=inputs, files=files), self.reference)

    @property
    def trials(self) -> list[Trial]:
        """The trials for the recording's inputs."""
        return self.check.trials(self.recording)

    def note(self, **found: Any) -> None:
        """Sets fields of the recording."""
        known, self.recording = self.recording.cache, replace(self.recording, **found)
        if "trials" in known and found.keys().isdisjoint(("inputs", "replies", "files")):
            self.recording.cache["trials"] = known["trials"]  # long series are slow to make again

    def note_rule(self, number: int, **found: Any) -> None:
        """Sets fields of the rule for one action."""
        rules = list(self.recording.rules)
        rules[number] = replace(rules[number], **found)
        self.note(rules=rules)

    def runner(self, variant: Session | None = None) -> Runner:
        """A runner for the reference, or for a changed copy of it."""
        return Runner(self.check, self.recording, variant or self.reference)

    def replies(self, trials: list[Trial], survey: bool = False) -> Replies:
        """The reference's replies, unjudged. Raises Failed, with the step, if its job stops.

        A survey always runs, and its replies have more fields. Otherwise, the last run's replies
        are reused if the request is the same.
        """
        request = self.runner().request(trials).arguments
        same = request["actions"], request["steps"], self.recording.shares_state
        if survey or same != self._latest[0]:
            self._latest = None, []
            try:
                self._gather(trials, self.runner().replies(trials, survey=survey), self._latest[1])
            except Failed as failed:
                heard = self._latest[1]
                if failed.failure.stopped and heard:
                    raise self.failed(failed.failure, trials[len(heard) - 1], heard[-1]) from None
                raise
            self._latest = same, self._without_prompts(self._latest[1], self.reference, survey)
        self.refuse_undescribed(trials, self._latest[1])
        return self._latest[1]

    def refuse_undescribed(self, trials: list[Trial], replies: Replies) -> None:
        """Raises Failed if encoding one of the reference's values raised an error."""
        for trial, own in zip(trials, replies, strict=False):
            for place, reply in enumerate(own):
                if reply.unsendable.startswith(UNDESCRIBED):
                    raise self.failed(
                        Failure(f"The result {reply.unsendable}."), trial, own[:place]
                    )

    def replies_so_far(
        self, trials: list[Trial], variant: Session | None = None, **options: Any
    ) -> Replies:
        """The replies to as many whole trials as the reference, or a variant, gets through."""
        heard: Replies = []
        with contextlib.suppress(Failed):
            self._gather(trials, self.runner(variant).replies(trials, **options), heard)
        heard = self._without_prompts(heard, variant or self.reference, may_ask=False)
        return [
            own for own, trial in zip(heard, trials, strict=False) if len(own) == len(trial.steps)
        ]

    def learn_comparisons(self, survey: Replies) -> None:
        """Sets each action's leeway from the survey, and refuses keys that would have no effect.

        Also notes the *guarded* comparisons: those in staff's code where the reference had only
        plain data, so that a student's object may not decide them with its own `__eq__`.
        """
        check = self.check
        self.note(guarded=plain_places(reply.plain for own in survey for reply in own))
        compared = []
        for number, action in enumerate(check.actions):
            trees = [[reply.tree, reply.after] for reply in self.replies_to(number, survey)]
            compared += trees if check.is_compared(action) else []
            files, has_tolerance = self.reference.submission.files, check.tolerance is not None
            leeway = general_leeway(action.source, trees, files, has_tolerance=has_tolerance)
            self.note_rule(
                number, leeway=replace(leeway, ignored=check.ignore, same_dtype=check.same_dtype)
            )
        fitting = _TABLE if check.same_dtype or check.ignore != ["row_order"] else _TABLE_OR_CHART
        if (check.ignore or check.same_dtype) and not fitting.search(compact(compared)):
            raise Mistake(
                "This check compares no array or table with the reference's.",
                "Remove this key. To ignore the order of a list, sort it in the call. "
                "A chart takes only `ignore: [row_order]`, and not together with `holds`.",
                key=("ignore" if check.ignore else "same_dtype",),
            )
        if check.match != "exact" and not any(r.prints or r.writes for r in self.recording.rules):
            cause = "`match` is for what is printed or written, and neither is compared here."
            raise Mistake(cause, "Add `prints: true` or `writes: true`.", key=("match",))

    def compares_anything(self) -> bool:
        """Whether any result or effect is compared with the reference's."""
        check, rules = self.check, self.recording.rules
        is_compared = any(map(check.is_compared, check.actions)) or "expected" in check.sees
        return is_compared or any(rule.prints or rule.writes or rule.changes for rule in rules)

    def replies_to(self, number: int, replies: Replies) -> list[Reply]:
        """The replies to one action, among replies to the recording's trials."""
        return [reply for step, reply in paired(self.trials, replies) if step.action == number]

    def judged_part(self, step: Step, reply: Reply) -> str:
        """The JSON text to store for a reply. Students can read a kit, so only judged fields stay.

        The fields are in the worker's order, so that a right answer's reply is the same text.
        """
        rule = self.recording.rules[step.action]
        is_printed = reply.printed and (rule.prints or "printed" in self.check.sees)
        meant = getattr(self.check, "raises", "")
        fields = {
            "value": reply.value if rule.has_result or not reply.has_value else None,
            "raised": [meant if meant in reply.raised else reply.raised[0]]
            if reply.raised
            else NO_VALUE,
            "repr": reply.repr if rule.by_repr else NO_VALUE,
            "figure": reply.figure,
            "after": NO_VALUE if reply.after is None else reply.after,
            "written": NO_VALUE if reply.written is None else reply.written,
            "printed": reply.printed if is_printed else NO_VALUE,
            "output": reply.output if reply.output and rule.prints else NO_VALUE,
        }
        text = compact({name: value for name, value in fields.items() if value is not NO_VALUE})
        # A reply equal to the stored text passes unjudged. No reply ends in a line break, so adding
        # a line break ensures that the `error_holds` condition always sees the exception.
        return f"{text}\n" if reply.raised and getattr(self.check, "error_holds", "") else text

    def with_replies(
        self, trials: list[Trial], refusal: Callable[[Step, Reply], Failure | None]
    ) -> list[Trial]:
        """The trials with the reference's replies as expected. Raises Failed if a reply is wrong.

        `refusal` is called for each exception that the reference raises. It returns the failure, or
        None if the exception is a right answer.
        """
        recorded = []
        for trial, own in zip(trials, self.replies(trials), strict=True):
            trial = trial._replace(expected=list(map(self.judged_part, trial.steps, own)))
            judge = self.runner().judge(trial)
            judge.is_building = True
            for place, (step, reply) in enumerate(zip(trial.steps, own, strict=True)):
                refused = refusal(step, reply) if reply.error else None
                # The reference always equals itself, but may still break a condition or a rule.
                needs_judging = self.check.trusted_texts() or self._has_own_test(step, reply)
                failures = [refused] if refused else []
                failures = failures or (judge.failures(place, reply) if needs_judging else [])
                self._refuse_opaque(step, trial.expected[place], has_failed=bool(failures))
                if failures:
                    found = Found(failures[0], trial.up_to(place + 1), 0, judge)
                    raise Failed(self.runner().presented(found))
            recorded.append(trial)
        return recorded

    def refuse_accidents(self, key: str) -> None:
        """Refuses the check if what it expects depends on chance, the clock or a set's order."""

        def differs(variant: Session) -> bool:
            with contextlib.suppress(Failed):
                found = self.runner(variant).first_failure()
                return found is not None and found.failure.kind not in ("stopped", "raised")
            return False

        refuse_accidents(self.reference, len(self.trials), differs, key)

    def failed(self, failure: Failure, trial: Trial, earlier: list[Reply]) -> Failed:
        """The error for the reference's failure at the step after the `earlier` replies."""
        # The failing step has no reply, so a placeholder lets the trial be shown up to that step.
        expected = [*map(self.judged_part, trial.steps, earlier), '{"value":null}']
        shown = trial._replace(expected=expected).up_to(len(expected))
        call = self.check.shown(shown, self.reference.staff)
        return Failed(replace(failure, call=failure.call or call, case=trial.case))

    def _has_own_test(self, step: Step, reply: Reply) -> bool:
        """Whether the step has a test besides the comparison with the reference's reply."""
        rule = self.recording.rules[step.action]
        return bool(reply.unsendable or rule.kept or rule.returns_input)

    def _refuse_opaque(self, step: Step, expected: str, has_failed: bool) -> None:
        """Raises a Mistake if judging needs an object that can't leave the sandbox."""
        action, opaque = self.check.actions[step.action], _OPAQUE.search(expected)
        if self.check.is_compared(action):
            refuse_unread(expected, action.key)
        if opaque and (has_failed or self.check.is_compared(action)):
            other_way = "observe it in `call`, or move its class to a provided file"
            if self.check.mode == "series":
                other_way = "take from it what matters, or drop it: `_ = it.add(x)`"
            fix, call = f"Name its `fields`, {other_way}.", getattr(self.check, "call", "").strip()
            if opaque[1] == "function" and call.isidentifier():
                fix = f"Call the function, with its arguments in brackets: `call: {call}(...)`."
            raise Mistake(
                f"The reference's result holds a `{opaque[1]}`, which can't leave the sandbox.",
                fix,
                key=action.key,
            )

    def _without_prompts(self, heard: Replies, session: Session, may_ask: bool) -> Replies:
        """The replies, with the prompts for input taken out of what was printed.

        Students may word prompts freely unless the check says `prompts: true`. With `may_ask`, a
        doubtful prompt raises a Question for staff.
        """
        if not self.recording.stdin:
            return heard
        check, prompts = self.check, getattr(self.check, "prompts", False)
        is_judged = getattr(check, "prints", None)
        is_judged = any(map(check.is_compared, check.actions)) if is_judged is None else is_judged
        dialogues = [reply.dialogue for own in heard for reply in own if reply.dialogue]
        prompts = prompts if may_ask and is_judged else bool(prompts)
        outputs = iter(expected_outputs(dialogues, session.files, prompts))

        def with_output(reply: Reply) -> Reply:
            output = next(outputs)
            return reply._replace(printed=output.text, output=asdict(output))

        return [[with_output(reply) if reply.dialogue else reply for reply in own] for own in heard]

    def _stdin(self, case: str) -> str:
        """The standard input for one case. Only a `call` check's `stdin` sees given values."""
        seen = self._first_values(case) if self.check.mode == "call" else {}
        return typed_input(self.check.stdin, seen, self.reference)

    def _first_values(self, case: str) -> dict[str, Any]:
        """The given values of an input's first step, which the expressions under `files` see."""
        first = self.check.steps_of(case)[0][0]
        return given_values(self.check.actions[FIRST], first, self.reference.staff)

    @staticmethod
    def _gather(trials: list[Trial], replies: Iterator[Reply], heard: Replies) -> None:
        """Adds the replies to `heard` as they come, so that it shows how far a failed job got."""
        for trial in trials:
            heard.append([])
            for _ in trial.steps:
                heard[-1].append(next(replies))
        # Exhaust the iterator, so that the job ends.
        next(replies, None)  # which ends the job


def paired(trials: list[Trial], replies: Replies) -> Iterator[tuple[Step, Reply]]:
    """Each step with its reply, as far as there are replies."""
    for trial, own in zip(trials, replies, strict=False):
        yield from zip(trial.steps, own, strict=False)
