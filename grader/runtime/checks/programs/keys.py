"""The spec keys of a `program` check, which runs a student's script, and their validation.

    program: greet.py
    given: {name: text()}
    stdin: "[name]"

By default the script must print, write and exit as the reference does. Staff may instead judge it
by *conditions* (expressions under `holds`), or by a *player*: a function that types input in
response to what the script prints. `Program` in `check.py` derives from `ProgramKeys`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

from grader.model.errors import Mistake
from grader.runtime.checks.common.conditions import validate_condition
from grader.runtime.checks.common.expressions import expression_names, parse
from grader.runtime.checks.common.input_files import FilesKey, validate_files
from grader.runtime.checks.common.players import player_call, player_clashes
from grader.runtime.checks.conditional import Conditional
from grader.runtime.checks.programs.records import FixedRun
from grader.runtime.compare.matching import Match, Matching
from grader.runtime.compare.tolerance import Tolerance

# The variables through which a condition sees a run. `result` is what the player returned.
SEEN_BY_HOLDS = ("printed", "status", "written", "figure", "result")


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class ProgramKeys(Conditional):
    """A program check as the spec gives it."""

    expression_keys: ClassVar[tuple[str, ...]] = ("args", "stdin")
    nonempty_keys: ClassVar[tuple[str, ...]] = ("holds", "player", "files")

    program: str
    """The submitted file to run as a script. What it prints and writes is compared with the
    reference's output."""
    args: str = ""
    """A Python expression for the list of command-line arguments. It may use the names in
    `given`."""
    stdin: str = ""
    """What is typed when the student's code calls `input()`. Give a Python expression for a text or
    for a list of lines."""
    files: FilesKey = field(default_factory=dict)
    """The files to create before the student's code runs. Each entry is a file's name with a Python
    expression for its content."""
    runs: list[FixedRun] = field(default_factory=list)
    """Runs with fixed input, such as the handout's examples. Their `args`, `stdin` and `files` are
    plain text, and not Python expressions."""
    cases: int = 50
    """How many different runs to generate from `given`."""
    match: Match | None = None
    """How the output is compared. The default is `exact`. With `holds` or a `player`, the output is
    compared only if this key is given."""
    tolerance: float | Tolerance | None = None
    """How far a number in the output may be from the expected number. Give a relative error, such
    as `0.001`, or a mapping with `relative` and `absolute`."""
    prompts: bool | None = None
    """With `true`, the prompts of `input()` must match the reference's. With `false`, students may
    word their prompts as they like."""
    stderr: Literal["exact", "any", "ignore"] = "exact"
    """What the program must write to standard error when the reference writes there. `exact` asks
    for the same lines, `any` for any message, and `ignore` for nothing."""
    ignore_files: list[str] = field(default_factory=list)
    """Patterns for files that the reference writes, but that a student's program need not write."""
    player: str = ""
    """A function of yours that plays the user, instead of `stdin`. It gets the running program,
    reads what is printed, types the answers, and judges the dialogue."""
    varies: bool = False
    """With `true`, the `repeat` runs of one input must not all give the same output, or the same
    result of the `player`."""

    @property
    def compares(self) -> bool:
        """Whether the program must do what the reference does."""
        return bool(self.match) or not (self.conditions or self.player)

    @cached_property
    def matching(self) -> Matching:
        """How texts are compared."""
        tolerance = None if self.tolerance is None else Tolerance.of(self.tolerance)
        return Matching(self.match or "exact", tolerance)

    @cached_property
    def player_call(self) -> str:
        """The expression that plays. A function's bare name stands for a call of it."""
        return player_call(self.player)

    @cached_property
    def seen_by_holds(self) -> set[str]:
        """The names that the conditions use."""
        return {name for each in self.conditions for name in expression_names(each.holds)}

    def trusted_texts(self) -> list[tuple[tuple[str | int, ...], str, list[str]]]:
        """The key, the text and the bound names of each expression that runs while grading."""
        texts: list[tuple[tuple[str | int, ...], str, list[str]]] = [
            (("holds", number), condition.holds, [*self.given, *SEEN_BY_HOLDS])
            for number, condition in enumerate(self.conditions)
        ]
        if self.player:
            texts.append((("player",), self.player_call, [*self.given, "program"]))
        return texts

    def asked_names(self) -> list[str]:
        """No names, since this check's expressions run outside the sandbox."""
        return []

    def validate(self) -> None:
        super().validate()
        for key, text in (("args", self.args), ("stdin", self.stdin), ("player", self.player)):
            if text:
                parse(text, key)
        validate_files(self.files)
        Tolerance.of(self.tolerance).validate()
        for number, condition in enumerate(self.conditions):
            validate_condition(condition.holds, [*self.given, *SEEN_BY_HOLDS], "holds", number)
        for key, cause, fix in (*self._clashes(), *self._player_clashes()):
            raise Mistake(cause, fix, key=(key,))

    def _clashes(self) -> Iterator[tuple[str, str, str]]:
        """The key, cause and fix of each setting that doesn't go with the others."""
        used = {name for _, text, _ in self.trusted_texts() for name in expression_names(text)}
        uses_given = not used.isdisjoint(self.given)
        if self.given and not (self.args or self.stdin or self.files or self.player):
            fix = "Add `args`, `stdin` or `files`, with an expression that uses them."
            yield "given", "The given values don't reach the program.", fix
        for name in used.intersection(self.given, SEEN_BY_HOLDS):
            yield "given", f"A given value hides this check's `{name}`.", "Rename the given one."
        if self.runs and uses_given:
            yield "runs", "A fixed run has no given values to judge it by.", "Use `also` instead."
        if self.tolerance is not None and not self.compares:
            fix = "Allow for it in `holds`, or add `match` to compare as well."
            yield "tolerance", "Nothing is compared with the reference here.", fix
        if self.prompts and not self.compares:
            fix = "Look for them in `holds` or the `player`, or add `match` to compare as well."
            yield "prompts", "Nothing is compared with the reference here.", fix
        if (self.repeat > 1 or self.varies) and self.compares:
            cause = "A program that uses chance can't be compared with the reference."
            yield "repeat", cause, "Judge it with `holds` or a `player`, and without `match`."
        if self.varies and self.repeat < 2:
            yield "varies", "One run can't vary.", "Add `repeat: 20`."

    def _player_clashes(self) -> Iterator[tuple[str, str, str]]:
        if not self.player:
            if "result" in self.seen_by_holds:
                fix = "Use `printed`, `status` or `written`."
                yield "holds", "Without a `player`, a program has no `result`.", fix
            return
        if self.stdin or any(run.stdin for run in self.runs):
            yield "player", "A player types the input, so there is no `stdin`.", "Keep one."
        if self.match:
            yield "match", "With a player, nothing is compared with the reference.", "Remove it."
        yield from player_clashes(self.player, self.given)
        is_passed_on = not set(self.given).isdisjoint(expression_names(self.player_call))
        if self.given and not (self.args or self.files or is_passed_on):
            fix = f"Pass them on, as in `play(program, {', '.join(self.given)})`."
            yield "player", "The given values don't reach the player.", fix
