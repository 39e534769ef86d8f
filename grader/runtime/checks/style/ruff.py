"""Runs Ruff on one text at a time. Of the student's other files it sees only the modules' names."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from grader.model.errors import Fault
from grader.model.files import write_tree
from grader.model.records import stored
from grader.runtime.sandbox import clock
from grader.runtime.sandbox.job import Stopped

_CPU_SECONDS = 5
_MEMORY_BYTES = 512 << 20
_OUTPUT_BYTES = 10 << 20  # some 30,000 findings
_KEPT = 2000  # how many characters of a line a finding keeps
_WAIT_STEP = 0.2
_REFUSED = 2  # the exit status for options that Ruff doesn't take
# Comments such as `isort: skip_file` are the only ones that `--ignore-noqa` leaves in force.
_ISORT_COMMENT = re.compile(rb"isort:(?= ?(skip|off|split|dont))")


class BadOptions(Fault):
    """Ruff doesn't take these options. The text is Ruff's."""


@stored("style finding")
@dataclass(frozen=True)
class Finding:
    """One thing that Ruff objects to."""

    file: str
    line: int
    code: str
    message: str
    source: str  # the line, stripped
    flagged: str  # the part of the line that Ruff points at


def findings_in(
    file: str, source: bytes, options: list[str], deadline: float, files: Iterable[str] = ()
) -> list[Finding]:
    """Ruff's findings under these options alone. Raises Stopped if the text is too much for it.

    `files` are the paths in the submission. Some rules depend on them: `I001` tells the student's
    modules from libraries, and `INP001` looks for a package's `__init__.py`.
    """
    # An `__init__.py` at the top would make a package of the temporary folder itself.
    modules = [name for name in files if name.endswith(".py") and name != "__init__.py"]
    arguments = [
        *("check", "--isolated", "--no-cache", "--ignore-noqa", "--exit-zero"),
        *("--unfixable=ALL", "--output-format=json", f"--stdin-filename={file}", *options),
    ]
    source = _as_utf_8(source)
    output = run(arguments, _ISORT_COMMENT.sub(b"isort;", source), deadline, modules)
    lines = [line.decode() for line in source.splitlines()]
    findings = []
    for found in json.loads(output):
        start, end = found["location"], found["end_location"]
        line = lines[start["row"] - 1] if start["row"] <= len(lines) else ""
        last_column = end["column"] - 1 if end["row"] == start["row"] else None
        flagged = line[start["column"] - 1 : last_column]
        code = found["code"] or found.get("name", "")
        message = found["message"][:200]
        findings.append(
            Finding(file, start["row"], code, message, line[:_KEPT].strip(), flagged[:_KEPT])
        )
    return findings


def _as_utf_8(source: bytes) -> bytes:
    """Ruff reads only UTF-8. Which older encoding a file has makes no difference to its style."""
    try:
        return source.decode("utf-8-sig").encode()
    except UnicodeDecodeError:
        return source.decode("latin-1").encode()


def run(arguments: list[str], text: bytes, deadline: float, modules: Iterable[str] = ()) -> bytes:
    """What Ruff prints. It runs in a new folder that holds an empty file for each module."""
    environment = {name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ}
    with (
        tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as source,
        tempfile.TemporaryFile() as printed,
    ):
        write_tree(Path(folder), dict.fromkeys(modules, b""))
        source.write(text)
        source.seek(0)
        with subprocess.Popen(
            [_program(), *arguments],
            cwd=folder,
            env={**environment, "RAYON_NUM_THREADS": "1"},
            stdin=source,
            stdout=printed,
            stderr=subprocess.PIPE,
        ) as process:
            try:
                _limit(process.pid)
                errors = _wait(process, deadline)
            finally:
                process.kill()
        printed.seek(0)
        output = printed.read(_OUTPUT_BYTES)
    if process.returncode == _REFUSED and not text:
        raise BadOptions(" ".join(errors.decode(errors="replace").split()))
    if -process.returncode in (signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)):
        raise Fault("Something stopped Ruff from outside. Is the machine short of memory?")
    if process.returncode and not text:
        raise Fault(f"Ruff doesn't work here: {errors.decode(errors='replace')[-500:]}")
    if process.returncode or len(output) == _OUTPUT_BYTES:
        run(arguments, b"", deadline)  # raises a Fault if Ruff fails on an empty text too
        raise Stopped("ended", status=process.returncode)
    return output


def _program() -> str:
    try:
        from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

        return os.fsdecode(find_ruff_bin())
    except (ImportError, FileNotFoundError):
        raise Fault("Ruff isn't installed. Run: python -m pip install ruff") from None


def _limit(pid: int) -> None:
    if sys.platform == "linux":
        import resource

        limits = {
            resource.RLIMIT_CPU: _CPU_SECONDS,
            resource.RLIMIT_DATA: _MEMORY_BYTES,
            resource.RLIMIT_FSIZE: _OUTPUT_BYTES,
            resource.RLIMIT_CORE: 0,
        }
        for kind, most in limits.items():
            # It may have ended already, or be under a lower limit.
            with contextlib.suppress(OSError, ValueError):
                resource.prlimit(pid, kind, (most, resource.getrlimit(kind)[1]))


def _wait(process: subprocess.Popen[bytes], deadline: float) -> bytes:
    """Waits for Ruff to end, and returns its standard error."""
    while clock.now() < deadline:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=_WAIT_STEP)[1]
    raise Stopped("deadline")
