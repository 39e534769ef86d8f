"""Reads an assignment's `assignment.yaml` into validated settings and checks.

`Spec(assignment)` is the first step of building. It validates the top level as a `Document`, and
then each entry under `checks`. An entry is a `Part` if it has `checks` of its own. Otherwise one of
its keys, such as `call`, *marks* its kind. A `Key` is the path to a value, such as `("checks", 0,
"points")`, by which a Mistake gets its line number.
"""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, cast

from grader.model.errors import Mistake, did_you_mean
from grader.model.materials import Settings
from grader.model.results import VISIBILITIES, Visibility, total
from grader.runtime.checks import KINDS, kind_of_check
from grader.runtime.checks.base import Check
from grader.staff.spec.check_keys import Key, kinds
from grader.staff.spec.course import SPEC, Assignment
from grader.staff.spec.hints import read_hints
from grader.staff.spec.settings import validate_settings, with_checked_paths
from grader.staff.spec.yaml_file import YamlFile


@dataclass(frozen=True)
class Part:
    """A group of checks in a spec, with defaults for them."""

    part: str
    """The name of this group of checks, which reports show as a heading."""
    checks: list[Any]
    """The checks in this part. A part can't hold another part."""
    points: float | None = None
    """The total of this part's points. If it is given, the checks' points must add up to it."""
    visibility: Visibility | None = None
    """The `visibility` of every check in this part that doesn't set its own."""
    timeout: float | None = None
    """The `timeout`, in CPU seconds, of every check in this part that doesn't set its own."""


@dataclass(frozen=True, kw_only=True)
class Document(Settings):
    """A whole spec, before its checks are told apart by kind."""

    checks: list[Any]
    """The assignment's checks, in order. An entry is either one check or a part, which groups
    several checks."""


class Spec:
    """An assignment's validated settings and checks. Making one raises any Mistake in them."""

    def __init__(self, assignment: Assignment) -> None:
        self.file = YamlFile(str(assignment.folder / SPEC), assignment.files[SPEC])
        self.checks: list[Check] = []
        # Where each check stands in the file, by the check's name.
        self.keys: dict[str, Key] = {}
        self.written: dict[str, set[str]] = {}  # the keys that each check gives itself
        self._hints = read_hints(assignment)
        document = self.file.validated(Document, self.file.content)
        fields = {f.name: getattr(document, f.name) for f in dataclasses.fields(Settings)}
        try:
            self.settings = with_checked_paths(Settings(**fields), assignment)
            validate_settings(self.settings)
            self._add(document.checks, ("checks",), {})
            self._validate_gates()
        except Mistake as mistake:
            raise self.file.placed(mistake) from None

    def placed(self, mistake: Mistake, check: Check) -> Mistake:
        """Gives a mistake in a check the file and line of its key."""
        return self.file.placed(mistake, self.keys[check.name])

    def _add(self, entries: list[Any], base: Key, defaults: dict[str, Any]) -> None:
        """Validates and adds the entries of the list at `base`. `defaults` come from their part."""
        if not entries and (defaults or not self.settings.marked_by_staff):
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
            for name in ("name", *check.nonempty_keys):
                if entry.get(name) in ("", []):
                    fix = "Give it a value, or remove it."
                    raise Mistake(f"`{name}` is empty.", fix, key=(*key, name))
            if check.name in self.keys:
                cause = f'Another check is named "{check.name}".'
                raise Mistake(cause, "Give each a name of its own.", key=(*key, "name"))
            self.keys[check.name] = key
            self.written[check.name] = set(entry)
            try:
                check.validate()
            except Mistake as mistake:
                raise self.placed(mistake, check) from None
            hints = self._hints.get(check.name, {}) | check.hints
            self.checks.append(dataclasses.replace(check, hints=hints))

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
        """Refuses a gate that is less visible than a check after it.

        A gate is a check whose failure zeroes all later checks, so students must be able to see
        why.
        """
        for index, gate in enumerate(self.checks):
            for later in self.checks[index + 1 :] if gate.gate else ():
                if VISIBILITIES.index(later.visibility) < VISIBILITIES.index(gate.visibility):
                    raise Mistake(
                        f'This gate is less visible than "{later.name}", which it would zero.',
                        f"Give the gate `visibility: {later.visibility}`, or move it down.",
                        key=(*self.keys[gate.name], "gate"),
                    )


def _kind_of(entry: dict[str, Any], key: Key) -> type[Check]:
    """The class of check that an entry's keys select. Raises a Mistake if none or several fit."""
    marks = [mark for mark in KINDS if mark in entry]
    for kind in map(kind_of_check, marks):
        own_keys = {field.name for field in dataclasses.fields(kind)}
        if own_keys.issuperset(marks):  # as a check with `scaled` has `call` too
            return cast("type[Check]", kind)
    if marks:
        cause = f"A check can't have both `{marks[0]}` and `{marks[-1]}`."
        raise Mistake(cause, "Make two checks of it.", key=(*key, marks[-1]))
    known = kinds()
    keys = {field.name for kind in known.values() for field in dataclasses.fields(kind)}
    fix = f"A check needs one of: {', '.join(known)}."
    for name in entry:
        if name not in keys:
            guess = did_you_mean(name, [*known, "checks"])
            raise Mistake(f"`{name}` is not a key here.", guess or fix, key=(*key, name))
    raise Mistake("This check has nothing to do.", fix, key=key)
