"""Runs a `pytest` check's files on the reference, to learn which tests exist and what they need.

Building calls `record`. Tests normally run outside the sandbox, and reach the code under test
through stand-ins. The spec's `inside` key moves all the tests, or the listed tests, into the
sandbox. An `Order` is a request for one run of pytest, and an *ending* is one test's result.
"""

from __future__ import annotations

from dataclasses import replace

from grader.model.errors import Mistake, ReferenceFails
from grader.model.records import Files
from grader.model.results import Failure
from grader.record.pytest_file import needed_files, patch_detector, splitting, static_checks
from grader.record.pytest_file.weighing import leaderboard_test, weighed
from grader.runtime.checks.pytest_file.check import PytestFile, usable_files
from grader.runtime.checks.pytest_file.records import Tests
from grader.runtime.checks.pytest_file.scoring import failure_of
from grader.runtime.pytest_host.orders import Order
from grader.runtime.pytest_host.results import CollectedTest, PytestRun
from grader.runtime.reports.terminal import indented
from grader.runtime.reports.text import failure_text
from grader.runtime.session.session import Session


def record(check: PytestFile, inputs: list[str], reference: Session) -> Tests:
    """Finds the tests, their points and their files. Raises a Mistake if the reference fails.

    If `inside` lists tests by name, the listed tests and the others are run separately.
    """
    materials = reference.materials
    static_checks.require_files(check.paths, materials.staff)
    test_files = _test_files(check, materials.staff)
    listed = check.inside if isinstance(check.inside, list) else []
    main = replace(check, inside=check.inside is True)
    main_files = splitting.without_tests(test_files, listed) if listed else test_files
    run, files = _passing_run(main, reference, main_files)
    inside_passed: list[CollectedTest] = []
    inside_files: Files = {}
    if listed:
        inside_run, inside_files = _passing_run(
            replace(check, inside=True), reference, splitting.with_only_tests(test_files, listed)
        )
        # The sandbox's copy may keep unlisted tests that other code refers to. Count those once.
        inside_passed = [test for test in inside_run.passed() if test.id not in run.endings]
    passed = run.passed() + inside_passed
    if not passed:
        fix = "Name its functions test_..., and don't skip them all."
        raise Mistake("The reference passes no test of this file.", fix, key=("pytest",))
    code = {name: materials.staff[name] for name in files | inside_files if name.endswith(".py")}
    scored = [test for test in passed if not test.leaderboard]
    tests = Tests(
        tests=weighed(check, scored, static_checks.definitions(reference.files)),
        files=sorted(files | inside_files),
        operators={
            part: names
            for ending in run.endings.values()
            for part, names in ending.asked.items()
            if names
        },
        exports=static_checks.exports(reference.files, list(code.values())),
        starred=static_checks.starred(code, reference.files, materials.required_names),
        leaderboard=[leaderboard_test(test) for test in passed if test.leaderboard],
        inside_ids=[test.id for test in inside_passed],
        inside_files=inside_files,
    )
    if "helpers.py" in tests.files and check.for_kit(tests):
        raise Mistake(
            "These tests are visible, but import helpers.py, which students don't get.",
            "Move what they need to public.py.",
            key=("pytest",),
        )
    return tests


def failing_tests(check: PytestFile, reference: Session) -> dict[str, Failure]:
    """How the reference fails each test that it fails, by the name that `inside` would list.

    A failure that lies in no single test goes by the path of its file.
    """
    usable = usable_files(reference.materials.staff, reference.files)
    test_files = _test_files(check, reference.materials.staff)
    failures: dict[str, Failure] = {}
    while True:  # A refused test ends its run, so later failures need another run.
        run = _run_all(check, reference, usable | splitting.without_tests(test_files, [*failures]))
        found = {
            splitting.name_of(test_id, test_files) or test_id.partition("::")[0]: ending
            for test_id, ending in run.endings.items()
            if ending.outcome == "failed"
        }
        is_last = found.keys() <= failures.keys() or any(name.endswith(".py") for name in found)
        failures |= {name: failure_of(ending, reference) for name, ending in found.items()}
        if is_last:
            return failures


def _test_files(check: PytestFile, staff: Files) -> Files:
    files = {path: staff[path] for path in check.paths}
    if check.rules:
        splitting.without_tests(files, check.rules, "rules")  # which refuses an unknown name
    return splitting.without_tests(files, check.without, "without") if check.without else files


def _passing_run(
    check: PytestFile, reference: Session, test_files: Files
) -> tuple[PytestRun, Files]:
    """Requires the reference to pass these tests. Returns the run, and the files that it needs."""
    usable = usable_files(reference.materials.staff, reference.files) | test_files
    run = _run_all(check, reference, usable)
    # Start from the test files, and the files of staff's that the run opened.
    names = sorted({*check.paths, *usable.keys() & run.opened})
    if not check.inside:
        code = [usable[name] for name in names if name.endswith(".py")]
        static_checks.refuse_shared_state(reference.materials.provided, code)
    for test_id, ending in run.endings.items():
        if ending.outcome == "failed":
            raise _reference_fails(check, test_id, failure_of(ending, reference))

    def are_enough(subset: list[str]) -> bool:
        rerun = _run_all(check, reference, {name: usable[name] for name in subset})
        return rerun.outcomes() == run.outcomes()

    # Where students can read the tests' files, those files are limited to the necessary ones.
    visibilities = {test.visibility or check.visibility for test in run.passed()}
    if check.inside or "visible" in visibilities:
        names += needed_files.also_needed(names, sorted(usable.keys() - names), are_enough)
    return run, {name: usable[name] for name in names}


def _run_all(check: PytestFile, reference: Session, files: Files) -> PytestRun:
    """Runs every test on the reference. An error outside any test is blamed on the first file."""
    code = [data for name, data in files.items() if name.endswith(".py")]
    exports = static_checks.exports(reference.files, code)
    order = Order(
        check.paths, files, None, check.timeout, exports=exports, detector=patch_detector.__name__
    )
    run = check.run_pytest(order, reference, {})
    # A blocker is a failure that ended the whole run. Charge it to the test that was running.
    if run.blocker and (run.running or not run.endings):
        run.endings[run.running or check.paths[0]] = run.blocker
    return run


def _reference_fails(check: PytestFile, test_id: str, failure: Failure) -> Mistake:
    how, fix = "", "Mend the test or the reference."
    if not check.inside:
        how = " through the stand-ins"
        fix += (
            " If the test starts the student's program, patches other modules under it or "
            "hands it objects of its own, list it under `inside`, or set `inside: true`. Student "
            "code can then read that test and its files of expected output, and fake its verdict."
        )
    return ReferenceFails(
        f"The reference doesn't pass {test_id}{how}:\n{indented(failure_text(failure))}",
        fix,
        key=("pytest",),
        limit=failure.limit,
    )
