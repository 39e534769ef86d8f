"""Turns a notebook's cells into valid Python, keeping line numbers and running nothing.

The grader requests `reply`, and joins the translated cells into one module. Each cell begins with a
*marker*: a string such as `"%% cell 3 line 1 "`, whose `facts` carry notes about the cell.

*Magics* (`%time f()`) and shell commands (`!ls`) are not Python. IPython rewrites them as calls of
`get_ipython()`, and this module then simplifies the common calls: `%time f()` becomes `f()`, and
`%matplotlib inline` becomes `pass`. Without IPython, such lines are dropped and their numbers noted
in `dropped`. A cell that still does not parse is *set aside*: turned into comments, under a marker
that records the error.
"""

from __future__ import annotations

import ast
import functools
import importlib.util
import re
import sys
import textwrap
from typing import Any

from grader.wire.cells import Marker, set_aside
from grader.worker import budget, channel

IDLE_MAGICS = {
    *("pip", "conda", "mamba", "micromamba", "uv", "bash", "sh", "script", "system", "sx"),
    *("matplotlib", "pinfo", "pinfo2", "autoreload", "aimport", "autosave", "tensorflow_version"),
    *("html", "javascript", "js", "markdown", "latex", "svg", "clear"),
}
"""Magics that do nothing here: they install, start a program, or only change what is shown."""
# The start of `t = %timeit -o f()`, unless it has a number of repeats. One repeat is made, not 7.
_TIMEIT = re.compile(r"""\.run_line_magic\('timeit', ['"](?!(.* )?-\w*r ?[\d${])""")
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def reply(cells: list[tuple[str, str]], seconds: float) -> None:
    """Replies with the Python for each cell, which is given as its marker and its source."""
    budget.allow(seconds)
    for marker, source in cells:
        channel.send({"python": translated(_read(marker), source)})


def translated(marker: Marker, source: str) -> str:
    """One cell as Python, with its markers."""
    dropped: list[str] = []
    try:
        python = _as_python(source, dropped)
        tree = ast.parse(python)
    except _UNREADABLE as error:
        return set_aside(marker, source, error)
    facts = {**marker.facts, "dropped": dropped}
    lines = python.removesuffix("\n").split("\n") if python else []
    # Lines that call the checker aren't the student's code, so they are emptied. A call such as
    # `grader.check("q1")` shows where q1 is to be checked, and leaves a marker with that label.
    places: dict[int, str] = {}
    next_kept = 0  # the line of the next statement that stays
    for statement in reversed(tree.body):
        label = _checked_label(statement)
        first, last = statement.lineno, statement.end_lineno or 0
        if last == next_kept or not (label or _is_of_selfcheck(statement)):
            next_kept = first
            continue
        before = lines[first - 1].encode()[: statement.col_offset].decode().rstrip("; ")
        lines[first - 1 : last] = [before] + [""] * (last - first)
        if label:
            place = Marker(marker.cell, last + 1, {"before": [label]}).written()
            places[last] = place + places.get(last, "")
    body = (f"{line}\n{places.get(number, '')}" for number, line in enumerate(lines, 1))
    return Marker(marker.cell, 1, facts).written() + "".join(body)


def _read(text: str) -> Marker:
    marker = Marker.read(text.strip())
    assert marker is not None
    return marker


def _checked_label(statement: ast.stmt) -> str:
    """The question in a call such as `grader.check("q1")`. Empty for any other statement."""
    match statement:
        case ast.Expr(
            ast.Call(ast.Attribute(ast.Name(owner), "check"), [ast.Constant(str(question))], [])
        ) if owner in ("grader", "selfcheck", "otter"):
            return question.rpartition("/")[2].removesuffix(".py")
    return ""


def _is_of_selfcheck(statement: ast.stmt) -> bool:
    """Whether a statement only imports `selfcheck`, or only calls a function of that module."""
    match statement:
        case ast.Import([ast.alias("selfcheck", None)]):
            return True
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("selfcheck")))):
            return True
    return False


def _as_python(source: str, dropped: list[str]) -> str:
    """Returns a cell as Python. Adds to `dropped` the number of each line that had to go."""
    try:
        ast.parse(source)
    except SyntaxError:
        transformer = _transformer()
        if transformer is None:
            return _without_magics(textwrap.dedent(source), dropped)
        # IPython strips leading blank lines. They are put back to keep the line numbers.
        blank = re.match(r"(?:[ \t]*\n)*", source)
        assert blank is not None
        python = _TIMEIT.sub(r"\g<0>-r1 ", transformer.transform_cell(source[blank.end() :]))
        return "\n" * blank[0].count("\n") + _simplified(python, dropped)
    return source


@functools.cache
def _transformer() -> Any:
    """Returns IPython's translator of cells, or None if IPython is not installed.

    Importing the `IPython` package is far slower than translating, and the translator needs none of
    it. So an empty module stands in for the package while the translator is imported.
    """
    package = importlib.util.find_spec("IPython")
    if package is None:
        return None
    loaded = set(sys.modules)
    sys.modules.setdefault("IPython", importlib.util.module_from_spec(package))
    try:
        return importlib.import_module("IPython.core.inputtransformer2").TransformerManager()
    finally:
        for name in set(sys.modules) - loaded:
            if name.partition(".")[0] == "IPython":
                del sys.modules[name]


def _simplified(python: str, dropped: list[str]) -> str:
    """Takes out the calls of IPython that don't matter to a grade, or that merely wrap code.

    Most notebooks then run without IPython, and rules about the code see all of it.
    """
    lines = python.split("\n")
    for node in ast.walk(ast.parse(python)):
        match node:
            case ast.Expr(
                ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), arguments)
            ) if node.lineno == node.end_lineno:
                line = lines[node.lineno - 1]
                texts = [each.value for each in arguments if isinstance(each, ast.Constant)]
                plain = _plain_form(method, texts, dropped)
                if plain is not None and not line[: node.col_offset].strip():
                    lines[node.lineno - 1] = line[: node.col_offset] + plain
    return "\n".join(lines)


def _plain_form(method: str, texts: list[Any], dropped: list[str]) -> str | None:
    """Returns plain Python to replace `get_ipython().method(*texts)`, or None to keep the call."""
    match method, texts:
        case "run_line_magic" | "run_cell_magic", [name, *_] if name in (*IDLE_MAGICS, "timeit"):
            return "pass"
        case "run_line_magic", ["load_ext" | "reload_ext", "autoreload"]:
            return "pass"
        case "system", _:  # a sandbox starts no program
            return "pass"
        case "run_line_magic", ["time", str(code)] if not code.startswith("-"):
            return _as_python(code, dropped).strip() or "pass"
        case "run_cell_magic", ["time" | "capture", "", str(code)]:
            return "pass\n" + _as_python(code, dropped).removesuffix("\n")
    return None


def _without_magics(source: str, dropped: list[str]) -> str:
    """Drops each line at which Python stops for a `%` or a `!`, and notes its number."""
    lines = source.split("\n")
    while True:
        try:
            ast.parse("\n".join(lines))
        except SyntaxError as error:
            number = min(error.lineno or 1, len(lines))
            code = lines[number - 1].lstrip()
            if not code.startswith(("%", "!")):
                raise
            lines[number - 1] = lines[number - 1].removesuffix(code) + "pass"
            if not code.startswith("%matplotlib"):
                dropped.append(str(number))
        else:
            return "\n".join(lines)
