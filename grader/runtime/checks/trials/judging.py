"""`Judge` decides whether each reply to one trial is right. The trial runner feeds it replies.

A reply is first compared with the reference's, as far as the action's rule asks. Then the
*conditions* are tested: staff's expressions, such as `holds: result >= 0`. A named condition has
its own points. A failure with no condition's name loses the whole trial.

A `place` is the index of a step in the trial. In an `object` check, *observations* such as
`len(it)` follow each step, and have places too. A condition's `subject` is the place it is about.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from grader.model.results import Failure, fingerprint
from grader.runtime.checks.common.conditions import Condition
from grader.runtime.checks.common.expressions import compiled, names_in
from grader.runtime.checks.common.predicates import breach
from grader.runtime.checks.trials.keys import TrialKeys
from grader.runtime.checks.trials.mismatches import exception_mismatch, reply_mismatch, shown_result
from grader.runtime.checks.trials.records import Recording, Trial, reply_of
from grader.runtime.checks.trials.replies import Reply
from grader.runtime.checks.trials.values import Values
from grader.runtime.compare.bulk import is_close_in_bulk
from grader.runtime.compare.tolerance import Tolerance
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.session import Session
from grader.runtime.session.time_limit import TRAPPED, UNCHECKABLE, Overran

_PICTURE_LINES = 80


class Judge:
    """Judges the replies to one trial, in order.

    The caller may skip the first replies, as long as they are exactly the expected replies.
    """

    def __init__(
        self, check: TrialKeys, recording: Recording, session: Session, trial: Trial
    ) -> None:
        self.check = check
        self.session = session
        self.trial = trial
        self.values = Values(check, recording, session, trial)
        self.is_building = False  # so that a condition which raises is the spec's mistake
        self._lost: set[str] = set()  # the conditions that have failed; "" stands for all

    def hear(self, place: int, line: bytes, skipped: Collection[str] = ()) -> list[Failure]:
        """The failures in a line from the job. Raises Stopped if the line is no reply."""
        same = reply_of(self.trial.expected[place]).encode()
        if self.check.trusted_texts():
            # A condition may look back at an earlier reply that differed.
            is_passing = line == same and not self.values.heard
        else:
            is_passing = line == same or self._is_only_rounded(place, same, line)
        return [] if is_passing else self.failures(place, Reply.read(line), skipped)

    def failures(self, place: int, reply: Reply, skipped: Collection[str] = ()) -> list[Failure]:
        """The failures of one step. A failure that names no condition ends the trial."""
        if "" in self._lost:
            return []
        self.values.heard[place] = reply
        self.session.require_time()
        self.values.import_ahead(place)
        try:
            with self.limits(place):
                found = [
                    replace(failure, whole_result=_whole_result(reply))
                    for failure in self._failures(place, reply, {*skipped, *self._lost})
                ]
        # The student's value was too costly to judge within the grader's limits.
        except TRAPPED:
            found = [UNCHECKABLE]
            del self.values.heard[place]
        self._lost.update(failure.condition for failure in found)
        return [self.session.explain.observed(failure, reply._asdict()) for failure in found]

    def picture(self, place: int) -> str:
        """Draws a step as text with the check's `picture` expression.

        If the expression fails on the student's result, it is tried again with a blank reply.
        """
        text = self.values.recording.picture
        if not text:
            return ""
        blank = Values(self.check, self.values.recording, self.session, self.trial)
        blank.heard[place] = Reply()
        for values in (self.values, blank) if place in self.values.heard else (blank,):
            with contextlib.suppress(Exception, Overran), self.session.judging(0):
                drawn = str(eval(compiled(text), values.scope(text, place, place)))
                return "\n".join(row[:200] for row in drawn.splitlines()[:_PICTURE_LINES])
        return ""

    def _is_only_rounded(self, place: int, same: bytes, line: bytes) -> bool:
        """Whether the reply is the expected one but for small differences in a block of floats."""
        rule = self.values.rule(place)
        if rule.kept or rule.split or rule.writes or rule.returns_input:
            return False
        return is_close_in_bulk(same, line, Tolerance.of(self.check.tolerance))

    def _failures(self, place: int, reply: Reply, skipped: set[str]) -> Iterator[Failure]:
        values = self.values
        expected = values.expected(place)
        if reply.unsendable and not values.rule(place).by_repr:
            yield Failure(f"The result {strip_addresses(reply.unsendable)}.")
            return
        if expected.was_skipped and expected.outcome is None:
            return  # making the object had to raise, and that has been judged
        if reply.was_skipped:
            if self.check.mode == "series" and "error" in self.check.sees:
                return  # a condition has allowed making the object to raise
            raise Stopped("garbled")

        def mismatch(right: Reply) -> Failure | None:
            failure = exception_mismatch(values, place, reply, right)
            return failure or reply_mismatch(values, place, reply, right)

        failure = mismatch(expected)
        # `others` has further right replies, which differ from the reference's only by rounding.
        if failure and all(mismatch(Reply.stored(text)) for text in values.leeway(place).others):
            yield failure
            return
        for condition, subject in self.conditions_due(place):
            if condition.name in skipped or not (
                failure := self._breach(condition, subject, place)
            ):
                continue
            got = shown_result(values, place, reply) if subject == place else ""
            yield replace(failure, got=got, condition=condition.name)
            if not condition.name:
                return

    def conditions_due(self, place: int) -> Iterator[tuple[Condition, int]]:
        """The conditions to test at this place, each with the place of the step that it is about.

        A condition that sees the observations after a step has to wait for the last of them.
        """
        values, steps = self.values, self.trial.steps
        step = values.step_before(place)
        is_last = place - step == sum(action.is_observation for action in self.check.actions)
        for subject in range(step, place + 1):
            action = values.action(subject)
            waits = not names_in(action.holds or "None").isdisjoint(("observed", "history"))
            is_due = action.holds and (is_last if waits else subject == place)
            if is_due and (values.reply(subject).has_value or self.check.judges_errors(action)):
                yield Condition("", 0, action.holds), subject
        if is_last:
            action, has_raised = self.check.actions[steps[step].action], values.reply(step).raised
            yield from ((c, step) for c in self.check.conditions_after(action, bool(has_raised)))

    def _breach(self, condition: Condition, subject: int, place: int) -> Failure | None:
        """The failure if the condition is false for the step at `subject`, or else None."""
        values, text = self.values, condition.holds

        def reference_scope() -> dict[str, Any]:
            reference = Values(self.check, values.recording, self.session, self.trial)
            return reference.scope(text, subject, place)

        # `breach` may test the condition on the reference's reply too. That needs a value, since
        # the reference's exceptions are stored only by name.
        can_retest = not self.is_building and values.expected(subject).has_value
        dialogue = values.reply(subject).dialogue if values.recording.stdin else None
        sees_output = "printed" in names_in(text)
        outputs = dialogue.outputs_for_conditions() if dialogue and sees_output else []
        first = None
        for seen in [{"printed": printed} for printed in outputs] or [{}]:
            failure = breach(
                text,
                values.scope(text, subject, place) | seen,
                values.recording.asserting,
                self.identity(place),
                reference_scope if can_retest else None,
            )
            if not failure:  # a condition may hold with the prompts or without them
                return None
            first = first or failure
        return first

    def identity(self, place: int) -> str:
        """What seeds the random numbers that staff's code draws while it judges this step."""
        step = self.trial.steps[place]
        return f"{self.check.name} {place} {step.seed} {step.values}"

    def limits(self, place: int) -> contextlib.AbstractContextManager[None]:
        """The time and memory that the grader's own process may spend on this step's values."""
        return self.session.judging(self.check.timeout, self.trial.expected[place])


def _whole_result(reply: Reply) -> str:
    """A fingerprint of what a step returned, changed, wrote, drew and printed."""
    printed = reply.dialogue.printed if reply.dialogue else reply.printed
    return fingerprint(reply.value, reply.repr, reply.after, reply.written, reply.figure, printed)
