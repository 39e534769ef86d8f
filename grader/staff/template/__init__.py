"""The small working assignments that `grader new` starts from, a folder for each kind.

A file's name ends in `.txt`, so that tools take it for data. `$name` and `$module` in it are filled
in, and so is `MODULE` in its name. Those in `reference/` go to the reference's folder.
"""

from __future__ import annotations

import re
from pathlib import Path
from string import Template

from grader.model.records import Files

_HERE = Path(__file__).parent


def kinds() -> list[str]:
    """The kinds of assignment that there is an example of."""
    return sorted(spec.parent.name for spec in _HERE.glob("*/assignment.yaml.txt"))


def is_example_handout(handout: bytes) -> bool:
    """Whether a handout is an example's, but for its title, its file names and its spacing."""
    words = handout.decode(errors="replace").partition("\n")[2].split()
    for path in _HERE.glob("*/README.md.txt"):
        example = " ".join(path.read_text("utf-8").partition("\n")[2].split())
        if re.fullmatch(re.sub(r"\\\$(name|module)", r"\\S+", re.escape(example)), " ".join(words)):
            return True
    return False


def example_files(kind: str, name: str, module: str) -> Files:
    """An example's files, by their paths in the course."""
    files = {}
    for path in sorted((_HERE / kind).rglob("*.txt")):
        inner = path.relative_to(_HERE / kind).as_posix().removesuffix(".txt")
        folder = "reference" if inner.startswith("reference/") else "assignments"
        inner = inner.removeprefix("reference/").replace("MODULE", module)
        text = Template(path.read_text("utf-8")).safe_substitute(name=name, module=module)
        files[f"{folder}/{name}/{inner}"] = text.encode()
    return files
