"""Keeps a test from being tricked into using a path that the student's code chose.

A test may open or delete a path that the student's function returned. The test runs outside the
sandbox, so an audit hook restricts the paths that it may use.
"""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

_STARTS_A_PROGRAM = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
_USES_A_PATH = (
    *("open", "os.listdir", "os.scandir", "os.mkdir", "os.remove", "os.rmdir", "os.rename"),
    *("os.chmod", "os.truncate", "shutil.rmtree"),
)
_GUARDED = frozenset(_STARTS_A_PROGRAM + _USES_A_PATH)
_TRUSTED_PACKAGES = (
    "importlib",
    "zipimport",
    "linecache",
    "inspect",
    "_pytest",
    "hypothesis",
    "grader",
)


@contextlib.contextmanager
def guarded(tests: str, scratch: str) -> Iterator[None]:
    """Limits code in the `tests` folder to its data files and `scratch`, and forbids programs."""
    tests = os.path.realpath(tests)
    active = True  # an audit hook can't be removed

    def is_allowed(path: Any) -> bool:
        real = os.path.realpath(os.fsdecode(path)) + os.sep
        is_data = real.startswith(tests + os.sep) and ".py" not in os.path.basename(real[:-1])
        return is_data or real.startswith(scratch + os.sep) or path == os.devnull

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _GUARDED and active and _is_from(tests, sys._getframe(1)):
            if event in _STARTS_A_PROGRAM:
                raise RuntimeError("A test can't start a program through stand-ins.")
            paths = arguments[:2] if event == "os.rename" else arguments[:1]
            for path in paths:
                if isinstance(path, str | bytes | os.PathLike) and not is_allowed(path):
                    raise PermissionError(
                        f"A test can use tmp_path and its data files, not {os.fsdecode(path)}."
                    )

    sys.addaudithook(audit)
    try:
        yield
    finally:
        active = False


def _is_from(tests: str, frame: FrameType | None) -> bool:
    """Whether a test's code caused this event, and not pytest or the import system."""
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] not in _TRUSTED_PACKAGES:
        if frame.f_code.co_filename.startswith(tests):
            return True
        frame = frame.f_back
    return False
