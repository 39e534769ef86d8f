"""One submission in one sandbox: what every kind of check works through."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

from grader.model.materials import Materials, required_name
from grader.model.records import Files
from grader.model.results import VISIBILITIES, Failed, Failure, Visibility
from grader.runtime.sandbox import clock
from grader.runtime.sandbox.job import Job, Sandbox, Stopped
from grader.runtime.session.failures import Explainer
from grader.runtime.session.keeping import Keeper
from grader.runtime.session.loading import Loader
from grader.runtime.session.preloading import needed_by
from grader.runtime.session.replies import read_reply
from grader.runtime.session.staff_code import StaffCode
from grader.runtime.session.translating import in_python
from grader.runtime.submission import Submission
from grader.runtime.submission.cell_map import Progress
from grader.runtime.submission.usage import top_name, unasked_modules
from grader.wire.decode import Malformed
from grader.wire.protocol import Entry
from grader.worker.imports import DRIVERS

_STATELESS = b'{"stateless":true}'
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
        exercise: Callable[[Session, Visibility], None] = lambda *_: None,
    ) -> None:
        """`exercise` puts a session's code through the checks that are at least as visible."""
        self.exercise = exercise
        self.materials = materials
        self.sandbox = sandbox
        self.staff = staff
        self.limits = materials.settings.limits
        self.deadline = deadline or clock.now() + self.limits.total_seconds * sandbox.slowdown
        submission = in_python(submission, sandbox, self.limits, self.deadline)
        self.submission = submission
        self.own_seconds = 0.0  # that the student's code was seen to compute or to sleep
        self.files = {**submission.files, **materials.provided}
        self.explain = Explainer(self.files, self.limits)
        self._loader = Loader(materials, submission, self.explain)
        self._keeper = Keeper(sandbox, self._loader, self.limits.import_seconds)
        self.has_timed_out = False  # in an earlier check or test
        self.stuck = self._loader.stuck
        self.stepped_modules = self._loader.stepped
        self._visibility: Visibility = "visible"
        self._shares_jobs = False
        self._unasked = unasked_modules(submission.files, materials)

    def report_to(self, visibility: Visibility) -> None:
        """Sets who sees the next check. What a less visible one learnt may quote it, and goes."""
        if VISIBILITIES.index(visibility) < VISIBILITIES.index(self._visibility):
            self.stuck.clear()
            self._keeper.forget()
            self.has_timed_out = False
        self._visibility = visibility

    def reach(self, progress: Progress) -> None:
        """Sets how far the jobs that follow run a notebook."""
        self.submission = self._loader.submission = replace(self.submission, progress=progress)

    def files_for(self, names: Collection[str]) -> Files:
        """The files of a job that needs these names: `drivers.py` too, if one is a driver."""
        if any(self.materials.staff_names.get(name) == DRIVERS for name in names):
            return {**self.files, f"{DRIVERS}.py": self.materials.staff["drivers.py"]}
        return self.files

    @contextlib.contextmanager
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
    ) -> Iterator[Job]:
        """Calls a function of the worker's in a new job, whose next lines are then its replies.

        The function also gets `seconds`, its CPU budget. The `names` are loaded for it first, with
        a budget of their own. `files` replace the session's. Replies that come `in_bulk` are read
        with less waking, but nothing more can be asked of the job. A call that `may_share` its
        job with other checks must itself leave nothing behind.
        """
        files = self.files_for(names or ()) if files is None else files
        plan = self._keeper.plan(names or (), files)
        label = self._keeper.label(names or (), files) if may_share and self._shares_jobs else None
        with self.job(files, from_spare=plan.is_from_spare, label=label) as job:
            is_loading = self._keeper.begin(job, plan)
            if names is not None:
                self.request_names(job, names, borrowed=borrowed)
            self.request_watch(job)
            job.request(target, **arguments, seconds=seconds)
            if label:
                job.request("run.stateless.answer_or_finish", modules=label.modules)
            elif in_bulk:
                job.finish()
            self.await_start(job)
            if is_loading:
                self._loader.wait(job)
            if names is not None:
                self._loader.wait(job)
            job.allow(seconds)
            try:
                yield job
            finally:  # a check that ends at its first failure doesn't wait for the other replies
                if label and job.skip_to(_STATELESS):
                    job.is_reusable = True

    def offer_job(self, job: Job) -> None:
        """Once all replies are read, waits to hear whether the next check can have this job."""
        if not job.finishing:
            with contextlib.suppress(Stopped):
                job.is_reusable = job.line() == _STATELESS

    @contextlib.contextmanager
    def sharing_jobs(self) -> Iterator[None]:
        """Within this, checks of code that keeps no state may run in one job."""
        self._shares_jobs = True
        try:
            yield
        finally:
            self._shares_jobs = False
            self.sandbox.end_kept_job()

    @contextlib.contextmanager
    def job(self, files: Files, from_spare: bool = False, label: object = None) -> Iterator[Job]:
        """A bare job, for a conversation. One that stops or sends garbage comes out as `Failed`."""
        seconds = 0.0
        self.require_time()
        if files is not self.files:
            files = self._unobstructed(files)
        try:
            memory_mb = self.limits.memory_mb
            with self.sandbox.job(files, memory_mb, self.deadline, from_spare, label) as job:
                earlier_seconds = job.own_seconds
                if not job.started:
                    self._request_start(job, files)
                try:
                    yield job
                except Malformed as error:
                    raise Stopped("garbled") from error
                finally:
                    seconds = job.seconds
                    self.own_seconds += job.own_seconds - earlier_seconds
        except Stopped as stop:
            raise Failed(self.explain.stopped(stop, seconds)) from stop

    def request_watch(self, job: Job) -> None:
        """Has the job end early at a loop that is certain not to end, once that seems likely."""
        if self.has_timed_out and self.sandbox.forks:
            job.request("run.endless.watch")

    def _request_start(self, job: Job, files: Files) -> None:
        asked = [name for name in files if top_name(name) not in self._unasked]
        job.request(
            "setup.start",
            scratch=job.folder,
            entries=list(dict.fromkeys(name.partition("/")[0] for name in asked)),
            provided_modules=self.materials.provided_modules,
            memory_mb=self.limits.memory_mb,
            preload=[] if self.sandbox.forks else needed_by(files, self.sandbox.preload),
        )
        self._loader.request_cells(job)
        if self._unasked:
            job.request("shadows.hold", names=self._unasked, handed_in=list(self.submission.files))

    def _unobstructed(self, files: Files) -> Files:
        """The files, less the student's that would clash with or hide one that a check adds."""
        added = [name for name in files if name not in self.files]

        def obstructs(name: str, other: str) -> bool:
            package = f"{other.removesuffix('.py')}/__init__.py"
            return name == package or name.startswith(f"{other}/") or other.startswith(f"{name}/")

        return {
            name: data
            for name, data in files.items()
            if name not in self.submission.files or not any(obstructs(name, a) for a in added)
        }

    def require_time(self) -> None:
        """Fails if the deadline has passed."""
        if clock.now() > self.deadline:
            raise Failed(self.explain.stopped(Stopped("deadline"), 0))

    def judging(
        self, seconds: float, expected: str = ""
    ) -> contextlib.AbstractContextManager[None]:
        """The limits for trusted code that holds a student's value. A large answer gets longer."""
        from grader.runtime.session.time_limit import time_limit

        seconds = max(seconds, 2) + len(expected) / _JUDGED_BYTES_A_SECOND
        return time_limit(seconds, max(self.limits.memory_mb, _JUDGING_MB))

    def await_start(self, job: Job) -> None:
        """Waits for the job's greeting. No student's code has run yet, so trouble is a Fault."""
        job.await_start()

    def request_names(
        self,
        job: Job,
        names: Collection[str],
        lenient: Collection[str] = (),
        borrowed: dict[str, str] | None = None,
    ) -> None:
        """Asks a bare job to import these names. `await_names` must follow."""
        self._loader.request(job, names, lenient, borrowed or {})

    def await_names(self, job: Job) -> None:
        """Waits until the job has started and has its names. Fails if one can't be had."""
        self.await_start(job)
        self._loader.wait(job)

    def require_file(self, path: str) -> None:
        """Fails unless the submission has this file or folder, which the spec asks for."""
        self._loader.require_file(path)

    def require_module(self, module: str) -> None:
        """Fails if the submission lacks this module, or it is known to hang on import."""
        self._loader.require_module(module)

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
