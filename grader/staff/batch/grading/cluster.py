"""Runs a batch on a Dask cluster.

All files are read and written locally; only grading is remote.

`grader batch --scheduler ADDRESS` uses `Cluster` as its `Runner`. A *step*, such as
`Pipeline.grade`, handles one *task*, such as a submission, in a local thread. When the step needs a
Grader, it calls `Cluster._call`, which sends that work to `remote.py` on one of Dask's workers.
"""

from __future__ import annotations

import logging
import pickle
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from typing import Any, cast

from grader.model.errors import Fault, Mistake
from grader.model.installation import DISTRIBUTION, VERSION
from grader.runtime.engine import Grader
from grader.runtime.suite import Suite
from grader.staff.batch.grading import remote
from grader.staff.batch.grading.pipeline import Call
from grader.staff.batch.grading.runners import setting_of
from grader.staff.pool import Done, Task

# Bounds on the tasks under way at once. Between the bounds, there are two for each of the workers'
# threads, so that a worker has its next task waiting.
_MIN_IN_FLIGHT, _MAX_IN_FLIGHT = 16, 1024


class _Broken(Fault):
    """The cluster has failed. This stops the batch, whereas other faults affect one submission."""


def _worker_setting(grader: Grader, _: None) -> str:
    return setting_of(grader.sandbox.method)


class Cluster:
    """A `Runner` whose steps run in local threads, and send their work to Dask's workers."""

    def __init__(self, address: str, suite: Suite, trusted: bool) -> None:
        try:
            import distributed
        except ImportError:
            fix = "Run: python -m pip install distributed"
            raise Mistake("--scheduler needs Dask.", fix) from None
        self._dask: Any = distributed
        logging.getLogger("distributed.client").disabled = True  # it logs what it raises
        try:
            self._client = self._dask.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            fix = "Give the address that `dask scheduler` prints."
            raise Mistake(f"No Dask scheduler answers at {address}: {error}", fix) from None
        try:
            self._threads = self._count_threads(address)
        except BaseException:
            self.close()
            raise
        self._trusted = trusted
        # Send the suite as a task, which Dask can rerun if a worker dies. Scattered data would be
        # lost.
        self._suite = self._client.submit(bytes, suite.dumps().encode())

    def map(
        self, step: Callable[[Call, Task], Done], tasks: Iterable[Task]
    ) -> Generator[tuple[Task, Done | Fault]]:
        """Yields each task with its result, in the order in which they finish."""
        threads = ThreadPoolExecutor(min(max(2 * self._threads, _MIN_IN_FLIGHT), _MAX_IN_FLIGHT))
        try:
            pending = {threads.submit(step, self._call, task): task for task in tasks}
            for future in as_completed(pending):
                error = future.exception()
                is_own = isinstance(error, Fault) and not isinstance(error, _Broken)
                yield pending.pop(future), cast(Fault, error) if is_own else future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def settings(self) -> list[str]:
        """The distinct hashes of the workers' set-ups (Python, sandbox), on which scores may
        depend.
        """
        ask = partial(self._call, _worker_setting, None)
        with ThreadPoolExecutor(_MIN_IN_FLIGHT) as threads:
            return sorted(set(threads.map(ask, self._client.nthreads())))

    def close(self) -> None:
        """Disconnects from the scheduler."""
        self._client.close()

    def _count_threads(self, address: str) -> int:
        """Counts the workers' threads, and refuses a cluster with another version of grader."""
        threads = self._client.nthreads()
        if not threads:
            raise Mistake(f"The cluster at {address} has no workers.", "Start one.")
        versions = self._client.get_versions(packages=[DISTRIBUTION])
        for name, found in {"The scheduler": versions["scheduler"], **versions["workers"]}.items():
            version = found["packages"].get(DISTRIBUTION)
            if version != VERSION:
                cause = f"{name} has {version or 'no version'} of {DISTRIBUTION}."
                raise Mistake(cause, f"Install {DISTRIBUTION} {VERSION} there.")
        return int(sum(threads.values()))

    def _call(self, work: Callable[[Grader, Any], Any], argument: Any, worker: str = "") -> Any:
        """Runs `work(grader, argument)` on the cluster, preferably on the named `worker`."""
        # The work is pickled separately, so that a worker can check the version before unpickling
        # it.
        request = pickle.dumps((VERSION, self._trusted, pickle.dumps((work, argument))))
        where = {"workers": [worker], "allow_other_workers": True} if worker else {}
        try:
            future = self._client.submit(
                remote.in_own_process, self._suite, request, pure=False, **where
            )
            answer = pickle.loads(future.result())
        except self._dask.KilledWorker:
            raise Fault("Each worker that took it died.") from None
        except Exception as error:  # Dask has many types for a lost scheduler
            cause = f"{type(error).__name__}: {error}"
            raise _Broken(f"The cluster failed ({cause}). Run this again to resume.") from None
        if isinstance(answer, Exception):
            raise answer
        return answer
