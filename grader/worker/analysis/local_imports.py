"""Which of a student's own files their import statements refer to, found from the text alone."""

from __future__ import annotations

import ast
import sys
from importlib.machinery import PathFinder


def local_modules(files: list[str]) -> set[str]:
    """The names under which these files are imported. In a mere folder, a library's name wins."""
    certain, possible = set(), set()
    for file in files:
        top, *inner = file.removesuffix(".py").split("/")
        if inner in ([], ["__init__"]):
            certain.add(top)
        else:
            possible.update([top, *inner])
    certain.update(name for name in possible if not PathFinder.find_spec(name))
    return certain - set(sys.builtin_module_names)


def imported_files(file: str, module: ast.Module, sources: dict[str, bytes]) -> list[str]:
    """The student's files that a module's import statements run."""
    folder = file.split("/")[:-1]
    paths = []
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            paths += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = folder[: len(folder) + 1 - node.level] if node.level else []
            base = base + (node.module.split(".") if node.module else [])
            paths += [[*base, alias.name] for alias in node.names]
    found = []
    for path in paths:
        for count in range(1, len(path) + 1):
            stem = "/".join(path[:count])
            if count == 1 and stem in sys.builtin_module_names:
                break
            found += [name for name in (f"{stem}.py", f"{stem}/__init__.py") if name in sources]
    if "sys.path" in ast.unparse(module):  # then a module in a folder is found by its bare name
        for top in {path[0] for path in paths if path[0] not in sys.stdlib_module_names}:
            namesakes = [name for name in sources if f"/{name}".endswith(f"/{top}.py")]
            if len(namesakes) == 1:
                found += namesakes
    return sorted(set(found))
