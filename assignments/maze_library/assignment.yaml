title: A maze library
submit: [py_maze/]
provided: [play.py]
requires:
  - walled_grid(width, height)
  - open_ends(grid)
  - has_ends(grid)
  - find_entrance(grid)
  - find_exit(grid)
  - open_cells(grid)
  - open_neighbors(grid, x, y)
  - carve_backtracker(width, height, rng)
  - carve_prim(width, height, rng)
  - carve_division(width, height, rng)
  - ALGORITHMS
  - carver(name)
  - MazeGenerator(width, height, seed, algorithm)
  - MazeGenerator.generate()
  - solve_maze(grid, start, end)
  - search_frames(grid, start, end)
  - solution_runs(path)
  - maze_progress(grid, cell, path)
  - UNSEARCHED
  - dead_ends(grid)
  - junctions(grid)
  - longest_corridor(grid)
  - solution_share(path, open_count)
  - difficulty_score(open_count, junctions_count, path)
  - maze_stats(grid, path, dead_ends_before)
  - braid_maze(grid, share, rng)
  - place_collectibles(grid, count, rng)
  - maze_lines(grid, overlays)
  - solution_overlay(path)
  - collectible_overlay(collectibles)
  - save_lines(grid, collectibles, seed)
  - save_json(grid, collectibles, seed)
  - parse_save(text)
  - write_save(path, grid, collectibles, seed)
  - read_save(path)
  - SaveFileError
  - reachable(grid, start, blocked)
  - place_quest(grid, stages, rng)
  - Quest(boxes, doors, guide)
  - Quest.open_box(cell)
  - Quest.unlock(cell)
  - Quest.closed_doors()
  - Quest.stage()
  - Quest.target()
  - Quest.finished()
  - CHASE_SPEEDS
  - MAX_CHASE_CATCH_UP
  - chase_setting(number, low, high)
  - Chaser(cell, point, speed)
  - Chaser.chasing(now, grid, cell, path)
  - Chaser.advance(now, grid, target)
  - Chaser.catches(cell)
  - plain_game(grid, collectibles)
  - chase_game(grid, collectibles, chase_point, chase_speed)
  - quest_game(grid, collectibles, content, quest_stages)
  - MODES
  - game_mode(name)
pictures:
  grid: draw_grid(grid)
  save: draw_grid(save[0], {"$":save[1]})
marked_by_staff:
  - name: Each carver follows its algorithm, and the package is easy to read
    points: 10

checks:
  - part: 1. The grid
    visibility: visible
    checks:
      - name: A walled grid and its ends
        points: 3
        examples: |
          >>> grid = walled_grid(2, 1)
          >>> grid == grid_of("*****", "*****", "*****")
          True
          >>> open_ends(grid) is grid
          True
          >>> grid
          [[True, False, True, True, True], [True, True, True, True, True], [True, True, True, False, True]]
          >>> find_entrance(grid), find_exit(grid), find_exit(example())
          ((1, 0), (3, 2), (11, 12))
          >>> has_ends(grid), has_ends(grid_of("***")), has_ends(grid_of("**", "**", "**")), has_ends([])
          (True, True, False, False)
        hint: Each row must be a list of its own.

      - name: open_cells lists them in reading order
        points: 1
        given: {grid: grids()}
        cases: 30
        call: list(open_cells(grid))
        unchanged: true

      - name: open_neighbors stays on the grid
        points: 2
        given: {grid: grids(4), cell: cells_in(grid)}
        cases: 60
        call: sorted(open_neighbors(grid, *cell))
        unchanged: true
        hint: An index of -1 is no error in Python. It reads the far side of the grid.

  - part: 2. Carving
    checks:
      - name: The algorithms have names
        points: 2
        visibility: visible
        examples: |
          >>> ALGORITHMS == dict(backtracker=carve_backtracker, prim=carve_prim, division=carve_division)
          True
          >>> carver("prim") is carve_prim
          True
          >>> carver("kruskal")
          Traceback (most recent call last):
          ValueError
          >>> MazeGenerator(5, 4, 7, "kruskal").generate()
          Traceback (most recent call last):
          ValueError

      - name: Each carver lays out rooms, walls and ends
        points: 2
        visibility: visible
        given: {name: sampled_from(NAMES), width: &side "integers(2, 8)", height: *side}
        cases: 30
        call: carver(name)(width, height, Random(1))
        holds: is_carved(result, width, height)
        picture: draw_grid(result)

      - &perfect
        name: carve_backtracker makes a perfect maze
        points: 3
        given: {width: *side, height: *side, seed: &seed "sampled_from(range(100))"}
        cases: 30
        call: carve_backtracker(width, height, Random(seed))
        holds: is_perfect(result, width, height)
        picture: draw_grid(result)

      - <<: *perfect
        name: carve_prim makes a perfect maze
        call: carve_prim(width, height, Random(seed))

      - <<: *perfect
        name: carve_division makes a perfect maze
        call: carve_division(width, height, Random(seed))

      - name: The seed decides the maze
        points: 1
        visibility: visible
        given: {name: sampled_from(NAMES)}
        call: |
          [carver(name)(5, 4, rng) for rng in two_rounds()]
        holds: follows_seeds(result)

      - name: MazeGenerator uses its seed and its algorithm
        points: 2
        examples: |
          >>> generator = MazeGenerator(5, 4, 0, "prim")
          >>> generator.seed
          0
          >>> generator.generate() == carve_prim(5, 4, Random(0))
          True
          >>> generator.generate() == carve_prim(5, 4, Random(0))
          True
          >>> twin = MazeGenerator(5, 4, 0, "prim")
          >>> grid = twin.generate()
          >>> twin.random.random() == generator.random.random()
          True
          >>> MazeGenerator(4, 6, 7).generate() == carve_backtracker(4, 6, Random(7))
          True
          >>> unseeded = MazeGenerator(8, 8)
          >>> unseeded.seed is None
          True
          >>> len({str(unseeded.generate()) for _ in range(10)}) > 1
          True
        hint: 0 is a seed too, and with a seed every generate() gives the same maze.

  - part: 3. Solving
    checks:
      - name: The route through the example
        points: 2
        visibility: visible
        examples: |
          >>> path = solve_maze(example())
          >>> path[0], path[-1], len(path)
          ((1, 0), (11, 12), 35)
          >>> solution_runs(path)
          [3, 2, 2, 2, 2, 2, 2, 2, 2, 8, 2, 2, 3]
          >>> solution_runs([(1, 0)]), solution_runs(None)
          ([], [])
          >>> maze_progress(example(), (2, 11)), maze_progress(example(), (11, 1))
          (0.5882352941176471, None)
          >>> maze_progress(example(), (11, 12), UNSEARCHED), maze_progress(example(), (11, 12), None)
          (1.0, None)
          >>> list(search_frames(grid_of("* *", "* *")))
          [({(1, 0)}, {(1, 0)}, None), ({(1, 0), (1, 1)}, set(), [(1, 0), (1, 1)])]

      - name: solve_maze finds a shortest way through
        points: 4
        visibility: visible
        given: {grid: "plain_mazes() | mazes(3, 6, loops=True)"}
        cases: 60
        call: solve_maze(grid)
        holds: is_as_short(grid, result, expected)
        unchanged: true
        picture: draw_marked(grid, result)
        hint: With loops, the first route that a depth-first search finds may not be a shortest.

      - name: solve_maze joins any two cells
        points: 4
        given: &journey {grid: grids(), start: cells_in(grid), end: cells_in(grid)}
        cases: 100
        call: solve_maze(grid, start, end)
        holds: is_as_short(grid, result, expected)
        unchanged: true
        picture: draw_marked(grid, result)

      - name: search_frames spreads a wave at a time
        points: 3
        given: *journey
        cases: 60
        call: list(search_frames(grid, start, end))
        holds: are_frames(grid, result, expected)
        hint: If an early frame shows later cells, give each frame its own copy of the sets.

      - name: solution_runs splits the steps at each turn
        points: 1
        given: {path: routes()}
        cases: 30
        call: solution_runs(path)
        unchanged: true

      - name: maze_progress measures along the path that it is given
        points: 1
        given: {grid: mazes(), cell: cells_in(grid), path: routes_through(grid)}
        cases: 50
        call: maze_progress(grid, cell, path)

  - part: 4. Measuring
    checks:
      - name: The figures of the example
        points: 2
        visibility: visible
        examples: |
          >>> maze_stats(example())
          {'cells': 169, 'open': 73, 'dead_ends': 3, 'junctions': 3, 'longest_corridor': 9, 'solution': 34,
           'solution_share': 0.4794520547945205, 'difficulty': 36, 'dead_ends_opened': None}
          >>> solution_share([(1, 0), (1, 1)], 8), solution_share(None, 8), difficulty_score(8, 1, None)
          (0.25, None, None)

      - name: dead_ends and junctions
        points: 3
        visibility: visible
        given: {grid: grids() | mazes(max_side=3)}
        cases: 60
        also: [{grid: "[[True] * 3, [True, False, True], [True] * 3]"}]
        call: dict(dead_ends=list(dead_ends(grid)), junctions=list(junctions(grid)))
        unchanged: true
        hint: A cell on the border can be a junction, but never a dead end.

      - name: longest_corridor looks across and down
        points: 2
        given: {grid: grids()}
        cases: 60
        also: [{grid: "[[True]]"}]
        call: longest_corridor(grid)

      - name: difficulty_score follows the formula
        points: 2
        given:
          path: routes()
          open_count: sampled_from(range(len(path), 3 * len(path)))
          count: sampled_from(range(open_count // 3)).filter(lambda n:rounds_clearly(open_count, n, path))
        cases: 40
        call: difficulty_score(open_count, count, path)

      - name: maze_stats searches when it has no path
        points: 1
        given:
          grid: plain_mazes().filter(lambda grid:measures_clearly(grid, route_of(grid)))
        cases: 30
        call: maze_stats(grid)
        unchanged: true

      - name: maze_stats believes what it is given
        points: 1
        given:
          grid: mazes()
          path: none() | routes_through(grid).filter(lambda path:measures_clearly(grid, path))
          before: counts_before(grid)
        cases: 30
        call: maze_stats(grid, path, before)
        hint: A path of None means that there is no route, and 0 is a count like any other.

  - part: 5. Changing
    checks:
      - name: braid_maze opens its share of the dead ends
        points: 4
        given:
          grid: mazes(2, 6, loops=False) | combs()
          share: sampled_from([0, 0.25, 0.4, 0.7, 1, 1, 1])
          seed: *seed
        cases: 100
        call: braid_maze(grid, share, Random(seed))
        in_place: [grid]
        holds: is_braided(grid, after.grid, share)
        picture: draw_braided(grid, after)

      - name: place_collectibles uses open cells off both ends
        points: 3
        visibility: visible
        given: {grid: mazes(max_side=3), count: "sampled_from([0, 1, 2, 5, 50])", seed: *seed}
        cases: 40
        call: place_collectibles(grid, count, Random(seed))
        holds: are_pickups(grid, result, count)
        unchanged: true
        picture: draw_marked(grid, result, "$")

      - name: The seed decides the changes
        points: 1
        visibility: visible
        examples: |
          >>> grid = example()
          >>> braid_maze(grid, 1, Random(0)) is grid
          True
          >>> braids = [str(braid_maze(example(), 0.7, rng)) for rng in two_rounds()]
          >>> braids[:10] == braids[10:], len(set(braids)) > 1
          (True, True)
          >>> pickups = [frozenset(place_collectibles(example(), 3, rng)) for rng in two_rounds()]
          >>> pickups[:10] == pickups[10:], len(set(pickups)) > 1
          (True, True)
        hint: Make every choice with rng. two_rounds() gives Random(0) to Random(9), twice.

  - part: 6. Drawing
    checks:
      - name: A route and a pickup are drawn
        points: 2
        visibility: visible
        examples: |
          >>> grid, path = grid_of("* *", "* *", "* *"), [(1, 0), (1, 1), (1, 2)]
          >>> maze_lines(grid)
          ['* *', '* *', '* *']
          >>> maze_lines(grid, collectible_overlay({(1, 1)}) + solution_overlay(path))
          ['*.*', '*$*', '*.*']
          >>> solution_overlay(None), collectible_overlay(set())
          ([], [])

      - name: The first overlay that holds a cell wins
        points: 2
        given: {grid: grids(3), overlays: overlays_on(grid)}
        cases: 50
        call: maze_lines(grid, overlays)
        unchanged: true

  - part: 7. Saving
    checks:
      - name: save_lines writes the text form
        points: 2
        visibility: visible
        given: &save {save: saves()}
        cases: 30
        call: save_lines(*save)
        unchanged: true
        hint: 0 is a seed too.

      - name: save_json writes the JSON form
        points: 1
        visibility: visible
        given: *save
        cases: 30
        call: save_json(*save)
        holds: is_same_json(result, expected)

      - name: The text form reads back
        points: 1
        visibility: visible
        given: *save
        cases: 30
        roundtrip: [saved_as_text, parse_save]

      - name: The JSON form reads back
        points: 1
        visibility: visible
        given: *save
        cases: 30
        roundtrip: [saved_as_json, parse_save]

      - name: parse_save reads a save from elsewhere
        points: 3
        given: {text: saves().flatmap(texts_of)}
        cases: 60
        call: parse_save(text)

      - name: Files and errors
        points: 5
        pytest: test_saving.py

  - part: 8. The quest
    checks:
      - name: reachable stops at blocked cells
        points: 2
        visibility: visible
        given: {grid: grids(4), start: cells_in(grid), blocked: pickups_in(grid)}
        cases: 50
        call: reachable(grid, start, blocked)
        unchanged: true

      - name: A quest of one door
        points: 1
        visibility: visible
        examples: |
          >>> boxes, doors = {(3, 1): 1}, {(1, 3): 1}
          >>> quest = Quest(boxes, doors, (1, 1))
          >>> quest.boxes, quest.doors, quest.guide
          ({(3, 1): 1}, {(1, 3): 1}, (1, 1))
          >>> quest.unlock((1, 3)), quest.target()
          (False, (3, 1))
          >>> quest.open_box((3, 1)), quest.target()
          (1, (1, 3))
          >>> quest.unlock((1, 3)), quest.finished()
          (True, True)
          >>> boxes, doors
          ({(3, 1): 1}, {(1, 3): 1})
          >>> reachable(grid_of("* *", "***", "* *"), (1, 0))
          {(1, 0)}
          >>> place_quest(grid_of("* *", "***", "* *"), 1, Random(0)) is None
          True
          >>> boxes = [str(sorted(place_quest(example(), 3, rng).boxes.items())) for rng in two_rounds()]
          >>> boxes[:10] == boxes[10:], len(set(boxes)) > 1
          (True, True)

      - name: Quest keeps track of boxes and doors
        points: 3
        object: Quest(boxes, doors, None)
        steps: [it.open_box(cell), it.unlock(cell)]
        observe: [it.carried, sorted(it.closed_doors()), it.stage(), it.target(), it.finished()]
        given: {boxes: quest_boxes(), doors: doors_for(boxes), cell: quest_cells()}

      - name: place_quest lays a quest that can be finished
        points: 3
        given: {stages: "sampled_from([1, 2, 3, 4])", grid: quest_mazes(stages), seed: *seed}
        cases: 50
        call: place_quest(grid, stages, Random(seed))
        fields: &quest {Quest: [boxes, doors, guide]}
        holds: is_quest(grid, stages, result)
        unchanged: true
        picture: draw_quest(grid, result)

      - name: A JSON save carries a quest
        points: 1
        given: {grid: &small "mazes(2, 3, loops=False)", parts: quests_in(grid)}
        cases: 30
        call: parse_save(save_json(grid, quest=Quest(*parts))).quest
        fields: *quest
        hint: JSON has no tuples, and its keys are strings. Turn each cell back into a tuple.

      - name: A file carries a quest, and other saves have none
        points: 1
        visibility: visible
        examples: |
          >>> grid, quest = grid_of("* *", "* *", "* *"), Quest({(1, 0): 1}, {(1, 1): 1}, None)
          >>> write_save("quest.json", grid, {(1, 1)}, 7, form="json", quest=quest)
          >>> saved = read_save("quest.json")
          >>> tuple(saved) == (grid, {(1, 1)}, 7)
          True
          >>> saved.quest.doors, saved.quest.target()
          ({(1, 1): 1}, (1, 0))
          >>> parse_save(save_json(grid)).quest, parse_save("* *\n* *\n* *").quest
          (None, None)

  - part: 9. The chase
    checks:
      - name: chase_setting rounds and clamps
        points: 1
        visibility: visible
        examples: |
          >>> [chase_setting(number, 20, 90) for number in [55, 54.6, 55.4, 19, -3, 90.7, 1000]]
          [55, 55, 55, 20, 20, 90, 90]
          >>> [chase_setting(float(text), 1, 5) for text in ["inf", "-inf", "nan"]]
          [5, 1, 1]

      - name: A short chase
        points: 2
        visibility: visible
        examples: |
          >>> list(CHASE_SPEEDS), MAX_CHASE_CATCH_UP
          ([1, 2, 3, 4, 5, 6], 2)
          >>> grid, chaser = example(), Chaser((1, 0), 50, 1)
          >>> chaser.chasing(9, grid, (1, 3)), chaser.advance(9, grid, (1, 3)), chaser.catches((1, 0))
          (False, 0, False)
          >>> chaser.chasing(10, grid, (1, 9), None), chaser.chasing(10, grid, (1, 9))
          (False, True)
          >>> chaser.advance(10.25, grid, (1, 9)), chaser.advance(10.5, grid, (1, 9))
          (0, 1)
          >>> chaser.advance(60, grid, (1, 9)), chaser.catches((1, 3))
          (2, True)
          >>> grid[4][3] = True
          >>> chaser.advance(61, grid, (1, 9)), chaser.catches((1, 3))
          (0, True)
          >>> corridor = grid_of(*["* *"] * 201)
          >>> [Chaser((1, 0), 50, 0).chasing(0, corridor, (1, y)) for y in [99, 100]]
          [False, True]
          >>> [Chaser((1, 0), 0, -1).chasing(0, corridor, (1, y)) for y in [39, 41]]
          [False, True]
          >>> [Chaser((1, 0), 100, 9.2).chasing(0, corridor, (1, y)) for y in [179, 181]]
          [False, True]
          >>> slowest = Chaser((1, 0), 50, -1)
          >>> slowest.chasing(0, corridor, (1, 200)), slowest.advance(1.5, corridor, (1, 200))
          (True, 1)

      - name: The chaser keeps time
        points: 3
        given:
          grid: mazes(2, 4, loops=False)
          point: points_for(grid)
          speed: sampled_from(range(6))
          moves: timed_moves(grid, speed)
        cases: 80
        call: play_chase(Chaser, grid, point, speed, moves)
        holds: same_answers(result, expected)
        hint: Time that is left over counts towards the next step, unless steps were dropped.

      - name: The chaser takes a shortest way
        points: 2
        given: {grid: "mazes(2, 4, loops=True)", start: cells_in(grid), target: cells_in(grid)}
        cases: 30
        call: pursue(Chaser, grid, start, target)
        holds: is_pursuit(grid, result, start, target)
        picture: draw_pursuit(grid, result, start, target)

  - part: 10. Playing
    checks:
      - name: The modes have names
        points: 1
        visibility: visible
        examples: |
          >>> MODES == dict(plain=plain_game, chase=chase_game, quest=quest_game)
          True
          >>> game_mode("chase") is chase_game
          True
          >>> game_mode("race")
          Traceback (most recent call last):
          ValueError

      - name: A plain game keeps to the open cells and picks up
        points: 3
        visibility: visible
        given: {grid: "mazes(2, 3)", pickups: pickups_off_ends(grid), lines: typed_lines(grid)}
        cases: 40
        call: played(plain_game(grid, pickups), lines)
        holds: &alike plays_alike(result, expected, grid, lines)
        unchanged: true

      - name: The chaser follows the player and can catch them
        points: 3
        given:
          grid: *small
          pickups: pickups_off_ends(grid)
          point: points_for(grid)
          speed: sampled_from([0, 1, 3, 3]) # whose intervals are exact as floats
          lines: typed_lines(grid)
        cases: 60
        call: played(chase_game(grid, pickups, point, speed), lines)
        holds: *alike
        hint: Every line takes a quarter of a second, even one that doesn't move the player.

      - name: A closed door stops the player
        points: 2
        given:
          grid: *small
          pickups: pickups_off_ends(grid)
          parts: quests_in(grid)
          lines: typed_lines(grid, parts[0]) | typed_lines(grid)
        cases: 60
        call: played(quest_game(grid, pickups, Quest(*parts)), lines)
        holds: *alike

      - name: quest_game lays a quest if it is given none
        points: 1
        given: {stages: "sampled_from([1, 2, 4])", grid: quest_mazes(stages)}
        cases: 10
        call: played(quest_game(grid, set(), None, stages), [])
        holds: shows_doors(result, grid, stages)

  - part: 11. The command line
    timeout: 20
    checks:
      - name: A seed prints the library's maze
        points: 2
        visibility: visible
        given: {options: 'command_options("-d", "--algorithm")'}
        cases: 10
        also:
          - options: '{"--seed": 0}'
          - options: '{"--seed": 7, "-d": "medium", "--algorithm": "prim"}'
          - options: '{"--seed": 7, "-d": "hard", "--algorithm": "division"}'
        call: beside_library(options)
        holds: prints_library_maze(result, options)

      - name: The options add pickups, the route and the figures
        points: 3
        given: {options: 'command_options("--collectibles", "--solve", "--stats")'}
        cases: 10
        also:
          - options: '{"--seed": 7, "--collectibles": 40, "--solve": True, "--stats": True}'
          - options: '{"--seed": 7, "-d": "easy", "--collectibles": 3, "--mode": "plain"}'
        call: beside_library(options)
        holds: prints_library_maze(result, options)

      - name: No seed gives a new maze, and an unknown name is refused
        points: 1
        visibility: visible
        examples: |
          >>> len({command("-d hard")["printed"] for _ in range(3)}) > 1
          True
          >>> [command(words)["failed"] for words in ["", "-d x", "--algorithm x", "--mode x"]]
          [False, True, True, True]

      - name: The command starts the game that --mode names
        points: 2
        program: play.py
        given: {mode: "sampled_from(['plain', 'chase', 'quest'])"}
        args: |
          ["--seed", 7, "--mode", mode]
        player: walks_out(program, mode)
        holds: status == 0
