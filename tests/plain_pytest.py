"""What pytest itself says of an answer, for comparison with the grader."""

import subprocess
import sys

from harness import write


def plain_report(folder, files, *arguments):
    """Lays out the files, runs pytest there, and returns what it printed."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    write(folder, files)
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120).stdout
