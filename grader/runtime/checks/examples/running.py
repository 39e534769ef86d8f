"""Runs a transcript on a submission, up to the first line that goes wrong."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any, NamedTuple

from grader.model.results import Failed, Failure
from grader.runtime.checks.common.comparisons import (
    guarded_files,
)
from grader.runtime.checks.examples.transcript import Example, Transcript
from grader.runtime.compare.tolerance import Tolerance
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.replies import ERROR, OBSERVED, OneOf, read_reply
from grader.runtime.session.session import Session
from grader.runtime.session.time_limit import TRAPPED, UNCHECKABLE

_ASIDES = {"repr?": str, "plain?": object, "of_library?": bool, **OBSERVED}
_REPLY = OneOf(
    {"value": object, **_ASIDES},
    {"error": {**ERROR, "carried": object}, **_ASIDES},
    {"unsendable": str, **_ASIDES},
)


class Runner(NamedTuple):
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
            "run.calls.transcript",
            {"sources": transcript.sources, "guarded": transcript.guarded, "survey": survey},
            self.timeout,
            names=transcript.names,
            files=guarded_files(session, transcript.names),
            in_bulk=True,
            may_share=not survey,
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
                    raise Failed(replace(failure, call=transcript.leading_to(index), case=index))
            session.offer_job(job)
        return replies

    def _judge(self, example: Example, reply: dict[str, Any], session: Session) -> Failure | None:
        if _is_just_the_value(example, reply):
            return None
        from grader.runtime.checks.examples.judging import Judge

        return Judge(self.timeout, self.tolerance).judge(example, reply, session)


def _is_just_the_value(example: Example, reply: dict[str, Any]) -> bool:
    """Whether only a value is asked for, and that came in the very same form."""
    asks_for_more = example.raises or example.prints or example.text or example.split
    if asks_for_more or "value" not in reply or "unsendable" in reply:
        return False
    wanted = json.loads(example.value)
    return reply["value"] == wanted and repr(reply["value"]) == repr(wanted)  # 1 is not True
