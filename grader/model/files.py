"""Writing files: whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path


def write_whole(path: Path | str, data: bytes, scratch: Path | None = None) -> None:
    """Replaces a file in one step, so that no reader or kill meets half of it.

    The data is first written beside the file, or in the folder `scratch` on the same disk.
    """
    folder, name = os.path.split(path)
    partial = os.path.join(scratch or folder, f".{name}.{os.getpid()}.partial")
    try:
        with open(partial, "wb") as file:
            file.write(data)
        os.replace(partial, path)
    except BaseException:
        Path(partial).unlink(missing_ok=True)
        raise


def write_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes the files below a folder, and makes the folders that they need."""
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
