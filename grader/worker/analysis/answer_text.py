"""Checks a student's source against `forbid` and `must_use` rules, without running the source.

The grader requests `read`, `parses` or `describe_reference`. Parsing happens in the sandbox because
a student's text can crash Python's parser. A *rule* names a construct or a function, such as
`sorted`. The *answer* is the student's code that checks call, with all that it uses.

A *unit* is a function, a class or a top-level statement. `Meanings` resolves names, and `Reach`
collects the units that some starting units use. Doubt favours the student: a forbidden thing is
reported only if it is certainly used, and a required thing only if it cannot be in use.
"""

from __future__ import annotations

import ast
import contextlib
import sys
from typing import Any, NoReturn

from grader.wire.main_guard import is_main_guard
from grader.worker import budget, channel, tracebacks
from grader.worker.analysis.local_imports import imported_files
from grader.worker.analysis.meanings import UNKNOWN, Meanings
from grader.worker.analysis.reach import Reach
from grader.worker.analysis.scopes import DEFINITIONS, Scopes
from grader.worker.analysis.simplifier import Simplifier
from grader.worker.analysis.uses import certain_uses, possible_uses

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_RECURSION_LIMIT = 5000  # a long chain of `elif` is a deep tree
_MAX_FOUND = 50


def parses(file: str, source: bytes, seconds: float) -> None:
    """Replies with the error, if there is one, of parsing a file."""
    _parse_all({file: source}, [file], True, seconds)
    channel.send({"parsed": True})


def read(
    sources: dict[str, bytes],
    roots: list[str],
    starter: list[bytes],
    provided: list[str],
    rules: list[str],
    within: list[str],
    required: list[str],
    expected: list[str],
    as_script: bool,
    replacing: bool,
    gets_data: bool,
    seconds: float,
) -> None:
    """Replies with the `rules` that the answer certainly uses, and the rules that it lacks.

    `sources` has the student's files, of which `roots` are the files that the spec asks for.
    `starter` has the code that students began with, and `provided` names staff's files. `within`
    limits the rules to the named functions. Without it, the answer is the `required` names and the
    `expected` names, which checks may call. `as_script` includes top-level code. `replacing` is
    passed to `Scopes`, and `gets_data` says that checks pass in only plain data.

    The reply's "uses" has `[file, line, rule]` entries, and "lacks" has `[subject, rule]` entries,
    where the subject is a name from `within`, or "" for the whole answer. If the student has
    written nothing there yet, the reply is `{"unwritten": subject}`.
    """
    modules = _parse_all(sources, roots, as_script, seconds)
    given = _statements(starter)
    meanings = Meanings(Scopes(modules, replacing), gets_data)
    files = [*sources, *provided]
    top_level: set[ast.AST] = {
        statement for module in modules.values() for statement in module.body
    }
    script = {each for each in top_level if as_script and not isinstance(each, DEFINITIONS)}
    # An answer that has none of the names is read whole.
    called = _definitions(expected, meanings, roots) or (set() if as_script else top_level)
    lacks: list[list[str]] = []
    uses: set[tuple[str, int, str]] = set()
    for subject in within or [""]:
        names = [subject] if subject else required
        starts = _definitions(names, meanings, roots)
        written = Reach(meanings, starts, called).units if names else meanings.scopes.nodes
        if not any(_is_work(unit, given) for unit in written):
            _end_with({"unwritten": subject})
        # Checks may call more than `requires` lists, so `forbid` reads that too, unless it is
        # unchanged starter code.
        extra = set() if subject else script | called
        accountable = starts | {unit for unit in extra if ast.dump(unit) not in given}
        uses |= certain_uses(Reach(meanings, accountable), called, files)
        counted = starts if subject else script | (starts or called)
        possible = possible_uses(Reach(meanings, counted, called), files)
        lacks += [[subject, rule] for rule in rules if rule not in possible]
    found = [list(use) for use in sorted(uses) if use[2] in rules][:_MAX_FOUND]
    channel.send({"files": list(modules), "uses": found, "lacks": lacks})


def describe_reference(sources: dict[str, bytes], roots: list[str], seconds: float) -> None:
    """Replies with two facts about the reference, which decide how answers are read.

    "gets_data" is false if the reference seems to be passed objects of its own classes. "is_script"
    is true if its top level does more than import, define and assign.
    """
    modules = _parse_all(sources, roots, True, seconds)
    meanings = Meanings(Scopes(modules, replacing=False), gets_data=False)
    takes_objects = any(
        UNKNOWN & meanings.of(node.value)
        and (node.attr in meanings.scopes.fields or meanings.methods(node.value, node.attr))
        for node in meanings.scopes.scope
        if isinstance(node, ast.Attribute)
    )
    is_script = any(
        not isinstance(statement, (*DEFINITIONS, ast.Assign)) and _is_work(statement, set())
        for root in roots
        for statement in modules[root].body
    )
    channel.send({"gets_data": not takes_objects, "is_script": is_script})


def _definitions(names: list[str], meanings: Meanings, roots: list[str]) -> set[ast.AST]:
    """The units that names such as `f` or `Bag.count` stand for. A class brings its methods."""
    scopes = meanings.scopes
    asked = [scopes.modules[root] for root in roots]
    found: set[ast.AST] = set()
    for name in names:
        first, *members = name.split(".")
        bindings = [each for module in asked for each in meanings.bindings(module, first)] or [
            each for module in scopes.modules.values() for each in scopes.bindings(module, first)
        ]
        for member in members:
            bindings = [
                each
                for owner in bindings
                for each in meanings.members(owner.unit, member)
                or scopes.bindings(owner.unit, member)
            ]
        for binding in bindings:
            found |= {binding.unit, *scopes.changers(binding.scope, first)}
            for meaning in meanings.of(binding.value):
                classes = meanings.lineage(meaning)
                members = [getattr(part, "name", "") for owner in classes for part in owner.body]
                methods = [each for member in members for each in meanings.members(meaning, member)]
                found.update(classes, (method.unit for method in methods))
    return found


def _parse_all(
    sources: dict[str, bytes], roots: list[str], as_script: bool, seconds: float
) -> dict[str, ast.Module]:
    """The `roots` and what they import. A root that doesn't parse ends the job with its error."""
    budget.allow(seconds)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    modules = {}
    files = list(roots)
    for file in files:  # grows as imports are found
        try:
            module = Simplifier().visit(ast.parse(sources[file], file))
        except _UNPARSABLE as error:
            if file in roots:
                _end_with({"error": _described(error, file)})
            continue  # it can't run, so it can use nothing
        assert isinstance(module, ast.Module)
        if not (as_script and file in roots):
            _drop_main_guard(module)
        modules[file] = module
        files += [other for other in imported_files(file, module, sources) if other not in files]
    return modules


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
        with contextlib.suppress(*_UNPARSABLE):
            nodes = ast.walk(Simplifier().visit(ast.parse(text)))
            statements.update(ast.dump(node) for node in nodes if isinstance(node, ast.stmt))
    return statements


def _drop_main_guard(module: ast.Module) -> None:
    """Empties `if __name__ == "__main__":`, since code for trying an answer is not the answer.

    The block stays if the module assigns to `__name__`, which could make the block run on import.
    """
    names = (node for node in ast.walk(module) if isinstance(node, ast.Name))
    if not any(node.id == "__name__" and isinstance(node.ctx, ast.Store) for node in names):
        for statement in module.body:
            if isinstance(statement, ast.If) and is_main_guard(statement):
                statement.body = []


def _is_work(node: ast.AST, starter: set[str]) -> bool:
    """Whether a statement is the student's own work, and not the starter or a placeholder."""
    if ast.dump(node) in starter or isinstance(node, ast.Import | ast.ImportFrom | ast.ClassDef):
        return False
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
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
