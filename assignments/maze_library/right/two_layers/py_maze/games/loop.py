"""One class for all three games, which talks more and reads its lines another way."""

import random
import sys

from ..board import COMPASS, find_entrance, find_exit, open_cells
from ..files import maze_lines
from .rules import Chaser, Quest, place_quest


class Session:
    def __init__(self, grid, collectibles, quest=None, chaser=None):
        self.grid, self.pickups, self.chaser = grid, frozenset(collectibles), chaser
        self.quest = quest or Quest({}, {}, None)
        self.trail = [find_entrance(grid)]

    @property
    def collected(self):
        return len(self.pickups.intersection(self.trail))

    def draw(self):
        quest, chaser = self.quest, self.chaser
        layers = {
            "@": self.trail[-1:],
            "C": list(filter(chaser.catches, open_cells(self.grid))) if chaser else [],
            "D": list(quest.closed_doors()),
            "?": [cell for cell, item in quest.boxes.items() if item not in quest.carried],
            "$": self.pickups.difference(self.trail),
        }
        print(f"\nTurn {len(self.trail)}. Doors are D, and the Chaser is C.")
        print(*maze_lines(self.grid, list(layers.items())), sep="\n")
        print(f"${self.collected} so far. Where to?", end=" ")

    def play(self):
        self.draw()
        for line in sys.stdin:
            if line.strip() == "q":
                break
            dx, dy = dict(zip("dsaw", COMPASS, strict=True)).get(line.strip(), (0, 0))
            here = self.trail[-1]
            there = here[0] + dx, here[1] + dy
            if there in open_cells(self.grid) and self.quest.unlock(there):
                here = there
            self.trail.append(here)
            self.quest.open_box(here)
            if here == find_exit(self.grid):
                self.draw()
                return "won"
            now = (len(self.trail) - 1) / 4
            if self.chaser and self.chaser.chasing(now, self.grid, here):
                self.chaser.advance(now, self.grid, here)
                if self.chaser.catches(here):
                    return "caught"
            self.draw()
        return "quit"


def plain_game(grid, collectibles):
    return Session(grid, collectibles)


def chase_game(grid, collectibles, chase_point=20, chase_speed=5):
    return Session(grid, collectibles, chaser=Chaser((1, 0), chase_point, chase_speed))


def quest_game(grid, collectibles, content=None, quest_stages=1):
    return Session(grid, collectibles, content or place_quest(grid, quest_stages, random.Random()))


MODES = {"quest": quest_game, "chase": chase_game, "plain": plain_game}


def game_mode(name):
    if name in MODES:
        return MODES[name]
    raise ValueError(name)
