"""Files as students hand them in get the clean score, or a message with the cause."""

import io
import os
import stat
import zipfile

import pytest
from harness import Course, Results, write

SPEC = """
    title: T
    submit: [search.py]
    optional: [notes.py]
    support: ["*.csv"]
    provided: [given.py]
    requires: [search(x)]
    checks:
      - {name: works, points: 1, call: search(1)}
"""
GOOD = b"import statistics\ndef search(x):\n    return statistics.mean([x, 3])\n"
BAD = b"def search(x):\n    return 0\n"
BOOM = b"raise SystemExit('a stray file was imported')\n"


def zipped(files, links=(), method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
            if name in links:
                archive.getinfo(name).external_attr = (stat.S_IFLNK | 0o777) << 16
    return data.getvalue()


def nested(depth):
    return {"search.py": GOOD} if not depth else {"a.zip": zipped(nested(depth - 1))}


def reading(path):
    return b"def search(x):\n    return int(open(%s).read())\n" % path


def built_import(module):
    backwards = module[::-1]
    return b"import importlib\nsearch = importlib.import_module('%s'[::-1]).search" % backwards


ASYNC = b"async def search(x):\n    return 2\n"
STANDARD = ["ast.py", "asyncio/__init__.py", "inspect.py", "json.py", "queue.py", "random.py"]
VENV = {"env/pyvenv.cfg": b"", "env/bin/tool.py": BAD, "env/lib/search.py": BAD}
MAC = {"hw/search.py": GOOD, "__MACOSX/hw/._search.py": b"\0\5", "hw/.DS_Store": b"\0"}
VIA_HELPER = b"from Tools import search\n"
# fmt: off
CLEAN = {
    "bom": {"search.py": b"\xef\xbb\xbf" + GOOD},
    "crlf": {"search.py": GOOD.replace(b"\n", b"\r\n")},
    "tabs": {"search.py": GOOD.replace(b"    ", b"\t")},
    "declared_encoding": {"search.py": b"# coding: latin-1\nname = '\xe9'\n" + GOOD},
    "numbered": {"search (1).py": GOOD, "scratch.py": BAD},
    "marked_twice": {"Copy of search-2 (1).py": GOOD, "scratch.py": BAD},
    "case": {"Search.PY": GOOD, "scratch.py": BAD},
    "notepad": {"search.py.txt": GOOD},
    "any_name": {"my homework.py": GOOD, "given.py": BOOM, "given (1).py": BOOM},
    "any_name_with_tests": {"mine.py": GOOD, "test_mine.py": b"from mine import *\nsearch(1)"},
    "any_name_with_helper": {"mine.py": VIA_HELPER + b"search = search", "Tools.py": GOOD},
    "same_twice": {"search (1).py": GOOD, "search (2).py": GOOD},
    "older_copy": {"search.py": GOOD, "old/search.py": BAD, "search (1).py": BAD},
    "wrapped": {"hw 1/final/search.py": GOOD},
    "mac_zip": {"hw.zip": zipped(MAC)},
    "mac_folder": MAC,
    "windows_zip": {"HW.ZIP": zipped({"hw\\search.py": VIA_HELPER, "hw\\Tools.py": GOOD})},
    "nested_zips": nested(3),
    "venv": {"mine.py": GOOD, **VENV},
    "zipped_venv": {"a.zip": zipped({"mine.py": GOOD, **VENV})},
    "inside_venv": {"env/search.py": GOOD, **VENV},
    "inside_zipped_venv": {"a.zip": zipped({"env/search.py": GOOD, **VENV})},
    "checkpoints": {"mine.py": GOOD, ".ipynb_checkpoints/search.py": BAD},
    "helper": {"hw/search.py": VIA_HELPER, "hw/Tools.py": GOOD},
    "helper_copy": {"search.py": VIA_HELPER, "Tools (1).py": GOOD},
    "helper_after_bom": {"search.py": b"\xef\xbb\xbf" + VIA_HELPER, "Tools.py": GOOD},
    "helper_with_cr": {"search.py": b"# Mine\r" + VIA_HELPER, "Tools.py": GOOD},
    "helper_package": {"search.py": b"from lib.a import search", "lib/a.py": GOOD},
    "helper_accented": {"search.py": "import os, \\\n größe\nsearch = größe.search".encode(),
                        "größe.py": GOOD},
    "standard_names": {"search.py": GOOD + b"x = 1  # no need to import random\n",
                       "random.py": BOOM, "json.py": BOOM, "sitecustomize.py": BOOM},
    "standard_name_in_other_case": {"search.py": GOOD, "Statistics.py": BOOM},
    "own_standard_name": {"search.py": b"from queue import search", "queue.py": GOOD},
    "provided_replaced": {"search.py": b"import given\n" + GOOD, "given.py": BOOM,
                          "given/__init__.py": BOOM},
    "named_data": {"search.py": reading(b"'data/two.txt'"), "data/two.txt": b"2"},
    "support": {"search.py": reading(b"chr(97) + '.CSV'"), "a.CSV": b"2"},
    "built_name": {"search.py": reading(b"''.join(map(chr, [113, 46, 122]))"), "q.z": b"2"},
    "folder_on_path": {"search.py": b"import sys; sys.path.append('li' + 'b')\n" + VIA_HELPER,
                       "lib/Tools.py": GOOD},
    "built_module": {"search.py": built_import(b"Tools"), "Tools.py": GOOD},
    "built_standard_name": {"search.py": built_import(b"heapq"), "heapq.py": GOOD},
    "own_random_after_a_library": {"search.py": b"import statistics\nfrom random import search",
                                   "random.py": GOOD},
    "strays_and_lazy_imports": {"search.py": ASYNC, **dict.fromkeys(STANDARD, BOOM)},
    "cannot_hide": {"search.py": b"import os, time\n" + GOOD, "os.py": BOOM, "time.py": BOOM,
                    "grader/__init__.py": BOOM, "search/__init__.py": BOOM},
    "beside_the_folder": {"src/search.py": reading(b"'data/two.txt'"), "data/two.txt": b"2"},
    "large_stray": {"a.zip": zipped({"search.py": reading(b"f'part{1}.dat'"),
                                     "part1.dat": b"2".ljust(9_000_000),
                                     "film.mp4": bytes(9_000_000)})},
    "odd_name": {"search.py": GOOD, "a:b.txt": b""},
    "file_and_folder": {"a.zip": zipped({"search.py": b"import x\n'x'\n" + GOOD, "x": b"",
                                         "x/y.py": b""})},
    "outside_paths": {"a.zip": zipped({"search.py": GOOD, "../search.py": BAD, "/x/y.py": BAD})},
}
REFUSED = {
    "two": ({"a.py": GOOD, "b.py": BAD}, "More than one file could be search.py: a.py, b.py"),
    "two_copies": ({"search (1).py": GOOD, "search (2).py": BAD}, "More than one file"),
    "two_folders": ({"a/search.py": GOOD, "b/search.py": BAD}, "a/search.py, b/search.py"),
    "pdf": ({"search.pdf": b"%PDF-1.7"}, "search.pdf is a PDF"),
    "renamed_pdf": ({"search.py": b"%PDF-1.7"}, "search.py is a PDF"),
    "word": ({"answer.docx": zipped({"word/document.xml": b""})}, "Word document"),
    "rtf": ({"search.py": b"{\\rtf1 def}"}, "rich text"),
    "notebook": ({"search.ipynb": b'{"cells": [{"cell_type": "code"'}, "Jupyter can open"),
    "tar": ({"search.tar.gz": b"\x1f\x8b\x08\0"}, "is an archive"),
    "utf16": ({"search.py": GOOD.decode().encode("utf-16")}, "UTF-16"),
    "latin1": ({"search.py": b"name = '\xe9'\n" + GOOD}, "Save the file as UTF-8"),
    "binary": ({"search.py": b"\x7fELF\0"}, "not a text file"),
    "shell_session": ({"search.py": b">>> search(1)\n"}, "syntax error on line 1"),
    "blank": ({"search.py": b""}, "search.py is empty"),
    "only_clutter": ({".DS_Store": b""}, "The submission is empty"),
    "other_files": ({"a.txt": b"", "b.txt": b""}, "The submission has: a.txt, b.txt"),
    "helper_left_out": ({"search.py": VIA_HELPER}, "Hand that module in too"),
    "damaged_zip": ({"a.zip": zipped(nested(0))[:-30]}, "is damaged"),
    "unusual_zip": ({"a.zip": zipped(nested(0), method=zipfile.ZIP_BZIP2)}, "compression"),
    "zipped_link": ({"a.zip": zipped({"search.py": b"../x.py"}, ["search.py"])}, "is a link"),
    "only_outside": ({"a.zip": zipped({"../search.py": GOOD})}, "leads out of the zip"),
    "deep_zips": (nested(4), "more than 3 deep"),
    "deep_folders": ({"a/" * 21 + "search.py": GOOD}, "more than 20 deep"),
    "many_files": ({"a.zip": zipped({f"{n}.txt": b"" for n in range(5001)})}, "5,000 files"),
    "much_source": ({"a.zip": zipped({"search.py": b"#" * 10_000_001})}, "10 MB of Python"),
}
# fmt: on
# Patterns that backtrack, or a search of every file for every import, would take hours on these.
LONG = ["from " + "a" * 500_000, "from a" + " " * 500_000, "#" * 500_000 + "'", ": " * 250_000]
LONG += ["import " * 70_000, "\n" * 500_000, "a" * 500_000, "a.b" * 150_000, "# " * 250_000 + "'"]
CLEAN["long_lines"] = {
    "mine.py": GOOD + ('"""\n' + "\n".join(LONG) + '\n"""').encode(),
    "other.py": b"",
    "-12345678-" * 19 + "!.txt": b"",
}
CHAIN = {f"m{n}.py": b"def later(): import m%d" % (n + 1) for n in range(400)}
STRAYS = {f"{' (1)' * 40}{n}.py": b"" for n in range(4000)}
CLEAN["many_modules"] = {"a.zip": zipped({"search.py": b"import m0\n" + GOOD, **CHAIN, **STRAYS})}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("forms"), SPEC, {"search.py": GOOD, "given.py": b""})


@pytest.fixture(scope="module")
def results(course):
    return course.batch(CLEAN | {name: files for name, (files, _) in REFUSED.items()})


@pytest.mark.parametrize("name", CLEAN)
def test_grades_as_the_clean_one(results, name):
    assert results[name].score == 1, results[name].output("works")


@pytest.mark.parametrize("name", REFUSED)
def test_names_the_cause(results, name):
    assert results[name].score == 0
    assert REFUSED[name][1] in results[name].output("works")


def test_says_which_file_was_graded(results):
    assert "Search.PY was graded as search.py." in results["case"]["output"]
    assert "mine.py was graded as search.py." in results["any_name_with_tests"]["output"]
    assert "mine.py was graded as search.py." in results["checkpoints"]["output"]  # a lone file
    assert "and not old/search.py, search (1).py." in results["older_copy"]["output"]


@pytest.mark.parametrize(
    ("name", "words"),
    {
        "large_stray": "Left out: film.mp4, since it is among too many or too large files",
        "odd_name": "Left out: a:b.txt, since it has a name",
        "outside_paths": "Left out: ../search.py, since it leads out of the zip",
        "provided_replaced": "Your changes to given.py don't count",
        "cannot_hide": "Left out: search/__init__.py",
    }.items(),
)
def test_says_what_was_left_out(results, name, words):
    assert words in results[name]["output"]


def test_a_submission_may_be_a_file_or_a_zip(course, tmp_path):
    write(tmp_path, {"x.py": GOOD, "x.zip": zipped(MAC)})
    assert course.grade(tmp_path / "x.py").score == course.grade(tmp_path / "x.zip").score == 1


def test_links_and_special_files_are_not_read(course, tmp_path):
    outside = write(tmp_path / "outside", {"search.py": GOOD})
    folder = write(
        tmp_path / "class",
        {"helper/search.py": VIA_HELPER, "pipe/search.py": GOOD, "large/video.mp4": b""},
    )
    write(folder, {"large/search.py": GOOD})
    for name in ("file", "folder"):
        (folder / name).mkdir()
    (folder / "file/search.py").symlink_to(outside / "search.py")
    (folder / "folder/hw").symlink_to(outside)
    (folder / "helper/Tools.py").symlink_to(outside / "search.py")
    os.mkfifo(folder / "pipe/a.csv")
    os.truncate(folder / "large/video.mp4", 100_000_001)
    course.run("batch", "task", folder, "-o", tmp_path / "out")
    results = {path.stem: Results(path) for path in (tmp_path / "out/results").glob("*.json")}
    for name in ("file", "folder", "helper"):
        assert results[name].score == 0
        assert "is a link, and links are not followed" in results[name]["output"]
    assert results["pipe"].score == 1
    assert "Left out: a.csv, since it is a pipe" in results["pipe"]["output"]
    assert results["large"].score == 1
    assert "video.mp4, since it would make the submission larger" in results["large"]["output"]
