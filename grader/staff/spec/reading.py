"""Reads an assignment's `assignment.yaml` into validated settings and checks.

`Spec(assignment)` is the first step of building. It validates the top level as a `Document`, and
then each entry under `checks`. An entry is a `Part` if it has `checks` of its own. Otherwise one of
its keys, such as `call`, *marks* its kind. A `Key` is the path to a value, such as `("checks", 0,
"points")`, by which a Mistake gets its line number.
"""

from __future__ import annotations

import contextlib
import dataclasses
import math
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, cast

from grader.model.errors import Mistake, did_you_mean, nearest
from grader.model.materials import Settings
from grader.model.results import VISIBILITIES, Visibility, total
from grader.runtime.checks import KINDS, kind_of_check
from grader.runtime.checks.base import Check
from grader.runtime.checks.common.expressions import parse
from grader.staff.spec.check_keys import Key, kinds
from grader.staff.spec.course import SPEC, Assignment
from grader.staff.spec.hints import read_hints
from grader.staff.spec.refusals import Refusals
from grader.staff.spec.settings import validate_settings, with_checked_paths
from grader.staff.spec.type_mistakes import fix_for_key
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


# Without these settings no code can be run, or right code would fail.
_ESSENTIAL = ("submit", "optional", "provided", "support", "packages", "limits", "before_each_cell")


class Spec:
    """An assignment's validated settings and checks. Making one raises all mistakes in them.

    With `partial`, the mistakes are only noted in `refusals`, and the faulty checks and settings
    are left out, so that building can look for more mistakes in the rest.
    """

    def __init__(self, assignment: Assignment, *, partial: bool = False) -> None:
        self.refusals = Refusals()
        self.file = YamlFile(str(assignment.folder / SPEC), assignment.files[SPEC], self.refusals)
        self.checks: list[Check] = []
        # Where each check stands in the file, by the check's name.
        self.keys: dict[str, Key] = {}
        self.written: dict[str, set[str]] = {}  # the keys that each check gives itself
        # The `given` of each faulty check, by the check's key. Building still tries its strategies.
        self.faulty_given: dict[Key, dict[str, str]] = {}
        self._hints = read_hints(assignment)
        content = self.file.content
        if not isinstance(content, dict):
            self.file.validated(Document, content)
        self._has_marks = bool(content.get("marked_by_staff"))
        # A key with nothing after it, as when every check is commented out, is an empty list.
        if content.get("checks") == "":
            content["checks"] = []
        settings = self._settings(assignment)
        self._add(content.get("checks"), ("checks",), {})
        self._validate_gates()
        if not (partial and settings):
            self.refusals.raise_all()
        assert settings
        self.settings = settings

    def placed(self, mistake: Mistake, check: Check) -> Mistake:
        """Gives a mistake in a check the file and line of its key."""
        return self.file.placed(mistake, self.keys[check.name])

    def noting(self, key: Key = ()) -> AbstractContextManager[None]:
        """Notes the mistakes of a block, whose own keys start at `key`, and goes on after it."""
        return self.refusals.noting(lambda mistake: self.file.placed(mistake, key))

    def _settings(self, assignment: Assignment) -> Settings | None:
        """The settings, without the faulty settings. None if building can't do without those."""
        content = self.file.content
        readable = {name: value for name, value in content.items() if value is not None}
        stand_ins: dict[str, Any] = {"title": "", "submit": [], "checks": []}
        with self.noting():
            unreadable = {name: stand_ins[name] for name in stand_ins if name in content}
            self.file.validated(Document, unreadable | readable)
        # Each setting is now tried alone, to find which can be used.
        usable: dict[str, Any] = {}
        for name, value in readable.items() if self.refusals else ():
            with contextlib.suppress(Mistake):
                self.file.validated(Document, stand_ins | {name: value})
                usable[name] = value
        usable = usable if self.refusals else readable
        document = self.file.validated(Document, stand_ins | usable)
        fields = {f.name: getattr(document, f.name) for f in dataclasses.fields(Settings)}
        settings, known = Settings(**fields), len(self.refusals)
        with self.noting():
            validate_settings(settings)
        if len(self.refusals) > known:
            settings = dataclasses.replace(settings, requires=[], pictures={})
        lost = [name for name in content if name not in usable]
        if "submit" in usable:
            with self.noting():
                settings = with_checked_paths(settings, assignment)
                if not any(name in _ESSENTIAL or nearest(name, _ESSENTIAL) for name in lost):
                    return settings
        return None

    def _add(self, entries: Any, base: Key, defaults: dict[str, Any]) -> None:
        """Validates and adds the entries of the list at `base`. `defaults` come from their part."""
        if entries == [] and (defaults or not self._has_marks):
            with self.noting(base):
                fix = "Add one, or remove the # before a check that is commented out."
                raise Mistake("There are no checks.", fix)
        # What is not a list, and an entry that is None, have been noted as mistakes already.
        for index, entry in enumerate(entries if isinstance(entries, list) else []):
            key = (*base, index)
            with self.noting(key):
                if entry is None:
                    continue
                if not isinstance(entry, dict):
                    raise Mistake("This is not a check.", "Start it with `- name: ...`.")
                if "checks" in entry and defaults:
                    raise Mistake("A part can't hold another part.", "Move this one out.")
                if "checks" in entry:
                    self._add_part(entry, key)
                    continue
                known = len(self.refusals)
                with self.noting(key):
                    self._add_check(entry, key, defaults)
                if len(self.refusals) > known:
                    self._examine_faulty(entry, key)

    def _add_check(self, entry: dict[str, Any], key: Key, defaults: dict[str, Any]) -> None:
        check = self.file.validated(_kind_of(entry), defaults | entry, key)
        for name in ("name", *check.nonempty_keys):
            if entry.get(name) in ("", []):
                raise Mistake(f"`{name}` is empty.", "Give it a value, or remove it.", key=(name,))
        if check.name in self.keys:
            cause = f'Another check is named "{check.name}".'
            raise Mistake(cause, "Give each a name of its own.", key=("name",))
        self.keys[check.name] = key
        self.written[check.name] = set(entry)
        check.validate()
        hints = self._hints.get(check.name, {}) | check.hints
        self.checks.append(dataclasses.replace(check, hints=hints))

    def _examine_faulty(self, entry: dict[str, Any], key: Key) -> None:
        """Looks for more mistakes in a faulty check, in the values that make sense alone."""
        for name in ("call", "holds", "object"):
            if isinstance(text := entry.get(name), str) and text:
                with self.noting(key):
                    parse(text, name)
        given, known = entry.get("given"), len(self.refusals)
        if isinstance(given, dict) and all(isinstance(text, str) for text in given.values()):
            for name, text in given.items():
                with self.noting(key):
                    parse(text, "given", name)
            if len(self.refusals) == known:
                self.faulty_given[key] = given

    def _add_part(self, entry: dict[str, Any], key: Key) -> None:
        first, known = len(self.checks), len(self.refusals)
        part = Part("", entry["checks"])  # the checks of a faulty part are still read
        with self.noting():
            part = self.file.validated(Part, entry, key)
        defaults = {"part": part.part, "visibility": part.visibility, "timeout": part.timeout}
        given = {name: value for name, value in defaults.items() if value is not None}
        self._add(part.checks, (*key, "checks"), given)
        points = total(check.points or 0 for check in self.checks[first:])
        is_whole = len(self.refusals) == known and None not in part.checks
        if is_whole and part.points is not None and not math.isclose(part.points, points):
            cause = f"This part has {part.points:g} points, but its checks have {points:g}."
            raise Mistake(cause, "Make them agree.", key=("points",))

    def _validate_gates(self) -> None:
        """Refuses a gate that is less visible than a check after it.

        A gate is a check whose failure zeroes all later checks, so students must be able to see
        why.
        """
        for index, gate in enumerate(self.checks):
            with self.noting(self.keys[gate.name]):
                for later in self.checks[index + 1 :] if gate.gate else ():
                    if VISIBILITIES.index(later.visibility) < VISIBILITIES.index(gate.visibility):
                        raise Mistake(
                            f'This gate is less visible than "{later.name}", which it would zero.',
                            f"Give the gate `visibility: {later.visibility}`, or move it down.",
                            key=("gate",),
                        )


def _kind_of(entry: dict[str, Any]) -> type[Check]:
    """The class of check that an entry's keys select. Raises a Mistake if none or several fit."""
    marks = [mark for mark in KINDS if mark in entry]
    for kind in map(kind_of_check, marks):
        own_keys = {field.name for field in dataclasses.fields(kind)}
        if own_keys.issuperset(marks):  # as a check with `scaled` has `call` too
            return cast("type[Check]", kind)
    if marks:
        cause = f"A check can't have both `{marks[0]}` and `{marks[-1]}`."
        raise Mistake(cause, "Make two checks of it.", key=(marks[-1],))
    known = kinds()
    keys = {field.name for kind in known.values() for field in dataclasses.fields(kind)}
    fix = f"A check needs one of: {', '.join(known)}."
    refusals = Refusals()
    for name in entry:
        if name not in keys:
            guess = did_you_mean(name, [*known, "checks"]) or fix_for_key(name, keys)
            refusals.append(Mistake(f"`{name}` is not a key here.", guess or fix, key=(name,)))
    refusals.raise_all()
    if "holds" in entry or "given" in entry:
        fix = "Add `call`, with the call or the variable to check. `holds` sees it as `result`."
    raise Mistake("This check has nothing to do.", fix)
