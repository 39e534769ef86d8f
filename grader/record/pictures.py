"""Refuses a reference whose picture can't be compared, since any picture would then pass."""

from __future__ import annotations

import re

from grader.model.errors import Mistake

_UNREAD = re.compile(r'"unread", ?\["(\w+)"')


def refuse_unread(encoded: str, key: tuple[str | int, ...]) -> None:
    """Raises a Mistake if a figure in this JSON text has something that the model can't read."""
    if '"figure"' in encoded and (unread := _UNREAD.search(encoded)):
        raise Mistake(
            f"The reference's picture has a `{unread[1]}`, which can't be compared.",
            "Mark it by eye: put its points under `marked_by_staff`, and judge only what can be "
            "read, as with `holds: figure.title`. A `call` can add `show_figure: true`.",
            key=key,
        )
