"""Sorts the files that staff have into the solution, its tests and their data.

`grader new --from` calls `sorted_out`. Given `stack.py`, `test_stack.py` and `words.txt`, the
first is the solution, the second is its tests, and the third is provided to students if the
solution has its name in a string. Running the tests later shows which other files are needed.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import packages_distributions
from importlib.util import find_spec
from posixpath import basename, dirname

from grader.model.errors import Mistake
from grader.model.materials import module_name
from grader.model.records import Files
from grader.runtime.submission.usage import imported_names, top_name
from grader.staff.syntax import mentioned_names, parsed

_TEST_FOLDERS = ("test", "tests")
_NOT_OF_THE_SOLUTION = ("setup.py", "run_tests.py", "noxfile.py")
# A module that imports one of these is there to test other code.
_TEST_TOOLS = {"unittest", "pytest", "importlib", "gradescope_utils"}
_REPLACED = {"gradescope_utils", "otter", "selfcheck"}  # which grading does without
_OK_SOURCES = re.compile(rb'"src"\s*:\s*\[([^]]*)')

installed_libraries = cache(packages_distributions)
"""The distributions that provide each top-level module. They are slow to find."""


@dataclass(frozen=True)
class Solution:
    """A solution with its tests."""

    solution: Files
    submit: list[str]  # files, and package folders with their slash
    tests: list[str]
    beside_tests: Files  # the tests, and what they may need
    provided: Files  # staff's helper modules, and the data that the solution names
    spare: Files  # the data that no code names

    @property
    def modules(self) -> list[str]:
        """The names of the modules that are handed in, with those inside each package."""
        paths = [path for path in sorted(self.solution) if path.startswith(tuple(self.submit))]
        return [name for name in map(module_name, paths) if name and "__main__" not in name]

    @cached_property
    def mentioned_by_tests(self) -> set[str]:
        """The names and attributes that occur in the tests."""
        tests = parsed({path: self.beside_tests[path] for path in self.tests})
        return {name for tree in tests.values() for name in mentioned_names(tree)}

    @property
    def files(self) -> Files:
        """All of it, as it lies when the tests run."""
        return self.spare | self.beside_tests | self.provided | self.solution

    def take_opened(
        self, by_solution: list[str], by_tests: list[str], overwrote: list[str]
    ) -> None:
        """Takes the spare files that were opened while the tests ran, as by a computed name.

        A file that the solution `overwrote` is its output, which would show students an answer.
        """
        self.provided.update({p: self.spare[p] for p in by_solution if p in self.spare})
        self.beside_tests.update({p: self.spare[p] for p in by_tests if p in self.spare})
        for path in overwrote:
            self.provided.pop(path, None)


def from_import_root(files: Files, starter: Files) -> tuple[Files, Files]:
    """The solution's files and the starter's, with each module where the tests import it.

    If the tests import `shop.cart`, then `lib/shop/cart.py` becomes `shop/cart.py`.
    """
    code = [name for name in files if name.endswith(".py") and not is_of_tests(name)]
    tests = {n: data for n, data in files.items() if n.endswith(".py") and n not in code}
    imported = _imported_by_tests(tests)
    sought = imported - sys.stdlib_module_names - set(map(top_name, code))
    roots = {
        "/".join(parts[:depth]) + "/"
        for parts in (name.removesuffix(".py").split("/") for name in code)
        for depth in range(1, len(parts))
        if parts[depth] in sought and imported.isdisjoint(parts[:depth])
    }
    root = roots.pop() if len(roots) == 1 else "" if "src" in imported else "src/"

    def moved(name: str) -> str:
        return name.removeprefix(root) if name.endswith(".py") and not is_of_tests(name) else name

    return {moved(n): d for n, d in files.items()}, {moved(n): d for n, d in starter.items()}


def _imported_by_tests(tests: Files) -> set[str]:
    """The top-level names that the tests import. So is `src`, if a text names a module of it."""
    named = {"src" for source in tests.values() if re.search(rb"[\"']src\.", source)}
    return named.union(*map(imported_names, tests.values()))


def sorted_out(files: Files, starter: Files) -> Solution:
    """Tells the solution from its tests by their names, and by what the tests import."""
    code = {name: data for name, data in files.items() if name.endswith(".py")}
    of_tests = {name: data for name, data in code.items() if is_of_tests(name)}
    imported = _imported_by_tests(of_tests)
    solution = {n: data for n, data in code.items() if n not in (*of_tests, *_NOT_OF_THE_SOLUTION)}
    if not solution:
        fix = "Give a .py file, or a folder with the solution and its tests."
        raise Mistake("There is no solution among these files.", fix)
    tools = {top_name(n) for n, data in solution.items() if _TEST_TOOLS & {*imported_names(data)}}
    if imported.intersection(map(top_name, solution)) - tools:
        tools &= imported - _imported_by_others(solution) - {"src"}
        of_tests |= _taken_from(solution, tools)
    # OK's settings file lists the students' files under "src". They get what those files need.
    listed = b" ".join(_OK_SOURCES.findall(b"".join(files[n] for n in files if n.endswith(".ok"))))
    own = {top_name(name) for name in solution if f'"{name}"'.encode() in listed}
    helpers = {} if own else _taken_from(solution, _unchanged(solution, starter))
    if own:
        others = _taken_from(solution, set(map(top_name, solution)) - own)
        needed = imported_with_examples(of_tests.values()) - imported
        users = solution
        while users := _taken_from(others, needed | imported_with_examples(users.values())):
            helpers |= users
        of_tests |= others
    solution = _under_imported_name(solution, imported - set(map(top_name, of_tests | helpers)))
    data = {name: content for name, content in files.items() if name not in code}
    provided = helpers | {
        name: content
        for name, content in data.items()
        if any(_is_quoted(name, source) for source in (solution | helpers).values())
    }
    tests = [name for name, source in of_tests.items() if holds_tests(name, source)]
    named_by_tests = {
        name: content
        for name, content in data.items()
        if is_of_tests(name) or any(basename(name).encode() in s for s in of_tests.values())
    }
    spare = {name: data[name] for name in data.keys() - provided.keys() - named_by_tests.keys()}
    submit = _submit(solution, imported)
    return Solution(solution, submit, tests, of_tests | named_by_tests, provided, spare)


def _unchanged(solution: Files, starter: Files) -> set[str]:
    """The modules that the starter has as they are, which are no part of a student's work."""
    changed = {top_name(name) for name, data in solution.items() if starter.get(name) != data}
    return set(map(top_name, solution)) - changed if changed else set()


def _is_quoted(path: str, source: bytes) -> bool:
    """Whether the code has the file's name as a string, or at the end of a path in a string."""
    return bool(re.search(rb"""["'/\\]%s["']""" % re.escape(basename(path).encode()), source))


def imported_with_examples(code: Iterable[bytes]) -> set[str]:
    """The top-level names that the code imports, or that its `>>>` examples do."""
    return {name for data in code for name in imported_names(data.replace(b">>> ", b"\n"))}


def _taken_from(code: Files, modules: set[str]) -> Files:
    """Removes the files of these top-level modules and packages from `code`, and returns them."""
    return {name: code.pop(name) for name in list(code) if top_name(name) in modules}


def _imported_by_others(code: Files) -> set[str]:
    """The top-level names that the code imports, apart from a package's imports of itself."""
    return {
        module
        for name, data in code.items()
        for module in imported_names(data)
        if module != top_name(name)
    }


def is_of_tests(path: str) -> bool:
    """Whether the path is named like a test file or its support, or lies in a tests folder."""
    name = basename(path)
    return (
        name.startswith("test_")
        or name.endswith(("_test.py", "_tests.py", "_test_data.py"))
        or name in ("conftest.py", "test.py", "tests.py")
        or any(folder in _TEST_FOLDERS for folder in dirname(path).split("/"))
    )


def holds_tests(path: str, source: bytes) -> bool:
    """Whether this is a file of tests, and not only of their support."""
    return is_of_tests(path) and basename(path) != "conftest.py" and b"def test" in source


def _under_imported_name(solution: Files, imported: set[str]) -> Files:
    """Renames a lone `solution.py` to `stack.py` if the tests import an unknown module `stack`."""
    if len(solution) > 1 or imported.intersection(map(top_name, solution)):
        return solution
    unknown = imported - sys.stdlib_module_names - installed_libraries().keys()
    unknown -= {"gradescope_utils", ""}
    if len(unknown) != 1:
        return solution
    return {f"{unknown.pop()}.py": data for data in solution.values()}


def _submit(solution: Files, imported_by_tests: set[str]) -> list[str]:
    """The files and packages that students hand in: those that the tests import.

    Failing that, those that no other file of the solution imports, even in an example, or else all.
    """
    entries = {
        top_name(name): name if "/" not in name else f"{top_name(name)}/" for name in solution
    }
    inner = {
        m for n, data in solution.items() for m in imported_with_examples([data]) - {top_name(n)}
    }
    asked = entries.keys() & imported_by_tests or entries.keys() - inner or entries.keys()
    return sorted(entries[name] for name in asked)


def _libraries(code: Files) -> set[str]:
    """The modules that the code imports from outside itself and the standard library."""
    return _imported_by_others(code) - sys.stdlib_module_names - set(map(top_name, code))


def packages_of(code: Files) -> list[str]:
    """The installed libraries that this code imports."""
    found = (installed_libraries().get(module) for module in _libraries(code))
    return sorted({distributions[0] for distributions in found if distributions})


def missing_libraries(code: Files) -> list[str]:
    """A sentence for each module that the code imports, and that is nowhere to be found."""
    own = {part.removesuffix(".py") for path in code for part in path.split("/")}
    return [
        f"The code imports {name}, which isn't installed here. Install it, and start again."
        for name in sorted(_libraries(code) - own - _REPLACED)
        if name.isidentifier() and not find_spec(name)
    ]
