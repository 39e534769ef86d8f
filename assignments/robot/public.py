"""How the visible checks replay and draw your moves. A place is (row, column)."""

import reprlib
from typing import Any

from robot_world import GameBuilder

from grader.grid import draw

Place = tuple[int, int]
Seen = dict[str, Any]


class Replay:
    """A game of the staff's own. Coins don't change a way, so it has none."""

    def __init__(self, text: str, first: str = "") -> None:
        self.game = GameBuilder(text.replace("$", "_"))
        self._place_of = {room: place for place, room in self.game.rooms.items()}
        self.game.run(first)

    @property
    def place(self) -> Place:
        return self._place_of[self.game.robot.room]

    def holding(self, symbol: str) -> set[Place]:
        return {place for place, room in self.game.rooms.items() if room.occupant.symbol == symbol}

    def walk(self, moves: object) -> list[Place]:
        """Assert that these are moves, make them, and return where each one ends."""
        assert isinstance(moves, str) and set("".join(moves.split())) <= set("nsew"), (
            f"Moves are a string of n, s, e and w, but these are {reprlib.repr(moves)}."
        )
        trail = []
        for letter in "".join(moves.split()):
            self.game.run(letter)
            trail.append(self.place)
        return trail


def coin_works(seen: Seen) -> None:
    """Assert that the factory found Coin, and that a coin left the robot in a room."""
    assert "not_a_room" not in seen, (
        f"Coin.interact returned {seen['not_a_room']}, "
        "but should return the room where the robot ends up."
    )
    if "missed" in seen:
        symbol, base = seen["missed"]
        assert symbol == repr("$"), (
            f"Coin.symbol is {symbol}, so item_factory turns '$' into a teleport. "
            "Set it to '$' in the body of the class, not in __init__."
        )
        raise AssertionError(
            f"Coin derives from {base}, but item_factory looks only among the direct subclasses "
            "of Item. It doesn't find Coin, and turns '$' into a teleport. "
            "Write `class Coin(Item):`."
        )


def same_game(state: Seen, wanted: Seen, when: str) -> None:
    assert state["place"] is not None, f"{when}, robot.room is no room of the game."
    assert state["place"] == wanted["place"], (
        f"{when}, the robot is at {at(state['place'])}, but should be at {at(wanted['place'])}."
    )
    for name in ("coins", "finished"):
        assert state[name] == wanted[name], (
            f"{when}, robot.{name} is {state[name]!r}, but should be {wanted[name]}."
        )
    for place, kind in wanted["occupants"].items():
        found = state["occupants"][place]
        assert found == kind, f"{when}, the occupant at {at(place)} is {found}, not {kind}."


def only_plans(seen: Seen) -> None:
    same_game(seen["after"], seen["before"], "solve must leave the game as it was. After it")


def is_shortest(seen: Seen, wanted: Seen, text: str, goal: str | Place, first: str = "") -> None:
    """Assert that the moves reach the goal, and are no more than the staff's."""
    moves, best = seen["moves"], wanted["moves"]
    if best is None:
        assert moves is None, f"solve returned {reprlib.repr(moves)}, but there is no way: None."
        return
    assert moves is not None, (
        f"solve returned None, but {best!r} is a way."
        if best
        else "solve returned None, but the robot is there already, so the answer is ''."
    )
    replay = Replay(text, first)
    count, (row, column) = len(replay.walk(moves)), replay.place
    assert goal in (replay.place, text.splitlines()[row][column]), (
        f"solve returned {reprlib.repr(moves)}, which leaves the robot at {at(replay.place)}, "
        f"where it has not arrived. {best!r} is a way."
    )
    assert count <= len(best), f"solve returned {reprlib.repr(moves)}, but {best!r} is shorter."


def legs_of(seen: Seen) -> list[Any]:
    legs = seen["legs"]
    assert isinstance(legs, list | tuple) and legs, (
        f"tour should return a list of one or more legs, but returned {reprlib.repr(legs)}."
    )
    return list(legs)


def is_tour(seen: Seen, wanted: Seen, text: str) -> None:
    """Assert that there is a leg for each meal in reach, and then one to the end."""
    legs, replay = legs_of(seen), Replay(text)
    assert len(legs) == len(wanted["legs"]), (
        f"tour returned {reprlib.repr(legs)}, but the number of legs should be "
        f"{len(wanted['legs'])}: one for each food in reach, and one to '!'."
    )
    for number, leg in enumerate(legs, 1):
        symbol, name = ("!", "'!'") if number == len(legs) else (".", "food")
        goals = replay.holding(symbol)
        replay.walk(leg)
        assert replay.place in goals, (
            f"Leg {number}, {reprlib.repr(leg)}, ends at {at(replay.place)}, "
            f"but should end on {name}."
        )


def at(place: Place) -> str:
    return f"row {place[0]}, column {place[1]}"


def draw_way(text: str, seen: Seen | None, first: str = "") -> str:
    """The maze, and beside it the rooms that the moves lead through."""
    replay = Replay(text, first)
    start = replay.place
    trail = replay.walk(seen["moves"]) if seen and seen.get("moves") else []
    if not trail and not first:
        return draw(text)
    marks = {"*": trail, "R": [start]}
    walked = draw(
        text.replace("R", "_"),
        marks={mark: [place[::-1] for place in places] for mark, places in marks.items()},
    )
    pairs = zip(draw(text).splitlines(), walked.splitlines(), strict=True)
    key = "On the right, R is the robot when solve is called, and * is where your moves take it."
    return "\n".join([*(f"{left}      {right}" for left, right in pairs), key])
