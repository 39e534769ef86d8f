"""Lists the reference's statements, which `grader verify` measures coverage of and mutates.

Left out are statements marked `# pragma: no cover`, those that never run or do nothing (such as
docstrings and code under `if TYPE_CHECKING:`), and notebook cells that no check grades. Code
under `if __name__ == "__main__":` is listed, but checks need not run it. Nor need they run what a
notebook's starter has too, such as a demonstration.
"""

from __future__ import annotations

import ast
import importlib.util
import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from grader.runtime.submission.cell_map import CellMap
from grader.runtime.suite import Suite
from grader.staff.syntax import (
    Definition,
    comments_in,
    decorator_names,
    header_lines,
    is_bare_constant,
)
from grader.wire.cells import has_cells
from grader.wire.main_guard import is_main_guard

_PRAGMA = re.compile(r"#\s*pragma:?\s*no\s*cover", re.IGNORECASE)
_FOR_TYPES = ("TYPE_CHECKING", "typing.TYPE_CHECKING")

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

    def __init__(
        self, file: str, data: bytes, marked_by_staff: Collection[str], starter: bytes = b""
    ) -> None:
        """`marked_by_staff` has the names of the questions that no check grades.

        `starter` is the code of the notebook that students start from.
        """
        self._given = set(map(ast.unparse, ast.parse(starter).body))
        self.file = file
        text = importlib.util.decode_source(data)
        self.lines = text.split("\n")
        # The offset in the text at which each line starts.
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self.lines)]
        self.tree = ast.parse(text)
        self._marked = {n for n, each in comments_in(text).items() if _PRAGMA.search(each.string)}
        self._unchecked = _unchecked_lines(data, marked_by_staff)
        module = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        self.statements = list(self._within(self.tree, module, None, must_run=True))

    def span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        """Where the node starts and ends in the text."""
        return (
            self._offset(node.lineno, node.col_offset),
            self._offset(node.end_lineno or 0, node.end_col_offset or 0),
        )

    def _offset(self, line: int, column: int) -> int:
        """The offset in characters of a position, whose column the parser counts in UTF-8 bytes."""
        return self._starts[line - 1] + len(self.lines[line - 1].encode()[:column].decode())

    def _within(
        self, owner: ast.AST, scope: str, parent: Location | None, *, must_run: bool
    ) -> Iterator[Statement]:
        """The statements nested in `owner`, at any depth. `parent` is the location of `owner`."""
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
                is_needed = needed and (bool(parent) or ast.unparse(node) not in self._given)
                yield Statement(node, location, scope, parent, is_needed)
                inner = f"{scope}.{node.name}" if isinstance(node, Definition) else scope
                if not decorator_names(node) & {"abstractmethod", "overload"}:  # which never run
                    yield from self._within(node, inner, location, must_run=is_needed)

    def _is_marked(self, node: ast.stmt) -> bool:
        """Whether a pragma excludes the statement. On an `if` it excludes only one branch."""
        has_other_branches = isinstance(node, ast.If) and node.orelse
        return not has_other_branches and not self._marked.isdisjoint(header_lines(node))

    def _is_clause_marked(self, owner: ast.AST, block: list[ast.stmt]) -> bool:
        """Whether the `else:`, `except:` or the like that opens the block has the mark."""
        above = range(block[0].lineno - 1, getattr(owner, "lineno", block[0].lineno) - 1, -1)
        # The nearest line above the block that is neither blank nor a comment.
        opener = next((n for n in above if self.lines[n - 1].strip()[:1] not in "#"), None)
        # An `elif` is parsed as an `else` block, but no `else:` line opens that block.
        is_indented = not self.lines[block[0].lineno - 1].lstrip().startswith("elif")
        return is_indented and opener in self._marked


def reference_files(suite: Suite) -> list[ReferenceFile]:
    """The reference's Python files, less provided files and the model tests."""
    tests = suite.student_test_files
    marked_by_staff = {mark.name for mark in suite.settings.marked_by_staff}
    return [
        ReferenceFile(file, data, marked_by_staff, suite.starter_cells.get(file, b""))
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


def _unchecked_lines(data: bytes, marked_by_staff: Collection[str]) -> set[int]:
    """A notebook's lines in nbgrader's test cells, and in the cells with one of these labels."""
    if not has_cells(data):
        return set()
    cells = CellMap(data)
    # A marker is a note in the notebook's module about a cell. Its `facts` hold the labels of the
    # checks that run `before` or `after` that point.
    unchecked = {
        marker.cell
        for marker in cells.markers.values()
        if (marker.line == 1 and "before" in marker.facts)
        or any(label in marked_by_staff for label in marker.facts.get("after", ()))
    }
    lines = range(1, data.count(b"\n") + 2)
    return {line for line in lines if cells.point(line)[0] in unchecked}


def _does_nothing(node: ast.stmt) -> bool:
    if isinstance(node, ast.ImportFrom):
        return node.module == "__future__"
    return is_bare_constant(node) or isinstance(node, ast.Global | ast.Nonlocal)
