"""What the cache remembers of a suite. An entry serves only the setting that it was made in."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys

from grader.model.files import cache_folder, write_whole
from grader.model.installation import PACKAGE_FOLDER
from grader.model.records import Files
from grader.runtime.packages import installed_stamp

_KEPT_ENTRIES = 200


def cache_key(name: str, *folders: Files) -> str:
    """A digest of these files, the grader, Python and the installed packages."""
    stamps = sorted(
        (file, os.stat(f"{folder}/{file}").st_mtime_ns)
        for folder, _, files in os.walk(PACKAGE_FOLDER)
        for file in files
        if file.endswith(".py")
    )
    setting = (sys.version, sys.prefix, stamps, installed_stamp(), name)
    digest = hashlib.sha256(repr(setting).encode())
    for files in folders:
        for path, data in files.items():
            digest.update(f"{path!r} {len(data)} ".encode() + data)
        digest.update(b"/")
    return digest.hexdigest()[:32]


def recall(key: str) -> bytes | None:
    """What was remembered under the key. None if nothing was, or any byte of it has changed."""
    try:
        seal, _, data = (cache_folder() / f"{key}.suite").read_bytes().partition(b"\n")
    except OSError:
        return None
    return data if seal == _seal(key, data) else None


def remember(key: str, data: bytes) -> None:
    """Stores the data, if the cache can be written to, and drops the oldest entries."""
    with contextlib.suppress(OSError):
        folder = cache_folder()
        for old in sorted(folder.glob("*.suite"), key=os.path.getmtime)[:-_KEPT_ENTRIES]:
            old.unlink()
        write_whole(folder / f"{key}.suite", _seal(key, data) + b"\n" + data)


def _seal(key: str, data: bytes) -> bytes:
    return hashlib.sha256(key.encode() + data).hexdigest().encode()
