"""Draws the pages of a student's PDF as pictures, since a browser's viewer would run its scripts.

PDFium, which draws them, is built without a script engine. It parses a hostile file in C++, so it
runs in a child process with a timeout. On Linux that process also has a memory limit, and can
neither use the network nor open any file but fonts.
"""

from __future__ import annotations

import base64
import functools
import io
import subprocess
import sys
from pathlib import Path

from grader.model.installation import PACKAGE_FOLDER

_MAX_PAGES = 40
_WIDTH, _MAX_HEIGHT = 1200, 4000  # pixels
_SECONDS = 20
_MEMORY = 1 << 30  # bytes


@functools.lru_cache(8)
def pdf_pages(data: bytes) -> tuple[list[str], bool]:
    """The first pages, each as a PNG in Base64, and whether those are the whole document."""
    try:
        done = subprocess.run(
            [sys.executable, "-m", __name__],
            cwd=Path(PACKAGE_FOLDER).parent,  # so that it imports this copy of grader
            input=data,
            capture_output=True,
            timeout=_SECONDS,
        )
        output, is_whole = done.stdout, done.returncode == 0
    except subprocess.TimeoutExpired as error:
        output, is_whole = error.stdout or b"", False
    return output.decode("latin-1").split("\n")[:-1], is_whole


def _confine() -> None:
    """Gives up what drawing doesn't need, as far as this machine allows."""
    if sys.platform == "linux":
        import resource

        from landlockpy import AccessFS, Ruleset

        from grader.runtime.sandbox.confine import landlock, readable, syscalls

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
        filters = (
            () if syscalls.obstacle() else (syscalls.no_signals_filter, syscalls.server_filter)
        )
        programs = [compiled() for compiled in filters]  # before their cache is out of reach
        if not landlock.Landlock.obstacle():
            with Ruleset() as rules:
                if Path(readable.FONTS).is_dir():
                    rules.allow_path(readable.FONTS, AccessFS.READ_FILE | AccessFS.READ_DIR)
                rules.restrict()
        for program in programs:
            syscalls.load_first_filter(program)


def _draw() -> None:
    """Prints a line for each page of the PDF on standard input. Exits with 0 after the last."""
    import pypdfium2
    from PIL import Image

    Image.preinit()  # nothing can be imported once the process is confined
    _confine()
    document = pypdfium2.PdfDocument(sys.stdin.buffer.read())
    document.init_forms()  # shows what was typed into a form
    for number in range(min(len(document), _MAX_PAGES)):
        page, picture = document[number], io.BytesIO()
        scale = min(_WIDTH / page.get_width(), _MAX_HEIGHT / page.get_height())
        page.render(scale=scale).to_pil().save(picture, "PNG", compress_level=1)
        print(base64.b64encode(picture.getvalue()).decode(), flush=True)
    sys.exit(len(document) > _MAX_PAGES)


if __name__ == "__main__":
    _draw()
