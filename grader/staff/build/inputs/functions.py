"""Turns a drawn function into source text, so that it can be stored and sent to the sandbox.

A strategy may draw functions, as for testing `apply_twice(f, x)`. drawing.py encodes inputs with
`SourceEncoder`, which finds a function's source in the spec or in staff's files, and writes in
the values that the function uses. So `lambda x: x + n`, with `n` at 3, becomes `lambda x: x +
3`.
"""

from __future__ import annotations

import ast
import builtins
import copy
import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from hypothesis import strategies as st

from grader.model.errors import Mistake
from grader.runtime.checks.base import Generated
from grader.runtime.checks.common.expressions import UNREADABLE, expression_names
from grader.runtime.suite import Suite
from grader.staff.syntax import after_docstring
from grader.wire.functions import drawn_source, function_from, importable_name
from grader.wire.inputs import InputEncoder

_FIX = (
    "Draw a lambda, a `def` that only returns, or a function of a standard or provided module. "
    "It may use literals and others of these."
)
# How deeply functions may use other functions. This also stops a recursive function.
_DEEPEST = 10
_LONGEST_TABLE = 5


class SourceEncoder(InputEncoder):
    """Encodes one input, in which there may be functions."""

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite.provided_modules)
        self._suite = suite

    def _typed_parts(self, value: Any) -> list[Any]:
        if not (inspect.isroutine(value) or type(value) is type):
            return super()._typed_parts(value)
        writer = _Writer(self._suite)
        source = ast.unparse(writer.expression(value, 0))
        return ["function", source, sorted(writer.modules)]


def functions(
    *, like: Callable[..., Any] = lambda: None, returns: Any = None, pure: bool = True
) -> Any:
    """Stands in for Hypothesis's `functions`, whose answers are drawn only as they are called.

    These pick their answer from a short table, by their arguments. So they are always `pure`.
    """
    names = list(inspect.signature(like).parameters)
    arguments = names[0] if len(names) == 1 else f"({', '.join(names)})"

    def function_of(table: list[Any]) -> Any:
        body = repr(table[0])
        if names and len(table) > 1:
            body = f"{table!r}[sum(map(ord, repr({arguments}))) % {len(table)}]"
        _literal(table, "functions(...)")
        return function_from(f"lambda {', '.join(names)}: {body}", [], __import__)

    answers = st.none() if returns is None else returns
    return st.lists(answers, min_size=1, max_size=_LONGEST_TABLE).map(function_of)


class _Writer:
    """Writes values as expressions that need nothing but `modules`."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self.modules: set[str] = set()

    def expression(self, value: Any, depth: int) -> ast.expr:
        if isinstance(value, ModuleType):
            known: tuple[str, list[str]] | None = value.__name__, [value.__name__]
        else:
            known = drawn_source(value) or importable_name(value)
        if known and all(map(self._is_in_sandbox, known[1])):
            self.modules.update(known[1])
            return ast.parse(known[0], mode="eval").body
        if depth and not callable(value):
            return _literal(value, "A drawn function")
        node = self._definition(value) if type(value) is FunctionType else None
        if node is None or depth > _DEEPEST:
            name = getattr(value, "__name__", type(value).__name__)
            cause = f"An input holds `{name}`, which can't be written as one expression."
            raise Mistake(cause, _FIX, key=("given",))
        return self._filled(copy.deepcopy(node), value, depth + 1)

    def _is_in_sandbox(self, module: str) -> bool:
        is_standard = module.partition(".")[0] in sys.stdlib_module_names
        return is_standard or module in self._suite.provided_modules

    def _definition(self, function: FunctionType) -> ast.Lambda | None:
        """Finds the function's source as a lambda, by comparing compiled code. None if not
        found.
        """
        code = function.__code__
        if code.co_filename == "<spec>":
            checks = [check for check in self._suite.checks if isinstance(check, Generated)]
            entries = [entry for check in checks for entry in (check.given, *check.also)]
            sources: list[Any] = [f"(\n{text}\n)" for entry in entries for text in entry.values()]
        else:
            path = code.co_filename.replace(os.sep, "/")
            files = self._suite.staff | self._suite.provided
            sources = [data for name, data in files.items() if path.endswith(f"/{name}")]
        found = (_lambdas_in(source).get(_signature(code)) for source in sources)
        return next(filter(None, found), None)

    def _filled(self, node: ast.Lambda, function: FunctionType, depth: int) -> ast.expr:
        """The lambda, with the values of its defaults and of the names around it."""
        arguments = node.args
        arguments.defaults = [self.expression(v, depth) for v in function.__defaults__ or ()]
        named = function.__kwdefaults__ or {}
        arguments.kw_defaults = [
            self.expression(named[each.arg], depth) if each.arg in named else None
            for each in arguments.kwonlyargs
        ]
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        around = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
        values = {}
        for name in expression_names(ast.unparse(node)):
            if name in around:
                values[name] = self.expression(around[name], depth)
            elif not hasattr(builtins, name) and name not in self.modules:
                cause = f"A drawn function uses `{name}`, which is not defined there."
                raise Mistake(cause, _FIX, key=("given",))
        filled: ast.expr = _Substituting(values).visit(node)
        return filled


class _Substituting(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._values.get(node.id, node)

    def visit_Lambda(self, node: ast.expr) -> ast.AST:
        """Leaves alone the names that this scope binds itself."""
        free = expression_names(ast.unparse(node))
        inner = _Substituting({name: tree for name, tree in self._values.items() if name in free})
        return inner.generic_visit(node)

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_Lambda


def _literal(value: object, subject: str) -> ast.expr:
    try:
        tree = ast.parse(repr(value), mode="eval").body
        ast.literal_eval(tree)
    except UNREADABLE:
        cause = f"{subject} uses {repr(value)[:60]}, which is not a literal."
        raise Mistake(cause, _FIX, key=("given",)) from None
    return tree


@functools.cache
def _lambdas_in(source: str | bytes) -> dict[object, ast.Lambda]:
    """The source's lambdas, and its functions that could be one, by what they compile to."""
    tree = ast.parse(source)
    by_line = {}
    for line, node in enumerate(ast.walk(tree), len(source) + 2):
        if isinstance(node, ast.Lambda | ast.FunctionDef) and (short := _as_lambda(node)):
            # A unique line number shows which node a compiled function came from.
            node.lineno, node.end_lineno, by_line[line] = line, line + 1, short
    codes = _codes_in(compile(tree, "<source>", "exec", dont_inherit=True))
    return {_signature(c): by_line[c.co_firstlineno] for c in codes if c.co_firstlineno in by_line}


def _as_lambda(node: ast.Lambda | ast.FunctionDef) -> ast.Lambda | None:
    if isinstance(node, ast.Lambda):
        return node
    match after_docstring(node):
        case [ast.Return(ast.expr() as value)] if not node.decorator_list:
            arguments = copy.deepcopy(node.args)
            for part in ast.walk(arguments):
                if isinstance(part, ast.arg):
                    part.annotation = None
            return ast.Lambda(arguments, value)
    return None


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes_in(constant)


def _signature(code: CodeType) -> object:
    """A key that is equal for functions with the same code, whatever their file and line."""
    constants = tuple(_signature(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts)
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars
    return code.co_code, constants, names, code.co_argcount, code.co_flags
