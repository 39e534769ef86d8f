"""Converts a series, which is one trial of an `object` check, to and from its text in `cases.lock`.

The text is a JSON list with `[object, action, values]` for each step, where objects and actions are
numbered. If action 0 is `Stack()` and action 1 is `it.push(item)`, then `[[0,0,[]],[0,1,[7]]]`
makes a stack and pushes 7. A series may use one object or two.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable

from grader.runtime.checks.trials.records import Step, Trial, compact

IT = "it"
"""What the spec's steps call the object."""


def case_of(steps: Iterable[Step]) -> str:
    """The text for these steps, which must not include observations of the object."""
    return "[" + ",".join(f"[{s.instance},{s.action},{s.values}]" for s in steps) + "]"


def series_of(case: str, turn: int = 0) -> list[Step]:
    """The steps for a text from `case_of`. `turn` counts the runs of a check that has `repeat`."""
    # Each series, turn and object gets its own reproducible 32-bit seed for `random`.
    seed = zlib.crc32(case.encode(), turn)
    return [
        Step(instance, action, compact(values), seed + instance & 0xFFFFFFFF)
        for instance, action, values in json.loads(case)
    ]


def instances_of(trial: Trial) -> list[int]:
    """The numbers of the trial's objects, in the order in which they are made."""
    return list(dict.fromkeys(step.instance for step in trial.steps))
