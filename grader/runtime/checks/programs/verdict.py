"""Reaches the verdict on one run of a program."""

from __future__ import annotations

from grader.model.records import Files
from grader.model.results import Failure
from grader.runtime.checks.programs.dialogue import outline
from grader.runtime.checks.programs.readings import Readings, untold
from grader.runtime.checks.programs.records import Recorded, Recordings
from grader.runtime.checks.programs.running import Ending
from grader.runtime.compare.lines import lines_of, output_mismatch
from grader.runtime.compare.written import written_mismatch


def mismatch(
    wanted: Recorded, ending: Ending, recordings: Recordings, provided: Files
) -> Failure | None:
    """The most basic way in which a run differs from the reference's."""
    noise = recordings.noise
    return (
        ending.crash
        or _wrong_output(wanted, ending, recordings)
        or untold(ending.dialogue, [one.tellings for one in (wanted, *wanted.ties)], noise)
        or _wrong_status(wanted, ending)
        or _wrong_messages(wanted, ending, recordings)
        or written_mismatch(wanted.written, ending.written, noise, [t.written for t in wanted.ties])
        or _spoiled_files(wanted, ending, recordings, provided)
    )


def _wrong_output(wanted: Recorded, ending: Ending, recordings: Recordings) -> Failure | None:
    if ending.dialogue.printed == wanted.output:
        return None
    alternatives = [tie.output for tie in wanted.ties]
    readings = Readings(ending.dialogue, wanted, recordings)
    failures: dict[str, Failure] = {}
    for text in readings.likeliest_first():
        if text in failures:
            continue
        failure = output_mismatch(
            wanted.output, text, noisy=recordings.noise, alternatives=alternatives
        )
        if not failure:
            return None
        failures[text] = failure
    return next(iter(failures.values()))


def _wrong_status(wanted: Recorded, ending: Ending) -> Failure | None:
    if ending.status == wanted.status:
        return None
    return Failure(f"The exit status is {ending.status}, and should be {wanted.status}.")


def _wrong_messages(wanted: Recorded, ending: Ending, recordings: Recordings) -> Failure | None:
    """Compares standard error. Lines unlike any of the reference's are debugging, and pass."""
    if wanted.complains and not ending.stderr.strip():
        summary = "Your program should write a message to standard error, and wrote none."
        return Failure(summary, expected=wanted.messages.strip()[:200])
    if not recordings.message_outlines:
        return None
    lines = _filled_lines(ending.stderr)
    messages = [line for line in lines if outline(line) in recordings.message_outlines]
    if wanted.complains and not wanted.messages:  # a library worded it, so any words will do
        return None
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
    )


def _filled_lines(text: str) -> list[str]:
    return [line for line in lines_of(text) if line]


def _spoiled_files(
    wanted: Recorded, ending: Ending, recordings: Recordings, provided: Files
) -> Failure | None:
    """Where a program is to change or remove provided files, it must leave the others alone."""
    if not recordings.changed_files.intersection(provided):
        return None
    for name, entry in ending.written.items():
        if name not in provided or name in wanted.written:
            continue
        if entry.get("kind") == "removed":
            return Failure(f"Your program removed {name}. It must not.")
        if entry.get("kind") == "text":
            content = provided[name].decode("utf-8-sig", errors="replace")
            failure = written_mismatch({name: {"kind": "text", "content": content}}, {name: entry})
            if failure:
                return failure
    return None
