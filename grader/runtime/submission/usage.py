"""Finds which of a submission's files its code uses, by searching the code's text.

Students hand in more than the spec asks for. If `task.py` has `import utils` and
`open("words.txt")`, then `needed_files` keeps `utils.py` and `words.txt`, and drops `old_try.py`.
The code that arranges a submission and the students' checker use this. `Files` maps each path to
the file's bytes.

The search uses regular expressions, since a submission could crash Python's parser. They can miss a
use, so this never decides what a student's code can reach, except among files that are too large to
take them all.
"""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from posixpath import basename, dirname, splitext

from grader.model.materials import Materials
from grader.model.records import Files

# The most source text that is searched, which bounds the time for a huge submission.
MAX_SOURCE_MB = 10
# No two neighbouring parts of these match the same text, so they take linear time.
_COMMENT = re.compile(r"^[ \t]*#.*|#[^\n#'\"]*$", re.M)
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import\b|import[ \t]([\w., \t]+))"
    r"|(?:__import__|import_module)\(['\"](\w+)",
    re.M,
)
# What follows any quote, up to a slash or another quote: possibly a file's or a folder's name.
_QUOTED = re.compile(r"""(?=['"](?:\./)?([\w. -]{1,200}))""")
_STRING = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")


def decoded(source: bytes) -> str:
    """Source as text, with LF line ends and continued lines joined."""
    text = source.decode("utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\\\n", " ")


def imported_names(source: bytes) -> Iterator[str]:
    """The first name of each module that the source imports."""
    for found in _IMPORT.findall(_COMMENT.sub("", decoded(source))):
        for clause in "".join(found).split(","):
            words = clause.split()
            if words:
                yield words[0].partition(".")[0]


def asked_files(files: Iterable[str], materials: Materials) -> list[str]:
    """The files that the spec names under `submit` or `optional`, or that lie in a folder there."""
    asked = list(map(materials.code_file, materials.asked))
    folders = tuple(path for path in asked if path.endswith("/"))
    return [name for name in files if name in asked or name.startswith(folders)]


def unasked_modules(files: Collection[str], materials: Materials) -> list[str]:
    """The top-level modules and folders of a submission that the spec doesn't name."""
    named = map(materials.code_file, (*materials.asked, *materials.provided))
    importable = [name for name in files if name.endswith(".py") or "/" in name]
    return sorted(set(map(top_name, importable)) - set(map(top_name, named)))


def top_name(path: str) -> str:
    """The name under which a file's top-level module or folder is imported."""
    return path.partition("/")[0].removesuffix(".py")


def conftests_for(tests: str, files: Collection[str]) -> list[str]:
    """The conftest.py files that pytest loads for a file of tests."""
    return [
        name
        for name in files
        if basename(name) == "conftest.py" and tests.startswith(name.removesuffix("conftest.py"))
    ]


def used_files(files: Files, roots: Iterable[str]) -> set[str]:
    """The `roots` (the files to start from), and all that they import or name, even indirectly."""
    by_import, by_name = _by_import(files), _by_name(files)
    used = set(roots)
    unread = sorted(used)
    room = MAX_SOURCE_MB * 1_000_000
    for name in unread:  # grows as modules are found
        if not name.endswith(".py"):
            continue
        room -= len(files[name])
        if room < 0:
            break
        found: list[str] = []
        for module in imported_names(files[name]):
            found += by_import.pop(module, ())
        for word in _file_names_in(decoded(files[name])):
            found += by_name.pop(word, ())
        unread += sorted(set(found) - used)
        used.update(found)
    return used


def needed_files(files: Files, materials: Materials) -> Files:
    """The asked and `support` files, the modules that they use, and data that they may name."""
    roots = asked_files(files, materials)
    if len(roots) == len(files):
        return files
    for tests in materials.student_test_files:
        roots += conftests_for(tests, files)
    for pattern in materials.settings.support:
        roots += [name for name in files if fnmatchcase(name.lower(), pattern.lower())]
    used = used_files(files, roots)
    source = b"\n".join(files[name] for name in used if name.endswith(".py"))
    text = _COMMENT.sub("", decoded(source[: MAX_SOURCE_MB * 1_000_000]))
    # The words and suffixes in the code's string literals, such as `table` and `.txt`.
    pieces = set(re.findall(r"\.?[^\W\d_]+", " ".join(_STRING.findall(text)).lower()))
    return {name: data for name, data in files.items() if name in used or _may_name(pieces, name)}


def _may_name(pieces: set[str], name: str) -> bool:
    """Whether a data file's name could be built from these pieces, as by `f"table{n}.txt"`."""
    if name.endswith(".py"):
        return False
    stem, suffix = splitext(basename(name).lower())
    own = [*re.findall(r"[^\W\d_]+", stem)[:1], *re.findall(r"\.[^\W\d_]+", suffix)]
    return not pieces.isdisjoint([*own, basename(dirname(name)).lower()])


def _by_import(files: Files) -> dict[str, list[str]]:
    """The files that importing a name may run, in folders too, since `sys.path` may grow."""
    at_top, below = defaultdict(list), defaultdict(list)
    for name in files:
        if name.endswith(".py") or "/" in name:
            top, *inner = name.removesuffix(".py").split("/")
            at_top[top].append(name)
            for part in inner if name.endswith(".py") else ():
                if part not in sys.stdlib_module_names:
                    below[part].append(name)
    return {**below, **at_top}


def _by_name(files: Files) -> dict[str, list[str]]:
    """The files that a top-level name stands for: a file itself, or the data in a folder."""
    found = defaultdict(list)
    for name in files:
        if not ("/" in name and name.endswith(".py")):
            found[name.partition("/")[0]].append(name)
    return found


def _file_names_in(text: str) -> Iterator[str]:
    """Whatever in the code may name a file: quoted texts, and words with a dot like `data.csv`."""
    yield from _QUOTED.findall(_COMMENT.sub("", text))
    for word in re.findall(r"[\w.-]+", text):
        if "." in word and not word.endswith(".py"):
            yield word
