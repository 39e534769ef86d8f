"""Sends one of Pillow's images as its pixels, so that the grader can compare it without Pillow."""

from __future__ import annotations

import base64
import zlib
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from grader.wire.codecs.base import Codec, Portable, Reader, Writer, require
from grader.wire.limits import Unsendable

_MOST_PIXELS = 4_000_000
_COLOUR_MODES = ("1", "L", "LA", "RGB", "RGBA")


@dataclass(frozen=True, repr=False)
class Pixels(Portable):
    """An image. `data` has four bytes a pixel: red, green, blue and alpha, or one float."""

    library = "PIL"
    mode: str  # Pillow's name for the original's channels. "F" means that a pixel is a float.
    size: tuple[int, int]
    data: bytes

    @staticmethod
    def of(image: Any) -> Pixels:
        """The pixels of one of Pillow's images."""
        if image.mode.startswith(("I", "F")):
            return Pixels("F", image.size, image.convert("F").tobytes())
        mode = image.mode if image.mode in _COLOUR_MODES else "RGBA"
        return Pixels(mode, image.size, image.convert("RGBA").tobytes())

    def packed(self) -> str:
        """The image as one short text."""
        data = base64.b64encode(zlib.compress(self.data, 3)).decode()
        return f"{self.mode} {self.size[0]} {self.size[1]} {data}"

    @staticmethod
    def unpacked(text: str) -> Pixels:
        """The image in such a text. Raises an exception if the text is forged."""
        mode, width, height, packed = text.split(" ")
        size = int(width), int(height)
        data = zlib.decompressobj().decompress(base64.b64decode(packed), 4 * _MOST_PIXELS)
        require(mode in (*_COLOUR_MODES, "F") and min(size) >= 0)
        require(len(data) == 4 * size[0] * size[1])
        return Pixels(mode, size, data)

    def native(self) -> Any:
        stored = "F" if self.mode == "F" else "RGBA"
        return import_module("PIL.Image").frombytes(stored, self.size, self.data).convert(self.mode)

    def spelled(self) -> tuple[str, list[tuple[str, Any]]]:
        return "Image", [("mode=", self.mode), ("size=", self.size)]


def _write(image: Any, writer: Writer, depth: int) -> Any:
    if image.width * image.height > _MOST_PIXELS:
        raise Unsendable(f"is an image of more than {_MOST_PIXELS:,} pixels")
    return {"pixels": Pixels.of(image).packed()}


def _read(body: Any, reader: Reader, depth: int) -> Pixels:
    pixels = Pixels.unpacked(body)
    reader.spend(len(pixels.data) // 64)  # many compressed images must not fill the memory
    return pixels


CODECS = (Codec("pixels", ("PIL.Image",), _write, _read),)
