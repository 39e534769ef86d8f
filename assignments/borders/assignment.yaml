title: Borders
submit: [borders.py, test_borders.py]
provided: [dungeon.py]
requires:
  - Room(cells)
  - Room.__iter__()
  - Room.border_type(neighbor_room)
  - Border(side, border)
  - BorderList(layout, cell)
  - BorderList.__len__()
  - BorderList.__iter__()
  - BorderMap(layout)
  - BorderMap.__getitem__(cell)
pictures:
  plan: draw_plan(plan)

checks:
  - part: 1. Your tests
    points: 25
    checks:
      - name: Your tests catch faulty borders
        points: 25
        student_tests: test_borders.py
        hint: Cells and borders come in any order. Try every side, the map's edge, and two rooms.
        faults:
          - name: Rock is taken for another room
            replace: return "wall"
            with: return "partition"
          - name: Another room is taken for the same one
            replace: if neighbor_room is self else
            with: if isinstance(neighbor_room, Room) else
          - name: A side at the edge of the map has no border
            replace: in _SIDES
            with: in [side for side in _SIDES if layout.at_offset(cell.xy, side)]
          - name: Each border is put on the opposite side
            replace: Border(side,
            with: Border((-side[0], -side[1]),
          - name: The map covers only the first room
            replace: for room in layout.rooms
            with: for room in layout.rooms[:1]

  - part: 2. Rooms
    points: 20
    visibility: visible
    checks:
      - name: border_type names the three kinds of border
        points: 12
        examples: |
          >>> hall = Room([Cell(0, 0), Cell(1, 0)])
          >>> cellar = Room([Cell(0, 1)])
          >>> hall.border_type(None)
          'wall'
          >>> hall.border_type(hall)
          'open'
          >>> hall.border_type(cellar)
          'partition'
          >>> cellar.border_type(Room([Cell(5, 5)]))
          'partition'

      - name: A room gives its cells
        points: 8
        gate: true
        given:
          cells: cell_lists()
        cases: 30
        object: Room(cells)
        steps: ["[cell for cell in it]"]
        holds: gives_each_cell(result, cells)
        hint: __iter__ returns a new iterator each time, such as iter(a_list).

  - part: 3. The borders of a cell
    points: 30
    checks:
      - name: The handout's example
        points: 6
        visibility: visible
        examples: |
          >>> border = Border((1, 0), "wall")
          >>> border.side, border.border
          ((1, 0), 'wall')
          >>> layout = DungeonLayout(3, 2)
          >>> layout.add_room(Room([Cell(0, 0), Cell(1, 0)]))
          >>> layout.add_room(Room([Cell(0, 1)]))
          >>> borders = BorderList(layout, Cell(0, 0))
          >>> len(borders)
          4
          >>> {border.side: border.border for border in borders}
          {(0, -1): 'wall', (1, 0): 'open', (0, 1): 'partition', (-1, 0): 'wall'}

      - name: BorderList has the right border on each side
        points: 16
        visibility: visible
        given:
          plan: plans()
          cell: room_cells(plan)
        cases: 150
        call: listed(Room, BorderList, plan, cell)
        holds: same_borders(result, expected, cell.xy)

      - name: Edge cases
        points: 8
        pytest: test_edges.py

  - part: 4. The borders of a dungeon
    points: 25
    checks:
      - name: BorderMap covers a small dungeon
        points: 3
        visibility: visible
        given:
          plan: plans(max_side=2)
        cases: 30
        call: mapped(Room, BorderMap, plan)
        holds: same_map(result, expected)

      - name: BorderMap covers every dungeon
        given:
          plan: plans(max_side=5)
        cases: 80
        also:
          - plan: list("#")
        call: mapped(Room, BorderMap, plan)
        holds:
          - name: Every cell has its borders
            points: 9
            holds: same_map(result, expected)
          - name: Neighbours agree
            points: 4
            holds: neighbours_agree(result)

      - name: Two maps keep their own borders
        points: 2
        examples: |
          >>> joined, parted = DungeonLayout(2, 1), DungeonLayout(2, 1)
          >>> joined.add_room(Room([Cell(0, 0), Cell(1, 0)]))
          >>> parted.add_room(Room([Cell(0, 0)]))
          >>> first, second = BorderMap(joined), BorderMap(parted)
          >>> [sorted(b.border for b in each[Cell(0, 0)]) for each in [first, second]]
          [['open', 'wall', 'wall', 'wall'], ['wall', 'wall', 'wall', 'wall']]
        hint: A dict in the body of the class is shared by every map. Make it in __init__.

      - name: BorderMap computes the borders once
        points: 7
        given:
          plan: plans()
          cell: room_cells(plan)
        cases: 20
        call: uses_of_layout(Room, BorderMap, plan, cell)
        holds: left_alone(result)
