"""What can go wrong that is not a student's failure."""

from __future__ import annotations

import json
from collections.abc import Iterable


class Mistake(Exception):
    """Staff can mend this: it is in the call or in the assignment. Exit status 2."""

    def __init__(
        self,
        cause: str,
        fix: str = "",
        *,
        key: tuple[str | int, ...] = (),
        place: str = "",
        undefined: str = "",
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.fix = fix
        self.key = key  # the path to the YAML value at fault, until `place` is known
        self.place = place
        self.undefined = undefined  # the name that nothing defines, if that is the cause
        self.others: list[Mistake] = []  # further mistakes that were found in the same run

    def all(self) -> list[Mistake]:
        """This mistake, and the others that were found with it."""
        return [self, *self.others]

    def __str__(self) -> str:
        texts: list[str] = []
        details: dict[str, Mistake] = {}
        for each in self.all():
            text = f"{each.place}: {each.cause}" if each.place else each.cause
            # One fault of the reference may fail many checks. Its details are shown only once.
            heading, _, detail = text.partition(":\n")
            if detail and (first := details.setdefault(detail, each)) is not each:
                texts.append(f"{heading}, for the same reason as at {first.place}.")
            else:
                texts.append(f"{text}\n  Fix: {each.fix}" if each.fix else text)
        return "\n\n".join(texts)


class ReferenceFails(Mistake):
    """The reference doesn't pass its own assignment. For `verify` that is a finding."""

    def __init__(
        self, cause: str, fix: str = "", *, key: tuple[str | int, ...] = (), limit: str = ""
    ) -> None:
        super().__init__(cause, fix, key=key)
        self.limit = limit  # the limit that stopped the reference, such as "time"


class Question(Mistake):
    """Only the handout can say what is right here, so staff must add one line to the check."""

    lenient_answer: dict[str, object]
    """The key and the value that ask least of students. Drafts and stored suites take these."""

    @staticmethod
    def of(cause: str, key: str, answers: list[tuple[object, str]]) -> Question:
        """`answers` has each possible value with its meaning, and the most lenient last."""
        lines = [f"    {key}: {json.dumps(value)}  # {meaning}" for value, meaning in answers]
        question = Question(cause, "\n".join(["Add one of these lines to the check.", *lines]))
        question.lenient_answer = {key: answers[-1][0]}
        return question


class Fault(Exception):
    """Grading itself broke, so there is no grade. Exit status 3."""


def nearest(name: str, candidates: Iterable[str]) -> list[str]:
    """The candidate that a misspelt name most likely stands for, or no candidate."""
    import difflib

    by_lower = {candidate.lower(): candidate for candidate in candidates if candidate != name}
    close = difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=0.7)
    return [by_lower[each] for each in close]


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """A sentence that offers the nearest candidate, or nothing."""
    return "".join(f"Did you mean `{each}`?" for each in nearest(name, candidates))
