title: Spampede
submit: [SpamMaze.py, Spampede.py, MY_GAME.md]
provided: [spam_board.py, pretend_tk.py]
requires: # Not Spampede: only `play` imports it, once pretend_tk stands in for tkinter.
  - Maze(filename)
  - Maze.loadMazeFromFile(filename)
  - Maze.__repr__()
  - Maze.findMazeCell(char)
  - Maze.clearFlags()
  - Maze.multiBFS(start, destination)
  - SpamMaze()
  - SpamMaze.addSpam()
  - SpamMaze.removeSpam()
  - SpamMaze.advancePede(direction)
  - SpamMaze.reversePede()
pictures:
  rows: draw_board(rows)
marked_by_staff:
  - {name: "Your README, MY_GAME.md", points: 5}
  - {name: Extras, points: 25, bonus: true}

checks:
  - part: 1. The maze
    points: 20
    checks:
      - name: A maze starts as the default board
        points: 2
        visibility: visible
        examples: |
          >>> maze = Maze()
          >>> maze.rows, maze.columns, maze.maze[1][2].contents
          (12, 23, 'S')
          >>> repr(maze).splitlines()[1]
          '*PS                   *'
          >>> maze.findMazeCell("S")
          MazeCell(1, 2, 'S')

      - name: A maze is loaded from a file
        points: 2
        visibility: visible
        given:
          rows: boards(max_side=4)
          ending: sampled_from(["\n", ""])
          reuse: booleans()
        cases: 30
        call: loaded(Maze, rows, ending, reuse)
        holds: holds_board(result, rows)

      - name: A board survives saving and loading
        points: 2
        given:
          rows: boards()
        cases: 30
        call: saved_and_loaded(Maze, rows)
        holds: reads_back(rows, result)

      - name: findMazeCell finds a character
        points: 1
        given:
          rows: boards(max_side=4)
          char: sampled_from("SDP* ")
        cases: 40
        call: found(Maze, rows, char)
        holds: finds(rows, char, result)

      - name: clearFlags resets every cell
        points: 1
        given:
          rows: boards(max_side=4)
        cases: 10
        call: flagged_after_clearing(Maze, rows)
        holds: none_flagged(result)

      - name: The handout's search
        points: 2
        visibility: visible
        given:
          rows: just(["*******", "*D*   *", "* PS* *", "*    D*", "*******"])
        call: searched(Maze, rows, "D")
        holds: steps_to(result, (3, 3))

      - name: multiBFS finds the nearest destination
        given:
          rows: boards()
          goal: sampled_from("DDD ")
        cases: 120
        call: searched(Maze, rows, goal)
        holds:
          - gives_neighbour(rows, result)
          - name: The cell begins a shortest way
            points: 4
            holds: begins_shortest_way(rows, goal, result["step"])
          - name: With no way, it is an empty neighbour
            points: 2
            holds: falls_back(rows, goal, result["step"])
          - name: The contents stay as they were
            points: 1
            holds: keeps_contents(rows, result["board"])
          - name: The flags are reset
            points: 1
            holds: none_flagged(result["flagged"])

      - name: Under DEBUG, multiBFS prints the way
        points: 1
        given:
          rows: boards(solvable=True).filter(needs_several_moves)
          debug: booleans()
        cases: 30
        call: searched(Maze, rows, "D", debug)
        holds: prints_way(rows, debug, printed)

      - name: Under DEBUG, multiBFS says when there is no way
        points: 1
        given: {rows: boards(max_side=4), debug: booleans()}
        cases: 40
        call: searched(Maze, rows, "D", debug)
        holds: says_no_way(rows, debug, printed)

  - part: 2. The rules
    points: 40
    checks:
      - name: A new SpamMaze has its pede at the start
        points: 3
        visibility: visible
        call: new_game(SpamMaze)
        holds: is_new_game(result)

      - name: SpamMaze has its constants, and reverses to the west
        points: 1
        visibility: visible
        examples: |
          >>> game = SpamMaze()
          >>> game.SPAM, game.NORTH, game.SOUTH, game.EAST, game.WEST
          ('D', 'N', 'S', 'E', 'W')
          >>> game.reversePede()
          'W'

      - name: Cans are added and removed
        visibility: visible
        given:
          board: arenas()
          seed: integers(0, 9)
          steps: steps_of("add add add remove")
        cases: 40
        call: &series series(SpamMaze, board, seed, steps)
        holds:
          - takes_effect(result)
          - {name: addSpam adds one can, points: 3, holds: "changes_one_can(result, 'add')"}
          - {name: removeSpam removes one, points: 2, holds: "changes_one_can(result, 'remove')"}
          - {name: The board agrees with the deques, points: 2, holds: board_agrees(result)}

      - name: The pede moves
        visibility: visible
        given:
          board: arenas()
          seed: just(0)
          steps: steps_of("E S W N")
        cases: 50
        call: *series
        holds:
          - takes_effect(result)
          - {name: The head goes that way, points: 2, holds: head_moves(result)}
          - {name: The body follows, points: 2, holds: body_follows(result) and length_is_right(result)}
          - {name: The board agrees with the deques, points: 2, holds: board_agrees(result)}

      - name: The pede eats, grows and dies
        given:
          board: arenas()
          seed: integers(0, 9)
          steps: steps_of("add add add E E S S W N remove") | coils()
        cases: 120
        call: *series
        holds:
          - takes_effect(result)
          - {name: An eaten can is gone, points: 2, holds: eats_cans(result)}
          - name: Each can adds one cell
            points: 3
            holds: head_moves(result) and body_follows(result) and length_is_right(result)
          - {name: The board agrees with the deques, points: 1, holds: board_agrees(result)}
          - {name: A wall kills, points: 2, holds: "dies_at(result, WALL)"}
          - {name: The body kills, points: 2, holds: "dies_at(result, BODY)"}

      - name: The pede steers itself
        given:
          board: arenas()
          seed: integers(0, 9)
          steps: steps_of("A A A add add S")
        cases: 60
        call: *series
        holds:
          - takes_effect(result)
          - name: It heads for the nearest can
            points: 4
            holds: head_moves(result) and steers_to_can(result)
          - name: The other rules still hold
            points: 2
            holds: body_follows(result) and length_is_right(result) and board_agrees(result)

      - name: The pede reverses
        given:
          board: arenas()
          seed: integers(0, 9)
          steps: steps_of("reverse reverse add add add E S W N") | coils(ending="reverse")
        cases: 80
        call: *series
        holds:
          - takes_effect(result)
          - {name: Head and tail swap, points: 2, holds: swaps_ends(result) and head_moves(result)}
          - {name: It returns the new direction, points: 3, holds: returns_direction(result)}
          - {name: The board agrees with the deques, points: 2, holds: board_agrees(result)}

  - part: 3. The game
    points: 40
    timeout: 15
    checks:
      - name: The board is drawn
        points: 8
        visibility: visible
        call: play("cycle*3 move _drawEnvironment", look=True)
        holds: draws_board(result)

      - name: The keys i, j, k and l steer
        points: 8
        visibility: visible
        given:
          script: |
            sampled_from([
                "cycle _updatePede",
                "k cycle*2 l cycle*2 i cycle",
                "cycle*3 k cycle*2 j cycle*2 k cycle l cycle",
            ])
        call: play(script)
        holds: obeys_keys(result)
        hint: If no key works, bind them on the window, or on a widget that has called focus_set().

      - name: The game runs by itself
        points: 4
        visibility: visible
        call: play("cycle*4"), run_script()
        holds: obeys_keys(result[0]) and runs_by_itself(*result)

      - name: The key r reverses
        points: 5
        given:
          script: |
            sampled_from([
                "cycle*4 r cycle*2 r cycle*2",
                "k cycle*3 r cycle*2",
                "cycle*4 fill cycle*2 k cycle*2 r cycle*2",
            ])
        call: play(script)
        holds: obeys_keys(result)
        hint: After r, the pede goes in the direction that reversePede returns.

      - name: The key a steers automatically
        points: 5
        given:
          script: |
            just("cycle a cycle*25")
            | sampled_from([f"cycle*3 k cycle*2 a cycle {key} cycle*2" for key in "ijkl"])
        call: play(script)
        holds: obeys_keys(result) and plays_automatically(result)

      - name: There is always a can
        points: 4
        given:
          script: sampled_from(["clear updateSpam clear cycle", "cycle*2 i cycle*3", "a cycle*35"])
        call: play(script)
        holds: always_has_can(result)

      - name: _reset starts a new game
        points: 2
        call: play("cycle fill k cycle*2 _reset cycle*2")
        holds: resets(result) and obeys_keys(result)

      - name: A death starts a new game
        points: 4
        given:
          script: |
            sampled_from([
                "cycle*3 i cycle*23",
                "k cycle*2 j cycle*25",
                "k cycle*2 l cycle fill cycle*5 k cycle j cycle i cycle*23",
            ])
        call: play(script)
        holds: obeys_keys(result) and restarts_after_death(result)
