"""Lets a test in the sandbox run the student's file as a program, although there is no shell.

A job may start only Python, and no file in its folder is executable. So `./hw.py 3 < in.txt` is
started as `python hw.py 3`, with the file as its standard input. That child is an ordinary process
of the job, with the same confinement and limits. This module is a convenience and no defence.
"""

from __future__ import annotations

import contextlib
import glob
import inspect
import os
import re
import shlex
import subprocess
import sys
from typing import Any

# A command's next part: a word, perhaps after a redirection, or else one character that only a
# shell understands, such as `|`, `;` or `$`.
_PART = re.compile(
    r"""[ \t]* (2>&1$) | [ \t]* (<|[12]?>>?)? [ \t]*
    ( (?![#~]) (?: [^\s'"\\|&;<>()$`] | \\. | '[^']*' | "(?:[^"\\$`]|\\[^$`])*" )+ ) | ([^ \t])""",
    re.VERBOSE,
)
_PYTHON = re.compile(r"python[\d.]*(exe)?")
_usual_start: Any = subprocess.Popen.__init__


class Unavailable(FileNotFoundError):
    """A command can't run in the sandbox. Libraries that look for a tool expect this base class."""

    __module__ = "builtins"  # so that a report shows no name of the grader's


def install(test_files: list[str]) -> None:
    """Replaces `Popen`'s constructor, which `os.popen` and asyncio use too, and `os.system`."""
    tests = set(map(os.path.abspath, test_files))

    def system(command: str) -> int:
        try:
            status = subprocess.call(os.fsdecode(command), shell=True)
        except OSError:
            if sys._getframe(1).f_code.co_filename in tests:
                raise
            status = 127  # a student's `os.system("clear")` fails quietly, as in any other check
        return status if os.name == "nt" else max(status << 8, -status)  # as `wait` encodes it

    subprocess.Popen.__init__ = _start  # type: ignore[method-assign, assignment]
    vars(os).update(system=system)


def _start(process: Any, *arguments: Any, **keywords: Any) -> None:
    options = inspect.signature(_usual_start).bind(process, *arguments, **keywords).arguments
    given = options["args"]
    words = [*map(os.fsdecode, [given] if isinstance(given, str | bytes | os.PathLike) else given)]
    with contextlib.ExitStack() as files:
        if options.pop("shell", False):
            options.pop("executable", None)  # which names the shell
            words = _interpret(words[0], options, files)
        if _PYTHON.fullmatch(os.path.basename(words[0])):
            del words[0]
        elif not words[0].endswith(".py"):
            raise Unavailable(f"The sandbox can start only Python, and not `{words[0]}`.")
        _usual_start(**options | {"args": [sys.executable, *words]})


def _interpret(command: str, options: dict[str, Any], files: contextlib.ExitStack) -> list[str]:
    """The words of a shell command. Its redirections are opened, and put in `Popen`'s `options`."""
    folder, words = options.get("cwd") or ".", []
    parts = _PART.findall(command.strip().replace(os.sep, "/"))
    if special := "".join(part[-1] for part in parts):
        raise Unavailable(f"The sandbox has no shell, which a command needs for {special!r}.")
    for merges, arrow, written, _ in parts:
        word = "".join(shlex.split(written))
        if merges:
            options["stderr"] = subprocess.STDOUT
        elif arrow:
            stream = {"<": "stdin", "2": "stderr"}.get(arrow[0], "stdout")
            mode = {"<": "rb", ">": "wb", ">>": "ab"}[arrow.lstrip("12")]
            path = os.devnull if word == "/dev/null" else os.path.join(folder, word)
            options[stream] = files.enter_context(open(path, mode))  # noqa: SIM115
        else:  # a word with no quotes may be a pattern, such as `inputs/*.txt`
            words += (word == written and sorted(glob.glob(word, root_dir=folder))) or [word]
    return words or [""]
