"""What the converters of notebooks share: finding and writing them, and starting a draft.

`grader new --from` converts otter-grader and nbgrader assignments. Each converter calls
`notebook_draft` for a `Draft` (a spec and its files, not yet built), and then adds the checks.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from posixpath import dirname, join, normpath
from typing import cast

from grader.model.records import Files
from grader.model.results import points_text, shares
from grader.runtime.engine import Grader
from grader.runtime.submission.notebooks import Notebook
from grader.staff.build import cells as notebook_cells
from grader.staff.build.cells import Cell, notebook_file
from grader.staff.draft.converting.companions import packages
from grader.staff.draft.converting.nbgrader_config import CONFIGS
from grader.staff.draft.drafts import Draft
from grader.staff.draft.solution import missing_libraries
from grader.staff.draft.spec_text import Value
from grader.staff.verify.hollow_answers.notebooks import unearned_checks

# Finds otter-grader's `config_file: PATH` at the start of a line in a notebook's raw JSON.
_CONFIG_FILE = re.compile(rb"""(?:"|\\n)config_file: *(?:'|\\")?([\w./-]+)""")

CELL_SECONDS = "30"
"""What nbgrader allows a cell. otter-grader sets no limit."""


def notebooks_in(files: Files) -> dict[str, list[Cell]]:
    """The cells of each .ipynb file."""
    return notebook_cells.notebooks_in({n: files[n] for n in files if n.endswith(".ipynb")})


def shared_configs(folder: Path, files: Files) -> Files:
    """The files that notebooks name as otter-grader's `config_file`, which may lie further up.

    Also the settings files of an nbgrader course, from all the folders above.
    """
    paths = {
        normpath(join(dirname(name), found.decode()))
        for name, data in files.items()
        if name.endswith(".ipynb")
        for found in _CONFIG_FILE.findall(data)
    }
    # `grade_id` in a cell's metadata marks an nbgrader notebook.
    if any(b'"grade_id"' in data for name, data in files.items() if name.endswith(".ipynb")):
        folder = folder.resolve()
        paths |= {"../" * (up + 1) + name for up in range(len(folder.parents)) for name in CONFIGS}
    return {path: (folder / path).read_bytes() for path in paths if (folder / path).is_file()}


def written(cells: list[Cell], original: bytes) -> bytes:
    """A notebook of these cells, in which added cells have an id if the format wants that."""
    if json.loads(original).get("nbformat_minor", 0) >= 5:
        cells = [{"id": f"added-{number}", **cell} for number, cell in enumerate(cells)]
    return notebook_file(cells, original)


def withhold_starter(draft: Draft, notebook: str, what: str) -> None:
    """Gives students an empty notebook, since staff's doesn't say what to keep from them."""
    draft.starter[notebook] = written([], draft.reference[notebook])
    draft.settings["starter"] = "own"
    draft.left_out.append(
        f"{notebook} doesn't say {what}, so students could get an answer. The starter is therefore "
        "empty. Add `--starter PATH` with the blank notebook that students get. If you have none, "
        "put `# BEGIN SOLUTION` and `# END SOLUTION` around each answer, written answers included."
    )


def notebook_draft(
    title: str, handed_in: Files, provided: Files, tests: list[str], requirements: bytes
) -> Draft:
    """A draft that has the notebooks and what is handed in with them, and no checks yet."""
    notebooks = {name: data for name, data in handed_in.items() if name.endswith(".ipynb")}
    code = {f"{name}.py": Notebook(name, data).joined() for name, data in notebooks.items()}
    code |= {name: data for name, data in (handed_in | provided).items() if name.endswith(".py")}
    code["<tests>"] = "\n".join(tests).replace(">>> ", "").encode()
    libraries, notes = packages(code, requirements)
    own = {name.split("/")[0] for name in handed_in}  # such a folder can't be provided whole
    settings: dict[str, Value] = {
        "title": title,
        "submit": sorted(handed_in),
        "optional": [],
        "provided": sorted(
            {name if name.split("/")[0] in own else name.split("/")[0] for name in provided}
        ),
        "packages": libraries,
        "limits": {"import_seconds": CELL_SECONDS, "memory_mb": "2048"},
    }
    names = ", ".join(f"`{name}`" for name in sorted(notebooks))
    handout = (
        f"# {title}\n\nThe questions are in {names}. Run `python check.pyz` to check your saved "
        "work, and then hand it in.\n"
    )
    notes.append(
        "Each converted test runs in the notebook's own process, where a student's code could read "
        "it or fake its result."
    )
    staff = {"README.md": handout.encode()}
    missing = missing_libraries(code)
    return Draft(settings, [], staff, handed_in | provided, missing, notes, withhold=_move_points)


def staff_marks(points: dict[str, float]) -> list[dict[str, str]]:
    """The entries of `marked_by_staff` for these questions."""
    return [{"name": name, "points": points_text(worth)} for name, worth in points.items()]


def _move_points(draft: Draft, grader: Grader) -> None:
    """Takes the points from the checks that pass without work, and keeps the total.

    The points go to the other checks of the same cell. If there are none, staff award them.
    """
    hollow = unearned_checks(grader)
    for check in [check for check in draft.checks if check.name in hollow]:
        points, check.points, cell = check.points or 0, 0, check.keys["cell"]
        heirs = [c for c in draft.checks if c.keys["cell"] == cell and c.name not in hollow]
        heirs = [heir for heir in heirs if heir.points]
        weights = [heir.points or 0 for heir in heirs]
        for heir, share in zip(heirs, shares(points + sum(weights), weights), strict=True):
            heir.points = share
        if not heirs:
            mark = {"name": f"{check.name} (by eye)", "points": points_text(points)}
            marks = cast(list[dict[str, str]], draft.settings["marked_by_staff"])
            marks.append(mark)
        place = f"the other checks of {cell}" if heirs else "`marked_by_staff`"
        draft.left_out.append(
            f'"{check.name}" has no points: {hollow[check.name]} passes it. They went to {place}.'
        )
