"""Runs a transcript on a submission, and judges each line."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import Any

from grader.model.results import Failed, Failure
from grader.runtime.checks.common.comparisons import (
    Split,
    guarded_files,
)
from grader.runtime.checks.examples.transcript import Example, Transcript, leading_to
from grader.runtime.compare.display import display, mismatch
from grader.runtime.compare.effects import printed_mismatch
from grader.runtime.compare.values import Leeway, Tolerance, difference
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.replies import ERROR, OBSERVED, OneOf, read_reply
from grader.runtime.session.session import Session
from grader.runtime.session.time_limit import TRAPPED, UNCHECKABLE
from grader.wire.decode import Decoder
from grader.wire.yielded import Yielded

_ASIDES = {"repr?": str, "plain?": object, "of_library?": bool, **OBSERVED}
_REPLY = OneOf(
    {"value": object, **_ASIDES},
    {"error": {**ERROR, "carried": object}, **_ASIDES},
    {"unsendable": str, **_ASIDES},
)


@dataclass(frozen=True)
class Runner:
    """Runs transcripts within one check's CPU limit and tolerance."""

    timeout: float
    tolerance: float | Tolerance | None

    def failure(self, transcript: Transcript, session: Session) -> Failure | None:
        """The failure of the first line that goes wrong, if one does."""
        try:
            self.replies(transcript, session, judged=True)
        except Failed as failed:
            return failed.failure
        return None

    def replies(
        self, transcript: Transcript, session: Session, judged: bool, survey: bool = False
    ) -> list[Any]:
        """The reply to each line. Raises `Failed` at a limit, or at a wrong line if `judged`."""
        examples, replies = transcript.examples, []
        with session.call(
            "calls.transcript",
            {"sources": transcript.sources, "guarded": transcript.guarded, "survey": survey},
            self.timeout,
            names=transcript.names,
            files=guarded_files(session, transcript.names),
            in_bulk=True,
        ) as job:
            for index, example in enumerate(examples):
                try:
                    replies.append(reply := read_reply(job.line(), _REPLY))
                    failure = self._judge(example, reply, session) if judged else None
                except Stopped as stop:
                    failure = session.explain.stopped(stop, self.timeout)
                except TRAPPED:
                    failure = UNCHECKABLE
                if failure:
                    raise Failed(replace(failure, call=leading_to(examples, index), case=index))
        return replies

    def _judge(self, example: Example, reply: dict[str, Any], session: Session) -> Failure | None:
        if "error" in reply:
            if example.raises and example.raises in reply["error"]["names"]:
                return None
            failure: Failure | None = session.explain.raised(reply["error"])
            if failure and example.raises:
                failure = replace(failure, detail=f"It should raise {example.raises}.")
        elif example.raises:
            summary = f"This should raise {example.raises}, but it returned."
            failure = Failure(summary, got=strip_addresses(reply.get("repr", "None"), 200))
        elif example.prints and (
            failure := printed_mismatch(
                example.prints, reply.get("printed", ""), reply.get("repr"), example.leeway
            )
        ):
            return failure
        elif example.text:
            failure = _repr_mismatch(example.text, reply.get("repr", "None"), example.leeway)
            if failure and example.value != "null" and "value" in reply:
                by_value = self._value_mismatch(example, reply["value"], session)
                failure = by_value and failure
        elif "unsendable" in reply:
            failure = Failure(f"The result {strip_addresses(reply['unsendable'])}.")
        else:
            failure = self._value_mismatch(example, reply["value"], session)
        return failure and session.explain.observed(failure, reply)

    def _value_mismatch(self, example: Example, tree: Any, session: Session) -> Failure | None:
        wanted = json.loads(example.value)
        if example.split:
            return self._split_mismatch(wanted, example.split, tree, session)
        if type(wanted) is type(tree) and type(tree) not in (list, dict) and wanted == tree:
            return None
        session.require_time()
        with session.judging(self.timeout, example.value):
            expected, got = session.staff.decode(wanted), session.staff.decode(tree)
            found = difference(expected, got, Tolerance.of(self.tolerance), example.leeway)
            return mismatch(expected, got, found) if found else None

    def _split_mismatch(
        self, expected: bool, comparison: Split, tree: Any, session: Session
    ) -> Failure | None:
        with session.judging(self.timeout):
            asked = session.staff.decode(tree, lambda load: Decoder(load, Yielded, ()))
            if comparison.outcome(asked, {}) is expected:
                return None
            return Failure(f"This should be {expected}.", detail=comparison.explained(asked))


def _repr_mismatch(expected: str, got: str, leeway: Leeway) -> Failure | None:
    failure = printed_mismatch(expected, got, None, leeway)
    if not failure:
        return None
    if "\n" in expected:
        return replace(failure, summary="The result's repr is not what was expected.")
    shown = strip_addresses(got, 200) if "\n" not in got else display(got, 200)
    return Failure("The result is not what was expected.", expected=expected, got=shown)
