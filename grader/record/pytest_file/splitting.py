"""Makes two copies of a `pytest` check's test files, according to the spec's `inside` key.

Tests normally run in the host, a trusted process outside the sandbox. The tests listed under
`inside` run in the sandbox, beside the student's code. Building gives the host `without_tests`, and
the sandbox `with_only_tests`, since student code can read the files in the sandbox.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator

from grader.model.errors import Mistake, did_you_mean
from grader.model.records import Files

_Definition = ast.FunctionDef | ast.AsyncFunctionDef


def without_tests(files: Files, names: list[str], key: str = "inside") -> Files:
    """The test files with the named tests removed. Raises a Mistake for an unknown name."""
    known = {name for data in files.values() for spellings, _ in _tests(data) for name in spellings}
    for name in names:
        if name not in known:
            fix = did_you_mean(name, known) or "Write it like `test_pop` or `StackTest.test_pop`."
            raise Mistake(f"There is no test {name}.", fix, key=(key,))
    return {path: _without(data, set(names).intersection) for path, data in files.items()}


def with_only_tests(files: Files, names: list[str]) -> Files:
    """The test files with only the named tests, and any test that other code in them refers to."""
    nodes = [node for data in files.values() for node in ast.walk(ast.parse(data))]
    # Every variable, attribute and parameter name in the files. A test with such a name may be
    # called by other code, so it has to stay.
    kept = {getattr(node, field, None) for node in nodes for field in ("id", "attr", "arg")}
    kept.update(names)
    return {path: _without(data, kept.isdisjoint) for path, data in files.items()}


def name_of(test_id: str, files: Files) -> str:
    """The shortest name by which `inside` can list a test. Empty if the files don't define it."""
    # pytest's id `test_a.py::StackTest::test_pop[3]` gives `["StackTest", "test_pop"]`.
    parts = test_id.partition("[")[0].split("::")[1:]
    namesakes = [
        spellings
        for data in files.values()
        for spellings, _ in _tests(data)
        if [spellings[0]] == parts[-1:]
    ]
    qualified = ".".join(parts[-2:])
    if len(namesakes) > 1 and any(qualified in spellings for spellings in namesakes):
        return qualified
    return parts[-1] if namesakes else ""


def has_tests(files: Files) -> bool:
    """Whether any of the files defines a test."""
    return any(any(_tests(data)) for data in files.values())


def code_of_tests(source: bytes) -> dict[str, str]:
    """Each test's code without comments or decorators, by the test's longest name."""
    return {
        names[-1]: ast.unparse(node).partition(f"def {node.name}")[2]
        for names, node in _tests(source)
    }


def without_assertions(files: Files) -> set[str]:
    """The names of the tests that neither assert nor raise anything themselves."""
    tests = [test for data in files.values() for test in _tests(data)]
    asserting = [
        names for names, node in tests if re.search("assert|raise|fail", ast.unparse(node))
    ]
    return {name for names, _ in tests for name in names}.difference(*asserting)


def _tests(source: bytes) -> Iterator[tuple[list[str], _Definition]]:
    """Yields each test with the names that `inside` may use: `test_x` and `Class.test_x`."""
    for owner in ast.walk(ast.parse(source)):
        for node in owner.body if isinstance(owner, ast.Module | ast.ClassDef) else []:
            if not isinstance(node, _Definition) or not node.name.startswith("test"):
                continue
            if not any("fixture" in ast.unparse(mark) for mark in node.decorator_list):
                prefixes = ["", f"{owner.name}."] if isinstance(owner, ast.ClassDef) else [""]
                yield [prefix + node.name for prefix in prefixes], node


def _without(source: bytes, is_removed: Callable[[list[str]], object]) -> bytes:
    """The source with some tests replaced by `pass`. Line numbers stay the same."""
    lines = source.splitlines(keepends=True)
    for names, node in _tests(source):
        if is_removed(names):
            first = min(each.lineno for each in (node, *node.decorator_list)) - 1
            last = node.end_lineno or node.lineno
            indent = lines[node.lineno - 1][: node.col_offset]
            lines[first:last] = [indent + b"pass\n"] + [b"\n"] * (last - first - 1)
    return b"".join(lines)
