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
from grader.staff.spec.check_keys import Key
from grader.staff.spec.course import Assignment
from grader.staff.spec.refusals import Refusals


def with_checked_paths(settings: Settings, assignment: Assignment) -> Settings:
    """The settings with each path checked against the reference, and a slash after a folder."""
    if not settings.submit:
        raise Mistake("Nothing is handed in.", "List a file.", key=("submit",))
    paths: dict[str, Any] = {}
    seen: set[str] = set()
    refusals = Refusals()
    for group in ("submit", "optional", "provided"):
        paths[group] = []
        for index, written in enumerate(getattr(settings, group)):
            with refusals.noting():
                paths[group].append(_checked_path(written, (group, index), seen, assignment))
    refusals.raise_all()
    return replace(settings, **paths)


def _checked_path(written: str, key: Key, seen: set[str], assignment: Assignment) -> str:
    files, group = assignment.reference, key[0]
    path = written.replace("\\", "/").removeprefix("./").rstrip("/")
    if not path or path.startswith("/") or ".." in path.split("/") or path in seen:
        cause = f"`{written}` is listed twice, or leads out of the folder."
        raise Mistake(cause, "Give each file once, by its plain name.", key=key)
    seen.add(path)
    # `TRUSTED_FILES` are the modules of staff's own code for checks.
    if group == "provided" and path in TRUSTED_FILES and path in assignment.files:
        cause = f"The assignment's folder has a {path} too, and only one can be imported."
        raise Mistake(cause, "Rename the provided one.", key=key)
    if any(name.startswith(f"{path}/") for name in files):
        return f"{path}/"
    # The reference may lack an optional file, and a README that students write.
    if path not in files and (
        group == "provided" or (group == "submit" and "readme" not in path.lower())
    ):
        fix = did_you_mean(path, files) or "Put it there."
        raise Mistake(f"There is no {path} in {assignment.reference_folder}.", fix, key=key)
    return path


def validate_settings(settings: Settings) -> None:
    """Raises the mistakes, with their keys, that the settings' types can't rule out."""
    refusals = Refusals()
    for index, required in enumerate(settings.requires):
        with refusals.noting():
            tree = parse(required, "requires", index)
            target = tree.func if isinstance(tree, ast.Call) else tree
            owner = target.value if isinstance(target, ast.Attribute) else target
            if not (isinstance(owner, ast.Name) and owner.id == required_name(required)):
                cause = f"`{required}` is not a call or a name."
                fix = "Write `function(a, b)`, `Class.method(a)` or `NAME`."
                raise Mistake(cause, fix, key=("requires", index))
    for name, picture in settings.pictures.items():
        with refusals.noting():
            parse(picture, "pictures", name)
    if settings.python and not re.fullmatch(r"3\.[1-9]\d(\.\d+)?", settings.python):
        cause = "`python` is not a version from 3.10 on."
        refusals.append(Mistake(cause, "Write `3.12`.", key=("python",)))
    for index, mark in enumerate(settings.marked_by_staff):
        for at, entry in enumerate(mark.rubric):
            if not entry.name.strip() or entry.name in [each.name for each in mark.rubric[:at]]:
                key = ("marked_by_staff", index, "rubric", at)
                cause = "This entry has no name of its own."
                refusals.append(Mistake(cause, "Give it one.", key=key))
    refusals.raise_all()
