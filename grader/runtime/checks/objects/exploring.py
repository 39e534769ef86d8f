"""Records every short series over a few values, so that a kit can show the shortest failure.

A kit has no reference that it could ask about a series of its own making. These series are never
graded. Each is stored as the number of the series that it extends, its last move, and the replies.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from grader.model.errors import Mistake
from grader.model.results import Failed
from grader.runtime.checks.common.expressions import expression_names
from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.checks.objects.recording import Recorder
from grader.runtime.checks.objects.series import (
    MAKING,
    Move,
    Recorded,
    Trial,
    moves_of,
    with_observations,
)
from grader.runtime.session.session import Session

_MOST_SERIES = 4000
_MOST_MOVES = 12
_MOST_BYTES = 500_000
_OBJECTS = 3
_VALUES = 5
_NO_PARENT = -1


def with_short_series(check: ObjectKeys, recorded: Recorded, reference: Session) -> Recorded:
    """Explores the reference breadth first, going on only from states that are new."""
    if recorded.shares_state:
        return recorded
    recorder = Recorder(check, recorded, reference)
    choices = _choices(check, recorded)
    entries: list[list[Any]] = []
    seen: set[tuple[object, ...]] = set()
    level = [(_NO_PARENT, [making]) for making in choices]
    size = 0
    # What the reference fails here is for `verify` to find. It only ends the exploring.
    with contextlib.suppress(Failed, Mistake):
        while level and len(level[0][1]) <= _MOST_MOVES and size < _MOST_BYTES:
            all_series = [with_observations(check, moves) for _, moves in level]
            replies = recorder.replies(all_series, survey=True)
            trials = recorder.judged(all_series, replies)
            longer = []
            for (parent, moves), own, trial in zip(level, replies, trials, strict=True):
                wanted = trial.wanted[-1 - len(check.observe) :]
                entries.append([parent, moves[-1].action, moves[-1].values, wanted])
                size += len(moves[-1].values) + sum(map(len, wanted))
                state = (moves[0], *own[-1].get("state", [len(entries)]))
                if state not in seen and "error" not in own[0]:
                    seen.add(state)
                    longer += [(len(entries) - 1, [*moves, move]) for move in choices[moves[0]]]
            level = longer[: _MOST_SERIES - len(entries)]
    return replace(recorder.recorded, short_series=entries)


def short_trials(check: ObjectKeys, recorded: Recorded) -> Iterator[Trial]:
    """The series that were explored, shortest first."""
    trials: list[Trial] = []
    for parent, action, values, wanted in recorded.short_series:
        start = Trial([], []) if parent == _NO_PARENT else trials[parent]
        moves = with_observations(check, [Move(0, action, values)])
        trials.append(Trial([*start.moves, *moves], [*start.wanted, *wanted]))
        yield trials[-1]


def _choices(check: ObjectKeys, recorded: Recorded) -> dict[Move, list[Move]]:
    """A few ways to make an object, each with the simplest of the steps that were drawn for it."""
    drawn: dict[Move, set[Move]] = {}
    for case in recorded.inputs:
        makings = {}
        for move in moves_of(case):
            plain = Move(0, move.action, move.values)
            if move.action == MAKING:
                makings[move.instance] = drawn.setdefault(plain, set())
            else:
                makings[move.instance].add(plain)
    # Where no strategy uses another's value, any step fits any object.
    if not any(set(expression_names(text)) & check.given.keys() for text in check.given.values()):
        drawn = dict.fromkeys(drawn, set().union(*drawn.values()))

    def simplest(moves: Any, count: int) -> list[Move]:
        return sorted(moves, key=lambda move: (len(move.values), move.values))[:count]

    return {
        making: [
            move
            for step in check.step_numbers
            for move in simplest((move for move in drawn[making] if move.action == step), _VALUES)
        ]
        for making in simplest(drawn, _OBJECTS)
    }
