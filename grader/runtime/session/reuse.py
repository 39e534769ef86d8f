"""Saves loading a submission again for each check, in two ways.

A job that was slow to load leaves a *spare*: a forked copy of itself, which becomes the next job.
And a job whose code keeps no state is *shared*: it goes on to serve the next check.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from grader.model.records import Files
from grader.runtime.sandbox import clock
from grader.runtime.sandbox.job import Job, Sandbox
from grader.runtime.session.loading import Loader
from grader.runtime.submission.cell_map import Progress

# Loading that is quicker than this is cheaper to repeat than a spare is to keep.
_SLOW_CPU_SECONDS = 0.03
_SLOW_SECONDS = 0.5


class Load(NamedTuple):
    """What a job loads before it is told its check."""

    audience: object  # a token that changes with the submission, and when checks get more visible
    modules: list[str]
    stuck: list[str]
    files: Files
    progress: Progress

    def continues(self, earlier: Load) -> bool:
        """Whether a process that has loaded `earlier` can simply go on to load this."""
        return (
            self.audience is earlier.audience
            and self.modules[: len(earlier.modules)] == earlier.modules
            and self.progress.continues(earlier.progress)
            and (self.stuck, self.files) == (earlier.stuck, earlier.files)
        )


class Plan(NamedTuple):
    """What a job has to load. If the spare becomes the job, `kept` is what it has loaded."""

    load: Load
    kept: Load | None

    @property
    def is_from_spare(self) -> bool:
        """Whether the spare becomes the job."""
        return self.kept is not None


class Reuse:
    """Has jobs load modules, and leave a spare for the next check where that is worthwhile."""

    def __init__(self, sandbox: Sandbox, loader: Loader) -> None:
        self._sandbox = sandbox
        self._loader = loader
        self._seconds = loader.materials.settings.limits.import_seconds
        self.shares_jobs = False
        self._audience = object()
        self._not_kept: list[list[str]] = []  # modules that load quickly, or that can't be kept

    def forget(self) -> None:
        """Makes sure that no existing spare or shared job is used again."""
        self._audience = object()

    def plan(self, names: Collection[str], files: Files) -> Plan:
        """How the next job, which has these files, gets the modules that hold these names."""
        loader = self._loader
        modules = []
        if names and self._sandbox.forks:
            modules = list(dict.fromkeys([*loader.begun_modules(), *loader.homes_of(names)]))
        load = Load(self._audience, modules, list(loader.stuck), files, loader.submission.progress)
        kept: Load | None = self._sandbox.spare_label()
        return Plan(load, kept if kept and load.continues(kept) else None)

    def label(self, names: Collection[str], files: Files) -> Load | None:
        """What identifies a shared job for these names. None if jobs can't be shared now."""
        loader = self._loader
        if loader.stepped or not (self.shares_jobs and self._sandbox.can_keep_a_job):
            return None
        homes, progress = loader.homes_of(names), loader.submission.progress
        return Load(self._audience, homes, list(loader.stuck), files, progress)

    def begin(self, job: Job, plan: Plan) -> bool:
        """Has the job load its modules, before it is told its check.

        Returns whether the caller still has to call `Loader.wait`. That is so if no spare will be
        left, because the check's requests can then be sent without waiting.
        """
        load = plan.load
        if job.is_reused or not load.modules:
            return False
        if plan.kept != load:
            if plan.is_from_spare:
                job.go_on()
                self._loader.request_cells(job)
            job.request(
                "run.spares.load", modules=load.modules, stuck=load.stuck, seconds=self._seconds
            )
        is_kept = plan.is_from_spare or load.modules not in self._not_kept
        if is_kept:
            self._keep(job, plan)
        job.go_on()
        return not is_kept

    def _keep(self, job: Job, plan: Plan) -> None:
        """Waits until the job has loaded, and has it leave a spare if that is worthwhile."""
        start = clock.now()
        job.await_start()
        if plan.kept != plan.load:
            self._loader.wait(job)
        job.allow(self._seconds)
        is_worthwhile = (
            plan.is_from_spare or self._loader.stepped or _was_slow(job, clock.now() - start)
        )
        if not (is_worthwhile and job.leave_spare(plan.load)):
            self._not_kept.append(plan.load.modules)


def _was_slow(job: Job, seconds: float) -> bool:
    if seconds < _SLOW_CPU_SECONDS:  # measuring the CPU time is not worth its cost
        return False
    return seconds > _SLOW_SECONDS or (job.cpu_seconds() or 0) > _SLOW_CPU_SECONDS
