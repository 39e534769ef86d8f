"""Writes a ranking as similar.csv, and as similar.html with the likeliest pairs side by side."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from grader.model.records import Files
from grader.model.wording import counted
from grader.staff.batch.grades.tables import Cell, csv_bytes
from grader.staff.batch.rendering import template
from grader.staff.similar.answers import Answer
from grader.staff.similar.fingerprints import fingerprints, written_lines
from grader.staff.similar.ranking import Pair, Ranking

_PAIRS_SHOWN = 50
# Of an answer with more lines than this, only marked lines are shown, and only this many.
_LINES_SHOWN = 1000


class Line(NamedTuple):
    """A line of an answer, as the page shows it."""

    file: str
    number: int
    text: str
    is_shared: bool


def notices(ranking: Ranking) -> list[str]:
    """What staff must know before they read the ranking."""
    found = []
    if short := ranking.count_too_short():
        present = sum(not answer.earlier for answer in ranking.answers)
        found.append(
            f"Too short to tell: {short:,} of {counted(present, 'submission')}. With so little "
            "code beyond the starter and what others wrote too, a copy looks the same as chance."
        )
    for crowd in ranking.identical_crowds():
        names = "; ".join(answer.label for answer in crowd)
        found.append(f"Identical code, but too much of the class has it to rank them: {names}.")
    return found + [f"{each.label}: {each.problem}" for each in ranking.answers if each.problem]


def output_files(title: str, ranking: Ranking) -> Files:
    """The sheet and the page, by their names."""
    pairs = ranking.pairs()
    rows: list[list[Cell]] = [["ID", "Other ID", "Similarity", "Earlier class", "Note"]]
    for pair in pairs:
        ids = [answer.entry.students[0].id for answer in (pair.first, pair.second)]
        rows.append([*ids, f"{pair.similarity:.3f}", pair.second.earlier, _note(pair)])
    page = template("similar.html").render(
        title=title,
        submissions=len(ranking.answers),
        notices=notices(ranking),
        pairs=pairs[:_PAIRS_SHOWN],
        note=_note,
        shown_lines=lambda pair, answer: _shown_lines(answer, ranking.shared(pair)),
    )
    return {"similar.csv": csv_bytes(rows, "utf-8-sig"), "similar.html": page.encode()}


def _note(pair: Pair) -> str:
    is_identical = list(pair.first.files.values()) == list(pair.second.files.values())
    notes = {"Identical code.": is_identical, "Too short to tell.": pair.is_too_short}
    return " ".join(note for note, applies in notes.items() if applies)


def _shown_lines(answer: Answer, shared: set[int]) -> tuple[list[Line], int]:
    """The lines to show, and how many more the answer has."""
    lines = list(_lines(answer, shared))
    shown = lines if len(lines) <= _LINES_SHOWN else [line for line in lines if line.is_shared]
    return shown[:_LINES_SHOWN], len(lines) - len(shown[:_LINES_SHOWN])


def _lines(answer: Answer, shared: set[int]) -> Iterator[Line]:
    for name, text in answer.files.items():
        hashes = chain(fingerprints(text), written_lines(text))
        marked = set(chain.from_iterable({lines for key, lines in hashes if key in shared}))
        for index, line in enumerate(text.split("\n")):
            yield Line(name, index + 1, line, index in marked)
