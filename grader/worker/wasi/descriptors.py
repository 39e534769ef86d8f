"""Imitates `os.dup2` in the WebAssembly Python, whose system interface (WASI) lacks it.

The worker captures a program's output with `os.dup2(temporary_file, 1)`. The imitation closes
descriptor 1 and opens the temporary file again by name. A newly opened file gets the lowest free
descriptor, which is then 1. `entry.py` calls `install` at start-up.
"""

from __future__ import annotations

import errno
import os
import tempfile
from typing import Any

DEVICES = "/dev"
"""An ordinary folder, outside the job's own. It starts with an empty file, `null`."""


def install() -> None:
    """Gives temporary files a name in `DEVICES`, by which `dup2` can open them again."""
    vars(os)["dup2"] = _dup2
    vars(tempfile)["TemporaryFile"] = _temporary_file


def _temporary_file(*arguments: Any, **options: Any) -> Any:
    return tempfile.NamedTemporaryFile(*arguments, **{**options, "dir": DEVICES})


def _dup2(descriptor: int, target: int, inheritable: bool = True) -> int:
    """Makes a standard stream (`target`) refer to the file in `DEVICES` that
    `descriptor` has open.
    """
    inode = os.fstat(descriptor).st_ino
    paths = [f"{DEVICES}/{name}" for name in os.listdir(DEVICES)]
    same = [path for path in paths if os.stat(path).st_ino == inode]
    if same and target in (0, 1, 2):
        os.close(target)
        if os.open(same[0], os.O_WRONLY | os.O_APPEND if target else os.O_RDONLY) == target:
            return target
    raise OSError(errno.ENOTSUP, "os.dup2 is not supported")
