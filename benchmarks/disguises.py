"""Ways in which a student might hide a copy. Each changes a syntax tree in place."""

from __future__ import annotations

import ast
import random
from collections.abc import Callable, Iterator

_PADDING = (
    "{0} = {1}",
    "{0} = [{1}] * {2}",
    "{0} = str({1}).zfill({2})",
    "if {1} > 100:\n    print('step', {2})",
    "for {0} in range(0):\n    pass",
    "assert {1} + {2} >= 0",
)


def rename(tree: ast.Module, chance: random.Random) -> None:
    """Gives each variable, parameter and nested function another name."""
    top = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    new: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            new[node.arg] = _name(chance)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            new[node.id] = _name(chance)
        elif isinstance(node, ast.FunctionDef) and node.name not in top:
            new[node.name] = _name(chance)
    for node in ast.walk(tree):
        key = {ast.arg: "arg", ast.Name: "id", ast.FunctionDef: "name"}.get(type(node))
        if key:
            setattr(node, key, new.get(getattr(node, key), getattr(node, key)))


def reorder(tree: ast.Module, chance: random.Random) -> None:
    """Shuffles the top-level functions."""
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    chance.shuffle(functions)
    tree.body = [node for node in tree.body if node not in functions] + functions


def pad(tree: ast.Module, chance: random.Random) -> None:
    """Puts a useless statement before a third of the statements, and adds an unused function."""
    for body in list(_bodies(tree)):
        for index in reversed(range(len(body))):
            if chance.random() < 1 / 3:
                body[index:index] = ast.parse(_useless(chance)).body
    unused = ast.parse(f"def {_name(chance)}(): pass").body[0]
    unused.body = ast.parse("\n".join(_useless(chance) for _ in range(6))).body
    tree.body.append(unused)


def reword(tree: ast.Module, chance: random.Random) -> None:
    """Turns half of the `a == b` into `b == a`, and half of the `a += b` into `a = a + b`."""
    for node in ast.walk(tree):
        is_equality = isinstance(node, ast.Compare) and list(map(type, node.ops)) == [ast.Eq]
        if is_equality and chance.random() < 0.5:
            node.left, node.comparators[0] = node.comparators[0], node.left
    for body in _bodies(tree):
        for index, node in enumerate(body):
            if isinstance(node, ast.AugAssign) and chance.random() < 0.5:
                value = ast.BinOp(node.target, node.op, node.value)
                body[index] = ast.Assign([node.target], value, lineno=0)


DISGUISES: dict[str, list[Callable[[ast.Module, random.Random], None]]] = {
    "layout": [],
    "renamed": [rename],
    "reordered": [rename, reorder],
    "padded": [rename, reorder, pad],
    "reworded": [rename, reorder, reword, pad],
}


def disguised(source: str, kind: str, chance: random.Random) -> str:
    """A copy in one of the DISGUISES. Every copy also has another layout and other comments."""
    tree = ast.parse(source)
    for change in DISGUISES[kind]:
        change(tree, chance)
    lines = ast.unparse(tree).replace("    ", "  ").split("\n")
    return "".join(
        f"{line}  # {_name(chance)}\n\n" if chance.random() < 0.2 else f"{line}\n" for line in lines
    )


def _bodies(tree: ast.Module) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.For | ast.While | ast.If):
            yield node.body


def _name(chance: random.Random) -> str:
    return "v" + "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=6))


def _useless(chance: random.Random) -> str:
    return chance.choice(_PADDING).format(_name(chance), chance.randrange(99), chance.randrange(9))
