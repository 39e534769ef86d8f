"""Runs your mazes, rats and blackboards, and reports what they did."""

import asyncio
import contextlib
import itertools

from grader import show

# No right answer comes near these, and they end a rat that would never stop.
_SPARE_ANSWERS = 12
_MOST_CLAIMS = 20_000
_MOST_RATS = 5_000


class _Endless(Exception):
    """Ends a run that has passed one of those limits."""


def surveyed(maze_class, text, cells):
    """The maze's size, and what is_open says of each cell."""
    maze = _maze(maze_class, text)
    return (maze.width, maze.height), {cell: maze.is_open(*cell) for cell in cells}


class _FakeBlackboard:
    """Answers claims from a script and then with False, and records the calls that it gets."""

    def __init__(self, answers, number, seen):
        self._answers, self._number, self._seen = answers, number, seen

    def claim(self, x, y):
        count = len(self._seen["claims"])
        if count >= len(self._answers) + _SPARE_ANSWERS:
            raise _Endless
        answer = count < len(self._answers) and self._answers[count]
        show(f"#   blackboard.claim({x!r}, {y!r}) returns {answer}")
        self._seen["claims"].append((x, y))
        # The loop gets to this only when the rat yields.
        asyncio.get_running_loop().call_soon(self._note_pause)
        return answer

    def spawn(self, x, y):
        show(f"#   blackboard.spawn({x!r}, {y!r})")
        self._seen["spawns"].append((x, y))

    def log(self, message):
        show(f"#   blackboard.log({message!r})")
        self._seen["messages"].append(message)

    def next_number(self):
        show(f"#   blackboard.next_number() returns {self._number}")
        self._number += 1
        return self._number - 1

    def _note_pause(self):
        self._seen["pauses"].add(len(self._seen["claims"]))


async def run_scripted(rat_class, start, number, answers):
    """What one rat does. `pauses` holds how many claims it had made whenever it yielded."""
    seen = {"claims": [], "spawns": [], "messages": [], "pauses": set()}
    show(f"rat = Rat(blackboard, {start[0]}, {start[1]})  # on a fake, whose calls are listed")
    rat = rat_class(_FakeBlackboard(answers, number, seen), *start)
    show("await rat.run()")
    try:
        await rat.run()
    except _Endless:
        return {"endless": True}
    return {**seen, "end": (rat.x, rat.y), "number": rat.number}


async def explored(maze_class, board_class, rat_class, text):
    """What a Blackboard and its rats do. `granted` lists the claims that succeeded."""
    claims, granted = [], []

    class Watched(board_class):
        def claim(self, x, y):
            claims.append((x, y))
            answer = len(claims) < _MOST_CLAIMS and super().claim(x, y)
            if answer:
                granted.append((x, y))
            return answer

    maze = _maze(maze_class, text)
    show("board = Blackboard(maze)")
    return await _explore(Watched(maze), rat_class, granted)


async def raced(maze_class, board_class, rat_class, text):
    """The same for a RacyBlackboard, with its `true_claims`."""
    claims, granted, spawns = [], [], itertools.count()

    class Watched(board_class):
        async def claim(self, x, y):
            claims.append((x, y))
            answer = len(claims) < _MOST_CLAIMS and await super().claim(x, y)
            if answer:
                granted.append((x, y))
            return answer

        def spawn(self, x, y):
            if next(spawns) >= _MOST_RATS:
                raise _Endless
            return super().spawn(x, y)

    maze = _maze(maze_class, text)
    show("board = RacyBlackboard(maze)")
    board = Watched(maze)
    try:
        return {**await _explore(board, rat_class, granted), "true_claims": board.true_claims}
    except _Endless:
        return {"endless": True, "visited": set()}


async def left_over(maze_class, board_class, unreached, text):
    maze = _maze(maze_class, text)
    show("board = Blackboard(maze)")
    board = board_class(maze)
    show("await board.explore()")
    await board.explore()
    show("unreached(board)")
    return unreached(board)


async def together(*coroutines):
    """Run them side by side, as rats run, and return their results."""
    return list(await asyncio.gather(*coroutines))


def _maze(maze_class, text):
    show(f"maze = Maze.from_text({text!r})")
    return maze_class.from_text(text)


async def _explore(board, rat_class, granted):
    show("await board.explore()")
    with _watching(rat_class) as (started, stopped):
        await board.explore()
        visited = board.visited.copy() if isinstance(board.visited, set) else board.visited
        seen = {"visited": visited, "granted": list(granted), "stopped": len(stopped)}
        await asyncio.sleep(0)  # so that a rat that was left waiting to start is counted
    return {**seen, "started": len(started), "overlapped": any(started)}


@contextlib.contextmanager
def _watching(rat_class):
    """Lists the rats that stop, and for each that starts, whether another is under way.

    It also raises a rat's own error, which its task would hide.
    """
    run, started, stopped, errors = rat_class.run, [], [], []

    async def watched_run(rat):
        started.append(len(started) > len(stopped))
        try:
            await run(rat)
        except Exception as error:
            errors.append(error)
        stopped.append(rat)

    rat_class.run = watched_run
    try:
        yield started, stopped
    finally:
        rat_class.run = run
    if errors:
        raise errors[0]
