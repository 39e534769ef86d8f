"""Writing files: whole or not at all."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path


def write_whole(
    path: Path | str, data: bytes, scratch: Path | None = None, *, syncs: bool = False
) -> None:
    """Replaces a file in one step, so that no reader or kill meets half of it.

    The data is first written beside the file, or in the folder `scratch` on the same disk. With
    `syncs`, the data reaches the disk before it replaces the file.
    """
    folder, name = os.path.split(path)
    partial = os.path.join(scratch or folder, f".{name}.{os.getpid()}.partial")
    try:
        with open(partial, "wb") as file:
            file.write(data)
            if syncs:
                file.flush()
                os.fsync(file.fileno())
        os.replace(partial, path)
    except BaseException:
        Path(partial).unlink(missing_ok=True)
        raise


def write_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    """Fills a temporary folder. For a folder that a user keeps, call `write_folder`."""
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes all of the files below a folder or, if the disk fills up, changes nothing.

    Each file is first written under a hidden name, and all are renamed once the last is complete.
    """
    partials = {}
    with contextlib.ExitStack() as undo:
        for name, data in files.items():
            path = folder / name
            for parent in reversed(path.parents):
                if not parent.exists():
                    parent.mkdir()
                    undo.callback(parent.rmdir)
            partials[path] = path.with_name(f".{path.name}.partial")
            undo.callback(partials[path].unlink, missing_ok=True)
            partials[path].write_bytes(data)
        undo.pop_all()
    for path, partial in partials.items():
        partial.replace(path)
