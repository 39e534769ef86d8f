"""File names that Linux can hold, and Windows or macOS can't."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Iterable

from grader.model.errors import Fault

DEVICE_ON_WINDOWS = re.compile(r"^(con|prn|aux|nul|com[1-9¹²³]|lpt[1-9¹²³])(?= *(\.|$))", re.I)
"""The start of a name that stands for a device there, whatever its suffix."""
_UNUSABLE_ON_WINDOWS = re.compile(r'[\0-\x1f\\:*?"<>|]|[. ]$')


def unholdable(paths: Iterable[str]) -> list[str]:
    """The paths that this system can't give a file of its own. Of two that clash, the later."""
    if sys.platform == "linux":
        return []
    spellings: dict[str, str] = {}  # of each file and folder, as the disk compares them
    found = []
    for path in paths:
        parts = path.split("/")
        places = ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]
        clashes = any(spellings.setdefault(_folded(place), place) != place for place in places)
        if clashes or any(map(_is_unusable, parts)):
            found.append(path)
    return found


def require_holdable(paths: Iterable[str]) -> None:
    """Raises Fault unless each path can have a file: code that needs one would fail without it."""
    lost = unholdable(paths)
    if lost:
        raise Fault(
            f"This system can't hold a file named {lost[0]!r} beside the others. "
            "Grade it in a Linux container (see `grader gradescope --dockerfile`)."
        )


def _folded(path: str) -> str:
    return unicodedata.normalize("NFD", path).casefold()


def _is_unusable(name: str) -> bool:
    if sys.platform != "win32":
        return False
    return bool(DEVICE_ON_WINDOWS.match(name) or _UNUSABLE_ON_WINDOWS.search(name))
