"""Times the marking page in Chromium: from a key press until the next answer is drawn.

    python benchmarks/marking.py [OUT]

By default it first grades 1,000 generated submissions, whose answers all differ. OUT is a batch's
folder to use instead, with an item under `marked_by_staff`. The benchmark marks a copy of it.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from grader.model.files import write_tree

STUDENTS, ANSWERS = 1000, 200
SPEC = """\
title: Totals
submit: [task.py]
marked_by_staff:
  - {name: Design, points: 5, answer: add_up, rubric: [{name: Repeats itself, points: -1}]}
checks:
  - {name: Adds, points: 1, examples: ">>> add_up(1)\\n40"}
"""
TIMED_KEY = """async (key) => {
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await queue;
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""


def measure(address):
    """The milliseconds that each mark and each move took."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        print(" ".join(page.inner_text("#who h2").split()))
        return [[page.evaluate(TIMED_KEY, key) for key in "fj"] for _ in range(ANSWERS)]


def solution(name):
    steps = f"    {name} += step  # once more\n" * 40
    return f"def add_up(step):\n    {name} = 0\n{steps}    return {name}\n"


def graded_class(course, students=STUDENTS):
    """Writes a course and a class, grades the class, and returns the batch's folder."""
    files = {f"class/s{n:04}/task.py": solution(f"sum_{n}") for n in range(students)}
    files |= {"assignments/task/assignment.yaml": SPEC, "reference/task/task.py": solution("s")}
    write_tree(course, {name: text.encode() for name, text in files.items()})
    command = [sys.executable, "-m", "grader", "batch", "task", "class", "-o", "out"]
    subprocess.run(command, cwd=course, check=True, stdout=subprocess.DEVNULL)
    return course / "out"


def main():
    with tempfile.TemporaryDirectory() as folder:
        out = Path(sys.argv[1]) if sys.argv[1:] else graded_class(Path(folder))
        shutil.copytree(out / ".grader-batch", Path(folder, ".grader-batch"))
        command = [sys.executable, "-m", "grader", "mark", folder, "--as", "timer", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                times = measure(server.stdout.readline().split()[-1])
            finally:
                server.kill()
    for name, own in zip(("Saving a mark", "Moving on"), zip(*times, strict=True), strict=True):
        slow = statistics.quantiles(own, n=20)[-1]
        print(f"{name}: median {statistics.median(own):.0f} ms, 95% within {slow:.0f} ms")


if __name__ == "__main__":
    main()
