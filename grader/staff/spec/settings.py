"""Validates the top level of a spec: its paths, its `requires` and its rubrics.

`reading.py` calls this after Pydantic has checked types and bounds. `submit` and `optional` list
the files that students hand in, and `provided` lists the files that the course gives them.
`requires` lists what students must define, such as `area(r)`. A Mistake's `key` is the path to the
wrong value, from which it later gets a line number.
"""

from __future__ import annotations

import ast
import re
from dataclasses import replace
from typing import Any

from grader.model.errors import Mistake, did_you_mean
from grader.model.materials import Settings, required_name
from grader.runtime.checks.common.expressions import parse
from grader.runtime.session.staff_code import TRUSTED_FILES
from grader.staff.spec.course import Assignment


def with_checked_paths(settings: Settings, assignment: Assignment) -> Settings:
    """The settings with each path checked against the reference, and a slash after a folder."""
    files, folder = assignment.reference, assignment.reference_folder
    paths: dict[str, Any] = {}
    seen: set[str] = set()
    for group in ("submit", "optional", "provided"):
        paths[group] = []
        for index, written in enumerate(getattr(settings, group)):
            path, key = written.replace("\\", "/").removeprefix("./").rstrip("/"), (group, index)
            if not path or path.startswith("/") or ".." in path.split("/") or path in seen:
                cause = f"`{written}` is listed twice, or leads out of the folder."
                raise Mistake(cause, "Give each file once, by its plain name.", key=key)
            seen.add(path)
            # `TRUSTED_FILES` are the modules of staff's own code for checks.
            if group == "provided" and path in TRUSTED_FILES and path in assignment.files:
                cause = f"The assignment's folder has a {path} too, and only one can be imported."
                raise Mistake(cause, "Rename the provided one.", key=key)
            if any(name.startswith(f"{path}/") for name in files):
                path += "/"
            # The reference may lack an optional file, and a README that students write.
            elif path not in files and (
                group == "provided" or (group == "submit" and "readme" not in path.lower())
            ):
                fix = did_you_mean(path, files) or "Put it there."
                raise Mistake(f"There is no {path} in {folder}.", fix, key=key)
            paths[group].append(path)
    return replace(settings, **paths)


def validate_settings(settings: Settings) -> None:
    """Raises a Mistake, with its key, for what the settings' types can't rule out."""
    if not settings.submit:
        raise Mistake("Nothing is handed in.", "List a file.", key=("submit",))
    for index, required in enumerate(settings.requires):
        tree = parse(required, "requires", index)
        target = tree.func if isinstance(tree, ast.Call) else tree
        owner = target.value if isinstance(target, ast.Attribute) else target
        if not (isinstance(owner, ast.Name) and owner.id == required_name(required)):
            fix = "Write `function(a, b)`, `Class.method(a)` or `NAME`."
            raise Mistake(f"`{required}` is not a call or a name.", fix, key=("requires", index))
    for name, picture in settings.pictures.items():
        parse(picture, "pictures", name)
    if settings.python and not re.fullmatch(r"3\.[1-9]\d(\.\d+)?", settings.python):
        raise Mistake("`python` is not a version from 3.10 on.", "Write `3.12`.", key=("python",))
    for index, mark in enumerate(settings.marked_by_staff):
        for at, entry in enumerate(mark.rubric):
            if not entry.name.strip() or entry.name in [each.name for each in mark.rubric[:at]]:
                key = ("marked_by_staff", index, "rubric", at)
                raise Mistake("This entry has no name of its own.", "Give it one.", key=key)
