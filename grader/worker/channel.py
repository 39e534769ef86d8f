"""The worker's end of the protocol: marshalled requests in, lines of JSON out."""

from __future__ import annotations

import json
import marshal
from io import FileIO
from os import _exit, close, write
from typing import Any, NoReturn

to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_PIECE = 1 << 16
_requests = -1
_replies = -1
_reader: FileIO | None = None


def attach(requests: int, replies: int) -> None:
    """Sets the descriptors that this process reads and writes."""
    global _requests, _replies, _reader
    _requests, _replies = requests, replies
    _reader = FileIO(requests, closefd=False) if requests >= 0 else None


def descriptors() -> tuple[int, int]:
    """The descriptors for requests and for replies."""
    return _requests, _replies


def detach() -> None:
    """Closes the channel, as in a process that the student forked, which must not answer too."""
    if _replies >= 0:
        close(_requests)
        close(_replies)
        attach(-1, -1)


def receive() -> Any:
    """Waits for the next request. Ends the process if the grader has gone."""
    return marshal.loads(_read(int.from_bytes(_read(4), "big")))


def send(message: dict[str, Any]) -> None:
    """Sends one reply."""
    send_line(to_json(message).encode() + b"\n")


def send_text(text: str) -> None:
    """Sends JSON piece by piece, which saves copying a long text."""
    for start in range(0, len(text), _PIECE):
        send_line(text[start : start + _PIECE].encode())


def send_line(line: bytes) -> None:
    """Sends a reply that is encoded already. Ends the process if the grader has gone."""
    try:
        while (written := write(_replies, line)) < len(line):
            line = line[written:]
    except OSError:
        _exit(0)


def finish() -> NoReturn:
    """Ends the job at once, with no clean-up of the student's."""
    detach()
    _exit(0)


def _read(count: int) -> bytearray:
    """Fills one buffer, so that the heap doesn't depend on the pieces in which the bytes come."""
    data = bytearray(count)
    while count:
        arrived = _reader.readinto(memoryview(data)[-count:]) if _reader else 0
        if not arrived:
            _exit(0)
        count -= arrived
    return data
