"""Reads an export from Gradescope.

It has a folder `submission_N/` for each submission, and a YAML file that says who handed each in,
and when.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timezone
from typing import IO, Any

import yaml

from grader.model.errors import Fault, Mistake
from grader.model.materials import SubmissionLimit
from grader.runtime.gradescope.attempts import within_limit
from grader.staff.batch.downloads.files import Download
from grader.staff.batch.downloads.hints import Hints
from grader.staff.batch.students.people import Cohort, Entry, Student
from grader.staff.batch.students.times import parse_time

NAME = "Gradescope"
_METADATA = "submission_metadata.yml"
_NULL = ("", "~", "null")
_LIMIT_NOTICE = (
    "The limit on submissions is not applied: the download has only the files of each student's "
    "active submission. Those that are over the limit have a note."
)


def read(download: Download, hints: Hints) -> Cohort | None:
    """The class in this download, or None if it is not Gradescope's."""
    if download.names.get(_METADATA, True):
        return None
    try:
        with download.open(_METADATA) as file:
            entries = [
                _entry(label, fields, download, hints.limit) for label, fields in _top_level(file)
            ]
    except Fault as fault:
        raise Mistake(str(fault), "Export the class again.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise Mistake(f"{_METADATA} can't be read: {error}", "Export the class again.") from None
    except (AttributeError, LookupError, TypeError):
        raise Mistake(f"{_METADATA} is not as Gradescope writes it.", "Export it again.") from None
    return Cohort(NAME, entries, read_from=[_METADATA], limit_notice=_LIMIT_NOTICE)


def _entry(
    label: str, fields: dict[str, Any], download: Download, limit: SubmissionLimit | None
) -> Entry:
    notes: tuple[str, ...] = ()
    if limit and _is_over(limit, fields):
        score = fields.get(":score") or "no score"
        notes = (f"Over the limit on submissions, but graded here. Gradescope has {score}.",)
    students = []
    for person in fields.get(":submitters") or [{}]:
        name, sid, email = (person.get(key, "").strip() for key in (":name", ":sid", ":email"))
        students.append(Student(sid or email or name or label, name, email, notes=notes))
    time = fields.get(":created_at")
    entry = Entry(label, students, submitted=parse_time(time, timezone.utc) if time else None)
    if label in download.names:
        entry.parts[label] = download.name_within(label)
    elif float(fields.get(":score") or 0):  # it has a score, so the export has lost its files
        entry.parts[label] = ""
    return entry


def _is_over(limit: SubmissionLimit, fields: dict[str, Any]) -> bool:
    """Whether a submission exceeded the limit, by the autograder's record or by the times."""
    record = (fields.get(":results") or {}).get("extra_data") or {}
    if "uncounted" in record or not fields.get(":created_at"):
        return bool(record.get("refused"))
    submissions = [fields, *(fields.get(":history") or [])]
    times = [parse_time(each[":created_at"], timezone.utc) for each in submissions]
    return times[0] not in within_limit(set(times), limit)


def _top_level(file: IO[bytes]) -> Iterator[tuple[str, Any]]:
    """Parses the YAML one top-level entry at a time, with every scalar as a string.

    Each entry holds all of a student's past results, so the whole file can be too large to load.
    """
    events = yaml.parse(_OneDocument(file), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    anchors: dict[str, Any] = {}

    def value(event: Any) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return anchors[str(event.anchor)]
        built: Any
        if isinstance(event, yaml.ScalarEvent):
            built = "" if not event.style and event.value in _NULL else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            built = list(items())
        else:
            built = dict(pairs())
        if event.anchor:
            anchors[event.anchor] = built
        return built

    def items() -> Iterator[Any]:
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            yield value(event)

    def pairs() -> Iterator[tuple[str, Any]]:
        in_turn = items()
        return zip(in_turn, in_turn, strict=False)

    for event in events:
        if isinstance(event, yaml.MappingStartEvent):
            yield from pairs()


class _OneDocument:
    """Wraps a file to drop the lines `...` in some exports, which would end the YAML document."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int = -1) -> bytes:
        lines = self._file.readlines(size)
        return b"".join(b"\n" if line.rstrip() == b"..." else line for line in lines)
