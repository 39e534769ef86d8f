"""Strategies for the spampede assignment, and the predicates of its hidden checks."""

from itertools import dropwhile, pairwise
from typing import Any

from hypothesis import strategies as st
from public import (
    COMPASS,
    KINDS,
    START,
    Board,
    Place,
    State,
    Turn,
    direction_of_reversal,
    disagreement,
    game_turns,
    places_of,
    safe_moves,
    turns,
)
from spam_board import BODY, EMPTY, HEAD, SPAM, WALL

from grader.grid import neighbours, solvers
from grader.grid.strategies import layouts

_ARENAS = [
    ["******", "*PS  *", "*    *", "*    *", "******"],
    ["********", "*PS    *", "*  **  *", "*      *", "*    * *", "********"],
    ["********", "*PS  * *", "*    * *", "*    ***", "*      *", "********"],
]


@st.composite
def boards(draw: st.DrawFn, *, solvable: bool | None = None, max_side: int = 6) -> Board:
    """Walled boards with a head and a can. Unless `solvable`, more cans and body cells too."""
    layout = draw(layouts(max_side=max_side, solvable=solvable)).walled()
    rows = layout.rows(wall=WALL, floor=EMPTY, start=HEAD, end=SPAM)
    floor = sorted(layout.open_cells - {layout.start})
    for char in [] if solvable else draw(st.lists(st.sampled_from([SPAM, BODY]), max_size=4)):
        x, y = draw(st.sampled_from(floor))
        rows[y][x] = char
    return ["".join(row) for row in rows]


def needs_several_moves(rows: Board) -> bool:
    return places_of(rows, SPAM).isdisjoint(neighbours(_head(rows)))


def arenas() -> st.SearchStrategy[Board]:
    """Small boards for a series: an open room, one with pillars and one with a sealed pocket."""
    return st.sampled_from(_ARENAS)


def steps_of(words: str) -> st.SearchStrategy[list[str]]:
    """Short series, which make short reports, and long ones, which make long pedes."""
    step = st.sampled_from(words.split())
    return st.lists(step, min_size=1, max_size=5) | st.lists(step, min_size=6, max_size=30)


@st.composite
def coils(draw: st.DrawFn, ending: str = "") -> list[str]:
    """Series that add enough cans for a long pede, and then curl it into itself.

    An `ending` takes the place of the last move.
    """
    curl = draw(st.sampled_from(["EESWN", "EESSWNE", "EESSWWNE", "SSEENWS"]))
    return ["add"] * draw(st.sampled_from([7, 8, 14, 16])) + [*curl[:-1], ending or curl[-1]]


def finds(rows: Board, char: str, place: Place | str) -> None:
    holders = sorted(places_of(rows, char))
    wanted = f"a cell that holds {char!r}, such as {holders[0]}" if holders else "None"
    assert place in (holders or ["None"]), f"findMazeCell gave {place}, but should give {wanted}."


def reads_back(rows: Board, texts: tuple[str, str]) -> None:
    wanted = "\n".join(rows)
    for text, what in zip(texts, ["The maze's repr", "The copy's repr"], strict=True):
        assert text.removesuffix("\n") == wanted, f"{what} is {text!r}, but should be {wanted!r}."


def none_flagged(places: list[Place]) -> None:
    assert not places, (
        f"{len(places)} cell(s), such as {places[0]}, still have `visited` or `parent` set."
    )


def gives_neighbour(rows: Board, seen: dict[str, Any]) -> None:
    assert seen["step"] in neighbours(_head(rows)), (
        f"multiBFS gave {seen['step']}, but should give a cell beside the start, {_head(rows)}."
    )


def begins_shortest_way(rows: Board, destination: str, step: Place) -> None:
    moves = _moves_through(rows, _head(rows), destination)
    assert not moves or step in _best(moves), f"multiBFS gave {step}. {_advice(moves, step)}"


def falls_back(rows: Board, destination: str, step: Place) -> None:
    empty = sorted(places_of(rows, EMPTY).intersection(neighbours(_head(rows))))
    assert _moves_through(rows, _head(rows), destination) or not empty or step in empty, (
        f"There is no way to a {destination!r}, so multiBFS should give an empty neighbour, such "
        f"as {empty[0]}. It gave {step}."
    )


def keeps_contents(rows: Board, board: Board) -> None:
    assert board == rows, "The search left the board like this:\n" + "\n".join(board)


def prints_way(rows: Board, debug: bool, printed: str) -> None:
    """Either end of the way may be marked or not, and other lines may surround the board."""
    lines = [line.strip() for line in printed.splitlines()]
    blocks = [lines[first : first + len(rows)] for first in range(len(lines))]
    marks = [places_of(block, "o") for block in blocks if _is_marked_copy(block, rows)]
    if not debug:
        assert not any(marks), "The way was printed, although DEBUG is False."
        return
    moves = solvers.distances(places_of(rows, EMPTY, SPAM), _head(rows))
    (can,) = places_of(rows, SPAM)
    ways = [
        sorted(cells | {_head(rows), can}, key=lambda cell: moves.get(cell, -1)) for cells in marks
    ]
    assert any(
        len(way) == moves[can] + 1 and all(b in neighbours(a) for a, b in pairwise(way))
        for way in ways
    ), f"It should print the board with an o on the {moves[can] - 1} cell(s) between S and D."


def says_no_way(rows: Board, debug: bool, printed: str) -> None:
    has_said = "no way" in printed.lower()
    if not debug:
        assert not has_said, "It printed that there is no way, although DEBUG is False."
    elif _moves_through(rows, _head(rows), SPAM):
        assert not has_said, "It printed that there is no way, but there is one."
    else:
        assert has_said, 'No can is in reach, so it should print a line with the words "no way".'


def eats_cans(states: list[State]) -> None:
    for turn in safe_moves(states):
        old, new, head = set(turn.before["cans"]), set(turn.after["cans"]), turn.after["pede"][0]
        assert head not in new, turn.report(f"the eaten can at {head} is still in spamCells.")
        lost = sorted(old - new - {head})
        assert not lost, turn.report(f"spamCells has lost {lost}, which the pede didn't eat.")


def dies_at(states: list[State], obstacle: str) -> None:
    """Whoever resets the pede, it must not have gone through."""
    walls = places_of(states[0]["board"], WALL)
    for turn in turns(states):
        if turn.may_kill and (turn.ahead[0] in walls) == (obstacle == WALL):
            pede = turn.after["pede"]
            assert (
                len(set(pede)) == len(pede)
                and walls.isdisjoint(pede)
                and places_of(turn.after["board"], WALL) == walls
            ), turn.report(
                f"the pede has moved into {KINDS[obstacle]}. It should have died instead."
            )


def steers_to_can(states: list[State]) -> bool:
    for turn in safe_moves(states):
        if turn.step == "A":
            _require_best_step(turn, [turn.before["board"]])
    return True


def swaps_ends(states: list[State]) -> None:
    for turn in turns(states):
        wanted = turn.before["pede"][::-1]
        if turn.step == "reverse":
            assert turn.after["pede"] == wanted, turn.report(f"pedeCells should be {wanted}.")


def returns_direction(states: list[State]) -> None:
    for turn in turns(states):
        if turn.step == "reverse" and (wanted := direction_of_reversal(turn.before["pede"])):
            assert turn.after["returned"] == wanted, turn.report(
                f"it returned {turn.after['returned']!r}, but should return {wanted!r}. The new "
                f"head is {COMPASS[wanted]} of the cell behind it."
            )


def plays_automatically(states: list[State]) -> bool:
    for turn in game_turns(states):
        if turn.step == "A" and not turn.may_kill:
            # The game may have changed the cans before it moved the pede.
            bare = [row.replace(SPAM, EMPTY) for row in turn.before["board"]]
            later = [
                "".join(
                    SPAM if (r, c) in turn.after["cans"] else char for c, char in enumerate(row)
                )
                for r, row in enumerate(bare)
            ]
            if len(turn.after["pede"]) == len(turn.before["pede"]):
                _require_best_step(turn, [turn.before["board"], later])
    return True


def always_has_can(states: list[State]) -> None:
    for turn in turns(states):
        if turn.step in ("cycle", "updateSpam"):
            assert places_of(turn.after["board"], SPAM), turn.report(
                "there is no can on the board."
            )


def resets(states: list[State]) -> bool:
    for turn in turns(states):
        if turn.step == "_reset":
            _require_new_game(turn, states)
    return True


def restarts_after_death(states: list[State]) -> None:
    *_, last = game_turns(states)
    pede = last.before["pede"]
    if not last.may_kill or last.ahead[0] in (pede[1], pede[-1]):  # Those needn't kill.
        return
    since = dropwhile(lambda turn: turn.before is not last.before, turns(states))
    # During a pause, the pede stays as it died.
    changes = [
        turn for turn in since if turn.after["pede"][:1] not in ([], turn.before["pede"][:1])
    ]
    assert changes, last.report(
        f"the pede died at {last.ahead[0]}, but no new game has started since."
    )
    _require_new_game(changes[0], states)
    row, column = changes[0].after["pede"][0]
    moves_east = changes[1:] and changes[1].after["pede"][0] == (row, column + 1)
    assert moves_east, changes[:2][-1].report(
        "a new game has started, but its pede does not set off to the east."
    )


def _require_new_game(turn: Turn, states: list[State]) -> None:
    pede = turn.after["pede"]
    has_set_off = pede in ([(1, 3), (1, 2)], [(1, 3), *START])
    assert pede == START or has_set_off, turn.report(
        f"a new game should start, with the pede at {START}."
    )
    problem = disagreement(turn.after, places_of(states[0]["board"], WALL))
    assert not problem, turn.report(problem)


def _require_best_step(turn: Turn, boards: list[Board]) -> None:
    """The move must be right for one of the boards."""
    head, step = turn.before["pede"][0], turn.after["pede"][0]
    options = [_moves_through(board, head, SPAM) for board in boards]
    if options[0]:
        is_best = any(step in _best(moves) for moves in options)
        assert is_best, turn.report(f"the head went to {step}. {_advice(options[0], step)}")


def _moves_through(rows: Board, start: Place, destination: str) -> dict[Place, int]:
    """For each neighbour that leads to a destination, the fewest moves to one through it."""
    free, goals = places_of(rows, EMPTY, SPAM), places_of(rows, destination)
    moves = {}
    for cell in free.intersection(neighbours(start)):
        reach = solvers.distances(free, cell)
        if lengths := [reach[goal] + 1 for goal in goals if goal in reach]:
            moves[cell] = min(lengths)
    return moves


def _best(moves: dict[Place, int]) -> list[Place]:
    return sorted(cell for cell in moves if moves[cell] == min(moves.values()))


def _advice(moves: dict[Place, int], step: Place) -> str:
    best = _best(moves)[0]
    yours = f"takes {moves[step]} moves" if step in moves else "is blocked"
    return f"That way {yours}, but the way through {best} takes only {moves[best]}."


def _head(rows: Board) -> Place:
    return min(places_of(rows, HEAD))


def _is_marked_copy(block: list[str], rows: Board) -> bool:
    return list(map(len, block)) == list(map(len, rows)) and all(
        char in ("o", original)
        for char, original in zip("".join(block), "".join(rows), strict=True)
    )
