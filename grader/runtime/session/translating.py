"""Turns notebooks into Python. This runs in the sandbox, since a cell could crash the parser."""

from __future__ import annotations

from dataclasses import replace

from grader.model.errors import Fault
from grader.model.materials import Limits
from grader.runtime.sandbox.job import Sandbox, Stopped
from grader.runtime.session.replies import read_reply
from grader.runtime.submission import Submission
from grader.wire.cells import Marker, set_aside

_SECONDS = 5
_MOST_JOBS = 3


def in_python(
    submission: Submission, sandbox: Sandbox, limits: Limits, deadline: float
) -> Submission:
    """The submission with valid Python in the file of each notebook."""
    if not submission.notebooks:
        return submission
    files = dict(submission.files)
    for file, notebook in submission.notebooks.items():
        files[file] = _translated(notebook.cells(), sandbox, limits, deadline).encode()
    return replace(submission, files=files, notebooks={})


def _translated(
    cells: list[tuple[Marker, str]], sandbox: Sandbox, limits: Limits, deadline: float
) -> str:
    """The cells as one module. A cell that crashes the job is commented out; a new job goes on."""
    done: list[str] = []
    for _ in range(_MOST_JOBS):
        left = [(marker.written(), code) for marker, code in cells[len(done) :]]
        try:
            with sandbox.job({}, limits.memory_mb, deadline) as job:
                job.request("notebook.translation.reply", cells=left, seconds=_SECONDS)
                job.finish()
                job.allow(_SECONDS)
                for _ in left:
                    done.append(read_reply(job.line(), {"python": str})["python"])
            break
        except Stopped as stop:
            if stop.why in ("deadline", "broken") or not done:  # the first cell is empty
                raise Fault(f"The notebook could not be read ({stop.reply or stop.why}).") from stop
            done.append(set_aside(*cells[len(done)], SyntaxError()))
    return "".join(done + [set_aside(*cell, SyntaxError()) for cell in cells[len(done) :]])
