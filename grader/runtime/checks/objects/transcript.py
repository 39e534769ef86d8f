"""Writes a series of an `object` check as lines of Python, for a failure's message.

The student can paste the lines to repeat the failure. A short value replaces its name, so the step
`it.push(item)` is shown as `it.push(3)`. A long value gets a line of its own, `item = ...`. The
object of the last step is called `it`, and any others are `other`, `other2` and so on.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Collection
from typing import Any

from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.checks.objects.series import IT, instances_of
from grader.runtime.checks.trials.records import Step, Trial, reply_of
from grader.runtime.checks.trials.replies import Reply
from grader.runtime.checks.trials.values import given_values
from grader.runtime.compare.display import display
from grader.runtime.session.staff_code import StaffCode

# The most characters that a value may have and still be written in place of its name.
_INLINE = 70
# Immutable types, whose values can be written out twice without changing what the steps do.
_UNCHANGING = (int, float, str, bytes, bool, type(None))


def transcript(
    check: ObjectKeys, trial: Trial, staff: StaffCode, named: Collection[str] = ()
) -> str:
    """The trial's lines. A step that is meant to raise is put in a `try`, unless it is the last.

    The last step's values that are `named` keep their names, since the message refers to them.
    """
    last = trial.steps[-1].instance
    others = [instance for instance in instances_of(trial) if instance != last]
    labels = {other: f"other{n}" if n > 1 else "other" for n, other in enumerate(others, 1)}
    writers = {n: _Writer(check, labels.get(n, IT)) for n in instances_of(trial)}
    lines: list[str] = []
    # The last real step. Actions with higher numbers are observations, which follow each step.
    last_step = max(n for n, m in enumerate(trial.steps, 1) if m.action <= len(check.steps))
    for place, (step, expected) in enumerate(zip(trial.steps, trial.expected, strict=True), 1):
        reply, writer = Reply.stored(reply_of(expected)), writers[step.instance]
        if reply.was_skipped:  # its object could not be made
            continue
        lines += writer.assignments(
            step,
            given_values(check.actions[step.action], step, staff),
            named if place == last_step else (),
        )
        line = writer.line(step)
        if reply.raised and place < len(trial.steps):
            # The interactive prompt needs the blank line.
            lines += [f"try: {line}", f"except Exception: pass  # {reply.raised[0]}", ""]
        else:
            lines.append(line)
    return "\n".join(lines)


class _Writer(ast.NodeTransformer):
    """Writes the steps of one object, with short values in place of their names."""

    def __init__(self, check: ObjectKeys, label: str) -> None:
        self._check = check
        self._label = label
        self._replacements: dict[str, ast.expr] = {}

    def assignments(self, step: Step, values: dict[str, Any], named: Collection[str]) -> list[str]:
        """Takes in a step's values, and returns a line for each that must have a name."""
        lines = []
        for name, value in values.items():
            text = display(value)
            if name not in named and len(text) <= _INLINE and self._can_inline(name, value, step):
                self._replacements[name] = _expression(text)
            else:
                own_name = name if self._label == IT else f"{self._label}_{name}"
                self._replacements[name] = ast.Name(own_name)
                lines.append(f"{own_name} = {text}")
        return lines

    def line(self, step: Step) -> str:
        """The step's line of Python."""
        return ast.unparse(self.visit(ast.parse(self._check.actions[step.action].source)))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Name(self._label) if node.id == IT else self._replacements.get(node.id, node)

    def _can_inline(self, name: str, value: Any, step: Step) -> bool:
        """Whether the value can be written in place of its name.

        It can't if an action assigns to the name, or if several uses must share one mutable value.
        A *lasting* name keeps its value through the whole series, so all actions count for it.
        """
        check = self._check
        is_lasting = name in check.lasting_names
        numbers = (
            range(len(check.actions)) if is_lasting else [step.action, *check.observation_numbers]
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
