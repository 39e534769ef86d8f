"""What code did in one run with a console, parsed from the worker's last reply.

Checks that run a program with standard input get an `Ending` for each run, and judge that.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from typing import Any

from grader.model.results import Failure
from grader.runtime.compare.written import Written
from grader.runtime.dialogue.turns import TRANSCRIPT, Dialogue
from grader.runtime.session.replies import ERROR, WRITTEN, OneOf, require_shape
from grader.runtime.session.session import Session

# The shape that the reply must have. It is checked, since student code could forge the reply.
_REPLY = {
    "status": int,
    "error": OneOf(ERROR, None),
    "dialogue": TRANSCRIPT,
    "written": WRITTEN,
    "figure?": object,
    "undrawable?": str,
}


@dataclass(frozen=True)
class Ending:
    """What one run did."""

    # All that the run printed and read.
    dialogue: Dialogue
    # The exit status.
    status: int = 1
    crash: Failure | None = None  # for an exception that the code didn't catch
    # The files that the run wrote, changed or removed, by their paths.
    written: Written = field(default_factory=dict)
    # What the run drew, as the JSON text of a figure. Empty if it drew nothing.
    figure: str = ""

    @staticmethod
    def parse(reply: dict[str, Any], stdin: str, session: Session) -> Ending:
        """The ending of a program that was given `stdin`. Raises `Stopped` for a garbled reply."""
        require_shape(reply, _REPLY)
        error = reply["error"]
        crash = error and session.explain.raised(error, "Your program")
        if error and "EOFError" in error["names"]:
            crash = replace(crash, detail="It asked for more input than there is.")
        if "undrawable" in reply:
            crash = crash or Failure(f"The picture {reply['undrawable'][:400]}.")
        figure = json.dumps(reply["figure"]) if "figure" in reply else ""
        dialogue = Dialogue.parse(reply["dialogue"], stdin)
        return Ending(dialogue, reply["status"], crash, reply["written"], figure)
