import asyncio
import importlib
import sys
from unittest.mock import Mock

import pytest
from harness import REPOSITORY, Course

REFERENCE = REPOSITORY / "reference" / "rats"
TWO_ROOMS = "*********\n*   *   *\n*   *   *\n*   *   *\n*********"
RING = "   \n * \n   "
FORK = "   \n * \n * "


@pytest.fixture
def rats(monkeypatch):
    monkeypatch.syspath_prepend(REFERENCE)
    yield importlib.import_module("rats")
    del sys.modules["rats"]


def explored(rats, board_class, text):
    board = board_class(rats.Maze.from_text(text))
    asyncio.run(board.explore())
    return board


def test_the_known_script_moves_the_rat_and_spawns_one(rats):
    blackboard = Mock()
    blackboard.claim.side_effect = [False, True, False, True, *[False] * 4]
    blackboard.next_number.return_value = 1
    rat = rats.Rat(blackboard, 0, 0)
    asyncio.run(rat.run())
    assert (rat.x, rat.y) == (0, -1)
    blackboard.spawn.assert_called_once_with(1, 0)
    assert [call.args for call in blackboard.log.call_args_list] == [
        ("Rat 1 starts at (0, 0).",),
        ("Rat 1 dead-ends at (0, -1).",),
    ]


def test_two_sealed_rooms_leave_nine_cells_unreached(rats):
    board = explored(rats, rats.Blackboard, TWO_ROOMS)
    assert rats.unreached(board) == {(x, y) for x in (5, 6, 7) for y in (1, 2, 3)}


@pytest.mark.parametrize(("text", "cells", "races"), [(RING, 8, True), (FORK, 7, False)])
def test_only_a_loop_gives_a_race_and_visited_stays_right(rats, text, cells, races):
    board = explored(rats, rats.RacyBlackboard, text)
    assert board.visited == explored(rats, rats.Blackboard, text).visited
    assert len(board.visited) == cells
    assert board.true_claims > cells if races else board.true_claims == cells


@pytest.mark.slow
def test_the_report_names_a_claim_that_is_not_awaited(tmp_path):
    source = (REFERENCE / "rats.py").read_text("utf-8")
    forgetful = source.replace("if await self.board.claim", "if self.board.claim")
    spec = """
        title: One check of rats
        submit: [rats.py]
        checks:
          - name: Race
            points: 1
            call: raced(Maze, RacyBlackboard, RacyRat, "  ")
            holds: dies_out(result)
    """
    names = ["drivers.py", "public.py", "helpers.py"]
    files = {name: (REPOSITORY / "assignments/rats" / name).read_bytes() for name in names}
    course = Course(tmp_path, spec, {"rats.py": source}, files)
    report = course.grade({"rats.py": forgetful}).output("Race")
    assert "Does RacyRat await each claim?" in report
