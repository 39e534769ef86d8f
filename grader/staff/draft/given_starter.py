"""Gives a draft the starter that students already get, in place of a generated starter.

origins.py calls `use_starter` for `grader new --from SOLUTION --starter BLANK`. `given` holds
the blank files. In the draft's settings, `submit` names the files that students hand in, and
`provided` the files that they get and don't change. `below(paths, files)` picks the files at or
under those paths.
"""

from __future__ import annotations

import ast
import builtins
from posixpath import basename, splitext

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.runtime.checks.common.expressions import free_names
from grader.staff.draft.converting.companions import below
from grader.staff.draft.drafts import Draft
from grader.staff.draft.interface import example_nodes
from grader.staff.syntax import bindings, bound_names

_KEEP = b"  # starter: keep"


def use_starter(draft: Draft, given: Files, *, is_complete: bool) -> None:
    """Changes the draft so that students get the `given` files.

    `is_complete` means that the starter is a whole folder or zip, so students get nothing else.
    """
    submit = list(map(str, draft.settings["submit"]))
    provided = below(map(str, draft.settings["provided"]), draft.reference)
    given = _under_submitted_names(given, submit, provided | draft.staff)
    if not below(submit, given) and given.keys() & (draft.reference | draft.staff):
        # Students get only the tests or the data, and write their files from nothing.
        given |= {name: b"" for name in below(submit, draft.reference) if name.endswith(".py")}
    answers = below([*submit, *map(str, draft.settings.get("optional", []))], given)
    if not answers:
        raise Mistake(
            f"The starter has none of the files that students hand in: {', '.join(submit)}.",
            "Give the blank file as `--starter`, or a folder that has it under that name.",
        )
    if all(data == draft.reference.get(name) for name, data in answers.items()):
        raise Mistake("The starter is the same as the solution.", "Give the blank version.")
    if is_complete:
        for name in sorted(provided.keys() - given.keys()):
            del provided[name], draft.reference[name]
            draft.left_out.append(f"{name} was left out, since the starter's folder lacks it.")
    for name in sorted(given.keys() & draft.reference.keys() - answers.keys()):
        if name in provided or given[name] == draft.reference[name]:
            provided[name] = draft.reference[name] = given[name]
        else:  # a module that only the solution imports, with gaps of its own
            submit.append(name)
    draft.starter = {name: data for name, data in given.items() if name not in provided}
    draft.settings |= {"submit": submit, "provided": sorted(provided), "starter": "own"}


def _under_submitted_names(given: Files, submit: list[str], others: Files) -> Files:
    """Renames a starter's file to the name that is handed in, if only one file can be meant.

    For example, a lone `hw_blank.ipynb` becomes `hw.ipynb`. The `others` keep their names.
    """
    renamed = dict(given)
    for wanted in sorted(set(submit) - given.keys()):
        suffix = splitext(wanted)[1]
        spare = [name for name in renamed if name not in (*submit, *others)]
        choices = [name for name in spare if basename(name) == wanted]
        if not choices and [splitext(name)[1] for name in submit].count(suffix) == 1:
            choices = [name for name in spare if suffix and splitext(name)[1] == suffix]
        if len(choices) == 1:
            renamed[wanted] = renamed.pop(choices[0])
    return renamed


def with_example_arguments_kept(source: bytes, module: ast.Module) -> bytes:
    """Marks for a generated starter each variable that the examples only pass as an argument.

    In `>>> twice(cube, 2)`, students are to write `twice`, and need staff's `cube = ...` to try it.
    """
    nodes = example_nodes([module])
    calls = [
        n for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func) not in dir(builtins)
    ]
    passed = {argument for call in calls for argument in call.args}
    names = [node for node in nodes if isinstance(node, ast.Name)]
    kept = {name.id for name in names} - {name.id for name in names if name not in passed}
    defined = {name for name, binder in bindings(module) if not isinstance(binder, ast.alias)}
    lines = source.splitlines(keepends=True)
    for node in module.body:
        if isinstance(node, ast.Assign) and kept.intersection(bound_names(node)):
            line = lines[node.lineno - 1].rstrip()
            is_given = defined.isdisjoint(free_names(ast.unparse(node.value)))
            if is_given and node.lineno == node.end_lineno and b"starter:" not in line:
                lines[node.lineno - 1] = lines[node.lineno - 1].replace(line, line + _KEEP)
    return b"".join(lines)
