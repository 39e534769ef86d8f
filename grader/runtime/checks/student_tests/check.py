"""The student's own tests or property, judged by the planted bugs that they catch.

The reference is in the sandbox with the student's code, so nothing but pass or fail is read back.
"""

from __future__ import annotations

import hashlib
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from posixpath import dirname
from typing import Any, ClassVar

from grader.model.edits import Edit, right_solutions
from grader.model.errors import Mistake
from grader.model.materials import Materials, module_name
from grader.model.records import Files, stored
from grader.model.results import Failed, Failure, Outcome, total
from grader.model.wording import counted
from grader.runtime.checks.base import Check, Generated
from grader.runtime.checks.common.calling import Calls
from grader.runtime.checks.common.expressions import expression_names, parse
from grader.runtime.checks.forbid.reading import require_parsable
from grader.runtime.checks.student_tests.implementations import bare, without_model_tests
from grader.runtime.pytest_host import launch
from grader.runtime.pytest_host.orders import Order
from grader.runtime.session.session import Session
from grader.runtime.submission.usage import conftests_for, imported_names

_STAFF_MODULE = "_staff"


@stored("planted bug")
@dataclass(frozen=True, kw_only=True)
class PlantedBug(Edit):
    """A mistake that the student's tests should catch."""

    name: str
    """What the report calls it, if it is missed."""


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

    faults: list[PlantedBug]
    """Edits of the reference. Each is worth an equal share."""

    def validate(self) -> None:
        super().validate()
        if not self.faults:
            raise Mistake("There is no fault to catch.", "List at least one.", key=("faults",))
        if self.gate:
            raise Mistake("The kit can't run this gate.", "Remove `gate`.", key=("gate",))

    def for_kit(self, prepared: Any) -> None:
        return None

    def _implementations(self, right: list[Files], inputs: list[str]) -> Implementations:
        faulty = [bug.apply(right[0], "faults", n) for n, bug in enumerate(self.faults)]
        return Implementations(right, faulty, inputs)

    def _scored(
        self, what: str, code: Implementations, passes: Callable[[Files], bool], session: Session
    ) -> list[Outcome]:
        """The share of the bugs caught, or nothing if `passes` rejects a right solution."""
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
    """The pytest file that the student hands in."""

    def student_test_files(self) -> list[str]:
        return [self.student_tests]

    def worker_modules(self) -> list[str]:
        return ["grader.worker.remote.pytest_recorder"]

    def prepare(self, inputs: list[str], reference: Session) -> Implementations:
        if self.student_tests not in reference.submission.files:
            raise Mistake(
                f"The reference has no {self.student_tests}.",
                "List it in `submit`, and write model tests that catch every fault.",
                key=("student_tests",),
            )
        materials = reference.materials
        right = [
            without_model_tests(files, self.student_tests, materials)
            for files in _right_solutions(materials)
        ]
        code = self._implementations(right, [])
        return replace(
            code,
            right=[bare(files, materials) for files in code.right],
            faulty=[bare(files, materials) for files in code.faulty],
        )

    def run(self, prepared: Implementations, session: Session) -> list[Outcome]:
        session.require_file(self.student_tests)
        require_parsable(self.student_tests, session)  # a syntax error may be told
        handed_in = session.submission.files
        setup = {name: handed_in[name] for name in conftests_for(self.student_tests, handed_in)}
        folder = dirname(self.student_tests)
        if folder and f"{folder}/__init__.py" in handed_in:  # for `from .helpers import ...`
            setup[f"{folder}/__init__.py"] = handed_in[f"{folder}/__init__.py"]
        # A conftest.py may be a stray one, so tests that fail with it get a chance without.
        if setup and not self._pass(setup | prepared.right[0], session):
            setup = {}
        return self._scored(
            "Your tests", prepared, lambda files: self._pass(setup | files, session), session
        )

    def _pass(self, files: Files, session: Session) -> bool:
        """Whether the tests pass with these files laid over the submission."""
        order = Order([self.student_tests], files, None, self.timeout)
        status = launch.in_sandbox(order, session, stop_early=True).status
        session.require_time()  # or running out of it would catch every bug
        return status == 0


@stored("check:student_property")
@dataclass(frozen=True, kw_only=True)
class StudentProperty(_CatchingBugs, Generated):
    """A check that runs the student's property on right and faulty functions."""

    student_property: str
    """A call of the student's property, which is true of right code."""
    about: list[str]
    """The student's functions that are replaced by the staff's."""

    def validate(self) -> None:
        super().validate()
        parse(self.student_property, "student_property")

    def prepare(self, inputs: list[str], reference: Session) -> Implementations:
        modules = {reference.materials.module_of.get(name) for name in self.about}
        file = f"{modules.pop()}.py" if len(modules) == 1 else ""
        if file not in reference.materials.reference:
            cause = "`about` must name functions of one submitted file."
            raise Mistake(cause, "Check their spelling.", key=("about",))
        code = self._implementations(_right_solutions(reference.materials), inputs)
        for files in code.right:
            own = [name for name in imported_names(files[file]) if _has_module(files, name)]
            if own:
                raise Mistake(
                    f"{file} imports `{own[0]}`, which beside a student's code would be theirs.",
                    f"List it under `provided`, or move what is needed into {file}.",
                    key=("about",),
                )
        right, faulty = (
            [bare({f"{_STAFF_MODULE}.py": files[file]}, reference.materials) for files in group]
            for group in (code.right, code.faulty)
        )
        return replace(code, right=right, faulty=faulty)

    def run(self, prepared: Implementations, session: Session) -> list[Outcome]:
        names = expression_names(self.student_property, self.given)
        # No reference is in this job, so what goes wrong may be told.
        session.unmet(names, [])
        seeds = [self.seed(case) for case in prepared.inputs]
        calls = Calls.of(self.student_property, self.given, prepared.inputs, names, seeds, session)
        borrowed = dict.fromkeys(self.about, _STAFF_MODULE)
        # None passes only if right code gave it too: the property asserts, and returns nothing.
        accepted: list[Any] = [True]

        def passes(files: Files) -> bool:
            # A session of its own, so that nothing of this run is remembered for another check.
            apart = session.for_submission(session.submission)
            try:
                with calls.started(apart, self.timeout, files, borrowed) as job:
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

        return self._scored("Your property", prepared, passes, session)


def _has_module(files: Files, module: str) -> bool:
    return any(module_name(path).partition(".")[0] == module for path in files)


def _right_solutions(materials: Materials) -> list[Files]:
    return [materials.reference, *right_solutions(materials.staff, materials.reference).values()]


def secret_order(code: Implementations, submitted: Files) -> list[int | None]:
    """The bugs' numbers, shuffled among further runs of the reference, which are None.

    So counting runs doesn't tell which must fail. The seed has the staff's code in it, which keeps
    it secret, and the student's, so that a regrade agrees but a new attempt learns nothing.
    """
    seed = hashlib.sha256()
    for files in (*code.right, *code.faulty, submitted):
        for name in sorted(files):
            seed.update(files[name] if name.endswith(".py") else b"")
    chance = random.Random(seed.digest())
    order: list[int | None] = [*range(len(code.faulty))]
    chance.shuffle(order)
    # One comes after a bug, or passing the first few runs would be enough.
    order.insert(chance.randint(1, len(order)), None)
    if chance.random() < 0.5:
        order.insert(chance.randint(0, len(order)), None)
    return order
