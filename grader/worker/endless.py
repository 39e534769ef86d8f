"""Ends a job early if it is certain that its loop will run until the time is up.

That is so for a `while` that only computes with plain data, once it is in the same state twice.
Any other loop gets its whole budget, so no score depends on this.
"""

from __future__ import annotations

import _thread
import ast
import builtins
import signal
import sys
from collections import Counter
from types import FrameType
from typing import Any

from grader.worker import budget

_PURE_NODES = (
    *(ast.While, ast.If, ast.Pass, ast.Continue, ast.Assign, ast.AugAssign, ast.Expr, ast.Name),
    *(ast.Constant, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Slice),
    *(ast.Tuple, ast.List, ast.operator, ast.unaryop, ast.boolop, ast.cmpop, ast.expr_context),
    *(ast.Return, ast.Break, ast.Raise),  # which end the watch if they are ever reached
)
_PURE_FUNCTIONS = {
    name: vars(builtins)[name] for name in ("abs", "float", "int", "len", "max", "min", "str")
}
_SCALARS = (int, float, str, bool, type(None))
_BARE_LOOP = "while True:\n    pass"  # on one line, Python 3.10 traces no step of it
_MOST_STEPS = 300
_MOST_ITEMS = 300


class _NotPlain(Exception):
    """A value may have behaviour of its own, or is too large to compare."""


def watch() -> None:
    """Has each budget from now on start with a look at the loop that is running."""
    budget.look_early(_look)


def _look(frame: FrameType) -> None:
    handlers = {signal.getsignal(number) for number in signal.valid_signals() - {signal.SIGPROF}}
    has_handler = any(map(callable, handlers - {signal.default_int_handler}))
    if has_handler or _thread._count() or sys.gettrace():
        return
    with open(frame.f_code.co_filename, "rb") as file:
        tree = ast.parse(file.read())
    loops = [node for node in ast.walk(tree) if isinstance(node, ast.While)]
    for loop in loops:  # the outermost comes first
        if frame.f_lineno in _lines(loop) and all(map(_is_pure, ast.walk(loop))):
            if ast.unparse(loop) == _BARE_LOOP:
                budget.stop("time", frame)
            frame.f_trace = _Watch(loop).step
            sys.settrace(lambda *_: None)
            return


class _Watch:
    """Follows one pure loop for some steps."""

    def __init__(self, loop: ast.While) -> None:
        self._lines = _lines(loop)
        nodes = list(ast.walk(loop))
        uses = Counter(node.id for node in nodes if isinstance(node, ast.Name))
        additions = Counter(
            node.target.id
            for node in nodes
            if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add | ast.Sub)
            if isinstance(node.target, ast.Name)
        )
        self._names = sorted(uses)
        self._counters = {name for name in uses if uses[name] == additions[name]}  # never read
        self._seen: set[str] = set()

    def step(self, frame: FrameType, event: str, _: object) -> Any:
        """The frame's trace function."""
        if event == "line" and frame.f_lineno in self._lines and len(self._seen) < _MOST_STEPS:
            try:
                state = repr([frame.f_lasti, [self._state(name, frame) for name in self._names]])
            except Exception:  # `_NotPlain`, or a number too long to write
                state = ""
            if state in self._seen:
                budget.stop("time", frame)
            if state:
                self._seen.add(state)
                return self.step
        frame.f_trace = None
        sys.settrace(None)
        return None

    def _state(self, name: str, frame: FrameType) -> object:
        for scope in (frame.f_locals, frame.f_globals, frame.f_builtins):
            if name in scope:
                value = scope[name]
                if value is _PURE_FUNCTIONS.get(name, _NotPlain):
                    return name
                if name in self._counters and type(value) in (int, float):
                    return type(value)
                _require_plain(value)
                return value if type(value) in _SCALARS else (id(value), value)
        return ...


def _lines(loop: ast.While) -> range:
    return range(loop.lineno, (loop.body[-1].end_lineno or loop.lineno) + 1)


def _is_pure(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name) and node.func.id in _PURE_FUNCTIONS
    if isinstance(node, ast.Subscript):
        return isinstance(node.ctx, ast.Load)
    return isinstance(node, _PURE_NODES)


def _require_plain(value: Any) -> None:
    values = [value]
    for each in values:  # which grows
        if type(each) in (list, tuple):
            values += each[: _MOST_ITEMS + 1]
        elif type(each) not in _SCALARS:
            raise _NotPlain
        if len(values) > _MOST_ITEMS:
            raise _NotPlain
