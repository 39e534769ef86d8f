"""Builds games for your code, and reports what it did with them. A place is (row, column)."""

from robot_world import GameBuilder, Room, Teleport, item_factory

from grader import show


def collected(coin_class, text, moves):
    """The game after the moves, or else what went wrong with the coin."""
    if isinstance(item_factory("$"), Teleport):
        return _missed(coin_class)
    game = _game(text)
    show(f"game.run({moves!r})")
    for letter in moves:
        game.run(letter)
        if not isinstance(game.robot.room, Room):
            return {"not_a_room": repr(game.robot.room)}
    return _state(game)


def searched(solve, text, goal, first=""):
    """What solve returns after the `first` moves, and the game before and after it.

    The goal is an item's symbol, or a place.
    """
    game = _game(text, first)
    before = _state(game)
    if isinstance(goal, str):
        show(f"solve(game, lambda room: room.occupant.symbol == {goal!r})")
        moves = solve(game, lambda room: room.occupant.symbol == goal)
    else:
        show(f"solve(game, lambda room: room is game.rooms[{goal[0]}, {goal[1]}])")
        moves = solve(game, lambda room: room is game.rooms[goal])
    return {"moves": moves, "before": before, "after": _state(game)}


def searched_with_coins(coin_class, solve, text, goal):
    if isinstance(item_factory("$"), Teleport):
        return _missed(coin_class)
    return searched(solve, text, goal)


def toured(tour, text):
    """What tour returns, and the game after it."""
    game = _game(text)
    show("tour(game)")
    return {"legs": tour(game), "after": _state(game)}


def _state(game):
    robot = game.robot
    return {
        "place": next((place for place, room in game.rooms.items() if room is robot.room), None),
        "coins": robot.coins,
        "finished": robot.finished,
        "occupants": {place: type(room.occupant).__name__ for place, room in game.rooms.items()},
    }


def _game(text, moves=""):
    show(f"game = GameBuilder({text!r})")
    game = GameBuilder(text)
    if moves:
        show(f"game.run({moves!r})")
        game.run(moves)
    return game


def _missed(coin_class):
    """The symbol and the base of a coin that the factory doesn't find."""
    show("item_factory('$')")
    return {"missed": (repr(getattr(coin_class, "symbol", None)), coin_class.__base__.__name__)}
