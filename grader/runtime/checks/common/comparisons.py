"""Stops a student's object from deciding a comparison in staff's code with its own `__eq__`.

An object that claims to equal everything would pass `evens(5) == {0, 2}`. There are two defences,
both for comparisons where the reference had only *plain data* (numbers, strings, lists...):

- A *split*, where the whole expression compares one student value with fixed values. Only
`evens(5)` runs in the sandbox, and the grader does the comparing.
- *Guarding*, for any other comparison in a check or in drivers.py. The source is rewritten to call
`grader.worker.run.comparing`, with a *place*: a label that identifies the comparison.

Building surveys the reference to learn which places had only plain data. Running a trial then uses
the rewritten source.
"""

from __future__ import annotations

import ast
import builtins
import functools
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from grader.model.materials import Materials
from grader.model.records import Files, stored
from grader.runtime.checks.common.expressions import compiled, expression_names
from grader.runtime.checks.common.rewriting import call_of, rewritten
from grader.runtime.session.session import Session
from grader.wire.protocol import DRIVERS

_MAY_RAISE = (ast.Call, ast.Subscript, ast.Attribute, ast.Div, ast.FloorDiv, ast.Mod)
_IN_DRIVERS = "drivers"  # starts the name of each place there
_PRELUDE = "from grader.worker.run.comparing import compare as _grader_compare"


@stored("split comparison")
@dataclass(frozen=True)
class Split:
    """A comparison in two parts: `asked` runs in the sandbox, and `rest` in the grader.

    For `evens(n) == []`, `asked` is `evens(n)` and `rest` is `_asked == []`.
    """

    asked: str
    rest: str  # an expression of the given names and `_asked`

    def outcome(self, asked: Any, given: dict[str, Any]) -> Any:
        """The comparison's value, given that of the student's side. None if it raises."""
        try:
            return eval(compiled(self.rest), {**given, "_asked": asked})
        except Exception:  # the student's value is of a type that can't be compared so
            return None

    def explained(self, asked: Any) -> str:
        """A sentence that says what the student's side was."""
        from grader.runtime.compare.display import display

        return f"The value of `{self.asked}` is {display(asked, 200)}."


def split(source: str, given: Collection[str], materials: Materials) -> Split | None:
    """Splits the source if it is a comparison in which exactly one side needs the sandbox.

    The other sides must be *fixed*: made only of given names, literals and builtins.
    """

    defined = materials.required_names | materials.staff_names.keys()

    def is_fixed(side: ast.expr) -> bool:
        names = expression_names(ast.unparse(side), given)
        return all(hasattr(builtins, name) and name not in defined for name in names)

    match ast.parse(source.strip()).body:
        case [ast.Expr(ast.Compare(left, operators, others) as comparison)]:
            sides = [left, *others]
            asked = [side for side in sides if not is_fixed(side)]
            if len(asked) == 1 and _are_known(operators):
                sides[sides.index(asked[0])] = ast.Name("_asked")
                comparison.left, *comparison.comparators = sides
                return Split(ast.unparse(asked[0]), ast.unparse(comparison))
    return None


def guarded_text(source: str, label: str) -> str:
    """An expression or a transcript's line, with its comparisons rewritten."""
    guarding = _Guarding(label)
    tree = guarding.visit(ast.parse(source))
    if not guarding.count:
        return source
    statements = [ast.unparse(statement) for statement in tree.body]
    has_a_block = any("\n" in statement for statement in statements)
    return ("\n" if has_a_block else "; ").join(statements)  # the prompt takes only one line


def guarded_files(session: Session, names: Collection[str]) -> Files:
    """The files of a job that needs these names, with the drivers' comparisons rewritten."""
    files, drivers = session.files_for(names), f"{DRIVERS}.py"
    return {**files, drivers: _guarded_module(files[drivers])} if drivers in files else files


def plain_places(surveys: Iterable[dict[str, bool] | None]) -> list[str]:
    """The comparisons at which the reference had only plain data, in every one of its replies."""
    found = [pair for survey in surveys for pair in (survey or {}).items()]
    return sorted({place for place, _ in found} - {place for place, plain in found if not plain})


def compares_plain_data(surveys: Iterable[dict[str, bool] | None]) -> bool:
    """Whether the check's own comparisons, unlike a driver's, met nothing but plain data."""
    found = (pair for survey in surveys for pair in (survey or {}).items())
    return all(plain for place, plain in found if not place.startswith(_IN_DRIVERS))


@functools.cache
def _guarded_module(source: bytes) -> bytes:
    return rewritten(source, [_Guarding(_IN_DRIVERS)], _PRELUDE)


def _are_known(operators: list[ast.cmpop]) -> bool:
    return not any(isinstance(operator, ast.Is | ast.IsNot) for operator in operators)


class _Guarding(ast.NodeTransformer):
    """Rewrites `a < b` as `_grader_compare("label 1", ("Lt",), a, b)`, numbering the places."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.count = 0

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        # A chain such as `0 < n < 1 / n` stops at its first false link, but a call evaluates every
        # argument. So leave a chain alone if a part that it might skip could raise.
        may_be_skipped = (inner for later in node.comparators[1:] for inner in ast.walk(later))
        if not _are_known(node.ops) or any(isinstance(part, _MAY_RAISE) for part in may_be_skipped):
            return node
        self.count += 1
        place = ast.Constant(f"{self.label} {self.count}")
        operators = ast.Tuple([ast.Constant(type(each).__name__) for each in node.ops], ast.Load())
        return call_of("_grader_compare", place, operators, node.left, *node.comparators)
