"""Carries out what the page asks for: one key press or one form, as a `Request`.

Each marker's marks are their own. Another marker's rows are replaced only by settling, by changing
the rubric or an exception, or by marking changed work again, and only if the page had shown them.
"""

from __future__ import annotations

import json
from typing import Any

import pydantic

from grader.model.errors import Mistake
from grader.model.results import points_text
from grader.staff.batch.feedback.answers import answer_parts, lines_of
from grader.staff.batch.grades.decisions import Subject, as_cell
from grader.staff.batch.marking import commands
from grader.staff.batch.marking.desk import Desk, Position
from grader.staff.batch.students.sheets import Row

# The cells that make up one marker's mark on an answer or a mistake.
_VERDICT = ("points", "change", "rubric", "comment")


class Request(pydantic.BaseModel):
    """Where the marker is, and what the marker did there."""

    question: int = 0
    answer: str = ""
    student: str = ""
    share: str = pydantic.Field("1/1", pattern=r"^[1-9]\d?/[1-9]\d?$")
    seen: list[str] = []  # the times of the rows that the page shows
    whole: bool = False  # whether to show the whole submission below the answer
    action: str = ""
    number: str = ""  # points, a line, a rubric entry's position, or how far to move
    text: str = pydantic.Field("", max_length=10_000)


def perform(desk: Desk, request: Request) -> dict[str, Any]:
    """Carries out a request, and returns the page that follows, with a message about it."""
    desk.refresh()
    position, message, output = _locate(desk, request), "", ""
    if request.action in ("move", "unmarked", "member", ""):
        position, message = _moved(desk, position, request)
    elif request.action == "undo":
        position, message = _undo(desk, position, request)
    elif request.action == "update":
        output = commands.update(desk)
    elif request.answer != position.answer.key:
        raise Mistake("A batch has changed this answer since it was shown.", "Reload the page.")
    elif request.action in ("preview", "accept", "hint") and position.question.item:
        raise Mistake("That key is for a mistake in a check.", "Choose one of those questions.")
    elif request.action == "preview":
        output = commands.preview_accepting(desk, position.author)
    elif request.action == "accept":
        output = commands.accept(desk, position.author)
    elif request.action == "hint":
        message = commands.keep_as_hint(desk, position)
    else:
        _decide(desk, position, request)
        message = "Saved."
    if output:
        desk.refresh()
        position = _locate(desk, request)
    return desk.page(position, shows_whole=request.whole) | {"message": message, "output": output}


def _locate(desk: Desk, request: Request) -> Position:
    """The place that a request names, or else the start of that question's share."""
    question = desk.questions[request.question % len(desk.questions)]
    number, count = map(int, request.share.split("/"))
    if number > count:
        raise Mistake(f"There is no share {request.share}.", "Write 2/3 for the second of three.")
    share = question.share(number, count)
    named = (each for each in question.answers if each.key == request.answer)
    answer = next(named, (share or question.answers)[0])
    author = next((a for a in answer.authors if a.id == request.student), answer.authors[0])
    return Position(question, answer, author, share)


def _moved(desk: Desk, position: Position, request: Request) -> tuple[Position, str]:
    question, answer, author, share = position
    step = -1 if request.number == "-1" else 1
    if request.action == "member":
        at = (answer.authors.index(author) + step) % len(answer.authors)
        return position._replace(author=answer.authors[at]), ""
    if not request.action:
        return position, ""
    at = next((at for at, each in enumerate(share) if each is answer), -1)
    if request.action == "move":
        ahead, message = (
            share[at + 1 :] if step > 0 else share[: max(at, 0)][::-1],
            "No further answer.",
        )
    else:
        decisions, message = desk.log.decisions(), "All answers are marked."
        in_turn = share[at + 1 :] + share[: at + 1]
        ahead = [each for each in in_turn if question.state(each, decisions) != "marked"]
    if not ahead:
        return position, message
    return position._replace(answer=ahead[0], author=ahead[0].authors[0]), ""


def _undo(desk: Desk, position: Position, request: Request) -> tuple[Position, str]:
    """Takes back the last action, and goes to the answer that the action was about."""
    rows = desk.log.undo()
    if not rows:
        return position, "There is nothing to undo."
    key = rows[0]["mistake"] or rows[0]["work"]
    for at, question in enumerate(desk.questions):
        if question.name == rows[0]["item"] and any(each.key == key for each in question.answers):
            place = {"question": at, "answer": key, "student": rows[0]["id"] or request.student}
            position = _locate(desk, request.model_copy(update=place))
    return position, "Undone."


def _decide(desk: Desk, position: Position, request: Request) -> None:
    """Saves a mark, a comment or an entry of the rubric."""
    question, answer, author, _ = position
    action, text, subjects = request.action, as_cell(request.text), answer.subjects
    work = {"work": answer.key} if question.item else {}
    if action == "entry" and question.item and text:
        worth = _points(request.number, -question.points, question.points)
        desk.log.add({Subject(question.name, entry=text): {"change": worth}}, request.seen)
    elif action == "line" and question.item:
        line = _line(desk, position, request)
        desk.log.add({each._replace(line=line): work | {"comment": text} for each in subjects})
    elif action == "exception":
        exception = {answer.subject_of(author): _exception(desk, position, request) | work}
        desk.log.add(exception, request.seen)
    elif not (subjects := desk.together(answer)):
        raise Mistake("Every student here is an exception.", "Change or remove one with `x`.")
    else:
        verdict = _verdict(desk, position, request) | work
        outdated = {each.time for each in desk.marks_on(answer) if answer.has_changed_since(each)}
        is_marked_again = action in ("points", "toggle")
        overruled = [
            time
            for time in request.seen
            if action == "settle" or (is_marked_again and time in outdated)
        ]
        desk.log.add(dict.fromkeys(subjects, verdict), overruled)


def _line(desk: Desk, position: Position, request: Request) -> str:
    """The position in the whole answer of a line such as `7`, or `2:7` in the answer's second part.

    `earlier:7` is already such a position, in work that has changed. Its comment can be removed.
    """
    assert position.question.item
    part, _, number = request.number.replace(" ", "").rpartition(":")
    if part == "earlier" and not request.text:
        return number
    files = desk.files_of(position.author)
    lines = lines_of(answer_parts(position.question.item, files, desk.snapshot.starter))
    found = [
        str(at)
        for at, line in enumerate(lines, 1)
        if number == str(line.number) and part in ("", str(line.part))
    ]
    if not found:
        raise Mistake("The answer has no such line.", "Give a number that stands beside a line.")
    if found[1:]:
        raise Mistake(f"Several parts have a line {number}.", f"For part 2, write 2:{number}.")
    return found[0]


def _exception(desk: Desk, position: Position, request: Request) -> dict[str, str]:
    """The mark of a student who is set apart. An empty request puts the student back."""
    question, answer, _, _ = position
    cells = dict.fromkeys(_VERDICT, "")
    if question.item:  # each student has a row, which starts as a copy of the others' mark
        marks = desk.marks_on(answer)
        marks.sort(key=lambda d: (not (d.row["points"] or d.entries), d.marker != desk.marker))
        cells = {heading: marks[0].row[heading] for heading in _VERDICT} if marks else cells
    if request.number or (request.text and not question.item):
        points = _points(request.number or "0", 0, question.points)
        cells |= {"points" if question.item else "change": points, "rubric": ""}
    if request.number or request.text:
        cells |= {"comment": as_cell(request.text), "exception": answer.key}
    return cells


def _verdict(desk: Desk, position: Position, request: Request) -> dict[str, str]:
    """The marker's mark on an answer after this request. "settle" may adopt another marker's."""
    question, answer, _, _ = position
    action, shown = request.action, desk.marks_on(answer)
    whose = request.text if action == "settle" and request.text else desk.marker
    old = next((each for each in shown if each.marker == whose), None)
    cells = {heading: old.row[heading] if old else "" for heading in _VERDICT}
    rubric = list(desk.log.decisions().rubrics[question.name]) if question.item else []
    if action == "toggle" and request.number.isdecimal() and int(request.number) < len(rubric):
        applied = set(old.entries if old else ()) ^ {rubric[int(request.number)]}
        names = [name for name in rubric if name in applied]
        return cells | {
            "points": "",
            "rubric": json.dumps(names, ensure_ascii=False) if names else "",
        }
    if action == "points":
        points = request.number and _points(request.number, 0, question.points)
        return cells | {"points" if question.item else "change": points, "rubric": ""}
    if action == "comment":
        return cells | {"comment": as_cell(request.text)}
    if action == "settle" and old:
        return cells
    if action == "settle":
        raise Mistake("You have no mark here to keep.", "Mark the answer first.")
    raise Mistake("That key does nothing here.", "The keys are listed on the page.")


def _points(text: str, lowest: float, highest: float) -> str:
    """A number that a marker typed, read as in a sheet: 2, 2.5, 2,5 or 50%."""
    number = Row("", {"points": text.strip()}, {}).number("points", whole=highest)
    if not lowest <= number <= highest:
        fix = f"Give a number from {points_text(lowest)} to {points_text(highest)}."
        raise Mistake(f"{text} is out of range.", fix)
    return points_text(number)
