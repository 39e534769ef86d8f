"""Writes a drafted spec as YAML that reads as if a person had written it.

The modules of `grader new --from` describe each check as a `Check`, and drafts.py calls
`spec_text` to write assignment.yaml. The text is written by hand because it has comments.
"""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from grader.model.edits import Edit
from grader.model.records import Files
from grader.model.results import points_text
from grader.staff.draft.strategies.parameters import Given

# Text that needs no quotes in YAML: one line with no ": " or " #", which starts with a letter or
# `_`, and ends in neither a colon nor a space.
_PLAIN = re.compile(r"[A-Za-z_](?:(?!: | #)[^\n])*(?<![:\s])")
# A name or a path, which can stand in a one-line list such as `[a.py, b.py]`.
_WORD = re.compile(r"\w[\w./-]*")
_WIDTH = 100
UNTESTED = 'raise NotImplementedError("No test gets here.")'
"""What a rival does in a branch that staff's tests never reach."""

Value = str | list[str] | dict[str, str] | list[dict[str, str]]


class Quoted(str):
    """A text that is written in quotes, since each of its spaces and line ends counts."""


@dataclass(frozen=True)
class Rival:
    """The solution with one arbitrary choice changed, such as `>` to `>=` in breaking a tie.

    A rival that passes staff's tests may be right too, so no drafted check may fail that rival.
    """

    edit: Edit
    function: str  # or the method that the edit is in
    addition: bytes = b""  # appended to the edited file while the rival is tried
    rotations: tuple[Rival, ...] = ()  # of a search that runs backwards: its other starting points

    def applied(self, reference: Files) -> Files:
        """The reference's files with this change made. Raises a Mistake if it doesn't apply."""
        return {
            name: data if data == reference[name] else data + self.addition
            for name, data in self.edit.apply(reference).items()
        }

    @property
    def keys(self) -> dict[str, str]:
        """The edit as a spec has it."""
        keys = {"replace": self.edit.replace, "with": self.edit.with_, "file": self.edit.file}
        return {key: value for key, value in keys.items() if value}

    @property
    def line(self) -> str:
        """The changed line, for a sentence."""
        return self.edit.with_.splitlines()[-1].strip()


@dataclass
class Check:
    """One drafted check: its entry in the spec, and callbacks for mending the entry.

    `given` has the strategies that draw inputs, `keys` the other YAML keys, and `remark` a
    comment. After building, drafts.py passes the check and the reference's recorded replies to
    `narrowed`, which returns the same check if it looks fair, or else a safer check. `yielding`
    returns a check that the given rivals pass. Either raises Undraftable to drop the check.
    """

    name: str
    points: float | None
    keys: dict[str, Value]
    given: list[Given] = field(default_factory=list)
    remark: str = ""
    narrowed: Callable[[Check, Any], Check] | None = None
    yielding: Callable[[Check, list[Rival]], Check] | None = None
    fallback: Check | None = None  # replaces this check if building refuses it
    is_essential: bool = False  # staff's own test: if refused, it stays in the spec as a comment


def as_value(data: object) -> Value:
    """A text, a switch, a number or a list of names, in the form that `spec_text` writes."""
    if isinstance(data, list):
        return list(map(str, data))
    return data if isinstance(data, str) else json.dumps(data)


def spec_text(
    settings: dict[str, Value], checks: list[Check], left_out: list[str], aside: list[Check]
) -> tuple[str, list[int]]:
    """The YAML, and the line on which each check starts. The checks `aside` become comments."""
    lines = [line for key, value in settings.items() if value for line in _entry(key, value)]
    lines.append("checks:" if checks else "checks: []")
    starts = []
    for check in checks:
        starts.append(len(lines) + 1)
        lines += [*_listed(check), ""]
    for check in aside:
        lines += [*(f"#{line}" for line in _listed(check)), ""]
    lines += [line for sentence in left_out for line in _comment(sentence, indent=0)]
    return "\n".join(lines).rstrip() + "\n", starts


def _listed(check: Check) -> list[str]:
    first, *rest = _check_lines(check)
    return [f"  - {first}", *(f"    {line}" if line.strip() else "" for line in rest)]


def _check_lines(check: Check) -> list[str]:
    lines = [*_entry("name", check.name), *_comment(check.remark)]
    if check.points is not None:
        lines.append(f"points: {points_text(check.points)}")
    if check.given:
        lines.append("given:")
    for given in check.given:
        assumed = f"Assumed: {'; '.join(dict.fromkeys(given.assumed))}." if given.assumed else ""
        lines += [f"  {line}" for line in (*_comment(assumed), *_entry(given.name, given.strategy))]
    return lines + [line for key, value in check.keys.items() for line in _entry(key, value)]


def _entry(key: str, value: Value) -> list[str]:
    """The lines of one YAML key. Code that can't stand unquoted becomes a `|` block."""
    if isinstance(value, dict):
        return [f"{key}:", *(f"  {line}" for line in _mapping(value))]
    if isinstance(value, list):
        words = [item for item in value if isinstance(item, str) and _WORD.fullmatch(item)]
        if words == value and key != "steps":
            return [f"{key}: [{', '.join(words)}]"]
        return [f"{key}:", *(f"  {line}" for item in value for line in _item(item))]
    if isinstance(value, Quoted):
        return [f"{key}: {json.dumps(value, ensure_ascii=False)}"]
    if _PLAIN.fullmatch(value) or re.fullmatch(r"[\d.e-]+", value):
        return [f"{key}: {value}"]
    if key in ("name", "title", "cell", "notebook", "replace", "with"):
        return [f"{key}: {json.dumps(value, ensure_ascii=False)}"]
    return [f"{key}: |", *(f"  {line}" for line in value.rstrip("\n").split("\n"))]


def _mapping(entries: dict[str, str]) -> list[str]:
    return [line for key, value in entries.items() for line in _entry(key, value)]


def _item(item: str | dict[str, str]) -> list[str]:
    """The lines of one entry of a YAML list."""
    if isinstance(item, dict):
        first, *rest = _mapping(item)
    elif "\n" in item:
        first, rest = "|", item.rstrip("\n").split("\n")
    else:
        first, rest = item if _PLAIN.fullmatch(item) else json.dumps(item, ensure_ascii=False), []
    return [f"- {first}", *(f"  {line}" for line in rest)]


def _comment(sentence: str, indent: int = 6) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(sentence, _WIDTH - indent - 2)]
