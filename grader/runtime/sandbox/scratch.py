"""The one folder in which a confined job may write. It is made anew for each job."""

from __future__ import annotations

import contextlib
import functools
import os
import shutil
import subprocess
import sys
import tempfile

from grader.model.records import Files
from grader.runtime.sandbox.large_files import LargeFiles

MAX_TOTAL_MB = 128
MAX_ENTRIES = 10_000


@functools.cache
def temporary_folder() -> str:
    """Where jobs' folders go. It is cached, as the pytest host points `tempfile` into a job."""
    return tempfile.gettempdir()


class Scratch:
    """A private root folder, in which each job in turn gets the folder `path`."""

    def __init__(self, parent: str, owner: int = 0, links: bool = False) -> None:
        """With an `owner`, the folder and what is put into it belong to that user.

        `links` to large files, in place of copies, are safe only if a job can't set a file's times.
        """
        self.root = os.path.realpath(tempfile.mkdtemp(prefix="grader-", dir=parent))
        os.chmod(self.root, 0o711)
        self.path = f"{self.root}/job"  # the same for each job, and all that the root holds
        self._owner = owner
        self._links = links
        self._large = LargeFiles(parent)
        self._given_bytes = 0

    def fill(self, files: Files) -> None:
        """Makes the job's folder, with these files in it."""
        os.mkdir(self.path, 0o700)
        self._give(self.path)
        self._given_bytes = sum(map(len, files.values()))
        for name, data in files.items():
            path = self.path
            *folders, last = name.split("/")
            for folder in folders:
                path = f"{path}/{folder}"
                with contextlib.suppress(FileExistsError):
                    os.mkdir(path)
                    self._give(path)
            path = f"{path}/{last}"
            if self._links and self._large.takes(data):
                self._large.link(name, files, path)
            else:
                with open(path, "xb") as file:
                    file.write(data)
            self._give(path)

    def empty(self) -> bool:
        """Removes the job's folder, if it can. An emptied one would keep its size and times."""
        try:
            _clear(self.root)
        except (OSError, RecursionError):
            return False
        return True

    def remove(self) -> None:
        """Removes the root, whatever a job has left in it."""
        self._large.close()
        with contextlib.suppress(OSError):  # a process that is being killed may add an entry yet
            if self.empty():
                return os.rmdir(self.root)
        if sys.platform == "win32":
            return shutil.rmtree(self.root, ignore_errors=True)
        # These cope with any depth, and with folders that were made unreadable.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, "--", self.root], stderr=subprocess.DEVNULL, check=False)

    def is_overfull(self, unnamed_bytes: int) -> bool:
        """Whether what the job added, with its open but unnamed files, passes the quota."""
        size, count = unnamed_bytes - self._given_bytes, 0
        folders = [self.path]
        while folders and count <= MAX_ENTRIES:
            try:
                with os.scandir(folders.pop()) as entries:
                    for entry in entries:
                        count += 1
                        size += entry.stat(follow_symlinks=False).st_size
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:  # unreadable or too deep to name, so it could hide any amount
                return True
        return count > MAX_ENTRIES or size > MAX_TOTAL_MB << 20

    def _give(self, target: str) -> None:
        if self._owner:
            os.chown(target, self._owner, self._owner)


def _clear(folder: str) -> None:
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            _clear(entry.path)
            os.rmdir(entry.path)
        else:
            os.unlink(entry.path)
