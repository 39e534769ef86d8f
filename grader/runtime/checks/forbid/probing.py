"""Runs an answer that has probes in it, to settle what its text leaves in doubt."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from grader.model.results import Visibility
from grader.runtime.sandbox.job import Job, Sandbox
from grader.runtime.session.session import Session

MARK_PREFIX = ".probe-"


def probes_hit(
    probed: list[list[str]], count: int, visibility: Visibility, session: Session
) -> set[int]:
    """Runs the other checks with these files and texts, and returns the numbers of the probes hit.

    Their verdicts are dropped. A less visible check isn't run, since probes could spell its inputs.
    """
    if not probed:
        return set()
    files = {name: text.encode(errors="backslashreplace") for name, text in probed}
    sandbox = _Watching(session.sandbox, count)
    submission = replace(session.submission, files=session.submission.files | files)
    apart = Session(session.materials, submission, sandbox, session.staff, session.deadline)
    session.exercise(apart, visibility)
    return sandbox.hit


class _Watching(Sandbox):
    """Another sandbox, whose jobs' folders are searched for marks before they are emptied."""

    def __init__(self, inner: Sandbox, count: int) -> None:
        self.method = inner.method
        self.hit: set[int] = set()
        self._inner = inner
        self._count = count

    @contextlib.contextmanager
    def _launch(self, *arguments: Any, **options: Any) -> Iterator[Job]:
        self._inner.end_kept_job()
        with self._inner._launch(*arguments, **options) as job:
            try:
                yield job
            finally:
                for number in range(self._count):
                    if os.path.lexists(os.path.join(job.folder, f"{MARK_PREFIX}{number}")):
                        self.hit.add(number)

    def close(self) -> None:
        """Leaves the other sandbox to its owner."""
