"""Lists the builtins, methods, imports and constructs that a student's answer uses.

`answer_text.py` passes in a `Reach`, which has all the code that the answer can run. Each use is
named as a *rule*, in the spec's spelling: `for x in sorted(xs): out.append(x)` gives "for",
"loops", "sorted" and ".append". `Meanings` says what each expression may refer to: a dotted name
such as "math.sqrt", a student's definition, plain data (`DATA`), or something unknown.

Where the source cannot tell, a use is *possible* but not *certain*. `forbid` counts only certain
uses and `must_use` counts both kinds, so a doubt never costs a student points.
"""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Collection, Iterator

from grader.worker.analysis.local_imports import is_library
from grader.worker.analysis.meanings import DATA, Meanings
from grader.worker.analysis.reach import Reach
from grader.worker.analysis.scopes import COMPREHENSIONS, LOOPS
from grader.worker.analysis.simplifier import literal_text

_CONSTRUCTS: dict[str, tuple[type, ...]] = {
    "for": (ast.For, ast.AsyncFor),
    "while": (ast.While,),
    "comprehension": COMPREHENSIONS,
    "loops": LOOPS,
    "lambda": (ast.Lambda,),
    "class": (ast.ClassDef,),
    "global": (ast.Global,),
    "try": (ast.Try, getattr(ast, "TryStar", ast.Try)),
    "yield": (ast.Yield, ast.YieldFrom),
    "break": (ast.Break,),
    "continue": (ast.Continue,),
    "slicing": (ast.Slice,),
}


def certain_uses(
    reach: Reach, made: set[ast.AST], files: Collection[str]
) -> set[tuple[str, int, str]]:
    """The file, the line and the rule of each use.

    `made` has the classes that checks may make instances of. `files` has the paths of the
    submitted and provided modules.
    """
    meanings, classes = reach.meanings, made | reach.units
    found = [
        (node, rule) for node in reach.nodes for rule in _rules(node, meanings, classes, files)
    ]
    found += [(node, "recursion") for node in reach.recursive_calls()]
    return {(meanings.scopes.file[node], getattr(node, "lineno", 1), rule) for node, rule in found}


def possible_uses(reach: Reach, files: Collection[str]) -> set[str]:
    """The rules that the code may come under."""
    rules = {rule for _, _, rule in certain_uses(reach, set(), files)}
    rules |= {f".{node.attr}" for node in reach.nodes if isinstance(node, ast.Attribute)}
    return rules | {"recursion"} if reach.may_recurse() else rules


def _rules(
    node: ast.AST, meanings: Meanings, classes: set[ast.AST], files: Collection[str]
) -> Iterator[str]:
    """The rules that one node certainly comes under."""
    yield from (rule for rule, kinds in _CONSTRUCTS.items() if isinstance(node, kinds))
    if not isinstance(node, ast.Call) and not isinstance(getattr(node, "ctx", None), ast.Load):
        return
    if isinstance(node, ast.Attribute) and _is_foreign_method(node, meanings, classes):
        yield f".{node.attr}"
    if isinstance(node, ast.Call) and "operator.methodcaller" in meanings.of(node.func):
        yield from (f".{literal_text(argument)}" for argument in node.args[:1])
    # After `from math import *`, `len` has the meaning "math.len" too, but is no use of `math`.
    is_builtin = hasattr(builtins, getattr(node, "id", ""))
    for name in (meaning for meaning in meanings.of(node) if isinstance(meaning, str)):
        yield name
        parts = name.split(".")
        if parts[0] in meanings.imported and not is_builtin and is_library(name, files):
            # `os.path.join` comes under "import os", "import os.path" and "import os.path.join".
            yield from (f"import {'.'.join(parts[: last + 1])}" for last in range(len(parts)))
            yield "import"


def _is_foreign_method(node: ast.Attribute, meanings: Meanings, classes: set[ast.AST]) -> bool:
    """Whether an attribute is certainly a method that the student didn't write.

    Of the student's classes, only `classes` can have instances.
    """
    scopes, owners = meanings.scopes, meanings.of(node.value)
    is_called = getattr(scopes.parent[node], "func", None) is node
    # A field is an attribute that the student's code assigns somewhere, as in `self.count = 0`.
    is_field = node.attr in scopes.fields
    is_standard = all(owner == "os.path" or owner in sys.stdlib_module_names for owner in owners)
    if meanings.sources(node) or (owners and is_standard):  # `itertools.count` is not `.count`
        return False
    # The object is plain data or a library's, so the method cannot be the student's.
    if owners and all(owner in DATA or isinstance(owner, str) for owner in owners):
        return is_called or not is_field
    if not is_called or (is_field and meanings.of(node) != DATA):
        return False
    # The object is unknown. The method is foreign only if no class in use defines that name.
    namesakes = meanings.methods(node.value, node.attr)
    return classes.isdisjoint(scopes.scope[method] for method in namesakes)
