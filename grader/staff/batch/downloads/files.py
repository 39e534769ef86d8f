"""Gives the same interface to a class's download, whether it is a folder or a zip.

The *download* is the folder or zip of all submissions that staff give to `grader batch`. The
platforms' readers look at its `names` to decide whose each file is. Later, `read` fetches one
submission's files through a `Reader`, which applies the limits on a submission.
"""

from __future__ import annotations

import contextlib
import functools
import lzma
import os
import re
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

from grader.model.errors import Fault, Mistake
from grader.model.records import Files
from grader.runtime.submission.reading import Reader, Refused, Unreadable

# The bit in a zip member's flags that says that its name is UTF-8. Without it, `zipfile` reads the
# name as code page 437.
_UTF8_NAME = 0x800
_READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
# A member of a zip, with its path relative to the current folder.
_Member = tuple[str, zipfile.ZipInfo]


class Download(ABC):
    """One folder of the download.

    Staff supplied the download, so a file that can't be read is a Fault, and not the student's
    failure.
    """

    names: dict[str, bool]
    """Each name in this folder, and whether it is a folder."""
    prefix: str
    """This folder's path from the top of the download, ending in a slash unless it is empty."""

    @abstractmethod
    def inside(self, name: str) -> Download:
        """The subfolder of this name. It is empty if it can't be listed."""

    @abstractmethod
    def _open(self, name: str) -> IO[bytes]: ...

    @abstractmethod
    def _add(self, reader: Reader, name: str, new_name: str) -> None: ...

    def matching(self, form: re.Pattern[str]) -> list[re.Match[str]]:
        """Matches the names against a pattern, in sorted order. Skips macOS's `._NAME` files."""
        names = sorted(name for name in self.names if not name.startswith("._"))
        return list(filter(None, map(form.fullmatch, names)))

    def name_within(self, name: str, own_name: str | None = None) -> str:
        """The path that an entry gets inside its submission.

        That is `own_name` if there is one. Otherwise a file keeps its name, and a folder becomes
        the submission's root.
        """
        return own_name or ("" if self.names[name] else name)

    @contextlib.contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """Opens one of the files in this folder."""
        try:
            with self._open(name) as file:
                yield file
        except _READ_ERRORS as error:
            raise Fault(f"{name} can't be read: {error}") from error

    def read(self, parts: dict[str, str]) -> Files:
        """The files of one submission. `parts` maps names here to the names that they get in it."""
        reader = Reader()
        for name, new_name in parts.items():
            if name not in self.names:
                raise Fault(f"{self.prefix}{name} is missing from the class's download.")
            try:
                self._add(reader, name, new_name)
            except Unreadable as error:
                cause = f"{self.prefix}{name} can't be read from the class's download. {error}"
                raise Fault(cause) from error
        return reader.finish()  # this unpacks the student's own zips, whose damage is no Fault


def open_download(path: Path, not_submissions: Collection[Path]) -> Download:
    """Opens a class's folder or zip. The paths in `not_submissions` are passed over."""
    if path.is_dir():
        os.listdir(path)  # the class itself must be readable
        return Folder(path.resolve(), {other.resolve() for other in not_submissions})
    try:
        members = _opened(path, os.getpid()).infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise Mistake(
            f"{path} is neither a folder nor a whole zip ({error}).",
            "Download the class again. For one submission, use `grader grade`.",
        ) from None
    return Zip(path, [(_name_of(member), member) for member in members])


class Folder(Download):
    """A download, or a part of one, that is a folder on disk."""

    def __init__(self, path: Path, not_submissions: set[Path], prefix: str = "") -> None:
        self.path, self._not_submissions, self.prefix = path, not_submissions, prefix
        skipped = {other.name for other in not_submissions if other.parent == path}
        self.names = {}
        with contextlib.suppress(OSError), os.scandir(path) as listing:  # `read` reports it
            self.names = {
                entry.name: entry.is_dir(follow_symlinks=False)
                for entry in listing
                if entry.name not in skipped
            }

    def inside(self, name: str) -> Download:
        return Folder(self.path / name, self._not_submissions, f"{self.prefix}{name}/")

    def _open(self, name: str) -> IO[bytes]:
        return open(self.path / name, "rb")

    def _add(self, reader: Reader, name: str, new_name: str) -> None:
        path = self.path / name
        if path.is_symlink() and path.exists():  # a dangling link is reported as unreadable
            raise Refused(f"{name} is a link, and links are not followed.")
        reader.add_path(path, new_name)


class Zip(Download):
    """A download that is a zip, or a folder within that."""

    def __init__(self, path: Path, members: list[_Member], prefix: str = "") -> None:
        self._path, self.prefix = path, prefix
        self._below: dict[str, list[_Member]] = defaultdict(list)
        self.names = {}
        for whole, member in members:
            name, slash, rest = whole.partition("/")
            if name:
                self._below[name].append((rest, member))
                self.names[name] = bool(slash)

    def inside(self, name: str) -> Download:
        return Zip(self._path, self._below[name], f"{self.prefix}{name}/")

    def _open(self, name: str) -> IO[bytes]:
        return _opened(self._path, os.getpid()).open(self._below[name][0][1])

    def _add(self, reader: Reader, name: str, new_name: str) -> None:
        members = [
            (f"{new_name}/{rest}" if self.names[name] else new_name, member)
            for rest, member in self._below[name]
        ]
        reader.add_members(_opened(self._path, os.getpid()), members, any_compression=True)


@functools.cache
def _opened(path: Path, process: int) -> zipfile.ZipFile:
    """Opens the zip once for each process, since forked processes would share a file position."""
    return zipfile.ZipFile(path)


def _name_of(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:  # Ruby and macOS write UTF-8 without saying so
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/").removeprefix("./").lstrip("/")
