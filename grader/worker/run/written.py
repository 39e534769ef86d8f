"""Reports which files the student's code wrote, and restores the job's folder for the next case.

The code that runs a check calls `snapshot` first, and `take` after each run of the student's code.
If that code wrote "hi" to `out.txt`, `take` returns `{"out.txt": {"kind": "text", "content":
"hi"}}` and deletes the file. The grader compares that report with the reference's.

A file's *stamp* is its modification time, size and inode number. Comparing stamps saves reading
every file after every case.
"""

from __future__ import annotations

import contextlib
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

from grader.wire.digests import digest, words_digest
from grader.worker import import_hooks, setup
from grader.worker.run import formats

_MAX_FILES = 1000
_MAX_TEXT = 1_000_000  # characters, for all files together
_CLOCK_TICK_NS = 50_000_000  # two writes within this time may leave the same stamp
# The folder is also the job's home and its place for temporary files. Those get a prefix that no
# file of an assignment has, so that `tmp_results.txt` is not taken for one.
import_hooks.when_loaded("tempfile", lambda tempfile: setattr(tempfile, "template", "tmp~"))
# Files that Python and libraries make by themselves. They are neither reported nor removed.
_CLUTTER = re.compile(
    r"__pycache__|\.cache|\.config|\.matplotlib|tmp~.*|.*\.(db|sqlite3?)-(journal|wal|shm)"
)


class _Original:
    """A file as it was at the snapshot."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.content = _read(path)
        self._note_stamp()

    def is_touched(self) -> bool:
        """Whether the file was written since the snapshot."""
        if _stamp(self.path) != self.stamp:
            return True
        if self.stamp_is_proof:
            return False
        self._note_stamp()
        return _read(self.path) != self.content

    def put_back(self) -> None:
        """Gives the file its old content again."""
        with open(self.path, "wb") as file:
            file.write(self.content)
        self._note_stamp()

    def _note_stamp(self) -> None:
        self.stamp = _stamp(self.path)
        # A file written just now could be written again without its time changing. Until the file
        # is older than one clock tick, `is_touched` must compare contents too.
        self.stamp_is_proof = time.time_ns() - self.stamp[0] > _CLOCK_TICK_NS


Snapshot = dict[str, _Original | None]
"""By relative path, each folder before what it holds. A folder is None."""


def snapshot() -> Snapshot:
    """The job's folder as it is now. It serves any number of calls of `take`."""
    return {name: None if is_folder else _Original(_path(name)) for name, is_folder in _entries()}


def take(before: Snapshot) -> dict[str, dict[str, str]]:
    """Reports what was written, changed or removed since the snapshot, and undoes those changes.

    The report has an entry for each path. An entry's "kind" is "removed", "folder", "text", "long
    text", "bytes" or "format". Long text and bytes are sent as checksums.
    """
    now = dict(_entries())
    was_folder = {name: original is None for name, original in before.items()}
    kept = {name for name, is_folder in now.items() if was_folder.get(name) == is_folder}
    added = [name for name in now if name not in kept]
    removed = [name for name in before if name not in kept]
    touched = [name for name, file in before.items() if name in kept and file and file.is_touched()]

    changes = {name: {"kind": "removed"} for name in removed if name not in now}
    room = _MAX_TEXT
    for name in [*touched, *added][:_MAX_FILES]:
        if now[name]:
            changes[name] = {"kind": "folder"}
            continue
        content, original = _read(_path(name)), before.get(name)
        changes[name] = _described(name, content, room)
        room -= sum(map(len, changes[name].values()))
        if original and original.content == content:
            # The code wrote the file, but with the content that the file already had.
            changes[name]["note"] = "as before"

    _restore(before, [(name, now[name]) for name in added], [*removed, *touched])
    return dict(sorted(changes.items()))


def lay(files: dict[str, str | bytes | None], original: Snapshot) -> Snapshot:
    """Restores the `original` folder, writes one case's input files, and returns a new snapshot.

    A file whose content is None is deleted.
    """
    take(original)
    for name, content in files.items():
        path = _path(name)
        if content is None:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)
            continue
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
    return snapshot()


def note_reads(paths: set[str]) -> None:
    """From now on, adds to `paths` each file that is opened to be read, and each listed folder."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        # The third argument of Python's audit event "open" has the flags.
        is_read = event == "open" and not arguments[2] & os.O_WRONLY
        if (is_read or event in ("os.listdir", "os.scandir")) and not isinstance(arguments[0], int):
            paths.add(os.path.abspath(os.fsdecode(arguments[0] or ".")))

    sys.addaudithook(note)


def new_among(paths: set[str], before: Snapshot) -> list[str]:
    """Lists what was created since the snapshot and is in `paths`, or directly in a
    folder there.
    """
    return [
        name
        for name, _ in _entries()
        if name not in before and paths & {_path(name), os.path.dirname(_path(name))}
    ]


def put_back(names: Iterable[str], before: Snapshot) -> None:
    """Gives just these files the content that they had, if they were there."""
    _restore(before, [], [name for name in names if name in before])


def _described(name: str, content: bytes, room: int) -> dict[str, str]:
    """The entry for a file, with at most `room` characters of text."""
    # For a known format, such as a zip archive, "holds" is a text that describes the contents.
    entry = formats.described(_path(name), content)
    if entry:
        if len(entry.get("holds", "")) > room:
            entry["holds"] = words_digest(entry["holds"])
        return {key: text for key, text in entry.items() if key != "pixels" or len(text) <= room}
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return {"kind": "bytes", "content": digest(content)}
    if len(text) > room:
        return {"kind": "long text", "content": words_digest(text)}
    return {"kind": "text", "content": text}


def _restore(before: Snapshot, added: list[tuple[str, bool]], altered: list[str]) -> None:
    for name, is_folder in reversed(added):
        with contextlib.suppress(OSError):  # it holds clutter, or is still open on Windows
            if is_folder:
                os.rmdir(_path(name))
            else:
                os.unlink(_path(name))
    for name in altered:
        with contextlib.suppress(OSError):
            original = before[name]
            if original:
                original.put_back()
            else:
                os.mkdir(_path(name))


def _entries(folder: str = "") -> Iterator[tuple[str, bool]]:
    """Each file and folder, and whether it is a folder."""
    with os.scandir(_path(folder)) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if _CLUTTER.fullmatch(entry.name):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield folder + entry.name, True
            yield from _entries(f"{folder}{entry.name}/")
        elif entry.is_file(follow_symlinks=False):
            yield folder + entry.name, False


def _path(name: str) -> str:
    return os.path.join(setup.folder, name)


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _stamp(path: str) -> tuple[int, int, int]:
    status = os.stat(path)
    return status.st_mtime_ns, status.st_size, status.st_ino
