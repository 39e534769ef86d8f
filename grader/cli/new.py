"""`grader new`: makes a small working assignment."""

from __future__ import annotations

import argparse
import keyword
import re
import sys
from importlib import resources
from pathlib import Path
from string import Template

from grader.model.errors import Mistake
from grader.model.files import write_tree
from grader.staff.build import built
from grader.staff.spec.course import Assignment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("name", metavar="NAME")


def run(arguments: argparse.Namespace) -> int:
    """Writes the assignment's files, and builds it."""
    name = arguments.name
    if not re.fullmatch(r"\w[\w-]*", name):
        raise Mistake(f"{name!r} can't be an assignment's name.", "Use letters, digits, - and _.")
    for folder in (Path("assignments", name), Path("reference", name)):
        if folder.exists():
            raise Mistake(f"{folder} exists already.", "Choose another name.")
    module = name.replace("-", "_")
    taken = (*sys.stdlib_module_names, "helpers", "public", "drivers", "grader")
    if not module.isidentifier() or keyword.iskeyword(module) or module in taken:
        module = "answer"
    templates = {
        f"assignments/{name}/assignment.yaml": "assignment.yaml.txt",
        f"assignments/{name}/README.md": "handout.md.txt",
        f"reference/{name}/{module}.py": "reference.py.txt",
    }
    for path, template in templates.items():
        text = (resources.files("grader.staff") / "template" / template).read_text("utf-8")
        write_tree(Path(), {path: Template(text).substitute(name=name, module=module).encode()})
        print(f"Wrote {path}")
    built(Assignment.find(name))
    print(f"Wrote assignments/{name}/cases.lock\nTry it: grader grade {name} reference/{name}")
    return 0
