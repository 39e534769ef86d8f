"""Finds the statement at which a test failed, so that the report can quote it."""

from __future__ import annotations

import ast
import copy
import functools
import re
import textwrap
import traceback
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from grader.wire.encode import safe_repr

_MAX_VALUE_LENGTH = 200
_IMMUTABLE = (int, float, complex, bool, str, bytes, tuple, frozenset, range, type(None))
_MUTABLE = (list, dict, set)


class Parsed(NamedTuple):
    """A test file's lines and syntax nodes, and the innermost statement on each line."""

    rows: list[bytes]
    nodes: list[ast.AST]
    statements: dict[int, ast.AST]


@functools.cache
def parsed(file: Path) -> Parsed:
    """Parses a file once, which in a host is once for a class. A broken file counts as empty."""
    try:
        source = file.read_bytes()
        nodes = list(ast.walk(ast.parse(source)))
    except (OSError, SyntaxError, ValueError, RecursionError):
        source, nodes = b"", []
    return Parsed(source.splitlines(), nodes, {n: node for node in nodes for n in _lines_of(node)})


class FailedStatement:
    """The innermost statement of a test file on an exception's traceback, if there is one."""

    def __init__(self, error: BaseException, file: Path) -> None:
        passed = list(traceback.walk_tb(error.__traceback__))
        self.running = [frame.f_code for frame, _ in passed]
        self._frames_in_file = [
            (f, line or 0) for f, line in passed if f.f_code.co_filename == str(file)
        ]
        self._file = parsed(file)
        line = self._frames_in_file[-1][1] if self._frames_in_file else 0
        self._statement = self._file.statements.get(line)
        self.lines = _lines_of(self._statement) if self._statement else range(0)

    def text(self) -> str:
        """The statement's source. For a block such as `for`, only the header."""
        if not self.lines:
            return ""
        rows = self._file.rows[self.lines[0] - 1 : self.lines[-1]]
        return textwrap.dedent(b"\n".join(rows).decode(errors="replace")).strip()

    def expectations(self) -> list[str]:
        """A sentence for each `with raises(...)` that encloses the statement."""
        contexts = [
            item.context_expr
            for block in self._file.nodes
            if isinstance(block, ast.With)
            and any(
                block.body[0].lineno <= n <= (block.end_lineno or 0)
                for _, n in self._frames_in_file
            )
            for item in block.items
        ]
        return [
            f"The test expects {ast.unparse(call.args[0])} to be raised here."
            for call in contexts
            if isinstance(call, ast.Call)
            and call.args
            and re.search(r"(raises|assertRaises|assertRaisesRegex)$", ast.unparse(call.func))
        ]

    def calls(self, submitted: list[str]) -> str:
        """The statement's calls of the `submitted` modules, with values in place of variables.

        The values are read after the failure. A mutable value may have changed by then, so it goes
        into a comment.
        """
        if self._statement is None:
            return ""
        frame = self._frames_in_file[-1][0]
        nodes = [n for n in ast.walk(self._statement) if getattr(n, "lineno", 0) in self.lines]
        calls = [
            n
            for n in nodes
            if isinstance(n, ast.Call) and _is_student_code(n.func, frame, submitted)
        ]
        inner = {node for call in calls for node in ast.walk(call) if node is not call}
        return "\n".join(_with_values(call, frame) for call in calls if call not in inner)


def _lines_of(node: ast.AST) -> range:
    if not isinstance(node, ast.stmt):
        return range(0)
    body = getattr(node, "body", None)
    last = max(body[0].lineno - 1, node.lineno) if body else node.end_lineno or node.lineno
    return range(node.lineno, last + 1)


def _variable(name: str, frame: FrameType) -> Any:
    return frame.f_locals.get(name, frame.f_globals.get(name, NotImplemented))


def _is_student_code(function: ast.expr, frame: FrameType, submitted: list[str]) -> bool:
    """Whether an expression such as `self.stack.pop` involves an object from a submitted module."""
    path: list[str] = []
    while isinstance(function, ast.Attribute):
        path.insert(0, function.attr)
        function = function.value
    value = _variable(function.id, frame) if isinstance(function, ast.Name) else None
    for name in [*path, ""]:
        homes = (getattr(value, key, None) for key in ("__module__", "__name__"))
        if any(str(home).partition(".")[0] in submitted for home in homes):
            return True
        value = getattr(value, "__dict__", {}).get(name)
    return False


def _with_values(call: ast.Call, frame: FrameType) -> str:
    call = copy.deepcopy(call)  # the parsed file serves later failures too
    names = [node for node in ast.walk(call) if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in ast.walk(call) if isinstance(node, ast.arg)}
    afterwards = {}
    for node in names:
        value = _variable(node.id, frame)
        if node.id not in bound and type(value) in (*_IMMUTABLE, *_MUTABLE):
            text = safe_repr(value, _MAX_VALUE_LENGTH + 1)
            text = text if len(text) <= _MAX_VALUE_LENGTH else f"{text[:_MAX_VALUE_LENGTH]}..."
            if type(value) in _MUTABLE:
                afterwards[node.id] = f"{node.id} is then {text}"
            else:
                node.id = text
    comment = f"  # {'; '.join(afterwards.values())}" if afterwards else ""
    return ast.unparse(call) + comment
