"""The board and the rules of Spampede. Nothing here uses Tk."""

import random
from collections import deque  # starter: keep
from collections.abc import Iterable, Iterator

from spam_board import BODY, EMPTY, HEAD, SPAM, WALL, MazeCell, mazeStrings

DEBUG = False  # starter: keep

_OFFSETS = {"N": (-1, 0), "S": (1, 0), "E": (0, 1), "W": (0, -1)}
_BLOCKING = (WALL, HEAD, BODY)


class Maze:
    """A board of `rows` × `columns` cells, kept as `maze[row][column]`."""

    def __init__(self, filename: str | None = None) -> None:
        """Load the board in that file, or with no file the one in `mazeStrings`."""
        if filename is None:
            self._load(mazeStrings)
        else:
            self.loadMazeFromFile(filename)

    def loadMazeFromFile(self, filename: str) -> None:
        """Replace the board with the one in the file."""
        with open(filename, encoding="utf-8") as file:
            self._load(file.read().splitlines())

    def __repr__(self) -> str:
        """The board as a file would hold it."""
        return self._picture(marked=[])

    def findMazeCell(self, char: str) -> MazeCell | None:
        """A cell that holds the character, or None."""
        return next((cell for cell in self._cells() if cell.contents == char), None)

    def clearFlags(self) -> None:
        """Reset every cell's `visited` and `parent`."""
        for cell in self._cells():
            cell.visited = False
            cell.parent = None

    def multiBFS(self, start: MazeCell, destination: str) -> MazeCell:
        """The neighbour of `start` that begins a shortest way to the nearest `destination`."""
        way = self._shortest_way(start, destination)
        self.clearFlags()
        if not way:
            if DEBUG:
                print("There is no way.")
            return max(self._neighbours(start), key=lambda cell: cell.contents == EMPTY)
        if DEBUG:
            print(self._picture(marked=way[:-1]))
        return way[0]

    def _shortest_way(self, start: MazeCell, destination: str) -> list[MazeCell]:
        """The cells after the start, up to the destination. Empty if there is no way."""
        start.visited = True
        queue = deque([start])
        while queue:
            cell = queue.popleft()
            if cell.contents == destination:
                way = []
                while cell.parent is not None:
                    way.append(cell)
                    cell = cell.parent
                return way[::-1]
            for neighbour in self._neighbours(cell):
                if not neighbour.visited and neighbour.contents not in _BLOCKING:
                    neighbour.visited = True
                    neighbour.parent = cell
                    queue.append(neighbour)
        return []

    def _load(self, lines: Iterable[str]) -> None:
        self.maze = [
            [MazeCell(r, c, char) for c, char in enumerate(line)] for r, line in enumerate(lines)
        ]
        self.rows = len(self.maze)
        self.columns = len(self.maze[0])

    def _picture(self, marked: list[MazeCell]) -> str:
        return "\n".join(
            "".join("o" if cell in marked else cell.contents for cell in row) for row in self.maze
        )

    def _cells(self) -> Iterator[MazeCell]:
        return (cell for row in self.maze for cell in row)

    def _beside(self, cell: MazeCell, direction: str) -> MazeCell:
        down, right = _OFFSETS[direction]
        return self.maze[cell.row + down][cell.col + right]

    def _neighbours(self, cell: MazeCell) -> list[MazeCell]:
        return [self._beside(cell, direction) for direction in _OFFSETS]


class SpamMaze(Maze):
    """A board with a pede and cans of spam on it."""

    SPAM = SPAM  # starter: keep
    NORTH = "N"  # starter: keep
    SOUTH = "S"  # starter: keep
    EAST = "E"  # starter: keep
    WEST = "W"  # starter: keep

    def __init__(self) -> None:
        """Set up the board in `mazeStrings`, `pedeCells` and `spamCells`."""
        super().__init__()
        self.pedeCells = deque([self.maze[1][2], self.maze[1][1]])
        self.spamCells: deque[MazeCell] = deque()

    def addSpam(self) -> None:
        """Put a can on an empty cell."""
        if free := [cell for cell in self._cells() if cell.contents == EMPTY]:
            can = random.choice(free)
            can.contents = SPAM
            self.spamCells.append(can)

    def removeSpam(self) -> None:
        """Take one can away."""
        if self.spamCells:
            self.spamCells.popleft().contents = EMPTY

    def advancePede(self, direction: str) -> object:
        """Move the pede one cell: "N", "S", "E", "W", or "A" for automatic."""
        head = self.pedeCells[0]
        target = self.multiBFS(head, SPAM) if direction == "A" else self._beside(head, direction)
        if target.contents in _BLOCKING:
            return False  # It died, and the caller starts a new game.
        if target.contents == SPAM:
            self.spamCells.remove(target)
        else:
            self.pedeCells.pop().contents = EMPTY
        head.contents = BODY
        target.contents = HEAD
        self.pedeCells.appendleft(target)
        return True

    def reversePede(self) -> str:
        """Swap head and tail, and return the new direction."""
        self.pedeCells[0].contents = BODY
        self.pedeCells.reverse()
        head, neck = self.pedeCells[0], self.pedeCells[1]
        head.contents = HEAD
        return next(direction for direction in _OFFSETS if self._beside(neck, direction) is head)
