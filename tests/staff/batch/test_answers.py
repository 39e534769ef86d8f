"""Which cells of a notebook a marker reads as the answer to a question."""

import pytest
from notebook_files import code, notebook, prose

from grader.model.results import StaffMark
from grader.staff.batch.feedback.answers import answer_key, answer_parts, is_answered

WHY = StaffMark("Why", 1, answer="why")
QUESTION, BLANK = prose("Why?"), prose("Write your answer here.", tags=["solution", "why"])
STARTER = {"hw.ipynb": notebook(QUESTION, BLANK, code("x = ...", tags=["solution"]), prose("End"))}


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        ([QUESTION, BLANK, prose("So."), "", "1 + 1", prose("End"), prose("Bye")], [2, 3, 5]),
        ([prose("Hello"), QUESTION, prose("So."), BLANK], [3, 4]),
        ([QUESTION, BLANK, code("x = 1", tags=["solution"]), "x"], [2]),
        ([QUESTION, prose("So."), prose("End")], [1, 2, 3]),
    ],
    ids=["below", "above", "up to an edited cell", "in place of the answer cell"],
)
def test_added_cells_belong_to_the_answer(cells, shown):
    parts = answer_parts(WHY, {"hw.ipynb": notebook(*cells)}, STARTER)
    assert [part.name for part in parts] == [f"hw.ipynb, cell {number}" for number in shown]


def test_an_answer_in_a_new_cell_is_not_marked_together_with_blank_answers():
    blank, empty_cell, answered = (
        answer_key(WHY, {"hw.ipynb": notebook(QUESTION, BLANK, *added)}, STARTER)
        for added in ([], [""], [prose("So.")])
    )
    assert blank == empty_cell != answered


def test_the_starters_own_text_is_no_answer():
    assert not is_answered(WHY, STARTER, STARTER)
    assert is_answered(WHY, {"hw.ipynb": notebook(QUESTION, BLANK, prose("So."))}, STARTER)
