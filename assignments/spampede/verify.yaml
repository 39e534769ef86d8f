wrong:
  - name: Searches depth first
    edits:
      - replace: "queue.popleft()"
        with: "queue.pop()"
    loses:
      - multiBFS finds the nearest destination
      - Under DEBUG, multiBFS prints the way
      - The pede steers itself
      - The key a steers automatically

  - name: Says that there is no way, whatever DEBUG is
    edits:
      - replace: "            if DEBUG:\n                print(\"There"
        with: "            if True:\n                print(\"There"
    loses: ["Under DEBUG, multiBFS says when there is no way"]

  - name: Keeps quiet when there is no way
    edits:
      - replace: print("There is no way.")
        with: pass
    loses: ["Under DEBUG, multiBFS says when there is no way"]

  - name: Leaves the tail's old cell on the board
    edits:
      - replace: "self.pedeCells.pop().contents = EMPTY"
        with: "self.pedeCells.pop()"
    loses:
      - The pede moves
      - The pede eats, grows and dies
      - The pede steers itself
      - The pede reverses

  - name: Forgets the oldest can, not the eaten one
    edits:
      - replace: "self.spamCells.remove(target)"
        with: "self.spamCells.popleft()"
    loses:
      - The pede eats, grows and dies
      - The pede steers itself
      - The pede reverses

  - name: Crawls over its own body
    edits:
      - replace: "if target.contents in _BLOCKING:"
        with: "if target.contents == WALL:"
    loses:
      - The pede eats, grows and dies
      - A death starts a new game

  - name: Returns the way the tail was going
    edits:
      - replace: "self._beside(neck, direction) is head"
        with: "self._beside(head, direction) is neck"
    loses:
      - SpamMaze has its constants, and reverses to the west
      - The pede reverses
      - The key r reverses

  - name: Binds the keys on a canvas that lacks the focus
    edits:
      - replace: "root.bind("
        with: "self.canvas.bind("
    loses:
      - The keys i, j, k and l steer
      - The key r reverses
      - The key a steers automatically
      - _reset starts a new game
      - A death starts a new game

  - name: Draws rows across
    edits:
      - replace: "cell.col * CELL_PIXELS, cell.row * CELL_PIXELS"
        with: "cell.row * CELL_PIXELS, cell.col * CELL_PIXELS"
    loses:
      - The board is drawn

  - name: Keeps its direction after a death
    edits:
      - replace: "            self._reset()"
        with: "            self.theMaze = SpamMaze()"
    loses:
      - A death starts a new game

  - name: Has a Spampede.py that can't be imported
    edits:
      - replace: "import tkinter as tk"
        with: "import Tkinter as tk"
    loses:
      - The board is drawn
      - The keys i, j, k and l steer
      - The game runs by itself
      - The key r reverses
      - The key a steers automatically
      - There is always a can
      - _reset starts a new game
      - A death starts a new game
