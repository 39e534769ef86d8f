"""Looks students up by the ID, email address or name that a spreadsheet gives.

The roster and the sheets of marks and extensions are written by hand, so one student may appear as
`00123`, `123`, `ann@example.edu`, `ann` or `Lee, Ann`. `Directory` therefore indexes each student
under several keys, each a pair of a kind and a text, such as `("mailbox", "ann")`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from grader.model.errors import did_you_mean
from grader.staff.batch.students.names import folded, have_a_word_in_common, spellings
from grader.staff.batch.students.people import Student
from grader.staff.batch.students.sheets import Row


class Directory:
    """An index of students.

    The most exact match wins: an ID, then an email address, then a name.
    """

    def __init__(self, students: Iterable[Student]) -> None:
        self._by_key: dict[tuple[str, str], list[Student]] = defaultdict(list)
        for student in students:
            for key in set(_keys(student)):
                self._by_key[key].append(student)

    def with_id(self, text: str) -> list[Student]:
        """The students who have this ID, login or email address."""
        return self._first(*_id_keys(text))

    def with_name(self, text: str) -> list[Student]:
        """The students who have this name, even if the surname comes first."""
        written, *reordered = spellings(text)
        others = [("name", spelling) for spelling in reordered]
        return self._first(("name", written), ("reordered", written), *others)

    def named_in(self, row: Row) -> Student:
        """The student whom a row of marks or extensions is about.

        Raises a Mistake if that is unclear.
        """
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
        # The row's other IDs and its name must not point to a different student.
        for text in given[1:]:
            other = self._someone_else(found[0], text, is_name=text == row.name)
            if other:
                raise row.mistake(
                    f"`{given[0]}` is {found[0].label}, but `{text}` is {other}.",
                    "Correct the one that is wrong, or clear it.",
                )
        return found[0]

    def _someone_else(self, student: Student, text: str, is_name: bool) -> str:
        """If this ID or name can't be this student's, says whose it is. Otherwise returns ""."""
        named = [other for key in _id_keys(text) if key[1] for other in self._by_key.get(key, ())]
        if is_name:
            named += self.with_name(text)
        if named:
            return "" if student in named else named[0].label
        if is_name and student.name and not have_a_word_in_common(text, student.name):
            return "another name"
        return ""

    def _first(self, *keys: tuple[str, str]) -> list[Student]:
        """The students under the first of these keys that has any. Empty keys are skipped."""
        return next((self._by_key[key] for key in keys if key[1] and key in self._by_key), [])


def _keys(student: Student) -> Iterator[tuple[str, str]]:
    """Every key under which a student is indexed.

    "id" is the exact ID. "alias" is any ID, login or email address, ignoring case. "number" is an
    ID without leading zeros, and "mailbox" is the part of the address before the `@`. "name" is the
    name's words run together, and "reordered" is the same with the words rotated.
    """
    yield "id", student.id
    for text in (student.id, student.roster_id, student.email, *student.aliases):
        yield "alias", folded(text)
        yield "number", _number(text)
        if "@" in text:
            yield "mailbox", folded(text.partition("@")[0])
    written, *reordered = spellings(student.name)
    yield "name", written
    for spelling in reordered:
        yield "reordered", spelling


def _id_keys(text: str) -> list[tuple[str, str]]:
    """The keys to try for an ID, a login or an email address, the most exact first."""
    alias = folded(text)
    return [("id", text), ("alias", alias), ("number", _number(text)), ("mailbox", alias)]


def _number(text: str) -> str:
    """An ID without its leading zeros, which a spreadsheet drops. Empty unless it is digits."""
    return text.lstrip("0") if text.isdigit() else ""
