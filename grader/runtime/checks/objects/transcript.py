"""Writes a series as lines of Python that a student can paste."""

from __future__ import annotations

import ast
import json
from collections import Counter
from collections.abc import Collection
from typing import Any

from grader.runtime.checks.objects.actions import IT
from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.checks.objects.series import Move, Trial
from grader.runtime.compare.display import display
from grader.runtime.session.staff_code import StaffCode
from grader.wire.inputs import InputDecoder

_INLINE = 70
_UNCHANGING = (int, float, str, bytes, bool, type(None))


def values_of(check: ObjectKeys, move: Move, staff: StaffCode) -> dict[str, Any]:
    """The values that were drawn for a move, by name."""
    values = [staff.decode(tree, InputDecoder) for tree in json.loads(move.values)]
    return dict(zip(check.drawn_names[move.action], values, strict=True))


def transcript(
    check: ObjectKeys, trial: Trial, staff: StaffCode, named: Collection[str] = ()
) -> str:
    """The trial's moves. One that is meant to raise is caught, unless it is the last.

    The last step's values that are `named` keep their names.
    """
    last = trial.moves[-1].instance
    others = [instance for instance in trial.instances if instance != last]
    labels = {other: f"other{n}" if n > 1 else "other" for n, other in enumerate(others, 1)}
    writers = {n: _Writer(check, labels.get(n, IT)) for n in trial.instances}
    lines: list[str] = []
    last_step = max(n for n, m in enumerate(trial.moves, 1) if m.action <= len(check.steps))
    for place, (move, wanted) in enumerate(zip(trial.moves, trial.wanted, strict=True), 1):
        reply, writer = json.loads(wanted), writers[move.instance]
        if not reply:  # its object could not be made
            continue
        lines += writer.assignments(
            move, values_of(check, move, staff), named if place == last_step else ()
        )
        line = writer.line(move)
        if "raised" in reply and place < len(trial.moves):
            # The interactive prompt needs the blank line.
            lines += [f"try: {line}", f"except Exception: pass  # {reply['raised'][0]}", ""]
        else:
            lines.append(line)
    return "\n".join(lines)


class _Writer(ast.NodeTransformer):
    """Writes the moves of one object, with short values in place of their names."""

    def __init__(self, check: ObjectKeys, label: str) -> None:
        self._check = check
        self._label = label
        self._stand_ins: dict[str, ast.expr] = {}

    def assignments(self, move: Move, values: dict[str, Any], named: Collection[str]) -> list[str]:
        """Takes in a move's values, and returns a line for each that must have a name."""
        lines = []
        for name, value in values.items():
            text = display(value)
            if name not in named and len(text) <= _INLINE and self._can_inline(name, value, move):
                self._stand_ins[name] = _expression(text)
            else:
                own_name = name if self._label == IT else f"{self._label}_{name}"
                self._stand_ins[name] = ast.Name(own_name)
                lines.append(f"{own_name} = {text}")
        return lines

    def line(self, move: Move) -> str:
        """The move's line of Python."""
        return ast.unparse(self.visit(ast.parse(self._check.actions[move.action].source)))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Name(self._label) if node.id == IT else self._stand_ins.get(node.id, node)

    def _can_inline(self, name: str, value: Any, move: Move) -> bool:
        """Not if the name is also bound, or if several places must share one value."""
        check = self._check
        is_lasting = name in check.lasting_names
        numbers = (
            range(len(check.actions)) if is_lasting else [move.action, *check.observation_numbers]
        )
        uses = Counter(
            type(node.ctx) if isinstance(node, ast.Name) else ast.Store
            for number in numbers
            for node in ast.walk(ast.parse(check.actions[number].source))
            if name in (getattr(node, "id", ""), node.arg if isinstance(node, ast.arg) else "")
        )
        return not uses[ast.Store] and (uses[ast.Load] == 1 or type(value) in _UNCHANGING)


def _expression(text: str) -> ast.expr:
    """A value's text as a tree, so that it gets brackets where it needs them."""
    if text in ("nan", "inf", "-inf"):
        text = f"float({text!r})"
    try:
        return ast.parse(text, mode="eval").body
    except SyntaxError:  # a `repr` that isn't Python
        return ast.Name(text)
