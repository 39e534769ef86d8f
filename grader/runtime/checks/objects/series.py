"""A series of moves, and what building records of all of a check's series."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from grader.model.records import Files, stored
from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.compare.tolerance import Leeway

MAKING = 0
"""The number of the action that makes an object."""


def compact(tree: Any) -> str:
    """JSON as the worker writes it."""
    return json.dumps(tree, separators=(",", ":"))


class Move(NamedTuple):
    """One action on one of a series' objects."""

    instance: int
    action: int
    values: str = "[]"  # JSON: an encoded value for each of the action's drawn names
    seed: int = 0  # for `random`, set whenever an object is made


def case_of(moves: Iterable[Move]) -> str:
    """A series as `cases.lock` keeps it."""
    return "[" + ",".join(f"[{m.instance},{m.action},{m.values}]" for m in moves) + "]"


def moves_of(case: str) -> list[Move]:
    """Undoes `case_of`."""
    seed = zlib.crc32(case.encode())
    return [
        Move(instance, action, compact(values), seed + instance & 0xFFFFFFFF)
        for instance, action, values in json.loads(case)
    ]


def with_observations(check: ObjectKeys, moves: Iterable[Move]) -> list[Move]:
    """The moves, each followed by the check's observations of its object."""
    return [
        each
        for move in moves
        for each in (move, *(Move(move.instance, look) for look in check.observation_numbers))
    ]


@dataclass(frozen=True)
class Trial:
    """Moves, observations included, with the reference's reply to each."""

    moves: list[Move]
    wanted: list[str]

    def only(self, places: Iterable[int]) -> Trial:
        """The trial with just the moves at these places."""
        kept = list(places)
        return Trial([self.moves[n] for n in kept], [self.wanted[n] for n in kept])

    def after(self, earlier: Trial) -> Trial:
        """Both trials as one, each on objects of its own."""
        shift = 1 + max(move.instance for move in self.moves)
        moved = [move._replace(instance=move.instance + shift) for move in earlier.moves]
        return Trial([*moved, *self.moves], [*earlier.wanted, *self.wanted])

    @cached_property
    def instances(self) -> list[int]:
        """Its objects, in the order in which they are made."""
        return list(dict.fromkeys(move.instance for move in self.moves))

    @cached_property
    def passing(self) -> list[bytes]:
        """Building judges the reference's replies, so the same bytes need no judging."""
        return [reply.encode() for reply in self.wanted]


@stored("action rule")
@dataclass(frozen=True)
class Rule:
    """How the replies to one action are judged."""

    has_result: bool = True  # False where the reference always returns None
    prints: bool = False
    changes: bool = False  # the values that were drawn for it
    writes: bool = False
    leeway: Leeway = field(default_factory=Leeway)


@stored("series")
@dataclass(frozen=True)
class Recorded:
    """A check's series, the reference's replies to them, and how to judge a student's."""

    inputs: list[str]
    replies: list[list[str]]  # for each series, one for each move and observation
    names: list[str]  # that the actions need in the sandbox
    origins: dict[str, str]  # of the names that are needed outside it
    asserting: list[str]
    rules: list[Rule]  # for each action
    exceptions: list[str] = field(default_factory=list)  # that the reference raises
    guarded: list[str] = field(default_factory=list)  # see `grader.worker.run.comparing`
    own_leeways: dict[str, Leeway] = field(default_factory=dict)  # by the reference's reply
    shares_state: bool = False  # the reference's objects do, so each series needs a new process
    observing_changes: bool = False  # the reference's object, so no observation can be left out
    states: list[list[int]] = field(default_factory=list)  # of its object after each step, numbered
    short_series: list[list[Any]] = field(default_factory=list)  # see `exploring.py`
    reference: Files = field(default_factory=dict)  # to shorten a failing series; not in the kit

    def trials(self, check: ObjectKeys) -> list[Trial]:
        """A trial for each stored series."""
        if "trials" not in self.memo:
            self.memo["trials"] = [
                Trial(with_observations(check, moves_of(case)), replies)
                for case, replies in zip(self.inputs, self.replies, strict=True)
            ]
        trials: list[Trial] = self.memo["trials"]
        return trials

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """What is worked out for one submission and serves the next."""
        return {}
