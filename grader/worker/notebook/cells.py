"""Imports a notebook, or a script of variables, one statement at a time.

A notebook arrives as one Python file, with a *marker* before each cell: a string such as `"%% cell
3 line 1 "` on a line of its own. As in Jupyter, an error ends only its cell, and the variables
defined so far remain. A script counts as a single cell.

The grader first requests `plan`, to say which modules run this way and how far. A check can thus
see the variables as they were after cell 3, and a later check can continue from there. Importing
the module runs the cells, and the request `report` returns the errors. A `program` check
runs all the cells with `run_as_program`.
"""

from __future__ import annotations

import ast
import contextlib
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from grader.wire.cells import UNBEGUN, Marker, Point
from grader.worker import budget, channel, imports, setup, tracebacks
from grader.worker.notebook import jupyter
from grader.worker.pictures import watching

# A position is a pair (cell, line). This position lies after every cell.
_END = (sys.maxsize, 0)
# Keeps the reply small when a great many cells fail.
_MOST_ERRORS = 200
_COLAB = re.compile(r"""google(\.| import )colab|["'](/content\b|g?drive/My ?Drive)""")
_LOADS_EXTENSION = re.compile(r"\b(re)?load_ext\b")
# Stands for the magics of an extension that isn't installed, whose names can't be known.
_ANY_MAGIC = "%"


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
        # The names that failed set-up lines would have bound, and names derived from them.
        self._lacking: set[str] = set()
        self.is_program = False

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        with open(self.path, "rb") as file:
            source = file.read()
        tree = ast.parse(source, self.path)
        self._lines = source.decode(errors="replace").split("\n")
        module.__file__ = self.path
        if not self.is_notebook:
            module.__doc__ = ast.get_docstring(tree, clean=False)
        if self.as_main:
            module.__name__ = "__main__"
            sys.modules["__main__"] = module
        self._shell = (
            jupyter.shell_for(module, source)
            if self.is_notebook
            else jupyter.PlainShell(vars(module))
        )
        self.module, self._waiting = module, self._pieces(tree)
        self.errors, self._ended_cells = [], set()
        self.advance()

    def run_as_program(self, main: ModuleType) -> None:
        """Runs all the cells in `main`. Only an exit or a lack of input ends the run."""
        self.until, self.skipped, self.is_program = _END, [], True
        watching.state.show_closes = False  # the inline backend does that
        self.exec_module(main)

    def advance(self) -> None:
        """Runs the statements before the position `until` that have not been run yet."""
        while self._waiting and self._waiting[0].point < self.until:
            piece = self._waiting.pop(0)
            cell, line = piece.point
            if line == 1:
                # A locked cell (a cell whose code staff supply) starts twice: with the student's
                # version, and then with staff's. An error in the first must not skip the second.
                self._ended_cells.discard(cell)
                exec(self.prelude, vars(self.module))
            with self._shell.running_cells():
                if piece.statements and cell not in self._ended_cells:
                    self._run(piece)
                if self.is_notebook and all(later.point[0] != cell for later in self._waiting[:1]):
                    with contextlib.suppress(Exception):  # the notebook may have broken pyplot
                        self._shell.end_cell()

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

    def _run(self, piece: _Piece) -> None:
        """Runs a piece: in the event loop for a notebook, and without any loop for a script."""
        if self.seconds:
            # Report progress, so that the grader knows the place if the job has to be stopped.
            channel.send({"cell": piece.statements[0].lineno})
            budget.allow(self.seconds)
        running = self._run_statements(piece)
        has_finished = False
        try:
            # A script can't await, so a single `send` runs it to its end.
            has_finished = jupyter.wait_for(running) if self.is_notebook else running.send(None)
        except StopIteration as end:
            has_finished = end.value
        except BaseException as error:  # the cell has stopped the loop, or cancelled its own task
            if self.is_program:
                raise
            self.errors.append((piece.statements[0].lineno, tracebacks.describe(error)))
        if not has_finished:
            self._ended_cells.add(piece.point[0])

    async def _run_statements(self, piece: _Piece) -> bool:
        """Runs a piece's statements. Returns False if a statement has ended the cell."""
        first, last = piece.statements[0].lineno, piece.statements[-1].end_lineno
        await self._shell.begin_cell("\n".join(self._lines[first - 1 : last]))
        for statement in piece.statements:
            if statement.lineno in self.skipped:
                return False
            if self.seconds:
                channel.send_line(b'{"statement":%d}\n' % statement.lineno)
            is_last = statement is piece.statements[-1]
            error = await self._shell.run_statement(statement, self.path, is_last)
            if error is None:
                continue
            described = tracebacks.describe(error)
            self.errors.append((statement.lineno, described))
            if self.is_program:
                if isinstance(error, SystemExit | EOFError):
                    raise error
                kind, text = described["names"][0], described["text"]
                print(f"Cell {piece.point[0]} raised {kind}: {text}", file=sys.stderr)
            if not (self.is_notebook and self._is_set_up(statement, error)):
                return False
        return True

    def _is_set_up(self, statement: ast.stmt, error: BaseException) -> bool:
        """Whether a statement failed only because this isn't the student's machine.

        Its cell then goes on. The statement imports from Google Colab, names Colab's folder
        `/content` or loads an extension. Or it lacks a name or a magic that an earlier such
        statement would have made.
        """
        text = "\n".join(self._lines[statement.lineno - 1 : statement.end_lineno])
        follows = isinstance(error, NameError) and error.name in self._lacking
        follows |= type(error).__name__ == "UsageError" and _ANY_MAGIC in self._lacking
        if isinstance(error, ImportError) and _LOADS_EXTENSION.search(text):
            self._lacking.add(_ANY_MAGIC)
        elif not (follows or (isinstance(error, ImportError | OSError) and _COLAB.search(text))):
            return False
        for node in ast.walk(statement):
            match node:
                case ast.alias(name, alias):
                    self._lacking.add(alias or name.partition(".")[0])
                case ast.Name(name, ast.Store()):
                    self._lacking.add(name)
        return True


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
            imports.notebooks[stepper.path] = stepper.run_as_program
    while when_planned:
        when_planned.pop()()


def report(modules: list[str], seconds: float) -> None:
    """Replies for each module with the errors of loading, each after its statement's line."""
    for module in modules:
        channel.send({"errors": _steppers[module].errors[:_MOST_ERRORS]})


def _load(name: str, seconds: float) -> None:
    """Imports the module, or runs more of its cells, and reports progress to the grader."""
    stepper = _steppers[name]
    if seconds and stepper.until == UNBEGUN:  # importing a notebook would make it `__main__`
        return
    stepper.seconds = seconds
    try:
        if stepper.module is None or name not in sys.modules:
            __import__(name)
        else:
            stepper.advance()
    finally:
        stepper.seconds = 0
