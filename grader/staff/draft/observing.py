"""Runs the staff's tests to find out how they call the solution, and what they leave open."""

from __future__ import annotations

import importlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.model.errors import Mistake
from grader.model.files import write_tree
from grader.model.installation import PACKAGE_FOLDER
from grader.staff.draft.source import Source
from grader.wire.inputs import InputDecoder

_SECONDS = 300
# What a function must return for a variation to change its result.
_VARIED_TYPES = {
    "order": {"list", "tuple", "lazy"},
    "container": {"list", "tuple", "set"},
    "truth": {"bool"},
}


class NotData:
    """Stands for an argument that is no plain data, such as a function or the solution's object."""


@dataclass(frozen=True)
class Call:
    """One call that a test made."""

    arguments: list[Any]
    keywords: dict[str, Any]
    gives: str  # the name of the result's type
    raises: str
    seconds: float
    constant: str  # one that the tests use by name, whose value went in or came out


@dataclass(frozen=True)
class Observations:
    """What the tests did. A function goes by its name, and a method by `Class.method`."""

    calls: dict[str, list[Call]]
    free: dict[str, list[str]]  # for each variation, the functions that still pass their tests


def observe(source: Source) -> Observations:
    """Runs the tests once as they are, and once for each variation that may tell something."""
    recorded = _record(source, "")["calls"]
    calls = {name: list(map(_call, made)) for name, made in recorded.items()}
    given = {call.gives for name, made in calls.items() if "." not in name for call in made}
    variations = [name for name, types in _VARIED_TYPES.items() if types & given]
    with ThreadPoolExecutor() as threads:
        free = list(threads.map(lambda name: _record(source, name)["free"], variations))
    return Observations(calls, dict(zip(variations, free, strict=True)))


def _record(source: Source, variation: str) -> Any:
    order = {
        "modules": source.modules,
        "tests": source.tests,
        "mentioned": sorted(source.mentioned_by_tests),
        "variation": variation,
    }
    environment = {
        **os.environ,
        "PYTHONPATH": os.path.dirname(PACKAGE_FOLDER),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONHASHSEED": "0",
        "MPLBACKEND": "Agg",
    }
    with tempfile.TemporaryDirectory(prefix="grader-draft-") as scratch:
        folder, record = Path(scratch, "files"), Path(scratch, "record.json")
        write_tree(folder, source.files)
        command = [sys.executable, "-m", "grader.staff.draft.recorder", str(record)]
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                input=json.dumps(order).encode(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            cause = f"The solution and its tests were still running after {_SECONDS} s."
            raise Mistake(cause, "Is there a loop that never ends?") from None
        if not record.exists():
            cause = f"The tests can't be run:\n{done.stderr.decode(errors='replace')[-1000:]}"
            raise Mistake(cause, "See that they pass under pytest.")
        return json.loads(record.read_bytes())


def _call(recorded: dict[str, Any]) -> Call:
    return Call(
        list(map(_value, recorded["arguments"])),
        {name: _value(tree) for name, tree in recorded["keywords"].items()},
        recorded.get("gives", ""),
        recorded.get("raises", ""),
        recorded.get("seconds", 0),
        recorded.get("constant", ""),
    )


def _value(trees: list[Any]) -> Any:
    return InputDecoder(importlib.import_module).decode(trees[0]) if trees else NotData()
