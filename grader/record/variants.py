"""Makes variants of the reference: copies that are just as right, but differ in an accident.

An *accident* is a detail in which right solutions may differ, such as the order of a set. If a
variant's answer differs from the reference's, the answer depends on that accident. `accidents.py`,
`rounding.py` and other recorders run variants to find such answers.

A variant is the reference's source, rewritten to call `grader.worker.variants.perturbed`. For
example, `a * b` becomes `_perturbed.nudged(a * b)`. The accidents are named as follows:

- "chance", "clock": other random numbers, and another date and time.
- "order": sets and folders are listed in another order, and `hash` gives other numbers.
- "same clock", "same order": the same machinery with no change, as a control.
- "rounding": each float result is *nudged*, which means changed in its last place.
- "exact": arithmetic gives the float nearest to the exact result.
- "ties": a value halfway between two roundings, as in `round(2.5)`, is pushed to one side.
- "no floats": a probe, used together with "ties" and "exact". It ends the job at the first float
  that is computed or rounded, so a job that finishes shows that rounding plays no part.
- "unrounded": `round` does nothing. This variant alone is meant to be wrong.
- "choice": of equally good candidates, the last is taken instead of the first.
"""

from __future__ import annotations

import ast
import functools
import math
import re
from collections.abc import Callable
from dataclasses import replace

from grader.model.records import Files
from grader.runtime.checks.common.rewriting import call_of, called_name, rewritten
from grader.runtime.session.session import Session

# Calls are recognised by name only. These may return a set, or loop over an argument.
_SET_METHODS = {"union", "intersection", "difference", "symmetric_difference", "copy"}
_ITERATING = {"list", "tuple", "iter", "enumerate", "zip", "map", "join", "min", "max", "sorted"}
# Functions that add up many terms, each of which is nudged.
_SUMS = {"sum", "fsum", "mean", "fmean", "variance", "pvariance", "stdev", "pstdev", "average"}
# Functions that mix an array's items. Their results are *blurred*: nudged by an amount that depends
# on the largest item.
_MIXING = {
    *("std", "var", "sem", "skew", "kurt", "nansum", "nanmean", "nanstd", "nanvar", "cumsum"),
    *("cov", "corr", "corrcoef", "corrwith", "dot", "vdot", "inner", "matmul", "einsum", "cross"),
    *("inv", "pinv", "solve", "lstsq", "det", "trace", "norm", "matrix_power", "expm", "cholesky"),
    *("qr", "svd", "eig", "eigh", "eigvals", "eigvalsh", "fft", "ifft", "rfft", "irfft", "fft2"),
    *("ifft2", "convolve", "correlate", "polyfit", "polyval", "roots", "interp", "interpolate"),
    *("gradient", "trapezoid", "linspace", "arange", "quantile", "percentile", "median", "zscore"),
    *("agg", "aggregate", "transform", "fit_transform", "predict", "describe", "pivot_table"),
    *("diff", "pct_change", "add", "sub", "subtract", *_SUMS),
}
"""Most of these are functions of NumPy, pandas and the like."""
# Functions whose result may have a rounding error.
_INEXACT = {*_SUMS, "deg2rad", "rad2deg", *dir(math)} - {"fabs", "copysign", "nextafter"}
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)
WITH_OR_WITHOUT_EQUAL: dict[type, type[ast.cmpop]] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
}
# A format that rounds, such as `.2f` or `.1%`.
_DECIMAL_PLACES = re.compile(r"\.\d+[f%]")
# Signs that source may compute floats: a single `/`, a float literal, or one of these names.
_MAKES_FLOATS = re.compile(rb"(?<!/)/(?!/)|\d\.\d|\de-\d|\b(float|math|numpy|pandas|statistics)\b")
_TURN = "_perturbed_turn"  # stands for the turn's number, so that all turns share one rewriting
_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv"},
    **{ast.Pow: "pow", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
}


def nudged_variants(reference: Session) -> list[Session]:
    """References whose float arithmetic is off in the last place, as another formula's would be."""
    return [variant(reference, ["rounding"], turn) for turn in range(2)]


def deciding_variants(
    reference: Session, has_float_inputs: bool, gets_through: Callable[[Session], bool]
) -> list[Session]:
    """References that are just as right, and that differ only where rounding decides an answer.

    One computes as exact arithmetic would. Three round ties down, up, and each way in turn. All
    four are needless if a variant that stops at the first float `gets_through` the check.
    """
    sources = [data for name, data in reference.submission.files.items() if name.endswith(".py")]
    if not (has_float_inputs or any(map(_MAKES_FLOATS.search, sources))):
        return []
    exact = variant(reference, ["exact"], 0)
    if not any(map(_rounds, sources)):
        return [exact]
    if gets_through(variant(reference, ["ties", "exact", "no floats"], 0)):
        return []
    return [exact, *(variant(reference, ["ties"], turn) for turn in range(3))]


def variant(reference: Session, accidents: list[str], turn: int = 0) -> Session:
    """The reference with these accidents changed. Each `turn` changes them in another way."""
    files = {
        name: _perturbed(data, tuple(accidents)).replace(_TURN.encode(), b"%d" % turn, 1)
        if name.endswith(".py")
        else data
        for name, data in reference.submission.files.items()
    }
    return with_files(reference, files)


def with_files(reference: Session, files: Files) -> Session:
    """A session like the reference's, with these files in the place of its own."""
    return reference.for_submission(replace(reference.submission, files=files))


@functools.cache
def _perturbed(source: bytes, accidents: tuple[str, ...]) -> bytes:
    """A module's source, rewritten for these accidents, with setup code at its top."""
    rewriters = {
        "order": _Reordering(),
        "same order": _Reordering(),
        "rounding": _Nudging(),
        "exact": _Exact(),
        "ties": _TieBreaking(),
        "choice": _ChoosingLast(),
    }
    prelude = "import grader.worker.variants.perturbed as _perturbed"
    prelude += f"\n_perturbed.apply({list(accidents)}, {_TURN})"
    if {"order", "same order"}.intersection(accidents):
        prelude += "\nset = _perturbed.Set; frozenset = _perturbed.FrozenSet"
    if "unrounded" in accidents:
        prelude += "\nround = lambda number, ndigits=None: number"
    if "order" in accidents:
        prelude += "\nhash = _perturbed.rehashed"
    return rewritten(source, [rewriters[name] for name in accidents if name in rewriters], prelude)


@functools.cache
def _rounds(source: bytes) -> bool:
    """Whether the source rounds anything, which is so if `_TieBreaking` changes it."""
    return rewritten(source, [_TieBreaking()], "") != rewritten(source, [], "")


class _Wrapping(ast.NodeTransformer):
    """Wraps expressions in calls, except in the patterns of `match`, which can hold no call."""

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node


class _Reordering(_Wrapping):
    """Wraps each expression that may make a set or loop over a set, to change the set's order."""

    def visit_Set(self, node: ast.expr) -> ast.AST:
        self.generic_visit(node)
        return call_of("_perturbed.reordered", node)

    visit_SetComp = visit_Set

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        # `&`, `|`, `^` and `-` make a set if their operands are sets, which is known only at run
        # time.
        is_of_sets = isinstance(node.op, ast.BitAnd | ast.BitOr | ast.BitXor | ast.Sub)
        return self.visit_Set(node) if is_of_sets else self.generic_visit(node)

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = call_of("_perturbed.reordered", node.iter)
        return node

    visit_comprehension = visit_For

    def visit_Call(self, node: ast.Call) -> ast.AST:
        # The variant has its own set classes, so keep `type(x) is set` working.
        if ast.unparse(node.func) == "type" and len(node.args) == 1:
            self.generic_visit(node)
            return call_of("_perturbed.stand_in_for", node)
        # A bare `join(x)` is the reference's own function, which may change x and so needs x
        # itself.
        is_own_join = ast.unparse(node.func) == "join"
        if called_name(node) in _ITERATING and not is_own_join:
            node.args = [_wrapped("reordered", argument) for argument in node.args]
        is_of_sets = called_name(node) in _SET_METHODS
        return self.visit_Set(node) if is_of_sets else self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        # A `__hash__` method must agree with Python's own hashes, so give it the real `hash`.
        if node.name == "__hash__":
            node.body.insert(0, ast.parse("from builtins import hash").body[0])
        return self.generic_visit(node)


class _Nudging(_Wrapping):
    """Wraps each expression that may round a float."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.MatMult):
            return call_of("_perturbed.blurred", node)
        return call_of("_perturbed.nudged", node) if isinstance(node.op, _ARITHMETIC) else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        # `x += y` is followed by `x = nudged(x)`, unless evaluating x again would repeat a call.
        can_repeat = not any(isinstance(part, ast.Call) for part in ast.walk(node.target))
        if not (isinstance(node.op, _ARITHMETIC) and can_repeat):
            return node
        name = ast.unparse(node.target)
        return [node, *ast.parse(f"{name} = _perturbed.nudged({name})").body]

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = called_name(node)
        # An argument that was worked out is nudged already, and a second nudge could undo that.
        if name in _INEXACT and node.args and called_name(node.args[0]) != "nudged":
            node.args[0] = _wrapped("nudged_terms" if name in _SUMS else "nudged", node.args[0])
        if name in _MIXING:
            if isinstance(node.func, ast.Attribute) and called_name(node.func.value) != "nudged":
                node.func.value = _wrapped("nudged", node.func.value)  # as in `x.mean()`
            return call_of("_perturbed.blurred", node)
        return call_of("_perturbed.nudged", node) if name in _INEXACT else node


class _Exact(_Wrapping):
    """Has each operation give the float that is nearest to what exact arithmetic would give."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        name = _OPERATORS.get(type(node.op))
        return (
            call_of("_perturbed.exactly", ast.Constant(name), node.left, node.right)
            if name
            else node
        )

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        name = _OPERATORS.get(type(node.op))
        if not name or any(isinstance(part, ast.Call) for part in ast.walk(node.target)):
            return node
        value = call_of("_perturbed.exactly", ast.Constant(f"i{name}"), node.target, node.value)
        return ast.Assign([node.target], value)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return call_of("_perturbed.cleaned", node) if called_name(node) in _INEXACT else node


class _TieBreaking(ast.NodeTransformer):
    """Wraps each value that is rounded, or formatted with a number of decimal places."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("round"), [value, *_]):
                node.args[0] = _off_the_tie(value)
            case ast.Call(ast.Attribute(value, "round" | "around" | "rint"), _):
                # One of the two is the array, as in `x.round(2)` and `np.round(x, 2)`.
                node.func = ast.Attribute(_off_the_tie(value), called_name(node), ast.Load())
                node.args[:1] = map(_off_the_tie, node.args[:1])
            case ast.Call(ast.Name("format"), [value, form]) if _has_places(form):
                node.args[0] = _off_the_tie(value)
            case ast.Call(ast.Attribute(form, "format"), values) if _has_places(form):
                node.args = list(map(_off_the_tie, values))
        return node

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        self.generic_visit(node)
        if node.format_spec and _has_places(node.format_spec):
            node.value = _off_the_tie(node.value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Mod) and _has_places(node.left):
            if isinstance(node.right, ast.Tuple):
                node.right.elts = list(map(_off_the_tie, node.right.elts))
            else:
                node.right = _off_the_tie(node.right)
        return node


class _ChoosingLast(ast.NodeTransformer):
    """Makes code pick the last of equally good candidates instead of the first.

    `min` and `max` with a `key` get their items backwards. In `if len(new) < len(best): best =
    new`, `<` and `<=` are swapped, and likewise `>` and `>=`.
    """

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if called_name(node) in ("min", "max") and any(k.arg == "key" for k in node.keywords):
            is_one_iterable = len(node.args) == 1
            backwards = call_of("_perturbed.distinct_backwards", *node.args)
            node.args = [backwards] if is_one_iterable else node.args[::-1]
        return node

    def visit_If(self, node: ast.If) -> ast.AST:
        self.generic_visit(node)
        assigned = {ast.unparse(t) for line in node.body for t in getattr(line, "targets", ())}
        for part in ast.walk(node.test):
            match part:
                case ast.Compare(left, [sign], [right]) if type(sign) in WITH_OR_WITHOUT_EQUAL:
                    measured = {ast.unparse(side) for side in (left, right)}
                    if any(f"len({name})" in measured for name in assigned):
                        part.ops = [WITH_OR_WITHOUT_EQUAL[type(sign)]()]
        return node


def _has_places(form: ast.expr) -> bool:
    """Whether the node is a format string with a number of decimal places."""
    is_text = isinstance(form, ast.Constant | ast.JoinedStr)
    return is_text and bool(_DECIMAL_PLACES.search(ast.unparse(form)))


def _off_the_tie(value: ast.expr) -> ast.expr:
    return _wrapped("off_the_tie", value)


def _wrapped(function: str, value: ast.expr) -> ast.expr:
    """The node for `_perturbed.function(value)`. A `*args` can't be wrapped, and stays as it is."""
    return value if isinstance(value, ast.Starred) else call_of(f"_perturbed.{function}", value)
