"""Spools each student's HTML for the report to a temporary file.

The HTML includes all of a student's code, so a large class would not fit in memory.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Iterator
from typing import IO

from grader.staff.batch.store import digest

_BLOCK_CHARACTERS = 1_000_000

Place = tuple[int, int]
"""Where a text is stored: the index of its block, and its index within that block."""


class FeedbackSpool:
    """Stores each distinct text once, in compressed blocks that the report unpacks on demand."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file  # a line for each block
        self._packed = 0
        self._places: dict[str, Place] = {}
        self._pending: list[str] = []
        self._pending_size = 0

    def add(self, feedback: str) -> Place:
        """Stores a text, and returns its place."""
        key = digest(feedback.encode())
        if key not in self._places:
            self._places[key] = self._packed, len(self._pending)
            self._pending.append(feedback)
            self._pending_size += len(feedback)
            if self._pending_size > _BLOCK_CHARACTERS:
                self._pack()
        return self._places[key]

    def blocks(self) -> Iterator[str]:
        """Yields all blocks, each a JSON list that is compressed and in Base64."""
        if self._pending:
            self._pack()
        self._file.seek(0)
        for line in self._file:
            yield line.decode().rstrip()

    def _pack(self) -> None:
        packed = zlib.compress(json.dumps(self._pending).encode(), 4)
        self._file.write(base64.b64encode(packed) + b"\n")
        self._packed += 1
        self._pending, self._pending_size = [], 0
