"""Strategies for the rats assignment, and predicates of its hidden checks."""

from hypothesis import strategies as st
from public import Seen

from grader.grid import Position
from grader.grid.strategies import Layout, lattice_layouts, layouts


@st.composite
def ragged_texts(draw: st.DrawFn) -> str:
    """With empty lines, short rows, rows of spaces, and at times no open cell."""
    lines = st.lists(st.sampled_from("* "), max_size=5).map("".join)
    return "\n".join(draw(st.lists(lines, max_size=5)))


def cells_around(text: str) -> st.SearchStrategy[list[Position]]:
    """Every cell of the maze, and two more in each direction."""
    lines = text.split("\n")
    columns, rows = range(-2, max(map(len, lines)) + 2), range(-2, len(lines) + 2)
    return st.just([(x, y) for y in rows for x in columns])


def scripts() -> st.SearchStrategy[list[bool]]:
    """Answers to the claims of up to four turns, each of which gets a cell."""
    turns = st.lists(st.booleans(), min_size=4, max_size=4).filter(any)
    return st.lists(turns, max_size=4).map(lambda all_turns: [a for t in all_turns for a in t])


def mazes(
    max_side: int = 6, *, loops: bool | None = None, sealed: bool = False
) -> st.SearchStrategy[str]:
    """A `sealed` one has cells that no rat can reach.

    All have a wall round them, so that a slip in reading odd texts costs only the points for that.
    """
    shapes = layouts(max_side=max_side, loops=loops, solvable=False if sealed else None)
    return shapes.map(Layout.walled).map(_text)


def crossroads() -> st.SearchStrategy[str]:
    """Three long ways part at one cell, so that several rats are under way at once."""
    return st.just("\n".join(["*********", "**** ****", "*       *", *["**** ****"] * 3, "*" * 9]))


def large_mazes() -> st.SearchStrategy[str]:
    return lattice_layouts(min_side=3, max_side=6).map(_text)


def dies_out(seen: Seen) -> None:
    assert "endless" not in seen, (
        "The rats multiply without end. Does RacyRat await each claim? "
        "Without `await`, the call gives a coroutine, which always counts as true."
    )


def counts_its_claims(seen: Seen) -> None:
    assert seen["true_claims"] == len(seen["granted"]), (
        f"board.true_claims is {seen['true_claims']!r}, "
        f"but claim returned True for {len(seen['granted'])} of its calls."
    )


def has_no_race(seen: Seen) -> None:
    assert seen["true_claims"] == len(seen["visited"]), (
        f"board.true_claims is {seen['true_claims']!r} and len(board.visited) is "
        f"{len(seen['visited'])}, but in a maze with no loop they should be equal."
    )


def run_side_by_side(seen: Seen) -> None:
    assert seen["overlapped"], (
        "Each rat ran to its dead end before the next one began. "
        "spawn should start a task, and a rat should yield after each turn."
    )


def _text(layout: Layout) -> str:
    return "\n".join(map("".join, layout.rows(wall="*", floor=" ")))
