"""Shows values in a student's report as Python text, cut short around the part that matters.

`display` is like `repr` with a limit on length. `mismatch` turns a `Difference` into a `Failure`.
If two long lists differ at index 500, it shows the items near that index, and explains "At [500]:
expected 3, got 4." A *path*, or *focus*, is the steps from a whole value to one part, such as
`(("item", 500),)`.

Values arrive decoded from the sandbox, so some are plain records in place of the real object:
`Array`, `Table` and `Time` for NumPy and pandas, `Yielded` for an iterator's items, and `Opaque`
for an object that couldn't be sent.
"""

from __future__ import annotations

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Any

from grader.model.results import Failure
from grader.model.wording import counted
from grader.runtime.compare import table_display
from grader.runtime.compare.differences import Difference, PictureDifference, Step, TableDifference
from grader.runtime.compare.library_values import portable
from grader.runtime.compare.values import compared_fields, is_record, member_order
from grader.wire.codecs.arrays import Array
from grader.wire.codecs.base import Portable
from grader.wire.codecs.scalars import Missing, Rough
from grader.wire.codecs.tables import Table
from grader.wire.codecs.times import Time
from grader.wire.decode import Opaque
from grader.wire.functions import function_text
from grader.wire.yielded import Yielded

# Written into the text at the difference, to find its column afterwards. No repr contains it.
_FOCUS = "\0"
# The most characters that are shown of each of the two values.
_LINE = 100
NONE_RESULT = "The result is None. If you didn't mean it to be, is a `return` missing?"
_KIND_NAMES = {Array: "array", Rough: "float", Missing: "missing value"}
_Entry = tuple[Step, str | None, Any]  # how to reach a part, its label (None: its key), the part


def display(value: Any, room: int = 1500) -> str:
    """A value as Python text, cut short at about `room` characters."""
    return _Writer(room).write(value, None, 0)


def mismatch(expected: Any, got: Any, found: Difference, subject: str = "The result") -> Failure:
    """The failure for a difference, with both values shown around it."""
    summary = f"{subject} is not what was expected."
    if isinstance(found, PictureDifference):
        from grader.runtime.compare.pictures.failures import picture_failure  # rarely needed

        return picture_failure(found.reason, found.expected, found.got)
    if isinstance(found, TableDifference):
        expected_text, got_text = table_display.excerpts(found, display)
        return Failure(summary, expected=expected_text, got=got_text, detail=_explain(found))
    path = found.path
    # Point more exactly: at the end of the shorter sequence, or at the first differing character.
    if found.reason == "length":
        path += (("item", min(len(found.expected), len(found.got))),)
    elif type(found.expected) is str and type(found.got) is str:
        path += (("item", len(os.path.commonprefix([found.expected, found.got]))),)  # noqa: RUF071
    expected_text, _ = _around(expected, path)
    got_text, mark = _around(got, path)
    return Failure(
        summary=summary,
        expected=expected_text,
        got=got_text,
        mark=mark if path else None,
        detail=_explain(found),
    )


def _around(value: Any, path: tuple[Step, ...]) -> tuple[str, int | None]:
    """One line of a value around the part at `path`, and the column at which that part starts."""
    text = _Writer(_LINE * 2).write(value, path, 0)
    column = text.find(_FOCUS)
    text = text.replace(_FOCUS, "")
    # The difference is near or beyond the line's end, so scroll until it is in the middle.
    if column > _LINE - 30 and len(text) > _LINE:
        text, column = "..." + text[column - 47 :], 50
    if len(text) > _LINE:
        text = text[: _LINE - 3] + "..."
    return text, column if column >= 0 else None


def _explain(found: Difference) -> str:
    """A sentence on where and how the values differ. It shows the path's last 12 steps at most."""
    steps = [f".{at}" if how == "field" else f"[{display(at, 40)}]" for how, at in found.path[-12:]]
    if len(found.path) > len(steps):
        steps.insert(0, "...")
    place = f"At {''.join(steps)}: " if steps else ""
    if isinstance(found, TableDifference):
        text = table_display.explanation(found, display)
        return place + text if place else text[0].upper() + text[1:]
    expected, got = display(found.expected, 60), display(found.got, 60)
    match found.reason:
        case "type" if found.got is None and not steps:
            return NONE_RESULT
        case "type":
            text = f"expected {_kind(found.expected)}, got {_kind(found.got)}."
        case "length":
            text = f"expected {counted(len(found.expected), 'item')}, got {len(found.got):,}."
        case "missing":
            text = f"{expected} is missing."
        case "extra":
            text = f"{got} should not be there."
        case _:
            text = f"expected {expected}, got {got}." if steps else ""
    is_sentence = not place and text.startswith("expected")
    return text[0].upper() + text[1:] if is_sentence else place + text


def _kind(value: Any) -> str:
    """A value's type with its article, such as "an int" or "a list"."""
    if value is None:
        return "None"
    name = _KIND_NAMES.get(type(value), type(value).__name__)
    if isinstance(value, Opaque | Yielded | Table | Time):
        name = value.kind
    return f"{'an' if name[:1].lower() in 'aeiou' else 'a'} {name}"


class _Writer:
    """Writes a value within a budget of characters, `room`.

    `open` has the ids of the containers that are being written, so that a cycle ends in "...".
    """

    def __init__(self, room: int, within: Iterable[int] = ()) -> None:
        self.room = room
        self.open = set(within)

    def write(self, value: Any, focus: tuple[Step, ...] | None, depth: int) -> str:
        """The value as text. `focus` is the rest of the path: empty at its end, and None off it."""
        if focus == ():
            self.room = _LINE
            return _FOCUS + self.write(value, None, depth)
        if id(value) in self.open or depth > 12:
            return "..."
        value = portable(value)
        if focus and isinstance(value, Array) and value.shape:  # it was compared as a list
            value = value.nested(value.cells())
        if not (parts := _parts_of(value)):
            text = self._scalar(value, focus)
            self.room -= len(text)
            return text
        opening, entries, closing = parts
        self.open.add(id(value))
        target = None
        if focus:
            target = next((n for n, entry in enumerate(entries) if entry[0] == focus[0]), None)
        past_end = bool(focus) and target is None and isinstance(value, Sequence)
        anchor = len(entries) if past_end else target
        # If the entry with the difference (`anchor`) is far in, start three entries before it.
        first = anchor - 3 if anchor is not None and anchor > 12 else 0
        shown = ["..."] if first else []
        self.room -= len(opening)
        for index in range(first, len(entries)):
            if self.room <= 0 and (anchor is None or index > anchor):
                shown.append("..." if depth else f"... {len(entries) - index:,} more")
                break
            (_, key), label, part = entries[index]
            if label is None:
                label = f"{_Writer(60, self.open).write(key, None, depth + 1)}: "
            self.room -= len(label) + 2
            inner = focus[1:] if focus and index == target else None
            shown.append(label + self.write(part, inner, depth + 1))
        self.open.discard(id(value))
        return opening + ", ".join(shown) + (_FOCUS if past_end else "") + closing

    def _scalar(self, value: Any, focus: tuple[Step, ...] | None) -> str:
        room = max(self.room, 30)
        if callable(value) and (source := function_text(value)):
            return source
        if isinstance(value, Enum):
            kind, name = type(value).__name__, value.name or ""  # combined flags have no one name
            return f"{kind}.{name}" if name.isidentifier() else f"{kind}({value.value!r})"
        # Python refuses to convert a very long integer to text.
        if type(value) is int and value.bit_length() > 10_000:
            return f"<an int of {value.bit_length():,} bits>"
        if type(value) is str and focus:
            at: int = focus[0][1]
            start = max(0, at - 40)
            text = repr(value[start : at + 60])
            column = min(len(repr(value[start:at])), len(text)) - 1
            before = "..." if start else ""
            after = "..." if len(value) > at + 60 else ""
            return before + text[:column] + _FOCUS + text[column:] + after
        text = repr(value[: room + 1] if isinstance(value, str | bytes) else value)
        return text.replace(_FOCUS, "") if len(text) <= room else text[:room] + "..."


def _parts_of(value: Any) -> tuple[str, list[_Entry], str] | None:
    """A container's opening text, entries and closing text. None for a value without parts."""
    name = type(value).__name__
    if isinstance(value, Yielded):
        items: list[_Entry] = [(("item", n), "", item) for n, item in enumerate(value.values)]
        return f"<{value.kind} of ", items, ">" if items else "nothing>"
    if isinstance(value, list | tuple | deque):
        labels = [f"{field}=" for field in getattr(value, "_fields", ())]
        entries: list[_Entry] = [
            (("item", n), labels[n] if labels else "", item) for n, item in enumerate(value)
        ]
        if type(value) is tuple:
            return "(", entries, ",)" if len(value) == 1 else ")"
        brackets = {"list": ("[", "]"), "deque": ("deque([", "])")}.get(name, (f"{name}(", ")"))
        if getattr(value, "maxlen", None) is not None:
            brackets = "deque([", f"], maxlen={value.maxlen})"  # type: ignore[union-attr]
        return brackets[0], entries, brackets[1]
    if isinstance(value, dict):
        entries = [(("key", key), None, item) for key, item in value.items()]
        if isinstance(value, defaultdict):
            return f"{name}({getattr(value.default_factory, '__name__', None)}, {{", entries, "})"
        return ("{", entries, "}") if name == "dict" else (f"{name}({{", entries, "})")
    if isinstance(value, set | frozenset) and value:
        entries = [(("member", None), "", member) for member in sorted(value, key=member_order)]
        return ("{", entries, "}") if name == "set" else ("frozenset({", entries, "})")
    if isinstance(value, Portable) and not isinstance(value, Missing):
        function, arguments = value.spelled()
        return f"{function}(", [(("field", label), label, item) for label, item in arguments], ")"
    if is_record(value):
        fields = compared_fields(value).items()
        return f"{name}(", [(("field", k), f"{k}=", item) for k, item in fields], ")"
    return None
