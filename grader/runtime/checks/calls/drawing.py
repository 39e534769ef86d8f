"""What a property makes of the figures that its call draws."""

from __future__ import annotations

import contextlib
import json
import re
from typing import Any

from grader.model.errors import Mistake
from grader.model.results import Failed
from grader.runtime.checks.calls.cases import Cases, Draws
from grader.runtime.checks.calls.keys import PropertyKeys
from grader.runtime.checks.calls.running import calls_of, only
from grader.runtime.checks.common.calling import CALL_REPLY
from grader.runtime.session.replies import read_reply
from grader.runtime.session.session import Session

_PNG = re.compile(r"iVBORw0KGg[A-Za-z0-9+/]{1,700000}={0,2}")  # as Base64, of up to 500 kB


def role_of_figures(check: PropertyKeys, cases: Cases, replies: list[dict[str, Any]]) -> Draws:
    """Whether the figure is the result, by the reference's replies when it was watched drawing."""
    drawing = [reply for reply in replies if "figure" in reply]
    if check.show_figure and not drawing:
        cause = "The reference draws no figure in this call."
        raise Mistake(cause, "Remove this key, or mend the call.", key=("show_figure",))
    if drawing and not check.in_place and all(map(_gives_only_its_drawing, drawing)):
        return "result"
    return "aside" if drawing and (check.show_figure or "figure" in cases.sees) else ""


def image_of(check: PropertyKeys, cases: Cases, session: Session) -> str:
    """A PNG, in Base64, of what the code draws for the middle input. Empty if it draws none."""
    calls = calls_of(check, only(check, cases, [len(cases.inputs) // 2]), session)
    calls = calls.with_options(wants_image=True)
    with contextlib.suppress(Failed), calls.started(session, check.timeout) as job:
        image: str = read_reply(job.line(), CALL_REPLY).get("image", "")
        return image if _PNG.fullmatch(image) else ""
    return ""


def _gives_only_its_drawing(reply: dict[str, Any]) -> bool:
    """Whether it returned nothing, the figure, or parts of it such as `plt.plot` returns."""
    value = reply.get("value")
    return value in (None, reply["figure"]) or '{"opaque":' in json.dumps(value)
