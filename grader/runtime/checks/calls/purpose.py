"""Tells which of a call's effects are what it is for, and which are the reference's own business.

A function that sorts its argument on the way to an answer doesn't ask that of students. One that
returns nothing and sorts its argument does.
"""

from __future__ import annotations

import ast
import json
import re
from typing import Any

from grader.model.materials import Materials
from grader.runtime.checks.calls.cases import Cases, Effects, is_error
from grader.runtime.checks.calls.conditions import procedures
from grader.runtime.checks.calls.keys import PropertyKeys
from grader.runtime.checks.common.leeway import called_functions

_ONLY_NONES = re.compile(r'(null|[\[\]{}, ]|"tuple":)*null[\]}]*')
_FILE_NAME = re.compile(r"""\w\.[A-Za-z]\w{0,4}['"]""")


class Purpose:
    """What a property's results say of its call."""

    def __init__(self, check: PropertyKeys, cases: Cases, materials: Materials) -> None:
        self._check = check
        call = f"(\n{check.expression}\n)"
        self._functions = called_functions(call, materials.reference)
        replies = [json.loads(reply) for reply in cases.replies if not is_error(reply)]
        self._results = {json.dumps(reply["value"]) for reply in replies}
        if cases.draws == "result":  # the figure stands in for a result of None
            self._results = {"null"}
        effects_seen = {json.dumps([r.get("printed"), r.get("written")]) for r in replies}
        drivers = {"drivers.py": materials.staff.get("drivers.py", b"")}
        asserts = any(f.name in procedures(drivers) for f in called_functions(call, drivers))
        self._looks_further = bool(check.in_place) or len(effects_seen) != 1 or asserts
        # A roundtrip through a file leaves its format open.
        is_one_call = sum(isinstance(node, ast.Call) for node in ast.walk(ast.parse(call))) == 1
        self._arguments = " ".join([call, *cases.inputs]) if is_one_call and self._functions else ""

    @property
    def may_lie_in_effects(self) -> bool:
        """Whether it is worth running the reference again, to see what else it does."""
        if self._looks_further:
            return False
        names_a_file = bool(_FILE_NAME.search(self._arguments))
        return self._result_says_nothing() or self._result_is_status() or names_a_file

    def effects(
        self, replies: list[dict[str, Any]], changed: list[list[str]], unsaid: list[str]
    ) -> Effects:
        """The effects to judge, given the reference's replies and the names that each changed."""
        check = self._check
        written = {name for reply in replies for name in reply.get("written", ())}
        ever_changed = [name for name in unsaid if any(name in names for names in changed)]
        if self._result_says_nothing():
            return Effects(
                prints=check.prints is None and any(r.get("printed", "").strip() for r in replies),
                changes=ever_changed,
                writes=check.writes is None and bool(written),
            )
        pairs = zip(replies, changed, strict=True)
        changes_in_vain = any(names and reply.get("value") is not True for reply, names in pairs)
        return Effects(
            changes=ever_changed if self._result_is_status() and not changes_in_vain else [],
            writes=check.writes is None and any(name in self._arguments for name in written),
        )

    def _result_says_nothing(self) -> bool:
        """Whether it is None, but perhaps for one other value that turns an input down."""
        others = {result for result in self._results if not _ONLY_NONES.fullmatch(result)}
        if len(others) > 1:
            return False
        # A result that only happens to be the same on these inputs is still what is asked for.
        is_fixed = bool(self._functions) and all(map(_returns_one_constant, self._functions))
        return not others or (is_fixed and (others == self._results or others != {"true"}))

    def _result_is_status(self) -> bool:
        return self._results == {"true", "false"}


def _returns_one_constant(function: ast.AST) -> bool:
    values = [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]
    constants = {repr(value.value) for value in values if isinstance(value, ast.Constant)}
    is_fixed = all(value is None or isinstance(value, ast.Constant) for value in values)
    return is_fixed and len(constants - {"None"}) == 1
