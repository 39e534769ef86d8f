"""Imports a notebook, or a script of variables, one statement at a time.

A notebook arrives as one Python file, with a *marker* before each cell: a string such as `"%% cell
3 line 1 "` on a line of its own. As in Jupyter, an error ends only its cell, and the variables
defined so far remain. A script counts as a single cell.

The grader first requests `plan`, to say which modules run this way and how far. A check can thus
see the variables as they were after cell 3, and a later check can continue from there. Importing
the module runs the cells, and the request `report` returns the errors.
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
from grader.worker.pictures import watching

# A position is a pair (cell, line). This position lies after every cell.
_END = (sys.maxsize, 0)
# Keeps the reply small when a great many cells fail.
_MOST_ERRORS = 200


@dataclass
class _Piece:
    """The statements from one marker to the next."""

    point: Point
    statements: list[ast.stmt]


class _Stepper:
    """The import loader for one module, which remembers how far the module has been run."""

    def __init__(
        self, name: str, file: str, is_notebook: bool, as_main: bool, prelude: str
    ) -> None:
        self.name = name
        self.path = os.path.join(setup.folder, *file.split("/"))
        self.is_notebook = is_notebook
        self.as_main = as_main
        self.prelude = prelude  # runs before each cell
        self.until = _END
        # The lines of statements that are known to hang. Reaching such a line ends the cell.
        self.skipped: list[int] = []
        # Each cell's CPU budget. Zero means that progress is neither limited nor reported here.
        self.seconds = 0.0
        self.errors: list[tuple[int, dict[str, Any]]] = []
        self.module: ModuleType | None = None
        self._waiting: list[_Piece] = []
        # The cells that have failed, whose remaining statements must not run.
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
        """Runs the statements before the position `until` that have not been run yet."""
        due = [piece for piece in self._waiting if piece.point < self.until]
        self._waiting = [piece for piece in self._waiting if piece.point >= self.until]
        for piece in due:
            cell, line = piece.point
            if line == 1:
                # A locked cell (a cell whose code staff supply) starts twice: with the student's
                # version, and then with staff's. An error in the first must not skip the second.
                self._ended_cells.discard(cell)
                exec(self.prelude, vars(self.module))
            if piece.statements and cell not in self._ended_cells:
                if not self._run(piece):
                    self._ended_cells.add(cell)
                if self.is_notebook and all(later.point[0] != cell for later in self._waiting):
                    jupyter.end_cell()

    def _pieces(self, tree: ast.Module) -> list[_Piece]:
        """Splits the module's statements at the markers."""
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
        """Runs a piece's statements until a statement fails. Returns True if all succeeded."""
        if self.seconds:
            # Report progress, so that the grader knows the place if the job has to be stopped.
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
        """Compiles and runs one statement. `is_last` says whether the statement ends its piece."""
        names = vars(self.module)
        if isinstance(statement, ast.Expr):
            value = ast.Expression(statement.value)
            code = compile(value, self.path, "eval", self._flags, dont_inherit=True)
        else:
            body = ast.Module([statement], [])
            code = compile(body, self.path, "exec", self._flags, dont_inherit=True)
        # `from __future__ import annotations` must also apply to the later statements.
        self._flags |= code.co_flags & __future__.annotations.compiler_flag
        result = eval(code, names)
        # The statement has a top-level `await`, which notebooks allow.
        if code.co_flags & inspect.CO_COROUTINE:
            result = jupyter.wait_for(result)
        if self.is_notebook and is_last and result is not None:
            # Jupyter stores the value of a cell's last expression in `_`.
            names["_"] = result


class _Finder:
    """An import hook that has a `_Stepper` load each module named in `plan`."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        stepper = _steppers.get(name)
        if stepper is None:
            return None
        return ModuleSpec(name, stepper, origin=stepper.path)  # type: ignore[arg-type]


_steppers: dict[str, _Stepper] = {}
# Callbacks to run once, at the end of `plan`. `live.py` uses this to supply a live notebook.
when_planned: list[Callable[[], None]] = []


def plan(
    modules: dict[str, dict[str, Any]],
    until: dict[str, list[int]],
    skipped: dict[str, list[int]],
) -> None:
    """Sets which modules run in steps, where each stops (`until`), and which lines are `skipped`.

    All three arguments are keyed by module name. `modules` has the arguments for each `_Stepper`.
    """
    watching.state.is_watching = True  # a check may ask for the figure that a cell drew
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
    """Imports the module, or runs more of its cells, and reports progress to the grader."""
    stepper = _steppers[name]
    stepper.seconds = seconds
    try:
        if stepper.module is None or name not in sys.modules:
            __import__(name)
        else:
            stepper.advance()
    finally:
        stepper.seconds = 0
