"""Builds layouts from your rooms, and reports what your classes say about them.

A plan is a list of rows, with a letter for each room and "#" for rock.
"""

from itertools import islice

from dungeon import Cell, DungeonLayout

from grader import show

_ENOUGH = 50  # more than any right answer holds, and the end of an endless one


def listed(room_class, list_class, plan, cell):
    layout = _build(DungeonLayout, room_class, plan)
    show(f"borders = BorderList(layout, {cell})")
    return _read(list_class(layout, cell))


def mapped(room_class, map_class, plan):
    """The borders of each cell in a room."""
    layout = _build(DungeonLayout, room_class, plan)
    show("border_map = BorderMap(layout)")
    border_map, seen = map_class(layout), {}
    for cell in _cells_in_rooms(plan):
        show(f"border_map[{cell}]")
        seen[cell.xy] = _read(border_map[cell])
    return seen


def uses_of_layout(room_class, map_class, plan, cell):
    """The layout's attributes that a second look-up of the cell uses."""
    used = set()

    class WatchedLayout(DungeonLayout):
        def __getattribute__(self, name):
            used.add(name)
            return super().__getattribute__(name)

    layout = _build(WatchedLayout, room_class, plan)
    show("border_map = BorderMap(layout)")
    border_map = map_class(layout)
    for _ in range(2):
        used.clear()
        show(f"list(border_map[{cell}])")
        _read(border_map[cell])
    return sorted(name for name in used if not name.startswith("_"))


def _build(layout_class, room_class, plan):
    show(f"layout = DungeonLayout({len(plan[0])}, {len(plan)})")
    layout, rooms = layout_class(len(plan[0]), len(plan)), {}
    for cell in _cells_in_rooms(plan):
        rooms.setdefault(plan[cell.y][cell.x], []).append(cell)
    for letter, cells in sorted(rooms.items()):
        show(f"layout.add_room(Room({cells}))  # {letter}")
        layout.add_room(room_class(cells))
    return layout


def _cells_in_rooms(plan):
    return [Cell(x, y) for y, row in enumerate(plan) for x, mark in enumerate(row) if mark != "#"]


def _read(borders):
    """The length, and the (side, border) pairs of two loops."""
    loops = [[(item.side, item.border) for item in islice(borders, _ENOUGH)] for _ in range(2)]
    return len(borders), loops
