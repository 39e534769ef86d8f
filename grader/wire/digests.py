"""Short texts that stand for the content of a file which is not sent out of the sandbox."""

from __future__ import annotations

from binascii import crc32


def digest(content: bytes) -> str:
    """The length and the checksum."""
    return f"{len(content)} {crc32(content):08x}"


def words_digest(text: str) -> str:
    """A digest that is the same for any spacing and line ends."""
    return digest(" ".join(text.split()).encode(errors="replace"))
