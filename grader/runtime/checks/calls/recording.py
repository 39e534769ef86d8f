"""Builds a property: records the reference, and learns from it what must be judged and how."""

from __future__ import annotations

import contextlib
import json
import re
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from grader.model.errors import Mistake
from grader.model.results import Failed
from grader.runtime.checks.calls.cases import SEEN_BY_HOLDS, Cases, Effects, is_error
from grader.runtime.checks.calls.conditions import procedures
from grader.runtime.checks.calls.drawing import role_of_figures
from grader.runtime.checks.calls.judging import Judge
from grader.runtime.checks.calls.keys import PropertyKeys
from grader.runtime.checks.calls.purpose import Purpose
from grader.runtime.checks.calls.running import calls_of, first_failures
from grader.runtime.checks.common.accidents import choice_variant, refuse_accidents, with_files
from grader.runtime.checks.common.calling import CALL_REPLY, Calls
from grader.runtime.checks.common.comparisons import compares_plain_data, plain_places, split
from grader.runtime.checks.common.expressions import expression_names, trusted_origins
from grader.runtime.checks.common.input_files import InputFiles, input_files
from grader.runtime.checks.common.leeway import Rounding, general_leeway
from grader.runtime.compare.tolerance import Tolerance
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.replies import read_reply
from grader.runtime.session.session import Session
from grader.wire.encode import UNDESCRIBED

Reply = dict[str, Any]
# Right code may be far slower than the reference, so with `skip_refused` that gets little time.
_SHARE_OF_TIME = 0.04
_MOST_STOPS = 2
_FIGURE_TRIALS = 8


def record(check: PropertyKeys, inputs: list[str], reference: Session) -> Cases:
    """The check's cases."""
    recorder = _Recorder(check, reference)
    outline = recorder.with_figures(recorder.accepted(recorder.outline(inputs)))
    cases, replies = recorder.recorded(outline, survey=True)
    if check.raises and not any(map(is_error, cases.replies)):
        cause = f"The reference never raises {check.raises} on these inputs."
        raise Mistake(cause, "Give inputs on which it must, or mend it.", key=("raises",))
    cases = replace(cases, guarded=plain_places(replies))
    cases = recorder.with_implied_effects(cases)
    effects = check.effects(cases)
    if check.match != "exact" and not (effects.prints or effects.writes):
        cause = "`match` is for what a call prints or writes, and neither is compared here."
        raise Mistake(cause, "Add `prints: true` or `writes: true`.", key=("match",))
    if compares_plain_data(replies):
        cases = recorder.with_split(cases)
    leeway = general_leeway(
        recorder.call,
        [json.loads(reply) for reply in cases.replies],
        reference.submission.files,
        has_tolerance=check.tolerance is not None,
    )
    check.refuse_idle_table_keys([] if check.conditions else list(map(json.loads, cases.replies)))
    cases = recorder.with_rounding(replace(cases, leeway=check.with_table_keys(leeway)))
    recorder.refuse_accidents(cases)
    return cases


def record_further(
    check: PropertyKeys, built: Cases, inputs: list[str], reference: Session
) -> Cases:
    """Cases for other inputs, which are judged as the built ones are."""
    recorder = _Recorder(check, reference)
    further = replace(built, inputs=inputs, files=recorder.files(inputs))
    cases, _ = recorder.recorded(recorder.accepted(further))
    return recorder.with_rounding(cases)


class _Recorder:
    def __init__(self, check: PropertyKeys, reference: Session) -> None:
        self.check = check
        self.reference = reference
        self.call = f"(\n{check.expression}\n)"

    def outline(self, inputs: list[str]) -> Cases:
        """The cases as far as they are known without running anything."""
        check, reference = self.check, self.reference
        pictures = reference.materials.settings.pictures
        picture = check.picture or next((pictures[n] for n in check.given if n in pictures), "")
        bound = [*check.given, *SEEN_BY_HOLDS]
        origins: dict[str, str] = {}
        used: set[str] = set()
        for key, text in check.trusted_texts(picture):
            secret = check.visibility != "visible"
            origins |= trusted_origins(text, bound, reference, secret=secret, key=key)
            used.update(expression_names(text, check.given) if key != ("picture",) else ())
        return Cases(
            inputs=inputs,
            replies=[],
            names=expression_names(check.expression, check.given),
            origins=origins,
            asserting=[name for name in procedures(reference.staff.files) if name in origins],
            picture=picture,
            sees=[name for name in SEEN_BY_HOLDS if name in used],
            files=self.files(inputs),
        )

    def accepted(self, cases: Cases) -> Cases:
        """With `skip_refused`, leaves out the cases where the reference raises, is slow or ties."""
        if not self.check.skip_refused:
            return cases
        once = replace(self.check, repeat=1, timeout=self.check.timeout * _SHARE_OF_TIME)
        quick = _Recorder(once, self.reference)
        rivals = [choice_variant(self.reference)]
        for number, edit in enumerate(self.check.skip_disputed):
            files = edit.apply(self.reference.submission.files, "skip_disputed", number)
            rivals.append(with_files(self.reference, files))
        kept, left = [], cases.inputs
        for _ in range(_MOST_STOPS):
            trial = replace(cases, inputs=left, files=self.files(left), replies=["{}"] * len(left))
            replies = quick._replies_of(self.reference, trial)
            disputed = quick._disputed(rivals, trial, replies)
            for index, reply in enumerate(replies):
                is_meant = self.check.raises in reply.get("error", {}).get("names", ())
                is_settled = "value" in reply and index not in disputed
                if is_meant or (is_settled and not self._is_unwanted(trial, index, reply)):
                    kept.append(left[index])
            left = left[len(replies) + 1 :]
            if not left:
                break
        if not kept:
            raise Mistake("The reference refuses every input.", "Mend `given`.", key=("given",))
        skipped = len(cases.inputs) - len(kept)
        return replace(cases, inputs=kept, files=self.files(kept), skipped=skipped)

    def _disputed(self, rivals: list[Session], cases: Cases, replies: list[Reply]) -> set[int]:
        """The cases in which a rival answers otherwise. Effects may be the answer."""
        check = self.check
        parts = ["value"]
        if check.in_place or check.prints or all(reply.get("value") is None for reply in replies):
            parts = ["after"] if check.in_place else ["value", "after", "printed"]
            changes = [] if check.in_place or check.prints else list(check.given)
            cases = replace(cases, implied=Effects(prints=True, changes=changes))
            replies = self._replies_of(self.reference, cases)
        return {
            index
            for rival in rivals
            for index, other in enumerate(self._replies_of(rival, cases)[: len(replies)])
            if not all(self._agree(other.get(part), replies[index].get(part)) for part in parts)
        }

    def _agree(self, one: Any, other: Any) -> bool:
        if type(one) is float and type(other) is float and self.check.tolerance is not None:
            return Tolerance.of(self.check.tolerance).test()(one, other)
        return bool(one == other)

    def _is_unwanted(self, cases: Cases, index: int, reply: Reply) -> bool:
        """Whether `skip_if` is true of the reference's reply."""
        if not self.check.skip_if:
            return False
        expected = self._judge(cases, index).result(reply)
        try:
            return bool(eval(self.check.skip_if, {"expected": expected}))
        except Exception as error:
            cause = f"This can't be tested: {type(error).__name__}: {error}"
            raise Mistake(cause, "It sees only `expected`.", key=("skip_if",)) from None

    def files(self, inputs: list[str]) -> list[InputFiles]:
        """The files that are laid for each input. Empty if the check has none."""
        check, reference = self.check, self.reference
        rows = map(reference.staff.inputs, inputs if check.files else ())
        return [
            input_files(check.files, dict(zip(check.given, row, strict=True)), reference)
            for row in rows
        ]

    def with_figures(self, cases: Cases) -> Cases:
        """Has figures come back, if the reference draws any on some large and small inputs."""
        sample = cases.inputs[:: -max(len(cases.inputs) // _FIGURE_TRIALS, 1)]
        trial = replace(cases, inputs=sample, replies=["{}"] * len(sample), draws="aside")
        once = _Recorder(replace(self.check, repeat=1), self.reference)
        replies = once._replies_of(self.reference, trial)
        if sum("value" in reply for reply in replies) < len(sample):
            # A call that answers only while it isn't watched has drawn too large a figure.
            unwatched = once._replies_of(self.reference, replace(trial, draws=""))
            replies = [
                plain | {"figure": None} if "value" in plain and "value" not in reply else reply
                for reply, plain in zip_longest(replies, unwatched, fillvalue=Reply())
            ]
        return replace(cases, draws=role_of_figures(self.check, cases, replies))

    def recorded(self, cases: Cases, survey: bool = False) -> tuple[Cases, list[Reply]]:
        """The cases with the reference's replies, which must pass, and those replies in full."""
        cases, replies = cases.with_replies([]), []
        calls = self._calls(cases, survey=survey)
        with calls.started(self.reference, self.check.timeout) as job:
            for index in range(len(cases.inputs) * self.check.repeat):
                try:
                    replies.append(read_reply(job.line(), CALL_REPLY))
                except Stopped as stop:
                    raise Failed(self._judge(cases, index).stopped(stop)) from stop
                cases.replies.append(self._stored(replies[-1], cases))
                self._refuse_unfit(cases, index, replies[-1])
        return cases, replies

    def with_implied_effects(self, cases: Cases) -> Cases:
        """Adds what the call does besides returning, where that is evidently what it is for."""
        check = self.check
        purpose = Purpose(check, cases, self.reference.materials)
        if not purpose.may_lie_in_effects:
            return cases
        unsaid = [name for name in check.given if name not in check.kept and check.in_place is None]
        if cases.draws == "result":  # a column that was added on the way is not what is asked for
            unsaid = []
        looking = replace(cases, implied=Effects(prints=True, changes=unsaid, writes=True))
        replies = self._replies_of(self.reference, looking)
        changed = [
            self._judge(looking, index).changed(reply) if "after" in reply else []
            for index, reply in enumerate(replies)
        ]
        implied = purpose.effects(replies, changed, unsaid)
        return self.recorded(replace(cases, implied=implied))[0] if implied != Effects() else cases

    def with_split(self, cases: Cases) -> Cases:
        """Has a call that compares with plain data decided outside, if that comes to the same."""
        comparison = split(self.call, self.check.given, self.reference.materials)
        if not comparison or self.check.in_place:
            return cases
        with contextlib.suppress(Failed, Mistake):
            outside, replies = self.recorded(replace(cases, split=comparison))
            results = [self._judge(outside, n).result(r) for n, r in enumerate(replies)]
            inside = [json.loads(reply) for reply in cases.replies]
            pairs = zip(inside, results, strict=True)
            if all("error" in reply or reply["value"] is result for reply, result in pairs):
                return outside
        return cases

    def with_rounding(self, cases: Cases) -> Cases:
        """Adds how far rounding may lead right code from each of the reference's replies."""
        if not self._compares_with_reference(cases, through_holds=False):
            return cases
        replies = [json.loads(reply) for reply in cases.replies]

        def rerun(variant: Session) -> list[Any]:
            return [json.loads(self._stored(r, cases)) for r in self._replies_of(variant, cases)]

        rounding = Rounding(replies, self.reference, rerun)
        noise = cases.leeway.text_noise or rounding.text_noise()
        general = replace(cases.leeway, text_noise=noise)
        own = {}
        for index, reply in enumerate(cases.replies):
            inputs = json.loads(cases.inputs[index // self.check.repeat])
            leeway = rounding.leeway(general, index, inputs)
            if leeway != general:
                own[reply] = leeway
        return replace(cases, leeway=general).with_own_leeways(own)

    def refuse_accidents(self, cases: Cases) -> None:
        def differs(variant: Session) -> bool:
            with contextlib.suppress(Failed):
                failures = first_failures(self.check, cases, variant)
                return any(failure.kind not in ("stopped", "raised") for failure in failures)
            return False

        if self._compares_with_reference(cases, through_holds=True):
            try:
                refuse_accidents(self.reference, len(cases.replies), differs)
            except Mistake as mistake:
                raise Mistake(mistake.cause, mistake.fix, key=("call",)) from None

    def _compares_with_reference(self, cases: Cases, *, through_holds: bool) -> bool:
        uses_expected = through_holds and "expected" in cases.sees
        return not self.check.conditions or uses_expected or self.check.effects(cases) != Effects()

    def _replies_of(self, session: Session, cases: Cases) -> list[Reply]:
        """The replies of the reference or a variant, unjudged, and as many as it gives.

        Raises Failed if a result of the reference's could not be described.
        """
        replies = []
        calls = self._calls(cases, may_raise=True)
        with contextlib.suppress(Failed), calls.started(session, self.check.timeout) as job:
            for _ in cases.replies:
                replies.append(read_reply(job.line(), CALL_REPLY))
        for index, reply in enumerate(replies if session is self.reference else ()):
            if reply.get("unsendable", "").startswith(UNDESCRIBED):
                self._refuse_unfit(cases, index, reply)
        return replies

    def _calls(self, cases: Cases, **options: Any) -> Calls:
        calls = calls_of(self.check, cases, self.reference)
        return calls.with_options(**options)

    def _judge(self, cases: Cases, index: int) -> Judge:
        return Judge(self.check, cases, self.reference, index)

    def _refuse_unfit(self, cases: Cases, index: int, reply: Reply) -> None:
        """Judges the reference's own reply, which is never judged again."""
        failures = self._judge(cases, index).judge(reply, ())
        values = json.dumps([reply.get("value"), reply.get("after")])
        opaque = re.search(r'\{"opaque": \["(.*?)"', values)
        if opaque and (failures or not self.check.conditions):
            raise Mistake(
                f"The reference's result holds a `{opaque[1]}`, which can't leave the sandbox.",
                "Name its `fields`, observe it in `call`, or move its class to a provided file.",
                key=("call",),
            )
        if failures:
            raise Failed(failures[0])

    def _stored(self, reply: Reply, cases: Cases) -> str:
        """Without the reference's own lines, messages and debugging, since a kit holds these."""
        unwanted = ["stderr", "plain"]
        if not self.check.effects(cases).prints and "printed" not in cases.sees:
            unwanted.append("printed")
        kept = {key: value for key, value in reply.items() if key not in unwanted}
        if "error" in kept:
            kept["error"] = {"names": [n for n in kept["error"]["names"] if n == self.check.raises]}
        return json.dumps(kept, separators=(",", ":"))
