"""The scratch folder: the only place where a confined job may write. Each job gets a fresh one."""

from __future__ import annotations

import contextlib
import functools
import os
import shutil
import subprocess
import sys
import tempfile

from grader.model.records import Files
from grader.runtime.sandbox.janitor import removed_if_killed
from grader.runtime.sandbox.large_files import LargeFiles

MAX_TOTAL_MB = 128
MAX_ENTRIES = 10_000


@functools.cache
def temporary_folder() -> str:
    """The folder that holds scratch folders.

    It is cached, because the pytest host later points `tempfile` into a job's folder.
    """
    return tempfile.gettempdir()


class Scratch:
    """A private `root` folder, inside which the folder `path` is created anew for each job."""

    def __init__(
        self, cleanup: contextlib.ExitStack, parent: str, owner: int = 0, links: bool = False
    ) -> None:
        """Creates the root in `parent`, and has `cleanup` remove it.

        With an `owner`, the job's files belong to that user ID. With `links`, large files are
        hard-linked and not copied, which is safe only if a job can't set a file's times.
        """
        self.root = os.path.realpath(tempfile.mkdtemp(prefix="grader-", dir=parent))
        os.chmod(self.root, 0o711)
        # Every job has the same path, and the root holds nothing else.
        self.path = f"{self.root}/job"
        self._owner = owner
        self._links = links
        self._large = LargeFiles(parent)
        self._given_bytes = 0
        cleanup.callback(self._remove)
        cleanup.enter_context(removed_if_killed(self.root))

    def fill(self, files: Files) -> None:
        """Makes the job's folder, with these files in it."""
        os.mkdir(self.path, 0o700)
        self._chown(self.path)
        self._given_bytes = sum(map(len, files.values()))
        for name, data in files.items():
            path = self.path
            *folders, last = name.split("/")
            for folder in folders:
                path = f"{path}/{folder}"
                with contextlib.suppress(FileExistsError):
                    os.mkdir(path)
                    self._chown(path)
            path = f"{path}/{last}"
            if self._links and self._large.takes(data):
                self._large.link(name, files, path)
            else:
                with open(path, "xb") as file:
                    file.write(data)
            self._chown(path)

    def empty(self) -> bool:
        """Removes the job's folder, and says whether that worked.

        The folder itself goes too, since its size and times could carry information to the next
        job.
        """
        try:
            _clear(self.root)
        except (OSError, RecursionError):
            return False
        return True

    def _remove(self) -> None:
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
        """Whether the job has exceeded its disk quota.

        `unnamed_bytes` are in open, deleted files.
        """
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
            except OSError:  # a folder that is unreadable or too deep could hide any amount
                return True
        return count > MAX_ENTRIES or size > MAX_TOTAL_MB << 20

    def _chown(self, target: str) -> None:
        if self._owner:
            os.chown(target, self._owner, self._owner)


def _clear(folder: str) -> None:
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            _clear(entry.path)
            os.rmdir(entry.path)
        else:
            os.unlink(entry.path)
