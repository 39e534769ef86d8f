"""One submission in one sandbox: what every kind of check works through."""

from __future__ import annotations

import contextlib
from typing import Literal

from grader.model.materials import Materials
from grader.model.results import VISIBILITIES, Visibility
from grader.runtime.sandbox import clock
from grader.runtime.sandbox.job import Sandbox
from grader.runtime.session.jobs import Jobs
from grader.runtime.session.loading import Loader
from grader.runtime.session.staff_code import StaffCode
from grader.runtime.session.translating import in_python
from grader.runtime.submission import Submission

Reader = Literal["staff", "student", "kit", "nobody"]
"""Who reads the failures. Staff grade many submissions, and so get the explanations that are quick.
One student gets more traces, and in the kit also a second failing input and a `replay`.
Nobody reads why a mutant fails, so that is not explained."""

_JUDGED_BYTES_A_SECOND = 200_000
_JUDGING_MB = 512


class Session:
    """One submission in one sandbox.

    `loader` knows the submission's files and modules, `jobs` runs its code, and `explain` words
    what went wrong. A check runs code with `lease`, and compares values within `judging`.
    """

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
        self.loader = Loader(materials, submission)
        self.jobs = Jobs(sandbox, self.loader, deadline)
        # What nearly every check needs of those two:
        self.files = self.loader.files
        self.files_for = self.loader.files_for
        self.explain = self.loader.explain
        self.lease = self.jobs.lease
        self.require_file = self.loader.require_file
        self.require_module = self.loader.require_module
        self.require_time = self.jobs.require_time
        self.reader: Reader = "staff"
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

    def judging(
        self, seconds: float, expected: str = ""
    ) -> contextlib.AbstractContextManager[None]:
        """The limits for trusted code that holds a student's value. A large answer gets longer."""
        from grader.runtime.session.time_limit import time_limit

        seconds = max(seconds, 2) + len(expected) / _JUDGED_BYTES_A_SECOND
        return time_limit(seconds, max(self.limits.memory_mb, _JUDGING_MB))
