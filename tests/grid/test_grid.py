import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import grader.grid
from grader.grid import draw, find_cells, has_length, is_route, pictures, solvers
from grader.grid.strategies import lattice_layouts, layouts

quick = settings(max_examples=60, derandomize=True, database=None, deadline=None)
thorough = settings(quick, max_examples=300)

RING = ["...", ".#.", "..."]
RING_CELLS = set(find_cells(RING, "."))
SPLIT_CELLS = set(find_cells(["..#.."], "."))
TELEPORTS = {(1, 0): (3, 0), (3, 0): (1, 0)}

cells = st.tuples(st.integers(0, 3), st.integers(0, 2))
scattered_cells = st.sets(cells).map(lambda walls: set(find_cells(["...."] * 3, ".")) - walls)
junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.tuples(inner, inner)
        | st.dictionaries(st.tuples(st.integers(), st.integers()), inner, max_size=3)
    ),
    max_leaves=8,
)


def simple_routes(open_cells, route, end):
    """Every route, by brute force: an oracle that shares nothing with the solvers."""
    if route[-1] == end:
        return [route]
    x, y = route[-1]
    return [
        found
        for cell in open_cells
        if abs(cell[0] - x) + abs(cell[1] - y) == 1 and cell not in route
        for found in simple_routes(open_cells, [*route, cell], end)
    ]


def moves_of(layout):
    return solvers.path_length(layout.open_cells, layout.start, layout.end)


def test_cells_are_found_as_x_and_y_in_reading_order():
    assert find_cells(["..a", "b.c"], "a", "b") == [(2, 0), (0, 1)]


@pytest.mark.parametrize(
    ("route", "reason"),
    [
        (None, "list of"),
        ([], "empty"),
        ([(0, 0), "east"], "'east'"),
        ([(0, 0), (True, 0), (2, 0)], "no .x, y. tuple"),
        ([(1, 0), (2, 0)], r"starts at \(1, 0\)"),
        ([(0, 0), (1, 0)], r"ends at \(1, 0\)"),
        ([(0, 0), (1, 0), (1, 1)], r"enters \(1, 1\)"),
        ([(0, 0), (-1, 0)], r"enters \(-1, 0\)"),
        ([(0, 0), (2, 0)], "not one move"),
        ([(0, 0), (0, 0), (1, 0), (2, 0)], "not one move"),
        ([(0, 0), (0, 1), (1, 0), (2, 0)], "not one move"),
    ],
)
def test_a_faulty_route_is_explained(route, reason):
    with pytest.raises(AssertionError, match=reason):
        is_route(RING_CELLS, route, (0, 0), (2, 0))


def test_length_counts_moves():
    assert has_length([(0, 0), (1, 0)], 1)
    with pytest.raises(AssertionError, match="takes 1 move, but should take 2"):
        has_length([(0, 0), (1, 0)], 2)


def test_a_teleport_takes_no_move_of_its_own():
    route = solvers.shortest_route(SPLIT_CELLS, (0, 0), (4, 0), teleports=TELEPORTS)
    assert route == [(0, 0), (3, 0), (4, 0)]
    assert solvers.is_shortest_route(SPLIT_CELLS, route, (0, 0), (4, 0), teleports=TELEPORTS)
    with pytest.raises(AssertionError, match="teleport"):
        is_route(SPLIT_CELLS, [(0, 0), (1, 0)], (0, 0), (1, 0), teleports=TELEPORTS)


def test_none_is_the_answer_only_without_a_route():
    assert solvers.is_shortest_route(SPLIT_CELLS, None, (0, 0), (4, 0))
    with pytest.raises(AssertionError, match="No route"):
        solvers.is_shortest_route(SPLIT_CELLS, [], (0, 0), (4, 0))
    with pytest.raises(AssertionError, match="a route leads"):
        solvers.is_shortest_route(SPLIT_CELLS, None, (0, 0), (1, 0))


@thorough
@given(scattered_cells, cells, cells)
def test_solvers_agree_with_brute_force(open_cells, start, end):
    routes = simple_routes(open_cells, [start], end)
    fewest = min((len(route) - 1 for route in routes), default=None)
    assert solvers.path_length(open_cells, start, end) == fewest
    assert (end in solvers.reachable(open_cells, start)) == bool(routes)
    assert solvers.shortest_route(open_cells, start, end) in (
        [route for route in routes if len(route) - 1 == fewest] or [None]
    )
    for route in routes:
        assert is_route(open_cells, route, start, end)
        if len(route) - 1 == fewest:
            assert solvers.is_shortest_route(open_cells, route, start, end)
        else:
            with pytest.raises(AssertionError, match=f"should take {fewest}"):
                solvers.is_shortest_route(open_cells, route, start, end)


@quick
@given(scattered_cells)
def test_loops_and_perfection_agree_with_brute_force(open_cells):
    counts = {len(simple_routes(open_cells, [a], b)) for a in open_cells for b in open_cells}
    assert solvers.has_loop(open_cells) == any(count > 1 for count in counts)
    assert solvers.is_perfect(open_cells) == (counts == {1})


def test_marks_cover_the_route_and_the_route_covers_the_grid():
    grid = [[False, False, True], [True, False, False]]
    picture = draw(
        grid, route=[(0, 0), (1, 0), (1, 1)], marks={"S": [(0, 0)]}, symbols={True: "*", False: "_"}
    )
    assert picture == "S . *\n* . _"


def test_text_rows_and_mappings_draw_alike():
    assert draw("a#\n#b") == draw(["a#", "#b"]) == draw({(0, 0): "a", (1, 1): "b"}, missing="#")


def test_a_value_without_a_symbol_is_a_question_mark():
    assert draw([["\x1b", "ab", ["a"], None, "a"]]) == "? ? ? ? a"


@pytest.mark.parametrize("far", [(10**5000, 0), (0, 10**9), (-1, 0)], ids=["x", "y", "negative"])
def test_a_far_cell_is_mentioned_and_not_drawn(far):
    assert draw(["a"], route=[far]) == "a\n(Some cells lie outside this picture.)"


def test_a_large_grid_is_cut():
    *rows, note = draw(["#" * 500] * 500).splitlines()
    assert rows == [" ".join("#" * pictures.MAX_COLUMNS)] * pictures.MAX_ROWS
    assert "outside" in note


@quick
@given(junk, junk, junk)
def test_junk_draws_within_bounds(grid, route, marked):
    lines = draw(grid, route=route, marks={"!": marked}).splitlines()
    assert len(lines) <= pictures.MAX_ROWS + 1
    assert all(len(line) < 2 * pictures.MAX_COLUMNS and line.isprintable() for line in lines)


@pytest.mark.parametrize("loops", [None, False, True])
@pytest.mark.parametrize("solvable", [None, False, True])
def test_layouts_are_as_ordered(loops, solvable):
    @quick
    @given(layouts(max_side=5, loops=loops, solvable=solvable))
    def check(layout):
        assert max(layout.width, layout.height) <= 5
        rows = layout.rows(wall="#", floor=".", start="S", end="E")
        assert set(find_cells(rows, ".", "S", "E")) == layout.open_cells
        assert find_cells(rows, "S") + find_cells(rows, "E") == [layout.start, layout.end]
        assert loops in (None, solvers.has_loop(layout.open_cells))
        assert solvable in (None, moves_of(layout) is not None)

    check()


@pytest.mark.parametrize("loops", [False, True])
def test_lattice_layouts_are_as_ordered(loops):
    @quick
    @given(lattice_layouts(max_side=4, loops=loops))
    def check(layout):
        rows = layout.rows(wall=True, floor=False)
        assert find_cells([rows[0], rows[-1]], False) == [(1, 0), (layout.width - 2, 1)]
        assert all(row[0] and row[-1] for row in rows)
        assert not any(wall for row in rows[1::2] for wall in row[1::2])
        assert solvers.reachable(layout.open_cells, layout.start) == layout.open_cells
        assert solvers.has_loop(layout.open_cells) == loops

    check()


@quick
@given(layouts())
def test_walling_adds_only_a_border(layout):
    values = {"wall": "#", "floor": ".", "start": "S", "end": "E"}
    edge = ["#"] * (layout.width + 2)
    inner = [["#", *row, "#"] for row in layout.rows(**values)]
    assert layout.walled().rows(**values) == [edge, *inner, edge]


def test_layouts_are_well_spread():
    drawn = set()

    @thorough
    @given(layouts(max_side=5))
    def collect(layout):
        drawn.add(layout)

    def share(feature):
        return sum(map(feature, drawn)) / len(drawn)

    def winds(layout):
        (x, y), (end_x, end_y) = layout.start, layout.end
        return (moves_of(layout) or 0) > abs(x - end_x) + abs(y - end_y)

    def has_a_longer_route(layout):
        routes = simple_routes(layout.open_cells, [layout.start], layout.end)
        return len({len(route) for route in routes}) > 1

    collect()
    assert len(drawn) > 150
    assert 0.1 < share(lambda layout: moves_of(layout) is None) < 0.6
    assert share(lambda layout: layout.width != layout.height) > 0.3
    assert share(winds) > 0.05
    assert share(has_a_longer_route) > 0.05


def test_layouts_shrink_to_a_few_cells():
    smallest = find(layouts(max_side=8), lambda layout: moves_of(layout) is None, settings=quick)
    assert smallest.width * smallest.height <= 4


def test_an_impossible_size_is_refused():
    with pytest.raises(ValueError, match="Use 3 or more"):
        layouts(max_side=2, loops=True, solvable=False)


def test_the_students_part_loads_alone_and_without_the_solvers():
    parent = Path(grader.grid.__file__).parent.parent
    script = (
        f"import sys; sys.path.append({str(parent)!r}); import grid;"
        "print(*sorted(name for name in sys.modules if name.startswith('grid.')))"
    )
    loaded = subprocess.check_output([sys.executable, "-I", "-S", "-c", script], text=True)
    assert loaded.split() == ["grid.pictures", "grid.routes"]
