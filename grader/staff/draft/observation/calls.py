"""Runs the staff's tests to find out how they call the solution, and what they leave open.

`grader new --from` calls `observe`, which runs spy.py in a subprocess. The first run records
every call. Each further run applies one *variation* to the results, such as reversing each list.
If a function's tests still pass, that function is `free` in that respect, and its drafted check
must accept the variation too.
"""

from __future__ import annotations

import ast
import contextlib
import importlib
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from grader.model import progress
from grader.model.errors import Mistake
from grader.model.files import write_tree
from grader.model.installation import PACKAGE_FOLDER
from grader.staff.draft.interface import example_nodes
from grader.staff.draft.observation.margins import MARGIN
from grader.staff.draft.observation.variations import (
    ANY_ERROR,
    PRINTING,
    UNEQUAL,
    UNEQUAL_TYPES,
    VARIATIONS,
    differs,
)
from grader.staff.draft.solution import Solution
from grader.staff.syntax import nodes_in, parsed
from grader.wire.inputs import InputDecoder

_SECONDS, _SLOW_TEST_SECONDS = 300, 3
_ROUGH_WORDS = re.compile(rb"approx|AlmostEqual|isclose|abs|round")


class NotData:
    """Stands for a value that is no plain data, such as a function or the solution's object."""


@dataclass(frozen=True)
class Call:
    """One call that a test made."""

    arguments: list[Any]
    keywords: dict[str, Any]
    gives: str  # the name of the result's type
    raises: str
    seconds: float
    constant: str  # the name of a constant that the tests use, if its value went in or out
    result: Any
    changed: list[str]  # the attributes of a method's object to which it gave another value
    is_followed: bool  # by another use of that object
    earlier: list[str]  # the methods that had been called on it
    arguments_after: list[Any]  # of a function, as it left them
    printed: str
    is_unfinished: bool  # it gave a generator, which no test took to its end

    @property
    def values(self) -> list[Any]:
        """Its arguments, whether they were passed by position or by name."""
        return [*self.arguments, *self.keywords.values()]


@dataclass(frozen=True)
class Observations:
    """What the tests did. A function goes by its name, and a method by `Class.method`.

    An attribute that they read counts as a method.
    """

    calls: dict[str, list[Call]]
    free: dict[str, list[str]]  # for each variation, the functions that still pass their tests
    tried: dict[str, int]  # the most values that a test compares one result with
    literals: list[Any]  # the values that the tests spell out
    alternatives: set[str]  # texts of which a test accepts one or another
    discarded: set[str]  # names that the tests only ever call as a statement
    slowest: float  # the CPU seconds of the slowest test
    is_approximate: bool
    margins: dict[str, list[tuple[float, float]]]  # numbers in results, with their allowed errors

    def gives_nothing(self, label: str) -> bool:
        """Whether each of the function's calls returns None or raises."""
        return all(call.gives in ("", "NoneType") for call in self.calls.get(label, []))


def observe(source: Solution) -> Observations:
    """Runs the tests once as they are, and once for each variation that changes a result.

    `source` also gets the data files that the first run turns out to need.
    """
    with progress.doing("Watching the tests"):
        plain = _record(source, "")
    source.take_opened(**plain["opened"])
    calls = {name: list(map(_call, made)) for name, made in plain["calls"].items()}
    variations = _effective_variations(calls)
    text = b" ".join(source.beside_tests.values())
    if _ROUGH_WORDS.search(text):
        variations.append(MARGIN)
    if plain["slowest"] > _SLOW_TEST_SECONDS:
        # Without variations nothing is known to be required, so every call counts as slow, and
        # no input is drawn from slow calls.
        variations = []
        calls = {name: [replace(c, seconds=math.inf) for c in made] for name, made in calls.items()}
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        # A varied result can keep a test's loop from ending.
        seconds = 1 + 5 * plain["slowest"]
        answers = threads.map(lambda name: _record(source, name, seconds), variations)
        records = list(progress.as_done("Varying the results", answers, len(variations)))
    nodes = nodes_in(parsed(source.beside_tests).values())
    examples = example_nodes(parsed(source.solution).values())
    return Observations(
        calls,
        free={name: record["free"] for name, record in zip(variations, records, strict=True)},
        tried={label: count for record in records for label, count in record["tried"].items()},
        literals=_literals(nodes + examples),
        alternatives=_alternatives(nodes),
        discarded=_discarded(nodes, examples),
        slowest=plain["slowest"],
        is_approximate=bool(re.search(rb"approx|AlmostEqual|isclose|allclose", text)),
        margins={label: each for record in records for label, each in record["margins"].items()},
    )


def _effective_variations(calls: dict[str, list[Call]]) -> list[str]:
    """The variations that change a result of at least one call."""
    made = [call for own in calls.values() for call in own]
    variations = {
        name
        for name, vary in VARIATIONS.items()
        if any(differs(call.result, vary(call.result)) for call in made)
    }
    printed = "\n".join(call.printed for call in made)
    variations.update(name for name, vary in PRINTING.items() if vary(printed, "") != printed)
    gives = {call.gives for call in made}
    if gives & {"lazy", "list", "tuple"}:  # what is in them may be no plain data
        variations.add("order")
    if gives & {kind.__name__ for kind in UNEQUAL_TYPES}:
        variations.add(UNEQUAL)
    if any(call.raises for label, own in calls.items() if "." in label for call in own):
        variations.add(ANY_ERROR)
    return sorted(variations)


def _literals(nodes: list[ast.AST]) -> list[Any]:
    values = []
    for node in nodes:
        if isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict | ast.Constant):
            with contextlib.suppress(ValueError, TypeError):
                values.append(ast.literal_eval(node))
    return values


def _alternatives(nodes: list[ast.AST]) -> set[str]:
    """The texts in `x == "a" or x == "b"`, `x in ("a", "b")` and `assertIn(x, ["a", "b"])`."""
    texts: set[str] = set()
    for node in nodes:
        match node:
            case (
                (ast.BoolOp(ast.Or()) as choice)
                | ast.Compare(_, [ast.In()], [choice])
                | ast.Call(ast.Attribute(_, "assertIn"), [_, choice, *_])
            ):
                found = {v.strip() for v in _literals(list(ast.walk(choice))) if type(v) is str}
                texts |= found if len(found) > 1 else set()
    return texts - {""}


def _discarded(nodes: list[ast.AST], examples: list[ast.AST]) -> set[str]:
    """The names that the tests call as a statement, and that nothing uses in another way.

    A docstring's example always uses the result, since it compares what is shown.
    """
    calls = [node.value for node in nodes if isinstance(node, ast.Expr)]
    called = {call.func for call in calls if isinstance(call, ast.Call)}
    names = {
        node: getattr(node, "id", "") or getattr(node, "attr", "") for node in nodes + examples
    }
    return {names[node] for node in called} - {names[node] for node in names.keys() - called}


def _record(source: Solution, variation: str, seconds: float = 0) -> Any:
    """Runs the tests under spy.py with one variation ("" for none), and returns its JSON record.

    `seconds` limits the CPU time of each test.
    """
    order = {
        "modules": source.modules,
        "tests": source.tests,
        "mentioned": sorted(source.mentioned_by_tests),
        "files": sorted(source.solution),
        "variation": variation,
        "seconds": seconds,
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
        command = [sys.executable, "-m", "grader.staff.draft.observation.spy", str(record)]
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
        _value(recorded.get("result", [])),
        recorded.get("changed", []),
        recorded.get("is_followed", False),
        recorded.get("earlier", []),
        list(map(_value, recorded.get("arguments_after", []))),
        recorded.get("printed", ""),
        recorded.get("is_unfinished", False),
    )


def _value(trees: list[Any]) -> Any:
    """Decodes a value, which spy.py writes as a list of one, or as [] if it is no plain data."""
    return InputDecoder(importlib.import_module).decode(trees[0]) if trees else NotData()
