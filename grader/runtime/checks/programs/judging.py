"""Runs a student's program on each run of a `program` check, and collects the failures.

`check.py` calls `Judge.failures`, and turns the result into points. A run can fail by differing
from the reference's recorded run (`wanted`), or by breaking a *condition*: an expression of staff's
under `holds`. A failure whose `condition` is "" loses every condition.

A *reading* is the variables that a condition sees of one run, such as `printed` and `status`. It is
not always clear which printed text is a prompt, so a run may have several readings, and a condition
need only hold in one. A `turn` is the number of a repeat, under the `repeat` key.
"""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

from grader.model.results import Failed, Failure
from grader.runtime.checks.common.players import play
from grader.runtime.checks.common.predicates import breach, staff_scope
from grader.runtime.checks.programs.keys import ProgramKeys
from grader.runtime.checks.programs.records import Recorded, Recordings
from grader.runtime.checks.programs.running import Runner
from grader.runtime.checks.programs.verdict import mismatch, output_judge
from grader.runtime.compare.display import display
from grader.runtime.compare.written import texts
from grader.runtime.dialogue.ending import Ending
from grader.runtime.dialogue.turns import Dialogue
from grader.runtime.session.session import Session
from grader.runtime.session.time_limit import TRAPPED, UNCHECKABLE

_MOST_STOPS = 3  # each costs a whole `timeout`


class _Attempt(NamedTuple):
    """One run, before `holds` has been asked."""

    ending: Ending
    failure: Failure | None
    readings: list[dict[str, Any]]  # what `holds` sees, under each way to tell prompts from output


class Judge:
    """Judges one submission."""

    def __init__(self, check: ProgramKeys, recordings: Recordings, session: Session) -> None:
        self._check = check
        self._recordings = recordings
        self._session = session
        draws = "figure" in check.seen_by_holds or any(run.figure for run in recordings.runs)
        self._runner = Runner(check.program, check.timeout, check.seed, watch_figures=draws)
        self._output = output_judge(recordings, check.matching)
        # What the student's own trial runs left in their folder must not spoil the check's runs.
        settings = session.materials.settings
        self._leftovers = recordings.changed_files.difference(settings.submit, settings.optional)
        self._staff_scope = staff_scope(session, recordings.origins)
        self._answers: list[object] = []  # of the repeats of one input, for `varies`

    @property
    def count(self) -> int:
        """How many parts the credit has: one for each input, or for each repeat of a sole input."""
        runs = len(self._recordings.runs)
        return runs if runs > 1 else self._check.repeat

    def failures(self) -> tuple[list[Failure], set[tuple[str, int | None]]]:
        """The first failure of each condition, and the (condition, part) pairs that failed."""
        check, runs = self._check, self._recordings.runs
        firsts: dict[str, Failure] = {}
        lost: set[tuple[str, int | None]] = set()
        # With `credit: share` each part earns its own points, so every run must be tried.
        is_shared = check.credit == "share"
        stops = 0
        for number, wanted in enumerate(runs):
            self._answers.clear()
            for turn in range(check.repeat):
                part = number if len(runs) > 1 else turn
                if stops == _MOST_STOPS or ("", part) in lost:
                    lost.add(("", part))
                    continue
                for failure in self._run(wanted, turn, skipped=() if is_shared else list(firsts)):
                    firsts.setdefault(failure.condition, failure)
                    lost.add((failure.condition, part))
                    if failure.stopped:
                        stops += 1
                if len(self._answers) == check.repeat and self._never_varies():
                    firsts.setdefault("", self._lack_of_variety(wanted))
                    lost.update(("", each) for each in ([part] if runs[1:] else range(self.count)))
                if firsts and not is_shared and check.is_all_lost(list(firsts.values())):
                    return list(firsts.values()), lost
        return list(firsts.values()), lost

    def with_observations(self) -> Recordings:
        """For building: adds the files that the reference writes, and the reference's readings."""
        names: set[str] = set()
        runs = list(self._recordings.runs)
        for number, wanted in enumerate(runs):
            # A player's result that is no literal can't be stored, so that run gets no `seen`.
            with contextlib.suppress(Failed, ValueError, SyntaxError):
                ending, failure, readings = self._attempt(wanted, 0, watch_files=True)
                names.update(() if self._check.compares else ending.written)
                used = self._check.seen_by_holds
                seen = repr([{n: each[n] for n in each if n in used} for each in readings])
                ast.literal_eval(seen)
                if not (failure or any(self._breaches(wanted, 0, readings, skipped=()))):
                    runs[number] = replace(wanted, seen=seen)
        return replace(self._recordings, runs=runs, outputs=sorted(names))

    def _run(self, wanted: Recorded, turn: int, skipped: Collection[str]) -> list[Failure]:
        """The failures of one run. A failure that names no `condition` loses all conditions."""
        ending = None
        try:
            ending, failure, seen = self._attempt(wanted, turn, self._watches_files(wanted))
            failures = [failure] if failure else list(self._breaches(wanted, turn, seen, skipped))
            if self._check.varies and not failure:
                self._answers.append(self._answer(seen[0]))
        except Failed as failed:
            failures = [failed.failure]
        if self._check.repeat > 1:
            failures = [_by_chance(failure) for failure in failures]
        failures = [self._with_replay(failure, wanted, turn) for failure in failures]
        return [self._with_run(failure, wanted, ending) for failure in failures]

    def _attempt(self, wanted: Recorded, turn: int, watch_files: bool) -> _Attempt:
        """Runs the program once. Raises `Failed` if a limit stops it."""
        if self._check.player:
            return self._played(wanted, turn, watch_files)
        check, recordings = self._check, self._recordings
        ending = self._runner.execute(
            wanted.run, self._session, turn, without=self._leftovers, watch_files=watch_files
        )
        failure = ending.crash
        if check.compares:
            provided = self._session.materials.provided
            failure = mismatch(wanted, ending, recordings, provided, self._output)
        readings = ending.dialogue.outputs_for_conditions() if check.conditions else []
        return _Attempt(ending, failure, [_seen(ending, printed) for printed in readings])

    def _played(self, wanted: Recorded, turn: int, watch_files: bool) -> _Attempt:
        from grader.runtime.dialogue.playing import Game  # only a player needs it

        check, run, session = self._check, wanted.run, self._session
        scope, seed = self._scope(wanted), self._runner.seed_of(run, turn)
        to_the_end = watch_files or not check.seen_by_holds.isdisjoint(("printed", "status"))
        with self._runner.started(
            run, session, turn, without=self._leftovers, watch_files=watch_files, live=True
        ) as job:
            game = Game(job, session, lambda reply: Ending.parse(reply, "", session))
            failure = play(game, check.player_call, scope, seed, to_the_end)
        ending = game.so_far()
        return _Attempt(ending, failure, [_seen(ending, game.printed) | {"result": game.result}])

    def _watches_files(self, wanted: Recorded) -> bool:
        if self._check.compares and (self._recordings.changed_files or wanted.run.files):
            return True
        return "written" in self._check.seen_by_holds

    def _breaches(
        self, wanted: Recorded, turn: int, readings: list[dict[str, Any]], skipped: Collection[str]
    ) -> Iterator[Failure]:
        """Yields a failure for each condition that is false and is not `skipped`."""
        for condition in self._check.conditions:
            if condition.name in skipped:
                continue
            try:
                with self._session.judging(self._check.timeout):
                    failure = self._breach(condition.holds, wanted, turn, readings)
            except TRAPPED:
                yield UNCHECKABLE
                return
            if failure:
                yield replace(failure, condition=condition.name)
                if not condition.name:
                    return

    def _breach(
        self, holds: str, wanted: Recorded, turn: int, readings: list[dict[str, Any]]
    ) -> Failure | None:
        """None if the condition is true in any reading. Otherwise, the first reading's failure."""
        case = f"{self._check.name} {self._runner.seed_of(wanted.run, turn)}"

        def scopes(all_seen: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
            for seen in all_seen:  # each gets its own copy of the values, which `holds` may change
                scope = self._scope(wanted) | seen | {"written": _Written(seen.get("written", {}))}
                if "figure" in self._check.seen_by_holds:  # few checks need this import
                    from grader.runtime.compare.pictures.failures import decoded_figure

                    scope["figure"] = decoded_figure(seen["figure"])
                yield scope

        def reference_scope() -> dict[str, Any]:
            """The variables of the reference's first reading in which the condition holds."""
            known, asserting = ast.literal_eval(wanted.seen), self._recordings.asserting
            outcomes = [bool(breach(holds, scope, asserting, case)) for scope in scopes(known)]
            return next(scopes(known[outcomes.index(min(outcomes)) :]))

        first = None
        retest = reference_scope if wanted.seen != "[]" else None
        for scope in scopes(readings):
            failure = breach(holds, scope, self._recordings.asserting, case, retest)
            if not failure:
                return None
            first = first or failure
        if first and "result" in first.names:
            return replace(first, got=display(readings[0]["result"], 200))
        return first

    def _answer(self, seen: dict[str, Any]) -> object:
        """What has to vary between the repeats of an input."""
        result = seen.get("result")
        return (seen["printed"], seen["written"]) if result is None else result

    def _never_varies(self) -> bool:
        return all(answer == self._answers[0] for answer in self._answers)

    def _lack_of_variety(self, wanted: Recorded) -> Failure:
        summary = f"All {len(self._answers)} runs went the same way, but they should vary."
        return self._with_run(self._with_replay(Failure(summary), wanted, 0), wanted, None)

    def _with_replay(self, failure: Failure, wanted: Recorded, turn: int) -> Failure:
        if self._session.reader != "kit":
            return failure
        from grader.runtime.checks.programs.replay import replay

        seed = self._runner.seed_of(wanted.run, turn)
        script = replay(self._check, self._recordings, wanted, self._session, seed, failure.stopped)
        return replace(failure, replay=script)

    def _with_run(self, failure: Failure, wanted: Recorded, ending: Ending | None) -> Failure:
        """The failure with the run's command and dialogue, so that the student can repeat it."""
        failure = replace(failure, case=wanted.case)
        return self._runner.illustrated(
            failure,
            wanted.run,
            ending.dialogue if ending else Dialogue(),
            live=bool(self._check.player),
        )

    def _scope(self, wanted: Recorded) -> dict[str, Any]:
        """The names that staff's expressions see on a run: staff's own, and the given values."""
        if wanted.case is None:
            return self._staff_scope
        values = self._session.staff.inputs(self._recordings.inputs[wanted.case])
        return self._staff_scope | dict(zip(self._check.given, values, strict=True))


def _by_chance(failure: Failure) -> Failure:
    """The failure, with a warning that repeating the run may not show it."""
    if failure.kind == "syntax":
        return failure
    warning = "If your program draws random numbers, it will draw others when you run it."
    return replace(failure, detail=f"{failure.detail}\n{warning}".strip())


def _seen(ending: Ending, printed: str) -> dict[str, Any]:
    """One reading of a run, with Windows line endings made plain."""
    written = {name: text.replace("\r\n", "\n") for name, text in texts(ending.written).items()}
    return {
        "printed": printed.replace("\r\n", "\n"),
        "status": ending.status,
        "written": written,
        "figure": ending.figure,
    }


class _Written(dict[str, str]):
    """The texts of the written files, which explains to the student when one is missing."""

    def __missing__(self, name: str) -> NoReturn:
        raise _NotWritten(name)


class _NotWritten(KeyError, AssertionError):
    """A `KeyError` to a predicate that handles one, and otherwise a verdict with a message."""

    def __str__(self) -> str:
        return f"Your program should write the text file {self.args[0]}, and didn't."
