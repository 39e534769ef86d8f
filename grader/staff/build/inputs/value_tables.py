"""Draws the values from which the series of an `object` check are put together.

series.py picks its steps' values from these tables. For `object: Cache(size)` with the step
`it.put(key, value)`, a row might be `{"size": "2", "key": "7", "value": "0"}`. A name is
*lasting* if it keeps one value for the object's life, as `size` does. A *window* narrows the
strategies to a few values, so that equal values occur often.
"""

from __future__ import annotations

import ast
import contextlib
import json
import random
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.model.errors import Mistake
from grader.runtime.checks.common.expressions import expression_names, parse
from grader.runtime.checks.objects.check import ObjectCheck
from grader.runtime.session.staff_code import StaffCode
from grader.runtime.suite import Suite
from grader.staff.build.inputs.drawing import distinct, encoded, narrow_windows, nothing_drawn
from grader.staff.build.inputs.narrowing import Window

Row = dict[str, str]
"""An encoded value for each given name."""

_ROWS = 50
# Where the steps' values are drawn anew for each object, only some objects get many.
_LARGE_TABLES_FOR_EACH_WINDOW = 5
_FEW_ROWS = 6
_SERIES_FOR_EACH_OBJECT = 10


@dataclass(frozen=True)
class ValueTable:
    """Drawn values for the `given` names, a row for each draw.

    Any row may be used for a step on an object that was made from any row of the same table.
    """

    rows: list[Row]
    step_names: list[str]
    kinds: list[list[str]]  # the steps' names that are tied to no other, grouped by strategy

    @cached_property
    def variety(self) -> int:
        """How many different values the steps' first name has."""
        return len(self._by_first_name)

    def sample(self, count: int, chance: random.Random) -> tuple[Row, list[Row]]:
        """A row for making an object, and that many for its steps, in the order of their values.

        In the steps' rows, names with the same strategy have the same value. So one step asks
        for a value that another step has put in, even under another name.
        """
        groups = list(self._by_first_name.values())
        chosen = chance.sample(groups, min(count, len(groups)))
        chosen += chance.choices(groups, k=count - len(chosen))
        rows = [chance.choice(group) for group in chosen]
        rows = [row | {name: row[kind[0]] for kind in self.kinds for name in kind} for row in rows]
        return chance.choice(self.rows), sorted(rows, key=self._order)

    def varied(self, row: Row, names: list[str], rows: list[Row], chance: random.Random) -> Row:
        """The row for a step, in which each independent name after the first gets a new value."""
        free = [name for name in names if any(name in kind for kind in self.kinds)]
        return row | {name: chance.choice(rows)[name] for name in free[1:]}

    @cached_property
    def _by_first_name(self) -> dict[str, list[Row]]:
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(self._first_value(row), []).append(row)
        return groups

    def _first_value(self, row: Row) -> str:
        return row[self.step_names[0]] if self.step_names else "0"

    def _order(self, row: Row) -> tuple[Any, str]:
        value = json.loads(self._first_value(row))
        return (value, "") if isinstance(value, int | float) else (0, str(value))


def draw_tables(check: ObjectCheck, suite: Suite, salt: object, count: int) -> list[ValueTable]:
    """Tables from each window, enough for `count` series. Close any StaffCode first."""
    if not check.given:
        return [ValueTable([{}], [], [])]
    # The earlier `given` names that each name's strategy uses.
    needs = {
        name: set(expression_names(text)).intersection(list(check.given)[:index])
        for index, (name, text) in enumerate(check.given.items())
    }
    lasting = set(check.lasting_names)
    for name in reversed(check.given):  # a name lasts if a lasting name is drawn from it
        lasting |= needs[name] if name in lasting else set()
    used = dict.fromkeys(name for step in check.step_numbers for name in check.actions[step].names)
    step_names = [name for name in used if name not in lasting]
    # Whether the steps' values depend on a lasting value, as `integers(0, size)` would.
    is_tied = any(needs[name] & lasting for name in needs.keys() - lasting) or lasting & used.keys()
    kinds: dict[str, list[str]] = {}
    for name in step_names:
        if needs[name] <= lasting and not any(name in needed for needed in needs.values()):
            kinds.setdefault(ast.dump(parse(check.given[name])), []).append(name)

    def tables_of(window: Window) -> list[ValueTable]:
        drawn = [distinct(check, suite, window, salt, _ROWS, {})]
        if is_tied:  # the steps' values must be drawn anew for each object
            rows_for = dict.fromkeys(_spread(drawn[0], count // _SERIES_FOR_EACH_OBJECT), _FEW_ROWS)
            rows_for |= dict.fromkeys(_spread(drawn[0], _LARGE_TABLES_FOR_EACH_WINDOW), _ROWS // 2)
            drawn = [
                distinct(check, suite, window, salt, rows, {}, (case, lasting)) or [case]
                for case, rows in rows_for.items()
            ]
        return [
            ValueTable(rows_of(check, suite, cases), step_names, list(kinds.values()))
            for cases in drawn
            if cases
        ]

    whole = Window(None)
    tables = tables_of(whole)
    if not tables:
        raise nothing_drawn()
    for window in narrow_windows(suite) if whole.was_used else ():
        with contextlib.suppress(Mistake):  # a narrower domain may have nothing that fits
            tables += tables_of(window)
    return tables


def _spread(cases: list[str], count: int) -> list[str]:
    """About that many, evenly spaced."""
    return cases[:: max(1, len(cases) // max(1, count))]


def rows_of(check: ObjectCheck, suite: Suite, cases: list[str]) -> list[Row]:
    """Inputs with each of their values encoded on its own."""
    with contextlib.closing(StaffCode(suite)) as staff:
        return [
            {
                name: encoded(value, suite)
                for name, value in zip(check.given, staff.inputs(case), strict=True)
            }
            for case in cases
        ]
