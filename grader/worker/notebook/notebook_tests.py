"""Runs tests written for otter-grader or nbgrader on the variables of a student's notebook.

The grader imports the notebook as `module`, and then requests the function for the style of test:
`doctests` (`>>>` transcripts), `cells` (code such as `assert x == 3`) or `functions`. Each first
runs the `setup` code without reporting on it, and then replies with each test's value or error, and
its output. Expected output is never sent to the sandbox: the grader does the comparing.
"""

from __future__ import annotations

import ast
import inspect
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import Any

from grader.worker import budget, chance, channel, streams, tracebacks
from grader.worker.notebook import jupyter

_FILE = "<test>"
_MOST_PRINTED = 100_000


def doctests(
    module: str, setup: list[list[str]], tests: list[list[str]], seeding: list[str], seconds: float
) -> None:
    """Replies to each statement of each transcript. A transcript gets a copy of the names."""
    _begin(module, seeding, seconds)
    for number, statements in enumerate([*setup, *tests]):
        names = dict(vars(sys.modules[module]))
        for statement in statements:
            reply = _attempt(_run_statement, statement, names)
            if number >= len(setup):
                channel.send(reply)


def cells(
    module: str, setup: list[str], tests: list[str], seeding: list[str], seconds: float
) -> None:
    """Replies to each test, which runs as a cell of the notebook."""
    _reply_to_each(_run_cell, module, setup, tests, seeding, seconds)


def functions(
    module: str, setup: list[str], tests: list[str], seeding: list[str], seconds: float
) -> None:
    """Replies to each test, whose last function gets the notebook's values by their names."""
    _reply_to_each(_call_function, module, setup, tests, seeding, seconds)


_Run = Callable[[str, dict[str, Any]], str]


def _reply_to_each(
    run: _Run, module: str, setup: list[str], tests: list[str], seeding: list[str], seconds: float
) -> None:
    _begin(module, seeding, seconds)
    names = vars(sys.modules[module])
    for code in setup:
        _attempt(run, code, names)
    for code in tests:
        channel.send(_attempt(run, code, names))


def _begin(module: str, seeding: list[str], seconds: float) -> None:
    """Starts the CPU budget, and seeds random numbers.

    `seeding` is empty, or has two strings: a name for the check, from which the seed is derived,
    and the code of the spec's `before_each_cell`, which may set staff's own seed.
    """
    budget.allow(seconds)
    if seeding:
        chance.begin(seeding[0])
        _attempt(_run_cell, seeding[1], vars(sys.modules[module]))
    sys.displayhook = sys.__displayhook__
    # Jupyter would have shown the figure.
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")


def _attempt(run: _Run, code: str, names: dict[str, Any]) -> dict[str, Any]:
    """Runs one piece of a test's code, and returns the reply to send."""
    reply: dict[str, Any]
    try:
        reply = {"value": run(code, names)}
    except BaseException as error:
        places = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in places if frame.f_code.co_filename == _FILE]
        # The end of a traceback, such as "ValueError: bad", without its indented source lines.
        last_words = traceback.format_exception_only(error)
        reply = {
            "error": tracebacks.describe(error),
            "line": lines[0] if lines else 0,
            "last_words": "".join(part for part in last_words if part[:1] != " ")[:_MOST_PRINTED],
        }
    return reply | streams.printed(_MOST_PRINTED)


def _run_statement(code: str, names: dict[str, Any]) -> str:
    exec(compile(code, _FILE, "single", dont_inherit=True), names)
    return ""


def _run_cell(code: str, names: dict[str, Any]) -> str:
    """Returns the text of the value that Jupyter would show under the cell."""
    value, shell = None, jupyter.PlainShell(names, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    for statement in ast.parse(code, _FILE).body:
        value, awaits = shell.evaluate(statement, _FILE)
        if awaits:
            value = jupyter.wait_for(value)
    return "" if value is None or code.rstrip().endswith(";") else repr(value)[:1000]


def _call_function(code: str, names: dict[str, Any]) -> str:
    """Calls the last function in `code`, with the notebook's variables as its arguments.

    Each parameter gets the variable of the same name, except that `env` gets all the variables.
    """
    tree = ast.parse(code, _FILE)
    own: dict[str, Any] = {}
    exec(compile(tree, _FILE, "exec", dont_inherit=True), own)
    function = own[[each.name for each in tree.body if isinstance(each, ast.FunctionDef)][-1]]
    wanted = inspect.signature(function).parameters
    function(**{name: names if name == "env" else names.get(name) for name in wanted})
    return ""
