"""A faulty solution, kept as a small change to the reference."""

from __future__ import annotations

from dataclasses import dataclass

from grader.model.errors import Mistake
from grader.model.records import Files, stored

ACCEPTED = "accepted"
"""The assignment's folder of the solutions that `grader accept` has stored."""


@dataclass(frozen=True, kw_only=True)
class Edit:
    """A change to one place in the reference."""

    replace: str
    """The text to replace. It must occur exactly once in the reference, or in `file` if that is
    given."""
    with_: str
    """The text that takes the place of `replace`."""
    file: str = ""
    """The file of the reference to edit. It is needed only if the text occurs in several files."""

    def apply(self, files: Files, *key: str | int) -> Files:
        """The files after the change. `key` is the edit's place in its YAML, for a Mistake."""
        old, new = self.replace.encode(), self.with_.encode()
        counts = {name: data.count(old) for name, data in files.items() if self.file in ("", name)}
        if (count := sum(counts.values())) != 1:
            raise Mistake(
                f"{self.replace!r} occurs {count} times in {self.file or 'the reference'}.",
                "Quote a piece that occurs once. Text of several lines must keep its indentation.",
                key=key,
            )
        name = max(counts, key=counts.__getitem__)
        edited = files[name].replace(old, new)
        try:
            if name.endswith(".py"):
                compile(edited, name, "exec", dont_inherit=True)
        except SyntaxError as error:
            cause = (
                f"After this edit, {name} has a syntax error on line {error.lineno}: {error.msg}."
            )
            raise Mistake(cause, "Mind the indentation of `with`.", key=key) from None
        return {**files, name: edited}


@stored("rival")
@dataclass(frozen=True, kw_only=True)
class Rival(Edit):
    """A change to the reference that may be just as right."""


def right_solutions(staff: Files, reference: Files) -> dict[str, Files]:
    """Each folder of `right/`, laid over the reference."""
    return {name: reference | files for name, files in solutions_in("right", staff).items()}


def solutions_in(folder: str, staff: Files) -> dict[str, Files]:
    """The files of each subfolder of one of the assignment's folders, by the subfolder's name."""
    solutions: dict[str, Files] = {}
    for path, data in staff.items():
        match path.split("/", 2):
            case [top, name, file] if top == folder:
                solutions.setdefault(name, {})[file] = data
    return solutions
