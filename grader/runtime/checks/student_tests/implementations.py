"""Staff's solutions, right or faulty, as they are laid beside a student's own tests."""

from __future__ import annotations

import ast

from grader.model.materials import Materials
from grader.model.records import Files
from grader.runtime.submission.usage import (
    asked_files,
    conftests_for,
    top_name,
    unasked_modules,
    used_files,
)

_PRIVATE = "_staff_"


def without_model_tests(files: Files, tests: str, materials: Materials) -> Files:
    """A solution less its tests and what only they use, which would replace the student's."""
    own = [name for name in (tests, *conftests_for(tests, files)) if name in files]
    answer = [name for name in asked_files(files, materials) if name not in own]
    only_for_tests = (used_files(files, own) - used_files(files, answer)) | set(own)
    return {name: data for name, data in files.items() if name not in only_for_tests}


def bare(files: Files, materials: Materials) -> Files:
    """A solution without comments or layout, which would tell an edited file from the others.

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
    """Has import statements find helper modules under their private names."""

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
            if private != alias.name and not alias.asname:
                aliases.append(ast.alias(_PRIVATE + top, top))
        return ast.Import(aliases)

    def _private(self, module: str) -> str:
        top = module.partition(".")[0]
        if top not in self.helpers:
            return module
        self.renamed.add(top)
        return _PRIVATE + module
