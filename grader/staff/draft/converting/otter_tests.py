"""Reads otter-grader's test files, in the OK format and in the exception format.

otter.py turns the resulting questions into checks. A file in the *OK format* defines a dict,
`test = {"name": ..., "suites": [{"cases": [...]}]}`, whose cases are doctests. A file in the
*exception format* has functions decorated with `@test_case`, which fail by raising.
"""

from __future__ import annotations

import ast
import textwrap
from dataclasses import dataclass, field
from typing import Any

from grader.staff.syntax import bound_names, needed_statements, variable_names

_CASE_SETTINGS = ("name", "points", "hidden", "success_message", "failure_message")


@dataclass
class Case:
    """One test of a question."""

    code: str
    is_hidden: bool
    points: float | None = None
    name: str = ""
    failure_message: str = ""

    @staticmethod
    def of(code: str, settings: dict[str, Any], *, is_hidden: bool) -> Case:
        """A case with otter's settings for it. `is_hidden` is the default."""
        return Case(
            code,
            bool(settings.get("hidden", is_hidden)),
            settings.get("points"),
            str(settings.get("name") or ""),
            str(settings.get("failure_message") or "").strip(),
        )

    def as_code(self) -> bytes:
        """The test less a doctest's prompts, which shows what it imports and opens."""
        return self.code.replace(">>> ", "").encode()


@dataclass
class OtterQuestion:
    """A question, and how its points are given."""

    name: str
    label: str  # in a notebook's `grader.check("...")`
    kind: str  # of check
    settings: dict[str, Any]
    cases: list[Case] = field(default_factory=list)
    solution: list[dict[str, Any]] = field(default_factory=list)  # a master's cells
    problem: str = ""  # why its file of tests can't be read

    def case_points(self) -> list[float]:
        """What each case is worth: its own points, or an equal share of what is left."""
        whole = self.settings.get("points")
        own = [case.points for case in self.cases]
        if isinstance(whole, dict):
            whole = whole.get("each", 1) * len(own)
        elif isinstance(whole, list):
            # A student's copy lists points for hidden cases too, which the other cases then share.
            own, whole = whole if len(whole) == len(own) else [None] * len(own), sum(whole)
        given = sum(points or 0 for points in own)
        whole = (given or 1) if whole is None else max(whole, given)
        return [(whole - given) / own.count(None) if each is None else each for each in own]


def is_test_file(data: bytes) -> bool:
    """Whether a file looks like a test in either format."""
    return b"OK_FORMAT" in data or b"@test_case" in data or (b"suites" in data and b">>>" in data)


def question_in_file(label: str, data: bytes) -> OtterQuestion:
    """The question of a test file. One in the OK format is run."""
    try:
        tree = ast.parse(data)
        if "test" in bound_names(tree) and b"test_case" not in data.partition(b"suites")[0]:
            names: dict[str, Any] = {}
            exec(compile(tree, label, "exec", dont_inherit=True), names)
            return question_in_ok_format(label, names["test"])
        return _question_of_functions(label, tree)
    except Exception as error:
        problem = f"Its tests can't be read: {type(error).__name__}: {error}"
        return OtterQuestion(label, label, "doctest", {}, problem=problem)


def question_in_ok_format(label: str, test: dict[str, Any]) -> OtterQuestion:
    """The question of the dict that such a test is."""
    cases = []
    for suite in test["suites"]:
        # OK's other types, such as `wwpp` and `concept`, are quizzes that run no student's code.
        for case in suite["cases"] if suite.get("type", "doctest") == "doctest" else ():
            parts = (suite.get("setup"), case["code"], suite.get("teardown"))
            code = "\n\n".join(textwrap.dedent(part).lstrip() for part in parts if part)
            cases.append(Case.of(code if ">>>" in code else ">>> pass", case, is_hidden=True))
    return OtterQuestion(str(test["name"]), label, "doctest", test, cases)


def _question_of_functions(label: str, tree: ast.Module) -> OtterQuestion:
    """Reads a file in the exception format.

    Each case gets only the statements that it needs, so that a public case reveals no hidden
    case.
    """
    settings: dict[str, Any] = {}
    shared, functions = [], []
    for statement in tree.body:
        match statement:
            case ast.FunctionDef(decorator_list=[ast.Call() as call, *rest]) if ast.unparse(
                call.func
            ).endswith("test_case"):
                statement.decorator_list = rest
                functions.append((statement, call))
                continue
            case ast.Assign([ast.Name("name" | "points" | "all_or_nothing" as key)], value):
                settings[key] = ast.literal_eval(value)
        shared.append(statement)
    if not functions:
        raise ValueError("it has no test")
    cases = []
    for function, call in functions:
        given = dict(zip(_CASE_SETTINGS, call.args, strict=False))
        given |= {str(keyword.arg): keyword.value for keyword in call.keywords}
        parameters = {argument.arg for argument in function.args.args}
        needed = needed_statements(variable_names(function) - parameters, shared)
        code = ast.unparse(ast.Module([*needed, function], []))
        values = {key: ast.literal_eval(value) for key, value in given.items()}
        cases.append(Case.of(code, values, is_hidden=False))
    return OtterQuestion(str(settings.get("name", label)), label, "test_function", settings, cases)
