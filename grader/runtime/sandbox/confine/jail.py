"""Confinement for root without Landlock: a chroot that holds only Python, and an unused user ID."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path
from typing import Any

from grader.model.cache import cache_folder
from grader.runtime.sandbox import interpreter
from grader.runtime.sandbox.confine import readable, syscalls, users
from grader.runtime.sandbox.confine.base import MAX_TASKS, Confinement
from grader.runtime.sandbox.scratch import Scratch

_DEVICES = ("/dev/null", "/dev/urandom")
_LOADED_LATE = ("libgcc_s.so.1",)  # glibc opens it when a thread exits


class Jail(Confinement):
    """Confines the server to a chroot. Each job then becomes a user without rights."""

    @staticmethod
    def obstacle() -> str:
        if not users.can_switch_user(users.SYS_CHROOT):
            return "needs root, with the right to chroot and to change user"
        return ""

    def prepare(self, cleanup: contextlib.ExitStack) -> tuple[Scratch, dict[str, Any]]:
        self._root = _ready_jail()
        user = users.reserve_user(cleanup)
        scratch = Scratch(cleanup, str(self._root / "jobs"), user, links=True)
        self._filter = syscalls.server_filter()
        return scratch, {"tasks": MAX_TASKS, "user": user}

    def enter(self) -> None:
        os.chroot(self._root)
        os.chdir("/")
        syscalls.load_first_filter(self._filter)


def _ready_jail() -> Path:
    """The jail's root folder.

    It is built, mostly from hard links, once for each set of packages.
    """
    stamps = [(path, os.stat(path).st_mtime_ns) for path in interpreter.import_path()]
    stamps += [(path, 0) for path in sorted(readable.python_files())]
    jails = cache_folder().resolve() / "jails"
    python = hashlib.sha256(sys.executable.encode()).hexdigest()[:8]
    root = jails / f"{python}-{hashlib.sha256(repr(stamps).encode()).hexdigest()[:8]}"
    jails.mkdir(mode=0o700, exist_ok=True)
    with open(jails / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (root / "jobs").exists():
            shutil.rmtree(root, ignore_errors=True)
            for outdated in jails.glob(f"{python}-*"):
                if not any(outdated.glob("jobs/*")):
                    shutil.rmtree(outdated)
            previous = os.umask(0o022)
            try:
                _Builder(str(root)).build()
            finally:
                os.umask(previous)
    return root


class _Builder:
    """Fills a new jail with Python, its packages, their shared libraries and two devices."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.binaries = [os.path.realpath(sys.executable)]

    def build(self) -> None:
        for path in readable.python_files():
            self.add(path)
        for library in self._libraries():
            self.add(library)
            for name in _LOADED_LATE:
                self.add(os.path.join(os.path.dirname(library), name))
        self._add_devices()
        # With this link, a scratch folder has the same path inside the jail and outside.
        os.makedirs(self.root + os.path.dirname(self.root), exist_ok=True)
        os.symlink("/", self.root + self.root)
        os.mkdir(f"{self.root}/jobs", 0o711)

    def add(self, path: str) -> None:
        """Mirrors a file or a folder in the jail, with every symbolic link on its path."""
        if not os.path.exists(path):
            return
        here = "/"
        for part in path.split("/"):
            here = os.path.normpath(os.path.join(here, part))
            if os.path.islink(here):
                target = os.readlink(here)
                self._copy(here)
                if not os.path.isdir(here):
                    self.add(os.path.join(os.path.dirname(here), target))
                here = os.path.realpath(here)
            if os.path.isdir(here):  # needed even if a later `..` leaves this folder again
                os.makedirs(self.root + here, exist_ok=True)
        self._copy(here)

    def _copy(self, path: str) -> None:
        inside = self.root + path
        if os.path.isdir(path) and not os.path.islink(path):
            os.makedirs(inside, exist_ok=True)
            for name in os.listdir(path):
                # The base Python's packages come only if they are on the import path themselves.
                if name != "site-packages" and f"{path}/{name}" != os.path.dirname(self.root):
                    self._copy(f"{path}/{name}")
        elif not os.path.lexists(inside):
            os.makedirs(os.path.dirname(inside), exist_ok=True)
            if os.path.islink(path):
                os.symlink(os.readlink(path), inside)
            elif os.path.isfile(path):
                self._link(path, inside)

    def _link(self, path: str, inside: str) -> None:
        if path.endswith(".so"):
            self.binaries.append(path)
        mode = os.stat(path).st_mode
        # A hard link shares the file's permissions, so link only a file that a job can read but not
        # write.
        if mode & stat.S_IROTH and not mode & stat.S_IWOTH:
            with contextlib.suppress(OSError):
                return os.link(path, inside)
        shutil.copy2(path, inside)
        os.chmod(inside, 0o755)

    def _libraries(self) -> set[str]:
        listing = subprocess.run(["ldd", *self.binaries], capture_output=True, text=True).stdout
        return set(re.findall(r"(/.+) \(0x", listing))

    def _add_devices(self) -> None:
        os.makedirs(f"{self.root}/dev", exist_ok=True)
        for device in _DEVICES:
            inside = self.root + device
            try:
                os.mknod(inside, stat.S_IFCHR, os.stat(device).st_rdev)
                os.chmod(inside, 0o666)
                os.close(os.open(inside, os.O_RDONLY))
            except OSError:
                Path(inside).unlink(missing_ok=True)
        if not os.path.exists(f"{self.root}/dev/null"):
            Path(f"{self.root}/dev/null").touch(0o444)
