"""Recognises a handed-in file that was renamed by accident, and shows file names in reports.

Browsers and course sites add marks to names, so `task.py` may arrive as `task (1).py`, `Copy of
task.py` or `task.py.txt`. The code that arranges a submission uses `may_be` to find the file that
the spec asks for.
"""

from __future__ import annotations

import re
from functools import lru_cache
from posixpath import basename, splitext

# Students choose these names, so each limit bounds the work on a name or the length of a message.
MAX_NAME = 200
_MAX_LISTED = 8
_MAX_FORMER_NAMES = 8
_LONGEST_MARK = 50
# What browsers, file managers and course sites add to a file's name when it is saved again.
_COPY_MARK = re.compile(r"(?: ?\(\d+\)|(?: -)? copy|-[0-9a-f]{8}-[0-9a-f-]{27}|[ -]\d+)$", re.I)


@lru_cache(maxsize=10_000)
def names_for(path: str) -> tuple[str, ...]:
    """The `former_names` of a file, in lower case."""
    return former_names(path.lower())


def former_names(path: str) -> tuple[str, ...]:
    """The names that a file may have had, with the marks of copying removed one at a time.

    For `task copy (2).py`, they are that name, `task copy.py` and `task.py`.
    """
    name = basename(path)[-MAX_NAME:].strip()
    # Drop a second suffix, as in `task.py.py`, `task.py.txt` or `hw.ipynb.json`.
    stem, suffix = splitext(re.sub(r"(\.py|\.ipynb)(?:\1|\.txt|\.json)$", r"\1", name))
    stems = [stem, re.sub(r"(?i)^copy of ", "", stem)]
    while len(stems) < _MAX_FORMER_NAMES:
        mark = _COPY_MARK.search(stems[-1][-_LONGEST_MARK:])
        if not mark:
            break
        stems.append(stems[-1].removesuffix(mark[0]))
    return tuple(stem + suffix for stem in stems)


def may_be(path: str, wanted: str) -> bool:
    """Whether a file may be the wanted one, saved under another name."""
    return basename(wanted).lower() in names_for(path)


def shown(path: str) -> str:
    """The path as the student knows it, without the zip that it came in."""
    return path.rpartition(".zip/")[2][-MAX_NAME:]


def listed(paths: list[str]) -> str:
    """The first few paths, for a sentence."""
    text = ", ".join(map(shown, paths[:_MAX_LISTED]))
    return f"{text}, ..." if len(paths) > _MAX_LISTED else text
