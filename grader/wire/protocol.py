"""The functions of the worker that a request may name, and the words that both sides use.

A request is a pair of such a name, relative to `grader.worker`, and the function's keyword
arguments. The function answers with lines of JSON. The type checker refuses any other name.
"""

from __future__ import annotations

import sys
from typing import Any, Literal

DRIVERS = "_drivers"
"""The name of drivers.py in the sandbox, where a student may have a `drivers.py` of their own."""
SHELL = "grader.worker.notebook.shell"
"""The module that imports IPython."""
FORK, GO_ON = b"f", b"g"
"""The orders to a job that has imported a submission. See `worker/run/spares.py`."""

Entry = Literal[
    "analysis.answer_text.describe_reference",
    "analysis.answer_text.parses",
    "analysis.answer_text.read",
    "budget.watch_for_hangs",
    "chance.begin",
    "channel.finish",
    "imports.load",
    "imports.take_compiled",
    "imports.unmet",
    "notebook.cells.plan",
    "notebook.cells.report",
    "notebook.notebook_tests.cells",
    "notebook.notebook_tests.doctests",
    "notebook.notebook_tests.functions",
    "notebook.translation.reply",
    "platform.refusals.repeat",
    "remote.acting.act",
    "remote.acting.begin",
    "remote.acting.follow_seed",
    "remote.testing.run",
    "run.script.run",
    "run.spares.load",
    "run.spares.reopen",
    "run.stateless.answer_or_finish",
    "run.timing.run",
    "run.trials.run",
    "setup.start",
    "shadows.hold",
    "variants.hollow.answer_by",
    "answer",  # no function: the next line of input for a program that waits for one
]
Call = tuple[Entry, dict[str, Any]]
"""A function of the worker, and its keyword arguments."""


def is_third_party(module: str) -> bool:
    """Whether the module is neither Python's nor the grader's."""
    top = module.partition(".")[0]
    return top != "grader" and top not in sys.stdlib_module_names
