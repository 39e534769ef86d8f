"""The small changes that are tried on one expression or statement: mistakes that students make.

mutants.py calls `of_expression` and `of_statement` on each node of the reference. Each node that
they yield makes a *mutant*: a copy of the reference that `grader verify` expects the checks to
fail. For example, `a < b` yields `a <= b` and `a > b`.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)

_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add,),
    ast.Div: (ast.FloorDiv, ast.Mult),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.BitXor: (ast.BitOr,),
    ast.LShift: (ast.RShift,),
    ast.RShift: (ast.LShift,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
# Further changes where the right side is a whole number, as from `n == 0` to `n <= 0`.
_AGAINST_A_NUMBER = {ast.Eq: (ast.LtE, ast.GtE), ast.NotEq: (ast.Lt, ast.Gt)}
_FUNCTIONS = {
    **{"min": "max", "max": "min", "any": "all", "all": "any"},
    **{"sorted": "list", "reversed": "list", "round": "int"},
}
_METHODS = {
    **{"popleft": "pop", "appendleft": "append", "find": "rfind", "rfind": "find"},
    **{"startswith": "endswith", "endswith": "startswith"},
}
# Calls that a student may leave out: `abs(x)` becomes `x`, and `s.strip()` becomes `s`.
_FORGOTTEN_FUNCTIONS = ("abs", "list", "set", "dict", "tuple", "copy", "deepcopy")
_FORGOTTEN_METHODS = ("copy", "lower", "upper", "casefold", "strip", "lstrip", "rstrip")


def _changed(node: Node, **fields: Any) -> Node:
    """A copy of a node with other values in these fields."""
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def of_expression(node: ast.AST) -> Iterator[ast.AST]:
    """What may stand in the place of this node. Its children are left alone."""
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from (_number(value + 1), _number(value - 1))
        case ast.Constant(value=str(value)):
            yield ast.Constant(f"{value}X")
        case ast.BinOp():
            yield from _other_operators(node)
        case ast.BoolOp(values=values):
            yield from _other_operators(node)
            for index in range(len(values)):
                rest = values[:index] + values[index + 1 :]
                yield _changed(node, values=rest) if rest[1:] else rest[0]
        case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.Invert()):
            yield node.operand
        case ast.Compare():
            yield from _comparisons(node)
        case ast.IfExp():
            yield from (node.body, node.orelse)
        case ast.comprehension(ifs=[_, *_]):
            yield _changed(node, ifs=[])
        case ast.Subscript(slice=ast.Slice(), ctx=ast.Load()):
            yield node.value
        case ast.Call():
            yield from _calls(node)


def of_statement(node: ast.stmt, *, is_nested: bool) -> Iterator[ast.stmt]:
    """What may stand in the place of this statement.

    `is_nested` says that it is in a loop or a branch, where a name may have a value already.
    """
    match node:
        case ast.AugAssign():
            yield from (*_other_operators(node), ast.Pass())
        case ast.Break():
            yield from (ast.Continue(), ast.Pass())
        case ast.Continue():
            yield from (ast.Break(), ast.Pass())
        # Removing what is probably a name's first assignment would only cause a NameError.
        case ast.Assign(targets=[ast.Name()]) if not is_nested:
            return
        case ast.Assign() | ast.Expr() | ast.Raise() | ast.Delete():
            yield ast.Pass()


def _number(value: float) -> ast.expr:
    return ast.UnaryOp(ast.USub(), ast.Constant(-value)) if value < 0 else ast.Constant(value)


def _other_operators(node: Node) -> Iterator[Node]:
    for operator in _OPERATORS.get(type(vars(node)["op"]), ()):
        yield _changed(node, op=operator())


def _comparisons(node: ast.Compare) -> Iterator[ast.expr]:
    for index, (operator, right) in enumerate(zip(node.ops, node.comparators, strict=True)):
        others = _OPERATORS[type(operator)]
        if isinstance(right, ast.Constant) and type(right.value) is int:
            others += _AGAINST_A_NUMBER.get(type(operator), ())
        for other in others:
            yield _changed(node, ops=[*node.ops[:index], other(), *node.ops[index + 1 :]])


def _calls(node: ast.Call) -> Iterator[ast.expr]:
    match node:
        case ast.Call(func=ast.Name(id=name)) if name in _FUNCTIONS:
            keywords = [] if name == "sorted" else node.keywords
            yield _changed(node, func=ast.Name(_FUNCTIONS[name]), keywords=keywords)
        case ast.Call(func=ast.Attribute(attr=name) as method) if name in _METHODS:
            yield _changed(node, func=_changed(method, attr=_METHODS[name]))
        case ast.Call(func=ast.Attribute(attr=name, value=owner), args=[]):
            if name in _FORGOTTEN_METHODS:
                yield owner
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[argument]):
            if name in _FORGOTTEN_FUNCTIONS and not isinstance(argument, ast.Starred):
                yield argument
