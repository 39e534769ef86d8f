"""Tests a condition, which is an expression of staff's under `holds`, and says why it is false.

The judges of trials and programs call `breach`, outside the sandbox. If the condition is `result >
0 and len(items) == 3`, the failure names the false clause and shows its values, as in "len(items)
is 2". A *predicate* is a function of staff's that a condition calls.
"""

from __future__ import annotations

import ast
import functools
import os
import traceback
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from types import CodeType
from typing import Any

from grader.model.errors import Fault
from grader.model.results import Failure
from grader.runtime.checks.common.conditions import conjuncts
from grader.runtime.checks.common.expressions import compiled, expression_names, parse
from grader.runtime.compare.display import display
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.session import Session
from grader.runtime.session.staff_code import TRUSTED_FILES
from grader.worker import chance


@dataclass(frozen=True)
class _Clause:
    """One of the parts that `and` joins. If it is false, its `operands`' values are shown."""

    text: str
    code: CodeType
    operands: list[str]
    names: list[str]


def _true_on_return(procedure: Callable[..., object]) -> Callable[..., bool]:
    """Wraps a predicate that judges by `assert`, so that returning None counts as true."""
    return lambda *arguments, **keywords: procedure(*arguments, **keywords) is None


def staff_scope(session: Session, origins: dict[str, str]) -> dict[str, Any]:
    """The value of each name that conditions take from the staff's modules."""
    try:
        return session.staff.scope(origins)
    except Exception as error:
        raise Fault(f"The assignment's own code can't be imported: {error!r}") from error


def breach(
    holds: str,
    scope: dict[str, Any],
    asserting: Collection[str],
    identity: str,
    reference_scope: Callable[[], dict[str, Any]] | None = None,
) -> Failure | None:
    """The failure if the condition `holds` is false with the variables in `scope`, or else None.

    `asserting` names the predicates that judge by `assert`. `identity` seeds any random numbers.

    A condition that raises is tested again on the reference's values, from `reference_scope`. If it
    raises there too, the student's value is not the cause, and that is a Fault.
    """
    with chance.seeded(identity):
        failure = _breach(holds, scope, asserting)
    if failure and failure.kind == "untestable" and reference_scope:
        again = breach(holds, reference_scope(), asserting, identity)
        if again and again.kind == "untestable":
            cause = f"`{holds.strip()}` can't be tested here, of the reference too."
            raise Fault(f"{cause} {again.detail}")
    return failure


def _breach(holds: str, scope: dict[str, Any], asserting: Collection[str]) -> Failure | None:
    scope = scope | {n: _true_on_return(scope[n]) for n in asserting if callable(scope.get(n))}
    for clause in _clauses(holds):
        untrue = Failure(
            f"This should be true, but isn't: {clause.text}", kind="untrue", names=clause.names
        )
        try:
            if eval(clause.code, scope):
                continue
            sides = [f"{text} is {display(eval(text, scope), 200)}" for text in clause.operands]
            detail = "\n".join(sides)
        except (Exception, SystemExit) as error:
            if isinstance(error, AssertionError) and str(error):
                return Failure(strip_addresses(error, 3000))
            if isinstance(error, AssertionError):
                return untrue
            name = type(error).__name__
            detail = f"Testing it raised {name}: {strip_addresses(error, 300)}"
            if _is_missing_from_assignment(error):
                raise Fault(f"The condition `{clause.text}` can't be tested. {detail}") from error
            return replace(untrue, detail=detail, kind="untestable")
        return replace(untrue, detail=detail)
    return None


def _is_missing_from_assignment(error: BaseException) -> bool:
    """Whether a predicate lacks a module, or a data file from the assignment's own folder."""
    if isinstance(error, OSError) and isinstance(error.filename, str):
        frames = traceback.extract_tb(error.__traceback__)
        beside = [os.path.dirname(f.filename) for f in frames if f.filename.endswith(TRUSTED_FILES)]
        return error.filename.startswith(tuple(beside))
    return isinstance(error, ImportError)


@functools.cache
def _clauses(holds: str) -> list[_Clause]:
    """`a and b` is judged as `a` and then `b`, so that a report can say which."""
    clauses = []
    for node in conjuncts(parse(holds)):
        sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
        operands = [ast.unparse(side) for side in sides if not isinstance(side, ast.Constant)]
        text = ast.unparse(node)
        # The report shows the result anyway.
        shown = [operand for operand in operands if operand != "result"]
        clauses.append(_Clause(text, compiled(text), shown, expression_names(text)))
    return clauses
