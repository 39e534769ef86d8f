"""A series: the steps that one trial takes on one or two objects, and how `cases.lock` keeps it."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable

from grader.runtime.checks.trials.records import Step, Trial, compact

IT = "it"
"""What the spec's steps call the object."""


def case_of(steps: Iterable[Step]) -> str:
    """A series as `cases.lock` keeps it, without observations."""
    return "[" + ",".join(f"[{s.instance},{s.action},{s.values}]" for s in steps) + "]"


def series_of(case: str, turn: int = 0) -> list[Step]:
    """Undoes `case_of`. Each `turn` of `repeat` gets other seeds."""
    seed = zlib.crc32(case.encode(), turn)
    return [
        Step(instance, action, compact(values), seed + instance & 0xFFFFFFFF)
        for instance, action, values in json.loads(case)
    ]


def instances_of(trial: Trial) -> list[int]:
    """The numbers of the trial's objects, in the order in which they are made."""
    return list(dict.fromkeys(step.instance for step in trial.steps))
