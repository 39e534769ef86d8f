"""Times the marking page in Chromium: from a key press until the next answer is drawn.

    python benchmarks/marking.py OUT

OUT is a batch's folder with an item under `marked_by_staff`. The benchmark marks a copy of it.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ANSWERS = 100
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
        print(page.inner_text("#who h2"))
        return [[page.evaluate(TIMED_KEY, key) for key in "fj"] for _ in range(ANSWERS)]


def main():
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(Path(sys.argv[1], ".grader-batch"), Path(folder, ".grader-batch"))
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
