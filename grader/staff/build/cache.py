"""Keys for cached suites. A key changes with the grader, Python or an installed package.

A built suite is cached under the key of the files that it was built from, so an edit to any of
those files causes a new build.
"""

from __future__ import annotations

import hashlib

from grader.model.cache import program_stamp
from grader.model.records import Files
from grader.runtime.sandbox.packages import installed_stamp


def cache_key(name: str, *folders: Files) -> str:
    """A digest of these files, the grader, Python and the installed packages."""
    setting = (program_stamp(), installed_stamp(), name)
    digest = hashlib.sha256(repr(setting).encode())
    for files in folders:
        for path, data in files.items():
            # The length, and the "/" below, mark where each file and each folder ends.
            digest.update(f"{path!r} {len(data)} ".encode() + data)
        digest.update(b"/")
    return digest.hexdigest()[:32]
