"""Parses a student's answer for the checks that read code. It runs nothing."""

from __future__ import annotations

import ast
import contextlib
import sys
from dataclasses import dataclass
from typing import Any, NoReturn

from grader.wire.main_guard import is_main_guard
from grader.worker import budget, channel, tracebacks
from grader.worker.analysis.local_imports import imported_files, local_modules
from grader.worker.analysis.reach import reached
from grader.worker.analysis.scopes import FUNCTIONS
from grader.worker.analysis.uses import Reader, Unit

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
MAX_PROBED_BYTES = 1_000_000
_RECURSION_LIMIT = 5000  # a long chain of `elif` is a deep tree


@dataclass(frozen=True)
class Answer:
    """The modules that make up an answer, and what the assignment says of them."""

    sources: dict[str, bytes]  # all that was handed in
    modules: dict[str, ast.Module]  # the files that are asked for, and those that they import
    units: list[Unit]  # their definitions and top-level statements
    local: set[str]  # the names of the submitted and provided modules
    given: set[str]  # the starter's statements, dumped
    within: list[str]
    required: list[str]
    called: list[str]  # the names that checks may use
    as_script: bool


def parses(file: str, source: bytes, seconds: float) -> None:
    """Replies with the error, if there is one, of parsing a file."""
    budget.allow(seconds)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    try:
        ast.parse(source, file)
    except UNPARSABLE as error:
        _end_with({"error": _described(error, file)})
    channel.send({"parsed": True})


def files(**request: Any) -> None:
    """Replies with the files of the answer, which `request` describes to `read`."""
    channel.send({"files": list(read(**request).modules)})


def read(
    sources: dict[str, bytes],
    roots: list[str],
    starter: list[bytes],
    within: list[str],
    required: list[str],
    called: list[str],
    provided: list[str],
    as_script: bool,
    seconds: float,
) -> Answer:
    """Parses the `roots` and what they import.

    If a root doesn't parse, or the answer is only the starter, it replies so and ends the job.
    """
    budget.allow(seconds)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    modules: dict[str, ast.Module] = {}
    answer_files = list(roots)
    for file in answer_files:  # grows as imports are found
        try:
            modules[file] = parsed(file, sources[file], as_script)
        except UNPARSABLE as error:
            if file in roots:
                _end_with({"error": _described(error, file)})
            continue  # it can't run, so it can use nothing
        imported = imported_files(file, modules[file], sources)
        answer_files += [other for other in imported if other not in answer_files]
    local, given = local_modules([*sources, *provided]), _statements(starter)
    all_units = Reader(modules, local, called).units
    names_by_subject = {name: [name] for name in within} if within else {"": required}
    for subject, names in names_by_subject.items():
        units = reached(all_units, names) if names else all_units
        if not any(_is_work(unit.node, given) for unit in units):
            _end_with({"unwritten": subject})
    return Answer(sources, modules, all_units, local, given, within, required, called, as_script)


def parsed(file: str, source: bytes, as_script: bool) -> ast.Module:
    """A file's tree. Only a script keeps what is under its main guard."""
    module = ast.parse(source, file)
    if not as_script:
        _drop_main_guard(module)
    return module


def _end_with(reply: dict[str, Any]) -> NoReturn:
    channel.send(reply)
    channel.finish()


def _described(error: BaseException, file: str) -> dict[str, Any]:
    described = tracebacks.describe(error)
    if isinstance(error, SyntaxError):
        described.update(text=error.msg, syntax=[file, error.lineno or 1, error.offset or 0])
    return described


def _statements(starter: list[bytes]) -> set[str]:
    """Every statement of the starter. One that staff wrote may have gaps that don't parse."""
    statements: set[str] = set()
    for text in starter:
        with contextlib.suppress(*UNPARSABLE):
            nodes = ast.walk(ast.parse(text))
            statements.update(ast.dump(node) for node in nodes if isinstance(node, ast.stmt))
    return statements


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
