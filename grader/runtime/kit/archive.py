"""Zips whose bytes depend on nothing but their content."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Collection

from grader.model.records import Files

_UNIX = 3


def zipped(files: Files, executable: Collection[str] = ()) -> bytes:
    """A zip of the files, in which those named in `executable` may be run."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)  # dated 1980
            entry.create_system = _UNIX
            entry.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
