"""A library that carves, solves, measures, draws, saves and plays mazes."""

from .carving import (
    ALGORITHMS,
    MazeGenerator,
    carve_backtracker,
    carve_division,
    carve_prim,
    carver,
)
from .changing import braid_maze, place_collectibles
from .chase import CHASE_SPEEDS, MAX_CHASE_CATCH_UP, Chaser, chase_setting
from .drawing import collectible_overlay, maze_lines, solution_overlay
from .grid import (
    find_entrance,
    find_exit,
    has_ends,
    open_cells,
    open_ends,
    open_neighbors,
    walled_grid,
)
from .measuring import (
    dead_ends,
    difficulty_score,
    junctions,
    longest_corridor,
    maze_stats,
    solution_share,
)
from .playing import MODES, chase_game, game_mode, plain_game, quest_game
from .quest import Quest, place_quest, reachable
from .saving import SaveFileError, parse_save, read_save, save_json, save_lines, write_save
from .solving import UNSEARCHED, maze_progress, search_frames, solution_runs, solve_maze

__all__ = [
    "ALGORITHMS",
    "CHASE_SPEEDS",
    "MAX_CHASE_CATCH_UP",
    "MODES",
    "UNSEARCHED",
    "Chaser",
    "MazeGenerator",
    "Quest",
    "SaveFileError",
    "braid_maze",
    "carve_backtracker",
    "carve_division",
    "carve_prim",
    "carver",
    "chase_game",
    "chase_setting",
    "collectible_overlay",
    "dead_ends",
    "difficulty_score",
    "find_entrance",
    "find_exit",
    "game_mode",
    "has_ends",
    "junctions",
    "longest_corridor",
    "maze_lines",
    "maze_progress",
    "maze_stats",
    "open_cells",
    "open_ends",
    "open_neighbors",
    "parse_save",
    "place_collectibles",
    "place_quest",
    "plain_game",
    "quest_game",
    "reachable",
    "read_save",
    "save_json",
    "save_lines",
    "search_frames",
    "solution_overlay",
    "solution_runs",
    "solution_share",
    "solve_maze",
    "walled_grid",
    "write_save",
]
