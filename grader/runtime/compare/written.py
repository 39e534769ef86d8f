"""Compares the files that the student's code wrote, changed or removed with the reference's.

After a run, the worker describes each changed file in a `Written`, such as `{"out.txt": {"kind":
"text", "content": "42"}}`. Checks pass the reference's description and the student's to
`written_mismatch`. Text files are compared like printed output, except that CSV and JSON may differ
in layout, such as quoting, indentation and the order of keys. A *digest* is a hash that is sent in
place of content that is long or binary.
"""

from __future__ import annotations

import csv
import functools
import io
import json
from collections.abc import Sequence
from dataclasses import replace

from grader.model.results import Failure
from grader.runtime.compare.lines import output_mismatch
from grader.runtime.compare.matching import EXACT, Matching
from grader.runtime.compare.pictures.pixels import file_difference
from grader.runtime.compare.tolerance import Tolerance
from grader.wire.digests import words_digest

Entry = dict[str, str]
Written = dict[str, Entry]
"""By the file's relative path. Each entry has a `kind`, and most have a `content`:

| kind      | content                                                     |
| --------- | ----------------------------------------------------------- |
| text      | The text.                                                   |
| long text | A digest of its words.                                      |
| bytes     | A digest.                                                   |
| format    | The format's name, where the bytes are not the answer.      |
| folder    |                                                             |
| removed   |                                                             |

A format that can be read back, such as a zip's, also has the text that it `holds`, or a digest if
that text is long. If reading fails, the kind is "bytes" and `error` says why. A file that was
written anew with the content that it had also has a `note`. An image has its `size`, a `checksum`
of its pixels, and the `pixels` themselves, which are reduced if there are many.
"""

_TEXTS = ("text", "long text")
_SHOWN = 400  # characters of a file


def texts(written: Written) -> dict[str, str]:
    """By name, each text file's text, and what each file that can be read back holds."""
    return {
        name: entry.get("holds", entry.get("content", ""))
        for name, entry in written.items()
        if entry.get("kind") == "text" or "holds" in entry
    }


def written_mismatch(
    expected: Written,
    got: Written,
    noisy: float = 0,
    alternatives: Sequence[Written] = (),
    matching: Matching = EXACT,
    tolerance: float | Tolerance | None = None,
) -> Failure | None:
    """The first of the reference's changes that the student's code didn't make.

    Further changes by the student pass. A float below `noisy` stands for zero. `alternatives` are
    the files that the reference writes when it rounds a tie the other way, which are right too.
    `matching` says whether whole lines count, or only words or numbers. `tolerance` is for pixels.
    """
    other_texts = [texts(alternative) for alternative in alternatives]
    for name, wanted in expected.items():
        found = got.get(name)
        if found and wanted["kind"] == found.get("kind") == "text":
            right = [wanted["content"], *(files[name] for files in other_texts if name in files)]
            failure = _text_mismatch(name, right, found.get("content", ""), noisy, matching)
        elif found and "holds" in wanted and wanted["content"] == found.get("content"):
            failure = _holds_mismatch(name, wanted["holds"], found.get("holds"), noisy, matching)
        elif found and "checksum" in wanted and wanted["content"] == found.get("content"):
            words = file_difference(wanted, found, Tolerance.of(tolerance))
            summary = f"The file {name} doesn't show what it should. {words}"
            failure = Failure(summary) if words else None
        else:
            failure = _other_mismatch(name, wanted, found)
        if failure:
            return failure
    return None


def _other_mismatch(name: str, wanted: Entry, found: Entry | None) -> Failure | None:
    """Compares entries without two texts to read: folders, removals, digests and missing files."""
    kind = wanted["kind"]
    if kind in ("removed", "folder"):
        if found and found.get("kind") == kind:
            return None
        action = f"remove {name}" if kind == "removed" else f"make the folder {name}"
        return Failure(f"Your code should {action}, and didn't.")
    if found is None:
        # A `note` means that the reference rewrote the file unchanged, so leaving it alone is
        # right.
        return None if "note" in wanted else Failure(f"Your code should write {name}, and didn't.")
    found_kind, content = found.get("kind"), found.get("content", "")
    if found_kind == "removed":
        return Failure(f"Your code removed {name}. It must not.")
    if kind in _TEXTS and found_kind in _TEXTS:
        is_same = _as_digest(wanted) == _as_digest(found)
    else:
        is_same = (kind, wanted["content"]) == (found_kind, content)
    if is_same:
        return None
    if kind == "format":
        error = found.get("error", "")[:200]
        detail = error and f"Reading it back gave {error}"
        return Failure(f"The file {name} should be {wanted['content']}, and isn't.", detail=detail)
    return Failure(f"The file {name} doesn't have the content that it should.")


def _holds_mismatch(
    name: str, expected: str, got: str | None, noisy: float, matching: Matching
) -> Failure | None:
    """Compares the texts that were read back from two files of a format such as zip."""
    if got is None:
        return Failure(f"The file {name} can't be read back as plain data.")
    failure = output_mismatch(expected, got, noisy=noisy, matching=matching)
    if not failure or words_digest(expected) == got or words_digest(got) == expected:
        return None
    return replace(failure, summary=f"The file {name} doesn't hold what it should.")


def _as_digest(entry: Entry) -> str:
    """The digest of a text file's words, so that a "text" can be compared with a "long text"."""
    content = entry.get("content", "")
    return words_digest(content) if entry["kind"] == "text" else content


def _text_mismatch(
    name: str, right: list[str], got: str, noisy: float, matching: Matching
) -> Failure | None:
    """Compares a text file with the `right` texts, of which the first is the reference's own."""
    subject = f"The file {name}"
    compared = functools.partial(output_mismatch, noisy=noisy, matching=matching)
    failure = compared(right[0], got, alternatives=right[1:], subject=subject)
    if not failure:
        return _form_mismatch(name, right[0], got) if matching.match != "exact" else None
    if not got.strip():
        return replace(failure, summary=f"{subject} is empty.")
    # The texts differ, but may hold the same data. Lay them all out alike, and compare again.
    standard = _standard_csv if name.lower().endswith(".csv") else _standard_json
    try:
        standard_got, expected, *others = map(standard, [got, *right])
    except (ValueError, RecursionError, csv.Error):
        return failure
    subject += ", laid out in a standard way,"
    failure = compared(expected, standard_got, alternatives=others, subject=subject)
    return failure or _form_mismatch(name, right[0], got)


def _form_mismatch(name: str, expected: str, got: str) -> Failure | None:
    """In JSON the quotes and brackets are data, though `match` sees only words or numbers."""
    if not name.lower().endswith((".json", ".jsonl")) or _json_form(expected) in (
        "",
        _json_form(got),
    ):
        return None
    summary = f"The file {name} should be JSON with the same types and nesting as this one."
    return Failure(summary, expected=expected[:_SHOWN], got=got[:_SHOWN])


def _json_form(text: str) -> str:
    """The types and the nesting, without keys or values. Empty for what isn't JSON."""

    def form(value: object) -> str:
        if isinstance(value, dict):
            return "{" + ",".join(sorted(map(form, value.values()))) + "}"
        if isinstance(value, list):
            return "[" + ",".join(map(form, value)) + "]"
        return "float" if type(value) is int else type(value).__name__

    try:
        return form(_json_documents(text))
    except (ValueError, RecursionError):
        return ""


def _standard_csv(text: str) -> str:
    """The same cells, with one way to quote and to end a line."""
    standard = io.StringIO()
    csv.writer(standard).writerows(csv.reader(io.StringIO(text, newline="")))
    return standard.getvalue()


def _json_documents(text: str) -> list[object]:
    """One document, or one on each line."""
    try:
        return [json.loads(text)]
    except ValueError:
        return [json.loads(line) for line in text.strip().split("\n")]


def _standard_json(text: str) -> str:
    """The same data with one spacing and order of keys."""
    documents = _json_documents(text)
    if not all(isinstance(document, dict | list) for document in documents):
        raise ValueError("a bare number or string is plain text")
    return "\n".join(json.dumps(d, indent=1, sort_keys=True, ensure_ascii=False) for d in documents)
