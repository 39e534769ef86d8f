"""Part 10: three games, played a line at a time."""

from collections.abc import Callable, Collection
from random import Random

from .chase import Chaser
from .drawing import Overlay, collectible_overlay, maze_lines
from .grid import Cell, Grid, find_entrance, find_exit, open_cells, open_neighbors
from .quest import Quest, place_quest

_STEPS = {"w": (0, -1), "a": (-1, 0), "s": (0, 1), "d": (1, 0)}
_SECONDS_A_TURN = 0.25


class Game:
    """A walk from the entrance to the exit."""

    collected: int

    def __init__(self, grid: Grid, collectibles: Collection[Cell]) -> None:
        self.collected = 0
        self._grid = grid
        self._player = find_entrance(grid)
        self._pickups = set(collectibles)

    def play(self) -> str:  # starter: stub
        """Play to the end, and return "won", "quit" or "caught"."""
        while True:
            overlays = [("@", {self._player}), *self._extras(), *collectible_overlay(self._pickups)]
            print("\n".join(maze_lines(self._grid, overlays)))
            line = _read_line()
            if line == "q":
                return "quit"
            if line in _STEPS:
                self._step(*_STEPS[line])
            if self._player == find_exit(self._grid):
                return "won"
            self._end_turn()
            if self._is_caught():
                return "caught"

    def _step(self, right: int, down: int) -> None:
        x, y = self._player
        cell = (x + right, y + down)
        if cell in open_neighbors(self._grid, x, y) and self._gets_into(cell):
            self._player = cell
        if self._player in self._pickups:
            self._pickups.remove(self._player)
            self.collected += 1

    def _extras(self) -> list[Overlay]:
        """What this kind of game draws between the player and the pickups."""
        return []

    def _gets_into(self, cell: Cell) -> bool:
        return True

    def _end_turn(self) -> None:
        """What this kind of game does after the player's move."""

    def _is_caught(self) -> bool:
        return False


class _ChaseGame(Game):
    def __init__(self, grid: Grid, collectibles: Collection[Cell], chaser: Chaser) -> None:
        super().__init__(grid, collectibles)
        self._chaser = chaser
        self._now = 0.0

    def _extras(self) -> list[Overlay]:
        return [("C", [cell for cell in open_cells(self._grid) if self._chaser.catches(cell)])]

    def _end_turn(self) -> None:
        self._now += _SECONDS_A_TURN
        self._chaser.chasing(self._now, self._grid, self._player)
        self._chaser.advance(self._now, self._grid, self._player)

    def _is_caught(self) -> bool:
        return self._chaser.catches(self._player)


class _QuestGame(Game):
    def __init__(self, grid: Grid, collectibles: Collection[Cell], quest: Quest) -> None:
        super().__init__(grid, collectibles)
        self._quest = quest

    def _extras(self) -> list[Overlay]:
        return [("D", self._quest.closed_doors()), ("?", self._quest.boxes)]

    def _gets_into(self, cell: Cell) -> bool:
        return self._quest.unlock(cell)

    def _end_turn(self) -> None:
        self._quest.open_box(self._player)


def plain_game(grid: Grid, collectibles: Collection[Cell]) -> Game:
    """A game with only walls and pickups."""
    return Game(grid, collectibles)


def chase_game(
    grid: Grid, collectibles: Collection[Cell], chase_point: float = 50, chase_speed: float = 1
) -> Game:
    """A game in which a chaser sets off from the entrance."""
    return _ChaseGame(grid, collectibles, Chaser(find_entrance(grid), chase_point, chase_speed))


def quest_game(
    grid: Grid, collectibles: Collection[Cell], content: Quest | None = None, quest_stages: int = 3
) -> Game:
    """A game of the quest `content`, or else of a new one with that many doors."""
    if content is None:
        # Seeded by the maze, so that one --seed always gives one game.
        content = place_quest(grid, quest_stages, Random(str(grid)))
    return _QuestGame(grid, collectibles, content)


MODES: dict[str, Callable[..., Game]] = {
    "plain": plain_game,
    "chase": chase_game,
    "quest": quest_game,
}


def game_mode(name: str) -> Callable[..., Game]:
    """The function that builds the game with this name. Raises ValueError if there is none."""
    if name not in MODES:
        raise ValueError(f"{name!r} is not one of {', '.join(MODES)}")
    return MODES[name]


def _read_line() -> str:
    try:
        return input("w, a, s, d or q: ")
    except EOFError:
        return "q"
