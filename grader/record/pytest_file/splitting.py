"""Splits test files in two: the tests that `inside` names, and the others."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from grader.model.errors import Mistake, did_you_mean
from grader.model.records import Files

_Definition = ast.FunctionDef | ast.AsyncFunctionDef


def without_tests(files: Files, names: list[str]) -> Files:
    """The test files without the named tests."""
    known = {name for data in files.values() for own, _ in _tests(data) for name in own}
    for name in names:
        if name not in known:
            fix = did_you_mean(name, known) or "Write it like `test_pop` or `StackTest.test_pop`."
            raise Mistake(f"There is no test {name}.", fix, key=("inside",))
    return {path: _without(data, set(names).intersection) for path, data in files.items()}


def with_only_tests(files: Files, names: list[str]) -> Files:
    """The test files with only the named tests, and those that other code of theirs uses."""
    nodes = [node for data in files.values() for node in ast.walk(ast.parse(data))]
    kept = {getattr(node, field, None) for node in nodes for field in ("id", "attr", "arg")}
    kept.update(names)
    return {path: _without(data, kept.isdisjoint) for path, data in files.items()}


def name_of(test_id: str, files: Files) -> str:
    """The shortest name by which `inside` can list a test. Empty if the files don't define it."""
    parts = test_id.partition("[")[0].split("::")[1:]
    namesakes = [
        own for data in files.values() for own, _ in _tests(data) if [own[0]] == parts[-1:]
    ]
    qualified = ".".join(parts[-2:])
    if len(namesakes) > 1 and any(qualified in own for own in namesakes):
        return qualified
    return parts[-1] if namesakes else ""


def _tests(source: bytes) -> Iterator[tuple[list[str], _Definition]]:
    """Each test function with its names: alone, and after that of its class."""
    for owner in ast.walk(ast.parse(source)):
        for node in owner.body if isinstance(owner, ast.Module | ast.ClassDef) else []:
            if not isinstance(node, _Definition) or not node.name.startswith("test"):
                continue
            if not any("fixture" in ast.unparse(mark) for mark in node.decorator_list):
                prefixes = ["", f"{owner.name}."] if isinstance(owner, ast.ClassDef) else [""]
                yield [prefix + node.name for prefix in prefixes], node


def _without(source: bytes, is_removed: Callable[[list[str]], object]) -> bytes:
    """The file less some tests. All else stays on its line."""
    lines = source.splitlines(keepends=True)
    for names, node in _tests(source):
        if is_removed(names):
            first = min(each.lineno for each in (node, *node.decorator_list)) - 1
            last = node.end_lineno or node.lineno
            indent = lines[node.lineno - 1][: node.col_offset]
            lines[first:last] = [indent + b"pass\n"] + [b"\n"] * (last - first - 1)
    return b"".join(lines)
