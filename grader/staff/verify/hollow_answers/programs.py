"""Tries *hollow* answers, which do none of the work, on a `program` check.

claim.py calls this for `grader verify`. Two programs are tried: an empty file, and a program
that ignores its input. `attempt` returns the failures, so an empty list means a pass.
"""

from __future__ import annotations

from grader.runtime.checks.programs.check import Program
from grader.runtime.checks.programs.records import Recordings
from grader.runtime.engine import Grader
from grader.staff.attempts import attempt

# Runs the reference with the first run's arguments, input and files, whatever it is given. `lay`
# puts those files in place, and at exit `put_back` restores any that they replaced.
_FIXED_PROGRAM = """
import atexit, io, sys
from grader.worker.run import written as _written
_own = _written.snapshot()
_written.lay({files!r}, _own)
atexit.register(_written.put_back, {files!r}, _own)
sys.argv[1:], sys.stdin = {args!r}, io.StringIO({stdin!r})
exec(compile({source!r}, __file__, "exec", dont_inherit=True))
"""


def passing_program(check: Program, recordings: Recordings, grader: Grader) -> str:
    """Describes a hollow program that passes the check. Empty if none does."""
    reference = grader.suite.reference
    (file,) = check.scripts()
    if file not in reference:  # it is provided, and runs the student's functions
        return ""
    programs = {"an empty program": ""}
    first, *others = (recorded.run for recorded in recordings.runs)
    if any(run != first for run in others):
        programs["a program that always does the same"] = _FIXED_PROGRAM.format(
            args=first.args, stdin=first.stdin, files=first.files, source=reference[file]
        )
    for words, source in programs.items():
        if not attempt(check, {**reference, file: source.encode()}, grader):
            return words
    return ""
