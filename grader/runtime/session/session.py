"""One submission in one sandbox: what every kind of check works through."""

from __future__ import annotations

import contextlib
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from grader.model.materials import Materials, required_name
from grader.model.records import Files
from grader.model.results import VISIBILITIES, Failed, Failure, Visibility
from grader.runtime.sandbox import clock
from grader.runtime.sandbox.job import Job, Sandbox, Stopped
from grader.runtime.session.failures import Explainer
from grader.runtime.session.jobs import STATELESS, Jobs
from grader.runtime.session.loading import Loader
from grader.runtime.session.replies import read_reply
from grader.runtime.session.staff_code import StaffCode
from grader.runtime.session.translating import in_python
from grader.runtime.submission import Submission
from grader.wire.protocol import Entry
from grader.worker.imports import DRIVERS

_UNMET = {"unmet": [(str, str)]}
_JUDGED_BYTES_A_SECOND = 200_000
_JUDGING_MB = 512


class Session:
    """One submission in one sandbox, with the assignment's materials and a deadline."""

    def __init__(
        self,
        materials: Materials,
        submission: Submission,
        sandbox: Sandbox,
        staff: StaffCode,
        deadline: float | None = None,
    ) -> None:
        self.materials = materials
        self.sandbox = sandbox
        self.staff = staff
        self.limits = materials.settings.limits
        deadline = deadline or clock.now() + self.limits.total_seconds * sandbox.slowdown
        submission = in_python(submission, sandbox, self.limits, deadline)
        self.files = {**submission.files, **materials.provided}
        self.explain = Explainer(self.files, self.limits)
        self.loader = Loader(materials, submission, self.explain)
        self.jobs = Jobs(sandbox, self.loader, deadline)
        self.require_file = self.loader.require_file
        self.require_module = self.loader.require_module
        self.require_time = self.jobs.require_time
        self._visibility: Visibility = "visible"

    @property
    def submission(self) -> Submission:
        """The submission, with each notebook turned into Python."""
        return self.loader.submission

    @property
    def deadline(self) -> float:
        """The time of `clock.now` by which the current check has to end."""
        return self.jobs.deadline

    def for_submission(self, submission: Submission) -> Session:
        """A session like this one, for other files. Neither learns from the other's jobs."""
        return Session(self.materials, submission, self.sandbox, self.staff, self.deadline)

    def report_to(self, visibility: Visibility) -> None:
        """Sets who sees the next check. Nothing of a hidden check may reach a more visible one."""
        if VISIBILITIES.index(visibility) < VISIBILITIES.index(self._visibility):
            self.jobs.forget()
        self._visibility = visibility

    def files_for(self, names: Collection[str]) -> Files:
        """The files of a job that needs these names: `drivers.py` too, if one is a driver."""
        if any(self.materials.staff_names.get(name) == DRIVERS for name in names):
            return {**self.files, f"{DRIVERS}.py": self.materials.staff["drivers.py"]}
        return self.files

    def call(
        self,
        target: Entry,
        arguments: dict[str, Any],
        seconds: float,
        *,
        names: Collection[str] | None = None,
        files: Files | None = None,
        borrowed: dict[str, str] | None = None,
        in_bulk: bool = False,
        may_share: bool = False,
    ) -> contextlib.AbstractContextManager[Job]:
        """Calls a function of the worker's in a new job, whose next lines are then its replies.

        The function also gets `seconds`, its CPU budget. The `names` are loaded for it first, with
        a budget of their own. `files` replace the session's. Replies that come `in_bulk` are read
        with less waking, but nothing more can be asked of the job. A call that `may_share` its
        job with other checks must itself leave nothing behind.
        """
        files = self.files_for(names or ()) if files is None else files
        return self.jobs.lease(
            target, arguments, seconds, files, names, borrowed or {}, in_bulk, may_share
        )

    def offer_job(self, job: Job) -> None:
        """Once all replies are read, waits to hear whether the next check can have this job."""
        if not job.finishing:
            with contextlib.suppress(Stopped):
                job.is_reusable = job.line() == STATELESS

    def judging(
        self, seconds: float, expected: str = ""
    ) -> contextlib.AbstractContextManager[None]:
        """The limits for trusted code that holds a student's value. A large answer gets longer."""
        from grader.runtime.session.time_limit import time_limit

        seconds = max(seconds, 2) + len(expected) / _JUDGED_BYTES_A_SECOND
        return time_limit(seconds, max(self.limits.memory_mb, _JUDGING_MB))

    def unmet(self, names: Collection[str], requires: list[str]) -> list[str]:
        """A sentence for each required call that the code doesn't accept."""
        seconds = self.limits.import_seconds
        with self.call("imports.unmet", {"requires": requires}, seconds, names=names) as job:
            return [
                f"The handout asks for `{call[:1000]}`, but yours takes `{takes[:1000]}`."
                if takes
                else f"The handout asks for `{call[:1000]}`, which your class doesn't have."
                for call, takes in read_reply(job.line(), _UNMET)["unmet"][:5]
            ]

    def diagnosed(self, failure: Failure, names: Collection[str]) -> Failure:
        """Adds the wrong signatures to a TypeError that arose outside the student's own lines."""
        if failure.exception != "TypeError" or failure.frames:
            return failure
        owners = self.materials.required_names.intersection(names)
        requires = [
            call for call in self.materials.settings.requires if required_name(call) in owners
        ]
        with contextlib.suppress(Failed):
            return replace(failure, detail="\n".join(self.unmet(sorted(owners), requires)))
        return failure
