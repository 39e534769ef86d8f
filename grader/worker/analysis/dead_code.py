"""Removes the code that, by its text alone, can never run or does nothing."""

from __future__ import annotations

import ast

_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


class DeadCodeRemover(ast.NodeTransformer):
    """Drops what follows a jump, the untaken side of a constant test, and idle statements."""

    def visit(self, node: ast.AST) -> ast.AST:
        """The node without its dead parts."""
        self.generic_visit(node)
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if isinstance(block, list) and block:
                block[:] = _live_statements(block)
        match node:
            case ast.IfExp(ast.Constant(value), body, orelse):
                return body if value else orelse
            case ast.BoolOp(operator, [ast.Constant(value) as first, *_]):
                if bool(value) == isinstance(operator, ast.Or):
                    return first
        return node


def _live_statements(block: list[ast.stmt]) -> list[ast.stmt]:
    live: list[ast.stmt] = []
    for statement in block:
        match statement:
            case ast.If(ast.Constant(value), body, orelse):
                live += body if value else orelse
            case ast.While(ast.Constant(value), _, orelse) if not value:
                live += orelse
            case ast.For(iter=ast.List([]) | ast.Tuple([]), orelse=orelse):
                live += orelse
            case ast.Expr(ast.Name() | ast.Lambda()):
                pass
            case _:
                live.append(statement)
        if live and isinstance(live[-1], _JUMPS):
            break
    return live
