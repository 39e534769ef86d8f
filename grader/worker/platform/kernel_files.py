"""Makes /proc, /sys and /dev/shm seem not to exist under Landlock, as in the chroot.

Landlock lets a job see that a file exists, and then refuses to open it. Libraries such as
threadpoolctl and joblib cope with a missing file, but not with an unreadable file. These folders
must stay closed, because they describe the grader and the other jobs.
"""

from __future__ import annotations

import errno
import functools
import os
from typing import Any

_HIDDEN = ("/proc/", "/sys/", "/dev/shm/")
_usual_stat = os.stat


def hide() -> None:
    """Replaces `os.stat`, on which `os.path.exists` and `pathlib` rely."""
    # Use `partial`, because `pathlib` stores `os.stat` in a class, where a plain function would
    # become a method.
    stat: Any = functools.update_wrapper(functools.partial(_stat), _usual_stat)
    vars(os).update(stat=stat)
    for functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        functions.add(stat)


def _stat(path: Any, **options: Any) -> os.stat_result:
    if isinstance(path, str | os.PathLike) and f"{os.fspath(path)}/".startswith(_HIDDEN):
        try:
            os.close(os.open(path, os.O_RDONLY))  # the job's own folder may be in /dev/shm
        except PermissionError:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from None
    return _usual_stat(path, **options)
