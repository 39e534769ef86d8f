"""`cases.lock`: the drawn inputs, kept so that every machine and every regrade uses the same.

Building asks a `Lock` for each check's inputs. The file is JSON, with an entry for each check:

    strategies   a fingerprint of what the inputs were drawn from; a change causes a new draw
    inputs       the inputs, one a line, compressed and in base64
    count        how many were drawn
    draw         the number of this draw, which varies the random seed
    kept         how many are used, if the reference is too slow for all (optional)
    added        inputs that were added one by one (optional)
"""

from __future__ import annotations

import ast
import base64
import contextlib
import hashlib
import json
import zlib
from typing import Any

from grader.model.errors import Mistake
from grader.model.files import write_whole
from grader.runtime.checks.base import Check, FixedInput, Generated
from grader.runtime.checks.common.expressions import parse
from grader.runtime.checks.objects.check import ObjectCheck
from grader.runtime.checks.objects.series import series_of
from grader.runtime.checks.trials.records import FIRST
from grader.runtime.checks.trials.values import given_values
from grader.runtime.session.staff_code import StaffCode
from grader.runtime.suite import Suite
from grader.staff.spec.course import LOCK, Assignment
from grader.staff.syntax import changed_names, mentioned_names, normalised, parsed
from grader.wire.decode import Malformed

FORMAT = 1


class Lock:
    """An assignment's stored inputs. Changes reach the file only on `save`."""

    def __init__(self, assignment: Assignment, suite: Suite) -> None:
        self.path = assignment.folder / LOCK
        self._suite = suite
        self._checks = {
            c.name: c for c in suite.checks if isinstance(c, Generated) and c.draws_inputs()
        }
        self._stored = self._read(assignment.files.get(LOCK))
        sources = parsed(StaffCode(suite).files)
        # The names that each top-level statement of staff's code binds or changes.
        self._changes = {s: changed_names(s) for tree in sources.values() for s in tree.body}
        self._entries: dict[str, dict[str, Any]] = {}
        unclaimed = [entry for name, entry in self._stored.items() if name not in self._checks]
        for name, check in self._checks.items():
            # A check that was only renamed keeps its inputs.
            candidates = [self._stored[name]] if name in self._stored else unclaimed
            mark = self._fingerprint(check)
            if entry := next((entry for entry in candidates if entry["strategies"] == mark), None):
                self._entries[name] = dict(entry)
                unclaimed = [other for other in unclaimed if other is not entry]

    def is_up_to_date(self) -> bool:
        """Whether the file has the inputs of each check as it now is, and no others."""
        return self._entries == self._stored and not self.missing()

    def missing(self) -> list[str]:
        """The names of the checks whose inputs have yet to be drawn."""
        return [name for name in self._checks if name not in self._entries]

    def inputs(self, check: Generated) -> list[str]:
        """A check's inputs, smallest first. Draws them if the file doesn't have them."""
        if not check.draws_inputs():
            # A check that draws nothing has one input, with no values.
            return ["[]"]
        if check.name not in self._entries:
            self.redraw(check)
        entry = self._entries[check.name]
        try:
            cases = zlib.decompress(base64.b64decode(entry["inputs"])).decode().split("\n")
            cases = _spread(cases, entry.get("kept", len(cases))) + entry.get("added", [])
            with contextlib.closing(StaffCode(self._suite)) as staff:
                if not all(_fits(check, case, staff) for case in cases):
                    raise self._damaged()
        except (ValueError, TypeError, zlib.error):
            raise self._damaged() from None
        except Malformed as error:
            cause = f'{self.path} has inputs for "{check.name}" that no longer fit: {error}.'
            raise Mistake(cause, f"Run `grader cases {self._suite.name} --redraw`.") from None
        if self._has_lists_for_arrays(check, cases):
            del self._entries[check.name]
            return self.inputs(check)
        if check.also:
            from grader.staff.build.inputs.kinds import written_inputs

            cases = [*map(FixedInput, written_inputs(check, self._suite)), *cases]
        return sorted(set(cases), key=lambda case: (len(case), case))

    def redraw(self, check: Generated) -> None:
        """Draws other inputs. Those that were added stay, unless the strategies changed."""
        from grader.staff.build.inputs.kinds import draw

        entry = self._entries.setdefault(check.name, {"strategies": self._fingerprint(check)})
        turn = entry["draw"] = entry.get("draw", 0) + 1
        cases = draw(check, self._suite, turn)
        entry["count"] = len(cases)
        entry["inputs"] = base64.b64encode(zlib.compress("\n".join(cases).encode(), 9)).decode()

    def is_new(self, check: Generated) -> bool:
        """Whether the check's inputs were drawn since the file was last written."""
        drawn = self._entries[check.name]["inputs"]
        return all(entry["inputs"] != drawn for entry in self._stored.values())

    def kept(self, check: Check) -> int | None:
        """How many of the check's drawn inputs are used. None if all are."""
        return self._entries.get(check.name, {}).get("kept")

    def thin(self, check: Check, count: int | None) -> None:
        """Uses only that many of the drawn inputs from now on, and of those of a redraw."""
        if count is not None:
            self._entries[check.name]["kept"] = count

    def add(self, check: Generated, case: str) -> None:
        """Adds one input, which outlasts a redraw."""
        entry = self._entries[check.name]
        entry["added"] = sorted({*entry.get("added", ()), case})

    def save(self) -> None:
        """Writes the file, if anything has changed."""
        if self._entries == self._stored:
            return
        ordered = {name: self._entries[name] for name in self._checks if name in self._entries}
        text = json.dumps({"format": FORMAT, "checks": ordered}, indent=1, ensure_ascii=False)
        try:
            write_whole(self.path, f"{text}\n".encode())
        except OSError as error:
            cause = f"{self.path} can't be written: {error.strerror}."
            raise Mistake(cause, "Copy the course to a folder that you can write to.") from None
        self._stored = {name: dict(entry) for name, entry in ordered.items()}

    def _has_lists_for_arrays(self, check: Generated, cases: list[str]) -> bool:
        """Whether the strategies give arrays, where an earlier grader stored them as lists."""
        imports = [tree for tree in self._reached(check) if "Import" in type(tree).__name__]
        if self.is_new(check) or not any("numpy" in ast.unparse(tree) for tree in imports):
            return False
        if any('"array"' in case for case in cases):
            return False
        from grader.staff.build.inputs.kinds import draw

        turn = self._entries[check.name].get("draw", 1)
        return any('{"array":' in case for case in draw(check, self._suite, turn))

    def _read(self, data: bytes | None) -> dict[str, dict[str, Any]]:
        try:
            content = json.loads(b'{"format": 1, "checks": {}}' if data is None else data)
            if content["format"] > FORMAT:
                raise Mistake(f"{self.path} is of a later grader.", "Upgrade grader.")
            checks: dict[str, dict[str, Any]] = content["checks"]
            if all(
                {"strategies", "inputs"} <= entry.keys() and type(entry.get("draw", 0)) is int
                for entry in checks.values()
            ):
                return checks
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        raise self._damaged()

    def _damaged(self) -> Mistake:
        fix = "Restore it from git, or delete it to draw new inputs."
        return Mistake(f"{self.path} is damaged, perhaps by a merge.", fix)

    def _reached(self, check: Generated) -> list[Any]:
        """The trees of the strategies, and of the staff's definitions that they reach."""
        trees: list[Any] = [parse(text) for text in check.given.values()]
        # The list grows while it is walked, so definitions that are used indirectly are found too.
        for tree in trees:
            names = mentioned_names(tree)
            trees += [
                statement
                for statement, changed in self._changes.items()
                if names & changed and statement not in trees
            ]
        return trees

    def _fingerprint(self, check: Generated) -> str:
        """A hash of the check's strategies, and of staff's definitions and data that they use."""
        trees = self._reached(check)
        meaning = [normalised(tree) for tree in trees if "Import" not in type(tree).__name__]
        text = repr((self._suite.settings.seed, check.cases, list(check.given), meaning))
        if isinstance(check, ObjectCheck):
            steps = [normalised(ast.parse(check.actions[n].source)) for n in check.step_numbers]
            text += repr((steps, [action.names for action in check.actions]))
        digest = hashlib.sha256(text.encode())
        for data in self._data_named_in(trees):
            digest.update(data.replace(b"\r\n", b"\n"))
        return digest.hexdigest()[:16]

    def _data_named_in(self, trees: list[ast.AST]) -> list[bytes]:
        """The staff's data files whose name, or a folder of whose path, is quoted in this code."""
        nodes = (node for tree in trees for node in ast.walk(tree))
        quoted = [node.value for node in nodes if isinstance(node, ast.Constant)]
        names = {part for text in quoted if isinstance(text, str) for part in text.split("/")}
        return [
            data
            for path, data in self._suite.staff.items()
            if not path.endswith(".py")
            and names.intersection(path.split("/")) - {"right", "accepted"}
        ]


def _spread(cases: list[str], count: int) -> list[str]:
    """That many of the cases, evenly from the smallest to the largest."""
    if count >= len(cases):
        return cases
    return [cases[(len(cases) - 1) * n // max(count - 1, 1)] for n in range(max(count, 1))]


def _fits(check: Generated, case: str, staff: StaffCode) -> bool:
    """Whether a stored input has the form that the check needs. Raises if it can't be decoded."""
    if not isinstance(check, ObjectCheck):
        return len(staff.inputs(case)) == len(check.given)
    made = set()
    for move in series_of(case):
        if move.action == FIRST:
            made.add(move.instance)
        elif move.instance not in made or move.action not in check.step_numbers:
            return False
        given_values(check.actions[move.action], move, staff)
    return bool(made)
