"""Picks the lines of an `examples` check that a student needs in order to repeat a failure.

If the lines are `s = Stack()`, `q = Queue()`, `s.push(1)` and the failing `s.pop()`, the report
shows all but `q = Queue()`. The check calls `leading_to` with the lines up to the failing line.
"""

from __future__ import annotations

import ast

from grader.runtime.checks.common.expressions import free_names

# The most lines that a report shows.
_SHOWN_BEFORE = 12


def leading_to(sources: list[str], is_silent: list[bool]) -> str:
    """The last line, after the lines that set up its names or may have changed some state.

    A line `is_silent` if the transcript shows nothing under it.
    """
    # Names that the transcript never binds, such as `Stack`, don't link one line to another.
    outside = set(free_names("\n".join(sources)))
    needed = _mentioned(sources[-1]) - outside
    lines = [sources[-1]]
    for source, shows_nothing in reversed(list(zip(sources, is_silent, strict=True))[:-1]):
        own = _mentioned(source) - outside
        # Going backwards, keep a line that shares a variable with the kept lines. Also keep a
        # silent line with no variables, such as `reset()`, which can only be there for its effect.
        if not _only_looks(source) and (own & needed or (not own and shows_nothing)):
            needed |= own
            lines.insert(0, source)
    if len(lines) > _SHOWN_BEFORE:
        lines = ["...\n", *lines[-_SHOWN_BEFORE:]]
    return "".join(lines).rstrip()


def _mentioned(source: str) -> set[str]:
    """The names that a line uses or defines, except for the variables of comprehensions."""
    nodes = list(ast.walk(ast.parse(source)))
    names = (getattr(node, key, None) for node in nodes for key in ("id", "name", "asname"))
    loops = (node.target for node in nodes if isinstance(node, ast.comprehension))
    local = {node.id for target in loops for node in ast.walk(target) if isinstance(node, ast.Name)}
    return {name for name in names if name} - local


def _only_looks(source: str) -> bool:
    """Whether the line is an expression that calls only builtins which change nothing."""
    statements = ast.parse(source).body
    calls = (node for node in ast.walk(ast.Module(statements, [])) if isinstance(node, ast.Call))
    harmless = ("len", "dict", "sorted", "isinstance", "type", "repr", "str", "print")
    return [type(node) for node in statements] == [ast.Expr] and all(
        getattr(call.func, "id", "") in harmless for call in calls
    )
