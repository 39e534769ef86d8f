"""Writing files: whole or not at all."""

from __future__ import annotations

import os
from pathlib import Path

from grader.model.records import Files


def write_whole(path: Path, data: bytes, scratch: Path | None = None) -> None:
    """Replaces a file in one step, so that no reader or kill meets half of it.

    The data is first written beside the file, or in the folder `scratch` on the same disk.
    """
    partial = (scratch or path.parent) / f".{path.name}.{os.getpid()}.partial"
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write_tree(folder: Path, files: Files) -> None:
    """Writes the files below a folder, and makes the folders that they need."""
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
