"""A small assignment, and classes for it."""

import csv
import ctypes
import signal
import subprocess
import sys
import time
import zipfile

import psutil
from harness import Course

SPEC = """\
title: Doubling
submit: [task.py]
requires: [double(n), negate(n)]
pictures:
  n: stars(n)
checks:
  - name: Doubles
    points: 6
    given:
      n: integers(0, 5)
    call: double(n)
  - name: Negates
    points: 4
    examples: |
      >>> negate(2)
      -2
"""
LATE = """\
late: {penalty: 10, per: day}
marked_by_staff:
  - {name: Style, points: 5}
"""
RIGHT = "def double(n):\n    return 2 * n\n\n\ndef negate(n):\n    return -n\n"
SQUARES = RIGHT.replace("2 * n", "n * n")  # 4 points
KEEPS_SIGN = RIGHT.replace("-n", "n")  # 6 points
# Only a wrong answer has this imported, so a test can break grading for some and not others.
PUBLIC = """
import os

if os.environ.get("BREAK") == "raise":
    raise OSError("out of order")
if os.environ.get("BREAK") == "die":
    os._exit(1)


def stars(n):
    return "[" + "*" * n + "]"
"""


def new_course(folder, spec=SPEC):
    course = Course(folder, spec, RIGHT, {"public.py": PUBLIC})
    course.run("grade", "task", "reference/task")
    return course


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def table(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


class Run:
    """A finished batch."""

    def __init__(self, course, source, *flags, out=None, **options):
        self.out = out or source.parent / "out"
        self.printed = course.run("batch", "task", source, "-o", self.out, *flags, **options).stdout
        header, *rows = table(self.out / "grades.csv")
        self.rows = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
        assert len(self.rows) == len(rows)
        self.totals = self.column("Total")
        listing = self.out / "left_out.csv"
        self.left_out = [name for name, _ in table(listing)[1:]] if listing.exists() else []

    def column(self, heading):
        return {student: row[heading] for student, row in self.rows.items()}


def refusal(course, source, *flags, **options):
    done = course.run(
        "batch", "task", source, "-o", source.parent / "out", *flags, status=2, **options
    )
    assert "Traceback" not in done.stderr
    return done.stderr


def obey_permissions():
    """Takes from root, in the program that it runs next, the right to read any file."""
    drop_capability, dac_override, dac_read_search = 24, 1, 2
    for capability in (dac_override, dac_read_search):
        ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0)


def sheet(folder, text):
    (folder / "sheet.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / "sheet.csv"


def gradescope_export(submissions):
    """Each is its code, its time and its submitters, as (name, sid)."""
    files, metadata = {}, "---\n"
    for number, (code, created, *submitters) in enumerate(submissions, 101):
        metadata += f"submission_{number}:\n  :submitters:\n"
        for name, sid in submitters:
            email = name.lower().replace(" ", ".") + "@example.com"
            metadata += f"  - :name: {name}\n    :sid: {sid}\n    :email: {email}\n"
        metadata += f"  :created_at: &{number} {created}.938335000 Z\n  :score: 0.0\n"
        metadata += (
            f"  :history:\n  - :created_at: *{number}\n    :results:\n      tests: []\n...\n"
        )
        if code:
            files[f"assignment_7_export/submission_{number}/task.py"] = code
    return {**files, "assignment_7_export/submission_metadata.yml": metadata}


def slow_class(count):
    """Every third is wrong."""
    return {
        f"s{n:02}.py": f"import time\ntime.sleep(0.1)  # {n}\n{RIGHT if n % 3 else SQUARES}"
        for n in range(count)
    }


def started(course, source, out, *flags):
    return subprocess.Popen(
        [sys.executable, "-m", "grader", "batch", "task", source, "-o", out, *flags],
        cwd=course.folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell has its background jobs ignore Ctrl-C, and they pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def overflows(page, unbroken):
    """The texts of the `unbroken` elements that take several lines, and a page too wide."""
    script = """elements => elements.filter(element => {
        const range = document.createRange();
        range.selectNodeContents(element);
        const boxes = [...range.getClientRects()];
        return boxes.some(box => box.top >= boxes[0].bottom - 2);
    }).map(element => element.textContent)"""
    is_too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return page.locator(unbroken).evaluate_all(script) + (["the page"] if is_too_wide else [])
