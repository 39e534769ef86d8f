"""Ignores turning back, replaces each eaten can, and places cans with no chance at all."""

from collections import deque

import spam_board

DEBUG = False
STEPS = {"E": (0, 1), "N": (-1, 0), "W": (0, -1), "S": (1, 0)}


class Maze:
    def __init__(self, filename=None):
        if filename is not None:
            self.loadMazeFromFile(filename)
        else:
            self.build(spam_board.mazeStrings)

    def loadMazeFromFile(self, filename):
        with open(filename) as file:
            self.build(file.read().strip().split("\n"))

    def build(self, lines):
        self.maze = []
        for r, line in enumerate(lines):
            self.maze.append([spam_board.MazeCell(r, c, char) for c, char in enumerate(line)])
        self.rows, self.columns = len(lines), len(lines[0])

    def __repr__(self):
        return "\n".join("".join(cell.contents for cell in row) for row in self.maze)

    def findMazeCell(self, char):
        index = repr(self).replace("\n", "").find(char)
        return self.maze[index // self.columns][index % self.columns] if index >= 0 else None

    def clearFlags(self):
        for row in self.maze:
            for cell in row:
                cell.visited, cell.parent = False, None

    def step(self, cell, direction):
        return self.maze[cell.row + STEPS[direction][0]][cell.col + STEPS[direction][1]]

    def multiBFS(self, start, destination):
        ways = deque([self.step(start, direction)] for direction in STEPS)
        answer = min((way[0] for way in ways), key=lambda cell: cell.contents)
        while ways:
            way = ways.popleft()
            end = way[-1]
            if end.contents == destination:
                answer = way[0]
                if DEBUG:
                    for row in self.maze:
                        print("".join("o" if cell in way else cell.contents for cell in row))
                break
            if not end.visited and end.contents not in "*SP":
                end.visited = True
                ways.extend([*way, self.step(end, direction)] for direction in STEPS)
        else:
            if DEBUG:
                print("NO WAY")
        self.clearFlags()
        return answer


class SpamMaze(Maze):
    SPAM, NORTH, SOUTH, EAST, WEST = "D", "N", "S", "E", "W"

    def __init__(self):
        Maze.__init__(self)
        self.pedeCells = deque([self.findMazeCell("S"), self.findMazeCell("P")])
        self.spamCells = deque()
        self.dead = False
        self.addSpam()

    def addSpam(self):
        self.spamCells.append(self.findMazeCell(" "))
        self.spamCells[-1].contents = "D"

    def removeSpam(self):
        self.spamCells.pop().contents = " "

    def heading(self):
        head, neck = self.pedeCells[0], self.pedeCells[1]
        return {step: name for name, step in STEPS.items()}[
            head.row - neck.row, head.col - neck.col
        ]

    def advancePede(self, direction):
        head = self.pedeCells[0]
        target = self.multiBFS(head, "D") if direction == "A" else self.step(head, direction)
        if target is self.pedeCells[1]:
            target = self.step(head, self.heading())
        self.dead = self.dead or target.contents in "*P"
        if self.dead:
            return
        head.contents, target.contents = "P", "S"
        self.pedeCells.appendleft(target)
        if target in self.spamCells:
            self.spamCells.remove(target)
            self.addSpam()
        else:
            self.pedeCells.pop().contents = " "

    def reversePede(self):
        self.pedeCells = deque(reversed(self.pedeCells))
        self.pedeCells[0].contents, self.pedeCells[-1].contents = "S", "P"
        return self.heading()
