"""What building learns for a `pytest` check by parsing code, without running any of it.

`recording.py` calls these functions on the test files, the reference, and the *provided* modules,
which staff hand to students. Most concern `from solution import *` in a test, or state that a test
can't see because it runs in the host, a process apart from the student's job.
"""

from __future__ import annotations

import ast
import builtins
import re
import symtable

from grader.model.errors import Mistake, did_you_mean
from grader.model.materials import module_name
from grader.model.records import Files

_MUTATING_METHODS = (
    *("append", "appendleft", "add", "extend", "insert", "update", "setdefault", "subtract"),
    *("pop", "popleft", "popitem", "remove", "discard", "clear"),
)


def require_files(paths: list[str], staff: Files) -> None:
    """Refuses a test file that isn't in the assignment's folder."""
    for path in paths:
        if path not in staff:
            fix = did_you_mean(path, staff) or "Put it in the assignment's folder."
            raise Mistake(f"There is no file {path}.", fix, key=("pytest",))


def definitions(reference: Files) -> set[str]:
    """The names of the reference's functions, methods and classes."""
    trees = (ast.parse(data) for path, data in reference.items() if path.endswith(".py"))
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    return {node.name for tree in trees for node in ast.walk(tree) if isinstance(node, kinds)}


def starred(tests: Files, reference: Files, required: frozenset[str]) -> list[list[str]]:
    """Finds the names that a test gets from the student's module by `import *`, and must get there.

    If the student doesn't define `sum`, a test of `sum` would silently pass on Python's own. So
    each such name that is built in or required is listed, as `[test file, module, name]`.
    """
    exported = exports(reference, list(tests.values()))
    found = []
    for path, source in tests.items():
        tree = ast.parse(source)
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        for index, node in enumerate(tree.body):
            if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
                later = ast.unparse(ast.Module(tree.body[index + 1 :], []))
                names = used.intersection(exported.get(str(node.module), ())) - _bound_in(later)
                for name in sorted(names & {*required, *vars(builtins)}):
                    if required and name not in required:
                        raise Mistake(
                            f"`import *` gives {path} the reference's `{name}`, but for an answer "
                            "without one, the test would use Python's.",
                            "List it under `requires`, or rename it in the reference.",
                            key=("pytest",),
                        )
                    found.append([path, str(node.module), name])
    return found


def _bound_in(source: str) -> set[str]:
    symbols = symtable.symtable(source, "tests", "exec").get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


def exports(reference: Files, tests: list[bytes]) -> dict[str, list[str]]:
    """For each of the student's modules, the names that a test's `import *` may take from it.

    These are the names that the reference defines or imports from the course's own modules. With
    any other name, a student could replace the test's `len` or `math`. The list goes into the kit,
    so it has only the names that the tests mention.
    """
    sources = {module_name(p): data for p, data in reference.items() if p.endswith(".py")}
    packages = {module.partition(".")[0] for module in sources}
    names: dict[str, set[str]] = {}
    for module, source in sources.items():
        tree = ast.parse(source)
        from_course_modules = {
            alias.asname or alias.name
            for node in ast.walk(tree)
            if isinstance(node, ast.ImportFrom)
            and (node.level or str(node.module).partition(".")[0] in packages)
            for alias in node.names
        }
        symbols = symtable.symtable(ast.unparse(tree), module, "exec").get_symbols()
        defined = {symbol.get_name() for symbol in symbols if symbol.is_assigned()}
        names[module] = {name for name in defined | from_course_modules if not name.startswith("_")}
    mentioned = set(re.findall(r"\w+", b"\n".join(tests).decode(errors="replace")))
    everything = set().union(*names.values())  # for a module that itself uses `import *`
    taken = {module: everything if "*" in own else own for module, own in names.items()}
    return {module: sorted(own & mentioned) for module, own in taken.items() if own & mentioned}


def refuse_shared_state(provided: Files, tests: list[bytes]) -> None:
    """Refuses tests that read a variable which a provided module changes as it runs.

    The host and the job each import their own copy of a provided module. A test that reads a call
    counter there would never see the calls that the student's code made.
    """
    used = set()
    for node in (node for text in tests for node in ast.walk(ast.parse(text))):
        if isinstance(node, ast.Attribute):
            used.add(".".join(ast.unparse(node).split(".")[-2:]))
        elif isinstance(node, ast.ImportFrom):
            used.update(f"{node.module}.{alias.name}" for alias in node.names)
    for path, source in provided.items():
        if not path.endswith(".py"):
            continue
        found = used & _changed_variables(module_name(path), ast.parse(source))
        if found:
            raise Mistake(
                f"A test uses {min(found)}, which {path} changes as it runs. Through stand-ins "
                "it would miss the changes that the student's code causes.",
                "Keep the count in an object that the test hands over, or set `inside: true`.",
                key=("pytest",),
            )


def _changed_variables(module: str, tree: ast.Module) -> set[str]:
    """The variables that a module's functions change, each as `module.name` or `Class.name`."""
    classes = {node.name for node in tree.body if isinstance(node, ast.ClassDef)}
    changed: set[str] = set()
    for top in tree.body:
        if not isinstance(top, ast.ClassDef | ast.FunctionDef):
            continue
        # First find the `target` that a node changes, as in `x.n = 1`, `x[k] = 1` or `x.append(1)`.
        # Then work out the target's name.
        for node in ast.walk(top):
            match node:
                case ast.Global(names):
                    changed.update(f"{module}.{name}" for name in names)
                    continue
                case ast.Attribute(ctx=ast.Store()):
                    target: ast.expr = node
                case ast.Subscript(target, ctx=ast.Store() | ast.Del()):
                    pass
                case ast.Attribute(target, method) if method in _MUTATING_METHODS:
                    pass
                case _:
                    continue
            match target:
                case ast.Name(name):
                    changed.add(f"{module}.{name}")
                case ast.Attribute(ast.Name(owner), name) if owner in (*classes, "cls"):
                    changed.add(f"{top.name if owner == 'cls' else owner}.{name}")
                case ast.Attribute(_, name):  # through `self`, `type(self)` or the like
                    changed.add(f"{top.name}.{name}")
    return changed
