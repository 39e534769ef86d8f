"""Validates and words the *rules* that a `forbid` or `must_use` check lists.

A rule is a construct (`while`), a builtin (`sorted`), a method (`.sort`), a module (`import heapq`)
or a module's function (`math.sqrt`).
"""

from __future__ import annotations

import builtins
import re
import sys

from grader.model.errors import Mistake, did_you_mean

# Each construct's name in a spec, and its wording in a report.
_CONSTRUCTS = {
    "for": "a `for` loop",
    "while": "a `while` loop",
    "comprehension": "a comprehension",
    "loops": "a loop",
    "recursion": "recursion",
    "slicing": "a slice",
    "import": "an import",
    **{
        word: f"`{word}`"
        for word in ("lambda", "class", "global", "try", "yield", "break", "continue")
    },
}
# A method, a module, or a module's function.
_RULE = re.compile(r"\.\w+|import [\w.]+|\w+(\.\w+)+")


def standard_rules(written: list[str], key: str) -> list[str]:
    """The rules under a key of the spec, in their standard spelling. Refuses an unknown one."""
    rules = list(map(_standard_rule, written))
    for index, rule in enumerate(rules):
        if not (rule in _CONSTRUCTS or hasattr(builtins, rule) or _RULE.fullmatch(rule)):
            raise Mistake(
                f"`{rule}` is neither a builtin nor a construct.",
                f"For a module write `import {rule}`, for a method `.{rule}`, and for a "
                f"module's function `module.{rule}`. "
                + did_you_mean(rule, [*_CONSTRUCTS, *dir(builtins)]),
                key=(key, index),
            )
    return rules


def worded(rule: str) -> str:
    """A rule as a report names it, such as "a `for` loop"."""
    return _CONSTRUCTS.get(rule, f"`{rule}`")


def _standard_rule(rule: str) -> str:
    """The standard spelling: `sorted()` gives `sorted`, and `list.sort` gives `.sort`.

    A standard module's bare name, such as `heapq`, gives `import heapq`.
    """
    rule = rule.removesuffix("()")
    owner, dot, method = rule.partition(".")
    if dot and hasattr(builtins, owner):
        return f".{method}"
    return f"import {rule}" if rule in sys.stdlib_module_names else rule
