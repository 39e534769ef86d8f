"""What the keys `skip_refused`, `skip_if` and `skip_disputed` of `call` and `object` checks mean.

A step is *refused* if the reference has no answer that students should be held to. A *rival* is a
copy of the reference that is just as right. `accepted.py` leaves out the steps that a rival fails.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from grader.model.errors import Mistake
from grader.record.recorder import Recorder
from grader.record.variants import variant, with_files
from grader.runtime.checks.calls.check import Property
from grader.runtime.checks.trials.records import Trial
from grader.runtime.checks.trials.replies import Reply
from grader.runtime.session.session import Session

# An input on which the reference or a rival is slow is dropped. Right code may be far slower still,
# so "slow" means this share of the check's timeout.
SHARE_OF_TIME = 0.04


def until_refused(recorder: Recorder, trial: Trial, replies: Iterable[Reply]) -> Trial:
    """The trial up to its first refused step. `replies` are the reference's."""
    refused = (n for n, reply in enumerate(replies) if _is_refused(recorder, trial, reply))
    return trial.up_to(next(refused, len(trial.steps)))


def _is_refused(recorder: Recorder, trial: Trial, reply: Reply) -> bool:
    """Whether the reference raised what `raises` doesn't name, or gave a call no wanted value."""
    check = recorder.check
    if not isinstance(check, Property):
        return bool(reply.raised)
    if not (check.skip_if and reply.has_value):
        return not (reply.has_value or check.raises in reply.raised)
    expected = recorder.runner().judge(trial._replace(expected=["{}"])).values.result(0, reply)
    try:
        return bool(eval(check.skip_if, {"expected": expected}))
    except Exception as error:
        cause = f"This can't be tested: {type(error).__name__}: {error}"
        raise Mistake(cause, "It sees only `expected`.", key=("skip_if",)) from None


def rivals(recorder: Recorder) -> Iterator[Session]:
    """A session for each edit under `skip_disputed`.

    Under `skip_refused`, a `call` also has a rival that picks the last of equally good candidates.
    """
    check, reference = recorder.check, recorder.reference
    if isinstance(check, Property) and check.skip_refused:
        yield variant(reference, ["choice"])
    for number, edit in enumerate(getattr(check, "skip_disputed", ())):
        yield with_files(reference, edit.apply(reference.submission.files, "skip_disputed", number))
