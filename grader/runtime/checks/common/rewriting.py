"""Helpers for rewriting the syntax tree of staff's source before it runs in the sandbox.

`comparisons.py` and `record/variants.py` use them to route operations through the worker's
functions, as when `a * b` becomes `_perturbed.nudged(a * b)`.
"""

from __future__ import annotations

import ast


def rewritten(source: bytes, rewriters: list[ast.NodeTransformer], prelude: str) -> bytes:
    """The module's source after each rewriter has run, with the code `prelude` added at the top."""
    module = ast.parse(source)
    for rewriter in rewriters:
        module = rewriter.visit(module)
    # The docstring and any `from __future__` imports must stay ahead of the prelude.
    start = 0 if ast.get_docstring(module) is None else 1
    start += sum(getattr(statement, "module", "") == "__future__" for statement in module.body)
    module.body[start:start] = ast.parse(prelude).body
    return ast.unparse(ast.fix_missing_locations(module)).encode()


def call_of(function: str, *arguments: ast.expr) -> ast.Call:
    """The node for `function(*arguments)`. The function's name may be dotted."""
    return ast.Call(ast.parse(function, mode="eval").body, list(arguments), [])


def called_name(node: ast.AST) -> str:
    """The last name of what a call calls, as `sqrt` of `math.sqrt(2)`. Empty for other nodes."""
    match node:
        case ast.Call(ast.Name(name)) | ast.Call(ast.Attribute(_, name)):
            return name
    return ""
