"""Keeps the feedback of a whole class in little memory."""

from __future__ import annotations

import base64
import zlib

from grader.staff.batch.store import digest

_BLOCK_CHARACTERS = 1_000_000


class FeedbackShelf:
    """Each distinct feedback once, in compressed blocks that the page unpacks when it needs one."""

    def __init__(self) -> None:
        self._places: dict[str, tuple[int, int]] = {}
        self._blocks: list[str] = []
        self._open: list[str] = []
        self._open_size = 0

    def add(self, feedback: str) -> tuple[int, int]:
        """Stores a feedback, and returns its block and its place in that."""
        key = digest(feedback.encode())
        if key not in self._places:
            self._places[key] = len(self._blocks), len(self._open)
            self._open.append(feedback)
            self._open_size += len(feedback)
            if self._open_size > _BLOCK_CHARACTERS:
                self._pack()
        return self._places[key]

    def blocks(self) -> list[str]:
        """All blocks, each a JSON list that is compressed and in Base64."""
        if self._open:
            self._pack()
        return self._blocks

    def _pack(self) -> None:
        packed = zlib.compress(f"[{','.join(self._open)}]".encode(), 3)
        self._blocks.append(base64.b64encode(packed).decode())
        self._open, self._open_size = [], 0
