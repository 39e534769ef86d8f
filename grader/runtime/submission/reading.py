"""Reads a file, a folder or a zip into memory, within limits. Clutter and links are left out.

This is the first step in grading a submission: `read_files` returns a dict from each path to its
bytes. The limits protect against a huge upload or a zip bomb. *Clutter* is hidden files and what
tools leave behind, such as `__pycache__`. A file that can't be read safely keeps its name, but gets
a placeholder such as `LINK` for its content, so that the report can say why it is missing.
"""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from grader.model.records import Files

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

MAX_MB = 100
MAX_FILES = 5000
MAX_FOLDER_DEPTH = 20
MAX_ZIP_DEPTH = 3
MAX_ZIP_ENTRIES = 200_000  # clutter included
LINK = b"\0link"
SPECIAL = b"\0special"
TOO_LARGE = b"\0too large"
OUTSIDE = b"\0outside"
UNREAD = {
    LINK: "is a link, and links are not followed. Hand in the file itself",
    SPECIAL: "is a pipe or a device, and not a file",
    TOO_LARGE: f"would make the submission larger than {MAX_MB} MB",
    OUTSIDE: "leads out of the zip. Make the zip from inside the folder that has your files",
}
"""What stands for the content of a file that wasn't read, and the reason that a report gives."""
TOOL_MARK = b"# This file comes with the checker. It is no part of your work, and is not graded."
"""The first line of `check.py` and of a replayed case. Rules and style checks must not see them."""

_CODE = (".py", ".ipynb")
_CLUTTER = {"__macosx", "__pycache__", "site-packages", "node_modules", "thumbs.db", "desktop.ini"}
_ENCRYPTED = 0x1  # among the flags of a zip's member
# A folder with one of these is a virtual environment, which is left out.
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}


class Refused(Exception):
    """The submission can't be read. The message is for the student."""


class Unreadable(Refused):
    """The bytes can't be had, because of a failing disk, a permission or a damaged zip."""


def why_unread(data: bytes) -> str:
    """The reason, if this content only stands for a file. Empty for a file that was read."""
    return next((reason for mark, reason in UNREAD.items() if data == mark), "")


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or was left by a tool."""
    return name.startswith(".") or name.lower() in _CLUTTER or name.endswith(".pyc")


def read_files(path: Path) -> Files:
    """The files at a path, by their names. Raises Refused if they can't be had."""
    reader = Reader()
    reader.add_path(path, "" if path.is_dir() else path.name)
    return reader.finish()


class _Found(NamedTuple):
    """A file on disk that is yet to be read."""

    name: str
    path: str
    status: os.stat_result


class Reader:
    """Gathers one submission, from any number of paths and members of a zip.

    Small files are read first, so that a large stray one crowds out nothing that is needed.
    """

    def __init__(self) -> None:
        self._files: Files = {}
        self._count = self._size = 0

    def add_path(self, path: Path, name: str) -> None:
        """Adds a file under this name, or a folder's content below it."""
        try:
            if path.is_dir():
                found = list(self._walk(str(path), f"{name}/" if name else ""))
            else:
                self._count_entry(name)
                found = [_Found(name, str(path), path.stat())]
            for file in sorted(found, key=lambda file: (file.status.st_size, file.name)):
                self._files[file.name] = self._content(file)
        except OSError as error:
            unreadable = os.path.basename(error.filename or path)
            raise Unreadable(f"{unreadable} can't be read: {error.strerror}.") from error

    def add_members(
        self,
        archive: ZipFile,
        members: Iterable[tuple[str, ZipInfo]],
        *,
        any_compression: bool = False,
    ) -> None:
        """Adds members of a zip, each under the name that it is paired with.

        `any_compression` is for staff's zips: `zipfile` bounds the output of deflate alone.
        """
        named = [(name.replace("\\", "/").split("/"), info) for name, info in members]
        environments = {
            tuple(parts[:n])
            for parts, _ in named
            for n, part in enumerate(parts[:MAX_FOLDER_DEPTH])
            if part in _ENVIRONMENT_MARKS and n and not parts[n - 1].lower().endswith(".zip")
        }
        for whole, info in sorted(named, key=lambda member: member[1].file_size):
            parts = [part for part in whole if part not in ("", ".")]
            if not whole[-1] or not parts or any(is_clutter(p) for p in parts if p != ".."):
                continue
            # After `python -m venv .` the student's own files lie in the environment's folder.
            depth = len(whole) - 1 if whole[-1].endswith(_CODE) else len(whole)
            depths = range(min(depth, MAX_FOLDER_DEPTH))
            if any(tuple(whole[:n]) in environments for n in depths):
                continue
            name = "/".join(parts)
            self._count_entry(name)
            if ".." in parts:
                self._files[name] = OUTSIDE
            else:
                self._files[name] = self._member(archive, info, name, any_compression)

    def finish(self) -> Files:
        """Returns the files, after opening zips for as long as no code is in sight."""
        for depth in range(MAX_ZIP_DEPTH + 1):
            zips = [
                name
                for name, data in self._files.items()
                if name.lower().endswith(".zip") and not why_unread(data)
            ]
            within = (name for name, data in self._files.items() if data != OUTSIDE)
            if not zips or any(name.lower().endswith(_CODE) for name in within):
                break
            if depth == MAX_ZIP_DEPTH:
                raise Refused(f"The submission has zips within zips more than {depth} deep.")
            for name in zips:
                self._unzip(name, self._files.pop(name))
        return dict(sorted(self._files.items()))

    def _unzip(self, name: str, data: bytes) -> None:
        import zipfile

        self._size -= len(data)
        # These bytes start each entry of a zip's directory. Count them before `zipfile` loads them
        # all.
        if data.count(b"PK\x01\x02") > MAX_ZIP_ENTRIES:
            raise Refused(f"{name} has more than {MAX_ZIP_ENTRIES:,} entries.")
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
        except Exception as error:
            raise Refused(f"{name} is not a zip file, or is damaged. Make it again.") from error
        self.add_members(
            archive, ((f"{name}/{info.filename}", info) for info in archive.infolist())
        )

    def _member(self, archive: ZipFile, info: ZipInfo, name: str, any_compression: bool) -> bytes:
        import zipfile

        # The upper 16 bits hold the member's Unix file mode.
        if stat.S_ISLNK(info.external_attr >> 16):
            return LINK
        if info.flag_bits & _ENCRYPTED:
            raise Unreadable("The zip has a password. Hand it in without one.")
        is_plain = info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if not (is_plain or any_compression):
            raise Unreadable("The zip uses an unusual compression. Make a plain zip.")
        if not self._reserve(info.file_size):
            return TOO_LARGE
        try:
            with archive.open(info) as member:
                return member.read(info.file_size + 1)
        except Exception as error:  # zipfile has many types for one cause
            raise Unreadable(f"The zip is damaged at {name}. Make it again.") from error

    def _walk(self, folder: str, prefix: str) -> Iterator[_Found]:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not is_clutter(entry.name)]
        if prefix and any(entry.name in _ENVIRONMENT_MARKS for entry in entries):
            # After `python -m venv .` the student's own files lie beside it.
            entries = [entry for entry in entries if entry.name.endswith(_CODE)]
        for entry in entries:
            self._count_entry(prefix + entry.name)
            if entry.is_dir(follow_symlinks=False):
                yield from self._walk(entry.path, f"{prefix}{entry.name}/")
            else:
                yield _Found(prefix + entry.name, entry.path, entry.stat(follow_symlinks=False))

    def _content(self, found: _Found) -> bytes:
        if stat.S_ISLNK(found.status.st_mode):
            return LINK
        if not stat.S_ISREG(found.status.st_mode):
            return SPECIAL
        if not self._reserve(found.status.st_size):
            return TOO_LARGE
        with open(found.path, "rb") as file:
            return file.read()

    def _reserve(self, size: int) -> bool:
        """Takes room for a file, if there is enough."""
        if self._size + size > MAX_MB * 1_000_000:
            return False
        self._size += size
        return True

    def _count_entry(self, name: str) -> None:
        self._count += 1
        advice = "Hand in only the files that the handout asks for."
        if self._count > MAX_FILES:
            raise Refused(f"The submission has more than {MAX_FILES:,} files. {advice}")
        if name.count("/") > MAX_FOLDER_DEPTH:
            raise Refused(f"The submission has folders more than {MAX_FOLDER_DEPTH} deep. {advice}")
