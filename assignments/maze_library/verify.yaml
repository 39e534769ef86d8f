wrong:
  - name: An index of -1 wraps round the grid
    edits:
      - replace: "if 0 <= row < len(grid) and 0 <= column < len(grid[row])"
        with: "if 0 <= row < len(grid) and -1 <= column < len(grid[row])"
    loses:
      - open_neighbors stays on the grid
      - solve_maze joins any two cells
      - search_frames spreads a wave at a time
      - dead_ends and junctions
      - reachable stops at blocked cells

  - name: Prim's carver uses the random module
    edits:
      - replace: "source = rng.choice(growing)"
        with: "import random; source = random.choice(growing)"
    loses:
      - The seed decides the maze
      - MazeGenerator uses its seed and its algorithm
      - A seed prints the library's maze

  - name: The backtracker stops at its first dead end
    edits:
      - replace: "trail.pop()"
        with: "break"
    loses:
      - Each carver lays out rooms, walls and ends
      - carve_backtracker makes a perfect maze
      - The command starts the game that --mode names

  - name: A seed of 0 counts as none
    edits:
      - replace: "if self.seed is not None:"
        with: "if self.seed:"
      - replace: "[] if seed is None else"
        with: "[] if not seed else"
    loses:
      - MazeGenerator uses its seed and its algorithm
      - save_lines writes the text form
      - The text form reads back

  - name: Searches depth first
    edits:
      - replace: "    for _, _, route in search_frames(grid, start, end):\n        if route:\n            return route\n"
        with: |2
              stack, seen = [[start or find_entrance(grid)]], set()
              while stack:
                  route = stack.pop()
                  if route[-1] == (end or find_exit(grid)):
                      return route
                  seen.add(route[-1])
                  stack += [[*route, c] for c in open_neighbors(grid, *route[-1]) if c not in seen]
    loses:
      - solve_maze finds a shortest way through
      - solve_maze joins any two cells
      - The chaser takes a shortest way

  - name: Searches again when told that there is no route
    edits:
      - replace: "if path is UNSEARCHED else path"
        with: "if path is UNSEARCHED or path is None else path"
    loses:
      - The route through the example
      - maze_stats believes what it is given
      - A short chase

  - name: Braids through the border
    edits:
      - replace: "in beside(end) if is_inner(grid, (x, y)) and grid[y][x]]"
        with: "in beside(end) if grid[y][x]]"
    loses: [braid_maze opens its share of the dead ends]

  - name: The last overlay wins
    edits:
      - replace: "for marker, cells in overlays:"
        with: "for marker, cells in reversed(overlays):"
    loses:
      - A route and a pickup are drawn
      - The first overlay that holds a cell wins
      - A closed door stops the player
      - The options add pickups, the route and the figures

  - name: Swaps x and y in JSON, both ways, and lets its errors through
    edits:
      - replace: '"collectibles": sorted(collectibles)'
        with: '"collectibles": [(y, x) for x, y in collectibles]'
      - replace: "{(x, y) for x, y in saved"
        with: "{(x, y) for y, x in saved"
      - replace: "except json.JSONDecodeError as error:"
        with: "except KeyError as error:"
    loses:
      - save_json writes the JSON form
      - parse_save reads a save from elsewhere
      - test_SaveFileError_is_raised_for_broken_json

  - name: Hides a box behind its own door, and spends the items
    edits:
      - replace: "if doors[door] >= item]"
        with: "if doors[door] > item]"
      - replace: "in_reach - used"
        with: "in_reach - {*doors, *boxes}"
      - replace: "del self._closed[cell]"
        with: "self.carried.remove(self._closed.pop(cell))"
    loses:
      - Quest keeps track of boxes and doors
      - place_quest lays a quest that can be finished

  - name: The chaser forgets the time left over
    edits:
      - replace: "self._next_step += owed * self._interval"
        with: "self._next_step = now + self._interval"
    loses: [The chaser keeps time]

  - name: A saved guide comes back as a list
    edits:
      - replace: "tuple(guide) if guide else None"
        with: "guide"
    loses: [A JSON save carries a quest]

  - name: write_save forgets the quest
    edits:
      - replace: "save_json(grid, collectibles, seed, quest)"
        with: "save_json(grid, collectibles, seed)"
    loses: ["A file carries a quest, and other saves have none"]

  - name: The player walks off the top, and the caller's pickups are used up
    edits:
      - replace: "cell in open_neighbors(self._grid, x, y)"
        with: "(cell[1] < 0 or not self._grid[cell[1]][cell[0]])"
      - replace: "self._pickups = set(collectibles)"
        with: "self._pickups = collectibles"
    loses:
      - A plain game keeps to the open cells and picks up
      - The chaser follows the player and can catch them
      - A closed door stops the player

  - name: Doors don't stop the player, and the chaser never catches them
    edits:
      - replace: "return self._quest.unlock(cell)"
        with: "return self._quest.unlock(cell) or True"
      - replace: "return self._chaser.catches(self._player)"
        with: "return False"
    loses: [The chaser follows the player and can catch them, A closed door stops the player]

  - name: The command ignores --algorithm and plays every mode as plain
    edits:
      - replace: "options.seed, options.algorithm)"
        with: "options.seed)"
      - replace: "game_mode(options.mode)"
        with: "game_mode('plain')"
    loses: [A seed prints the library's maze, The command starts the game that --mode names]

dismissed:
  - mutant: "py_maze.carving.MazeGenerator.generate: self.seed is not None -> True"
    reason: Seeding with None gives new mazes too.
  - mutant: "py_maze.carving._divide: len(columns) == len(rows) == 1 -> len(columns) == len(rows) <= 1"
    reason: A part has at least one column and row, and here just one of each.
  - mutant: "py_maze.carving._divide: rows[0] -> rows[-1]"
    reason: A part has at least one column and row, and here just one of each.
  - mutant: "py_maze.carving._divide: columns[0] -> columns[-1]"
    reason: A part has at least one column and row, and here just one of each.
  - mutant: "py_maze.carving._divide: len(columns) > len(rows) -> len(columns) >= len(rows)"
    reason: A part has at least one column and row, and here just one of each.
  - mutant: "py_maze.changing.braid_maze: len(open_neighbors(grid, *end)) == 1 -> len(open_neighbors(grid, *end)) <= 1"
    reason: A dead end never loses its neighbour.
  - mutant: "py_maze.chase.chase_setting: math.isnan(number) -> False"
    reason: With their arguments in this order, min and max give low for nan too.
  - mutant: "py_maze.chase.Chaser.advance: (now - self._next_step) / self._interval -> (now - self._next_step) // self._interval"
    reason: The quotient is rounded down either way.
  - mutant: "py_maze.drawing.solution_overlay: set(path) -> path"
    reason: An overlay's cells may be any collection.
  - mutant: "py_maze.drawing.collectible_overlay: set(collectibles) -> collectibles"
    reason: An overlay's cells may be any collection.
  - mutant: "py_maze.grid.has_ends: grid[0] -> grid[-1]"
    reason: A maze has at least three rows, and any serves as the measure.
  - mutant: "py_maze.quest.Quest.__init__: dict(doors) -> doors"
    reason: Nothing changes `doors`.
  - mutant: "py_maze.quest.Quest.closed_doors: list(self._closed) -> self._closed"
    reason: A dict lists its keys.
  - mutant: "py_maze.quest.place_quest: stages + 1 -> stages + 2"
    reason: It lays another quest that keeps the rules.
  - mutant: "py_maze.quest.place_quest: route[0] -> route[1]"
    reason: It lays another quest that keeps the rules.
  - mutant: "py_maze.quest.place_quest: route[0] -> route[-1]"
    reason: It lays another quest that keeps the rules.
  - mutant: "py_maze.quest.place_quest: route[0] -> route[1] (no. 2)"
    reason: It lays another quest that keeps the rules.
  - mutant: "py_maze.quest.place_quest: sorted(in_reach - used) -> list(in_reach - used)"
    reason: It lays another quest that keeps the rules.
  - mutant: "py_maze.quest.place_quest: route[0] -> route[1] (no. 3)"
    reason: It lays another quest that keeps the rules.
  - mutant: "py_maze.quest.place_quest: route[0] -> route[-1] (no. 3)"
    reason: It lays another quest that keeps the rules.
  - mutant: "py_maze.saving.save_json: sorted(collectibles) -> list(collectibles)"
    reason: The order of the pickups is free.
  - mutant: "py_maze.saving.parse_save: grid[0] -> grid[1]"
    reason: A maze has at least three rows, and any serves as the measure.
  - mutant: "py_maze.saving.parse_save: grid[0] -> grid[-1]"
    reason: A maze has at least three rows, and any serves as the measure.
  - mutant: "py_maze.saving: 'text' -> 'textX'"
    reason: Nothing reads this text.
  - mutant: "py_maze.solving.Unsearched: UNSEARCHED = 'unsearched' -> UNSEARCHED = 'unsearchedX'"
    reason: Nothing reads this text.
  - mutant: "py_maze.playing._ChaseGame.__init__: self._now = 0.0 -> self._now = 1.0"
    reason: Only the time between two turns counts.
  - mutant: "py_maze.playing._ChaseGame.__init__: self._now = 0.0 -> self._now = -1.0"
    reason: Only the time between two turns counts.
  - mutant: "py_maze.playing: 50 -> 51"
    reason: The handout leaves this default to the student.
  - mutant: "py_maze.playing: 50 -> 49"
    reason: The handout leaves this default to the student.
  - mutant: "py_maze.playing: 1 -> 2"
    reason: The handout leaves this default to the student.
  - mutant: "py_maze.playing: 1 -> 0"
    reason: The handout leaves this default to the student.
  - mutant: "py_maze.playing: 3 -> 4"
    reason: The handout leaves this default to the student.
  - mutant: "py_maze.playing: 3 -> 2"
    reason: The handout leaves this default to the student.
  - mutant: "py_maze.playing._read_line: input('w, a, s, d or q: ') -> input('w, a, s, d or q: X')"
    reason: These words are the student's own.
  - mutant: "py_maze.__main__.main: print('The end:', game_mode(options.mode)(grid, pickups).play()) -> print('The end:X', game_mode(options.mode)(grid, pickups).play())"
    reason: These words are the student's own.
