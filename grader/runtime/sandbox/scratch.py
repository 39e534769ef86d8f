"""The one folder in which a confined job may write. It is made anew for each job."""

from __future__ import annotations

import contextlib
import functools
import os
import subprocess
import tempfile

from grader.model.records import Files

MAX_TOTAL_MB = 128
MAX_ENTRIES = 10_000


@functools.cache
def temporary_folder() -> str:
    """Where jobs' folders go. It is cached, as the pytest host points `tempfile` into a job."""
    return tempfile.gettempdir()


class Scratch:
    """A private root folder, in which each job in turn gets the folder `path`."""

    def __init__(self, parent: str, owner: int = 0) -> None:
        """With an `owner`, the folder and what is put into it belong to that user."""
        self.root = os.path.realpath(tempfile.mkdtemp(prefix="grader-", dir=parent))
        os.chmod(self.root, 0o711)
        self.path = f"{self.root}/job"  # the same for each job, and all that the root holds
        self._owner = owner

    def fill(self, files: Files) -> None:
        """Makes the job's folder, with these files in it."""
        os.mkdir(self.path, 0o700)
        self._give(self.path)
        for name, data in files.items():
            path = self.path
            *folders, last = name.split("/")
            for folder in folders:
                path = f"{path}/{folder}"
                with contextlib.suppress(FileExistsError):
                    os.mkdir(path)
                    self._give(path)
            with open(f"{path}/{last}", "xb") as file:
                file.write(data)
                self._give(file.fileno())

    def empty(self) -> bool:
        """Removes the job's folder, if it can. An emptied one would keep its size and times."""
        try:
            _clear(self.root)
        except (OSError, RecursionError):
            return False
        return True

    def remove(self) -> None:
        """Removes the root, whatever a job has left in it."""
        with contextlib.suppress(OSError):  # a process that is being killed may add an entry yet
            if self.empty():
                return os.rmdir(self.root)
        # These cope with any depth, and with folders that were made unreadable.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, "--", self.root], stderr=subprocess.DEVNULL, check=False)

    def is_overfull(self, unnamed_bytes: int) -> bool:
        """Whether the folder, with the job's open but unnamed files, passes its quota."""
        size, count = unnamed_bytes, 0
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

    def _give(self, target: str | int) -> None:
        if self._owner:
            os.chown(target, self._owner, self._owner)


def _clear(folder: str) -> None:
    for name in os.listdir(folder):
        try:
            os.unlink(f"{folder}/{name}")
        except IsADirectoryError:
            _clear(f"{folder}/{name}")
            os.rmdir(f"{folder}/{name}")
