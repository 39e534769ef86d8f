"""Staff's own pytest or unittest files, with one test in the report for each of theirs."""

from __future__ import annotations

import contextlib
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

from grader.model.errors import Mistake, ReferenceFails
from grader.model.records import Files, stored
from grader.model.results import VISIBILITIES, Failure, Outcome, Standing, Visibility, total
from grader.runtime.checks.base import Check
from grader.runtime.checks.common.standings import standings_for
from grader.runtime.checks.pytest_file.records import (
    Ending,
    PytestRun,
    Test,
    Tests,
)
from grader.runtime.checks.pytest_file.scoring import failure_of, outcome_of
from grader.runtime.checks.pytest_file.weighing import leaderboard_test, weighed
from grader.runtime.pytest_host import companions, halves, launch, static_checks
from grader.runtime.pytest_host.orders import Order
from grader.runtime.pytest_host.relay import Hangs
from grader.runtime.session.session import Session


@stored("check:pytest")
@dataclass(frozen=True, kw_only=True)
class PytestFile(Check):
    """A check that runs the staff's test files."""

    packages: ClassVar[tuple[str, ...]] = ("pytest",)

    pytest: str | list[str]
    """Test files in the assignment's folder. `timeout` is for each test."""
    inside: bool | list[str] = False
    """Run all, or those named, in the sandbox, where students can read them and fake a verdict."""
    in_kit: bool = True
    """With `false`, students see the results of visible tests, but don't get the files."""

    @cached_property
    def paths(self) -> list[str]:
        """The test files, as a list."""
        return [self.pytest] if isinstance(self.pytest, str) else self.pytest

    def validate(self) -> None:
        """Accepts the check without `points`, which may be left to the tests' own weights."""

    def worker_modules(self) -> list[str]:
        inner = ["grader.worker.remote.pytest_recorder"] if self.inside else []
        return inner if self.inside is True else [*inner, "grader.worker.remote.acting"]

    def prepare(self, inputs: list[str], reference: Session) -> Tests:
        materials = reference.materials
        static_checks.require_files(self.paths, materials.staff)
        own = {path: materials.staff[path] for path in self.paths}
        named = self.inside if isinstance(self.inside, list) else []
        main = replace(self, inside=self.inside is True)
        run, files = main._learn(reference, halves.outer_half(own, named) if named else own)
        passed = run.passed()
        inside_passed: list[dict[str, Any]] = []
        inside_files: Files = {}
        if named:
            inner = replace(self, inside=True)
            inside_run, inside_files = inner._learn(reference, halves.inner_half(own, named))
            inside_passed = [test for test in inside_run.passed() if test["id"] not in run.endings]
        passed += inside_passed
        if not passed:
            fix = "Name its functions test_..., and don't skip them all."
            raise Mistake("The reference passes no test of this file.", fix, key=("pytest",))
        code = {
            name: materials.staff[name] for name in files | inside_files if name.endswith(".py")
        }
        asked = [] if main.inside else [end.get("asked", {}) for end in run.endings.values()]
        scored = [test for test in passed if not test["leaderboard"]]
        tests = Tests(
            weighed(self, scored, static_checks.definitions(reference.files)),
            sorted(files | inside_files),
            {part: names for parts in asked for part, names in parts.items() if names},
            static_checks.exports(reference.files, list(code.values())),
            static_checks.starred(code, reference.files, materials.required_names),
            [leaderboard_test(test) for test in passed if test["leaderboard"]],
            [test["id"] for test in inside_passed],
            inside_files,
            seeds_each_test=True,
        )
        if "helpers.py" in tests.files and self.for_kit(tests):
            raise Mistake(
                "These tests are visible, but import helpers.py, which students don't get.",
                "Move what they need to public.py.",
                key=("pytest",),
            )
        return tests

    def _learn(self, reference: Session, own: Files) -> tuple[PytestRun, Files]:
        """Runs the test files with this content, which must pass, and finds the files they need."""
        offered = companions.offered(reference.materials.staff, reference.files) | own
        first = self._survey(reference, offered)
        names = sorted({*self.paths, *offered.keys() & first.opened})
        if not self.inside:
            code = [offered[name] for name in names if name.endswith(".py")]
            static_checks.refuse_shared_state(reference.materials.provided, code)
        for test_id, ending in first.endings.items():
            if ending["outcome"] == "failed":
                raise self._refusal(test_id, failure_of(ending, reference))

        def suffice(some: list[str]) -> bool:
            run = self._survey(reference, {name: offered[name] for name in some})
            return run.outcomes() == first.outcomes()

        visibilities = {test["visibility"] or self.visibility for test in first.passed()}
        if self.inside or "visible" in visibilities:
            names += companions.also_needed(names, sorted(offered.keys() - names), suffice)
        return first, {name: offered[name] for name in names}

    def _survey(self, reference: Session, files: Files) -> PytestRun:
        """Runs all tests on the reference, with nothing learnt yet."""
        code = [data for name, data in files.items() if name.endswith(".py")]
        unlearnt = Tests(
            [], [], {}, static_checks.exports(reference.files, code), seeds_each_test=True
        )
        return self._attempt(reference, unlearnt, files, None)

    def failing_outside(self, reference: Session) -> list[str]:
        """The tests that the reference fails through stand-ins, as `inside` would list them.

        Empty if that is all of them, or if the cause lies in no single test.
        """
        offered = companions.offered(reference.materials.staff, reference.files)
        own = {path: reference.materials.staff[path] for path in self.paths}
        names: list[str] = []
        while True:  # since a refused test ends its run
            run = self._survey(reference, offered | halves.outer_half(own, names))
            failed = [test_id for test_id, outcome in run.outcomes().items() if outcome == "failed"]
            if not failed:
                return names if run.passed() else []
            found = list(dict.fromkeys(halves.name_of(test_id, own) for test_id in failed))
            if "" in found or set(found) <= set(names):
                return []
            names += found

    def run(self, prepared: Tests, session: Session) -> list[Outcome]:
        for path in session.materials.settings.submit:
            if self.inside is True and path.endswith(".py"):
                session.require_file(path)
        endings: dict[str, Ending] = {}
        lost: Counter[str] = Counter()  # by subject, the tests that hung or killed the sandbox
        hangs: Hangs = {}
        left = prepared.tests
        while left:
            group = _next_group(left, lost)
            visibility = group[0].visibility
            session.report_to(visibility)
            wanted = [test.id for test in group]
            endings |= self._run_some(session, prepared, visibility, wanted, hangs)
            lost.update(_subject(test) for test in group if endings.get(test.id, {}).get("failure"))
            left = [test for test in left if test.id not in endings]
        weights = total(test.weight for test in prepared.tests)
        scale = total(test.points for test in prepared.tests) / weights if weights else 1
        outcomes = self.unscored_outcomes(prepared)
        for index, test in enumerate(prepared.tests):
            outcomes[index] = outcome_of(outcomes[index], test, endings[test.id], scale, session)
        outcomes[0] = replace(outcomes[0], standings=self._standings(prepared, session))
        return outcomes

    def _standings(self, prepared: Tests, session: Session) -> list[Standing]:
        """Runs the leaderboard's tests apart from the others, since everyone sees their values."""
        endings: dict[str, Ending] = {}
        while wanted := [test.id for test in prepared.leaderboard if test.id not in endings]:
            session.report_to("visible")
            endings |= self._run_some(session, prepared, self.visibility, wanted, {})
        return [
            standing
            for test in prepared.leaderboard
            for standing in standings_for(test.column, endings[test.id].get("standing"), test.order)
        ]

    def _run_some(
        self,
        session: Session,
        prepared: Tests,
        visibility: Visibility,
        wanted: list[str],
        hangs: Hangs,
    ) -> dict[str, Ending]:
        """Settles at least one of the wanted tests. Those that `inside` lists have a run apart."""
        others = [test_id for test_id in wanted if test_id not in prepared.inside_ids]
        if not others:
            inner = replace(self, inside=True)
            return inner._attempt(session, prepared, prepared.inside_files, wanted).endings
        files = self._files(prepared, visibility, session)
        return self._attempt(session, prepared, files, others, hangs).endings

    def _visibilities(self, prepared: Tests) -> set[Visibility]:
        return {test.visibility for test in prepared.tests} or {self.visibility}

    def unscored_outcomes(self, prepared: Tests) -> list[Outcome]:
        (check,) = super().unscored_outcomes(prepared)
        if not prepared.tests:  # all are for the leaderboard
            return [check]
        return [
            replace(
                check, name=t.name, max_score=t.points, visibility=t.visibility, number=t.number
            )
            for t in prepared.tests
        ]

    def for_kit(self, prepared: Tests) -> Check | None:
        """The check for the kit, if all its tests are visible: a file can't go out in part."""
        is_open = self.in_kit and self._visibilities(prepared) == {"visible"}
        return super().for_kit(prepared) if is_open else None

    def kit_files(self, prepared: Tests) -> list[str]:
        return prepared.files

    def _files(self, prepared: Tests, visibility: Visibility, session: Session) -> Files:
        """The staff's files for a run. Unseen tests also get data that the reference never read."""
        staff = session.materials.staff
        files = {name: staff[name] for name in prepared.files}
        if self.inside is True or visibility == "visible":
            return files
        offered = companions.offered(staff, session.materials.provided)
        return files | {name: data for name, data in offered.items() if not name.endswith(".py")}

    def _attempt(
        self,
        session: Session,
        prepared: Tests,
        files: Files,
        wanted: list[str] | None,
        hangs: Hangs | None = None,
    ) -> PytestRun:
        """One pytest run. It settles at least one of the wanted tests; None wants them all."""
        permitted = None if wanted is None else prepared.operators
        order = Order(
            self.paths,
            files,
            wanted,
            self.timeout,
            permitted,
            prepared.exports,
            prepared.starred,
            prepared.seeds_each_test,
        )
        if self.inside is True:
            messages = launch.in_sandbox(order, session)
        else:
            messages = launch.against_standins(order, session, {} if hangs is None else hangs)
        run, running = PytestRun(), ""
        blocked: Ending | None = None
        with contextlib.closing(messages):
            for message in messages:
                if "collected" in message:
                    run.collected = message["collected"]
                elif "begin" in message:
                    running = message["begin"]
                elif "end" in message and (wanted is None or message["end"] in wanted):
                    run.endings[message["end"]], running = message, ""
                elif "fatal" in message:
                    blocked = {"outcome": "failed", "failure": message["fatal"]}
                elif "uncollected" in message:
                    blocked = {**message["uncollected"], "outcome": "failed"}
                elif "done" in message:
                    run.opened = message["opened"]
        if wanted is None:
            if blocked and (running or not run.endings):
                run.endings[running or self.paths[0]] = blocked
        elif running in wanted:
            run.endings[running] = blocked or {"outcome": "failed", "text": "The test did not end."}
        elif not run.endings:
            run.endings = dict.fromkeys(wanted, blocked or {"outcome": "missing"})
        return run

    def _refusal(self, test_id: str, failure: Failure) -> Mistake:
        """The error for a test that the reference fails."""
        from grader.runtime.reports.terminal import indented
        from grader.runtime.reports.text import failure_text

        how, fix = "", "Mend the test or the reference."
        if not self.inside:
            how = " through the stand-ins"
            fix += (
                " If the test starts the student's program, patches other modules under it or "
                "hands it objects of its own, list it under `inside`, or set `inside: true`."
            )
        return ReferenceFails(
            f"The reference doesn't pass {test_id}{how}:\n{indented(failure_text(failure))}",
            fix,
            key=("pytest",),
        )


def _subject(test: Test) -> str:
    """What a test is about. Tests of one subject are likely to hang alike."""
    return test.subject or test.id.partition("[")[0]


def _next_group(left: list[Test], lost: Counter[str]) -> list[Test]:
    """The tests for the next run. Those like one that hung go last, as the time may run out.

    They have one visibility, so that a student's code can't carry a hidden input into a report.
    """
    fewest = min(lost[_subject(test)] for test in left)
    safest = [test for test in left if lost[_subject(test)] == fewest]
    visibility = min((test.visibility for test in safest), key=VISIBILITIES.index)
    return [test for test in safest if test.visibility == visibility]
