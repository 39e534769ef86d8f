"""Skips pytest for a submission whose replies are exactly those of an earlier submission.

Most tests learn about a submission only from its job's replies. The same replies then lead to the
same next request, and in the end to the same results. A *transcript* is the steps of one pytest
run, each with its answer. The grader sends a new job the same steps, one at a time, for as long as
each answer is in a transcript. So the job gets just what the tests would have sent it, and nothing
of another student's. At the first new answer the job is dropped, and pytest runs as usual.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from grader.model.results import Failure
from grader.runtime.pytest_host.orders import Run, Setup
from grader.runtime.pytest_host.relay import MOST_RECORDED, Relay, size_of
from grader.runtime.pytest_host.results import PytestRun
from grader.runtime.submission.usage import imported_names, top_name

# Tests that import anything else, or have one of these words, may look at a clock or at a file.
_WITHOUT_CLOCK_OR_FILES = """
    __future__ abc bisect builtins collections contextlib copy dataclasses decimal enum fractions
    functools gradescope_utils heapq io itertools json math numbers operator pytest random re
    statistics string sys textwrap types typing unittest
"""
_FILE_WORDS = re.compile(rb"\bopen\b|FileIO|tmp_?(path|dir)|__import__|importorskip")


class Transcripts:
    """The transcripts of one host's runs, as a tree that branches on the answers."""

    def __init__(self, setup: Setup) -> None:
        files = {**setup.materials.provided, **setup.files}
        modules = [*map(top_name, files), *setup.materials.submitted_modules]
        harmless = {*_WITHOUT_CLOCK_OR_FILES.split(), *modules}
        sees_only_replies = all(
            harmless.issuperset(imported_names(source)) and not _FILE_WORDS.search(source)
            for name, source in files.items()
            if name.endswith(".py")
        )
        self._room = MOST_RECORDED if sees_only_replies and setup.forks_per_run else 0
        # A node is the next step with a node for each answer to it, or else a run's results.
        self._roots: dict[Any, Any] = {}

    def has(self, run: Run) -> bool:
        """Whether there is any transcript of such a run."""
        return _key(run) in self._roots

    def follow(self, run: Run, relay: Relay) -> PytestRun | None:
        """The results of the transcript whose answers the relay's job gives, if there is one."""
        node = self._roots[_key(run)]
        while isinstance(node, tuple):
            answer, _ = relay.answer(node[0])
            node = None if isinstance(answer, Failure) else node[1].get(answer)
        if not node:  # if the last line reports a hang, the relay need not wait for that again
            relay.answer((b"", [], ("why_unreadable",)))
        results: PytestRun | None = node
        return results

    def add(self, run: Run, relay: Relay, results: PytestRun) -> None:
        """Keeps the transcript of a run that came to its end, if there is room."""
        if not relay.is_complete or relay.size >= self._room:
            return
        branches, answer = self._roots, _key(run)
        for step, next_answer in relay.transcript:
            self._room -= 0 if answer in branches else size_of(step, next_answer)
            node = branches.setdefault(answer, (step, {}))
            # A request may differ between runs, as by an object's address.
            if not isinstance(node, tuple) or node[0] != step:
                return
            branches, answer = node[1], next_answer
        branches.setdefault(answer, results)
        self._room -= len(repr(results.endings))


def _key(run: Run) -> Any:
    """All that a run's tests are told, except for the files, which are the host's own."""
    return repr(replace(run, order=replace(run.order, files={})))
