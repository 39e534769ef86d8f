"""An assignment's spec: read, validated, and described as a JSON Schema."""

from __future__ import annotations

import ast
import dataclasses
import math
import re
from dataclasses import dataclass, replace
from types import GenericAlias
from typing import Any

import pydantic

from grader.model.errors import Mistake, did_you_mean
from grader.model.materials import Settings
from grader.model.results import VISIBILITIES, Visibility, total
from grader.runtime.checks import KINDS, kind_of_check
from grader.runtime.checks.base import Check
from grader.runtime.checks.common.expressions import parse
from grader.runtime.session.staff_code import TRUSTED_FILES
from grader.staff.spec.course import SPEC, Assignment
from grader.staff.spec.yaml_file import CONFIG, Key, YamlFile

# Left empty, these would silently make another check than was meant.
_NEVER_EMPTY = ("name", "call", "roundtrip", "holds", "raises", "error_holds", "varies")


@dataclass(frozen=True)
class Part:
    part: str
    """The name of this group of checks."""
    checks: list[Any]
    points: float | None = None
    """If given, the sum of the checks' points."""
    visibility: Visibility | None = None
    timeout: float | None = None


@dataclass(frozen=True, kw_only=True)
class _Document(Settings):
    checks: list[Any]


class Spec:
    def __init__(self, assignment: Assignment) -> None:
        self.file = YamlFile(str(assignment.folder / SPEC), assignment.files[SPEC])
        self.checks: list[Check] = []
        self.keys: dict[str, Key] = {}
        document = self.file.validated(_Document, self.file.content)
        fields = {f.name: getattr(document, f.name) for f in dataclasses.fields(Settings)}
        try:
            self.settings = _with_paths(Settings(**fields), assignment)
            _validate_settings(self.settings)
            self._add(document.checks, ("checks",), {})
            self._validate_gates()
        except Mistake as mistake:
            raise self.file.placed(mistake) from None

    def placed(self, mistake: Mistake, check: Check) -> Mistake:
        return self.file.placed(mistake, self.keys[check.name])

    def _add(self, entries: list[Any], base: Key, defaults: dict[str, Any]) -> None:
        if not entries:
            raise Mistake("There are no checks.", "Add one.", key=base)
        for index, entry in enumerate(entries):
            key = (*base, index)
            if not isinstance(entry, dict):
                raise Mistake("This is not a check.", "Start it with `- name: ...`.", key=key)
            if "checks" in entry and defaults:
                raise Mistake("A part can't hold another part.", "Move this one out.", key=key)
            if "checks" in entry:
                self._add_part(self.file.validated(Part, entry, key), key)
                continue
            check = self.file.validated(_kind_of(entry, key), defaults | entry, key)
            if empty := [name for name in _NEVER_EMPTY if entry.get(name) in ("", [])]:
                fix = "Give it a value, or remove it."
                raise Mistake(f"`{empty[0]}` is empty.", fix, key=(*key, empty[0]))
            if check.name in self.keys:
                cause = f'Another check is named "{check.name}".'
                raise Mistake(cause, "Give each a name of its own.", key=(*key, "name"))
            self.keys[check.name] = key
            try:
                _require_range("points", check.points or 0, 0, 1e6)
                _require_range("timeout", check.timeout, 0.01, 2400)
                check.validate()
            except Mistake as mistake:
                raise self.placed(mistake, check) from None
            self.checks.append(check)

    def _add_part(self, part: Part, key: Key) -> None:
        first = len(self.checks)
        defaults = {"part": part.part, "visibility": part.visibility, "timeout": part.timeout}
        given = {name: value for name, value in defaults.items() if value is not None}
        self._add(part.checks, (*key, "checks"), given)
        points = total(check.points or 0 for check in self.checks[first:])
        if part.points is not None and not math.isclose(part.points, points):
            cause = f"This part has {part.points:g} points, but its checks have {points:g}."
            raise Mistake(cause, "Make them agree.", key=(*key, "points"))

    def _validate_gates(self) -> None:
        for index, gate in enumerate(self.checks):
            for later in self.checks[index + 1 :] if gate.gate else ():
                if VISIBILITIES.index(later.visibility) < VISIBILITIES.index(gate.visibility):
                    raise Mistake(
                        f'This gate is less visible than "{later.name}", which it would zero.',
                        f"Give the gate `visibility: {later.visibility}`, or move it down.",
                        key=(*self.keys[gate.name], "gate"),
                    )


def kinds() -> dict[str, type[Check]]:
    return {key: kind_of_check(key) for key in KINDS}


def _kind_of(entry: dict[str, Any], key: Key) -> type[Check]:
    known = kinds()
    marks = [mark for mark in known if mark in entry]
    if len({known[mark] for mark in marks}) > 1:
        cause = f"A check can't have both `{marks[0]}` and `{marks[-1]}`."
        raise Mistake(cause, "Make two checks of it.", key=(*key, marks[-1]))
    if marks:
        return known[marks[0]]
    for name in entry:
        if guess := did_you_mean(name, [*known, "checks"]) if name != "cases" else "":
            raise Mistake(f"`{name}` is not a key here.", guess, key=(*key, name))
    raise Mistake("This check has nothing to do.", f"Add one of: {', '.join(known)}.", key=key)


def _with_paths(settings: Settings, assignment: Assignment) -> Settings:
    """Checks each path against the reference, and gives a folder its slash."""
    files, folder = assignment.reference, assignment.course / "reference" / assignment.name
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
            if group == "provided" and path in TRUSTED_FILES and path in assignment.files:
                cause = f"The assignment's folder has a {path} too, and only one can be imported."
                raise Mistake(cause, "Rename the provided one.", key=key)
            if any(name.startswith(f"{path}/") for name in files):
                path += "/"
            elif path not in files and (
                group == "provided" or (group == "submit" and "readme" not in path.lower())
            ):
                fix = did_you_mean(path, files) or "Put it there."
                raise Mistake(f"There is no {path} in {folder}.", fix, key=key)
            paths[group].append(path)
    return replace(settings, **paths)


def _validate_settings(settings: Settings) -> None:
    if not settings.submit:
        raise Mistake("Nothing is handed in.", "List a file.", key=("submit",))
    for index, required in enumerate(settings.requires):
        tree = parse(required, "requires", index)
        target = tree.func if isinstance(tree, ast.Call) else tree
        owner = target.value if isinstance(target, ast.Attribute) else target
        if not (isinstance(owner, ast.Name) and required.startswith(owner.id)):
            fix = "Write `function(a, b)`, `Class.method(a)` or `NAME`."
            raise Mistake(f"`{required}` is not a call or a name.", fix, key=("requires", index))
    for name, picture in settings.pictures.items():
        parse(picture, "pictures", name)
    if settings.python and not re.fullmatch(r"3\.[1-9]\d(\.\d+)?", settings.python):
        raise Mistake("`python` is not a version from 3.10 on.", "Write `3.12`.", key=("python",))
    ranges: dict[str, dict[str, tuple[float, float]]] = {
        "limits": {
            "memory_mb": (64, 1e6),
            "import_seconds": (0.01, 600),
            "total_seconds": (1, 1e5),
        },
        "late": {"penalty": (0, 100), "at_most": (0, 100), "grace_minutes": (0, 1e6)},
        "submission_limit": {"count": (1, 1e6), "hours": (0.01, 1e6)},
    }
    for group, bounds in ranges.items():
        for name, (low, high) in bounds.items() if getattr(settings, group) else ():
            _require_range(name, getattr(getattr(settings, group), name), low, high, (group,))
    for index, mark in enumerate(settings.marked_by_staff):
        _require_range("points", mark.points, 0, 1e6, ("marked_by_staff", index))


def _require_range(name: str, value: float, low: float, high: float, base: Key = ()) -> None:
    if not low <= value <= high:
        fix = f"Use a number from {low:g} to {high:,.0f}."
        raise Mistake(f"`{name}` is {value:g}, which is out of range.", fix, key=(*base, name))


def json_schema() -> dict[str, Any]:
    checks = list(dict.fromkeys(kinds().values()))
    everything: Any = GenericAlias(tuple, (_Document, Part, *checks))
    definitions = pydantic.TypeAdapter(everything, config=CONFIG).json_schema()["$defs"]
    for definition in definitions.values():
        definition["additionalProperties"] = False
        definition.pop("description", None)
        for described in definition["properties"].values():
            described.pop("title", None)
    for check in checks:
        del definitions[check.__name__]["properties"]["part"]
    any_check = [{"$ref": f"#/$defs/{check.__name__}"} for check in checks]
    document = definitions.pop("_Document")
    definitions["Part"]["properties"]["checks"]["items"] = {"anyOf": any_check}
    document["properties"]["checks"]["items"] = {"anyOf": [*any_check, {"$ref": "#/$defs/Part"}]}
    # An editor reads these with YAML's own guesses at their types.
    document["properties"]["python"]["type"] = ["string", "number"]
    exponent = {"type": ["number", "string"], "pattern": "^[0-9.]+[eE][-+]?[0-9]+$"}
    for described in definitions["Tolerance"]["properties"].values():
        described |= exponent
    for definition in definitions.values():
        if tolerance := definition["properties"].get("tolerance"):
            tolerance["anyOf"][0] = exponent
        if also := definition["properties"].get("also"):
            also["items"] = {"type": "object"}
    for name in ("args", "stdin"):
        definitions["Program"]["properties"][name]["type"] = ["string", "array"]
    definitions["Run"]["properties"]["args"]["items"] = {}
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {**header, **document, "title": "A grader assignment", "$defs": definitions}
