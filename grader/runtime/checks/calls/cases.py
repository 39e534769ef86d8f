"""What building records of a property."""

from __future__ import annotations

import hashlib
import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

from grader.model import records
from grader.model.records import stored
from grader.runtime.checks.common.comparisons import Split
from grader.runtime.checks.common.input_files import InputFiles
from grader.runtime.compare.tolerance import Leeway

SEEN_BY_HOLDS = ("result", "expected", "printed", "after", "error", "figure")
Draws = Literal["", "result", "aside"]
"""Whether a figure that the call draws comes back: as its result, or beside that."""
_LONG_REPLY = 100_000  # characters; its leeway may have an entry for each float


def is_error(reply: str) -> bool:
    """Whether a stored reply says that the call raised."""
    return reply.startswith('{"error"')


@stored("effects")
@dataclass(frozen=True)
class Effects:
    """What a call does besides returning, as far as that is compared with the reference."""

    prints: bool = False
    changes: list[str] = field(default_factory=list)  # given names
    writes: bool = False


@stored("cases")
@dataclass(frozen=True)
class Cases:
    """A property's inputs, the reference's replies to them, and how to judge a student's."""

    inputs: list[str]
    replies: list[str]  # the reference's, `repeat` for each input
    names: list[str]  # that the call needs in the sandbox
    origins: dict[str, str]  # of the names that are needed outside it
    asserting: list[str]
    picture: str
    sees: list[str]  # which of `SEEN_BY_HOLDS` are used
    implied: Effects = field(default_factory=Effects)  # judged, though the spec doesn't ask
    draws: Draws = ""
    skipped: int = 0  # inputs that the reference refused
    guarded: list[str] = field(default_factory=list)  # see `grader.worker.run.comparing`
    split: Split | None = None
    leeway: Leeway = field(default_factory=Leeway)
    own_leeways: dict[str, Leeway] = field(default_factory=dict)  # by the reference's reply
    files: list[InputFiles] = field(default_factory=list)  # for each input, if the check has any
    packed_leeways: dict[str, bytes] = field(default_factory=dict)  # by a long reply's digest

    def with_own_leeways(self, leeways: dict[str, Leeway]) -> Cases:
        """The cases with a leeway for each of these replies.

        That of a long reply is packed, so that only an answer which differs pays for reading it.
        """
        own, packed = {}, {}
        for reply, leeway in leeways.items():
            if len(reply) < _LONG_REPLY:
                own[reply] = leeway
            else:
                packed[_digest(reply)] = zlib.compress(records.dumps(leeway).encode(), 1)
        return replace(self, own_leeways=own, packed_leeways=packed)

    def with_replies(self, replies: list[str]) -> Cases:
        """The cases with just these replies, and with no leeway that belongs to another."""
        digests = set(map(_digest, replies)) if self.packed_leeways else set()
        own = {reply: self.own_leeways[reply] for reply in replies if reply in self.own_leeways}
        packed = {key: data for key, data in self.packed_leeways.items() if key in digests}
        return replace(self, replies=replies, own_leeways=own, packed_leeways=packed)

    def leeway_for(self, reply: str) -> Leeway:
        """How a right answer may differ from this reply of the reference's."""
        if self.packed_leeways and _digest(reply) in self.packed_leeways:
            return _unpacked(self.packed_leeways[_digest(reply)])
        return self.own_leeways.get(reply, self.leeway)

    @cached_property
    def passing(self) -> list[bytes | None]:
        """Building judges these, so the same bytes from a student need no judging."""
        # Only part of an exception is stored, so that is no proof.
        return [None if is_error(reply) else reply.encode() for reply in self.replies]

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """What is worked out for one submission and serves the next."""
        return {}


def _digest(reply: str) -> str:
    return hashlib.sha256(reply.encode()).hexdigest()


@lru_cache(maxsize=8)
def _unpacked(data: bytes) -> Leeway:
    leeway: Leeway = records.loads(zlib.decompress(data))
    return leeway
