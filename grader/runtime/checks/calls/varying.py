"""The `varies` key of a `call` check: repeated calls on one input must not all give one answer.

A `roll_die()` that always returns 4 satisfies `holds: 1 <= result <= 6`. With `repeat` and `varies:
true`, that code fails. The check hands each repeat to `Repeats.add`, as the `Judge` that holds the
repeat's reply. A call is a trial of one step, so the step's index is always 0.
"""

from __future__ import annotations

import contextlib
from typing import Any

from grader.model.results import Failure
from grader.runtime.checks.common.expressions import compiled
from grader.runtime.checks.trials.judging import Judge
from grader.runtime.compare.tolerance import Tolerance
from grader.runtime.compare.values import difference
from grader.runtime.session.time_limit import TRAPPED
from grader.worker import chance


class Repeats:
    """Collects the repeats of each input. `varies` is True, or the expression that must vary."""

    def __init__(self, count: int, varies: bool | str) -> None:
        self._count = count
        self._expression = varies if isinstance(varies, str) else ""
        self._judges: list[Judge] = []

    def add(self, judge: Judge) -> list[Failure]:
        """Takes the next repeat. After an input's last repeat, fails if all gave one answer."""
        self._judges.append(judge)
        if len(self._judges) < self._count:
            return []
        (first, *others), self._judges = self._judges, []
        if first.values.reply(0).raised:  # whether it should raise here has been judged already
            return []
        # An error while comparing lets the input pass. That covers `TRAPPED` errors, such as
        # running out of time, and any error of staff's expression on a student's value. Other
        # errors are bugs of the grader's, and propagate.
        excusable = (Exception, *TRAPPED) if self._expression else TRAPPED
        with contextlib.suppress(*excusable), chance.seeded(judge.identity(0)), judge.limits(0):
            if any(difference(self._answer(first), self._answer(o), Tolerance(0)) for o in others):
                return []
        return [Failure(f"All {self._count} calls gave the same answer, but it should vary.")]

    def _answer(self, judge: Judge) -> Any:
        """What must vary: staff's expression, the player's result, or the call's answer."""
        values = judge.values
        if self._expression:
            return eval(compiled(self._expression), values.scope(self._expression, 0, 0))
        if values.reply(0).played is not None:
            return values.reply(0).played
        # Count only arguments whose changes are judged, or a constant answer could pass by varying
        # something irrelevant.
        after = values.after(0, values.reply(0))
        changed = [value for name, value in after.items() if name not in values.rule(0).kept]
        return [values.result(0, values.reply(0)), changed]
