"""The `student_tests` and `student_property` checks, which grade a student's own testing.

The student hands in a pytest file, or a *property*: a function that is true of right code on any
input. Either must pass on staff's right solutions. It then earns a share of the points for each
planted bug that it catches, by failing on a copy of the reference with that bug.

The reference shares the sandbox with the student's code here. So only pass or fail is read back,
since any text could leak the reference.
"""

from __future__ import annotations

import hashlib
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from posixpath import dirname
from typing import Any, ClassVar

from grader.model.edits import Edit
from grader.model.errors import Mistake
from grader.model.records import Files, stored
from grader.model.results import Failed, Failure, Outcome, total
from grader.model.wording import counted
from grader.runtime.checks.base import Check, Generated
from grader.runtime.checks.calls.check import Property
from grader.runtime.checks.common.expressions import expression_names, parse
from grader.runtime.checks.forbid.reading import require_parsable
from grader.runtime.checks.trials.running import Runner
from grader.runtime.pytest_host import launch
from grader.runtime.pytest_host.orders import Order
from grader.runtime.session.session import Session
from grader.runtime.session.signatures import unmet
from grader.runtime.submission.usage import conftests_for

STAFF_MODULE = "_staff"
"""The name under which a solution is laid beside a student's property."""

# By pytest's exit status.
_WHY_NO_TEST_RAN = {
    2: "The file raised an error while it was imported. Run pytest on it to see the error, and "
    "import only the names that the handout promises.",
    5: "Pytest runs only functions whose names start with `test`, and such methods of classes "
    "whose names start with `Test`.",
}


@stored("planted bug")
@dataclass(frozen=True, kw_only=True)
class PlantedBug(Edit):
    """A mistake that the student's tests should catch."""

    name: str
    """What the report calls this bug if the student's tests miss it."""


@stored("implementations")
@dataclass(frozen=True)
class Implementations:
    """The staff's solutions that a student's tests are run on. The reference comes first."""

    right: list[Files]
    faulty: list[Files]  # the reference with each planted bug
    inputs: list[str]


@dataclass(frozen=True, kw_only=True)
class _CatchingBugs(Check):
    """What both checks share: the planted bugs, and the score for catching them."""

    runs_submitted_code: ClassVar[bool] = False
    recorder: ClassVar[str] = "grader.record.implementations"

    faults: list[PlantedBug]
    """The bugs that the student's tests should catch, each written as an edit of the reference.
    Each bug is worth an equal share of the points."""

    def validate(self) -> None:
        super().validate()
        if not self.faults:
            raise Mistake("There is no fault to catch.", "List at least one.", key=("faults",))
        if self.gate:
            raise Mistake("The kit can't run this gate.", "Remove `gate`.", key=("gate",))

    def for_kit(self, prepared: Any) -> None:
        return None

    def _scored(
        self, what: str, code: Implementations, passes: Callable[[Files], bool], session: Session
    ) -> list[Outcome]:
        """The share of the bugs caught, or no points if the tests reject a right solution.

        `passes` runs the student's tests on one solution. `what` names those tests in a message.
        """
        summary = f"{what} must accept right code, but failed on a right solution."
        advice = "Check only what the handout promises, and finish within the time limit."
        rejection = self.verdict([Failure(summary, detail=advice)])
        if not all(map(passes, code.right)):
            return rejection
        uncaught = set()
        for bug in secret_order(code, session.submission.files):
            if bug is None:
                if not passes(code.right[0]):
                    return rejection
            elif passes(code.faulty[bug]):
                uncaught.add(bug)
        if not uncaught:
            return self.verdict([])
        missed = [self.faults[bug].name for bug in sorted(uncaught)]
        count, caught = len(self.faults), len(self.faults) - len(missed)
        failure = Failure(
            f"{what} caught {caught} of {counted(count, 'fault')}.",
            detail="\n".join(f"Missed: {name}" for name in missed),
        )
        return self.verdict([failure], total([(self.points or 0) * caught / count]))


@stored("check:student_tests")
@dataclass(frozen=True, kw_only=True)
class StudentTests(_CatchingBugs):
    """A check that runs the student's pytest file on right and faulty solutions."""

    packages: ClassVar[tuple[str, ...]] = ("pytest",)

    student_tests: str
    """The pytest file that the student hands in. Its tests must pass on the reference, and earn
    points for each of the `faults` that they catch."""

    def student_test_files(self) -> list[str]:
        return [self.student_tests]

    def worker_modules(self) -> list[str]:
        return ["grader.worker.remote.pytest_recorder"]

    def run(self, prepared: Implementations, session: Session) -> list[Outcome]:
        session.require_file(self.student_tests)
        # This job has no reference in it, so a syntax error can be reported in full.
        require_parsable(self.student_tests, session)
        handed_in = session.submission.files
        setup = {name: handed_in[name] for name in conftests_for(self.student_tests, handed_in)}
        folder = dirname(self.student_tests)
        if folder and f"{folder}/__init__.py" in handed_in:  # for `from .helpers import ...`
            setup[f"{folder}/__init__.py"] = handed_in[f"{folder}/__init__.py"]
        # A conftest.py may be a stray one, so tests that fail with it get a chance without.
        if setup and self._status(setup | prepared.right[0], session) != 0:
            setup = {}

        def passes(files: Files) -> bool:
            status = self._status(setup | files, session)
            if files is prepared.right[0] and status in _WHY_NO_TEST_RAN:
                summary = f"No test in {self.student_tests} was run."
                raise Failed(Failure(summary, detail=_WHY_NO_TEST_RAN[status]))
            return status == 0

        return self._scored("Your tests", prepared, passes, session)

    def _status(self, files: Files, session: Session) -> int | None:
        """Pytest's exit status with these files laid over the submission, if pytest finished."""
        order = Order([self.student_tests], files, None, self.timeout)
        status = launch.in_sandbox(order, session, stop_early=True).status
        session.require_time()  # or running out of time would catch every bug
        return status


@stored("check:student_property")
@dataclass(frozen=True, kw_only=True)
class StudentProperty(_CatchingBugs, Generated):
    """A check that runs the student's property on right and faulty functions."""

    student_property: str
    """A call of a function that the student wrote to test other code. The call must be true for
    right code, and earns points for each of the `faults` that it catches."""
    about: list[str]
    """The functions that the student's property tests. The reference's versions replace the
    student's while the property runs."""

    def validate(self) -> None:
        super().validate()
        parse(self.student_property, "student_property")

    def run(self, prepared: Implementations, session: Session) -> list[Outcome]:
        names = expression_names(self.student_property, self.given)
        # Fail early if the property's names are missing. This job has no reference, so details are
        # safe.
        unmet(session, names, [])
        call = Property(
            name=self.name, given=self.given, call=self.student_property, timeout=self.timeout
        )
        runner = Runner(call, call.unrecorded(prepared.inputs), session)
        request = runner.request(call.trials(runner.recording))
        # In the job, the functions under `about` are taken from staff's solution.
        borrowed = dict.fromkeys(self.about, STAFF_MODULE)
        # A property that only asserts returns None. So None passes, once right code has given it.
        accepted: list[Any] = [True]

        def passes(files: Files) -> bool:
            # A session of its own, so that nothing of this run is remembered for another check.
            apart = session.for_submission(session.submission)
            try:
                with runner._replace(session=apart).started(request, files, borrowed) as job:
                    for _ in prepared.inputs:
                        value = job.reply().get("value", False)  # any other shape is a failure
                        if value is None and None not in accepted and files in prepared.right:
                            accepted.append(None)
                        if not any(value is passing for passing in accepted):
                            return False
            except Failed:
                session.require_time()
                return False
            return True

        (outcome,) = self._scored("Your property", prepared, passes, session)
        # Feedback pages show the functions that a failure names.
        failures = [replace(failure, names=names) for failure in outcome.failures]
        return [replace(outcome, failures=failures)]


def secret_order(code: Implementations, submitted: Files) -> list[int | None]:
    """The bugs' numbers, shuffled among further runs of the reference, which are None.

    Tests that count their runs therefore can't tell which run must fail. The seed includes the
    staff's code, to keep the order secret. It also includes the student's code, so that a regrade
    gets the same order and a new attempt gets another.
    """
    seed = hashlib.sha256()
    for files in (*code.right, *code.faulty, submitted):
        for name in sorted(files):
            seed.update(files[name] if name.endswith(".py") else b"")
    chance = random.Random(seed.digest())
    order: list[int | None] = [*range(len(code.faulty))]
    chance.shuffle(order)
    # A run of the reference follows a bug, or else passing only the first few runs would do.
    order.insert(chance.randint(1, len(order)), None)
    if chance.random() < 0.5:
        order.insert(chance.randint(0, len(order)), None)
    return order
