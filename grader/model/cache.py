"""The cache: what was slow to make, kept in a private folder under a key."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from grader.model.files import write_whole
from grader.model.installation import PACKAGE_FOLDER

Kind = Literal["suite", "program"]
_KEPT_ENTRIES: dict[Kind, int] = {"suite": 200, "program": 32}


def cache_folder() -> Path:
    """Private, since built suites hold the reference and its results."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("GRADER_CACHE") or base / "grader").absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@functools.cache
def program_stamp() -> str:
    """A digest that changes with Python, and with the grader's own source in a folder or a zip."""
    archive = Path(PACKAGE_FOLDER).parent
    is_zipped = archive.is_file()
    stamps = (
        _seal("", archive.read_bytes()) if is_zipped else sorted(_source_stamps(PACKAGE_FOLDER))
    )
    setting = (sys.version, sys.prefix, sys.flags.optimize, PACKAGE_FOLDER, stamps)
    return hashlib.sha256(repr(setting).encode()).hexdigest()[:32]


def _source_stamps(folder: str) -> Iterator[str]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            file = entry.stat()
            yield f"{entry.name} {file.st_mtime_ns} {file.st_size}"
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _source_stamps(entry.path)


def recall(key: str, kind: Kind = "suite") -> bytes | None:
    """What was remembered under the key. None if nothing was, or any byte of it has changed."""
    try:
        with open(cache_folder() / f"{key}.{kind}", "rb") as file:
            seal, data = file.readline().rstrip(b"\n"), file.read()
    except (OSError, RuntimeError):  # the second is for a user who has no home
        return None
    return data if seal == _seal(key, data) else None


def remember(key: str, data: bytes, kind: Kind = "suite") -> None:
    """Stores the data, if the cache can be written to, and drops the oldest of its kind."""
    with contextlib.suppress(OSError, RuntimeError):
        folder = cache_folder()
        by_age = sorted(folder.glob(f"*.{kind}"), key=os.path.getmtime)
        for old in by_age[: -_KEPT_ENTRIES[kind]]:
            old.unlink()
        write_whole(folder / f"{key}.{kind}", _seal(key, data) + b"\n" + data)


def made_once(name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` returns, which may depend only on the name, this grader and its Python."""
    key = f"{program_stamp()}-{name}"
    data = recall(key, "program")
    if data is None:
        data = make()
        remember(key, data, "program")
    return data


def _seal(key: str, data: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(data)
    return digest.hexdigest().encode()
