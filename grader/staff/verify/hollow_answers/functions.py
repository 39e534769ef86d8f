"""Tries *hollow* answers, which do none of the work, on a `call` or an `object` check.

claim.py calls this for `grader verify`. A hollow answer is the reference with code appended that
replaces its functions. A `way` is the source text that says how the replacements answer:

    Literal(0)       always returns that value
    Anything()       returns an object that equals everything
    Raising()        always raises
    AsOnInput(...)   always returns the reference's answer for one fixed input

`attempt` returns the failures, so an empty list means that the hollow answer passed.
"""

from __future__ import annotations

from dataclasses import replace

from grader.model.records import Files
from grader.model.results import Failure
from grader.record.pytest_file.splitting import name_of, without_assertions
from grader.runtime.checks.base import Check
from grader.runtime.checks.calls.check import Property
from grader.runtime.checks.objects.check import ObjectCheck
from grader.runtime.checks.pytest_file.check import PytestFile
from grader.runtime.checks.trials.records import Recording, reply_of
from grader.runtime.compare.display import display
from grader.runtime.engine import Grader
from grader.runtime.submission import Submission
from grader.runtime.suite import Suite
from grader.staff.attempts import attempt
from grader.wire.cells import Marker

_LITERALS: tuple[object, ...] = (True, False, 0, 1, [], "")
_FEW_TRIES = 2
_MANY_TRIES = 16


def passing_functions(check: Property, cases: Recording, grader: Grader) -> str:
    """Describes hollow functions that pass the check. Empty if none do."""
    return _Functions(check, cases, grader).passing_answer()


def passing_class(check: ObjectCheck, recorded: Recording, grader: Grader) -> str:
    """Describes a class with hollow methods that passes the check. Empty if none does."""
    ways = {
        "Literal(None)": "empty methods",
        "Anything()": "an object that is equal to everything",
        **{f"Literal({value!r})": f"methods that always answer {value!r}" for value in _LITERALS},
    }
    for way, words in ways.items():
        if not attempt(check, _hollowed(grader.suite, recorded.names, way), grader):
            return words
    return ""


def unearned(check: Check, grader: Grader) -> tuple[str, list[str]]:
    """What a check of staff's own tests gives away, for `grader new --from`.

    Returns a description of a hollow answer that passes the whole check, if there is one. For
    pytest files, also returns the tests that assert nothing and pass with empty bodies.
    """
    suite = grader.suite
    is_pytest = isinstance(check, PytestFile)
    hurried = replace(check, timeout=1)  # a hollow answer takes no time, unless a test waits for it

    def failures(way: str) -> list[Failure]:
        return attempt(hurried, _hollowed(suite, [], way), grader)

    # A check of a constant calls no function, and so has no work to ask for.
    if not suite.required_names or not (is_pytest or failures("Raising()")):
        return "", []
    for value in (None, True, False):
        if not failures(f"Literal({value})"):
            return f"code that always answers {value}", []
    if not isinstance(check, PytestFile):
        return "", []
    files = {path: suite.staff[path] for path in check.paths}
    prepared, silent = suite.prepared[check.name], without_assertions(files)
    tests = [test for test in prepared.tests if name_of(test.id, files) in silent]
    session = grader.session(Submission(_hollowed(suite, [], "Literal(None)")), hurried)
    outcomes = hurried.run(replace(prepared, tests=tests), session) if tests else []
    results = [(name_of(t.id, files), o.passed) for t, o in zip(tests, outcomes, strict=True)]
    return "", sorted({name for name, _ in results if (name, False) not in results})


class _Functions:
    """Tries a property on the reference with its functions hollowed out."""

    def __init__(self, check: Property, cases: Recording, grader: Grader) -> None:
        self._check = check
        self._cases = cases
        self._replies = [reply_of(expected) for (expected,) in cases.replies]
        self._grader = grader

    def passing_answer(self) -> str:
        if not self._failures("Literal(None)"):
            # A check on a constant or an enumeration calls no function, so it has none to hollow.
            return "an empty body" if self._failures("Raising()") else ""
        if not self._failures("Anything()"):
            return "an object that is equal to everything"
        if len(self._cases.inputs) < 2:  # one input has one answer
            return ""
        # Where results are compared and vary, few constants need trying to show that none passes.
        is_loose = bool(self._check.conditions) or len(set(self._replies)) <= 2
        for value in _LITERALS if is_loose else ():
            if not self._failures(f"Literal({value!r})"):
                return f"code that always answers {value!r}"
        return self._reference_constant(_MANY_TRIES if is_loose else _FEW_TRIES)

    def _reference_constant(self, tries: int) -> str:
        """Tries code that always gives the reference's answer for one input.

        That input is first the smallest, then the largest, then each on which a try failed.
        """
        check, inputs = self._check, self._cases.inputs
        one_for_each_reply = dict(
            zip(self._replies[:: check.repeat], range(len(inputs)), strict=True)
        )
        ends = [0, len(inputs) - 1]
        waiting = [*ends, *one_for_each_reply.values()]
        tried: list[int] = []
        while waiting and len(tried) < tries:
            tried.append(waiting[0])
            case = inputs[waiting[0]]
            found = self._failures(f"AsOnInput({check.expression!r}, {[*check.given]!r}, {case!r})")
            if not found:
                return f"code that always gives the reference's answer for {self._shown(case)}"
            # The others would be as slow, or would likewise fail on their own input.
            if found[0].stopped or found[0].case == tried[-1]:
                break
            order = (*ends, found[0].case, *waiting)
            waiting = [n for n in order if n is not None and n not in tried]
        return ""

    def _shown(self, case: str) -> str:
        values = self._grader.staff.inputs(case)
        pairs = zip(self._check.given, values, strict=True)
        return ", ".join(f"{name} = {display(value, 60)}" for name, value in pairs)

    def _failures(self, way: str) -> list[Failure]:
        """`way` makes one of the classes of `grader.worker.variants.hollow`."""
        files = _hollowed(self._grader.suite, self._cases.names, way)
        return attempt(self._check, files, self._grader)


def _hollowed(suite: Suite, names: list[str], way: str) -> Files:
    """The reference's files, in which each function answers in that way."""
    asked = sorted(suite.required_names | suite.module_of.keys() & set(names))
    ending = (
        f"\n\n{Marker(0).written()}"  # in a notebook, a cell that no check stops short of
        "import grader.worker.variants.hollow as _hollow\n"
        f"_hollow.hollow_out(globals(), {asked!r}, _hollow.{way})\n"
    ).encode("ascii", "backslashreplace")
    return {
        name: data + ending if name.endswith(".py") else data
        for name, data in suite.reference.items()
    }
