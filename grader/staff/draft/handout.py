"""Writes a first handout from the solution's docstrings.

from_solution.py stores the text as the drafted assignment's README.md, for staff to edit. Each
function, class and method gets a heading, followed by its docstring.
"""

from __future__ import annotations

import ast
import re

from grader.staff.draft.interface import Function, Interface
from grader.staff.syntax import Definition

# A doctest: from a `>>>` line to the next blank line.
_EXAMPLES = re.compile(r"^ *>>> .*(?:\n.+)*", re.M)


def handout(
    title: str, submit: list[str], interface: Interface, names: dict[str, list[str]]
) -> str:
    """The Markdown. `names` has each function or class that is asked for, with its methods."""
    blocks = [f"# {title}"]
    blocks += [_prose(module) for module in interface.modules.values()]
    for name, methods in names.items():
        if name in interface.functions:
            blocks += _section("##", name, interface.functions[name])
            continue
        blocks += [f"## `class {name}`", _prose(interface.classes[name])]
        for method in methods:
            shown = name if method == "__init__" else method
            blocks += _section("###", shown, interface.methods[name][method])
    files = ", ".join(f"`{path}`" for path in submit)
    blocks.append(f"Run `python check.pyz` to check your work, and hand in {files}.")
    return "\n\n".join(filter(None, blocks)) + "\n"


def _section(level: str, name: str, function: Function) -> list[str]:
    call = (
        name if "property" in function.decorators else f"{name}({', '.join(function.parameters)})"
    )
    return [f"{level} `{call}`", _prose(function.node)]


def _prose(node: ast.Module | Definition) -> str:
    """The node's docstring as Markdown, with its examples in code blocks."""
    return _EXAMPLES.sub(lambda found: f"```python\n{found[0]}\n```", ast.get_docstring(node) or "")
