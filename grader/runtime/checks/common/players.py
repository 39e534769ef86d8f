"""The `player` key: a function of the staff's that types the input of a program or a call."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

from grader.model.results import Failure
from grader.runtime.checks.common.expressions import compiled, names_in, parse

if TYPE_CHECKING:
    from grader.runtime.dialogue.playing import Game


def player_call(player: str) -> str:
    """The expression that plays. A function's bare name stands for a call of the function."""
    return f"{player}(program)" if player.isidentifier() else player


def player_clashes(player: str, given: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """The key, the cause and the fix for each mistake in a check's `player`."""
    if player and parse(player, "player") and "program" not in names_in(player_call(player)):
        fix = "Give a function's name, or a call like `play(program, n)`."
        yield "player", "This player doesn't get the program.", fix
    if player and "program" in given:
        yield "given", "A given value hides this check's `program`.", "Rename the given one."


def play(
    game: Game, call: str, scope: dict[str, Any], seed: int, to_the_end: bool = False
) -> Failure | None:
    """Evaluates a `player_call` in the scope. Returns the failure, if the player objects."""
    from grader.runtime.checks.common.predicates import breach  # it imports `random`

    return game.play(
        lambda program: eval(compiled(call), scope | {"program": program}),
        lambda player: breach("player()", {"player": player}, ["player"], f"player {seed}"),
        to_the_end,
    )
