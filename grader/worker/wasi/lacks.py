"""Detects when code fails only because the WebAssembly Python lacks a feature.

One kind of sandbox runs student code in a Python built for WebAssembly (WASI), which has no threads
and lacks many compiled modules. A *lack* is such a missing feature. Right code that starts a thread
must not lose points, so this module calls `host.lack("threads")`, which ends the job as a fault of
grading. Here the *host* is the process that runs the WebAssembly Python.

`watch` inspects each exception as it reaches the student's code or the worker's, before either can
catch it. An exception that a library handles by itself is ignored.
"""

from __future__ import annotations

import errno
import re
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, ModuleType
from typing import Any

from grader.worker import import_hooks

PACKAGES = "/packages"
"""Where the host puts installed packages."""
LACKING = "lacking"
"""The host's word for a module that only a native Python would find."""
_LIBRARY_FILES = ("/python/", f"{PACKAGES}/", "<frozen ", "<grader.worker.wasi.files>")
# A tool ID for `sys.monitoring` that Python does not reserve for debuggers or profilers.
_TOOL = 4
# Standard modules that exist under WASI, but without some of their functions.
_OF_THE_SYSTEM = ("errno", "hashlib", "os", "posix", "select", "signal", "socket", "time")
_NATIVE_DEVICES = ("/dev/random", "/dev/stdin", "/dev/urandom", "/dev/zero")
# For each exception type: a pattern for the message that reveals a lack, and the lack's name.
# Only the wording sets these apart from ordinary errors. It is that of the sandbox's CPython.
_BY_TEXT: dict[type, tuple[str, str]] = {
    MemoryError: ("stack overflowed", "a deeper stack"),
    OverflowError: (r"size_t|C (unsigned )?long|index-sized|too (many|long)", "64-bit sizes"),
    RecursionError: ("^Stack overflow", "a deeper stack"),
    RuntimeError: ("^can't start new thread", "threads"),
    ValueError: (r"<= sys\.maxsize", "64-bit sizes"),
}
_lacking_modules: set[str] = set()


def watch(host: Any, adapt: Callable[[BaseException], None]) -> None:
    """Makes installed packages importable, and starts to inspect exceptions.

    `adapt` may adjust each exception that reveals no lack.
    """

    def on_exception(code: CodeType, _offset: int, error: BaseException) -> None:
        if is_library(code) or _is_optional_import(code):
            return
        lack = _lack_behind(error)
        if lack:
            host.lack(lack)
        adapt(error)

    def lack_pair(socket: Any) -> None:
        socket.socketpair = lambda *_: host.lack("`socket.socketpair`")

    def lack_disk_usage(shutil: Any) -> None:
        shutil.disk_usage = lambda *_: host.lack("`shutil.disk_usage`")

    import_hooks.after_import("socket", lack_pair)  # its error would look like that of no network
    import_hooks.after_import("shutil", lack_disk_usage)  # and this one like a misspelling
    sys.meta_path.append(_PackageFinder(host))
    monitoring = vars(sys)["monitoring"]
    monitoring.use_tool_id(_TOOL, "grader")
    monitoring.register_callback(_TOOL, monitoring.events.RAISE, on_exception)
    monitoring.set_events(_TOOL, monitoring.events.RAISE)


def is_library(code: CodeType) -> bool:
    """Whether code is of the standard library, with its stand-ins, or of an installed package."""
    return code.co_filename.startswith(_LIBRARY_FILES)


class _PackageFinder:
    """Asks the host for a module that nothing else has found."""

    def __init__(self, host: Any) -> None:
        self._host = host

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        folder = "" if path else self._host.find_package(name)
        if folder == LACKING:
            _lacking_modules.add(name)
        elif folder:
            return PathFinder.find_spec(name, [folder])
        return None


def _is_optional_import(code: CodeType) -> bool:
    """Whether this is the top level of a worker's module, which may try an import and go on.

    If the module does not catch the error, the error is inspected in the importer's frame.
    """
    return code.co_name == "<module>" and code.co_filename.startswith("<grader.")


def _lack_behind(error: BaseException) -> str:
    """Names the lack that caused an error, or returns "" if a native Python would raise too."""
    if isinstance(error, ModuleNotFoundError) and error.name in _lacking_modules:
        return f"the module `{_failed_library(error) or error.name}`"
    library = _failed_library(error)
    if library:
        return f"the module `{library}`"
    earlier = error.__context__  # a library may word a failed import in its own way
    if type(earlier) is ModuleNotFoundError and earlier.name in _lacking_modules:
        return f"the module `{earlier.name}`"
    if type(error) is ImportError and error.name in _OF_THE_SYSTEM:
        return f"a part of `{error.name}`"
    if type(error) is AttributeError and type(error.obj) is ModuleType:
        module = vars(error.obj).get("__name__")
        return f"`{module}.{error.name}`" if module in _OF_THE_SYSTEM else ""
    if isinstance(error, OSError) and error.errno in (errno.ENOTSUP, errno.ENOSYS, errno.EILSEQ):
        return f"a service of the system ({error.strerror})"
    if type(error) is FileNotFoundError and error.filename in _NATIVE_DEVICES:
        return f"the device {error.filename}"
    if type(error) in _BY_TEXT and error.args:
        pattern, lack = _BY_TEXT[type(error)]
        return lack if type(error.args[0]) is str and re.search(pattern, error.args[0]) else ""
    return ""


def _failed_library(error: BaseException) -> str:
    """The library that raised this while it was being imported, if one did."""
    if isinstance(error, MemoryError | RecursionError):
        return ""
    link = error.__traceback__ and error.__traceback__.tb_next
    while link and is_library(link.tb_frame.f_code):
        if link.tb_frame.f_code.co_name == "<module>":
            return str(link.tb_frame.f_globals.get("__name__"))
        link = link.tb_next
    return ""
