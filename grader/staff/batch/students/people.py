"""Who is in the class, what each handed in, and finding one by what a sheet calls them."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from grader.model.errors import did_you_mean
from grader.staff.batch.students.sheets import Row

_NOT_IN_A_FILE_NAME = re.compile(r'[\0-\x1f/\\:*?"<>|]' if os.name == "nt" else r"[\0/]")
_MAX_ID_BYTES = 200


@dataclass(slots=True, eq=False)
class Student:
    """A person; or a group, until the roster gives its members."""

    id: str
    name: str = ""
    email: str = ""
    aliases: tuple[str, ...] = ()  # further IDs, such as a login
    roster_id: str = ""
    canvas_id: str = ""
    is_numbered: bool = False  # the ID is the platform's own, and may be a group's
    is_excused: bool = False  # in Canvas's gradebook
    due: datetime | None = None
    notes: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name not in ("", self.id) else self.id


@dataclass(slots=True)
class Entry:
    """One submission."""

    label: str
    students: list[Student]
    parts: dict[str, str] = field(default_factory=dict)  # as `Download.read` takes them
    submitted: datetime | None = None  # without a zone, if the download gives none


@dataclass
class Cohort:
    """A class, and what became of everything in its download."""

    platform: str
    entries: list[Entry]
    absent: list[Student] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # a name in the download -> why
    read_from: list[str] = field(default_factory=list)  # the names that list the class
    notices: list[str] = field(default_factory=list)
    limit_notice: str = (  # for a spec with a limit on submissions
        "The limit on submissions is not applied: the download has no earlier attempts."
    )

    @property
    def students(self) -> list[Student]:
        return [student for entry in self.entries for student in entry.students] + self.absent

    def shared_prefix(self) -> str:
        """The ASSIGNMENT- that every submission's name starts with, as those of clones do."""
        shared = os.path.commonprefix([entry.label for entry in self.entries])  # noqa: RUF071
        return shared[: shared.rfind("-") + 1]

    def make_ids_unique(self) -> None:
        """Each names a file, also on a disk that ignores letter case."""
        sharing: dict[str, list[Student]] = defaultdict(list)
        for student in self.students:
            usable = _NOT_IN_A_FILE_NAME.sub("_", student.id)
            student.id = os.fsdecode(os.fsencode(usable)[:_MAX_ID_BYTES])
            sharing[_folded(student.id)].append(student)
        for first, *others in [same for same in sharing.values() if len(same) > 1]:
            number = 1
            for student in others:
                while _folded(f"{student.id}~{number}") in sharing or number == 1:
                    number += 1
                student.id += f"~{number}"
                sharing[_folded(student.id)].append(student)
                student.notes += (f"Has the same ID as {first.id}.",)


class Directory:
    """The most exact way of naming a student wins: an ID, then an email address, then a name."""

    def __init__(self, students: Iterable[Student]) -> None:
        self._by_key: dict[tuple[str, str], list[Student]] = defaultdict(list)
        for student in students:
            for key in set(_keys(student)):
                self._by_key[key].append(student)

    def with_id(self, text: str) -> list[Student]:
        return self._first(*_id_keys(text))

    def with_name(self, text: str) -> list[Student]:
        written, *reordered = _spellings(text)
        others = [("name", spelling) for spelling in reordered]
        return self._first(("name", written), ("reordered", written), *others)

    def named_in(self, row: Row) -> Student:
        """The one student whom a row of marks or extensions is about."""
        given = [text for text in (*row.ids, row["email"], row.name) if text]
        if not given:
            raise row.mistake("This row names no student.", "Give an ID or an email address.")
        found = self.with_id(given[0]) or self.with_name(given[0])
        if len(found) > 1:
            ids = ", ".join(student.id for student in found[:5])
            raise row.mistake(f"`{given[0]}` could be any of: {ids}.", "Write one of these IDs.")
        if not found:
            near = did_you_mean(given[0], [text for kind, text in self._by_key if kind == "id"])
            raise row.mistake(
                f"`{given[0]}` is neither in the download nor on the roster.",
                near or "Write their ID as grades.csv has it, or add them with --roster.",
            )
        for text in given[1:]:
            if other := self._someone_else(found[0], text, is_name=text == row.name):
                raise row.mistake(
                    f"`{given[0]}` is {found[0].label}, but `{text}` is {other}.",
                    "Correct the one that is wrong, or clear it.",
                )
        return found[0]

    def _someone_else(self, student: Student, text: str, is_name: bool) -> str:
        """Who this ID or name is, if it can't be this student's."""
        named = [other for key in _id_keys(text) if key[1] for other in self._by_key.get(key, ())]
        if is_name:
            named += self.with_name(text)
        if named:
            return "" if student in named else named[0].label
        if is_name and student.name and not _have_a_word_in_common(text, student.name):
            return "another name"
        return ""

    def _first(self, *keys: tuple[str, str]) -> list[Student]:
        return next((self._by_key[key] for key in keys if key[1] and key in self._by_key), [])


def _keys(student: Student) -> Iterator[tuple[str, str]]:
    yield "id", student.id
    for text in (student.id, student.roster_id, student.email, *student.aliases):
        yield "alias", _folded(text)
        yield "number", _number(text)
    yield "mailbox", _folded(student.email.partition("@")[0])
    written, *reordered = _spellings(student.name)
    yield "name", written
    for spelling in reordered:
        yield "reordered", spelling


def _id_keys(text: str) -> list[tuple[str, str]]:
    folded = _folded(text)
    return [("id", text), ("alias", folded), ("number", _number(text)), ("mailbox", folded)]


def _spellings(name: str) -> list[str]:
    """A name's letters as written, and then from each later word: "One, Student" is one too."""
    words = words_of(name)
    return ["".join(words[cut:] + words[:cut]) for cut in range(len(words))] or [""]


def is_same_name(one: str, other: str) -> bool:
    """Whether they differ only in order and punctuation, or by further words in one."""
    fewer, more = sorted((set(words_of(one)), set(words_of(other))), key=len)
    return fewer <= more or not set(_spellings(one)).isdisjoint(_spellings(other))


def _have_a_word_in_common(one: str, other: str) -> bool:
    """Canvas runs a name's words together, so a word counts wherever it is."""
    return any(word in _spellings(other)[0] for word in words_of(one) if len(word) > 1) or (
        is_same_name(one, other)
    )


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _number(text: str) -> str:
    """A spreadsheet drops an ID's leading zeros."""
    return text.lstrip("0") if text.isdigit() else ""


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", _folded(name))
