"""Lists the files that Python needs. A job may read only these and its scratch folder."""

from __future__ import annotations

import functools
import glob
import os
import sys
import sysconfig
from collections.abc import Iterator

from grader.model.cache import made_once
from grader.model.installation import PACKAGE_FOLDER
from grader.runtime.sandbox import interpreter

FONTS = "/usr/share/fonts"
_DATA = (
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types"),
    *("/usr/share/zoneinfo", "/usr/share/tcltk"),
    # Only the common fonts, since Matplotlib reads every font that it can on each import.
    *(f"{FONTS}/truetype/{family}" for family in ("dejavu", "liberation", "msttcorefonts")),
)
_LIBRARY_FOLDERS = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib")


@functools.cache
def python_files() -> list[str]:
    """Python's own files and folders. The grader is left out, since `grader.grid` solves mazes."""
    roots = [*interpreter.import_path(), sys.executable, f"{sys.prefix}/pyvenv.cfg", *_DATA]
    roots += glob.glob(f"{glob.escape(os.path.dirname(sys.executable))}/python*")
    roots += os.fsdecode(made_once("zones", _time_zone_path)).split(os.pathsep)
    return _without_secrets(roots)


def _time_zone_path() -> bytes:
    return os.fsencode(sysconfig.get_config_var("TZPATH") or "")


def library_files() -> list[str]:
    """Where the loader finds shared libraries."""
    folders = [*_LIBRARY_FOLDERS, f"{sys.base_prefix}/lib"]
    return _without_secrets(folders + os.environ.get("LD_LIBRARY_PATH", "").split(":"))


def _without_secrets(roots: list[str]) -> list[str]:
    """The `roots` that exist, with every installed copy of the grader cut out of them."""
    standard = os.path.dirname(os.__file__)
    packages = [*interpreter.import_path(), f"{standard}/site-packages"]
    copies = [PACKAGE_FOLDER, *(f"{folder}/grader" for folder in packages)]
    secrets = [os.path.realpath(path) for path in copies if os.path.exists(path)]
    present = [root for root in roots if os.path.isabs(root) and os.path.exists(root)]
    return [path for root in dict.fromkeys(present) for path in _around(root, secrets)]


def _around(path: str, secrets: list[str]) -> Iterator[str]:
    """Yields paths that together cover everything under `path` except the `secrets`."""
    real = os.path.realpath(path)
    if any(secret.startswith(real + "/") for secret in secrets):
        for entry in os.scandir(path):
            inner = f"{real}/{entry.name}"
            if any(f"{secret}/".startswith(inner + "/") for secret in secrets):
                yield from _around(entry.path, secrets)
            elif not entry.is_symlink():  # a rule on a link would open up its target
                yield entry.path
    elif real not in secrets:
        yield path
