"""Draws the inputs of an `object` check: series of steps, such as push, push, pop.

kinds.py calls `draw_series`. Hypothesis draws only the values, into tables in which a *row* has
a value for each `given` name. Steps picked evenly at random would keep a structure small, and
seldom ask for a value that is in it. So a series is made of phases: build up, take apart, ask. A
few trial series (*probes*) run on the reference first, to learn which steps do what.

An *action* is the number of a line of the check, and `FIRST` is the constructor. A *move* is a
`Step`: an action with its values, on one of the series' objects (`instance`).
"""

from __future__ import annotations

import contextlib
import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.model.errors import Mistake
from grader.model.results import Failed
from grader.record.objects import recorder_for
from grader.runtime.checks.objects.check import ObjectCheck
from grader.runtime.checks.objects.series import case_of
from grader.runtime.checks.trials.records import FIRST, Step, Trial
from grader.runtime.engine import Grader
from grader.runtime.sandbox import best_method
from grader.runtime.suite import Suite
from grader.staff.build.inputs.drawing import size, written_values
from grader.staff.build.inputs.value_tables import Row, ValueTable, draw_tables, rows_of

# How many values a series uses, and so roughly how large its structure gets. Taken in turn.
_BREADTHS = (2, 4, 9, 3, 12, 6, 1, 14, 5, 18, 8, 3, 16, 11, 30)
_TRIES_FOR_EACH = 5
_PROBES = 30
_SHARE_WITH_TWO_OBJECTS = 0.4
_WIDEST_WITH_TWO = 8


@dataclass(frozen=True)
class _Roles:
    """The steps that were seen to make the reference's object larger, smaller, or either."""

    building: list[int] = field(default_factory=list)
    removing: list[int] = field(default_factory=list)  # but not all at once, as `clear` does
    changing: list[int] = field(default_factory=list)


def draw_series(check: ObjectCheck, suite: Suite, salt: object, count: int) -> list[str]:
    """Distinct series, smallest first. Change `salt` for a different sample.

    Close any StaffCode first, because this imports helpers.py again.
    """
    chance = random.Random(f"{suite.settings.seed} {check.name} {salt}")
    tables = draw_tables(check, suite, salt, count)
    probes = itertools.islice(_all_series(check, tables, _Roles(), chance), _PROBES)
    roles = _roles(check, suite, list(probes))
    found: set[str] = set()
    for moves in itertools.islice(
        _all_series(check, tables, roles, chance), count * _TRIES_FOR_EACH
    ):
        found.add(case_of(moves))
        if len(found) == count:
            break
    return sorted(found, key=size)


def written_series(check: ObjectCheck, suite: Suite) -> list[str]:
    """For each entry of `also`, a series that takes all the steps twice with its values."""
    actions = [FIRST, *check.step_numbers, *check.step_numbers]
    return [
        case_of(_move(check, 0, action, row) for action in actions)
        for row in rows_of(check, suite, written_values(check, suite))
    ]


def _move(check: ObjectCheck, instance: int, action: int, row: Row) -> Step:
    values = ",".join(row[name] for name in check.actions[action].names)
    return Step(instance, action, f"[{values}]")


def _roles(check: ObjectCheck, suite: Suite, probes: list[list[Step]]) -> _Roles:
    """Watches the size of the reference's object. If it can't be run, building will say why."""
    grew, shrank, left_something = set(), set(), set()
    with Grader(suite, best_method()) as grader, contextlib.suppress(Failed, Mistake):
        reference = grader.reference_session(check)
        trials = [Trial(steps, []) for steps in probes]
        survey = recorder_for(check, [], reference).replies(trials, survey=True)
        for moves, replies in zip(probes, survey, strict=True):
            sizes: dict[int, int] = {}
            first_sizes: dict[int, int] = {}
            for move, reply in zip(moves, replies, strict=True):
                # The second part of a reply's state is the size of the object.
                now = (reply.state or (0, 0))[1]
                if now > sizes.get(move.instance, now):
                    grew.add(move.action)
                elif now < sizes.get(move.instance, now):
                    shrank.add(move.action)
                if now > first_sizes.setdefault(move.instance, now):
                    left_something.add(move.action)
                sizes[move.instance] = now
    return _Roles(
        sorted(grew - shrank or grew), sorted(shrank & left_something), sorted(grew | shrank)
    )


def _all_series(
    check: ObjectCheck, tables: list[ValueTable], roles: _Roles, chance: random.Random
) -> Iterator[list[Step]]:
    """Endless series of all sizes. Some take turns on two objects, to show what those share."""
    for breadth in itertools.cycle(_BREADTHS):
        roomy = [table for table in tables if table.variety >= breadth]
        table = chance.choice(roomy if roomy and chance.random() < 0.9 else tables)
        if breadth <= _WIDEST_WITH_TWO and chance.random() < _SHARE_WITH_TWO_OBJECTS:
            half = (breadth + 1) // 2
            histories = [
                _ObjectHistory(check, n, table, half, roles, chance).moves() for n in range(2)
            ]
            turns = [n for n, history in enumerate(histories) for _ in history]
            chance.shuffle(turns)
            yield [histories[turn].pop(0) for turn in turns]
        else:
            yield _ObjectHistory(check, 0, table, breadth, roles, chance).moves()


class _ObjectHistory:
    """The moves of one object."""

    def __init__(
        self,
        check: ObjectCheck,
        instance: int,
        table: ValueTable,
        breadth: int,
        roles: _Roles,
        chance: random.Random,
    ) -> None:
        self._check = check
        self._instance = instance
        self._chance = chance
        self._breadth = breadth
        self._making, self._rows = table.sample(breadth, chance)
        self._built = self._rows
        self._table = table
        self._steps = list(check.step_numbers)
        self._building = roles.building or self._steps
        self._removing = roles.removing or self._steps
        self._asking = [step for step in self._steps if step not in roles.changing] or self._steps

    def moves(self) -> list[Step]:
        """The constructor's call, and then the phases of a randomly chosen plan."""
        build, mix, take_apart, ask = self._build, self._mix, self._take_apart, self._ask
        plan = self._chance.choice(
            [
                [mix, mix],
                [build, mix, ask],
                [build, take_apart, ask],
                [build, take_apart, ask],
                [build, take_apart],
                [build, take_apart, build, take_apart],
            ]
        )
        # The chance that a step which only reads follows each move.
        curiosity = self._chance.choice([0, 0, 0.1, 0.4])
        moves = [_move(self._check, self._instance, FIRST, self._making)]
        for move in itertools.chain.from_iterable(phase() for phase in plan):
            moves.append(move)
            if self._chance.random() < curiosity:
                moves += self._pass(self._asking, self._chance.choices(self._rows))
        return moves

    def _build(self) -> list[Step]:
        """Each value once: mostly shuffled, and sometimes in order, which makes a tree deep."""
        self._built = self._chance.choice([*[self._shuffled()] * 8, self._rows, self._rows[::-1]])
        return self._pass(self._some(self._building), self._built)

    def _take_apart(self) -> list[Step]:
        """Mostly the oldest first, since the rest of a structure hangs on those."""
        count = self._chance.choice([len(self._rows), (len(self._rows) + 1) // 2])
        order = self._chance.choice([self._built, self._built, self._shuffled()])
        return self._pass(self._some(self._removing), order[:count])

    def _ask(self) -> list[Step]:
        """Asks about each value, and then once each question that takes none."""
        about_a_value = [step for step in self._asking if self._check.actions[step].names]
        moves = self._pass(about_a_value, self._shuffled()) if about_a_value else []
        for step in self._asking:
            moves += [] if step in about_a_value else self._pass([step], self._rows[:1])
        return moves

    def _mix(self) -> list[Step]:
        steps = self._chance.choice([self._steps, [*self._some(self._steps), *self._building]])
        return self._pass(steps, self._chance.choices(self._rows, k=self._breadth + 1))

    def _pass(self, steps: list[int], rows: list[Row]) -> list[Step]:
        """One of the steps for each row."""
        return [
            _move(
                self._check,
                self._instance,
                step,
                self._table.varied(row, self._check.actions[step].names, self._rows, self._chance),
            )
            for row, step in zip(rows, self._chance.choices(steps, k=len(rows)), strict=True)
        ]

    def _some(self, steps: list[int]) -> list[int]:
        """A few of the steps, so that one such as `clear` doesn't spoil every series."""
        return self._chance.sample(
            steps, self._chance.choice([1, self._chance.randint(1, len(steps))])
        )

    def _shuffled(self) -> list[Row]:
        return self._chance.sample(self._rows, len(self._rows))
