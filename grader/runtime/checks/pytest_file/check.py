"""The `pytest` check: runs staff's pytest or unittest files, and reports each test separately.

Building is in `record/pytest_file/`, and running pytest itself is in `runtime/pytest_host/`.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import ClassVar

from grader.model.records import Files, stored
from grader.model.results import VISIBILITIES, Failure, Outcome, Standing, Visibility, total
from grader.runtime.checks.base import Check
from grader.runtime.checks.common.standings import standings_for
from grader.runtime.checks.pytest_file.records import (
    Test,
    Tests,
)
from grader.runtime.checks.pytest_file.scoring import outcome_of
from grader.runtime.pytest_host import launch
from grader.runtime.pytest_host.orders import Order
from grader.runtime.pytest_host.relay import Hangs
from grader.runtime.pytest_host.results import Ending, PytestRun
from grader.runtime.session.session import Session


@stored("check:pytest")
@dataclass(frozen=True, kw_only=True)
class PytestFile(Check):
    """A check that runs the staff's test files."""

    packages: ClassVar[tuple[str, ...]] = ("pytest",)
    recorder: ClassVar[str] = "grader.record.pytest_file.recording"

    pytest: str | list[str]
    """One or more pytest or unittest files in the assignment's folder, which are run against the
    student's code."""
    inside: bool | list[str] = False
    """The tests that run inside the sandbox, in the same process as the student's code. Give their
    names, or `true` for all. A student's code can read such a test and fake its verdict."""
    without: list[str] = field(default_factory=list)
    """The names of tests in those files that are not run and earn nothing."""
    rules: list[str] = field(default_factory=list)
    """The names of tests that even the starter passes. They earn points only if another test with
    the same visibility passes."""
    in_kit: bool = True
    """With `false`, students see the results of visible tests, but the test files are left out of
    the kit."""

    @cached_property
    def paths(self) -> list[str]:
        """The test files, as a list."""
        return [self.pytest] if isinstance(self.pytest, str) else self.pytest

    def validate(self) -> None:
        """Accepts the check without `points`, which may be left to the tests' own weights."""

    def worker_modules(self) -> list[str]:
        inner = ["grader.worker.remote.pytest_recorder"] if self.inside else []
        return inner if self.inside is True else [*inner, "grader.worker.remote.acting"]

    def run(self, prepared: Tests, session: Session) -> list[Outcome]:
        """Runs pytest as often as needed, since a test that loses the job ends its run."""
        for path in session.materials.settings.submit:
            if self.inside is True and path.endswith(".py"):
                session.require_file(path)
        endings: dict[str, Ending] = {}
        losses: Counter[str] = Counter()  # by subject, how many tests hung or crashed the job
        hangs: Hangs = {}
        remaining = prepared.tests
        while remaining:
            group = _next_group(remaining, losses)
            visibility = group[0].visibility
            session.report_to(visibility)
            wanted = [test.id for test in group]
            endings |= self._run_some(session, prepared, visibility, wanted, hangs)
            losses.update(
                _subject(test) for test in group if test.id in endings and endings[test.id].failure
            )
            remaining = [test for test in remaining if test.id not in endings]
        # `scale` is the points for each unit of a test's `@weight`.
        weights = total(test.weight for test in prepared.tests)
        scale = total(test.points for test in prepared.tests) / weights if weights else 1
        outcomes = self.unscored_outcomes(prepared)
        for index, test in enumerate(prepared.tests):
            outcomes[index] = outcome_of(outcomes[index], test, endings[test.id], scale, session)
        self._withhold_rules(prepared, outcomes)
        outcomes[0] = replace(outcomes[0], standings=self._standings(prepared, session))
        return outcomes

    def _withhold_rules(self, prepared: Tests, outcomes: list[Outcome]) -> None:
        """Fails the tests under `rules` where no other test shows any work."""
        # A test's id is like `test_a.py::StackTest::test_pop[3]`.
        endings = tuple("::" + name.replace(".", "::") for name in self.rules)
        is_rule = [test.id.partition("[")[0].endswith(endings) for test in prepared.tests]
        others = [outcome for outcome, rule in zip(outcomes, is_rule, strict=True) if not rule]
        for index, outcome in compress(enumerate(outcomes), is_rule):
            # A visible result must not depend on a hidden test.
            work = [o.passed or o.score > 0 for o in others if o.visibility == outcome.visibility]
            if outcome.score > 0 and work and not any(work):
                failure = Failure("This test counts once another test of its check passes.")
                outcomes[index] = replace(outcome, score=0, failures=[failure])

    def _standings(self, prepared: Tests, session: Session) -> list[Standing]:
        """Runs the leaderboard's tests separately, since every student sees their values."""
        endings: dict[str, Ending] = {}
        while wanted := [test.id for test in prepared.leaderboard if test.id not in endings]:
            session.report_to("visible")
            endings |= self._run_some(session, prepared, self.visibility, wanted, {})
        return [
            standing
            for test in prepared.leaderboard
            for standing in standings_for(test.column, endings[test.id].standing, test.order)
        ]

    def _run_some(
        self,
        session: Session,
        prepared: Tests,
        visibility: Visibility,
        wanted: list[str],
        hangs: Hangs,
    ) -> dict[str, Ending]:
        """Runs pytest once, and returns the ending of at least one of the wanted tests.

        The tests that `inside` lists wait for a later run, until no other test is wanted.
        """
        check, files = self, self._files(prepared, visibility, session)
        unlisted = [test_id for test_id in wanted if test_id not in prepared.inside_ids]
        if not unlisted:
            check, files = replace(self, inside=True), prepared.inside_files
        wanted = unlisted or wanted
        order = Order(
            self.paths,
            files,
            wanted,
            self.timeout,
            prepared.operators,
            prepared.exports,
            prepared.starred,
        )
        run = check.run_pytest(order, session, hangs)
        # The run broke off during this test. The blocker, if any, is the failure that ended the
        # run.
        if run.running in wanted:
            run.endings[run.running] = run.blocker or Ending("failed", text="The test did not end.")
        return run.endings or dict.fromkeys(wanted, run.blocker or Ending("missing"))

    def run_pytest(self, order: Order, session: Session, hangs: Hangs) -> PytestRun:
        """Runs pytest once: in the sandbox with `inside: true`, and otherwise in a host."""
        if self.inside is True:
            return launch.in_sandbox(order, session)
        return launch.against_standins(order, session, hangs)

    def _visibilities(self, prepared: Tests) -> set[Visibility]:
        return {test.visibility for test in prepared.tests} or {self.visibility}

    def unscored_outcomes(self, prepared: Tests) -> list[Outcome]:
        (check,) = super().unscored_outcomes(prepared)
        if not prepared.tests:  # every test is for the leaderboard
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
        """The staff's files for a run.

        Tests that students can't see also get the data files that the reference never opened.
        """
        staff = session.materials.staff
        files = {name: staff[name] for name in prepared.files}
        if self.inside is True or visibility == "visible":
            return files
        usable = usable_files(staff, session.materials.provided)
        return files | {name: data for name, data in usable.items() if not name.endswith(".py")}


def usable_files(staff: Files, taken: Files) -> Files:
    """The staff's files that a test may use: all but sample answers and the names in `taken`."""
    return {
        name: data
        for name, data in staff.items()
        if name not in taken and not name.startswith(("right/", "accepted/"))
    }


def _subject(test: Test) -> str:
    """What a test is about. If one test of a subject hangs, the others probably hang too."""
    return test.subject or test.id.partition("[")[0]


def _next_group(remaining: list[Test], losses: Counter[str]) -> list[Test]:
    """The tests for the next pytest run.

    Tests whose subject has already hung go last, because the submission's time may run out. All
    tests of a run have the same visibility, so that student code can't remember a hidden input and
    print it during a visible test.
    """
    fewest = min(losses[_subject(test)] for test in remaining)
    least_risky = [test for test in remaining if losses[_subject(test)] == fewest]
    visibility = min((test.visibility for test in least_risky), key=VISIBILITIES.index)
    return [test for test in least_risky if test.visibility == visibility]
