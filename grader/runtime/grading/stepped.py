"""Runs checks on code that is loaded in steps: a notebook, or a script that sets variables.

A check may be tied to a cell by a *label*, such as the cell's tag. If the check for question 1 is
tied to cell 4, then it sees the variables as they are at that cell, even if cell 9 changes them.
The engine runs checks through `Steps`, which arranges that.

Before a check, the code is loaded as far as that check's cell, in a job that knows nothing of any
check. That finds the *troubles*: cells that raise or don't parse, and statements that hang, which
later jobs leave out. A trouble can then explain why a later check failed.

A notebook is graded as one Python module, whose `CellMap` maps lines to cells. A *point* is a place
in the notebook, as [cell, line]. The *landmarks* are the labels of the reference's cells, in order.
"""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace
from typing import Any, NamedTuple

from grader.model.errors import Mistake, did_you_mean
from grader.model.materials import Materials
from grader.model.results import Failed, Failure, Outcome
from grader.runtime.checks.base import Check
from grader.runtime.session.loading import Hung
from grader.runtime.session.replies import ERROR, read_reply
from grader.runtime.session.session import Session
from grader.runtime.submission.cell_map import CellMap, Progress
from grader.wire.cells import UNBEGUN

# The shape of the worker's reply: a line number and an error for each cell that raised.
_ERRORS = {"errors": [(int, ERROR)]}
# Limits for a notebook with very many failing cells: the notes that are shown, the failing cells
# that are remembered, and the copies of one cell at which a check is tried.
_MOST_NOTES = 10
_MOST_TROUBLES = 200
_MOST_COPIES = 3

Until = dict[str, list[int]]
"""For a notebook's module, the point up to which it is run."""


class Trouble(NamedTuple):
    """Why a cell ended early."""

    module: str
    line: int  # of the module's file
    failure: Failure
    unrun_names: set[str]  # the names that the rest of the cell would have bound or changed


class Steps:
    """What has been learnt about one submission's cells."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._files = {name: about["file"] for name, about in session.loader.stepped.items()}
        self._maps = {name: CellMap(session.files[file]) for name, file in self._files.items()}
        # The points up to which the code has already been searched for troubles.
        self._loaded: list[Until] = []
        # For each module, the lines of the statements that hung.
        self._skipped: dict[str, list[int]] = {}
        self._troubles: dict[tuple[str, int], Trouble] = {}
        for module, file in self._files.items():
            markers = self._maps[module].markers
            # A cell that doesn't parse has the fact "error", with a type, a message, a line and a
            # column.
            broken = [n for n, marker in markers.items() if len(marker.facts.get("error", ())) == 4]
            for line in broken[:_MOST_TROUBLES]:
                self._add(module, line + 1, session.explain.set_aside(file, line, markers[line]))

    def run(self, check: Check, prepared: Any) -> list[Outcome]:
        """Runs a check at its cell. If several cells could be meant, the best score counts."""
        # Cells don't matter to a check that only reads the code, or that runs it as a program.
        if not self._files or check.only_reads_code or check.scripts():
            return check.run(prepared, self._session)
        tries = []
        for until in self._places(check.cell):
            self._load(until)
            tries.append(self._outcomes(check, prepared))
            if all(outcome.passed for outcome in tries[-1]):
                break
        return max(tries, key=lambda outcomes: sum(outcome.score for outcome in outcomes))

    def look_ahead(self, checks: list[Check]) -> None:
        """Finds the troubles for all these checks in one job, if the sandbox can't fork.

        Such a sandbox reruns the cells in every job, so a separate search for each check would be
        slow.
        """
        running = [check for check in checks if not (check.only_reads_code or check.scripts())]
        if self._files and running and not self._session.sandbox.forks:
            last = max(running, key=lambda check: cell_order(check, self._session.materials))
            self.reach(last.cell)

    def reach(self, cell: str) -> None:
        """Sets the session to this cell, or without one to the end."""
        if self._files:
            self._load(self._places(cell)[0])

    def troubles(self) -> list[Trouble]:
        """What is known to go wrong, in the order of the cells."""
        return [self._troubles[key] for key in sorted(self._troubles)]

    def notes(self) -> list[str]:
        """A sentence for each cell that ended early, or that lacked IPython."""
        notes = [trouble.failure.summary for trouble in self.troubles()]
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = ["Further cells failed too."]
        for cells in self._maps.values():
            lacking = [str(m.cell) for m in cells.markers.values() if "dropped" in m.facts]
            if lacking:
                notes.append(
                    f"IPython isn't installed here, so lines that start with % or ! were left out "
                    f"of {cells.name}, cell {', '.join(lacking[:_MOST_NOTES])}."
                )
        return notes

    def _outcomes(self, check: Check, prepared: Any) -> list[Outcome]:
        """Runs a check, and adds to each failure any earlier trouble that may explain it."""
        try:
            outcomes = check.run(prepared, self._session)
        except Failed as failed:
            unscored = check.unscored_outcomes(prepared)
            outcomes = [replace(outcome, failures=[failed.failure]) for outcome in unscored]
        names = check.names(prepared)
        return [
            replace(outcome, failures=[self._explained(each, names) for each in outcome.failures])
            for outcome in outcomes
        ]

    def _explained(self, failure: Failure, names: list[str]) -> Failure:
        """Points to an earlier cell that ended before it could set a name that the failure uses."""
        until = self._session.submission.progress.until
        lines = [frame.source for frame in failure.frames[-1:]]
        at_issue = {*(names or self._session.materials.required_names), *_words(" ".join(lines))}
        for trouble in reversed(self.troubles()):
            cells = self._maps[trouble.module]
            end = until.get(trouble.module)
            is_later = end is not None and list(cells.point(trouble.line)) >= end
            if is_later or at_issue.isdisjoint(trouble.unrun_names):
                continue
            cause = trouble.failure
            # The name is missing because its cell ended early, so show that cell's error.
            if failure.kind == "missing":
                general = f"{failure.summary} {cause.headline}"
                return replace(cause, summary=f"{failure.summary} {cause.summary}", general=general)
            earlier = f"Before this check, {cause.summary}"
            return replace(failure, detail=f"{failure.detail}\n{earlier}".strip("\n"))
        return failure

    def _places(self, label: str) -> list[Until]:
        """Where a check that is tied to a label may run, the likeliest first.

        If its cell is gone, that is before the next cell of the reference's that is still there,
        or else at the end. Several notebooks run in turn, so the later notebooks have not begun.
        """
        for module, landmarks in self._session.materials.landmarks.items():
            index = next((n for n, labels in enumerate(landmarks) if label in labels), None)
            if index is None or module not in self._maps:
                continue
            cells, notebooks = self._maps[module], list(self._session.materials.landmarks)
            later = {each: list(UNBEGUN) for each in notebooks[notebooks.index(module) + 1 :]}
            for same_cell in (label, *landmarks[index]):
                points = cells.points_of(same_cell)[:_MOST_COPIES]
                if points:
                    return [{module: list(point), **later} for point in points]
            starts = (cells.start_of(each) for labels in landmarks[index + 1 :] for each in labels)
            following = next(filter(None, starts), None)
            if following:
                return [{module: list(following), **later}, {}]
        return [{}]

    def _load(self, until: Until) -> None:
        """Sets the session to this point, and finds the troubles up to there unless that is
        done.
        """
        self._session.loader.reach(Progress(until, self._skipped))
        if not any(_is_on_the_way(until, loaded) for loaded in self._loaded):
            # The check will meet the same failure, such as the deadline, and report it.
            with contextlib.suppress(Failed):
                self._find_troubles(until)
                self._loaded.append(until)

    def _find_troubles(self, until: Until) -> None:
        """Loads the modules again and again, each time without the statement that hung."""
        session = self._session
        seconds, modules = session.limits.import_seconds, session.loader.begun_modules()
        while True:
            try:
                with session.lease(
                    "notebook.cells.report", {"modules": modules}, seconds, names=modules
                ) as job:
                    errors = {each: read_reply(job.line(), _ERRORS)["errors"] for each in modules}
                break
            except Hung as hung:
                known = self._skipped.get(hung.module, [])
                if hung.line in known:
                    raise
                self._add(hung.module, hung.line, hung.failure)
                self._skipped = {**self._skipped, hung.module: [*known, hung.line]}
                session.loader.reach(Progress(until, self._skipped))
        for module, raised in errors.items():
            for line, error in raised[:_MOST_TROUBLES]:
                self._add(module, line, session.explain.raised_at(self._files[module], line, error))

    def _add(self, module: str, line: int, failure: Failure) -> None:
        unrun_names = _changed_names(self._maps[module].rest_of_cell(line))
        self._troubles[module, line] = Trouble(module, line, failure, unrun_names)


def _is_on_the_way(until: Until, further: Until) -> bool:
    """Whether loading up to `further` runs all that loading up to `until` does."""
    return all(module in until and until[module] <= point for module, point in further.items())


def cell_order(check: Check, materials: Materials) -> int:
    """How late in the notebook a check comes. In this order, no cell need run twice."""
    landmarks = [labels for each in materials.landmarks.values() for labels in each]
    return next((n for n, labels in enumerate(landmarks) if check.cell in labels), len(landmarks))


def require_known_cell(check: Check, materials: Materials) -> None:
    """Raises a Mistake if a check is tied to a cell that the reference doesn't have."""
    known = [label for each in materials.landmarks.values() for labels in each for label in labels]
    if check.cell and check.cell not in known:
        raise Mistake(
            f"`{check.cell}` doesn't name just one cell of the reference's notebook.",
            did_you_mean(check.cell, known)
            or "Give the cell a tag in Jupyter, and name that tag. A cell's id or grade_id works "
            'too, as does the name in a `selfcheck.check("...")`. Without `cell`, the check runs '
            "after the last cell.",
            key=("cell",),
        )


def _words(code: str) -> list[str]:
    return re.findall(r"\w+", code)


def _changed_names(code: str) -> set[str]:
    """The names that this code seems to bind or change. It may not parse, so this is by pattern."""
    names = set()
    for line in code.split("\n"):
        target, is_assigned, _ = line.partition("=")
        if line.lstrip().startswith(("import ", "from ", "for ", "with ")):
            names.update(_words(line))
        elif line.lstrip().startswith(("def ", "async ", "class ")):
            names.update(_words(line.partition("(")[0]))
        elif is_assigned and "(" not in target.lstrip("( "):
            names.update(_words(target))
        elif _words(line) and line.lstrip().startswith(f"{_words(line)[0]}."):
            names.add(_words(line)[0])
    return names
