"""Builds a suite: draws the inputs, records the reference, and refuses what it doesn't pass.

`built` in this package calls `build` when the cache has no suite. The *lock* is cases.lock,
which stores each check's drawn inputs so that every machine uses the same inputs. `spec.placed`
adds the spec's file and line to a Mistake.
"""

from __future__ import annotations

import contextlib
from dataclasses import fields, replace

from grader.model import progress
from grader.model.errors import Mistake, ReferenceFails
from grader.model.results import Failed, Failure
from grader.runtime.checks.base import REFERENCE_SHARE, Check, Generated
from grader.runtime.engine import Grader
from grader.runtime.grading.stepped import cell_order, require_known_cell
from grader.runtime.reports.terminal import indented
from grader.runtime.reports.text import failure_text
from grader.runtime.sandbox import best_method, open_sandbox
from grader.runtime.sandbox.job import Sandbox
from grader.runtime.session import signatures
from grader.runtime.session.preloading import worth_preloading_for_building
from grader.runtime.submission import arrange, needed_files
from grader.runtime.suite import Suite
from grader.staff.attempts import attempt
from grader.staff.build.inputs.lock import Lock
from grader.staff.build.names import (
    refuse_unfair_names,
    staff_modules,
    student_modules,
    unfair_names,
)
from grader.staff.build.notebooks import (
    landmarks,
    require_loads,
    starter_cells,
    translated_files,
    variable_scripts,
)
from grader.staff.build.side_by_side import for_each_check
from grader.staff.build.staff_files import require_usable_staff_files
from grader.staff.build.starter.stored import starter_of
from grader.staff.spec.course import LOCK, SPEC, Assignment
from grader.staff.spec.reading import Spec
from grader.staff.syntax import parsed

Recorded = dict[str, object]
"""What was prepared for each check that the reference has passed, by the check's `_identity`."""


def build(
    assignment: Assignment,
    sandbox: Sandbox,
    *,
    saves_lock: bool = True,
    recorded: Recorded | None = None,
) -> Suite:
    """Builds the assignment's suite, and stores newly drawn inputs in its lock.

    A faulty check doesn't stop the others from being tried. All mistakes are raised together.
    The builds of one draft share `recorded`, and so run no check twice.
    """
    recorded = {} if recorded is None else recorded
    spec = Spec(assignment, partial=True)
    with spec.refusals.noting():  # a mistake that gets this far would recur in every check
        suite = unprepared(assignment, spec)
        require_usable_staff_files(assignment, suite)
        lock = Lock(assignment, suite)
        _prepare_checks(spec, suite, _inputs(spec, suite, lock), lock, sandbox, recorded)
    spec.refusals.raise_all()
    if saves_lock:
        lock.save()
    return suite


def try_building(assignment: Assignment) -> None:
    """Raises every mistake that building finds, and writes nothing."""
    with contextlib.closing(open_sandbox(best_method())) as sandbox:
        build(assignment, sandbox, saves_lock=False)


def whole_spec(assignment: Assignment) -> Spec:
    """The assignment's spec. If it has mistakes, those that building finds are raised with them."""
    spec = Spec(assignment, partial=True)
    if spec.refusals:
        try_building(assignment)
    return spec


def _inputs(spec: Spec, suite: Suite, lock: Lock) -> dict[str, list[str]]:
    """The inputs of each check, by its name. A check whose strategies fail has no entry."""
    inputs = {}
    for check in progress.in_turn("Drawing inputs", suite.checks, lambda check: check.name):
        # A mistake without a key is about the lock, and not about a line of the spec.
        with spec.refusals.noting(lambda m: spec.placed(m, check) if m.key else m):  # noqa: B023
            inputs[check.name] = lock.inputs(check) if isinstance(check, Generated) else []
    for key, given in spec.faulty_given.items():
        from grader.runtime.checks.calls.check import Property
        from grader.staff.build.inputs.drawing import draw_values

        with spec.noting(key):
            draw_values(Property(name="", given=given), suite, 0, 1)
    return inputs


def _prepare_checks(
    spec: Spec,
    suite: Suite,
    inputs: dict[str, list[str]],
    lock: Lock,
    sandbox: Sandbox,
    recorded: Recorded,
) -> None:
    """Runs the reference for each check that has its inputs, and fills in `suite.prepared`."""
    if spec.refusals and not (inputs or suite.settings.requires):
        return
    with Grader(suite, sandbox) as grader:
        _fit_for_building(grader)
        if not recorded:
            with progress.doing("Loading the reference"):
                require_loads(grader)
                _require_reference_meets_requires(grader, spec)
        unfair = unfair_names(suite)
        ready = [check for check in suite.checks if check.name in inputs]
        ready.sort(key=lambda check: cell_order(check, suite))

        def prepare(grader: Grader, check: Check) -> tuple[str, object, int | None] | Mistake:
            """The check's identity, what was prepared, and how many inputs the lock is to keep."""
            _fit_for_building(grader)
            try:
                is_new = _identity(check, inputs[check.name]) not in recorded
                # A number of `cases` that staff wrote themselves is never reduced.
                may_thin = is_new and "cases" not in spec.written[check.name]
                if may_thin and isinstance(check, Generated):
                    inputs[check.name] = _affordable_inputs(check, inputs[check.name], lock, grader)
                key = _identity(check, inputs[check.name])
                if key not in recorded:
                    recorded[key] = prepared_check(check, inputs[check.name], grader, unfair)
                return key, recorded[key], lock.kept(check)
            except Mistake as mistake:
                return mistake

        for check, answer in zip(ready, for_each_check(prepare, ready, grader), strict=True):
            if isinstance(answer, Mistake):
                spec.refusals += spec.placed(answer, check).all()
            else:
                key, prepared, kept = answer
                suite.prepared[check.name] = recorded[key] = prepared
                lock.thin(check, kept)


def _fit_for_building(grader: Grader) -> None:
    """Makes the grader's sandbox quicker for the reference and its variants."""
    if not grader.sandbox.is_for_staff:
        grader.sandbox.is_for_staff = True
        grader.sandbox.preload = [
            *grader.sandbox.preload,
            *worth_preloading_for_building(grader.suite),
        ]


def _identity(check: Check, inputs: list[str]) -> str:
    """What decides a check's recording in a draft, whose time limits are only ever raised."""
    names = [key.name for key in fields(check) if key.name not in ("points", "rules", "timeout")]
    return repr((type(check), [getattr(check, name) for name in names], inputs))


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
        if failed.failure.kind != "missing":
            raise spec.file.placed(
                _refusal("The reference can't be used", failed.failure, "requires")
            ) from None
        unmet = [failure_text(failed.failure)]
    if unmet:
        failure = Failure("\n".join(unmet))
        with spec.noting():
            raise _refusal("The reference doesn't meet `requires`", failure, "requires")


def _affordable_inputs(
    check: Generated, inputs: list[str], lock: Lock, grader: Grader
) -> list[str]:
    """The inputs, or fewer if the reference is too slow for all of them.

    `lock.thin` stores the smaller number, so that the choice is made only once. Inputs that were
    stored earlier all stay, unless the reference can't finish them in time.
    """
    if not check.draws_inputs() or lock.kept(check) is not None:
        return inputs
    count = check.affordable(inputs, grader.reference_session(check))
    # `count` is how many inputs fit in the reference's share of the time limit. Inputs that were
    # stored earlier may take the whole limit.
    if count >= len(inputs) * (1 if lock.is_new(check) else REFERENCE_SHARE):
        return inputs
    lock.thin(check, count)
    return lock.inputs(check)


def prepared_check(check: Check, inputs: list[str], grader: Grader, unfair: set[str]) -> object:
    """What grading needs for a check. Refuses a check that the reference doesn't pass."""
    require_known_cell(check, grader.suite)
    try:
        prepared = check.prepare(inputs, grader.reference_session(check))
        refuse_unfair_names(check.names(prepared), unfair, grader.suite)
        failures = attempt(check, grader.suite.reference, grader, prepared)
    except Failed as failed:
        failures = [failed.failure]
    except Mistake as mistake:
        raise _with_advice(mistake, mistake.undefined, [], check, grader.suite) from None
    if failures:
        refusal = _refusal(f'The reference fails "{check.name}"', failures[0])
        raise _with_advice(refusal, failures[0].undefined, failures[0].names, check, grader.suite)
    return prepared


def _with_advice(
    mistake: Mistake, undefined: str, offered: list[str], check: Check, suite: Suite
) -> Mistake:
    """The mistake, with a better fix if the check's own text uses the `undefined` name."""
    from grader.staff.build.inputs.advice import better_fix

    mistake.fix = better_fix(undefined, offered, check, suite) or mistake.fix
    return mistake


def _refusal(cause: str, failure: Failure, *key: str) -> Mistake:
    """The mistake to raise when the reference fails. `key` is the spec's key that is at fault."""
    fix = "Mend the reference or the spec."
    if failure.exception == "EOFError":
        fix = 'Give a line for each `input()` under `stdin`, such as `stdin: ["Ann", "3"]`.'
    elif failure.session and "\\n" in failure.call:
        fix += ' To type several lines, list them: `stdin: ["Ann", "3"]`.'
    elif failure.kind == "raised" and failure.call and not (key or failure.session):
        fix += " If the task rules out such an input, narrow the strategy under `given`."
        fix += " An intended exception goes under `raises`, or in a transcript under `Traceback`."
    return ReferenceFails(
        f"{cause}:\n{indented(failure_text(failure))}", fix, key=key, limit=failure.limit
    )
