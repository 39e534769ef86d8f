"""Rewrites a syntax tree so that it shows what would run."""

from __future__ import annotations

import ast
import contextlib

_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


class Simplifier(ast.NodeTransformer):
    """Drops dead code, and turns `getattr(x, "sort")` and `eval("sorted(x)")` into plain code."""

    def visit(self, node: ast.AST) -> ast.AST:
        """The node, simplified."""
        self.generic_visit(node)
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                block[:] = _live_statements(block)
        match node:
            case ast.IfExp(ast.Constant(value), body, orelse):
                return body if value else orelse
            case ast.BoolOp(operator, [ast.Constant(value) as first, *_]):
                return first if bool(value) == isinstance(operator, ast.Or) else node
            case ast.Call(
                ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]
            ) | ast.Subscript(ast.Name("__builtins__") as owner, ast.Constant(str(name))):
                return ast.copy_location(ast.Attribute(owner, name, ast.Load()), node)
            case ast.Call(ast.Name("eval" | "exec"), [source, *_]) | ast.Call(
                ast.Attribute(_, "run_line_magic" | "run_cell_magic"), [*_, source]
            ):
                with contextlib.suppress(SyntaxError, ValueError):
                    code = ast.parse(literal_text(source).strip())
                    node.args += ast.increment_lineno(code, node.lineno - 1).body  # type: ignore[arg-type]
        return node


def literal_text(node: ast.AST) -> str:
    """The text of a string literal, with `_` for each field of an f-string."""
    if isinstance(node, ast.JoinedStr):
        return "".join(literal_text(part) or "_" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _live_statements(block: list[ast.stmt]) -> list[ast.stmt]:
    """A block without what follows a jump, what a constant test rules out, and idle statements."""
    live: list[ast.stmt] = []
    for statement in block:
        match statement:
            case ast.If(ast.Constant(value), body, orelse):
                live += body if value else orelse
            case (
                ast.While(ast.Constant(False | 0), orelse=orelse)
                | ast.For(iter=ast.List([]) | ast.Tuple([]), orelse=orelse)
            ):
                live += orelse
            case _ if not _is_idle(statement):
                live.append(statement)
        if live and isinstance(live[-1], _JUMPS):
            break
    return live


def _is_idle(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Name | ast.Lambda)
