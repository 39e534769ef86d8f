"""The `player` key, which `call` and `program` checks share.

A *player* is a function of staff's that talks to the student's running code, where fixed input
won't do. For a guessing game, the player reads "Too high" and types a lower guess. The player gets
the running code as its argument `program`. A `Game` is one such conversation.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

from grader.model.results import Failure
from grader.runtime.checks.common.expressions import compiled, names_in, parse

if TYPE_CHECKING:
    from grader.runtime.dialogue.playing import Game


def player_call(player: str) -> str:
    """The expression that runs the player. A bare name `play` is short for `play(program)`."""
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
    """Runs the expression `call` against the game, with the names in `scope`.

    Returns the failure if the player rejects what the student's code did, and otherwise None.
    """
    # Imported late, so that checks without a player don't pay for importing `random`.
    from grader.runtime.checks.common.predicates import breach

    # The first function is the player. The second runs the player as staff's conditions are run,
    # with seeded random numbers, and reports a rejection.
    return game.play(
        lambda program: eval(compiled(call), scope | {"program": program}),
        lambda player: breach("player()", {"player": player}, ["player"], f"player {seed}"),
        to_the_end,
    )
