"""Tells a slip in the reference or the spec from what students are asked to do."""

from __future__ import annotations

import ast
import re
from dataclasses import replace
from typing import Any

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.model.results import Failure
from grader.runtime.checks.objects.judging import Reply
from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.checks.objects.series import Move, compact
from grader.runtime.session.session import Session
from grader.worker.imports import DRIVERS

_NEVER_MEANT = {"NameError", "RecursionError", "MemoryError", "NoInput", "SystemExit"}
_MEANT_ONLY_IF_RAISED = {"AttributeError", "TypeError"}


def unfit(check: ObjectKeys, move: Move, reply: Reply, reference: Session) -> Failure | None:
    """What is wrong with a reply of the reference's, so that it can't be the answer."""
    action = check.actions[move.action]
    if "unsendable" in reply:
        return Failure(f"The result {reply['unsendable']}.")
    if "error" in reply and _is_slip(action.source, reply["error"], reference.files):
        failure = reference.explain.raised(reply["error"])
        advice = "If that is meant, raise it with a `raise` statement."
        return replace(failure, kind="wrong", detail=failure.detail or advice)
    is_compared = not (action.holds or check.conditions)
    if is_compared and isinstance(reply.get("value"), list | dict):
        opaque = re.search(r'\{"opaque":\["(.*?)"', compact(reply["value"]))
        if opaque:
            raise Mistake(
                f"The reference's result holds a `{opaque[1]}`, which can't leave the sandbox.",
                "Name its `fields`, take from it what matters, or drop it: `_ = it.add(x)`.",
                key=action.key,
            )
    return None


def _is_slip(source: str, error: dict[str, Any], files: Files) -> bool:
    """Whether right code has no reason to raise the same exception."""
    name, frames = error["names"][0], error["frames"]
    if _NEVER_MEANT.intersection(error["names"]):
        return True
    if name == "AssertionError":
        return bool(frames) and frames[-1][0] == f"{DRIVERS}.py"
    if name not in _MEANT_ONLY_IF_RAISED:
        return False
    if not frames:  # an operator or an assignment may be refused by Python itself
        value = getattr(ast.parse(source).body[0], "value", None)
        return isinstance(value, ast.Call | ast.Attribute)
    file, line, _ = frames[-1]
    nodes = ast.walk(ast.parse(files.get(file, b"")))
    raises = [node for node in nodes if isinstance(node, ast.Raise)]
    return not any(node.lineno <= line <= (node.end_lineno or 0) for node in raises)
