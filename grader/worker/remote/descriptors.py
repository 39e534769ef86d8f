"""Captures what is written to file descriptors 1 and 2, while a test uses `capfd`."""

from __future__ import annotations

import io
import os
import sys
from typing import IO, Any

from grader.worker import streams

_DESCRIPTORS = {"stdout": 1, "stderr": 2}
_FIELDS = {"stdout": "printed", "stderr": "stderr"}
_files: dict[str, IO[bytes]] = {}


def capture(is_wanted: bool) -> None:
    """Starts or ends the capture. `sys.stdout` is redirected too, to keep the output in order."""
    if is_wanted == bool(_files):
        return
    import tempfile

    for name, descriptor in _DESCRIPTORS.items():
        stream: Any = getattr(streams, name)
        if is_wanted:
            _files[name] = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            os.dup2(_files[name].fileno(), descriptor)
            raw = io.FileIO(descriptor, "w", closefd=False)
            stream = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
        else:
            _files.pop(name).close()
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), descriptor)
        setattr(sys, name, stream)


def printed() -> dict[str, str]:
    """The output since the last call, from both streams and descriptors, as fields of a reply."""
    fields = streams.printed(streams.MAX_KEPT)
    for name, file in _files.items():
        file.seek(0)
        text = file.read(streams.MAX_KEPT).decode(errors="replace")
        if text:
            fields[_FIELDS[name]] = fields.get(_FIELDS[name], "") + text
        file.seek(0)
        file.truncate()
    return fields
