"""A script with no main function, which reads its arguments with getopt."""

import getopt
import sys

import py_maze

SIZES = {"hard": (14, 10), "medium": (9, 7), "easy": (6, 6)}
LONG = ["seed=", "algorithm=", "collectibles=", "mode=", "solve", "stats"]

try:
    given = dict(getopt.getopt(sys.argv[1:], "d:", LONG)[0])
    seed = int(given["--seed"]) if "--seed" in given else None
    size, algorithm = SIZES[given.get("-d", "easy")], given.get("--algorithm", "backtracker")
    maker = py_maze.MazeGenerator(*size, seed, algorithm)
    grid = maker.generate()
    build = py_maze.game_mode(given.get("--mode", "plain"))
except (getopt.GetoptError, KeyError, ValueError) as error:
    sys.exit(f"I don't know {error}")

pickups = py_maze.place_collectibles(grid, int(given.get("--collectibles", 0)), maker.random)
print(f"A maze of {size[0]} by {size[1]} rooms")
if "--mode" in given:
    build(grid, pickups).play()
    sys.exit()
route = py_maze.solve_maze(grid) if "--solve" in given else []
for line in py_maze.maze_lines(grid, [("$", pickups), (".", route)]):
    print(line)
if "--stats" in given:
    print(*(f"{key}: {value}" for key, value in sorted(py_maze.maze_stats(grid).items())), sep="\n")
sys.exit(0)
