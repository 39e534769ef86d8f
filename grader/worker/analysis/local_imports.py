"""Which of a student's own files their import statements refer to, found from the text alone."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection
from importlib.machinery import PathFinder


def is_library(module: str, files: Collection[str]) -> bool:
    """Whether a dotted name comes from outside these files. A library wins over a mere folder."""
    top = module.partition(".")[0]
    if top in sys.builtin_module_names:
        return True
    if f"{top}.py" in files or f"{top}/__init__.py" in files:
        return False
    is_in_a_folder = any(top in file.removesuffix(".py").split("/") for file in files)
    return not is_in_a_folder or bool(PathFinder.find_spec(top))


def file_of(module: str, files: Collection[str]) -> str:
    """The file that importing a dotted name runs, or "" if it is none of these files.

    The file may lie in any folder, since the student's code can add to `sys.path`.
    """
    stem = module.replace(".", "/")
    found = [file for file in files if f"/{file}".endswith((f"/{stem}.py", f"/{stem}/__init__.py"))]
    if not found or is_library(module, files):
        return ""
    return min(found, key=lambda file: (file.removesuffix("/__init__.py").count("/"), file))


def imported_name(statement: ast.AST, alias: ast.alias, file: str) -> str:
    """The full dotted name of one thing that an import statement in `file` imports."""
    if not isinstance(statement, ast.ImportFrom):
        return alias.name
    package = file.split("/")[: -statement.level] if statement.level else []
    return ".".join(filter(None, [*package, statement.module, alias.name]))


def imported_files(file: str, module: ast.Module, files: Collection[str]) -> list[str]:
    """The student's files that a module's import statements run."""
    paths = [
        imported_name(node, alias, file).split(".")
        for node in ast.walk(module)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]
    for node in ast.walk(module):
        match node:
            case ast.Call(
                ast.Name("__import__" | "import_module") | ast.Attribute(_, "import_module"),
                [ast.Constant(str(name)), *_],
            ):
                paths.append(name.split("."))
    modules = {".".join(path[: last + 1]) for path in paths for last in range(len(path))}
    return sorted({file_of(name, files) for name in modules} - {""})
