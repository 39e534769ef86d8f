"""Imports a notebook, or a script of variables, one statement at a time.

An error ends only its cell, and what was defined stays. A script is a single cell.
"""

from __future__ import annotations
import __future__

import ast
import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from grader.wire.cells import Marker, Point
from grader.worker import budget, channel, imports, setup, tracebacks
from grader.worker.notebook import jupyter

_END = (sys.maxsize, 0)
_MOST_ERRORS = 200


@dataclass
class _Piece:
    """The statements from one marker to the next."""

    point: Point
    statements: list[ast.stmt]


class _Stepper:
    """One module, and how far it has been run. It is also that module's loader."""

    def __init__(
        self, name: str, file: str, is_notebook: bool, as_main: bool, prelude: str
    ) -> None:
        self.name = name
        self.path = os.path.join(setup.folder, *file.split("/"))
        self.is_notebook = is_notebook
        self.as_main = as_main
        self.prelude = prelude  # runs before each cell
        self.until = _END
        self.skipped: list[int] = []
        self.seconds = 0.0  # for each cell, while the grader follows the loading
        self.errors: list[tuple[int, dict[str, Any]]] = []
        self.module: ModuleType | None = None
        self._waiting: list[_Piece] = []
        self._ended_cells: set[int] = set()
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if is_notebook else 0

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        with open(self.path, "rb") as file:
            tree = ast.parse(file.read(), self.path)
        module.__file__ = self.path
        if not self.is_notebook:
            module.__doc__ = ast.get_docstring(tree, clean=False)
        if self.as_main:
            module.__name__ = "__main__"
            sys.modules["__main__"] = module
        if self.is_notebook:
            jupyter.serve(module)
        self.module, self._waiting = module, self._pieces(tree)
        self.errors, self._ended_cells = [], set()
        self.advance()

    def advance(self) -> None:
        """Runs what lies before `until` and hasn't been run yet."""
        due = [piece for piece in self._waiting if piece.point < self.until]
        self._waiting = [piece for piece in self._waiting if piece.point >= self.until]
        for piece in due:
            cell, line = piece.point
            if line == 1:
                # A locked cell starts twice: with the student's code, and then with the staff's.
                self._ended_cells.discard(cell)
                exec(self.prelude, vars(self.module))
            if piece.statements and cell not in self._ended_cells:
                if not self._run(piece):
                    self._ended_cells.add(cell)
                if self.is_notebook and all(later.point[0] != cell for later in self._waiting):
                    jupyter.end_cell()

    def _pieces(self, tree: ast.Module) -> list[_Piece]:
        pieces = [_Piece((0, 0), [])]
        for statement in tree.body:
            match statement:
                case ast.Expr(ast.Constant(str(text))):
                    marker = Marker.read(text) if self.is_notebook else None
                    if marker:
                        pieces.append(_Piece(marker.point, []))
                case _:
                    pieces[-1].statements.append(statement)
        return pieces

    def _run(self, piece: _Piece) -> bool:
        """Runs the statements up to the first that fails. Returns whether none did."""
        if self.seconds:
            channel.send({"cell": piece.statements[0].lineno})
            budget.allow(self.seconds)
        for statement in piece.statements:
            if statement.lineno in self.skipped:
                return False
            if self.seconds:
                channel.send_line(b'{"statement":%d}\n' % statement.lineno)
            try:
                self._execute(statement, is_last=statement is piece.statements[-1])
            except BaseException as error:
                self.errors.append((statement.lineno, tracebacks.describe(error)))
                return False
        return True

    def _execute(self, statement: ast.stmt, is_last: bool) -> None:
        names = vars(self.module)
        if isinstance(statement, ast.Expr):
            value = ast.Expression(statement.value)
            code = compile(value, self.path, "eval", self._flags, dont_inherit=True)
        else:
            body = ast.Module([statement], [])
            code = compile(body, self.path, "exec", self._flags, dont_inherit=True)
        self._flags |= code.co_flags & __future__.annotations.compiler_flag
        result = eval(code, names)
        if code.co_flags & inspect.CO_COROUTINE:
            result = jupyter.wait_for(result)
        if self.is_notebook and is_last and result is not None:
            names["_"] = result


class _Finder:
    """Has every import of a planned module go through its stepper."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        stepper = _steppers.get(name)
        if stepper is None:
            return None
        return ModuleSpec(name, stepper, origin=stepper.path)  # type: ignore[arg-type]


_steppers: dict[str, _Stepper] = {}
when_planned: list[Callable[[], None]] = []


def plan(
    modules: dict[str, dict[str, Any]],
    until: dict[str, list[int]],
    skipped: dict[str, list[int]],
) -> None:
    """Says which modules are run in steps, how far, and which lines are known to hang."""
    if not _steppers:
        sys.meta_path.insert(0, _Finder())
    for name, about in modules.items():
        if name not in _steppers:
            _steppers[name] = _Stepper(name, **about)
            imports.stepped[name] = _load
        stepper = _steppers[name]
        cell, line = until.get(name, _END)
        stepper.until, stepper.skipped = (cell, line), skipped.get(name, [])
        if stepper.is_notebook:
            jupyter.install()
    while when_planned:
        when_planned.pop()()


def report(module: str, seconds: float) -> None:
    """Replies with the errors that loading has met, each after its statement's line."""
    errors = _steppers[module].errors[:_MOST_ERRORS]
    channel.send({"errors": errors})


def _load(name: str, seconds: float) -> None:
    """Imports the module, or runs it further, and keeps the grader told of where it is."""
    stepper = _steppers[name]
    stepper.seconds = seconds
    try:
        if stepper.module is None or name not in sys.modules:
            __import__(name)
        else:
            stepper.advance()
    finally:
        stepper.seconds = 0
