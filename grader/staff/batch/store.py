"""The batch's output folder, and the state that a rerun needs.

The state is in `.grader-batch/`: cached results, the digests of the files that the grader wrote,
and the last scores. The digests keep a rerun from overwriting a file that staff have edited.

Each process appends to its own log files, so killing a batch loses at most the line being written.

`grader batch` uses one `Store` for a run. It calls `claim` with the names that it will write,
`write` for each file, and `finish` at the end. `remember` and `recall` cache results. A *digest* is
a short hash. `cache_key` stands for the suite and the machine, and a record's own `key` stands for
what was graded.

A log is named `KIND.RUN.PID.log`. KIND is either "written", for a log of files' digests, or the
`cache_key`, for a log whose lines are `KEY CHECKSUM RECORD`.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import sys
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

from grader.model import records
from grader.model.errors import Mistake
from grader.model.files import write_whole
from grader.staff.batch.state import FORMAT, Scores, Standing, State

STATE = ".grader-batch"
RESULTS, FEEDBACK = "results", "feedback"
_PIECE = 65_536  # bytes
_LOCK_PATIENCE = 3  # seconds to wait for the workers of a killed run to exit
# By path. Opening a log costs more than writing a line. A Store can't hold these files, since it is
# pickled for the workers on some systems.
_open_logs: dict[str, IO[bytes]] = {}


def digest(*parts: bytes) -> str:
    """A short hash of these parts. `("ab", "c")` and `("a", "bc")` give different hashes."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(b"%d " % len(part))
        whole.update(part)
    return whole.hexdigest()[:32]


def _file_digest(name: str, path: Path) -> str:
    """The `digest` of a name and a file's content, which is read piece by piece."""
    encoded = os.fsencode(name)
    whole = hashlib.sha256(b"%d %b%d " % (len(encoded), encoded, path.stat().st_size))
    with open(path, "rb") as file:
        for piece in iter(lambda: file.read(_PIECE), b""):
            whole.update(piece)
    return whole.hexdigest()[:32]


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Locks the output folder, so that no other batch writes to it."""
    (folder / STATE).mkdir(parents=True, exist_ok=True)
    with open(folder / STATE / "lock", "a") as lock:
        deadline = time.monotonic() + _LOCK_PATIENCE
        while not takes_lock(lock.fileno()):
            if time.monotonic() > deadline:
                cause = f"Another batch is writing to {folder}."
                raise Mistake(cause, "Wait for it, or choose another folder.")
            time.sleep(0.05)
        try:
            yield
        finally:
            _close_logs()


def _close_logs() -> None:
    """Closes this process's logs, which Windows can't delete while they are open."""
    while _open_logs:
        _open_logs.popitem()[1].close()


def takes_lock(descriptor: int) -> bool:
    """Locks a file until it is closed. False if another process has done so."""
    if sys.platform == "win32":
        import msvcrt

        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:  # Wine gives no error number
            return False
    else:
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@contextlib.contextmanager
def _replacing(path: Path | str) -> Iterator[None]:
    """Turns a PermissionError into advice. Windows can't replace a file that is open elsewhere."""
    try:
        yield
    except PermissionError:
        raise Mistake(
            f"{Path(path)} can't be replaced. Is it open in another program, such as Excel?",
            "Close it, and run the batch again. What was graded is kept.",
        ) from None


class Store:
    """Writes files into a `locked` folder, and caches results between runs.

    A cached result is only found again under the same `cache_key`.
    """

    def __init__(self, folder: Path, assignment: str, cache_key: str) -> None:
        self.folder, self._state = folder, folder / STATE
        self._assignment, self.cache_key = assignment, cache_key
        self._run = f"{time.time_ns():x}"
        self.saved = self._saved()
        # The digest of every file that the grader has written here, also in a run that was killed.
        self._written = set(self.saved.written) | self._logged_writes("*")
        self._present: dict[str, str] = {}  # the digests of the grader's files that exist, by name
        self._places: dict[str, tuple[str, int]] = {}  # by key: a log's name and an offset
        self._bytes_read: dict[str, int] = {}  # by the log's name

    def claim(self, names: Collection[str]) -> None:
        """Raises a Mistake, before any grading, if these files would overwrite someone's work."""
        folders = (RESULTS, FEEDBACK)
        found = os.listdir(self.folder)
        for folder in set(found).intersection(folders):
            found += [f"{folder}/{name}" for name in os.listdir(self.folder / folder)]
        wanted = {name.casefold() for name in names}
        for name in sorted(found):
            if name.casefold() in wanted or "/" in name:
                checksum = self._own_digest(name)
                if checksum:
                    self._present[name] = checksum
                elif name.casefold() in wanted:
                    raise self._not_ours(name)
        for folder in folders:
            (self.folder / folder).mkdir(exist_ok=True)

    def write(self, name: str, data: bytes) -> None:
        """Writes a file atomically, unless it is up to date.

        Never overwrites someone else's file.
        """
        if self._prepare_to_replace(name, digest(os.fsencode(name), data)):
            path = os.path.join(self.folder, name)
            with _replacing(path):
                write_whole(path, data, scratch=self._state)

    @contextlib.contextmanager
    def writing_large(self, name: str) -> Iterator[IO[bytes]]:
        """Like `write`, for content too large for memory, which is streamed into a file."""
        draft = self._state / f"{name}.partial"
        with open(draft, "wb") as file:
            yield file
        if self._prepare_to_replace(name, _file_digest(name, draft)):
            with _replacing(self.folder / name):
                draft.replace(self.folder / name)

    def remember(self, key: str, record: object) -> None:
        """Caches a record. `key` must be a `digest`."""
        text = records.dumps(record)
        self._append(self.cache_key, f"{key} {digest(key.encode(), text.encode())} {text}")

    def recall(self, key: str) -> Any:
        """The record cached under this key, as of the last `refresh`.

        None if missing or damaged.
        """
        if key not in self._places:
            return None
        name, offset = self._places[key]
        with open(f"{self._state}/{name}", "rb") as log:
            log.seek(offset + len(key) + 1)
            checksum, _, text = log.readline().removesuffix(b"\n").partition(b" ")
        return records.loads(text) if checksum == digest(key.encode(), text).encode() else None

    def __contains__(self, key: str) -> bool:
        """Whether a record was cached under this key, as of the last `refresh`."""
        return key in self._places

    def refresh(self) -> None:
        """Indexes the records that any process has cached so far."""
        for name in sorted(os.listdir(self._state)):
            if name.startswith(f"{self.cache_key}.") and name.endswith(".log"):
                self._index_new_lines(name)

    def is_of_this_run(self, key: str) -> bool:
        """Whether the record under this key was cached during this run."""
        return self._places[key][0].startswith(f"{self.cache_key}.{self._run}.")

    def forget(self) -> None:
        """Deletes all cached records."""
        for path in self._state.glob(f"{self.cache_key}.*.log"):
            path.unlink()

    def drop_all_but(self, names: Collection[str]) -> None:
        """Deletes the grader's files from earlier runs, such as a departed student's result."""
        for name in self._present.keys() - names:
            if self._own_digest(name):
                (self.folder / name).unlink()

    def finish(self, scores: Scores, standings: dict[str, Standing]) -> None:
        """Saves the scores for the next run to compare with, and removes outdated logs."""
        written = sorted({*self._present.values(), *self._logged_writes(self._run)})
        changed = {"assignment": self._assignment, "scores": scores, "standings": standings}
        state = vars(self.saved) | changed | {"written": written}
        write_whole(self._state / "state.json", json.dumps(state).encode())
        _close_logs()
        for path in (*self._state.glob("*.log"), *self._state.glob("*.partial")):
            if not path.name.startswith(self.cache_key):
                path.unlink()

    def _index_new_lines(self, name: str) -> None:
        """Indexes a log's new lines, except for a last line that is still being written."""
        path, offset = f"{self._state}/{name}", self._bytes_read.get(name, 0)
        if os.path.getsize(path) <= offset:
            return
        with open(path, "rb") as log:
            log.seek(offset)
            for line in log:
                if not line.endswith(b"\n"):
                    break
                # A line starts with its key, which is a digest of 32 characters.
                self._places[line[:32].decode(errors="replace")] = name, offset
                offset += len(line)
        self._bytes_read[name] = offset

    def _prepare_to_replace(self, name: str, checksum: str) -> bool:
        """Logs that the grader is writing this content.

        Returns False if the file already has it.
        """
        if self._present.get(name) == checksum:
            return False
        # Somebody may have written it since it was claimed.
        if os.path.lexists(f"{self.folder}/{name}") and not self._own_digest(name):
            # A worker may have written the file and then crashed.
            self._written |= self._logged_writes(self._run)
            if not self._own_digest(name):
                raise self._not_ours(name)
        # Log before writing, so that a crash can't leave an unrecognised file.
        self._append("written", checksum)
        return True

    def _saved(self) -> State:
        """The state after the last finished run."""
        path = self._state / "state.json"
        try:
            saved = json.loads(path.read_bytes())
            if saved["format"] <= FORMAT:
                return State.from_json(saved)
        except FileNotFoundError:
            return State()
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise Mistake(f"{path} is damaged.", "Choose another output folder.") from None
        raise Mistake(
            f"{self.folder} has format {saved['format']}; this grader reads up to {FORMAT}.",
            "Upgrade grader, or choose another output folder.",
        )

    def _logged_writes(self, run: str) -> set[str]:
        logs = self._state.glob(f"written.{run}.*.log")
        return {checksum for path in logs for checksum in path.read_text("latin-1").split()}

    def _own_digest(self, name: str) -> str:
        """A file's digest if the file is exactly as the grader wrote it, and otherwise ""."""
        path = self.folder / name
        if path.is_symlink() or not path.is_file():
            return ""
        checksum = _file_digest(name, path)
        return checksum if checksum in self._written else ""

    def _not_ours(self, name: str) -> Mistake:
        return Mistake(
            f"{self.folder / name} was written or changed by someone else, so it is left alone.",
            "Move it away, or choose another output folder. Changes to grades belong in --marks.",
        )

    def _append(self, kind: str, line: str) -> None:
        path = f"{self._state}/{kind}.{self._run}.{os.getpid()}.log"
        if path not in _open_logs:
            _open_logs[path] = open(path, "ab")  # noqa: SIM115
        _open_logs[path].write(f"{line}\n".encode())
        _open_logs[path].flush()
