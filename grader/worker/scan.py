"""Finds forbidden uses in source text, and the places that the text leaves in doubt.

It runs nothing.
"""

from __future__ import annotations

import ast
import contextlib
import sys
from typing import Any

from grader.wire.main_guard import is_main_guard
from grader.worker import budget, channel, tracebacks
from grader.worker.local_imports import imported_files, local_modules
from grader.worker.probes import Prober
from grader.worker.reach import mark_recursion, named, reached, with_mentioned
from grader.worker.scopes import FUNCTIONS
from grader.worker.uses import Reader, Unit

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_MAX_FOUND = 50
_MAX_PROBED_BYTES = 1_000_000


def parses(file: str, source: bytes, seconds: float) -> None:
    """Replies with the error, if there is one, of parsing a file."""
    budget.allow(seconds)
    sys.setrecursionlimit(5000)
    try:
        ast.parse(source, file)
    except _UNPARSABLE as error:
        return channel.send({"error": _described(error, file)})
    channel.send({"parsed": True})


def scan(
    sources: dict[str, bytes],
    roots: list[str],
    starter: list[bytes],
    rules: list[str],
    within: list[str],
    required: list[str],
    called: list[str],
    provided: list[str],
    seconds: float,
    as_script: bool,
    mark_prefix: str,
) -> None:
    """Replies with the breaches of the `roots` and of what they import.

    Where there are none, it gives the doubts, and the sources with a probe for each. `called` are
    the names that checks may use.
    """
    budget.allow(seconds)
    sys.setrecursionlimit(5000)  # a long chain of `elif` is a deep tree
    answer: dict[str, ast.Module] = {}
    answer_files = list(roots)
    for file in answer_files:  # grows as imports are found
        try:
            answer[file] = _parsed(file, sources[file], as_script)
        except _UNPARSABLE as error:
            if file in roots:
                return channel.send({"error": _described(error, file)})
            continue  # it can't run, so it can use nothing
        imported = imported_files(file, answer[file], sources)
        answer_files += [other for other in imported if other not in answer_files]
    local = local_modules([*sources, *provided])
    reader = Reader(answer, local, called)
    given = _statements(starter)
    names_by_subject = {name: [name] for name in within} if within else {"": required}
    for subject, names in names_by_subject.items():
        units = reached(reader.units, names) if names else reader.units
        if not any(_is_work(unit.node, given) for unit in units):
            return channel.send({"unwritten": subject})
    units = _accountable(reader.units, within, required, given, rules)
    breaches = _breaches(units, rules)
    if breaches:
        return channel.send({"breaches": breaches})
    doubts: list[tuple[ast.AST, list[Any]]] = [
        (node, [f".{node.attr}", unit.file, node.lineno])
        for unit in units
        for node in unit.doubts
        if f".{node.attr}" in rules
    ]
    modules = dict(answer)
    # A file that no import statement names may still be imported as the answer runs.
    unimported = [] if within else sorted(sources.keys() - answer_files)
    for file in unimported:
        if len(sources[file]) <= _MAX_PROBED_BYTES:
            with contextlib.suppress(*_UNPARSABLE):
                modules[file] = _parsed(file, sources[file], as_script)
                alone = Reader({file: modules[file]}, local, called).units
                found = _breaches(_accountable(alone, [], required, given, rules), rules)
                doubts += [(modules[file], breach) for breach in found[:1]]
    channel.send(_with_probes(doubts[:_MAX_FOUND], modules, sources, mark_prefix))


def _parsed(file: str, source: bytes, as_script: bool) -> ast.Module:
    module = ast.parse(source, file)
    if not as_script:
        _drop_main_guard(module)
    return module


def _described(error: BaseException, file: str) -> dict[str, Any]:
    described = tracebacks.describe(error)
    if isinstance(error, SyntaxError):
        described.update(text=error.msg, syntax=[file, error.lineno or 1, error.offset or 0])
    return described


def _statements(starter: list[bytes]) -> set[str]:
    """Every statement of the starter. One that staff wrote may have gaps that don't parse."""
    statements: set[str] = set()
    for text in starter:
        with contextlib.suppress(*_UNPARSABLE):
            nodes = ast.walk(ast.parse(text))
            statements.update(ast.dump(node) for node in nodes if isinstance(node, ast.stmt))
    return statements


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
    files = {file for _, (_, file, _) in doubts if len(sources[file]) <= _MAX_PROBED_BYTES}
    probed = [[file, ast.unparse(prober.visit(modules[file]))] for file in sorted(files)]
    return {"doubts": [breach for _, breach in doubts], "probed": probed}


def _drop_main_guard(module: ast.Module) -> None:
    """Empties the main guard: what a student runs to try their code is not their answer."""
    names = (node for node in ast.walk(module) if isinstance(node, ast.Name))
    if not any(node.id == "__name__" and isinstance(node.ctx, ast.Store) for node in names):
        for statement in module.body:
            if isinstance(statement, ast.If) and is_main_guard(statement):
                statement.body = [ast.Pass()]


def _is_work(node: ast.AST, starter: set[str]) -> bool:
    """Whether a statement is the student's own work, and not the starter or a placeholder."""
    if ast.dump(node) in starter or isinstance(node, ast.Import | ast.ImportFrom | ast.ClassDef):
        return False
    if isinstance(node, FUNCTIONS):
        return any(_is_work(statement, set()) for statement in node.body)
    if isinstance(node, ast.If) and is_main_guard(node):
        return any(_is_work(statement, starter) for statement in node.body + node.orelse)
    if isinstance(node, ast.Raise):
        return "NotImplemented" not in ast.dump(node)
    if isinstance(node, ast.Return):
        return node.value is not None and ast.unparse(node.value) != "None"
    return not (
        isinstance(node, ast.Pass)
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    )
