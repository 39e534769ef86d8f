"""Drafts an assignment from a solution and whatever tests it has.

`grader new --from` uses this when the files are not in another grader's format. Staff's tests
are run first, and `seen` holds the calls that they made. The draft gets a check for the
docstring examples, one for the tests, and one with drawn inputs for each function, class and
script. `Undraftable` is raised where no fair check can be drafted, and its reason is shown to
staff.
"""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Callable
from functools import partial

from grader.model.records import Files
from grader.model.results import shares
from grader.record.pytest_file.splitting import code_of_tests
from grader.staff.draft.classes import draft_object
from grader.staff.draft.converting.examples import examples_of, ok_checks
from grader.staff.draft.drafts import Draft
from grader.staff.draft.functions import draft_property
from grader.staff.draft.given_starter import with_example_arguments_kept
from grader.staff.draft.handout import handout
from grader.staff.draft.interface import Function, Interface, transcript_of
from grader.staff.draft.observation.calls import Observations, observe
from grader.staff.draft.rivals import rivals_of
from grader.staff.draft.scripts import add_program, is_script
from grader.staff.draft.solution import Solution, packages_of
from grader.staff.draft.spec_text import Check, Value
from grader.staff.draft.strategies.parameters import passed_by_position
from grader.staff.draft.strategies.values import Undraftable
from grader.staff.package.answers import bodies_of
from grader.staff.package.leaks import shown_in
from grader.staff.syntax import Definition, is_exception_class, parsed, variable_names

_EXAMPLE_POINTS = 1
_TEST_POINTS = 10
# A right answer may be this many times slower than the solution, as when it doesn't prune a search.
_SLOWER = 50
_USUAL_SECONDS, _MOST_SECONDS = 5, 300


def draft_from_solution(name: str, source: Solution, starter: Files) -> Draft:
    """The checks that can be drafted, with a sentence for each that can't."""
    interface = Interface.of(source.solution, source.modules)
    seen = observe(source)
    scripts = [path for path, module in interface.modules.items() if is_script(module)]
    examples = {path: examples_of(path, source) for path in scripts}
    has_tests = bool(source.tests) or any(found.checks for found in examples.values())
    unasked = _unasked(source, starter)
    asked = _asked(interface, source, seen, has_tests=has_tests)
    asked = {name: methods for name, methods in asked.items() if name not in unasked}
    requires = _requires(asked, interface, seen, has_tests=has_tests)
    helpers = [path for path in source.provided if path.endswith(".py")]
    settings: dict[str, Value] = {
        "title": name,
        "submit": [path.rstrip("/") for path in source.submit],
        "provided": sorted(source.provided),
        "packages": packages_of(source.solution | {p: source.provided[p] for p in helpers}),
        "requires": [each for each in requires if each.partition("(")[0] not in unasked],
    }
    readme = handout(name, source.submit, interface, asked).encode()
    staff = {**(source.beside_tests if source.tests else {}), "README.md": readme}
    reference = source.provided | source.solution
    for path, module in interface.modules.items():
        reference[path] = with_example_arguments_kept(reference[path], module)
    fixed = _fixed_checks(asked, interface, source, seen, starter)
    draft = Draft(settings, fixed, staff, reference)
    # A rival is the solution with one arbitrary choice changed, such as how a tie is broken. Later,
    # a drafted check is loosened if it fails a rival that passes the tests.
    draft.rivals = rivals_of(source.solution, seen)
    makers: dict[str, Callable[[], Check]] = {}
    for each in asked:
        if each in interface.functions:
            makers[each] = partial(draft_property, interface.functions[each], seen)
        elif interface.methods[each] and not is_exception_class(interface.classes[each]):
            makers[each] = partial(draft_object, each, asked[each], interface, seen, {})
    for subject, make in makers.items():
        try:
            draft.checks.append(make())
        except Undraftable as why:
            draft.left_out.append(f"No check was drafted for {subject}: {why}.")
    for path, found in examples.items():
        draft.checks += [_essential(check, slowest) for check, slowest in found.checks]
        draft.staff = found.staff | draft.staff
        draft.left_out += found.problems
        if not found.checks and (not asked or b"input(" in source.solution[path]):
            add_program(draft, path)
    return draft


def _unasked(source: Solution, starter: Files) -> set[str]:
    """The functions, classes and methods (as `Stack.push`) that students need not write.

    Either the starter has the code already, or it is the solution's own helper. Other code of the
    solution uses such a helper, but neither the starter nor a test file names it.
    """
    given = {answer.what for answer, _ in shown_in(starter, bodies_of(source.solution))}
    named = set(re.findall(r"\w+", b" ".join(starter.values()).decode(errors="replace")))
    used = {
        name
        for module in parsed(source.solution).values()
        for node in module.body
        if isinstance(node, Definition)
        for name in variable_names(node) - {node.name}
    }
    # Without a starter or a test file, nothing tells a helper from a function that is asked for.
    helpers = used - named - source.mentioned_by_tests if starter or source.tests else set()
    return given | helpers


def _asked(
    interface: Interface, source: Solution, seen: Observations, *, has_tests: bool
) -> dict[str, list[str]]:
    """The functions and classes that students must write, each class with its methods.

    Where there are tests or example files, what they never touch is the solution's own helper.
    """
    mentioned = source.mentioned_by_tests

    def is_asked(name: str, label: str) -> bool:
        # A label is a function's or a class's name, or `Class.method`.
        if has_tests:
            return label in seen.calls or (label == name and name in mentioned and "." not in label)
        return not name.startswith("_") or name.startswith("__")

    asked: dict[str, list[str]] = {}
    for name in (*interface.functions, *interface.classes):
        # `interface.methods` lists a class's methods last first, so this gives the source's order.
        methods = [
            m for m in reversed(interface.methods.get(name, {})) if is_asked(m, f"{name}.{m}")
        ]
        is_called = name in seen.calls or (name in interface.classes and is_asked(name, name))
        if is_called if has_tests else name != "main":
            asked[name] = methods
    return asked


def _requires(
    asked: dict[str, list[str]], interface: Interface, seen: Observations, *, has_tests: bool
) -> list[str]:
    """The spec's `requires`: signatures such as `area(width, height)` or `Stack.push(item)`.

    A parameter that must be passed by name is written `name=...`.
    """

    def call_of(function: Function, label: str) -> str:
        calls = seen.calls.get(label, [])
        by_name = {name for call in calls for name in call.keywords}
        by_name |= set(function.required_parameters) - set(function.positional)
        placed = function.positional[: passed_by_position(function, calls)]
        placed = [name for name in placed if calls or name in function.required_parameters]
        named = [f"{n}=..." for n in function.parameters if n in by_name and n not in placed]
        return ", ".join([*placed, *named])

    requires = []
    for name, methods in asked.items():
        if name in interface.functions:
            requires.append(f"{name}({call_of(interface.functions[name], name)})")
            continue
        maker = interface.methods[name].get("__init__")
        if maker and (f"{name}.__init__" in seen.calls or not has_tests):
            requires.append(f"{name}({call_of(maker, f'{name}.__init__')})")
        else:
            requires.append(name)
        for method in (interface.methods[name][m] for m in methods if not m.startswith("_")):
            # Where the solution has a property, a right answer may have a plain attribute.
            if not method.decorators & {"property", "cached_property"}:
                label = f"{name}.{method.name}"
                requires.append(f"{label}({call_of(method, label)})")
    return requires


def _fixed_checks(
    asked: dict[str, list[str]],
    interface: Interface,
    source: Solution,
    seen: Observations,
    starter: Files,
) -> list[Check]:
    """The checks that draw no inputs: the docstrings' examples, and staff's test files."""
    transcripts = {path: transcript_of(tree, tree) for path, tree in interface.modules.items()}
    transcripts |= {name: interface.transcript(name) for name in asked}
    checks = [
        Check(
            f"The examples of {name}", _EXAMPLE_POINTS, {"visibility": "visible", "examples": text}
        )
        for name, text in transcripts.items()
        if text
    ]
    checks += ok_checks(source.beside_tests)
    checks += _test_checks(source, starter)
    return [_essential(check, seen.slowest) for check in checks]


def _essential(check: Check, slowest: float) -> Check:
    """Marks the check as staff's own, and gives it time for an answer that is far slower."""
    check.is_essential = True
    if (seconds := math.ceil(slowest * _SLOWER)) > _USUAL_SECONDS:
        check.keys["timeout"] = str(min(seconds, _MOST_SECONDS))
    return check


def _test_checks(source: Solution, starter: Files) -> list[Check]:
    """A visible check of the tests that students already have, and a check of the other tests."""
    given: set[str] = set()
    for path, data in starter.items():
        with contextlib.suppress(SyntaxError):  # a gap that students fill may be a syntax error
            given.update(code_of_tests(data).values() if path.endswith(".py") else ())
    # Whether students have each test, by the test's file and name.
    is_given = {
        (path, name): code in given
        for path in parsed({path: source.beside_tests[path] for path in source.tests})
        for name, code in code_of_tests(source.beside_tests[path]).items()
    }
    known = {test for test in is_given if is_given[test]}
    if not known:
        keys: dict[str, Value] = {"pytest": sorted(source.tests)}
        return [Check("The tests", _TEST_POINTS, keys)] if source.tests else []
    groups = {"The tests that students have": known, "The other tests": is_given.keys() - known}
    points = shares(_TEST_POINTS, [len(tests) for tests in groups.values()])
    checks = []
    for (title, tests), share in zip(groups.items(), points, strict=True):
        paths = sorted({path for path, _ in tests})
        others = {name for path, name in is_given if path in paths} - {name for _, name in tests}
        keys = {"pytest": paths}
        keys |= {"without": sorted(others)} if others else {}
        checks += [Check(title, share, keys)] if tests else []
    checks[0].keys["visibility"] = "visible"
    # The kit gets a visible check's files. Those must hold nothing that the starter lacks.
    unused = set(source.tests) - {path for path, _ in known}
    if any(starter.get(p) != data for p, data in source.beside_tests.items() if p not in unused):
        checks[0].keys["in_kit"] = "false"
    return checks
