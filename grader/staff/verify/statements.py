"""The reference's own code, statement by statement, less what staff exclude."""

from __future__ import annotations

import ast
import importlib.util
import io
import itertools
import re
import tokenize
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from grader.runtime.submission.cell_map import CellMap, has_cells
from grader.runtime.suite import Suite
from grader.wire.main_guard import is_main_guard

_PRAGMA = re.compile(r"#\s*pragma:?\s*no\s*cover", re.IGNORECASE)
_FOR_TYPES = ("TYPE_CHECKING", "typing.TYPE_CHECKING")
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

Location = tuple[str, int, int]
"""A statement's file, line and column."""


@dataclass(frozen=True)
class Statement:
    """A statement of the reference. Unless it `must_run`, coverage may miss it."""

    node: ast.stmt
    location: Location
    scope: str  # module.Class.function
    parent: Location | None
    must_run: bool


class ReferenceFile:
    """One parsed file of the reference, with the statements that count."""

    def __init__(self, file: str, data: bytes, by_eye: Collection[str]) -> None:
        """`by_eye` has the names of what staff mark themselves."""
        self.file = file
        text = importlib.util.decode_source(data)
        self.lines = text.split("\n")
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self.lines)]
        self.tree = ast.parse(text)
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        comments = (token for token in tokens if token.type == tokenize.COMMENT)
        self._marked = {token.start[0] for token in comments if _PRAGMA.search(token.string)}
        self._unchecked = _unchecked_lines(data, by_eye)
        module = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        self.statements = list(self._within(self.tree, module, None, must_run=True))

    def span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        """Where the node starts and ends in the text."""
        return (
            self._offset(node.lineno, node.col_offset),
            self._offset(node.end_lineno or 0, node.end_col_offset or 0),
        )

    def _offset(self, line: int, column: int) -> int:
        """The parser counts a column in UTF-8 bytes."""
        return self._starts[line - 1] + len(self.lines[line - 1].encode()[:column].decode())

    def _within(
        self, owner: ast.AST, scope: str, parent: Location | None, *, must_run: bool
    ) -> Iterator[Statement]:
        test = ast.unparse(owner.test) if isinstance(owner, ast.If) else ""
        for block in blocks(owner):
            is_guarded = block is getattr(owner, "body", None)
            if self._is_clause_marked(owner, block) or (is_guarded and test in _FOR_TYPES):
                continue
            needed = must_run and not (is_guarded and is_main_guard(owner))
            for node in block:
                if _does_nothing(node) or node.lineno in self._unchecked or self._is_marked(node):
                    continue
                location = (self.file, node.lineno, node.col_offset)
                yield Statement(node, location, scope, parent, needed)
                inner = f"{scope}.{node.name}" if isinstance(node, SCOPES) else scope
                if not _is_abstract(node):
                    yield from self._within(node, inner, location, must_run=needed)

    def _is_marked(self, node: ast.stmt) -> bool:
        """A mark on an `if` excludes its first branch, and leaves the others."""
        if isinstance(node, ast.If) and node.orelse:
            return False
        first = min(n.lineno for n in (node, *getattr(node, "decorator_list", ())))
        inner = next(blocks(node), None)
        last = max(node.lineno, inner[0].lineno - 1) if inner else node.end_lineno or first
        return any(first <= line <= last for line in self._marked)

    def _is_clause_marked(self, owner: ast.AST, block: list[ast.stmt]) -> bool:
        """Whether the `else:`, `except:` or the like that opens the block has the mark."""
        above = range(block[0].lineno - 1, getattr(owner, "lineno", block[0].lineno) - 1, -1)
        opener = next((n for n in above if self.lines[n - 1].strip()[:1] not in "#"), None)
        is_indented = not self.lines[block[0].lineno - 1].lstrip().startswith("elif")
        return is_indented and opener in self._marked


def reference_files(suite: Suite) -> list[ReferenceFile]:
    """The reference's Python files, less provided files and the model tests."""
    tests = suite.student_test_files
    by_eye = {mark.name for mark in suite.settings.marked_by_staff}
    return [
        ReferenceFile(file, data, by_eye)
        for file, data in suite.reference.items()
        if file.endswith(".py") and file not in tests and file not in suite.provided
    ]


def blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """The lists of statements that stand directly under a module or a statement."""
    for _, value in ast.iter_fields(node):
        if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
            yield value
        elif isinstance(value, list):
            yield from (v.body for v in value if isinstance(v, ast.ExceptHandler | ast.match_case))


def _unchecked_lines(data: bytes, by_eye: Collection[str]) -> set[int]:
    """A notebook's lines in nbgrader's test cells, and in the cells with one of these labels."""
    if not has_cells(data):
        return set()
    cells = CellMap(data)
    unchecked = {
        marker.cell
        for marker in cells.markers.values()
        if (marker.line == 1 and "before" in marker.facts)
        or any(label in by_eye for label in marker.facts.get("after", ()))
    }
    lines = range(1, data.count(b"\n") + 2)
    return {line for line in lines if cells.point(line)[0] in unchecked}


def _does_nothing(node: ast.stmt) -> bool:
    if isinstance(node, ast.ImportFrom):
        return node.module == "__future__"
    is_literal = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_literal or isinstance(node, ast.Global | ast.Nonlocal)


def _is_abstract(node: ast.stmt) -> bool:
    """Whether it is a definition whose body isn't meant to run."""
    names = [ast.unparse(decorator) for decorator in getattr(node, "decorator_list", ())]
    return any(name.endswith(("abstractmethod", "overload")) for name in names)
