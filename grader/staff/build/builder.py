"""Builds a suite: draws the inputs, records the reference, and refuses what it doesn't pass.

`built` in this package calls `build` when the cache has no suite. The *lock* is cases.lock,
which stores each check's drawn inputs so that every machine uses the same inputs. `spec.placed`
adds the spec's file and line to a Mistake.
"""

from __future__ import annotations

from dataclasses import replace

from grader.model import progress
from grader.model.errors import Mistake, ReferenceFails
from grader.model.results import Failed, Failure
from grader.runtime.checks.base import REFERENCE_SHARE, Check, Generated
from grader.runtime.engine import Grader
from grader.runtime.grading.stepped import require_known_cell
from grader.runtime.reports.terminal import indented
from grader.runtime.reports.text import failure_text
from grader.runtime.sandbox.job import Sandbox
from grader.runtime.session import signatures
from grader.runtime.session.preloading import worth_preloading_for_building
from grader.runtime.submission import arrange, needed_files
from grader.runtime.suite import Suite
from grader.staff.attempts import attempt
from grader.staff.build.inputs.lock import Lock
from grader.staff.build.names import refuse_unfair_names, staff_modules, student_modules
from grader.staff.build.notebooks import (
    landmarks,
    require_loads,
    starter_cells,
    translated_files,
    variable_scripts,
)
from grader.staff.build.staff_files import require_usable_staff_files
from grader.staff.build.starter.stored import starter_of
from grader.staff.spec.course import LOCK, SPEC, Assignment
from grader.staff.spec.reading import Spec
from grader.staff.syntax import parsed


def build(assignment: Assignment, sandbox: Sandbox, refusals: list[Mistake] | None = None) -> Suite:
    """Builds the assignment's suite, and stores newly drawn inputs in its lock.

    Given `refusals`, it tries every check, and lists each mistake there before it raises the first.
    """
    spec = Spec(assignment)
    suite = unprepared(assignment, spec)
    require_usable_staff_files(assignment, suite)
    lock = Lock(assignment, suite)
    inputs = {}
    for check in progress.in_turn("Drawing inputs", suite.checks, lambda check: check.name):
        try:
            inputs[check.name] = lock.inputs(check) if isinstance(check, Generated) else []
        except Mistake as mistake:
            raise (spec.placed(mistake, check) if mistake.key else mistake) from None
    with Grader(suite, sandbox) as grader:
        sandbox.preload = [*sandbox.preload, *worth_preloading_for_building(suite)]
        with progress.doing("Loading the reference"):
            require_loads(grader)
            _require_reference_meets_requires(grader, spec)
        for check in progress.in_turn("Recording", suite.checks, lambda check: check.name):
            try:
                # A number of `cases` that staff wrote themselves is never reduced.
                if isinstance(check, Generated) and "cases" not in spec.written[check.name]:
                    inputs[check.name] = _affordable_inputs(check, inputs[check.name], lock, grader)
                suite.prepared[check.name] = prepared_check(check, inputs[check.name], grader)
            except Mistake as mistake:
                if refusals is None:
                    raise spec.placed(mistake, check) from None
                refusals.append(spec.placed(mistake, check))
    if refusals:
        raise refusals[0]
    lock.save()
    return suite


def unprepared(assignment: Assignment, spec: Spec) -> Suite:
    """The suite as far as it can be made without running anything."""
    settings = spec.settings
    provided = {
        name: data
        for name, data in assignment.reference.items()
        if any(name == p or (p.endswith("/") and name.startswith(p)) for p in settings.provided)
    }
    staff = {name: data for name, data in assignment.files.items() if name not in (SPEC, LOCK)}
    parsed(assignment.reference, assignment.reference_folder)
    parsed(staff, assignment.folder)
    suite = Suite(
        name=assignment.name,
        settings=settings,
        checks=spec.checks,
        provided=provided,
        staff=staff,
        scripts=[file for check in spec.checks for file in check.scripts()],
        student_test_files=[file for check in spec.checks for file in check.student_test_files()],
    )
    arranged = translated_files(arrange(assignment.reference, suite), suite)
    reference = needed_files(arranged, suite)
    starter = starter_of(assignment, reference, suite)
    return replace(
        suite,
        reference=reference,
        starter=starter,
        starter_cells=starter_cells(starter, suite),
        module_of=student_modules(reference, suite),
        staff_names=staff_modules(reference, suite),
        variable_scripts=variable_scripts(reference, suite),
        landmarks=landmarks(reference, suite),
    )


def _require_reference_meets_requires(grader: Grader, spec: Spec) -> None:
    """Refuses a reference that lacks a name or a signature listed under the spec's `requires`."""
    requires = spec.settings.requires
    try:
        names = sorted(grader.suite.required_names)
        unmet = signatures.unmet(grader.reference_session(), names, requires) if requires else []
    except Failed as failed:
        raise spec.file.placed(
            _refusal("The reference can't be used", failed.failure, "requires")
        ) from None
    if unmet:
        failure = Failure("\n".join(unmet))
        raise spec.file.placed(
            _refusal("The reference doesn't meet `requires`", failure, "requires")
        )


def _affordable_inputs(
    check: Generated, inputs: list[str], lock: Lock, grader: Grader
) -> list[str]:
    """The inputs, or fewer if the reference is too slow for all of them.

    `lock.thin` stores the smaller number, so that the choice is made only once. Inputs that were
    stored earlier all stay, unless the reference can't finish them in time.
    """
    if not check.draws_inputs() or lock.is_thinned(check):
        return inputs
    count = check.affordable(inputs, grader.reference_session())
    # `count` is how many inputs fit in the reference's share of the time limit. Inputs that were
    # stored earlier may take the whole limit.
    if count >= len(inputs) * (1 if lock.is_new(check) else REFERENCE_SHARE):
        return inputs
    lock.thin(check, count)
    return lock.inputs(check)


def prepared_check(check: Check, inputs: list[str], grader: Grader) -> object:
    """What grading needs for a check. Refuses a check that the reference doesn't pass."""
    require_known_cell(check, grader.suite)
    try:
        prepared = check.prepare(inputs, grader.reference_session(check))
        refuse_unfair_names(check.names(prepared), grader.suite)
        failures = attempt(check, grader.suite.reference, grader, prepared)
    except Failed as failed:
        failures = [failed.failure]
    if failures:
        raise _refusal(f'The reference fails "{check.name}"', failures[0])
    return prepared


def _refusal(cause: str, failure: Failure, *key: str) -> Mistake:
    """The mistake to raise when the reference fails. `key` is the spec's key that is at fault."""
    fix = "Mend the reference or the spec."
    if failure.kind == "raised" and failure.call and not key:
        fix += " An intended exception goes under `raises`, or in a transcript under `Traceback`."
    return ReferenceFails(
        f"{cause}:\n{indented(failure_text(failure))}", fix, key=key, limit=failure.limit
    )
