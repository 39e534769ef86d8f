"""How the visible checks judge what drivers.py saw, and draw a maze."""

import reprlib
from collections import Counter
from typing import Any

from grader.grid import Position, draw, is_position

Seen = dict[str, Any]


def same_survey(survey: Any, wanted: Any) -> None:
    (size, answers), (wanted_size, wanted_answers) = survey, wanted
    assert size == wanted_size, (
        f"(maze.width, maze.height) is {reprlib.repr(size)}, but should be {wanted_size}."
    )
    for cell, answer in wanted_answers.items():
        assert answers[cell] is answer, (
            f"maze.is_open{cell} is {reprlib.repr(answers[cell])}, but should be {answer}."
        )


def stops(seen: Seen) -> None:
    assert "endless" not in seen, (
        "The rat goes on claiming, but should stop after a turn in which it gets no cell."
    )


def moves_alike(seen: Seen, wanted: Seen) -> None:
    claims, wanted_claims = seen["claims"], wanted["claims"]
    for index, (cell, wanted_cell) in enumerate(zip(claims, wanted_claims, strict=False)):
        assert cell == wanted_cell, (
            f"In turn {index // 4 + 1}, claim {index % 4 + 1} is for {cell}, "
            f"but should be for {wanted_cell}."
        )
    assert len(claims) == len(wanted_claims), (
        f"The rat should make {len(wanted_claims)} claims, four a turn, but made {len(claims)}."
    )
    assert seen["end"] == wanted["end"], (
        f"(rat.x, rat.y) ends as {seen['end']}, but should be {wanted['end']}."
    )


def spawns_alike(seen: Seen, wanted: Seen) -> None:
    def places(spawns: list[Position]) -> str:
        return "at " + ", ".join(map(str, spawns[:20])) if spawns else "nowhere"

    assert seen["spawns"] == wanted["spawns"], (
        f"The rat spawns {places(seen['spawns'])}, but should spawn {places(wanted['spawns'])}."
    )


def logs_alike(seen: Seen, wanted: Seen) -> None:
    assert seen["number"] == wanted["number"], (
        f"rat.number is {seen['number']!r}, but the blackboard gave it {wanted['number']}."
    )
    for message, wanted_message in zip(seen["messages"], wanted["messages"], strict=False):
        assert message == wanted_message, (
            f"The rat logs {message!r}, but should log {wanted_message!r}"
        )
    assert len(seen["messages"]) == 2, (
        f"The rat should log twice, at its start and at its dead end, but logs {seen['messages']}."
    )


def yields_each_turn(seen: Seen) -> None:
    for count in range(4, len(seen["claims"]), 4):
        assert count in seen["pauses"], (
            f"After turn {count // 4} the rat goes straight on, so no other rat can run. "
            "End each turn with `await asyncio.sleep(0)`."
        )


def same_cells(cells: object, wanted: set[Position], name: str) -> None:
    assert isinstance(cells, set | frozenset) and all(map(is_position, cells)), (
        f"{name} should be a set of (x, y) tuples, but is {reprlib.repr(cells)}."
    )
    assert not wanted - cells, f"{name} lacks {_some(wanted - cells)}."
    assert not cells - wanted, f"{name} should not hold {_some(cells - wanted)}."


def maps_the_maze(seen: Seen, wanted: Seen) -> None:
    """Assert that rats did the work, that explore waited for them, and that they missed nothing."""
    assert seen["started"], "explore() returned, but no rat's run() had been started."
    assert seen["stopped"] == seen["started"], (
        f"explore() returned when only {seen['stopped']} of {seen['started']} rats had stopped. "
        "It must wait for all of them, even those that are spawned while it waits."
    )
    same_cells(seen["visited"], wanted["visited"], "board.visited")


def claims_each_once(seen: Seen, wanted: Seen) -> None:
    entry, granted = wanted["granted"][0], seen["granted"]
    assert granted[:1] == [entry], f"explore() should first call claim{entry}, for the entry."
    cell, count = Counter(granted).most_common(1)[0]
    assert count == 1, f"claim{cell} returned True more than once."
    unclaimed = set(seen["visited"]) - set(granted)
    assert not unclaimed, f"board.visited holds {_some(unclaimed)}, which claim never gave out."


def draw_text(text: str, visited: object = ()) -> str:
    """Open cells are drawn as "_", since spaces are hard to count."""
    rows = list(filter(None, text.split("\n")))
    picture = draw(rows, route=visited, symbols={" ": "_"}, missing="*")
    key = "* is a wall and _ is open." + " The dots are your board.visited." * bool(visited)
    return f"{picture}\n{key}" if rows else ""


def _some(cells: set[Position] | frozenset[Position]) -> str:
    listed = ", ".join(map(str, sorted(cells)[:5]))
    return f"{listed} and {len(cells) - 5} more" if len(cells) > 5 else listed
