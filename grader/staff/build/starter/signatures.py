"""Separates a definition's interface from the parts of its header that give a solution away.

module_writer.py uses this to write the starter's stubs. For example, `@cache def fib(n,
_memo={})` becomes `def fib(n)`. The callback `is_public` says whether students have a name that
a default value uses.
"""

from __future__ import annotations

import ast
import contextlib
import copy
from collections.abc import Callable, Iterator

from grader.staff.syntax import Definition, Function, last_name

# Other decorators, such as a cache, are part of the solution.
_STRUCTURAL = {
    *("property", "setter", "deleter", "staticmethod", "classmethod", "abstractmethod"),
    *("dataclass", "overload", "runtime_checkable"),
}
_TYPE_MAKERS = {"TypeVar", "ParamSpec", "NewType", "namedtuple", "NamedTuple", "TypedDict"}
_TYPE_PARTS = (ast.Name, ast.Attribute, ast.Subscript, ast.Tuple, ast.List, ast.BinOp, ast.Constant)
_PLAIN_PARTS = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.Name, ast.Attribute)


def structural_decorators(node: Definition) -> list[ast.expr]:
    """The decorators of a definition that belong to its interface."""
    return [
        ast.Name("property") if last_name(decorator) == "cached_property" else decorator
        for decorator in node.decorator_list
        if last_name(decorator) in (*_STRUCTURAL, "cached_property")
    ]


def has_fields(node: ast.ClassDef) -> bool:
    """Whether a class's annotated attributes are its constructor's parameters."""
    return any(
        last_name(n) in ("dataclass", "NamedTuple") for n in node.decorator_list + node.bases
    )


def public_default(value: ast.expr, is_public: Callable[[ast.expr], bool]) -> ast.expr:
    """A default as students see it: a literal or a name that they have, or else `...`."""
    parts = [part for part in ast.walk(value) if isinstance(part, ast.expr)]
    if all(isinstance(part, _PLAIN_PARTS) and is_public(part) for part in parts):
        return value
    return ast.Constant(...)


def public_signature(node: Function, is_public: Callable[[ast.expr], bool]) -> Function:
    """A function without its body, and without optional parameters such as `_memo={}`."""
    bare = copy.copy(node)
    bare.body, bare.decorator_list = [ast.Pass()], []
    arguments = bare.args = copy.deepcopy(node.args)
    while arguments.defaults and arguments.args and arguments.args[-1].arg.startswith("_"):
        arguments.args.pop()
        arguments.defaults.pop()
    keywords = [
        (parameter, default and public_default(default, is_public))
        for parameter, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
        if not (default and parameter.arg.startswith("_"))
    ]
    arguments.kwonlyargs = [parameter for parameter, _ in keywords]
    arguments.kw_defaults = [default for _, default in keywords]
    arguments.defaults = [public_default(default, is_public) for default in arguments.defaults]
    return bare


def is_type(node: ast.stmt) -> bool:
    """Whether this assignment has the form of `Grid = list[list[bool]]`."""
    if type(node).__name__ == "TypeAlias":
        return True
    if not isinstance(node, ast.Assign | ast.AnnAssign) or node.value is None:
        return False
    if isinstance(node.value, ast.Call):
        return last_name(node.value) in _TYPE_MAKERS
    parts = [part for part in ast.walk(node.value) if isinstance(part, ast.expr)]
    return all(isinstance(part, _TYPE_PARTS) for part in parts)


def types_in(node: ast.AST) -> Iterator[ast.expr]:
    """The annotations, bounds and base classes in this code."""
    for inner in ast.walk(node):
        found = [getattr(inner, name, None) for name in ("annotation", "returns", "bound")]
        yield from filter(None, [*found, *getattr(inner, "bases", ())])


def type_names(node: ast.AST) -> Iterator[str]:
    """The names in a type, dotted where they are written so, and also where they are quoted."""
    if isinstance(node, ast.Name | ast.Attribute):
        yield ast.unparse(node)
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        with contextlib.suppress(SyntaxError, ValueError):
            yield from type_names(ast.parse(node.value, mode="eval"))
    elif isinstance(node, ast.Subscript) and last_name(node.value) == "Literal":
        yield from type_names(node.value)
        yield from (name.id for name in ast.walk(node.slice) if isinstance(name, ast.Name))
    else:
        for child in ast.iter_child_nodes(node):
            yield from type_names(child)
