"""Refuses to package files for students if they contain an answer or a hidden test.

This is the last check on what students get, however the assignment was made. `answers.py` lists the
secret texts, such as the body of each function that students must write. `require_no_leaks`
searches for each text in every file, also inside notebooks and zips. Texts are compared as *tokens*
(words and operators), so a reformatted copy is found too.

A *mark* is a comment or a cell's tag with which staff declare code secret, such as `BEGIN
SOLUTION`. A *near mark* is a line that resembles a mark.
"""

from __future__ import annotations

import contextlib
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.runtime.submission.notebooks import source, tags
from grader.runtime.suite import Suite
from grader.staff.build.cells import Cell, is_code, notebooks_in
from grader.staff.build.starter.near_marks import near_mark
from grader.staff.build.starter.notebook import require_clear_marks
from grader.staff.build.starter.solution_marks import placed, says_something, without_solutions
from grader.staff.build.starter.written import require_clear_written_marks
from grader.staff.package.answers import (
    Answer,
    answer_outputs,
    answers_of,
    as_cell,
    outputs,
)
from grader.staff.plain_data import leaves

# Words and operators. Layout, brackets and quotes don't count, so reformatted code is found too.
_TOKEN = re.compile(r"\w+|[-+*/%<>=!&|^~@]")
# A text with fewer tokens, such as `return total`, also turns up by chance.
_DISTINCTIVE = 8
_FIX = (
    "Take it out. If students are meant to have it, put `# starter: keep` on it in the reference "
    "(in a notebook, the tag `keep`), or give the check `visibility: visible`."
)


def require_no_leaks(files: Files, suite: Suite, reference: Files) -> None:
    """Raises a Mistake if one of the files that students get holds an answer or a hidden test."""
    if suite.settings.starter == "generated":
        require_clear_marks(reference, suite)
        require_clear_written_marks(reference, suite)
    files = dict(_unpacked(files))
    notebooks = notebooks_in(files)
    for answer, place in shown_in(files, answers_of(suite, reference)):
        raise Mistake(f"Students would get {answer.what}.", _FIX, place=place)
    # The outputs that the reference notebook has saved under its answer cells.
    saved = answer_outputs(suite, reference)
    for name, data in files.items():
        if name.endswith(".py"):
            _require_clean_cell(as_cell(data), saved, name)
        for number, cell in enumerate(notebooks.get(name, []), 1):
            if "keep" not in tags(cell):
                _require_clean_cell(cell, saved, f"{name}, cell {number}")


def shown_in(files: Files, answers: Iterable[Answer]) -> Iterator[tuple[Answer, str]]:
    """Each answer that these files show, with the place at which they do."""
    notebooks = notebooks_in(files)
    texts = [
        (place, _readings(text))
        for name, data in files.items()
        for place, text in _texts(name, data, notebooks.get(name, []))
    ]
    for answer in answers:
        tokens = _TOKEN.findall(re.sub("#.*", "", answer.text))
        # `answer.given` is the text that staff chose to show. An answer that is also there is no
        # secret.
        if not tokens or _line_of(tokens, answer.function, _readings(answer.given)):
            continue
        for place, readings in texts:
            # A short answer counts only in its own file. `answer.file` is empty if any file counts.
            counts_here = len(tokens) >= _DISTINCTIVE or place.startswith(answer.file)
            if counts_here and (line := _line_of(tokens, answer.function, readings)):
                yield answer, f"{place}, line {line}"


def _require_clean_cell(cell: Cell, saved: list[list[object]], place: str) -> None:
    """Finds what the reference's text can't reveal: outputs, and marks that only this copy has."""
    fix = "Take it out. If students are meant to have it, remove the mark or tag the cell `keep`."
    if outputs(cell) in saved:
        raise Mistake("Students would get the saved output of an answer.", fix, place=place)
    if not is_code(cell):
        return
    with placed(place):
        # The lines that remain once the marked solutions are removed. Any other line is secret.
        unmarked = set(without_solutions(source(cell), "", is_code=True).split("\n"))
    for number, line in enumerate(source(cell).split("\n"), 1):
        opens_test = "hidden" in line.lower() and near_mark(line, is_code=True) == "begin"
        if opens_test or (line not in unmarked and says_something(line)):
            cause = f"Students would get code that is marked as secret: `{line.strip()}`."
            raise Mistake(cause, fix, place=f"{place}, line {number}")


def _unpacked(files: Files) -> Iterator[tuple[str, bytes]]:
    """The files, and the members of any that is a zip."""
    for name, data in files.items():
        yield name, data
        # zipfile raises RuntimeError for a member that is encrypted.
        with (
            contextlib.suppress(zipfile.BadZipFile, RuntimeError),
            zipfile.ZipFile(io.BytesIO(data)) as archive,
        ):
            yield from ((f"{name}/{inner}", archive.read(inner)) for inner in archive.namelist())


def _texts(name: str, data: bytes, cells: list[Cell]) -> Iterator[tuple[str, str]]:
    """Each text that a reader finds in a file, with its place."""
    yield from ((f"{name}, cell {number}", source(cell)) for number, cell in enumerate(cells, 1))
    yield (
        f"{name}, all code cells",
        "\n".join(source(c) for c in cells if is_code(c)),
    )
    # For JSON, such as a notebook, search the decoded strings, since escapes would hide a match.
    try:
        yield name, "\n".join(str(leaf).removesuffix("\n") for leaf in leaves(json.loads(data)))
    except (ValueError, RecursionError):
        yield name, data.decode(errors="replace")


def _readings(text: str) -> list[tuple[str, str]]:
    """A text's tokens, read once without its comments and once with them, since code may be there.

    Each reading comes on one line, for a quick search, and with its line ends, for the place.
    """
    readings = []
    for variant in dict.fromkeys([re.sub("#.*", "", text), text]):
        lines = "".join(
            " ".join(["", *_TOKEN.findall(line)]) + "\n" for line in variant.split("\n")
        )
        readings.append((lines.replace("\n", "") + " ", lines))
    return readings


def _line_of(tokens: list[str], function: str, readings: list[tuple[str, str]]) -> int:
    """The number of the line at which a text has the answer, or 0.

    A short answer has to fill its lines, and a short body has to be under its function's name.
    """
    wanted = f" {' '.join(tokens)} "
    pattern = "(?P<answer> " + r"\s+".join(map(re.escape, tokens)) + ")"
    if len(tokens) < _DISTINCTIVE:
        header = rf" (def|class) {function}\b((?! def | class )[\s\S])*?"
        pattern = (header if function else "^") + pattern + "$"
    for joined, lines in readings:
        if wanted in joined and (found := re.search(pattern, lines, re.MULTILINE)):
            return lines.count("\n", 0, found.start("answer")) + 1
    return 0
