"""From files as students hand them in to the files that the spec asks for."""

from __future__ import annotations

from pathlib import Path

from grader.model.materials import Materials
from grader.runtime.submission.arranging import Submission, arrange
from grader.runtime.submission.reading import Refused, read_files
from grader.runtime.submission.usage import needed_files

__all__ = [
    "Refused",
    "Submission",
    "arrange",
    "is_reference",
    "needed_files",
    "read_files",
    "read_submission",
]


def read_submission(path: Path, materials: Materials) -> Submission:
    """Reads and arranges a file, a folder or a zip. If that fails, `refusal` says why."""
    try:
        return arrange(read_files(path), materials)
    except Refused as refusal:
        return Submission(refusal=str(refusal))


def is_reference(submission: Submission, materials: Materials) -> bool:
    """Whether a submission is the reference, apart from files that its code doesn't use."""
    files = dict(needed_files(submission.files, materials))
    for file in submission.notebooks:  # not yet translated, but its first line has a digest
        model = materials.reference.get(file, b"")
        if model.partition(b"\n")[0] == files[file].partition(b"\n")[0]:
            files[file] = model
    return files == materials.reference
