"""Checks that the machine can give a job all the disk space and memory that its limits promise.

If it can't, right code might fail, so grading reports a fault.
"""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator

from grader.model.errors import Fault
from grader.runtime.sandbox.scratch import MAX_ENTRIES, MAX_TOTAL_MB
from grader.wire.limits import MAX_FILE_MB

try:
    import resource
except ImportError:  # Windows
    resource = None  # type: ignore[assignment]

_RESERVED_MB = 256  # of address space, for Python's code, stacks and libraries


@contextlib.contextmanager
def on_disk(folder: str) -> Iterator[None]:
    """Calls `require_disk` before the block, and again after it."""
    require_disk(folder)
    try:
        yield
    finally:
        require_disk(folder)


def require_disk(folder: str) -> None:
    """Raises Fault if the disk lacks the room for a job's full quota."""
    if hasattr(os, "statvfs"):
        disk = os.statvfs(folder)
        free = disk.f_bavail * disk.f_frsize
        lacks_entries = disk.f_files > 0 and disk.f_favail < MAX_ENTRIES
    else:  # Windows
        free, lacks_entries = shutil.disk_usage(folder).free, False
    if lacks_entries or free < MAX_TOTAL_MB << 20:
        raise Fault(
            f"The disk that holds {folder} is too full: a check needs room for {MAX_TOTAL_MB} MB "
            f"and {MAX_ENTRIES:,} files. Free some space."
        )


def require_limits(memory_mb: int) -> None:
    """Raises Fault if a job would inherit a `ulimit` that is lower than its own limits."""
    if resource is None:
        return
    for flag, limit, needed_mb in (
        ("-v", resource.RLIMIT_AS, memory_mb + _RESERVED_MB),
        ("-d", resource.RLIMIT_DATA, memory_mb + _RESERVED_MB),
        ("-f", resource.RLIMIT_FSIZE, MAX_FILE_MB),
    ):
        hard = resource.getrlimit(limit)[1]
        if 0 <= hard < needed_mb << 20:
            raise Fault(
                f"`ulimit {flag}` allows {hard >> 20} MB here, and a check needs {needed_mb} MB. "
                "Grade where that limit is higher."
            )
