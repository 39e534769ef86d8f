"""Names of handed-in files: what one may have been called, and how a report shows it."""

from __future__ import annotations

import re
from functools import lru_cache
from posixpath import basename, splitext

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
    """What a file may have been called: its name, less one mark of a copy after another."""
    name = basename(path)[-MAX_NAME:].strip()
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
