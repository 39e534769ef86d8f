"""Parses the line of JSON with which the sandbox replies to one step of a trial.

For example, `{"value":6,"printed":"hi"}` becomes `Reply(value=6, printed="hi")`. Student code can
forge a line, so its shape is checked first. The trial runner and the recorders read replies.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from grader.runtime.compare.written import Written
from grader.runtime.dialogue.turns import TRANSCRIPT, Dialogue
from grader.runtime.sandbox.job import parse_reply
from grader.runtime.session.replies import ERROR, OBSERVED, WRITTEN, OneOf, Where, require_shape

NO_VALUE: Any = object()
"""Stands where a reply has no value, since None is a value."""

# The fields that may come with any reply, and their types. A final `?` means optional.
_ASIDES = {
    "repr?": str,
    "after?": object,
    "written?": WRITTEN,
    "figure?": object,
    "image?": str,
    "trace?": [(str, int, str, str)],
    "plain?": object,
    "state?": (int, int),
    "read_back?": [str],
    "of_library?": bool,
    "dialogue?": TRANSCRIPT,
    "typed?": str,
    **OBSERVED,
}
# A step returned, raised (in brief or in detail), gave a result that can't be sent, or was skipped.
_SHAPE = OneOf(
    {"value": object, **_ASIDES},
    {"raised": Where([str], len), **_ASIDES},
    {"error": {**ERROR, "carried": object}, "depth?": int, **_ASIDES},
    {"unsendable": str, **_ASIDES},
    {},
)


class Reply(NamedTuple):
    """What one step did. Values are still encoded, as `grader.wire` has them."""

    # A step that ran has one of these first four.
    value: Any = NO_VALUE
    raised: Sequence[str] = ()  # the names of the exception's class and of its bases
    error: dict[str, Any] | None = None  # the same exception in detail
    unsendable: str = ""  # why the result can't leave the sandbox

    depth: int = 0  # of the calls, at a RecursionError
    repr: str = "None"
    # The arguments that are watched for changes, as the step left them.
    after: Any = None
    written: Written | None = None
    figure: Any = NO_VALUE
    image: str = ""
    printed: str = ""
    stderr: str = ""
    shown: Sequence[str] = ()  # the calls that a driver wants in the report
    trace: Sequence[list[Any]] = ()  # the student's lines that ran

    # Only a step that reads standard input has these.
    dialogue: Dialogue | None = None
    output: dict[str, Any] | None = None  # of the reference: the fields of an `ExpectedOutput`
    played: object = None  # what the player returned

    # Only a survey of the reference has these.
    plain: Any = None  # for each comparison, whether it met only plain data
    state: Sequence[int] = ()  # a digest and the size of the object
    read_back: Sequence[str] = ()  # the files that the step made, and also read
    of_library: bool = False  # the value holds an array, a table or the like
    # Only in an expected reply: whether a transcript shows True or False for a comparison.
    outcome: bool | None = None

    @staticmethod
    def read(line: bytes) -> Reply:
        """Parses a line from a job. Raises Stopped if the job stopped, or the line is no reply."""
        return Reply.checked(parse_reply(line))

    @staticmethod
    def checked(fields: dict[str, Any]) -> Reply:
        """The reply with these fields from a job. Raises Stopped if they are no reply's."""
        require_shape(fields, _SHAPE)
        typed = fields.pop("typed", "")
        if "dialogue" in fields:
            fields["dialogue"] = Dialogue.parse(fields["dialogue"], typed)
        if "error" in fields:
            fields["raised"] = fields["error"]["names"]
        return Reply(**fields)

    @staticmethod
    def stored(text: str) -> Reply:
        """Parses a reply that building has stored, which needs no checking."""
        return Reply(**json.loads(text))

    @property
    def has_value(self) -> bool:
        """Whether the step returned, and its result could be sent."""
        return self.value is not NO_VALUE

    @property
    def tree(self) -> Any:
        """The encoded result, which is None for a step that raised."""
        return self.value if self.has_value else None

    @property
    def was_skipped(self) -> bool:
        """Whether the step never ran, because making its object had raised."""
        return not (self.has_value or self.raised or self.unsendable)
