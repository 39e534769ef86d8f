"""Finds the checks of a converted notebook that give points for no work, for `grader new --from`.

A *question* is the checks that are tied to one cell. A single case such as `negate(True)` is
rightly passed by `return False`, so a constant counts only if it passes its whole question.
"""

from __future__ import annotations

import ast

from grader.model.records import Files
from grader.runtime.checks.common.rewriting import rewritten
from grader.runtime.engine import Grader
from grader.runtime.submission import Submission, arrange


def unearned_checks(grader: Grader) -> dict[str, str]:
    """Maps the name of each such check to a description of the hollow answer that passes it."""
    suite = grader.suite
    cell_of = {check.name: check.cell for check in suite.checks if check.points}

    def failed(submission: Submission, names: set[str]) -> set[str]:
        result = grader.grade(submission, only=names).without_fault()
        return {outcome.check for outcome in result.outcomes if not outcome.passed}

    def failed_with(body: str, names: set[str]) -> set[str]:
        files = _with_bodies(suite.reference, suite.starter_cells, suite.provided, body)
        return failed(Submission(files), names) if names and files else set()

    needing_work = failed(arrange(suite.starter, suite), set(cell_of))
    found = dict.fromkeys(cell_of.keys() - needing_work, "the starter")
    # Only the checks that call a function of the student's can be passed by a constant.
    calling = failed_with("raise RuntimeError", needing_work)
    found |= dict.fromkeys(calling - failed_with("pass", calling), "an empty body")
    for value in (True, False):
        strict = {cell_of[name] for name in failed_with(f"return {value}", calling)}
        lax = [name for name in calling if cell_of[name] not in strict]
        found = dict.fromkeys(lax, f"code that always answers {value}") | found
    return found


def _with_bodies(reference: Files, starter: Files, provided: Files, body: str) -> Files:
    """The reference with this body in each function that students write. Empty if there is none."""
    rewriters = {
        name: _Hollowing(starter.get(name, b""), body)
        for name in reference
        if name.endswith(".py") and name not in provided
    }
    files = {name: rewritten(reference[name], [each], "") for name, each in rewriters.items()}
    return reference | files if any(each.has_changed for each in rewriters.values()) else {}


class _Hollowing(ast.NodeTransformer):
    """Replaces the body of each function that the starter doesn't have as it is."""

    def __init__(self, starter: bytes, body: str) -> None:
        nodes = ast.walk(ast.parse(starter))
        self._given = {ast.unparse(node) for node in nodes if isinstance(node, ast.FunctionDef)}
        self._body = body
        self.has_changed = False

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if ast.unparse(node) not in self._given:
            node.body = ast.parse(self._body).body
            self.has_changed = True
        return node
