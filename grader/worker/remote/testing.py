"""Runs pytest inside the sandbox, beside the code that it tests."""

from __future__ import annotations

import sys

from grader.worker import budget, channel, tracebacks


def run(
    files: list[str],
    tests: list[str] | None,
    test_seconds: float,
    seconds: float,
    handed_in: list[str],
    submitted: list[str],
    stop_early: bool,
    starred: list[list[str]],
) -> None:
    """Runs the `tests` of the files, or all if that is None, and sends how each ends."""
    budget.allow(seconds)
    folder = sys.path.pop(0)  # so that a student's file can't shadow a module of pytest's
    from grader.worker.remote import programs, pytest_recorder

    programs.install(files)
    sys.path.insert(0, folder)
    pytest_recorder.prepare_pytest()
    plugin = pytest_recorder.ResultPlugin(channel.send, tracebacks.describe, budget.allow)
    plugin.stop_early, plugin.submitted = stop_early, submitted
    plugin.take(tests, test_seconds, starred, handed_in)
    pytest_recorder.run_pytest(files, plugin)
