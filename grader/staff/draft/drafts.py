"""Builds a drafted assignment, changing or dropping each check that building refuses.

`grader new --from` guesses a spec from staff's files, and origins.py passes that `Draft` to
`settle`. `settle` builds the draft again and again, and mends checks after each try, until:

    1. Building accepts every check.
    2. No check has a *doubt*: a sign in the reference's replies that the drawn inputs go
       beyond what staff's tests cover, such as a None that no test ever gets.
    3. No check fails a *rival* that passes staff's tests. A rival is the solution with one
       arbitrary choice changed, such as how a tie is broken, so it may be just as right.
       A branch that no test reaches is such a choice too.
    4. No check gives points to code that does no work.

Each try runs only the checks that have changed since the last try.

A test of staff's that the solution fails is *set aside*: the spec keeps it, switched off, for
staff to mend. Staff also decide whether a test may bring secret data files beside student code.

Each drafted `Check` brings its own callbacks: `narrowed` makes a check without a doubt, and
`yielding` makes a check that the rivals pass.
"""

from __future__ import annotations

import bisect
import contextlib
import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from grader.model import progress
from grader.model.errors import Mistake, Question
from grader.model.files import write_tree
from grader.model.records import Files
from grader.model.wording import counted
from grader.record.pytest_file.recording import failing_tests
from grader.record.pytest_file.splitting import has_tests, without_tests
from grader.runtime.checks.pytest_file.check import PytestFile
from grader.runtime.engine import Grader
from grader.runtime.reports.text import failure_text
from grader.runtime.sandbox import best_method, open_sandbox
from grader.runtime.suite import Suite
from grader.staff.attempts import reference_failure
from grader.staff.build.builder import Recorded, build, unprepared
from grader.staff.draft.rivals import disputes
from grader.staff.draft.spec_text import Check, Rival, Value, as_value, spec_text
from grader.staff.draft.strategies.values import Undraftable
from grader.staff.spec.course import LOCK, SPEC, Assignment
from grader.staff.spec.reading import Spec
from grader.staff.verify.expectations import FILE as VERIFY_FILE
from grader.staff.verify.hollow_answers.answers import passing_answer, passing_starter, unearned
from grader.staff.verify.solutions import hurried

_INSIDE = (
    "Student code can read a test that runs `inside`, read its files of expected output, and fake "
    "its verdict."
)
_LONG_SECONDS, _LONG_TOTAL_SECONDS = "300", "2000"
# No input is invented to reach code that staff's tests miss, so a draft may leave such code.
_EXPECTATIONS = b"""\
# `grader verify` lists the code of the reference that no check runs, where a student's bug would
# go unnoticed. Once you have added checks for that code, delete this line to keep it so.
require_coverage: false
"""


def _withhold_unearned_points(draft: Draft, grader: Grader) -> None:
    """Of the checks that need no work, drops the drawn ones and takes the others' points."""
    pairs = list(zip(draft.checks, grader.suite.checks, strict=True))
    for check, built_check in progress.in_turn("Trying answers that do no work", pairs):
        quick = replace(built_check, timeout=1)
        answer = check.given and (passing_answer(grader, quick) or passing_starter(grader, quick))
        if answer:
            _replace(draft, check, None, f"It gives full marks to {answer}.")
        elif check.is_essential and check.points != 0:
            answer, silent, rules = unearned(built_check, grader)
            if answer:
                check.points = 0
                draft.left_out.append(f'"{check.name}" has no points: {answer} passes it.')
            if silent:
                _leave_out_tests(draft, check, dict.fromkeys(silent, "It asserts nothing."))
            if rules:
                check.keys["rules"] = rules
                draft.left_out.append(
                    f'In "{check.name}", the starter passes {", ".join(rules)}. Under `rules`, '
                    "such a test counts only once another test passes."
                )


@dataclass
class Draft:
    """An assignment that is not yet known to build."""

    settings: dict[str, Value]
    checks: list[Check]
    staff: Files  # for the assignment's folder
    reference: Files
    left_out: list[str] = field(default_factory=list)  # a sentence for each thing
    notes: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)  # which staff must answer in the spec
    starter: Files = field(default_factory=dict)  # for `starter: own`
    rivals: list[Rival] | None = None  # until they have been tried
    aside: list[Check] = field(default_factory=list)
    recorded: Recorded = field(default_factory=dict)  # so that a try runs only the changed checks
    may_be_slow: bool = False  # its time limits are a guess, and may be raised once
    # Takes the points from checks that need no work, and says so in `left_out`. It is called once.
    withhold: Callable[[Draft, Grader], None] | None = _withhold_unearned_points


def settle(name: str, draft: Draft) -> tuple[Files, Suite | None]:
    """Mends the draft until it builds, and returns the course's files and their suite.

    There is no suite if every check is set aside. Only a temporary folder is written to.
    """
    with tempfile.TemporaryDirectory(prefix="grader-draft-") as scratch:
        folder = Path(scratch, "assignments", name)
        write_tree(folder, draft.staff)
        write_tree(Path(scratch, "reference", name), draft.reference)
        write_tree(Path(scratch, "starter", name), draft.starter)
        suite = None
        while suite is None:
            if draft.aside and not (draft.checks or draft.settings.get("marked_by_staff")):
                text, _ = spec_text(draft.settings, [], draft.left_out, draft.aside)
                # With nothing after the key, staff only have to remove the signs of the comment.
                write_tree(folder, {SPEC: text.replace("checks: []", "checks:").encode()})
                break
            with progress.doing(f"Trying {counted(len(draft.checks), 'check')}"):
                suite = _try_to_build(draft, folder)
        if exposed := [check for check in draft.checks if suite and _exposes_data(check, suite)]:
            for check in exposed:
                _ask_about_inside(draft, check)
            text, _ = spec_text(draft.settings, draft.checks, draft.left_out, draft.aside)
            write_tree(folder, {SPEC: text.encode()})
        own = {VERIFY_FILE: _EXPECTATIONS, **draft.staff, SPEC: (folder / SPEC).read_bytes()}
        if (folder / LOCK).exists():
            own[LOCK] = (folder / LOCK).read_bytes()
    files = {f"assignments/{name}/{path}": data for path, data in own.items()}
    files |= {f"starter/{name}/{path}": data for path, data in draft.starter.items()}
    return files | {f"reference/{name}/{p}": data for p, data in draft.reference.items()}, suite


def _try_to_build(draft: Draft, folder: Path) -> Suite | None:
    """Builds once. Returns the suite, or None if a check had to be changed or dropped."""
    if not (draft.checks or draft.settings.get("marked_by_staff")):
        cause = "\n".join(["Nothing could be drafted.", *draft.left_out])
        raise Mistake(cause, "Add a few tests, docstring examples or type hints.")
    text, starts = spec_text(draft.settings, draft.checks, draft.left_out, draft.aside)
    write_tree(folder, {SPEC: text.encode()})
    try:
        with contextlib.closing(open_sandbox(best_method())) as sandbox:
            suite = build(Assignment.find(str(folder)), sandbox, recorded=draft.recorded)
    except Mistake as first:
        is_slow = any(getattr(each, "limit", "") == "time" for each in first.all())
        if is_slow and draft.may_be_slow:
            _allow_more_time(draft)
            return None
        checks, mended = list(draft.checks), set()
        for mistake in first.all():
            # The mistake's line in the spec tells which check was refused, counting from 1. The
            # number is 0 if the mistake lies outside all checks, where nothing can be mended.
            file, _, line = mistake.place.rpartition(":")
            number = bisect.bisect(starts, int(line)) if file.endswith(SPEC) else 0
            if not number:
                raise Mistake("\n".join([mistake.cause, *draft.left_out]), mistake.fix) from None
            if number not in mended:  # the next try shows what is left of its other mistakes
                mended.add(number)
                _mend(draft, checks[number - 1], mistake, folder)
        return None
    if _revise(draft, suite.prepared, lambda check: check.narrowed):
        return None
    rivals, draft.rivals = draft.rivals, None
    disputed = {} if rivals is None else disputes(rivals, draft.checks, suite)
    if _revise(draft, disputed, lambda check: check.yielding):
        return None
    # `grader verify` allows the reference only a part of each time limit.
    if draft.may_be_slow and reference_failure(hurried(suite), best_method()):
        _allow_more_time(draft)
        return None
    withhold, before = draft.withhold, len(draft.left_out)
    draft.withhold, draft.may_be_slow = None, False
    if withhold:
        with Grader(suite, best_method()) as grader:
            withhold(draft, grader)
    return suite if len(draft.left_out) == before else None


def _allow_more_time(draft: Draft) -> None:
    """Gives a converted assignment long time limits."""
    draft.may_be_slow = False
    limits = draft.settings.get("limits")
    longer = {"import_seconds": _LONG_SECONDS, "total_seconds": _LONG_TOTAL_SECONDS}
    draft.settings["limits"] = (limits if isinstance(limits, dict) else {}) | longer
    for check in draft.checks + [each.fallback for each in draft.checks if each.fallback]:
        check.keys["timeout"] = _LONG_SECONDS
    draft.notes.append(f"The solution is slow, so each cell and test has {_LONG_SECONDS} seconds.")


def _revise(
    draft: Draft,
    evidence: dict[str, Any],
    callback_of: Callable[[Check], Callable[[Check, Any], Check] | None],
) -> bool:
    """Lets each check's callback replace or drop that check, and returns whether any did.

    `evidence` has what the callback gets, by the check's name.
    """
    before = list(draft.checks)
    for check in before:
        if check.name in evidence and (callback := callback_of(check)):
            try:
                _replace(draft, check, callback(check, evidence[check.name]), "")
            except Undraftable as why:
                _replace(draft, check, None, f"The reason is that {why}.")
    return draft.checks != before


def _mend(draft: Draft, check: Check, mistake: Mistake, folder: Path) -> None:
    """Changes or drops a check that building refused.

    If building asked staff a Question, the check gets the answer that asks least of students.
    """
    reason = _one_line(mistake.cause)
    answer = mistake.lenient_answer if isinstance(mistake, Question) else {}
    if answer.keys() - check.keys.keys():
        check.keys |= {key: as_value(value) for key, value in answer.items()}
        lines = ", ".join(f"`{key}: {json.dumps(value)}`" for key, value in answer.items())
        draft.notes.append(f'"{check.name}" has {lines}, which asks least of students. {reason}')
    elif check.fallback or "pytest" not in check.keys:
        _replace(draft, check, check.fallback, reason)
    elif check.keys.get("inside") != "true":
        _move_inside(draft, check, reason, folder)
    elif failures := _failing_tests(check, folder):
        # These fail in the student's own process too. The other tests may not need to run there.
        del check.keys["inside"]
        check.remark = ""
        _forget_notes(draft, check)
        _leave_out_tests(draft, check, failures)
    else:
        _replace(draft, check, None, reason)


def _leave_out_tests(draft: Draft, check: Check, reasons: dict[str, str]) -> None:
    """Lists tests under a pytest check's `without`, and removes whole files from the check."""
    paths = [path for path in _listed(check, "pytest") if path not in reasons]
    known = _listed(check, "without")
    names = [name for name in reasons if not name.endswith(".py") and name not in known]
    if not paths or (not names and paths == _listed(check, "pytest")):
        _replace(draft, check, None, " ".join(reasons.values()))
        return
    draft.left_out += [f"{name} was set aside. {reason}" for name, reason in reasons.items()]
    check.keys |= {"pytest": paths, "without": known + names}
    if isinstance(check.keys.get("inside"), list):
        check.keys["inside"] = [name for name in _listed(check, "inside") if name not in names]


def _listed(check: Check, key: str) -> list[str]:
    value = check.keys.get(key, [])
    return [value] if isinstance(value, str) else list(map(str, value))


def _move_inside(draft: Draft, check: Check, reason: str, folder: Path) -> None:
    """Sets `inside` on a pytest check, so that tests run in the student's own process.

    The first call lists only the tests that fail outside. If that is not enough, all tests move.
    """
    names = [] if "inside" in check.keys else list(_failing_tests(check, folder))
    files = {path: draft.staff[path] for path in _listed(check, "pytest")}
    if any(name.endswith(".py") for name in names) or not has_tests(without_tests(files, names)):
        names = []
    check.keys["inside"] = names or "true"
    which = ", ".join(names) or "all tests"
    _forget_notes(draft, check)
    draft.notes.append(f'In "{check.name}", {which} must run `inside`. {_INSIDE} {reason}')
    if _INSIDE not in check.remark:
        check.remark = f"{check.remark} {_INSIDE}".strip()


def _exposes_data(check: Check, suite: Suite) -> bool:
    """Whether the tests that run `inside` need a data file that students don't have."""
    is_in_kit = check.keys.get("visibility") == "visible" and "in_kit" not in check.keys
    if is_in_kit or "inside" not in check.keys:
        return False
    tests = suite.prepared[check.name]
    in_sandbox = tests.files if check.keys["inside"] == "true" else tests.inside_files
    return any(not path.endswith(".py") for path in in_sandbox)


def _ask_about_inside(draft: Draft, check: Check) -> None:
    """Makes the check's `inside` a comment, so that building stops until staff have decided."""
    tests = check.keys["# inside"] = check.keys.pop("inside")
    removal = "delete the check" if tests == "true" else "list those tests under `without`"
    question = (
        "The assignment won't build until you choose. To accept that risk, remove the # before "
        f"`inside`. Otherwise {removal}, and write a `program` or `call` check instead."
    )
    check.remark += f" {question}"
    draft.questions.append(
        f'"{check.name}" has data files that students don\'t get. {_INSIDE} {question}'
    )


def _forget_notes(draft: Draft, check: Check) -> None:
    draft.notes = [note for note in draft.notes if not note.startswith(f'In "{check.name}", ')]


def _failing_tests(check: Check, folder: Path) -> dict[str, str]:
    """Why the reference fails each test that it fails, with the check as the spec now has it."""
    assignment = Assignment.find(str(folder))
    suite = unprepared(assignment, Spec(assignment))
    (tests,) = [each for each in suite.checks if each.name == check.name]
    assert isinstance(tests, PytestFile)
    with Grader(suite, best_method()) as grader:
        failures = failing_tests(tests, grader.reference_session(tests))
    return {
        name: _one_line(f"The solution fails it in the sandbox: {failure_text(failure)}")
        for name, failure in failures.items()
    }


def _one_line(text: str) -> str:
    return " ".join(text.split())[:300]


def _replace(draft: Draft, check: Check, replacement: Check | None, reason: str) -> None:
    """Puts `replacement` in the check's place. With None, drops the check and notes the reason."""
    if replacement:
        draft.checks[draft.checks.index(check)] = replacement
    else:
        draft.checks.remove(check)
        draft.aside += [check] if check.is_essential else []
        fate = "set aside" if check.is_essential else "left out"
        draft.left_out.append(f'"{check.name}" was {fate}. {reason}')
