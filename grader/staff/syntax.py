"""What staff's Python code binds, uses and imports, read without running it.

These are small helpers over Python's `ast`, shared by the code that builds, drafts, verifies and
packages an assignment. To *bind* a name is to define, assign or import it. The *main guard* is `if
__name__ == "__main__":`, whose body doesn't run on import and so binds nothing.
"""

from __future__ import annotations

import ast
import io
import tokenize
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.runtime.checks.common.expressions import UNREADABLE
from grader.wire.main_guard import is_main_guard

if TYPE_CHECKING:
    import doctest

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Import = ast.Import | ast.ImportFrom


def parsed(files: Files, folder: object = "") -> dict[str, ast.Module]:
    """The syntax tree of each Python file. `folder` is named in a syntax error."""
    modules = {}
    for name, source in files.items():
        try:
            if name.endswith(".py"):
                modules[name] = ast.parse(source, name)
        except UNREADABLE as error:
            place = f"{folder}/{name}:{getattr(error, 'lineno', None) or 1}"
            cause = f"This is not valid Python: {getattr(error, 'msg', error)}."
            raise Mistake(cause, "Mend it, and save it as UTF-8.", place=place) from None
    return modules


def nodes_in(trees: Iterable[ast.AST]) -> list[ast.AST]:
    """Every node of these trees."""
    return [node for tree in trees for node in ast.walk(tree)]


def bindings(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Each name that the code binds in its own scope, with the node that binds the name."""
    if isinstance(node, Definition):
        yield node.name, node
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0], node
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id, node
    elif not isinstance(node, ast.comprehension) and not is_main_guard(node):
        for child in ast.iter_child_nodes(node):
            yield from bindings(child)


def bound_names(statement: ast.AST) -> Iterator[str]:
    """The names that a statement binds in its own scope."""
    return (name for name, _ in bindings(statement))


def changed_names(statement: ast.AST) -> set[str]:
    """The names that a statement binds, or may change as `SIZES.append(3)` does."""
    names = set(bound_names(statement))
    if not isinstance(statement, Definition) and not is_main_guard(statement):
        for node in ast.walk(statement):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                names |= mentioned_names(getattr(node.value.func, "value", ast.Pass()))
            elif isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is ast.Store:
                names |= mentioned_names(node.value)
    return names


def mentioned_names(node: ast.AST) -> set[str]:
    """Every name, attribute and imported name in this code."""
    return {
        getattr(inner, "id", None) or getattr(inner, "attr", "") or getattr(inner, "name", "")
        for inner in ast.walk(node)
        if isinstance(inner, ast.Name | ast.Attribute | ast.alias)
    }


def variable_names(node: ast.AST) -> set[str]:
    """The names in this code, other than those of attributes and imports."""
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def needed_statements(names: Iterable[str], statements: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that give these names their values, directly or not, in their order."""
    # "*" is the name that `from module import *` binds, and such an import may supply any name.
    wanted = {*names, "*"}
    needed: list[ast.stmt] = []
    # Repeat until the needed statements mention no further names.
    while needed != (found := [each for each in statements if changed_names(each) & wanted]):
        needed = found
        wanted.update(*map(variable_names, found))
    return needed


def imports(tree: ast.AST) -> Iterator[tuple[ast.alias, str, str]]:
    """Each name that the code imports, with the module and the member that it comes from.

    `from a.b import c` gives `a.b` and `c`, and `import a.b` gives `a.b` and an empty text.
    The module of a relative import starts with a dot.
    """
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias, alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from ((alias, module, alias.name) for alias in node.names)


def last_name(node: ast.expr) -> str:
    """The last part of a dotted name or call, such as `cache` of `functools.cache()`."""
    return ast.unparse(getattr(node, "func", node)).rpartition(".")[2]


def decorator_names(node: ast.AST) -> set[str]:
    """The last name of each decorator. Empty for a node that is no definition."""
    return set(map(last_name, getattr(node, "decorator_list", ())))


def is_exception_class(node: ast.AST) -> bool:
    """Whether a node defines a class with a base such as `ValueError`."""
    bases = getattr(node, "bases", ())
    return any(ast.unparse(base).endswith(("Error", "Exception")) for base in bases)


def is_bare_constant(node: object) -> bool:
    """Whether a statement is only a constant, as a docstring or `...` is."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def after_docstring(node: Definition) -> list[ast.stmt]:
    """The statements of a function or a class, without its docstring."""
    return node.body if ast.get_docstring(node) is None else node.body[1:]


def examples_in(node: ast.Module | Definition) -> list[doctest.Example]:
    """The examples in a docstring. Empty if doctest can't read them."""
    import doctest

    try:
        return doctest.DocTestParser().get_examples(ast.get_docstring(node) or "")
    except ValueError:
        return []


def first_line(node: ast.stmt) -> int:
    """The line on which a statement starts, counting its decorators."""
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def header_lines(node: ast.stmt) -> range:
    """The lines of a statement up to its body, or all of its lines if it has no body."""
    # `ast.walk` yields the statement itself first, which `[1:]` drops.
    inside = [first_line(inner) for inner in ast.walk(node) if isinstance(inner, ast.stmt)][1:]
    last = max(node.lineno, min(inside) - 1) if inside else node.end_lineno or 0
    return range(first_line(node), last + 1)


def comments_in(text: str) -> dict[int, tokenize.TokenInfo]:
    """The comments of some source, by the number of their line."""
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    return {token.start[0]: token for token in tokens if token.type == tokenize.COMMENT}


def normalised(node: Any) -> Any:
    """A tree as nested lists, without docstrings and annotations, and alike in every Python."""
    if isinstance(node, list):
        return [normalised(item) for item in node if not is_bare_constant(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.JoinedStr):  # some releases of 3.12 pad these with empty text
        node = ast.JoinedStr([part for part in node.values if getattr(part, "value", 0) != ""])
    fields = [
        (name, normalised(value))
        for name, value in ast.iter_fields(node)
        if value not in (None, []) and name not in ("annotation", "returns", "kind")
    ]
    return [type(node).__name__, *fields]
