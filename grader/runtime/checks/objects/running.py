"""Runs trials on a submission, and gathers those that fail."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass

from grader.model.results import Failure
from grader.runtime.checks.objects.judging import Judge
from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.checks.objects.requesting import packed, started
from grader.runtime.checks.objects.series import Recorded, Trial
from grader.runtime.sandbox.job import Job, Stopped
from grader.runtime.session.session import Session

_MOST_STOPS = 3  # each costs a whole `timeout`


@dataclass(frozen=True)
class Found:
    """A trial that failed."""

    number: int  # among those that were run
    trial: Trial  # up to the move that failed
    failure: Failure


@dataclass(frozen=True)
class Runner:
    """Runs trials of one check on one submission."""

    check: ObjectKeys
    recorded: Recorded
    session: Session

    def first_failure(self, trials: list[Trial]) -> Found | None:
        """The first of the trials that fails."""
        failures = self.failures(trials)
        found = next(failures, None)
        failures.close()
        return found

    def alone(self, trial: Trial) -> Found | None:
        """How a trial fails in a process of its own, in full detail."""
        series = packed([trial.moves])
        with started(self.check, self.recorded, self.session, series, in_detail=True) as job:
            return self._judged(job, 0, trial)

    def failures(self, trials: list[Trial]) -> Generator[Found, None, None]:
        """Each failing trial as it comes. After a few that stop the job, the rest fail too."""
        first = stops = 0
        while first < len(trials):
            group = trials[first : first + 1] if self.recorded.shares_state else trials[first:]
            with started(self.check, self.recorded, self.session, self._packed(group)) as job:
                for trial in group:
                    found = self._judged(job, first, trial)
                    first += 1
                    if found:
                        yield found
                    if found and (found.failure.stopped or not _skip_rest(job, trial, found)):
                        stops += 1
                        break
            if found and stops == _MOST_STOPS:
                yield from (Found(n, trials[n], found.failure) for n in range(first, len(trials)))
                return

    def _judged(self, job: Job, number: int, trial: Trial) -> Found | None:
        judge = Judge(self.check, self.recorded, self.session, trial)
        for place in range(len(trial.moves)):
            try:
                failure = judge.hear(job.line())
            except Stopped as stop:
                failure = self.session.explain.stopped(stop, self.check.timeout)
            if failure:
                return Found(number, trial.only(range(place + 1)), failure)
        return None

    def _packed(self, trials: list[Trial]) -> bytes:
        """Packs the stored series only once for all submissions."""
        if trials != self.recorded.trials(self.check):
            return packed(trial.moves for trial in trials)
        if "packed" not in self.recorded.memo:
            self.recorded.memo["packed"] = packed(trial.moves for trial in trials)
        series: bytes = self.recorded.memo["packed"]
        return series


def _skip_rest(job: Job, trial: Trial, found: Found) -> bool:
    """Passes over the replies to a trial that has failed, and says whether the job goes on."""
    try:
        for _ in trial.moves[len(found.trial.moves) :]:
            if job.line().startswith(b'{"stopped"'):
                return False
    except Stopped:
        return False
    return True
