"""Finds the checks whose result a change to the reference may alter, so that only those are run.

Most known-wrong solutions differ from the reference in the body of one function. A check that never
calls that function runs the same code as for the reference, which has passed.
"""

from __future__ import annotations

import ast

from grader.model.records import Files
from grader.runtime.checks.student_tests.check import StudentProperty
from grader.runtime.checks.trials.check import TrialCheck
from grader.runtime.suite import Suite
from grader.staff.verify.coverage import CoverageByCheck


def affected_checks(suite: Suite, files: Files, coverage: CoverageByCheck) -> set[str] | None:
    """The names of the checks to run on these files. None means all checks."""
    # These two kinds only call the code. Another kind, such as `style`, may read its source.
    names = {c.name for c in suite.checks if not isinstance(c, TrialCheck | StudentProperty)}
    for file in files.keys() | suite.reference.keys():
        old, new = suite.reference.get(file, b""), files.get(file, b"")
        if old == new:
            continue
        # Coverage leaves out the statements that have a pragma.
        if not file.endswith(".py") or b"pragma" in old or not (bodies := _changed(old, new)):
            return None
        for body in bodies:
            start, end = (file, body[0].lineno, body[0].col_offset), body[-1].end_lineno or 0
            callers = {
                name
                for name, reached in coverage.items()
                if any(start <= location < (file, end + 1, 0) for location in reached)
            }
            # A generator function can be called without running any of its statements.
            if not callers or "Yield" in ast.dump(ast.Module(body, [])):
                return None
            names |= callers
    # A gate that fails takes the later checks with it.
    return None if any(check.gate and check.name in names for check in suite.checks) else names


def _changed(old: bytes, new: bytes) -> list[list[ast.stmt]]:
    """The old body of each function or method that differs. Empty if anything else differs."""
    try:
        (outline, bodies), (new_outline, new_bodies) = _taken_apart(old), _taken_apart(new)
    except (SyntaxError, ValueError):
        return []
    pairs = zip(bodies, new_bodies, strict=True) if outline == new_outline else ()
    return [body for (body, text), (_, new_text) in pairs if text != new_text]


def _taken_apart(source: bytes) -> tuple[str, list[tuple[list[ast.stmt], list[bytes]]]]:
    """A module with only the docstrings left of its functions, and each one's body and lines."""
    module, lines, bodies = ast.parse(source), source.splitlines(), []
    for top in module.body:
        for node in top.body if isinstance(top, ast.ClassDef) else [top]:
            if isinstance(node, ast.FunctionDef):
                bodies.append((node.body, lines[node.lineno - 1 : node.end_lineno]))
                node.body = node.body[: ast.get_docstring(node) is not None]
    return ast.dump(module), bodies
