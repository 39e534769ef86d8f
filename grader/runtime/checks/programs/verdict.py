"""Compares one run of a student's program with the reference's recorded run.

Grading calls `mismatch`, and so does building, for variants of the reference. `wanted` is the
reference's run, and `ending` is what the student's program printed, wrote and exited with. The
*ties* of `wanted` are other endings that are just as right, since they only round differently.
"""

from __future__ import annotations

from dataclasses import replace

from grader.model.records import Files
from grader.model.results import Failure, fingerprint
from grader.runtime.checks.common.input_files import as_bytes
from grader.runtime.checks.programs.records import Recorded, Recordings
from grader.runtime.compare.lines import lines_of, output_mismatch
from grader.runtime.compare.matching import Matching
from grader.runtime.compare.written import written_mismatch
from grader.runtime.dialogue.ending import Ending
from grader.runtime.dialogue.output import OutputJudge, line_pattern


def output_judge(recordings: Recordings, matching: Matching) -> OutputJudge:
    """The judge of standard output for all the runs of a check."""
    return OutputJudge([run.output for run in recordings.runs], matching, recordings.noise)


def mismatch(
    wanted: Recorded, ending: Ending, recordings: Recordings, provided: Files, output: OutputJudge
) -> Failure | None:
    """The most basic difference from the reference's run. None if the run or a tie matches."""
    failure = _mismatch(wanted, ending, recordings, provided, output)
    ties = (_mismatch(tie, ending, recordings, provided, output) for tie in wanted.ties)
    if not (failure and all(ties)):
        return None
    whole = fingerprint(ending.dialogue.printed, ending.status, ending.written, ending.figure)
    return replace(failure, whole_result=whole)


def _mismatch(
    wanted: Recorded, ending: Ending, recordings: Recordings, provided: Files, output: OutputJudge
) -> Failure | None:
    noise, matching = output.noise, output.matching
    other_files = [tie.written for tie in wanted.ties]
    return (
        ending.crash
        or output.mismatch(wanted.output, ending.dialogue, [tie.output for tie in wanted.ties])
        or _wrong_status(wanted, ending)
        or _wrong_messages(wanted, ending, recordings, matching)
        or written_mismatch(
            wanted.written, ending.written, noise, other_files, matching, matching.tolerance
        )
        or _spoiled_files(wanted, ending, recordings, provided)
        or _wrong_picture(wanted, ending, matching)
    )


def _wrong_picture(wanted: Recorded, ending: Ending, matching: Matching) -> Failure | None:
    if not wanted.figure or wanted.figure == ending.figure:
        return None
    from grader.runtime.compare.pictures.failures import drawing_mismatch  # few checks need it

    return drawing_mismatch(wanted.figure, ending.figure, matching.tolerance)


def _wrong_status(wanted: Recorded, ending: Ending) -> Failure | None:
    if ending.status == wanted.status:
        return None
    return Failure(f"The exit status is {ending.status}, and should be {wanted.status}.")


def _wrong_messages(
    wanted: Recorded, ending: Ending, recordings: Recordings, matching: Matching
) -> Failure | None:
    """Compares standard error. A line unlike any of the reference's is ignored as debugging."""
    if wanted.complains and not ending.dialogue.stderr.strip():
        summary = "Your program should write a message to standard error, and wrote none."
        return Failure(summary, expected=wanted.messages.strip()[:200])
    if not recordings.message_lines:
        return None
    lines = _filled_lines(ending.dialogue.stderr)
    known = {line_pattern(line, matching) for line in recordings.message_lines}
    messages = [line for line in lines if line_pattern(line, matching) in known]
    if wanted.complains and not wanted.messages:  # a library worded it, so any words will do
        return None
    # No line resembles the expected message, so show all the lines in the failure.
    if wanted.messages and not messages:
        messages = lines
    expected, *alternatives = (
        "\n".join(_filled_lines(one.messages)) for one in (wanted, *wanted.ties)
    )
    return output_mismatch(
        expected,
        "\n".join(messages),
        noisy=recordings.noise,
        alternatives=alternatives,
        subject="Standard error",
        matching=matching,
    )


def _filled_lines(text: str) -> list[str]:
    return [line for line in lines_of(text) if line]


def _spoiled_files(
    wanted: Recorded, ending: Ending, recordings: Recordings, provided: Files
) -> Failure | None:
    """Fails if the program changed or removed an input file that the reference leaves alone.

    Provided files count as input files too, if the reference changes any of them on some run.
    """
    given = {name: as_bytes(data) for name, data in wanted.run.files.items() if data is not None}
    if recordings.changed_files.intersection(provided):
        given = provided | given
    for name, entry in ending.written.items():
        if name not in given or name in wanted.written or name in wanted.ignored:
            continue
        if entry.get("kind") == "removed":
            return Failure(f"Your program removed {name}. It must not.")
        if entry.get("kind") == "text":
            content = given[name].decode("utf-8-sig", errors="replace")
            failure = written_mismatch({name: {"kind": "text", "content": content}}, {name: entry})
            if failure:
                return failure
    return None
