"""Prepares the checks that grade a student's own tests (`student_tests`) or own property.

Such tests must pass on every right solution, and fail on each faulty solution. A faulty solution is
the reference with one of the bugs under the spec's `faults` key edited in. Building calls `record`,
which makes both lists of solutions. A student's *property* is a test that is run on generated
inputs, and concerns the functions that the spec lists under `about`.
"""

from __future__ import annotations

import ast

from grader.model.edits import right_solutions
from grader.model.errors import Mistake
from grader.model.materials import Materials, module_name
from grader.model.records import Files
from grader.runtime.checks.student_tests.check import (
    STAFF_MODULE,
    Implementations,
    StudentProperty,
    StudentTests,
)
from grader.runtime.session.session import Session
from grader.runtime.submission.usage import (
    asked_files,
    conftests_for,
    imported_names,
    top_name,
    unasked_modules,
    used_files,
)

# The prefix for the names of a solution's helper modules: `util.py` becomes `_staff_util.py`.
_PRIVATE = "_staff_"


def record(
    check: StudentTests | StudentProperty, inputs: list[str], reference: Session
) -> Implementations:
    """The reference and staff's other right solutions, and the reference with each planted bug."""
    materials = reference.materials
    right = [materials.reference, *right_solutions(materials.staff, materials.reference).values()]
    if isinstance(check, StudentTests):
        right = _without_model_tests(right, check.student_tests, reference)
    faulty = [bug.apply(right[0], "faults", number) for number, bug in enumerate(check.faults)]
    if isinstance(check, StudentProperty):
        file = _file_under_test(check.about, right, materials)
        right = [{f"{STAFF_MODULE}.py": files[file]} for files in right]
        faulty = [{f"{STAFF_MODULE}.py": files[file]} for files in faulty]
    return Implementations(
        [_disguised(files, materials) for files in right],
        [_disguised(files, materials) for files in faulty],
        inputs,
    )


def record_further(
    check: StudentProperty, built: Implementations, inputs: list[str], reference: Session
) -> Implementations:
    """The same solutions, with other inputs."""
    return Implementations(built.right, built.faulty, inputs)


def _file_under_test(about: list[str], solutions: list[Files], materials: Materials) -> str:
    """The one file that defines the functions in `about`. It may import no other submitted file."""
    modules = {materials.module_of.get(name) for name in about}
    file = f"{modules.pop()}.py" if len(modules) == 1 else ""
    if file not in materials.reference:
        cause = "`about` must name functions of one submitted file."
        raise Mistake(cause, "Check their spelling.", key=("about",))
    for files in solutions:
        neighbours = {module_name(path).partition(".")[0] for path in files}
        if own := [name for name in imported_names(files[file]) if name in neighbours]:
            raise Mistake(
                f"{file} imports `{own[0]}`, which beside a student's code would be theirs.",
                f"List it under `provided`, or move what is needed into {file}.",
                key=("about",),
            )
    return file


def _without_model_tests(solutions: list[Files], tests: str, reference: Session) -> list[Files]:
    """The solutions without staff's tests and their helpers, which would replace the student's."""
    if tests not in reference.submission.files:
        raise Mistake(
            f"The reference has no {tests}.",
            "List it in `submit`, and write model tests that catch every fault.",
            key=("student_tests",),
        )
    stripped = []
    for files in solutions:
        own = [name for name in (tests, *conftests_for(tests, files)) if name in files]
        answer = [name for name in asked_files(files, reference.materials) if name not in own]
        only_for_tests = (used_files(files, own) - used_files(files, answer)) | set(own)
        stripped.append({name: data for name, data in files.items() if name not in only_for_tests})
    return stripped


def _disguised(files: Files, materials: Materials) -> Files:
    """A solution without comments or layout, from which a test could spot an edited file.

    Its helper modules get private names, since a student's tests may have a `util.py` too.
    """
    trees = {name: ast.parse(data) for name, data in files.items() if name.endswith(".py")}
    renamer = _Renamer(set(unasked_modules(trees, materials)))
    sources = {name: ast.unparse(renamer.visit(tree)).encode() for name, tree in trees.items()}
    return {
        _PRIVATE + name if top_name(name) in renamer.renamed else name: data
        for name, data in (files | sources).items()
    }


class _Renamer(ast.NodeTransformer):
    """Rewrites import statements to use the private names of helper modules."""

    def __init__(self, helpers: set[str]) -> None:
        self.helpers = helpers
        self.renamed: set[str] = set()

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        if node.module and not node.level:
            node.module = self._private(node.module)
        return node

    def visit_Import(self, node: ast.Import) -> ast.AST:
        aliases = []
        for alias in node.names:
            private, top = self._private(alias.name), alias.name.partition(".")[0]
            aliases.append(ast.alias(private, alias.asname))
            # `import util` must still bind `util`, so add `import _staff_util as util`.
            if private != alias.name and not alias.asname:
                aliases.append(ast.alias(_PRIVATE + top, top))
        return ast.Import(aliases)

    def _private(self, module: str) -> str:
        top = module.partition(".")[0]
        if top not in self.helpers:
            return module
        self.renamed.add(top)
        return _PRIVATE + module
