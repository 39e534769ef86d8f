"""Tries *hollow* answers, which do none of the work, on one check.

For a `call` or an `object` check, a hollow answer is the reference with code appended that replaces
its functions. A `way` is the source of the function that answers in their place, such as
`lambda *_: 0`. For a `program` check, a hollow answer replaces the program's file.

`attempt` returns the failures, so an empty list means that the hollow answer passed.
"""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from grader.model.records import Files
from grader.model.results import Failed, Failure
from grader.record.pytest_file.splitting import name_of, without_assertions
from grader.runtime.checks.base import Check
from grader.runtime.checks.calls.check import Property
from grader.runtime.checks.programs.check import Program
from grader.runtime.checks.pytest_file.check import PytestFile
from grader.runtime.checks.pytest_file.records import Test
from grader.runtime.checks.trials.drawn import DrawnTrials
from grader.runtime.engine import Grader
from grader.runtime.submission import Submission, arrange
from grader.runtime.submission.cell_map import CellMap
from grader.runtime.suite import Suite
from grader.staff.attempts import all_failures, attempt, only_verdicts, unexplained_attempt
from grader.wire.cells import Marker
from grader.wire.protocol import Call

_EMPTY = "lambda *_: None"
_RAISING = "_hollow.raising"
_LITERALS = ("True", "False", "0", "1", "[]", "''")
_MOST_INPUTS_TRIED = 16
# Most hollow answers fail on one of this many inputs, and sending all inputs takes far longer.
_FIRST_INPUTS = 20
# Ends a hollow answer at once if a test starts it as a program, in a Python without the worker.
_END_PROGRAM = ast.parse('if "grader" not in __import__("sys").modules: raise SystemExit').body
# Runs the reference with the first run's arguments, input and files, whatever it is given. `lay`
# puts those files in place, and at exit `put_back` restores any that they replaced.
_FIXED_PROGRAM = """
import atexit, io, sys
from grader.worker.run import written as _written
_own = _written.snapshot()
_written.lay({files!r}, _own)
atexit.register(_written.put_back, {files!r}, _own)
sys.argv[1:], sys.stdin = {args!r}, io.StringIO({stdin!r})
exec(compile({source!r}, __file__, "exec", dont_inherit=True))
"""

_Tries = Iterator[tuple[str, list[Failure]]]
"""A description of each hollow answer that was tried, with its failures."""


def passing_answer(grader: Grader, check: Check) -> str:
    """Describes a hollow answer that passes the check. Empty if none does."""
    tries = _programs(check, grader) if isinstance(check, Program) else _functions(check, grader)
    answer = next((description for description, failures in tries if not failures), "")
    # A check on a constant or an enumeration calls no function, so it has none to hollow.
    if answer and not isinstance(check, Program) and not _failures(check, _RAISING, grader):
        return ""
    return answer


def _programs(check: Program, grader: Grader) -> _Tries:
    """Tries an empty file, and a program that ignores its input."""
    reference = grader.suite.reference
    (file,) = check.scripts()
    if file not in reference:  # it is provided, and runs the student's functions
        return
    yield "an empty program", attempt(check, reference | {file: b""}, grader)
    first, *others = (recorded.run for recorded in grader.suite.prepared[check.name].runs)
    if any(run != first for run in others):
        fixed = _FIXED_PROGRAM.format(
            args=first.args, stdin=first.stdin, files=first.files, source=reference[file]
        )
        files = reference | {file: fixed.encode()}
        yield "a program that always does the same", attempt(check, files, grader)


def _functions(check: Check, grader: Grader) -> _Tries:
    """Tries functions that ignore their arguments, the simplest first."""
    yield "an empty body", _failures(check, _EMPTY, grader)
    yield "an object that is equal to everything", _failures(check, "_hollow.Anything", grader)
    if len(grader.suite.prepared[check.name].inputs) > 1:  # one input has one answer
        for value in _LITERALS:
            failures = _failures(check, f"lambda *_: {value}", grader)
            yield f"code that always answers {value}", failures
        if isinstance(check, Property):
            yield from islice(_copied_answers(check, grader), _MOST_INPUTS_TRIED)


def _copied_answers(check: Property, grader: Grader) -> _Tries:
    """Tries code that always gives the reference's answer for one input.

    That input is first the smallest, then the largest, and then each on which a try failed.
    """
    inputs = grader.suite.prepared[check.name].inputs
    numbers = [0, len(inputs) - 1]
    for number in numbers:  # grows as tries fail
        way = f"_hollow.AsOnInput({check.expression!r}, {[*check.given]!r}, {inputs[number]!r})"
        failures = _failures(check, way, grader)
        shown = check.shown_input(inputs[number], grader.staff, 60)
        yield f"code that always gives the reference's answer for {shown}", failures
        if failures[0].stopped:  # the other tries would be as slow
            return
        if failures[0].case is not None and failures[0].case not in numbers:
            numbers.append(failures[0].case)


def unearned(check: Check, grader: Grader) -> tuple[str, list[str], list[str]]:
    """What a check of staff's own tests gives away, for `grader new --from`.

    Returns a description of a hollow answer that passes the whole check, if there is one. For
    pytest files, also returns the two lists of `_idle_tests`.
    """
    suite = grader.suite
    hurried = replace(check, timeout=1)  # a hollow answer takes no time, unless a test waits for it

    def failures(way: str) -> list[Failure]:
        files, prepared = _hollowed(check, suite, [], way), suite.prepared[check.name]
        # One failure is enough, and each test may loop until its time limit, so a few go first.
        for count in (1, 4) if isinstance(check, PytestFile) else ():
            few = replace(prepared, tests=prepared.tests[:count])
            if few != prepared and (found := attempt(hurried, files, grader, few)):
                return found
        return unexplained_attempt(hurried, files, grader)

    # A check of a constant, or of which files were handed in, calls no function. Test files that
    # are known to be about functions may still pass here, by catching every exception.
    if (isinstance(check, PytestFile) and suite.required_names) or failures(_RAISING):
        for value in (None, True, False):
            if not failures(f"lambda *_: {value}"):
                return f"code that always answers {value}", [], []
    if isinstance(hurried, PytestFile):
        return _idle_tests(hurried, grader)
    return passing_starter(grader, hurried), [], []


def passing_starter(grader: Grader, check: Check) -> str:
    """Names the starter if it passes the check, as `passing_answer` names a hollow answer."""
    files = arrange(grader.suite.starter, grader.suite).files
    return "" if unexplained_attempt(check, files, grader) else "the starter"


def _idle_tests(check: PytestFile, grader: Grader) -> tuple[str, list[str], list[str]]:
    """The tests that assert nothing, and the others that the starter passes.

    Before those two lists comes "the starter", if no further test is left to earn the points.
    """
    suite = grader.suite
    files = {path: suite.staff[path] for path in check.paths}
    prepared = suite.prepared[check.name]

    name_by_id = {test.id: name_of(test.id, files) for test in prepared.tests}

    def passed(names: Collection[str], submission: Submission) -> set[str]:
        """Tries one case of each parametrized test, and the other cases only if that passes."""
        named = [test for test in prepared.tests if name_by_id[test.id] in names]
        samples = list({name_by_id[test.id]: test for test in named}.values())
        left = passed_among(samples, submission)
        tests = [test for test in named if name_by_id[test.id] in left]
        return passed_among(tests, submission) if len(tests) > len(left) else left

    def passed_among(tests: list[Test], submission: Submission) -> set[str]:
        session = grader.session(submission, check)
        with contextlib.suppress(Failed):
            outcomes = check.run(replace(prepared, tests=tests), session) if tests else []
            pairs = [(name_by_id[t.id], o.passed) for t, o in zip(tests, outcomes, strict=True)]
            return {name for name, _ in pairs if (name, False) not in pairs}
        return set()

    free = passed({*name_by_id.values()}, arrange(suite.starter, suite))
    silent = passed(without_assertions(files), Submission(_hollowed(check, suite, [], _EMPTY)))
    is_all_free = free - silent and (free | silent).issuperset(name_by_id.values())
    return "the starter" if is_all_free else "", sorted(silent), sorted(free - silent - {""})


def _failures(check: Check, way: str, grader: Grader) -> list[Failure]:
    """How the reference fails the check if each of its functions answers in that way."""
    prepared = grader.suite.prepared[check.name]
    # All ways share the same files, so that a notebook's cells run only once.
    submission = Submission(_hollowed(check, grader.suite, prepared.names, _RAISING))
    choice: Call = ("variants.hollow.answer_by", {"way": way})
    with only_verdicts(grader):
        if isinstance(check, DrawnTrials) and len(prepared.inputs) > 2 * _FIRST_INPUTS:
            few = check.with_cases(prepared, range(_FIRST_INPUTS))
            if failures := all_failures(check, submission, grader, few, choice):
                return failures
        return all_failures(check, submission, grader, prepared, choice)


def _hollowed(check: Check, suite: Suite, names: list[str], way: str) -> Files:
    """The reference's files, in which each function answers in that way."""
    asked = sorted(suite.required_names | suite.module_of.keys() & set(names))
    ending = (
        f"\n\n{Marker(0).written()}"  # in a notebook, a cell of its own
        "import grader.worker.variants.hollow as _hollow\n"
        f"_hollow.hollow_out(globals(), {asked!r}, {way})\n"
    ).encode("ascii", "backslashreplace")
    code = {name: data for name, data in suite.reference.items() if name.endswith(".py")}
    if isinstance(check, PytestFile) and check.inside:  # such a test may start a file as a program
        code = {name: _idle_as_program(data) for name, data in code.items()}
    return suite.reference | {name: _ended(data, check.cell, ending) for name, data in code.items()}


def _ended(source: bytes, label: str, ending: bytes) -> bytes:
    """The source with `ending` as the last code to run before a check at the labelled cell."""
    cells, lines = CellMap(source), source.split(b"\n")
    points = cells.points_of(label)
    later = (n for n, marker in cells.markers.items() if points and marker.point >= points[0])
    lines.insert(next(later, len(lines) + 1) - 1, ending)
    return b"\n".join(lines)


def _idle_as_program(source: bytes) -> bytes:
    """The source with `_END_PROGRAM` first, after any docstring and `__future__` imports."""
    tree = ast.parse(source)
    start = ast.get_docstring(tree) is not None
    place = start + sum(getattr(node, "module", "") == "__future__" for node in tree.body)
    tree.body[place:place] = _END_PROGRAM
    return ast.unparse(tree).encode()
