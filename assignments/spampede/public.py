"""How the visible checks judge and draw a board. A place is (row, column)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, zip_longest
from statistics import median
from typing import Any

from spam_board import BODY, EMPTY, HEAD, SPAM, WALL, mazeStrings

from grader.grid import draw, find_cells, neighbours

Place = tuple[int, int]
Board = list[str]
State = dict[str, Any]  # as drivers.py reports it

OFFSETS = {"N": (-1, 0), "S": (1, 0), "E": (0, 1), "W": (0, -1)}
COMPASS = {"N": "north", "S": "south", "E": "east", "W": "west"}
KEYS = {"i": "N", "j": "W", "k": "S", "l": "E", "a": "A"}
START = [(1, 2), (1, 1)]
KINDS = {WALL: "a wall", EMPTY: "floor", SPAM: "a can", HEAD: "the head", BODY: "the body"}


@dataclass
class Turn:
    """One call or cycle, with the state on each side of it."""

    step: str
    before: State
    after: State
    series: Sequence[State] = ()  # the states that calls of SpamMaze's methods led through
    is_reversed: bool = False  # whether the move starts from the tail

    def report(self, complaint: str) -> str:
        if "when" in self.after:
            return f"After {self.after['when']}: {complaint}\n\n{self._picture()}"
        lines = [f"After the last of these calls, {complaint}"]
        for call, run in groupby(state["call"] for state in self.series):
            times = len(list(run))
            lines.append(f"    {call}" + f"  # {times} times" * (times > 1))
        return "\n".join([*lines, "", self._picture()])

    def _picture(self) -> str:
        sides = [["Before:", *draw_board(self.before["board"]).split("\n")]]
        sides += [["After:", *draw_board(self.after["board"]).split("\n")]]
        width = max(map(len, sides[0])) + 4
        lines = [left.ljust(width) + right for left, right in zip_longest(*sides, fillvalue="")]
        lines.append(f"pedeCells was {self.before['pede']}\n       and is {self.after['pede']}")
        return "\n".join(lines)

    @property
    def ahead(self) -> list[Place]:
        """Where the move may take the head."""
        row, column = head = self.before["pede"][-1 if self.is_reversed else 0]
        if self.step == "A":
            return list(neighbours(head))
        return [(row + OFFSETS[self.step][0], column + OFFSETS[self.step][1])]

    @property
    def is_move(self) -> bool:
        return self.step in (*OFFSETS, "A")

    @property
    def may_kill(self) -> bool:
        board, pede = self.before["board"], self.before["pede"]
        return self.is_move and all(
            (r, c) in pede or board[r][c] not in (EMPTY, SPAM) for r, c in self.ahead
        )


def places_of(board: Board, *chars: str) -> set[Place]:
    return {(row, column) for column, row in find_cells(board, *chars)}


def draw_board(board: Board) -> str:
    return draw(board, symbols={EMPTY: "."})


def holds_cells(state: State) -> None:
    for entry in state["pede"] + state["cans"]:
        assert isinstance(entry, tuple), f"The deques should hold MazeCells, but one holds {entry}."


def turns(states: list[State]) -> list[Turn]:
    for state in states:
        holds_cells(state)
    return [
        Turn(after["step"], before, after, states[1 : number + 2])
        for number, (before, after) in enumerate(pairwise(states))
    ]


def safe_moves(states: list[State]) -> list[Turn]:
    return [turn for turn in turns(states) if turn.is_move and not turn.may_kill]


def direction_of_reversal(pede: list[Place]) -> str:
    offset = (pede[-1][0] - pede[-2][0], pede[-1][1] - pede[-2][1])
    return next((name for name in OFFSETS if OFFSETS[name] == offset), "")


def disagreement(state: State, walls: set[Place]) -> str:
    """How the board differs from what the walls and the two deques say, or ""."""
    listed = state["pede"] + state["cans"]
    for place, count in Counter(listed).items():
        if count > 1 or place in walls:
            return f"{place} is {'listed twice' if count > 1 else 'a wall, but is'} in the deques."
    wanted = dict.fromkeys(walls, WALL) | dict.fromkeys(state["cans"], SPAM)
    wanted |= dict.fromkeys(state["pede"], BODY) | dict.fromkeys(state["pede"][:1], HEAD)
    for r, row in enumerate(state["board"]):
        for c, char in enumerate(row):
            if char != (should := wanted.get((r, c), EMPTY)):
                return (
                    f"maze[{r}][{c}].contents is {char!r}. Going by pedeCells, spamCells and the "
                    f"walls, that cell is {KINDS[should]}, {should!r}."
                )
    return ""


def holds_board(seen: dict[str, Any], rows: Board) -> None:
    for name, wanted in [("rows", len(rows)), ("columns", len(rows[0]))]:
        assert seen[name] == wanted, f"maze.{name} is {seen[name]!r}, but should be {wanted}."
    lengths = [len(row) for row in seen["cells"]]
    assert lengths == [len(row) for row in rows], f"The rows of maze.maze have lengths {lengths}."
    for r, row in enumerate(rows):
        for c, char in enumerate(row):
            cell = seen["cells"][r][c]
            assert cell == (r, c, char), (
                f"maze.maze[{r}][{c}] is MazeCell{cell}, but should be MazeCell{(r, c, char)}."
            )


def steps_to(seen: dict[str, Any], place: Place) -> None:
    assert seen["step"] == place, f"multiBFS gave {seen['step']}, but should give the cell {place}."


def is_new_game(state: State) -> None:
    holds_cells(state)
    for name, is_deque in state["is_deque"].items():
        assert is_deque, f"{name} should be a collections.deque."
    assert state["pede"] == START, f"pedeCells is at {state['pede']}, but should be at {START}."
    problem = disagreement(state, places_of(mazeStrings, WALL))
    assert not problem, f"{problem}\n\n{draw_board(state['board'])}"


def takes_effect(states: list[State]) -> None:
    """A method that does nothing breaks few rules, but earns no points for the others."""
    for turn in turns(states)[:1]:
        changed = any(turn.before[part] != turn.after[part] for part in ["pede", "cans"])
        assert changed or turn.may_kill, turn.report("neither pedeCells nor spamCells has changed.")


def board_agrees(states: list[State]) -> None:
    walls = places_of(states[0]["board"], WALL)
    for turn in turns(states):
        problem = "" if turn.may_kill else disagreement(turn.after, walls)
        assert not problem, turn.report(problem)


def changes_one_can(states: list[State], step: str) -> None:
    for turn in turns(states):
        if turn.step == step:
            old, new = turn.before["cans"], turn.after["cans"]
            fewer, more = (old, new) if step == "add" else (new, old)
            assert len(more) == len(fewer) + 1 and set(fewer) < set(more), turn.report(
                f"spamCells was {old} and is {new}. It should have one "
                + ("new cell." if step == "add" else "cell fewer.")
            )
            for place in set(new) - set(old):
                was_empty = place in places_of(turn.before["board"], EMPTY)
                assert was_empty, turn.report(f"the new can is at {place}, which wasn't empty.")
            assert turn.after["pede"] == turn.before["pede"], turn.report("the pede has changed.")


def head_moves(states: list[State]) -> bool:
    for turn in safe_moves(states):
        _require_head_ahead(turn)
    return True


def body_follows(states: list[State]) -> None:
    for turn in safe_moves(states):
        body = turn.after["pede"][1:]
        assert body and body == turn.before["pede"][: len(body)], turn.report(
            "each body cell should lie where the cell in front of it was."
        )


def length_is_right(states: list[State]) -> None:
    length = len(START)
    for turn in safe_moves(states):
        pede = turn.after["pede"]
        has_eaten = bool(pede) and turn.before["board"][pede[0][0]][pede[0][1]] == SPAM
        length += has_eaten
        assert len(pede) in (length, length - has_eaten), turn.report(
            f"the pede has eaten {length - len(START)} can(s), so it should be {length} cells "
            f"long{' now or after the next move' * has_eaten}. It is {len(pede)}."
        )


def game_turns(states: list[State]) -> Iterator[Turn]:
    """The game's moves, each in the direction that the keys ask for, up to one that may kill."""
    heading = "E"
    for turn in turns(states):
        key, pede = turn.after.get("key", ""), turn.before["pede"]
        heading = "E" if turn.step == "_reset" else KEYS.get(key, heading)
        if key == "r":
            heading = direction_of_reversal(pede)
            if turn.after["pede"] == pede[::-1]:  # Reversing may take up the cycle.
                continue
        if turn.step in ("cycle", "_updatePede"):
            yield (move := Turn(heading, turn.before, turn.after, is_reversed=key == "r"))
            if move.may_kill:
                return


def obeys_keys(states: list[State]) -> bool:
    for turn in game_turns(states):
        if not turn.may_kill:
            _require_head_ahead(turn)
    return True


def runs_by_itself(states: list[State], script_calls: dict[str, bool]) -> None:
    """The first cycle needs no timer here, since the script may be what starts the game."""
    for name, is_called in script_calls.items():
        assert is_called, f"Running Spampede.py never calls {name}(), so no cycle would come."
    for turn in turns(states)[1:]:
        assert turn.after["by_timer"], turn.report(
            "no timer called _cycle, so the check had to. Ask for each next cycle with after()."
        )


def draws_board(states: list[State]) -> bool:
    for turn in turns(states):
        if turn.step in ("cycle", "_drawEnvironment"):
            _require_colours(turn)
    return True


def _require_head_ahead(turn: Turn) -> None:
    way = f"{COMPASS[turn.step]}, to {turn.ahead[0]}" if turn.step in COMPASS else "by one cell"
    pede, subject = (
        turn.after["pede"],
        "old tail is now the head, and" if turn.is_reversed else "head",
    )
    assert pede and pede[0] in turn.ahead, turn.report(f"the {subject} should have moved {way}.")


def _require_colours(turn: Turn) -> None:
    board, drawn = turn.after["board"], turn.after["drawn"]
    assert drawn, turn.report(
        "no rectangle shows. Draw on a Canvas, and pack() it into the window."
    )
    width, height = (median(box[axis + 2] - box[axis] for box in drawn) for axis in (0, 1))
    # A backdrop, a score bar or an eye is no cell.
    centres = [
        ((left + right) / 2, (top + bottom) / 2, fill)
        for left, top, right, bottom, fill in drawn
        if width / 2 <= right - left <= width * 1.5 and height / 2 <= bottom - top <= height * 1.5
    ]
    xs = _lines([x for x, _, _ in centres], width, len(board))
    ys = _lines([y for _, y, _ in centres], height, len(board[0]))
    assert (len(ys), len(xs)) == (len(board), len(board[0])), turn.report(
        f"the rectangles in view fill {len(ys)} rows and {len(xs)} columns, but the board has "
        f"{len(board)} and {len(board[0])}. Draw one for every cell, with x from its column, "
        "on a canvas that is large enough."
    )
    fills: dict[Place, str] = {}
    columns, rows = _numbered(xs), _numbered(ys)
    for x, y, fill in centres:
        if x in columns and y in rows:
            place = rows[y], columns[x]
            fills[place] = fill or fills.get(place, "")
    first_with: dict[str, tuple[Place, str]] = {}
    for r, c in sorted(places_of(board, WALL, EMPTY, HEAD, BODY)):
        assert (r, c) in fills, turn.report(f"maze[{r}][{c}] has no rectangle.")
        other, char = first_with.setdefault(fills[r, c], ((r, c), board[r][c]))
        assert char == board[r][c], turn.report(
            f"{(r, c)} is {KINDS[board[r][c]]} and {other} is {KINDS[char]}, but on the canvas "
            f"both have the colour {fills[r, c]!r}."
        )


def _lines(centres: list[float], size: float, cells: int) -> list[list[float]]:
    """Groups the centres that line up, and keeps the groups that hold most of that many cells."""
    groups: list[list[float]] = []
    for centre in sorted(centres):
        if not groups or centre - groups[-1][-1] > size / 3:
            groups.append([])
        groups[-1].append(centre)
    return [group for group in groups if len(group) > cells / 2]


def _numbered(lines: list[list[float]]) -> dict[float, int]:
    return {centre: number for number, line in enumerate(lines) for centre in line}
