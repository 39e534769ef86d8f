"""`grader new`: makes an assignment from what staff have, or a small example that works."""

from __future__ import annotations

import argparse
import keyword
import os
import re
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from grader.cli import options
from grader.model.errors import Mistake
from grader.model.files import write_folder, write_tree
from grader.model.records import Files
from grader.runtime.reports.text import escape_controls
from grader.staff import template
from grader.staff.build import built
from grader.staff.spec.course import LOCK, Assignment

_MOST_LISTED = 5  # files of one folder
_GITIGNORE = b"""\
# Students' work and records. The output folder of `grader batch` ignores itself.
/submissions/
/*.zip
/*.csv
/*.xlsx

# What `grader kit` and `grader gradescope` write.
/dist/
/kit/

__pycache__/
.ipynb_checkpoints/
.venv/
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "name",
        metavar="NAME",
        help="The new assignment's name, which its folders under ./assignments and ./reference "
        "get.",
    )
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument(
        "--from",
        dest="source",
        metavar="PATH",
        type=options.existing_path,
        help="Draft the assignment from what you already have: a solution, a folder with a "
        "solution and its tests, or an assignment for another grader.",
    )
    origin.add_argument(
        "--like",
        choices=template.kinds(),
        default="function",
        help="The kind of example to start from. The default is `function`.",
    )
    parser.add_argument(
        "--starter",
        metavar="PATH",
        type=options.existing_path,
        help="The file or folder that students already get, such as a blank notebook. This option"
        " needs --from.",
    )


def run(arguments: argparse.Namespace) -> int:
    """Writes the assignment's files, and builds it."""
    name = arguments.name
    if not re.fullmatch(r"\w[\w-]*", name):
        raise Mistake(f"{name!r} can't be an assignment's name.", "Use letters, digits, - and _.")
    for folder in (Path("assignments", name), Path("reference", name), Path("starter", name)):
        if folder.exists():
            raise Mistake(f"{folder} exists already.", "Choose another name.")
    if arguments.source:
        from grader.staff.draft.origins import draft_assignment

        files, remarks = draft_assignment(name, arguments.source, arguments.starter)
        _write(files)
        print(escape_controls("\n".join(remarks)))
    elif arguments.starter:
        raise Mistake("`--starter` needs a solution to go with.", "Add `--from PATH`.")
    else:
        _write(_example(arguments.like, name))
    print(f"Try it: grader grade {name} reference/{name}")
    return 0


def _example(kind: str, name: str) -> Files:
    """The example's files with their lock. It is built elsewhere, so a failure leaves nothing."""
    files = template.example_files(kind, name, _module_for(name))
    with tempfile.TemporaryDirectory(prefix="grader-example-") as scratch:
        write_tree(Path(scratch), files)
        built(Assignment.find(f"{scratch}/assignments/{name}"))
        lock = Path(scratch, "assignments", name, LOCK)
        return files | ({f"assignments/{name}/{LOCK}": lock.read_bytes()} if lock.exists() else {})


def _module_for(name: str) -> str:
    module = name.replace("-", "_")
    taken = (*sys.stdlib_module_names, "helpers", "public", "drivers", "grader")
    is_usable = module.isidentifier() and not keyword.iskeyword(module) and module not in taken
    return module if is_usable else "answer"


def _write(files: Files) -> None:
    if not os.path.lexists(".gitignore"):
        files = {**files, ".gitignore": _GITIGNORE}
    write_folder(Path(), files)
    for folder, group in groupby(files, lambda path: path.split("/")[:2]):
        paths = list(group)
        summary = [f"{len(paths)} files in {'/'.join(folder)}"]
        for written in paths if len(paths) <= _MOST_LISTED else summary:
            print(f"Wrote {escape_controls(written)}")
