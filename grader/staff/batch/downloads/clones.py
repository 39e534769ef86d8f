"""Finds when each git clone in a class was last committed to.

A clone's config and hooks can name programs for git to run, and they are the student's data. So git
never opens the clone. It opens a scratch repository that has only the clone's refs and objects.
"""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable
from datetime import datetime, timezone
from pathlib import Path

from grader.model.errors import Fault
from grader.model.files import write_tree
from grader.runtime.submission.reading import Refused, why_unread
from grader.staff.batch.downloads.files import Download, Folder
from grader.staff.batch.students.people import Entry

_REFS = ("HEAD", "packed-refs", "refs", "reftable")
# The only settings that are taken from a clone's config. They say how refs and objects are stored.
_STORAGE = re.compile(rb"objectformat *= *sha256|refstorage *= *reftable", re.IGNORECASE)
_CONFIG = b"[core]\nrepositoryformatversion = 1\n[extensions]\n"
_COMMITTER = re.compile(rb"^committer .* (\d+) [-+]\d+$", re.MULTILINE)
_TIMEOUT = 60  # seconds


def add_commit_times(entries: Iterable[Entry], download: Download) -> list[str]:
    """Gives each clone the time of its checked-out commit. Returns any notice for staff."""
    notices = []
    for entry in entries:
        if not download.names.get(entry.label):
            continue
        clone = download.inside(entry.label)
        if clone.names.get(".git"):
            # Without git, or if the clone is damaged, there is no time. `set_deadlines` says so.
            with contextlib.suppress(
                Refused, Fault, OSError, ValueError, OverflowError, subprocess.SubprocessError
            ):
                entry.submitted = _commit_time(clone.inside(".git"))
            notices = ["Clones are timed by their last commit, whose date a student can forge."]
    return notices


def _commit_time(git_folder: Download) -> datetime | None:
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    wanted = [*_REFS, "config"]
    if isinstance(git_folder, Folder):
        environment["GIT_OBJECT_DIRECTORY"] = str(git_folder.path / "objects")
    else:
        wanted.append("objects")
    files = git_folder.read({name: name for name in wanted if name in git_folder.names})
    files = {name: data for name, data in files.items() if not why_unread(data)}
    files["config"] = _CONFIG + b"\n".join(_STORAGE.findall(files.get("config", b"")))
    with tempfile.TemporaryDirectory(prefix="grader-clone-") as scratch:
        for needed in ("refs", "objects"):
            Path(scratch, needed).mkdir()
        # On Windows, a name with a colon could lead to another drive.
        write_tree(Path(scratch), {name: data for name, data in files.items() if ":" not in name})
        commit = subprocess.run(
            ["git", f"--git-dir={scratch}", "--no-replace-objects", "cat-file", "commit", "HEAD"],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT,
            check=True,
        ).stdout
    found = _COMMITTER.search(commit)
    return datetime.fromtimestamp(int(found[1]), timezone.utc) if found else None
