"""Finds which module each name of a spec comes from: the student's, or the staff's.

A check such as `call: area(make_square(n))` imports nothing. So builder.py stores two maps in
the suite: `student_modules` might give `{"area": "shapes"}`, and `staff_modules` would map
`make_square` to the module of drivers.py (staff's code that runs beside the student's).

A name is *borrowed* if the reference only imports it from outside, as in `from math import
sqrt`. A right answer need not have that name, so no check may take the name from a submission.
`bindings` yields each name that a module binds, with the syntax node (`binder`) that binds it.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Collection

from grader.model.errors import Mistake
from grader.model.materials import module_name
from grader.model.records import Files
from grader.runtime.submission.usage import asked_files
from grader.runtime.suite import Suite
from grader.staff.build.notebooks import names_in_starter_notebooks
from grader.staff.syntax import bindings, imports, parsed
from grader.wire.protocol import DRIVERS


def _first_modules(files: Files, never_imported: set[str]) -> dict[str, str]:
    """Maps each name to the first module that defines it, or else to the first that imports it.

    A name in `never_imported` counts only where it is defined.
    """
    trees = {module_name(path): tree for path, tree in parsed(files).items() if module_name(path)}
    defined: dict[str, str] = {}
    imported: dict[str, str] = {}
    # In reverse, so that an earlier module overwrites a later module.
    for module, tree in reversed(trees.items()):
        for name, binder in bindings(tree):
            if not isinstance(binder, ast.alias):
                defined[name] = module
            elif name not in never_imported:
                imported[name] = module
    return imported | {module: module for module in trees} | defined


def _asked_files(reference: Files, suite: Suite) -> Files:
    """The submitted modules, and each module of a submitted package that defines a required name.

    A name that the package itself exports is taken from there, wherever a student defines it.
    """
    roots = {p: data for p, data in reference.items() if module_name(p) in suite.submitted_modules}
    exported = {name for tree in parsed(roots).values() for name, _ in bindings(tree)}
    missing = set() if "*" in exported else suite.required_names - exported
    inner = {path: reference[path] for path in asked_files(reference, suite)} if missing else {}
    homes = {
        module for name, module in _first_modules(inner, {*missing}).items() if name in missing
    }
    return roots | {path: data for path, data in inner.items() if module_name(path) in homes}


def student_modules(reference: Files, suite: Suite) -> dict[str, str]:
    """The module of each name that a check takes from the student's code.

    Only submitted modules count, since students needn't split their code as the reference does.
    """
    roots = _asked_files(reference, suite)
    modules = {module_name(path): module_name(path) for path in reference if module_name(path)}
    inner = {m: m for m in modules if m.partition(".")[0] in suite.submitted_modules}
    return inner | _first_modules(roots, set())


def _borrowed_names(reference: Files, suite: Suite) -> dict[str, str]:
    """Maps each borrowed name to its source, as in `{"sqrt": "math.sqrt"}`."""
    roots = _asked_files(reference, suite)
    own = {module_name(path).partition(".")[0] for path in reference}
    trees = parsed(roots).values()
    bound = [pair for tree in trees for pair in bindings(tree)]
    sources: dict[ast.AST, str] = {
        alias: f"{module}.{member}".rstrip(".")
        for tree in trees
        for alias, module, member in imports(tree)
        if not module.startswith(".")
    }
    asked = suite.required_names | {name for name, binder in bound if binder not in sources}
    return {
        name: sources[binder]
        for name, binder in bound
        if name not in asked and sources[binder].partition(".")[0] not in own
    }


def staff_modules(reference: Files, suite: Suite) -> dict[str, str]:
    """The module of each name that a check takes from drivers.py, a provided file or a library."""
    drivers = {f"{DRIVERS}.py": suite.staff["drivers.py"]} if "drivers.py" in suite.staff else {}
    borrowed = _borrowed_names(reference, suite)
    # What a staff file merely imports must not stand in for what the student is to write.
    written = suite.required_names | (student_modules(reference, suite).keys() - borrowed.keys())
    # After a plain `import math` in the reference, a check gets `math` from the library itself.
    module_of = {name: name for name, source in borrowed.items() if name == source}
    module_of |= _first_modules({**drivers, **suite.provided}, set(written))
    module_of.pop(DRIVERS, None)
    submitted = suite.submitted_modules
    return {name: module for name, module in module_of.items() if name not in submitted}


def unfair_names(suite: Suite) -> set[str]:
    """The borrowed names that neither staff's files nor the starter's notebooks supply."""
    given = suite.staff_names.keys() | names_in_starter_notebooks(suite)
    return _borrowed_names(suite.reference, suite).keys() - given


def refuse_unfair_names(names: Collection[str], unfair: set[str], suite: Suite) -> None:
    """Refuses a check that only uses builtins, or that needs one of the `unfair_names`."""
    standard = set(dir(builtins)) - suite.required_names - suite.staff_names.keys()
    meant = [name for name in names if name in suite.module_of]
    if meant and standard.issuperset(names):
        cause = f"`{meant[0]}` is Python's builtin here, so no code of the student's is checked."
        raise Mistake(cause, "List it under `requires`.")
    for name in names:
        if name in unfair and name not in standard:
            raise Mistake(
                f"`{name}` is only imported by the reference, and a right answer may not have it.",
                "Import it in drivers.py or in the transcript, or list it under `requires`.",
            )
