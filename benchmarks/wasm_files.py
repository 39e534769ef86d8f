"""Runs CPython's own tests of files unconfined and in the wasm sandbox, and lists the differences.

Run it on Linux with Python 3.14, the sandbox's version. Only tests that pass unconfined count. In
wasm each must pass too, or end in a fault, which is no grade. Any other ending is a difference.
"""

from __future__ import annotations

import argparse
import contextlib
import sysconfig
from collections import Counter
from pathlib import Path

from common import print_table

from grader.model.errors import Fault
from grader.runtime.sandbox import clock, open_sandbox
from grader.runtime.sandbox.job import Sandbox, Stopped

MODULES = {
    "test_bufio": "",
    "test_csv": "",
    "test_dbm_dumb": "",
    "test_file": "",
    "test_filecmp": "",
    "test_fileinput": "",
    "test_fileio": "",
    "test_genericpath": "",
    "test_glob": "",
    "test_gzip": "TestGzip|TestOpen",
    "test_io": r"\.C?(IO|Buffered\w+|TextIOWrapper|MiscIO)Test\.",
    "test_os": r"\.(File|Stat|Utime|Walk|BytesWalk|Makedir|RemoveDirs|DevNull|Link|TestScandir"
    r"|TestDirEntry|Misc|OSError|Pep383|Readlink|PathT)",
    "test_pathlib": r"\.PosixPathTest\.",
    "test_posixpath": "",
    "test_shelve": "",
    "test_shutil": "TestRmTree|TestCopy|TestMove|TestArchives|TestMisc",
    "test_tempfile": "",
    "test_univnewlines": "",
}
"""Each module of tests, with a pattern for those of its tests that are about files."""
SECONDS_PER_TEST = 10
MEMORY_MB = 1024
# The job imports this. To wasm the tests are student code, and `test.support` is a library.
RUNNER = """
import importlib, os, re, sys, unittest
from grader.worker import channel

lacked = []
if sys.platform == "wasi":
    import wit_world
    from grader.worker.wasi import lacks
    wit_world.lack = lacked.append  # would end the job, and a new job for each test is slow
    lacks._LIBRARY_FILES += (os.getcwd() + "/test/support/",)
sys.stdout, sys.stderr = (open(name, "w") for name in ("stdout.txt", "stderr.txt"))

from test import support
from test.support import os_helper
# CPython would skip the tests that it expects to fail in wasm. Tests still leave out symbolic
# links, which the sandbox forbids.
support.is_wasi = False
os_helper._can_chmod = os_helper._can_hardlink = True
support.use_resources = []  # no network, and no huge files

def flattened(suite):
    for test in suite:
        yield from flattened(test) if isinstance(test, unittest.TestSuite) else [test]

os.mkdir("empty")
os.chdir("empty")
module = importlib.import_module("test." + MODULE)
for test in flattened(unittest.defaultTestLoader.loadTestsFromModule(module)):
    if re.search(PATTERN, test.id()) and test.id() not in DONE:
        channel.send({"test": test.id()})
        lacked.clear()
        # A fixture that works in spite of a lack, such as that of `chmod`, must not hide its tests.
        lacked_in_test = []
        test.setUp = lambda set_up=test.setUp: (set_up(), lacked.clear())
        test.tearDown = lambda tear_down=test.tearDown: (lacked_in_test.extend(lacked), tear_down())
        result = unittest.TestResult()
        unittest.TestSuite([test]).run(result)
        problems = [text for _, text in result.errors + result.failures]
        if lacked_in_test or (lacked and problems):
            ending = ["fault", lacked[0]]
        elif problems:
            ending = ["differs", problems[0]]
        else:
            ending = ["skipped", result.skipped[0][1]] if result.skipped else ["passes", ""]
        channel.send({"ending": ending})
channel.send({"test": ""})
"""


def files_for(tests: Path, module: str) -> dict[str, bytes]:
    """The parts of CPython's package `test` that one of its modules needs."""
    names = {module, "support", "__init__", "test_genericpath", "test_dbm", "mapping_tests"}
    paths = [path for name in names for path in tests.glob(f"{name}/**/*.py")]
    paths += [path for name in names for path in tests.glob(f"{name}.py")]
    return {f"test/{path.relative_to(tests)}": path.read_bytes() for path in paths}


def run(sandbox: Sandbox, tests: Path, module: str) -> dict[str, list[str]]:
    """How each test ended, and why. After a test that ends its job, a new job runs the rest."""
    endings: dict[str, list[str]] = {}
    while True:
        header = f"MODULE, PATTERN, DONE = {module, MODULES[module], set(endings)!r}"
        files = {**files_for(tests, module), "runner.py": (header + RUNNER).encode()}
        name = ""
        try:
            with sandbox.job(files, MEMORY_MB, clock.now() + 600) as job:
                job.request(
                    "setup.start",
                    scratch=job.folder,
                    entries=["runner.py", "test"],
                    provided_modules=["runner"],
                    memory_mb=MEMORY_MB,
                    preload=[],
                )
                job.request("setup.load_provided", name="runner")
                job.await_start()
                while name := job.reply()["test"]:
                    job.allow(SECONDS_PER_TEST)
                    endings[name] = job.reply()["ending"]
                return endings
        except (Fault, Stopped) as error:
            if not name or name in endings:
                raise SystemExit(f"{module} can't run: {error} {vars(error)}") from None
            endings[name] = ["fault" if isinstance(error, Fault) else "differs", str(error)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    own_tests = Path(sysconfig.get_path("stdlib"), "test")
    parser.add_argument("--tests", type=Path, default=own_tests, help="CPython's Lib/test")
    parser.add_argument("--only", choices=MODULES, action="append", help="default: all")
    parser.add_argument("--verbose", action="store_true", help="show tracebacks, and each fault")
    arguments = parser.parse_args()
    counts: dict[str, Counter[str]] = {}
    with (
        contextlib.closing(open_sandbox("none")) as native,
        contextlib.closing(open_sandbox("wasm")) as wasm,
    ):
        for module in arguments.only or MODULES:
            expected, found = (run(sandbox, arguments.tests, module) for sandbox in (native, wasm))
            counts[module] = Counter()
            for name in (name for name in expected if expected[name][0] == "passes"):
                ending, why = found.get(name, ["skipped", ""])
                counts[module][ending] += 1
                if ending == "differs" or (arguments.verbose and why):
                    shown = why if arguments.verbose else why.strip().splitlines()[-1]
                    print(f"{ending.upper()}: {name}: {shown}", flush=True)
    counts["All"] = sum(counts.values(), Counter())
    print_table(
        ("Module", "Pass unconfined", "Pass in wasm", "Fault", "Skip themselves", "Differ"),
        *(
            (
                name,
                count.total(),
                *(count[key] for key in ("passes", "fault", "skipped", "differs")),
            )
            for name, count in counts.items()
        ),
    )


if __name__ == "__main__":
    main()
