"""Imports libraries ahead of the student's code, so that they cost it no CPU time."""

from __future__ import annotations

import contextlib
import os
import sys

from grader.wire.protocol import SHELL, is_third_party
from grader.worker import chance, streams

_SECONDS_FOR_A_THREAD = 1


def import_all(modules: list[str]) -> None:
    """Imports what can be imported. A failure is left for the code that needs the module."""
    os.environ["JE_ARROW_MALLOC_CONF"] = "background_thread:false"  # or pyarrow starts one
    for name in modules:
        if name == SHELL and sys.platform == "wasi":  # see `shell_for` in notebook/jupyter.py
            continue
        with contextlib.suppress(Exception):
            __import__(name)
    streams.printed()
    if any(map(is_third_party, modules)):
        chance.notice_use()  # a library has imported `random` by now, if it wants it
    if "threading" in sys.modules:
        threading = sys.modules["threading"]
        for thread in threading.enumerate():  # Matplotlib has a timer while it looks for fonts
            if thread is not threading.current_thread():
                thread.join(_SECONDS_FOR_A_THREAD)
