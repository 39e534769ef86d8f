"""Recognises `if __name__ == "__main__":`, on either side of the wall."""

from __future__ import annotations

import ast

_TESTS = ("__name__ == '__main__'", "'__main__' == __name__")


def is_main_guard(statement: ast.AST) -> bool:
    """Whether a statement is an `if` whose body runs only when its file is the program."""
    if not isinstance(statement, ast.If):
        return False
    is_conjunction = isinstance(statement.test, ast.BoolOp) and type(statement.test.op) is ast.And
    conditions = ast.iter_child_nodes(statement.test) if is_conjunction else [statement.test]
    return any(ast.unparse(condition) in _TESTS for condition in conditions)
