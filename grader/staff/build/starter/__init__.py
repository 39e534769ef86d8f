"""The starter: the reference's required signatures, types and docstrings, and nothing else.

A starter is assembled from the parts that students may see. It is never made by deleting from
the reference, so a case that we overlook leaves code out and doesn't leak it.

Building calls `make_starter`. With `requires: [area(r)]`, the starter has the `def` line and the
docstring of `area`, and the body `raise NotImplementedError`. A shared `Plan` lists the names to
keep, and a `ModuleWriter` writes each file.
"""

from __future__ import annotations

from collections.abc import Collection

from grader.model.materials import module_name
from grader.model.records import Files
from grader.staff.build.starter.marked_file import MarkedFile
from grader.staff.build.starter.module_writer import ModuleWriter
from grader.staff.build.starter.plan import Plan
from grader.staff.syntax import parsed


def make_starter(
    reference: Files,
    submit: list[str],
    requires: list[str],
    provided: list[str],
    checked: Collection[str] = (),
) -> Files:
    """The starter's files, made from the reference's.

    `provided` are module names. A file of a package that has nothing to keep is left out.
    `checked` are further names that the checks use, such as `area` or, for a member, `.push`.
    """
    own = {
        name: data
        for name, data in reference.items()
        if any(name == path or (path.endswith("/") and name.startswith(path)) for path in submit)
    }
    sources = [MarkedFile(name, own[name], tree) for name, tree in parsed(own).items()]
    secret = {module_name(name) for name in reference if name not in own} - {*provided, ""}
    plan = Plan(requires, provided, secret, sources)
    plan.wanted |= {name for name in checked if name in plan.defined or name.startswith(".")}
    writers = {source.path: ModuleWriter(source, plan) for source in sources}
    # What is kept may need further names, in this module or another.
    # So the modules are written again until the plan stops growing.
    size = -1
    while size != plan.size():
        size = plan.size()
        texts = {name: writer.text() for name, writer in writers.items()}
    return {
        name: text.encode()
        for name, text in texts.items()
        if name in submit or _is_kept(name, plan)
    }


def _is_kept(path: str, plan: Plan) -> bool:
    module = module_name(path)
    is_root = path.count("/") == 1 and path.endswith("/__init__.py")
    return is_root or any(f"{kept}.".startswith(f"{module}.") for kept in plan.kept_modules)
