"""Explains the usual mistakes with a check's inputs: in strategies, and in the names of values.

A *strategy* describes how Hypothesis generates values. Newcomers write Python's own name for the
type, as in `list(integers())`, or compute with a strategy as if it were one of its values. This
module is asked only after an expression has failed, so it never refuses a working strategy.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from hypothesis import strategies as st

from grader.model.errors import Mistake, did_you_mean, nearest
from grader.runtime.checks.base import Check
from grader.runtime.checks.common.expressions import expression_names, parse
from grader.runtime.suite import Suite

AS_A_VALUE = (
    "Give the strategy a name of its own under `given`, such as `n: integers(0, 9)`, and use that "
    "name wherever you need the value."
)
# An example of each strategy, with the names that people write for it by mistake.
_MISTAKEN_NAMES = {
    "lists(integers(), min_size=1, max_size=10)": "list List array",
    "sets(integers(), max_size=10)": "set Set",
    "frozensets(integers(), max_size=10)": "frozenset",
    "tuples(integers(), text())": "tuple Tuple",
    "dictionaries(text(), integers(), max_size=10)": "dict Dict dicts dictionary",
    "integers(0, 100)": "int ints integer range randint randrange",
    "floats(0, 100)": "float uniform random",
    'text("abc", min_size=1, max_size=10)': "str string strings",
    "booleans()": "bool boolean",
    "binary(max_size=10)": "bytes",
    'sampled_from(["a", "b"])': "choice",
}
_EXAMPLES = {name: example for example, names in _MISTAKEN_NAMES.items() for name in names.split()}
# The strategies whose leading arguments are strategies too.
_CONTAINERS = ("lists", "sets", "frozensets", "tuples", "dictionaries", "one_of")


def explain_strategy(text: str, error: BaseException) -> Mistake:
    """The mistake to report when evaluating a strategy, or drawing from it, raises `error`."""
    tree = parse(text)
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    for node in _names_for_strategies(tree):
        written, name = ast.unparse(node), _last_name(node)
        if example := _EXAMPLES.get(name):
            return Mistake(
                f"`{written}` is not a strategy, so it can't generate inputs.",
                f"Did you mean `{example.partition('(')[0]}`? For example: `{example}`.",
            )
        if name in st.__all__ and all(call.func is not node for call in calls):
            return Mistake(
                f"`{written}` is not a strategy until it is called.", f"Write `{name}()`."
            )
    if isinstance(error, Mistake):
        return error
    cause = f"This raises {type(error).__name__}: {error}"
    # Python names the strategy's type, such as `LazyStrategy`, and Hypothesis shows its call.
    shown = re.search(r"=(\w+)\(", str(error))
    if re.search(r"(?<!Search)Strategy\b", str(error)) or (
        shown and shown[1] in st.__all__ and "must be a" in str(error)
    ):
        return Mistake(f"A strategy is used here as if it were a value. {cause}", AS_A_VALUE)
    for example in _MISTAKEN_NAMES:
        name = example.partition("(")[0]
        if str(error).startswith(f"{name}()"):  # its arguments don't fit
            return Mistake(cause, f"Call it like this: `{example}`.")
    return Mistake(cause, "Mend the expression, or what it calls.")


def better_fix(name: str, offered: list[str], check: Check, suite: Suite) -> str:
    """Advice for an undefined name in a check's `call` or input, or nothing.

    `offered` has the similar names that the mistake suggests already.
    """
    known = [*suite.module_of, *suite.staff_names, *getattr(check, "given", ())]
    texts = {key: text for key in ("call", "stdin", "args") if (text := getattr(check, key, ""))}
    using = {key: text for key, text in texts.items() if name in expression_names(text, known)}
    if name in st.__all__ and any(f"{name}(" in text for text in using.values()):
        return f"`{name}` is a strategy. {AS_A_VALUE}"
    if "call" in using:
        if offered and nearest(name, known) == offered:
            return "Correct the name in `call`."
        fix = f"Define `{name}` in the reference. If it is an input, add it under `given`."
        return did_you_mean(name, known) or fix
    return ""


def _names_for_strategies(node: ast.expr) -> Iterator[ast.expr]:
    """The names that an expression uses in the places where a strategy must stand."""
    inner: list[ast.expr] = []
    match node:
        case ast.Call(ast.Attribute(source, "map" | "filter" | "flatmap")):
            inner = [source]
        case ast.BinOp(left, ast.BitOr(), right):
            inner = [left, right]
        case ast.Call(function, arguments, keywords) if _last_name(function) in _CONTAINERS:
            named = [each.value for each in keywords if each.arg in ("elements", "keys", "values")]
            inner = [*arguments, *named]
        case ast.Call(function) | ast.Subscript(function):
            inner = [function]
        case ast.Name() | ast.Attribute():
            yield node
    for each in inner:
        yield from _names_for_strategies(each)


def _last_name(node: ast.expr) -> str:
    """`randint` for `random.randint`."""
    return ast.unparse(node).rpartition(".")[2]
