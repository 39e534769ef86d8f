"""Searches outwards from every destination at once, and marks both ends under DEBUG."""

from spam_board import MazeCell, mazeStrings

DEBUG = True


class Maze:
    def __init__(self, filename=None):
        self.fill(mazeStrings)
        if filename:
            self.loadMazeFromFile(filename)

    def fill(self, lines):
        self.rows, self.columns = len(lines), len(lines[0])
        self.maze = [
            [MazeCell(r, c, lines[r][c]) for c in range(self.columns)] for r in range(self.rows)
        ]
        self.cells = [cell for row in self.maze for cell in row]

    def loadMazeFromFile(self, name):
        with open(name) as file:
            self.fill([line.strip() for line in file])

    def __repr__(self):
        return "".join("".join(cell.contents for cell in row) + "\n" for row in self.maze)

    def findMazeCell(self, char):
        return {cell.contents: cell for cell in self.cells}.get(char)

    def clearFlags(self):
        for cell in self.cells:
            cell.visited, cell.parent = False, None

    def around(self, cell):
        r, c = cell.row, cell.col
        return [self.maze[r][c - 1], self.maze[r][c + 1], self.maze[r + 1][c], self.maze[r - 1][c]]

    def multiBFS(self, start, destination):
        wave = [cell for cell in self.cells if cell.contents == destination]
        towards = dict.fromkeys(wave)
        for cell in wave:
            for other in self.around(cell):
                if other is start:
                    if DEBUG:
                        self.show_way(start, {**towards, start: cell})
                    return cell
                if other.contents in " D" and other not in towards:
                    towards[other] = cell
                    wave.append(other)
        if DEBUG:
            print(f"No way from {start} to {destination!r}:", self, sep="\n")
        empty = [cell for cell in self.around(start) if cell.contents == " "]
        return (empty or self.around(start))[-1]

    def show_way(self, cell, towards):
        rows = [list(line) for line in repr(self).splitlines()]
        while cell:
            rows[cell.row][cell.col] = "o"
            cell = towards[cell]
        print("The way:", *map("".join, rows), sep="\n")
