"""`Runner` sends a check's trials to a job in the sandbox, and finds the steps that fail.

The `call`, `object` and `examples` checks grade with a Runner, and building runs the reference with
one. The job replies with a line of JSON for each step. A line with the same bytes as the
reference's passes at once, and any other line goes to a `Judge`.

A `place` is the index of a step in its trial. A job *stops* when it hits a limit or dies. A
*player* is a function of staff's that types input in response to what the code prints.
"""

from __future__ import annotations

import contextlib
import functools
import json
import marshal
import re
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from grader.model.records import Files
from grader.model.results import Failed, Failure
from grader.runtime.checks.common.comparisons import guarded_files, guarded_text
from grader.runtime.checks.common.input_files import listing
from grader.runtime.checks.trials.keys import TrialKeys
from grader.runtime.checks.trials.records import Action, Recording, Rule, Trial, reply_of
from grader.runtime.sandbox.interpreter import PLAIN_MARSHAL
from grader.runtime.sandbox.job import Job, Stopped
from grader.runtime.session.session import Session

if TYPE_CHECKING:
    from grader.runtime.checks.trials.judging import Judge
    from grader.runtime.checks.trials.replies import Reply

# Each stop may cost a whole `timeout`, so after this many the remaining inputs fail unrun.
_MOST_STOPS = 3
# Finds an encoded value with a tag other than these plain tags. The worker must decode such a
# value. Other values are decoded here, once for all submissions.
_NEEDS_DECODING = re.compile(r'\{"(?!(?:tuple|dict|bytes|int|float)":)')

AcrossTrials = Callable[["Judge"], list[Failure]] | None
"""A function that sees each trial's judge in turn, to test what several trials have in common."""


class Found(NamedTuple):
    """A failure, and the trial in which it happened."""

    failure: Failure
    trial: Trial  # up to the step that failed
    number: int  # of the trial, among those that were run
    judge: Judge


class Request(NamedTuple):
    """Trials, made ready for the worker."""

    arguments: dict[str, Any]  # of `grader.worker.run.trials.run`
    passing: list[bytes]  # for each step, the reply that passes without being judged
    leaves_traces: bool  # so that another check can't use the same process afterwards


class Runner(NamedTuple):
    """Runs one check's trials on one submission.

    The `options` of its methods replace arguments of `grader.worker.run.trials.run`.
    """

    check: TrialKeys
    recording: Recording
    session: Session

    def first_failure(self, trials: list[Trial] | None = None, **options: Any) -> Found | None:
        """The first failure among these trials, or among the stored ones."""
        with contextlib.closing(self.failures(trials, **options)) as failures:
            return next(failures, None)

    def alone(self, trial: Trial, skipped: Collection[str] = (), **options: Any) -> Found | None:
        """How a trial fails when nothing has run before it, in full detail."""
        return self.first_failure([trial], skipped=skipped, is_brief=False, **options)

    def failures(
        self,
        trials: list[Trial] | None = None,
        skipped: Collection[str] = (),
        across_trials: AcrossTrials = None,
        **options: Any,
    ) -> Generator[Found, None, None]:
        """Each failure as it comes. The conditions that are named in `skipped` aren't tested.

        An input that stops the job fails, and a new job goes on with the next input. After a few
        such stops, the remaining inputs fail without being run.
        """
        trials = self.check.trials(self.recording) if trials is None else trials
        first = stops = 0
        while first < len(trials):
            end = first + 1 if self._needs_a_job_per_trial() else len(trials)
            group = trials if end - first == len(trials) else trials[first:end]
            stop = yield from self._failures_in_one_job(
                group, first, skipped, across_trials, options
            )
            first = end
            if stop:
                later = range(stop.number + 1, len(trials))
                first = next((n for n in later if trials[n].case != stop.trial.case), len(trials))
                stops += 1
            if stop and stops == _MOST_STOPS:
                yield from (
                    stop._replace(trial=trials[n], number=n) for n in range(first, len(trials))
                )
                return

    def replies(self, trials: list[Trial], **options: Any) -> Iterator[Reply]:
        """The reply to each step, in full and unjudged. Raises Failed if the job stops."""
        from grader.runtime.checks.trials.replies import Reply  # a right answer's aren't parsed

        options = {"is_brief": False, "stops_at_error": False, **options}
        read = functools.cache(Reply.read)  # many steps have the same reply
        for group in [[trial] for trial in trials] if self._needs_a_job_per_trial() else [trials]:
            with self.started(self.request(group), **options) as job:
                if self.check.player_call:
                    yield self._played(group[0], job)
                    continue
                yield from (read(job.line()) for trial in group for _ in trial.steps)

    def judge(self, trial: Trial) -> Judge:
        """A judge for the replies to one trial."""
        # A submission whose replies are all the reference's needs no judge, and starts sooner.
        from grader.runtime.checks.trials.judging import Judge

        return Judge(self.check, self.recording, self.session, trial)

    def presented(self, found: Found, earlier: Sequence[Trial] = ()) -> Failure:
        """The failure with the lines that repeat it, the files that they had, and any picture.

        `earlier` has the trials that must run first for this one to fail.
        """
        failure, trial, cache = found.failure, found.trial, self.recording.cache
        key = ("shown", *trial.steps, *failure.names)
        if key not in cache:
            cache[key] = self.check.shown(trial, self.session.staff, failure.names)
        if failure.session:  # a player's verdict has been presented already
            return failure
        if self.session.reader == "kit":
            from grader.runtime.checks.trials.replay import replay

            judges = [self.judge(each) for each in (*earlier, trial)]
            failure = replace(failure, replay=replay(judges, was_stopped=failure.stopped))
        failure = replace(
            failure,
            case=trial.case,
            call=failure.call or cache[key],
            session=listing(trial.files or {}),
            picture=found.judge.picture(len(trial.steps) - 1),
        )
        if not (self.recording.stdin or self.check.player_call):
            return failure
        from grader.runtime.checks.trials.dialogues import with_typing  # few checks need it

        reply = found.judge.values.heard.get(len(trial.steps) - 1)
        dialogue = reply.dialogue if reply else None
        return with_typing(failure, self.check.mode, self._stdin(trial), dialogue)

    def request(self, trials: list[Trial]) -> Request:
        """The request for these trials. The request for the check's stored trials is cached."""
        cache, is_stored = self.recording.cache, trials is self.check.trials(self.recording)
        if is_stored and "request" in cache:
            request: Request = cache["request"]
            return request
        steps: list[tuple[int, int, Any, int]] = []
        files = {}
        stdin: dict[int, str | None] = {}
        packed = functools.cache(self._packed)  # marshalling gives each step a copy of its own
        for trial in trials:
            if trial.files is not None:
                files[len(steps)] = trial.files
            if self.recording.stdin or self.check.player_call:
                # Each step of a series gets all the input, so that any step can be left out.
                count = len(trial.steps) if self.check.mode == "series" else 1
                stdin |= dict.fromkeys(range(len(steps), len(steps) + count), self._stdin(trial))
            steps += [(s.instance, s.action, packed(s.values), s.seed) for s in trial.steps]
        arguments = {**self._settings(), "steps": marshal.dumps(steps, PLAIN_MARSHAL)}
        request = Request(
            {**arguments, "files": files, "stdin": stdin},
            [reply_of(expected).encode() for trial in trials for expected in trial.expected],
            leaves_traces=self.check.mode == "series"
            or bool(files or stdin)
            or any(rule.writes or rule.draws for rule in self.recording.rules)
            or any(type(values) is tuple for _, _, values, _ in steps),
        )
        if is_stored:
            cache["request"] = request
        return request

    def started(
        self,
        request: Request,
        extra: Files | None = None,
        borrowed: dict[str, str] | None = None,
        **options: Any,
    ) -> contextlib.AbstractContextManager[Job]:
        """A job whose next lines are its replies, one for each step. See `Jobs.lease`."""
        files = guarded_files(self.session, self.recording.names)
        return self.session.lease(
            "run.trials.run",
            {**request.arguments, **options},
            self.check.timeout,
            names=self.recording.names,
            files={**files, **extra} if extra else files,
            borrowed=borrowed,
            replies=None if self.check.player_call else len(request.passing),
            leaves_traces=request.leaves_traces,
        )

    def _failures_in_one_job(
        self,
        trials: list[Trial],
        first: int,
        skipped: Collection[str],
        across_trials: AcrossTrials,
        options: dict[str, Any],
    ) -> Generator[Found, None, Found | None]:
        """Yields the failures, and also returns the failure that stopped the job, if any.

        `first` is the number of the first of these trials among all that are being run.
        """
        request, has_player = self.request(trials), self.check.player_call
        with self.started(request, **options) as job:
            if not (has_player or across_trials) and job.skip(request.passing):
                return None
            passing = iter(request.passing)
            for number, trial in enumerate(trials):
                judge = None
                for place, same in enumerate(islice(passing, len(trial.expected))):
                    try:
                        if has_player:
                            judge = self.judge(trial)
                            failures = judge.failures(place, self._played(trial, job), skipped)
                        else:
                            line = job.line()
                            # Once a line has differed, the judge must see the trial's later lines
                            # too.
                            if line == same and not (judge or across_trials):
                                continue
                            judge = judge or self.judge(trial)
                            failures = judge.hear(place, line, skipped)
                        failures += across_trials(judge) if across_trials else []
                    except Failed as failed:  # the player's verdict
                        found = Found(failed.failure, trial, first + number, self.judge(trial))
                        yield found
                        return found if failed.failure.stopped else None
                    except Stopped as stop:
                        failure = self.session.explain.stopped(stop, self.check.timeout)
                        judge = self.judge(trial)
                        found = Found(failure, trial.up_to(place + 1), first + number, judge)
                        yield found
                        return found
                    for failure in failures:
                        yield Found(failure, trial.up_to(place + 1), first + number, judge)
        return None

    def _needs_a_job_per_trial(self) -> bool:
        return self.recording.shares_state or bool(self.check.player_call)

    def _stdin(self, trial: Trial) -> str | None:
        """What is typed in a trial. None if a player types."""
        return self.recording.stdin[trial.case] if self.recording.stdin else None

    def _played(self, trial: Trial, job: Job) -> Reply:
        """The reply to a call once the player has played. Raises Failed if the player objects."""
        from grader.runtime.checks.trials.dialogues import played  # few checks need it

        judge = self.judge(trial._replace(expected=['{"value":null}']))
        judge.values.heard[0], failure = played(judge.values, job)
        if failure:
            raise Failed(self.presented(Found(failure, trial, 0, judge)))
        return judge.values.reply(0)

    def _packed(self, values: str) -> Any:
        """A step's values as they are, or in a tuple if the worker has to decode them."""
        if _NEEDS_DECODING.search(values):
            return (json.loads(values),)
        return self.session.staff.inputs(values)

    def _settings(self) -> dict[str, Any]:
        """The worker's arguments that are the same for all of the check's trials."""
        check, recording = self.check, self.recording
        if "settings" not in recording.cache:
            pairs = zip(check.actions, recording.rules, strict=True)
            recording.cache["settings"] = {
                "mode": check.mode,
                "actions": [self._worker_action(action, rule) for action, rule in pairs],
                "guarded": recording.guarded,
                "fields": check.fields,
                "exceptions": recording.exceptions,
                "is_brief": check.mode == "series",
                "stops_at_error": check.is_lost_by_an_error(),
            }
        settings: dict[str, Any] = recording.cache["settings"]
        return settings

    def _worker_action(self, action: Action, rule: Rule) -> dict[str, Any]:
        """The arguments of the worker's `_Action`."""
        source = rule.split.asked if rule.split else action.source
        # A call is sent as a function of its given names: `lambda n: (double(n))`.
        if self.check.mode == "call":
            source = f"lambda {', '.join(action.names)}: (\n{source}\n)"
        return {
            # Comparisons are rewritten so that a student's `__eq__` can't decide them.
            "source": guarded_text(source, " ".join(map(str, action.key))),
            "names": action.names,
            "has_result": rule.has_result,
            "has_repr": rule.by_repr,
            "prints": rule.prints or "printed" in self.check.sees,
            "writes": rule.writes,
            "watched": [action.names.index(name) for name in rule.watched],
            "draws": rule.draws,
        }
