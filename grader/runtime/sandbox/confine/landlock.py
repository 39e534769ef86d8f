"""Confinement for any user, by Landlock: Linux's way for a process to give up access to files."""

from __future__ import annotations

import contextlib
import functools
import os
from typing import Any

import landlockpy
from landlockpy import AccessFS, AccessNet, Ruleset, Scope

from grader.runtime.sandbox import interpreter
from grader.runtime.sandbox.confine import readable, syscalls, users
from grader.runtime.sandbox.confine.base import MAX_TASKS, Confinement
from grader.runtime.sandbox.scratch import Scratch, temporary_folder

_OLDEST_ABI = 1
_JOBS_PER_RULESET = 16
SIGNAL_SCOPE_ABI = 6
_READ_FILE = AccessFS.READ_FILE | AccessFS.EXECUTE
_WRITE_FILE = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
_CHANGE_FOLDER = (
    AccessFS.MAKE_REG
    | AccessFS.MAKE_DIR
    | AccessFS.REMOVE_FILE
    | AccessFS.REMOVE_DIR
    | AccessFS.REFER  # without this, a ruleset denies renaming into another folder
)


class Landlock(Confinement):
    """Confines the server with a Landlock ruleset, and each job with a further one."""

    @staticmethod
    def obstacle() -> str:
        with contextlib.suppress(OSError):  # a container's own filter may refuse the question
            if landlockpy.abi_version() >= _OLDEST_ABI:
                return ""
        return "the kernel doesn't offer Landlock"

    @staticmethod
    @functools.cache
    def is_complete() -> bool:
        """Whether the kernel needs no help from `worker.platform.old_kernel`."""
        return landlockpy.abi_version() >= SIGNAL_SCOPE_ABI

    def prepare(self, cleanup: contextlib.ExitStack) -> tuple[Scratch, dict[str, Any]]:
        self._user = users.reserve_user(cleanup) if users.can_switch_user(users.SETPCAP) else 0
        scratch = Scratch(cleanup, temporary_folder(), self._user, links=True)
        self._ruleset = cleanup.enter_context(Ruleset())
        for path in (*readable.python_files(), *readable.library_files()):
            listing = AccessFS.READ_DIR if os.path.isdir(path) else AccessFS.NONE
            self._ruleset.allow_path(path, _READ_FILE | listing)
        for folder in filter(os.path.isdir, [*interpreter.import_path(), readable.FONTS]):
            self._ruleset.allow_path(folder, AccessFS.READ_DIR)
        self._ruleset.allow_path("/dev/null", _WRITE_FILE)
        self._ruleset.allow_path("/dev/urandom", AccessFS.READ_FILE)
        self._ruleset.allow_path(scratch.root, _WRITE_FILE | AccessFS.READ_DIR | _CHANGE_FOLDER)
        self._job_cleanup = cleanup.enter_context(contextlib.ExitStack())
        self._jobs_served = 0
        self._filter = syscalls.server_filter()
        tasks = MAX_TASKS if self._user else _tasks_on_machine() + 4 * MAX_TASKS
        return scratch, {"tasks": tasks, "user": 0}

    def job_ruleset(self, folder: str) -> int | None:
        """Rules that keep a job from changing its parent folder, and from signalling the server.

        Making a ruleset is slow, so each is used for several jobs in turn. That is safe, because
        the folders of the earlier jobs no longer exist.
        """
        if self._jobs_served % _JOBS_PER_RULESET == 0:
            self._job_cleanup.close()
            self._job_ruleset = self._job_cleanup.enter_context(
                Ruleset(handled_fs=_CHANGE_FOLDER, handled_net=AccessNet.NONE, scoped=Scope.SIGNAL)
            )
        self._jobs_served += 1
        self._job_ruleset.allow_path(folder, _CHANGE_FOLDER)
        return self._job_ruleset.fileno()

    def enter(self) -> None:
        users.shed_privilege(self._user)
        os.chdir("/")
        self._ruleset.restrict()
        syscalls.load_first_filter(self._filter)


def _tasks_on_machine() -> int:
    """Counts all processes and threads, since RLIMIT_NPROC includes a user's other programs."""
    with open("/proc/loadavg") as load:
        return int(load.read().split()[3].partition("/")[2])
