"""Finds forbidden uses in source text, and the places that the text leaves in doubt.

It runs nothing.
"""

from __future__ import annotations

import ast
import contextlib
from typing import Any

from grader.worker import channel
from grader.worker.analysis import answer_text
from grader.worker.analysis.answer_text import MAX_PROBED_BYTES, UNPARSABLE
from grader.worker.analysis.probes import Prober
from grader.worker.analysis.reach import mark_recursion, named, reached, with_mentioned
from grader.worker.analysis.uses import Reader, Unit

_MAX_FOUND = 50


def scan(rules: list[str], mark_prefix: str, **request: Any) -> None:
    """Replies with the breaches of the answer, which `request` describes to `answer_text.read`.

    Where there are none, it gives the doubts, and the sources with a probe for each.
    """
    answer = answer_text.read(**request)
    units = _accountable(answer.units, answer.within, answer.required, answer.given, rules)
    breaches = _breaches(units, rules)
    if breaches:
        return channel.send({"breaches": breaches})
    doubts: list[tuple[ast.AST, list[Any]]] = [
        (node, [f".{node.attr}", unit.file, node.lineno])
        for unit in units
        for node in unit.doubts
        if f".{node.attr}" in rules
    ]
    modules, sources = dict(answer.modules), answer.sources
    # A file that no import statement names may still be imported as the answer runs.
    unimported = [] if answer.within else sorted(sources.keys() - modules.keys())
    for file in unimported:
        if len(sources[file]) <= MAX_PROBED_BYTES:
            with contextlib.suppress(*UNPARSABLE):
                modules[file] = answer_text.parsed(file, sources[file], answer.as_script)
                alone = Reader({file: modules[file]}, answer.local, answer.called).units
                accountable = _accountable(alone, [], answer.required, answer.given, rules)
                doubts += [(modules[file], breach) for breach in _breaches(accountable, rules)[:1]]
    channel.send(_with_probes(doubts[:_MAX_FOUND], modules, sources, mark_prefix))


def _accountable(
    units: list[Unit], within: list[str], required: list[str], given: set[str], rules: list[str]
) -> list[Unit]:
    """The units that the rules apply to. The starter's own count only if the answer uses them."""
    if "recursion" in rules:
        mark_recursion(units)
    if within:
        return reached(units, within)
    written = [unit for unit in units if ast.dump(unit.node) not in given]
    if len(written) == len(units):
        return units
    return with_mentioned(units, written + named(units, required))


def _breaches(units: list[Unit], rules: list[str]) -> list[list[Any]]:
    """The rule, file and line of each use that a rule forbids."""
    found = {
        (unit.file, line, rule)
        for unit in units
        for use, line in unit.uses
        for rule in rules
        if use == rule or (rule.startswith("import ") and use.startswith(f"{rule}."))
    }
    return [[rule, file, line] for file, line, rule in sorted(found)[:_MAX_FOUND]]


def _with_probes(
    doubts: list[tuple[ast.AST, list[Any]]],
    modules: dict[str, ast.Module],
    sources: dict[str, bytes],
    mark_prefix: str,
) -> dict[str, Any]:
    """The reply for doubts: each as the breach that it would be, and the files with probes."""
    numbers = {node: number for number, (node, _) in enumerate(doubts)}
    prober = Prober(numbers, mark_prefix, list(modules))
    files = {file for _, (_, file, _) in doubts if len(sources[file]) <= MAX_PROBED_BYTES}
    probed = [[file, ast.unparse(prober.visit(modules[file]))] for file in sorted(files)]
    return {"doubts": [breach for _, breach in doubts], "probed": probed}
