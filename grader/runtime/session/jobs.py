"""Starts the jobs of one submission, and keeps track of their time."""

from __future__ import annotations

import contextlib
import functools
import marshal
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from grader.model.records import Files
from grader.model.results import Failed
from grader.runtime.sandbox import clock
from grader.runtime.sandbox.job import Job, Sandbox, Stopped
from grader.runtime.session.loading import Loader
from grader.runtime.session.preloading import needed_by
from grader.runtime.session.reuse import Reuse
from grader.runtime.submission.usage import top_name, unasked_modules
from grader.wire.decode import Malformed
from grader.wire.protocol import Call, Entry

_STATELESS = b'{"stateless":true}'


class Jobs:
    """The jobs of one submission. A job that stops or sends garbage comes out as `Failed`."""

    def __init__(self, sandbox: Sandbox, loader: Loader, deadline: float) -> None:
        self.deadline = deadline
        self.own_seconds = 0.0  # for which the student's code was seen to compute or to sleep
        # Requests that each leased job gets once it has loaded. A spare is left without them.
        self.before_call: Sequence[Call] = ()
        self._sandbox = sandbox
        self._loader = loader
        self._explain = loader.explain
        self._reuse = Reuse(sandbox, loader)
        self._unasked = unasked_modules(loader.submission.files, loader.materials)
        self._hangs: dict[str, float] = {}  # each function that hung, and the budget that it used

    @contextlib.contextmanager
    def lease(
        self,
        target: Entry,
        arguments: dict[str, Any],
        seconds: float,
        *,
        names: Collection[str] | None = None,
        files: Files | None = None,
        borrowed: dict[str, str] | None = None,
        replies: int | None = None,
        leaves_traces: bool = True,
    ) -> Iterator[Job]:
        """Calls a function of the worker's, and gives a job whose next lines are its replies.

        The function also gets `seconds`, its CPU budget. The `names` are loaded for it first, with
        a budget of their own. `files` replace the submission's.

        The job is the cheapest that gives the same result: the last check's, a spare, or a new one.
        Two facts about the call make it cheaper. With the number of its `replies`, they are read in
        bulk, and nothing more can be asked of the job. If the function itself also leaves no traces
        in the process or its folder, the job can go on to serve the next check.
        """
        files = self._loader.files_for(names or ()) if files is None else files
        plan = self._reuse.plan(names or (), files)
        may_share = replies is not None and not (leaves_traces or borrowed)
        label = self._reuse.label(names or (), files) if may_share else None
        with self.bare(files, from_spare=plan.is_from_spare, label=label) as job:
            is_loading = self._reuse.begin(job, plan)
            if names is not None:
                self._loader.request(job, names, borrowed=borrowed)
            # A function with the same name in other files, such as a mutant, is another function.
            if not borrowed and self._loader.submission.files.items() <= files.items():
                self.watch_for_hangs(job)
            for entry, options in self.before_call:
                job.request(entry, **options)
            job.request(target, **arguments, seconds=seconds)
            if label:
                job.request("run.stateless.answer_or_finish", modules=label.modules)
            elif replies is not None:
                job.finish()
            if is_loading:
                self._loader.wait(job)
            if names is not None:
                self._loader.wait(job)
            job.await_start()
            job.allow(seconds)
            last_reply = job.lines_read + (replies or 0)
            try:
                yield job
                if label and job.lines_read == last_reply:
                    with contextlib.suppress(Stopped):
                        job.is_reusable = job.line() == _STATELESS
            finally:  # a check that ends at its first failure doesn't wait for the other replies
                if label and job.skip_to(_STATELESS):
                    job.is_reusable = True

    @contextlib.contextmanager
    def bare(self, files: Files, from_spare: bool = False, label: object = None) -> Iterator[Job]:
        """A job in a folder with these files, of which nothing has been asked yet."""
        seconds = 0.0
        self.require_time()
        files = self._without_clashes(files)
        memory_mb = self._loader.materials.settings.limits.memory_mb
        try:
            with self._sandbox.job(files, memory_mb, self.deadline, from_spare, label) as job:
                earlier_seconds = job.own_seconds
                if not job.started:
                    self._request_start(job, files, memory_mb)
                try:
                    yield job
                except Malformed as error:
                    raise Stopped("garbled") from error
                finally:
                    seconds = job.seconds
                    self.own_seconds += job.own_seconds - earlier_seconds
        except Stopped as stop:
            raise Failed(self._explain.stopped(stop, seconds)) from stop

    @contextlib.contextmanager
    def shared(self) -> Iterator[None]:
        """Within this block, checks of code that keeps no state may run in one job."""
        self._reuse.shares_jobs = True
        try:
            yield
        finally:
            self._reuse.shares_jobs = False
            self._sandbox.end_kept_job()

    def require_time(self) -> None:
        """Fails if the deadline has passed."""
        if clock.now() > self.deadline:
            raise Failed(self._explain.stopped(Stopped("deadline"), 0))

    def watch_for_hangs(self, job: Job) -> None:
        """Has the job name the function in which it hangs, and stop early in one that has hung."""
        if self._sandbox.forks:
            own_files = list(self._loader.submission.files)
            job.request("budget.watch_for_hangs", known=dict(self._hangs), own_files=own_files)

    def end_test(self, has_timed_out: bool) -> None:
        """Remembers where a check or a test hung, but only if that made it fail."""
        if has_timed_out:
            self._hangs |= self._explain.hangs
        self._explain.hangs.clear()

    def forget(self) -> None:
        """Drops all that earlier jobs have left or revealed."""
        self._loader.stuck.clear()
        self._reuse.forget()
        self._hangs.clear()

    def _request_start(self, job: Job, files: Files, memory_mb: int) -> None:
        asked = [name for name in files if top_name(name) not in self._unasked]
        job.request(
            "setup.start",
            scratch=job.folder,
            entries=list(dict.fromkeys(name.partition("/")[0] for name in asked)),
            provided_modules=self._loader.materials.provided_modules,
            memory_mb=memory_mb,
            preload=[] if self._sandbox.forks else needed_by(files, self._sandbox.preload),
        )
        if self._sandbox.is_for_staff and self._sandbox.forks:
            sources = [
                (f"{job.folder}/{n}", data) for n, data in files.items() if n.endswith(".py")
            ]
            job.request("imports.take_compiled", codes={each: _compiled(*each) for each in sources})
        self._loader.request_cells(job)
        if self._unasked:
            handed_in = list(self._loader.submission.files)
            job.request("shadows.hold", names=self._unasked, handed_in=handed_in)

    def _without_clashes(self, files: Files) -> Files:
        """Leaves out each student's file that would clash with or hide a file that a check adds."""
        handed_in, provided = self._loader.submission.files, self._loader.materials.provided
        added = files.keys() - handed_in.keys() - provided.keys()
        return {
            name: data
            for name, data in files.items()
            if name not in handed_in or not any(_clashes(name, other) for other in added)
        }


@functools.lru_cache(maxsize=512)
def _compiled(path: str, source: bytes) -> bytes:
    """A file's marshalled code. Empty if it has a mistake, which the job then reports."""
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return marshal.dumps(compile(source, path, "exec", dont_inherit=True, optimize=0))
    return b""


def _clashes(name: str, other: str) -> bool:
    package = f"{other.removesuffix('.py')}/__init__.py"
    return name == package or name.startswith(f"{other}/") or other.startswith(f"{name}/")
