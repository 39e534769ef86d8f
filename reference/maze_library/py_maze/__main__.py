"""Part 11: the command line, `python -m py_maze`."""

import argparse

from .carving import ALGORITHMS, MazeGenerator
from .changing import place_collectibles
from .drawing import collectible_overlay, maze_lines, solution_overlay
from .measuring import maze_stats
from .playing import MODES, game_mode
from .solving import solve_maze

_SIZES = {"easy": (6, 6), "medium": (9, 7), "hard": (14, 10)}


def main() -> None:  # starter: stub
    """Print the maze that the arguments ask for, or play in it."""
    options = _options()
    generator = MazeGenerator(*_SIZES[options.d], options.seed, options.algorithm)
    grid = generator.generate()
    pickups = place_collectibles(grid, options.collectibles, generator.random)
    if options.mode:
        print("The end:", game_mode(options.mode)(grid, pickups).play())
        return
    route = solve_maze(grid) if options.solve else None
    print("\n".join(maze_lines(grid, collectible_overlay(pickups) + solution_overlay(route))))
    if options.stats:
        for key, value in maze_stats(grid).items():
            print(f"{key}: {value}")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("-d", choices=_SIZES, default="easy")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--algorithm", choices=ALGORITHMS, default="backtracker")
    parser.add_argument("--collectibles", type=int, default=0)
    parser.add_argument("--solve", action="store_true")
    parser.add_argument("--stats", action="store_true")
    parser.add_argument("--mode", choices=MODES)
    return parser.parse_args()


if __name__ == "__main__":  # starter: keep
    main()
