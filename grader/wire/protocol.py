"""The functions of the worker that a request may name.

A request is a pair of such a name, relative to `grader.worker`, and the function's keyword
arguments. The function answers with lines of JSON. The type checker refuses any other name.
"""

from __future__ import annotations

from typing import Literal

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
    "answer",  # no function: the next line of input for a program that waits for one
]
