"""Builds a suite: draws the inputs, records the reference, and refuses what it doesn't pass."""

from __future__ import annotations

import ast
import builtins
import contextlib
import sys
import traceback
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from grader.model.errors import Mistake, ReferenceFails
from grader.model.materials import module_name
from grader.model.records import Files
from grader.model.results import Failed, Failure
from grader.runtime.checks.base import Check, Generated
from grader.runtime.engine import Grader
from grader.runtime.reports.terminal import indented
from grader.runtime.reports.text import failure_text
from grader.runtime.sandbox import best_method
from grader.runtime.session.failures import DRIVERS
from grader.runtime.session.staff_code import TRUSTED_FILES, StaffCode, with_imports
from grader.runtime.submission import arrange, needed_files
from grader.runtime.suite import Suite
from grader.staff.build.definitions import bindings, parsed
from grader.staff.build.inputs.lock import Lock
from grader.staff.build.starter.stored import starter_of
from grader.staff.spec.course import LOCK, SPEC, Assignment
from grader.staff.spec.reading import Spec

_FOR_STUDENTS = {"public.py": ("grader.grid",), "drivers.py": ("grader",)}


def build(assignment: Assignment) -> Suite:
    spec = Spec(assignment)
    suite = unprepared(assignment, spec)
    _try_staff_code(assignment, suite)
    lock = Lock(assignment, suite)
    inputs = {}
    for check in suite.checks:
        try:
            inputs[check.name] = lock.inputs(check) if isinstance(check, Generated) else []
        except Mistake as mistake:
            raise (spec.placed(mistake, check) if mistake.key else mistake) from None
    with Grader(suite, best_method()) as grader:
        _require_all(grader, spec)
        for check in suite.checks:
            try:
                suite.prepared[check.name] = _prepare(check, inputs[check.name], grader)
            except Mistake as mistake:
                raise spec.placed(mistake, check) from None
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
    parsed(assignment.reference, assignment.course / "reference" / assignment.name)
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
    reference = needed_files(arrange(assignment.reference, suite).files, suite)
    drivers = {f"{DRIVERS}.py": staff["drivers.py"]} if "drivers.py" in staff else {}
    homes, borrowed = _student_homes(reference, suite), _borrowed_names(reference, suite)
    # What a staff file merely imports must not stand in for what the student is to write.
    written = suite.required_names | (homes.keys() - borrowed.keys())
    staff_names = {name: name for name, source in borrowed.items() if name == source}
    staff_names |= _homes({**drivers, **provided}, set(written))
    staff_names.pop(DRIVERS, None)
    return replace(
        suite,
        reference=reference,
        starter=starter_of(assignment, reference, suite),
        module_of=homes,
        staff_names={
            n: home for n, home in staff_names.items() if n not in suite.submitted_modules
        },
    )


def _homes(files: Files, never_imported: set[str]) -> dict[str, str]:
    """The first module that defines each name, or else the first that imports it."""
    trees = {module_name(path): tree for path, tree in parsed(files).items() if module_name(path)}
    defined: dict[str, str] = {}
    imported: dict[str, str] = {}
    for module, tree in reversed(trees.items()):
        for name, binder in bindings(tree):
            if not isinstance(binder, ast.alias):
                defined[name] = module
            elif name not in never_imported:
                imported[name] = module
    return imported | {module: module for module in trees} | defined


def _student_homes(reference: Files, suite: Suite) -> dict[str, str]:
    """Only submitted modules: how the reference is split up inside is not asked of students."""
    roots = {p: data for p, data in reference.items() if module_name(p) in suite.submitted_modules}
    modules = {module_name(path): module_name(path) for path in reference if module_name(path)}
    inner = {m: m for m in modules if m.partition(".")[0] in suite.submitted_modules}
    return inner | _homes(roots, set())


def _borrowed_names(reference: Files, suite: Suite) -> dict[str, str]:
    """What the reference takes from elsewhere, and a right answer need not: name -> its source."""
    roots = {p: data for p, data in reference.items() if module_name(p) in suite.submitted_modules}
    own = {module_name(path).partition(".")[0] for path in reference}
    trees = parsed(roots).values()
    bound = [pair for tree in trees for pair in bindings(tree)]
    sources = {
        alias: alias.name if isinstance(node, ast.Import) else f"{node.module}.{alias.name}"
        for tree in trees
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0)
        for alias in node.names
    }
    asked = suite.required_names | {name for name, binder in bound if binder not in sources}
    return {
        name: sources[binder]
        for name, binder in bound
        if name not in asked
        and isinstance(binder, ast.alias)
        and sources[binder].partition(".")[0] not in own
    }


def _try_staff_code(assignment: Assignment, suite: Suite) -> None:
    for file, tree in parsed(
        {f: suite.staff[f] for f in _FOR_STUDENTS if f in suite.staff}
    ).items():
        if file == "drivers.py":
            own = suite.provided_modules + suite.submitted_modules
        else:
            beside = {module_name(path).partition(".")[0] for path in suite.staff}
            own = [*suite.provided_modules, *(beside - {"helpers", "drivers"})]
        for node in ast.walk(tree):
            for module in _imported_modules(node):
                top = module.partition(".")[0]
                allowed = (
                    module in _FOR_STUDENTS[file] or top in own or top in sys.stdlib_module_names
                )
                if not allowed and top not in " ".join(suite.settings.packages):
                    raise Mistake(
                        f"Students get {file}, and don't have `{module}` where it runs.",
                        "Use it in helpers.py instead.",
                        place=f"{assignment.folder / file}:{getattr(node, 'lineno', 1)}",
                    )
    if "helpers.py" in with_imports(["public.py"], suite.staff):
        raise Mistake(
            "Students get public.py with what it imports, and that imports helpers.py.",
            "Move what it needs out of helpers.py.",
            place=str(assignment.folder / "public.py"),
        )
    with contextlib.closing(StaffCode(suite)) as staff:
        for file in (file for file in TRUSTED_FILES if file in suite.staff):
            try:
                staff.module(file[:-3])
            except (Exception, SystemExit) as error:
                frames = traceback.extract_tb(error.__traceback__)
                line = next((f.lineno for f in frames[::-1] if Path(f.filename).name == file), 1)
                raise Mistake(
                    f"Importing this raises {type(error).__name__}: {error}",
                    "Mend it. It can import provided modules, but not the reference.",
                    place=f"{assignment.folder / file}:{line}",
                ) from None


def _imported_modules(node: ast.AST) -> list[str]:
    if isinstance(node, ast.ImportFrom):
        secret = [a.name for a in node.names if a.name in ("solvers", "strategies")]
        return [f"{node.module}.{secret[0]}" if secret else node.module or ""]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def _require_all(grader: Grader, spec: Spec) -> None:
    requires = spec.settings.requires
    try:
        names = sorted(grader.suite.required_names)
        unmet = grader.reference_session().unmet(names, requires) if requires else []
    except Failed as failed:
        raise spec.file.placed(
            _refusal("The reference can't be used", failed.failure, "requires")
        ) from None
    if unmet:
        failure = Failure("\n".join(unmet))
        raise spec.file.placed(
            _refusal("The reference doesn't meet `requires`", failure, "requires")
        )


def _prepare(check: Check, inputs: list[str], grader: Grader) -> object:
    try:
        prepared = check.prepare(inputs, grader.reference_session())
        _refuse_unfair_names(check.names(prepared), grader.suite)
        outcomes = check.run(prepared, grader.reference_session())
        failures = [failure for outcome in outcomes for failure in outcome.failures]
    except Failed as failed:
        failures = [failed.failure]
    if failures := [failure for failure in failures if not failure.partial]:
        raise _refusal(f'The reference fails "{check.name}"', failures[0])
    return prepared


def _refuse_unfair_names(names: Collection[str], suite: Suite) -> None:
    """Names that resolve so that any answer would pass, or so that a right one could fail."""
    standard = set(dir(builtins)) - suite.required_names - suite.staff_names.keys()
    if standard.issuperset(names) and (
        meant := [name for name in names if name in suite.module_of]
    ):
        cause = f"`{meant[0]}` is Python's builtin here, so no code of the student's is checked."
        raise Mistake(cause, "List it under `requires`.")
    borrowed = _borrowed_names(suite.reference, suite)
    for name in names:
        if name in borrowed and name not in suite.staff_names and name not in standard:
            raise Mistake(
                f"`{name}` is only imported by the reference, and a right answer may not have it.",
                "Import it in drivers.py or in the transcript, or list it under `requires`.",
            )


def _refusal(cause: str, failure: Failure, *key: str) -> Mistake:
    fix = "Mend the reference or the spec."
    if failure.kind == "raised" and failure.call and not key:
        fix += " An intended exception goes under `raises`, or in a transcript under `Traceback`."
    return ReferenceFails(f"{cause}:\n{indented(failure_text(failure))}", fix, key=key)
