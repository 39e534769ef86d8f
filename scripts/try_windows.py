"""Installs the grader's wheel into a Windows Python under Wine, and uses it there.

It needs x86-64 Debian or Ubuntu, micromamba, and root unless Wine and binutils are installed.
"""

from __future__ import annotations

import argparse
import contextlib
import email
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn

from packaging.requirements import Requirement

REPOSITORY = Path(__file__).resolve().parent.parent
PYTHON = "3.14"
MARKERS = {"sys_platform": "win32", "platform_machine": "AMD64", "extra": ""}
# Pydantic needs this function, which Wine 8 lacks. It is another name for one that Wine has.
PROCESS_PRNG = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"

# Shorter than the one that `new` writes, since each check costs Wine a new Python.
SPEC = """
title: Warmup
submit: [warmup.py]
requires: [running_total(numbers)]
checks:
  - name: From list → list
    points: 10
    visibility: visible
    given: {numbers: 'lists(integers(0, 9), max_size=4)'}
    call: running_total(numbers)
  - name: An example
    points: 1
    timeout: 1
    visibility: visible
    examples: |
      >>> running_total([40, 2])
      [40, 42]
      >>> running_total([])
      []
"""
RIGHT = """
def running_total(numbers):
    return [sum(numbers[: n + 1]) for n in range(len(numbers))]
"""
WRONG = "def running_total(numbers):\n    return [*numbers, 0]\n"
HANGS = """
    end = time.monotonic() + 60
    while time.monotonic() < end:
        pass
"""
CRASHES = "    ctypes.windll.kernel32.ExitProcess(ctypes.c_uint32(0xC0000005))"
LEAVES_A_CHILD = """
    subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"])
"""
KEEPS_THE_OUTPUT_BUSY = """
import subprocess, sys
from pathlib import Path
from grader.staff.batch.store import locked

def batch():
    arguments = "-m grader batch warmup one -o busy -j 1 --unconfined"
    subprocess.run([sys.executable, *arguments.split()])

with locked(Path("busy")):
    batch()
batch()
Path("one/one.py").rename("one/two.py")
with open("busy/grades.csv"):
    batch()
"""


def right_but(lines: str, imports: str) -> str:
    """A right answer that does something else first, in the last check only."""
    lines = lines.strip("\n").replace("\n", "\n    ")
    opening = "def running_total(numbers):\n"
    extra = f"    if numbers == [40, 2]:\n        import {imports}\n    {lines}\n"
    return RIGHT.replace(opening, opening + extra)


class Windows:
    """A Windows Python, a Wine prefix and a course, all in one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.course = folder / "course"
        self.drive = folder / "wine/drive_c"
        self.environment = {
            **{name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ},
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(folder / "wine"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree=;mshtml=",
            "GRADER_CACHE": r"C:\cache",
        }

    def install_python(self) -> None:
        """Installs Wine and Python."""
        if not (shutil.which("wine") and shutil.which("ld")):
            run("apt-get", "update", "-qq")
            packages = ("wine", "wine64", "binutils")
            quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
            run("apt-get", "install", "-yqq", "--no-install-recommends", *packages, env=quiet)
        python = self.folder / "python"
        channel = ("--override-channels", "--channel", "conda-forge", "--platform", "win-64")
        run("micromamba", "create", "--yes", "--prefix", python, *channel, f"python={PYTHON}")
        shutil.rmtree(python / "lib", ignore_errors=True)  # clashes with Lib
        (python / "DLLs/_wmi.pyd").unlink()  # crashes Wine
        run("wine", "winecfg", "-v", "win10", env=self.environment)
        (self.folder / "prng.def").write_text(PROCESS_PRNG)
        library = self.drive / "windows/system32/bcryptprimitives.dll"
        run("ld", "-m", "i386pep", "--shared", "-e", "0", "-o", library, self.folder / "prng.def")

    def install_grader(self) -> None:
        """Builds the wheel, and installs it with what it asks for on Windows."""
        pip = (sys.executable, "-m", "pip", "--quiet")
        run(*pip, "wheel", "--no-deps", "--wheel-dir", self.folder / "wheel", REPOSITORY)
        (wheel,) = (self.folder / "wheel").iterdir()
        site = self.folder / "python/Lib/site-packages"
        install = (*pip, "install", "--no-compile", "--upgrade", "--target", site)
        if not (site / "wasmtime").exists():
            # pip reads markers as for this machine, so it must be told of pytest's colorama too.
            needed = [*requirements_on_windows(wheel), "colorama"]
            for_windows = ("--platform", "win_amd64", "--python-version", PYTHON)
            run(*install, *for_windows, "--only-binary=:all:", *needed)
        run(*install, "--no-deps", wheel)

    def python(self, *arguments: str, status: int | None = 0, cwd: str = "") -> str:
        """Runs Python in the course, and returns what it printed, which has to be UTF-8."""
        started = time.monotonic()
        command = ("wine", self.folder / "python/python.exe", *arguments)
        printed = run(*command, status=status, cwd=self.course / cwd, env=self.environment)
        print(f"{time.monotonic() - started:4.0f} s  python {' '.join(arguments)}", flush=True)
        return printed

    def grader(self, *arguments: str, status: int = 0) -> str:
        """Runs the grader's command."""
        return self.python("-m", "grader", *arguments, status=status)

    def leftovers(self) -> list[Path]:
        """The grader's temporary folders."""
        return list(self.drive.glob("users/**/Temp/grader-*"))

    def start_up(self) -> None:
        """Starts Wine's services for good. Each command would otherwise wait for them to end."""
        for command in (["wineserver", "--wait"], ["wineserver", "--persistent"], ["wineboot"]):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            subprocess.run(command, env=self.environment, check=True, **quiet)

    def shut_down(self) -> None:
        """Ends the processes of this prefix."""
        subprocess.run(["wineserver", "--kill"], env=self.environment, check=False)


def fail(reason: str) -> NoReturn:
    """Says why at once, since other steps may still be running, and exits."""
    print(f"FAILED: {reason}", flush=True)
    sys.exit(1)


def run(*command: str | Path, status: int | None = 0, **options: object) -> str:
    """Runs a command, and exits unless it ends with that status. Returns what it printed."""
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,  # under Wine, Python can't start with a file here
        stderr=subprocess.STDOUT,
        timeout=1200,
        **options,
    )
    printed = done.stdout.decode(errors="replace")
    if status not in (None, done.returncode):
        fail(f"{' '.join(map(str, command))} ended with status {done.returncode}:\n{printed}")
    return printed


def requirements_on_windows(wheel: Path) -> list[str]:
    """What the wheel's metadata asks for there."""
    with zipfile.ZipFile(wheel) as archive:
        (name,) = [name for name in archive.namelist() if name.endswith(".dist-info/METADATA")]
        metadata = email.message_from_bytes(archive.read(name))
    return [
        f"{requirement.name}{requirement.specifier}"
        for requirement in map(Requirement, metadata.get_all("Requires-Dist", []))
        if not requirement.marker or requirement.marker.evaluate(MARKERS)
    ]


def expect(printed: str, *parts: str) -> None:
    """Exits unless each part was printed."""
    for part in parts:
        if part not in printed:
            fail(f"Expected {part!r} in:\n{printed}")


def try_staff_commands(windows: Windows) -> None:
    """From a new assignment to its zip."""
    windows.grader("new", "warmup")
    (windows.course / "assignments/warmup/assignment.yaml").write_text(SPEC, "utf-8")
    windows.grader("gradescope", "warmup", "-o", "autograder.zip")
    with zipfile.ZipFile(windows.course / "autograder.zip") as archive:
        if b"\r" in archive.read("setup.sh") + archive.read("run_autograder"):
            fail("The zip's scripts have Windows line ends.")


def try_verify(windows: Windows) -> None:
    """The test of the assignment itself."""
    expect(windows.grader("verify", "warmup", "--quick", "-j", "1"), "Verified")


def try_kit(windows: Windows) -> None:
    """A student's checks, which run unconfined."""
    windows.grader("kit", "warmup", "-o", "kit")
    (windows.course / "kit/types.py").write_text("raise ImportError('not the standard one')\n")
    for answer, status, expected in (
        (RIGHT, 0, "From list → list"),
        (WRONG, 1, "not what was expected"),
        (right_but(HANGS, "time"), 1, "more than 1 s of CPU time"),
        (right_but(CRASHES, "ctypes"), 1, "crashed"),
        (right_but(LEAVES_A_CHILD, "subprocess, sys"), 0, "From list → list"),
    ):
        (windows.course / "kit/warmup.py").write_text(answer)
        expect(windows.python("check.pyz", status=status, cwd="kit"), expected)
    (windows.course / "kit/types.py").unlink()  # it would break the replay, as any script beside it
    (windows.course / "kit/warmup.py").write_text(WRONG)
    options = ("--replay", "kit/replay.py", "--junit", "report.xml")
    expect(windows.python("kit/check.py", *options, status=1), "From list → list", "Wrote")
    expect((windows.course / "report.xml").read_text("utf-8"), 'failures="2"')
    expect(windows.python("kit/replay.py", status=1), "still fails")
    (windows.course / "kit/warmup.py").write_text(RIGHT)
    expect(windows.python("kit/replay.py"), "The case passes.")


def try_batch(windows: Windows) -> None:
    """A class, which is confined without being asked."""
    secret = windows.drive / "secret.txt"
    secret.write_text("private")
    strays = {"why?.txt": "", "aux.py": "", "Util.py": "", "util.py": ""}
    submissions = {
        "aux": ({"warmup.py": RIGHT}, 11),
        "strays": ({"warmup.py": RIGHT, **strays}, 11),
        "wrong": ({"warmup.py": WRONG}, 0),
        "hangs": ({"warmup.py": right_but(HANGS, "time")}, 10),
        "reads": ({"warmup.py": right_but("    open('C:/secret.txt')", "os")}, 10),
        "writes": ({"warmup.py": right_but("    open('/secret.txt', 'w')", "os")}, 10),
        "threads": ({"warmup.py": right_but("    threading.Thread().start()", "threading")}, None),
    }
    with zipfile.ZipFile(windows.course / "class.zip", "w") as archive:
        for student, (files, _) in submissions.items():
            for name, text in files.items():
                archive.writestr(f"{student}/{name}", text)
    expect(windows.grader("batch", "warmup", "class.zip", "-o", "out", status=3), "needs threads")
    for student, (_, score) in submissions.items():
        (path,) = (windows.course / "out/results").glob(f"{student}*.json")
        results = json.loads(path.read_bytes())
        expected = (0, {"fault": True}) if score is None else (score, {"sandbox": "wasm"})
        if (results["score"], results["extra_data"]) != expected:
            fail(f"{student} should have {expected}, but has:\n{results}")
    if secret.read_text() != "private":
        fail("A submission changed a file outside its folder.")


def try_busy_output(windows: Windows) -> None:
    """A batch whose folder another one holds, and one whose grades.csv is open, as in Excel."""
    (windows.course / "one").mkdir(exist_ok=True)
    (windows.course / "one/one.py").write_text(RIGHT)
    (windows.course / "busy.py").write_text(KEEPS_THE_OUTPUT_BUSY)
    expect(windows.python("busy.py"), "Another batch is writing", "grades.csv can't be replaced")


def try_all(windows: Windows) -> None:
    """Takes several steps at once, since each mostly waits for Wine."""
    with ThreadPoolExecutor() as pool:
        doctor = pool.submit(windows.grader, "doctor")  # which builds the sandbox
        try_staff_commands(windows)
        steps = [pool.submit(step, windows) for step in (try_verify, try_kit, try_busy_output)]
        expect(doctor.result(), "wasm: in force")
        try_batch(windows)
        for step in steps:
            step.result()
    if windows.leftovers():
        fail(f"Folders were left behind: {windows.leftovers()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", metavar="DIR", type=Path, help="install here, for further runs")
    arguments = parser.parse_args()
    with contextlib.ExitStack() as cleanup:
        folder = arguments.keep or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        windows = Windows(folder.absolute())
        for made in ("course", "wheel"):
            shutil.rmtree(folder / made, ignore_errors=True)
        windows.course.mkdir(parents=True)
        if not (folder / "prng.def").exists():
            windows.install_python()
        windows.install_grader()
        cleanup.callback(windows.shut_down)
        windows.start_up()
        try_all(windows)
    print("All holds under Wine.")


if __name__ == "__main__":
    main()
