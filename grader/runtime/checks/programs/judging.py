"""Takes a submission through a program check's runs, and finds the failures of each."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

from grader.model.errors import Fault
from grader.model.results import Failed, Failure
from grader.runtime.checks.common.expressions import compiled
from grader.runtime.checks.common.predicates import breach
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
        self._runner = Runner(check.program, check.timeout, check.seed)
        self._output = output_judge(recordings, check.matching)
        # What the student's own trial runs left in their folder must not spoil this one.
        settings = session.materials.settings
        self._leftovers = recordings.changed_files.difference(settings.submit, settings.optional)
        self._staff_scope = self._load_staff_scope()
        self._answers: list[object] = []  # of the repeats of one input, for `varies`

    @property
    def count(self) -> int:
        """How many parts the credit has: the inputs, or the repeats where there is only one."""
        runs = len(self._recordings.runs)
        return runs if runs > 1 else self._check.repeat

    def failures(self) -> tuple[list[Failure], set[tuple[str, int | None]]]:
        """The first failure of each condition, and each condition and part that failed."""
        check, runs = self._check, self._recordings.runs
        firsts: dict[str, Failure] = {}
        lost: set[tuple[str, int | None]] = set()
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
                if len(self._answers) == check.repeat and self._is_monotonous():
                    firsts.setdefault("", self._monotony(wanted))
                    lost.update(("", each) for each in ([part] if runs[1:] else range(self.count)))
                if firsts and not is_shared and check.is_all_lost(list(firsts.values())):
                    return list(firsts.values()), lost
        return list(firsts.values()), lost

    def files_written(self) -> list[str]:
        """The names of the files that the code writes on any input, be it right or wrong."""
        names: set[str] = set()
        for wanted in self._recordings.runs:
            with contextlib.suppress(Failed):
                names.update(self._attempt(wanted, 0, watch_files=True).ending.written)
        return sorted(names)

    def _run(self, wanted: Recorded, turn: int, skipped: Collection[str]) -> list[Failure]:
        """The failures of one run. One with no `condition` loses them all."""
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
        return [self._placed(failure, wanted, ending) for failure in failures]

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
        from grader.runtime.dialogue.playing import Game  # it imports `random`

        check, run, session = self._check, wanted.run, self._session
        code, scope = compiled(check.player_call), self._scope(wanted)
        to_the_end = watch_files or not check.seen_by_holds.isdisjoint(("printed", "status"))
        with self._runner.started(
            run, session, turn, without=self._leftovers, watch_files=watch_files, live=True
        ) as job:
            game = Game(job, session, lambda reply: Ending.parse(reply, "", session))
            case = f"player {self._runner.seed_of(run, turn)}"
            failure = game.play(
                lambda program: eval(code, scope | {"program": program}),
                lambda play: breach("player()", {"player": play}, ["player"], case),
                to_the_end,
            )
        ending = game.so_far()
        return _Attempt(ending, failure, [_seen(ending, game.printed) | {"result": game.result}])

    def _watches_files(self, wanted: Recorded) -> bool:
        if self._check.compares and (self._recordings.changed_files or wanted.run.files):
            return True
        return "written" in self._check.seen_by_holds

    def _breaches(
        self, wanted: Recorded, turn: int, readings: list[dict[str, Any]], skipped: Collection[str]
    ) -> Iterator[Failure]:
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
        """Why a condition is false in the likeliest reading, unless it is true in any."""
        first, case = None, f"{self._check.name} {self._runner.seed_of(wanted.run, turn)}"
        for seen in readings:
            # Each try gets its own copy of the values, in case another changed them.
            scope = self._scope(wanted) | seen | {"written": _Written(seen["written"])}
            failure = breach(holds, scope, self._recordings.asserting, case)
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

    def _is_monotonous(self) -> bool:
        return all(answer == self._answers[0] for answer in self._answers)

    def _monotony(self, wanted: Recorded) -> Failure:
        summary = f"All {len(self._answers)} runs went the same way, but they should vary."
        return self._placed(Failure(summary), wanted, None)

    def _placed(self, failure: Failure, wanted: Recorded, ending: Ending | None) -> Failure:
        failure = replace(failure, case=wanted.case)
        return self._runner.illustrated(
            failure, wanted.run, ending.dialogue if ending else Dialogue()
        )

    def _scope(self, wanted: Recorded) -> dict[str, Any]:
        if wanted.case is None:
            return self._staff_scope
        values = self._session.staff.inputs(self._recordings.inputs[wanted.case])
        return self._staff_scope | dict(zip(self._check.given, values, strict=True))

    def _load_staff_scope(self) -> dict[str, Any]:
        try:
            return self._session.staff.scope(self._recordings.origins)
        except Exception as error:
            raise Fault(f"The staff's code can't be imported: {error!r}") from error


def _by_chance(failure: Failure) -> Failure:
    """The failure, with a warning that repeating the run may not show it."""
    if failure.kind == "syntax":
        return failure
    warning = "If your program draws random numbers, it will draw others when you run it."
    return replace(failure, detail=f"{failure.detail}\n{warning}".strip())


def _seen(ending: Ending, printed: str) -> dict[str, Any]:
    written = {name: text.replace("\r\n", "\n") for name, text in texts(ending.written).items()}
    return {"printed": printed.replace("\r\n", "\n"), "status": ending.status, "written": written}


class _Written(dict[str, str]):
    """The texts of the written files, which explains to the student when one is missing."""

    def __missing__(self, name: str) -> NoReturn:
        raise _NotWritten(name)


class _NotWritten(KeyError, AssertionError):
    """A `KeyError` to a predicate that handles one, and otherwise a verdict with a message."""

    def __str__(self) -> str:
        return f"Your program should write the text file {self.args[0]}, and didn't."
