"""Removes a temporary folder even if this process is killed."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator

# `read` returns when this process dies, since that closes the pipe. The pause lets the jobs end
# first.
_SCRIPT = 'read line; sleep 1; chmod -R u+rwx "$0"; rm -rf "$0"'


@contextlib.contextmanager
def removed_if_killed(folder: str) -> Iterator[None]:
    """Starts a shell that removes the folder if this process dies inside the `with` block."""
    if sys.platform == "win32":
        yield
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT, os.path.abspath(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        start_new_session=True,
    ) as janitor:
        try:
            yield
        finally:
            janitor.kill()
            janitor.wait()
