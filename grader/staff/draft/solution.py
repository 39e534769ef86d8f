"""Sorts the files that staff have into the solution, its tests and their data.

`grader new --from` calls `sorted_out`. Given `stack.py`, `test_stack.py` and `words.txt`, the
first is the solution, the second is its tests, and the third is provided to students if the
solution's text names that file.
"""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname

from grader.model.errors import Mistake
from grader.model.materials import module_name
from grader.model.records import Files
from grader.runtime.submission.usage import imported_names, top_name
from grader.staff.syntax import mentioned_names, parsed

_TEST_FOLDERS = ("test", "tests")
_NOT_OF_THE_SOLUTION = ("setup.py", "run_tests.py", "noxfile.py")


@dataclass(frozen=True)
class Solution:
    """A solution with its tests."""

    solution: Files
    submit: list[str]  # files, and package folders with their slash
    tests: list[str]
    beside_tests: Files  # the tests, and what they may need
    provided: Files  # the data that the solution names

    @property
    def modules(self) -> list[str]:
        """The names under which what is handed in is imported."""
        return [name for name in map(module_name, self.submit) if name]

    @cached_property
    def mentioned_by_tests(self) -> set[str]:
        """The names and attributes that occur in the tests."""
        tests = parsed({path: self.beside_tests[path] for path in self.tests})
        return {name for tree in tests.values() for name in mentioned_names(tree)}

    @property
    def files(self) -> Files:
        """All of it, as it lies when the tests run."""
        return self.beside_tests | self.provided | self.solution


def sorted_out(files: Files) -> Solution:
    """Tells the solution from its tests by their names, and by what the tests import."""
    code = {name: data for name, data in files.items() if name.endswith(".py")}
    of_tests = {name: data for name, data in code.items() if _is_of_tests(name)}
    solution = {
        name.removeprefix("src/"): data
        for name, data in code.items()
        if name not in of_tests and name not in _NOT_OF_THE_SOLUTION
    }
    if not solution:
        fix = "Give a .py file, or a folder with the solution and its tests."
        raise Mistake("There is no solution among these files.", fix)
    imported = {module for data in of_tests.values() for module in imported_names(data)}
    solution = _under_imported_name(solution, imported - set(map(top_name, of_tests)))
    data = {name: content for name, content in files.items() if name not in code}
    provided = {
        name: content
        for name, content in data.items()
        if any(basename(name).encode() in source for source in solution.values())
    }
    tests = [name for name, source in of_tests.items() if _holds_tests(name, source)]
    named_by_tests = {
        name: content
        for name, content in data.items()
        if _is_of_tests(name) or any(basename(name).encode() in s for s in of_tests.values())
    }
    return Solution(
        solution, _submit(solution, imported), tests, of_tests | named_by_tests, provided
    )


def _is_of_tests(path: str) -> bool:
    """Whether the path is named like a test file or its support, or lies in a tests folder."""
    name = basename(path)
    return (
        name.startswith("test_")
        or name.endswith(("_test.py", "_tests.py", "_test_data.py"))
        or name in ("conftest.py", "test.py", "tests.py")
        or any(folder in _TEST_FOLDERS for folder in dirname(path).split("/"))
    )


def _holds_tests(path: str, source: bytes) -> bool:
    return basename(path) != "conftest.py" and b"def test" in source


def _under_imported_name(solution: Files, imported: set[str]) -> Files:
    """Renames a lone `solution.py` to `stack.py` if the tests import an unknown module `stack`."""
    from importlib.metadata import packages_distributions

    if len(solution) > 1 or imported.intersection(map(top_name, solution)):
        return solution
    unknown = imported - sys.stdlib_module_names - packages_distributions().keys()
    unknown -= {"gradescope_utils", ""}
    if len(unknown) != 1:
        return solution
    return {f"{unknown.pop()}.py": data for data in solution.values()}


def _submit(solution: Files, imported_by_tests: set[str]) -> list[str]:
    """The files and packages that students hand in: those that the tests import.

    Failing that, those that no other file of the solution imports, or else all of them.
    """
    entries = {
        top_name(name): name if "/" not in name else f"{top_name(name)}/" for name in solution
    }
    inner = {
        module
        for name, data in solution.items()
        for module in imported_names(data)
        if module != top_name(name)
    }
    asked = entries.keys() & imported_by_tests or entries.keys() - inner or entries.keys()
    return sorted(entries[name] for name in asked)


def packages_of(code: Files) -> list[str]:
    """The installed libraries that this code imports."""
    from importlib.metadata import packages_distributions

    imported = {module for data in code.values() for module in imported_names(data)}
    libraries = imported - sys.stdlib_module_names - set(map(top_name, code))
    known = packages_distributions() if libraries else {}
    return sorted({known[module][0] for module in libraries if module in known})
