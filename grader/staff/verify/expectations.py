"""`verify.yaml`: the known-wrong solutions, and the findings that staff have dismissed.

`grader verify` reads this optional file from the assignment's folder. For example:

    wrong:
      - name: Off by one
        edits: [{replace: "n + 1", with: "n"}]
        loses: [Sums]

Here the edited reference must fail the check "Sums" and no other. Under `dismissed`, staff
excuse a *mutant* (a copy of the reference with a small automatic change) that no check catches,
or a check that passes an answer which does no work. With `require_coverage: false`, code that no
check runs is listed, and is no failure.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from grader.model.edits import Edit
from grader.model.errors import Mistake, did_you_mean
from grader.model.records import Files
from grader.runtime.suite import Suite
from grader.staff.spec.course import Assignment
from grader.staff.spec.yaml_file import YamlFile

FILE = "verify.yaml"


@dataclass(frozen=True)
class WrongSolution:
    """Edits that make the reference wrong, and the checks that should notice."""

    name: str
    """What `verify` calls this wrong solution."""
    edits: list[Edit]
    """The edits that make the reference wrong. They are applied in turn."""
    loses: list[str]
    """The names of all the checks that this solution fails, and of no others. For a `pytest` check,
    you may name single tests instead."""


@dataclass(frozen=True)
class Dismissal:
    """A mutant that doesn't matter, or a check that may pass an answer which does no work."""

    reason: str
    """Why this finding doesn't matter."""
    mutant: str = ""
    """The name of a mutant, exactly as `verify` prints it."""
    check: str = ""
    """The name of a check that may pass an answer which does no work. Give this or `mutant`."""


@dataclass(frozen=True)
class VerifyFile:
    """The keys of `verify.yaml`."""

    wrong: list[WrongSolution] = field(default_factory=list)
    """Solutions that are known to be wrong, each with the checks that must catch it."""
    dismissed: list[Dismissal] = field(default_factory=list)
    """The findings of `verify` that you have read and decided to accept."""
    require_coverage: bool = True
    """With `false`, code in the reference that no check runs is listed, but isn't a failure."""


class Expectations:
    """The validated content of `verify.yaml`, with the files of each wrong solution."""

    def __init__(self, assignment: Assignment, suite: Suite) -> None:
        self._file = YamlFile(str(assignment.folder / FILE), assignment.files.get(FILE, b""))
        content = self._file.validated(VerifyFile, self._file.content)
        self.dismissed, self.require_coverage = content.dismissed, content.require_coverage
        try:
            self.wrong = [(w, _edited(w, n, suite)) for n, w in enumerate(content.wrong)]
            for index, dismissal in enumerate(self.dismissed):
                _validate(dismissal, index, suite)
        except Mistake as mistake:
            raise self._file.placed(mistake) from None

    def place(self, *key: str | int) -> str:
        """The file and line of a key."""
        return self._file.placed(Mistake("", key=key)).place


def _validate(dismissal: Dismissal, index: int, suite: Suite) -> None:
    key = ("dismissed", index)
    if not dismissal.reason.strip():
        raise Mistake("The reason is empty.", "Say why it doesn't matter.", key=(*key, "reason"))
    if bool(dismissal.mutant) == bool(dismissal.check):
        raise Mistake("This must name one thing.", "Give it a `mutant` or a `check`.", key=key)
    names = [check.name for check in suite.checks]
    if dismissal.check and dismissal.check not in names:
        fix = did_you_mean(dismissal.check, names) or "Use the name of a check."
        raise Mistake(f'No check is named "{dismissal.check}".', fix, key=(*key, "check"))


def _edited(wrong: WrongSolution, index: int, suite: Suite) -> Files:
    """Validates the wrong solution at `index`, and returns the reference with its edits made."""
    for key, entries in (("edits", wrong.edits), ("loses", wrong.loses)):
        if not entries:
            fix = "List at least one. A right solution belongs in right/."
            raise Mistake(f"`{key}` is empty.", fix, key=("wrong", index, key))
    # `loses` may name a check, or one line of its report such as a single pytest test.
    unscored = (
        b for check in suite.checks for b in check.unscored_outcomes(suite.prepared[check.name])
    )
    known = {name for outcome in unscored for name in (outcome.name, outcome.check)}
    for number, name in enumerate(wrong.loses):
        if name not in known:
            fix = did_you_mean(name, known) or "Use the name of a check. Quote one with a comma."
            cause = f'No check is named "{name}".'
            raise Mistake(cause, fix, key=("wrong", index, "loses", number))
    files = suite.reference
    for number, edit in enumerate(wrong.edits):
        files = edit.apply(files, "wrong", index, "edits", number)
    return files
