title: Rats
submit: [rats.py, test_rats.py]
python: "3.12" # for asyncio.TaskGroup, which the handout allows
requires:
  - Maze.from_text(text)
  - Maze.is_open(x, y)
  - Maze.entry()
  - Rat(blackboard, x, y)
  - Rat.run()
  - Blackboard(maze)
  - Blackboard.claim(x, y)
  - Blackboard.spawn(x, y)
  - Blackboard.log(message)
  - Blackboard.next_number()
  - Blackboard.explore()
  - unreached(board)
  - RacyRat(blackboard, x, y)
  - RacyRat.run()
  - RacyBlackboard(maze)
  - RacyBlackboard.claim(x, y)
  - RacyBlackboard.spawn(x, y)
  - RacyBlackboard.explore()
pictures:
  text: draw_text(text)
marked_by_staff:
  - {name: What makes a cell unreachable, points: 3}
  - {name: What happens to two rats that claim one cell, points: 3}
  - {name: Why the first claim needs no lock, points: 4}

checks:
  - part: 1. The maze
    points: 15
    checks:
      - name: The handout's maze
        points: 3
        visibility: visible
        examples: |
          >>> maze = Maze.from_text("***\n\n* \n  *\n")
          >>> maze.width, maze.height, maze.entry()
          (3, 3, (1, 1))
          >>> maze.is_open(0, 2), maze.is_open(2, 1), maze.is_open(-2, 2)
          (True, False, False)

      - name: A maze has the size and the cells of its text
        points: 7
        visibility: visible
        given:
          text: ragged_texts()
          cells: cells_around(text)
        cases: 80
        call: surveyed(Maze, text, cells)
        holds: same_survey(result, expected)
        hint: Skip only empty lines, and pad short rows. Every cell off the map is closed.

      - name: entry finds the first open cell
        points: 5
        given:
          text: ragged_texts()
        cases: 100
        call: Maze.from_text(text).entry()
        raises: ValueError
        hint: Search row by row, and return (x, y).

  - part: 2. A rat
    points: 20
    checks:
      - name: A rat follows a scripted blackboard
        visibility: visible
        given:
          start: tuples(integers(0, 5), integers(0, 5))
          number: integers(1, 20)
          answers: scripts()
        cases: 100
        also:
          - { start: "(0, 0)", number: 1, answers: "[False, True, False, True]" }
        call: run_scripted(Rat, start, number, answers)
        holds:
          - stops(result)
          - name: It claims in order and keeps the first cell
            points: 8
            holds: moves_alike(result, expected)
          - name: It spawns on the other cells
            points: 5
            holds: spawns_alike(result, expected)
          - name: It keeps its number and logs
            points: 4
            holds: logs_alike(result, expected)
          - name: It yields after each turn
            points: 3
            holds: yields_each_turn(result)

  - part: 3. Your test of a rat
    points: 16
    checks:
      - name: Your tests catch faulty rats
        points: 16
        student_tests: test_rats.py
        hint: Script a turn with two cells or more. Assert where the rat ends and where it spawns.
        faults:
          - name: The rat keeps the last cell that it gets
            replace: kept, *others = won
            with: "*others, kept = won"
          - name: The rat also spawns on the cell that it keeps
            replace: for other in others
            with: for other in won
          - name: The rat never spawns
            replace: self.blackboard.spawn(*other)
            with: pass
          - name: The rat mixes up x and y in its offsets
            replace: (x + dx, y + dy)
            with: (x + dy, y + dx)

  - part: 4. The blackboard
    points: 25
    checks:
      - name: A blackboard gives out cells and numbers
        points: 4
        visibility: visible
        examples: |
          >>> board = Blackboard(Maze.from_text("*  "))
          >>> board.claim(1, 0), board.claim(1, 0), board.claim(0, 0), board.claim(3, 0)
          (True, False, False, False)
          >>> board.visited
          {(1, 0)}
          >>> board.next_number(), board.next_number(), board.next_number()
          (1, 2, 3)
          >>> other = Blackboard(Maze.from_text("*  "))
          >>> len(other.visited), other.next_number()
          (0, 1)

      - name: The rats map a small maze
        points: 4
        visibility: visible
        given:
          text: mazes(max_side=3)
        cases: 40
        also: # the first rat stops long before the second
          - text: '"********\n*      *\n* ******\n********"'
        call: explored(Maze, Blackboard, Rat, text)
        holds: maps_the_maze(result, expected)
        picture: draw_text(text, result and result["visited"])

      - name: The rats map any maze
        given:
          text: mazes() | large_mazes()
        cases: 80
        also:
          - text: '"***\n* *\n***"'
        call: explored(Maze, Blackboard, Rat, text)
        picture: draw_text(text, result and result["visited"])
        holds:
          - name: They visit the cells that are connected to the entry
            points: 5
            holds: maps_the_maze(result, expected)
          - name: The entry is claimed first, and no cell twice
            points: 3
            holds: claims_each_once(result, expected)

      - name: The rats run side by side
        points: 2
        given:
          text: crossroads()
        call: explored(Maze, Blackboard, Rat, text)
        holds: run_side_by_side(result)

      - name: unreached gives the cells that no rat reached
        points: 5
        given:
          text: mazes(sealed=True) | mazes()
        cases: 60
        also:
          - text: '"*********\n*   *   *\n*   *   *\n*   *   *\n*********"'
        call: left_over(Maze, Blackboard, unreached, text)
        holds: same_cells(result, expected, "unreached(board)")

      - name: No locks and no threads
        points: 2
        visibility: visible
        forbid: [import threading, asyncio.Lock, asyncio.Semaphore, time.sleep]

  - part: 5. A race
    points: 14
    checks:
      - name: Two racy claims of one cell both succeed
        points: 5
        visibility: visible
        examples: |
          >>> board = RacyBlackboard(Maze.from_text("*  "))
          >>> await together(board.claim(1, 0), board.claim(1, 0))
          [True, True]
          >>> await board.claim(1, 0), await board.claim(0, 0)
          (False, False)
          >>> board.visited, board.true_claims
          ({(1, 0)}, 2)
        hint: Test the cell, await asyncio.sleep(0), and then add it without testing again.

      - name: Racy rats still map the maze
        points: 5
        given:
          text: mazes(max_side=5)
        cases: 50
        call: raced(Maze, RacyBlackboard, RacyRat, text)
        holds: dies_out(result) and maps_the_maze(result, expected) and counts_its_claims(result)
        picture: draw_text(text, result and result["visited"])

      - name: Without a loop there is no race
        points: 2
        given:
          text: mazes(loops=False)
        cases: 30
        call: raced(Maze, RacyBlackboard, RacyRat, text)
        holds: dies_out(result) and claims_each_once(result, expected) and has_no_race(result)

      - name: Racy rats run side by side
        points: 2
        given:
          text: crossroads()
        call: raced(Maze, RacyBlackboard, RacyRat, text)
        holds: dies_out(result) and run_side_by_side(result)
