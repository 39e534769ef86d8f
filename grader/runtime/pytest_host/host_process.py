"""The grader's end of a host: the trusted process in which test files run."""

from __future__ import annotations

import contextlib
import os
import socket
import sys
import threading
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

from grader.runtime.pytest_host import starting
from grader.runtime.pytest_host.orders import Order, Pipe, Run, Setup
from grader.runtime.pytest_host.relay import Relay
from grader.runtime.sandbox import clock
from grader.runtime.session.preloading import needed_by
from grader.runtime.session.session import Session

_MOST_KEPT = 12  # each holds a Python with pytest
_TICK = 0.2
_SECONDS_TO_LEAVE = 10


class HostProcess:
    """One host, for one set of files."""

    def __init__(self, setup: Setup) -> None:
        """Starts it, and doesn't wait for it."""
        self.setup = setup
        self.is_fit = False  # for another run
        self.status = 0  # with which its last run ended
        self._process, self._log, self._handover, self._far_end = starting.start()
        assert self._process.stdin is not None and self._process.stdout is not None
        self._orders = self._process.stdin
        self._pipe = Pipe(self._process.stdout, self._orders)
        self._is_ready = False

    def messages(self, run: Run, relay: Relay, deadline: float) -> Generator[str]:
        """Serves one run to its end, and yields the recorder's messages, as JSON."""
        self.is_fit = False
        with self._ended_at(deadline):
            try:
                yield from self._serve(run, relay)
            except EOFError:
                self.status = self._process.wait()

    def _serve(self, run: Run, relay: Relay) -> Generator[str]:
        if self._is_ready:
            self._announce_run()
        else:
            self._send(self.setup)
        while True:
            match self._pipe.receive():
                case ("ask", queued, *question):
                    self._send(relay.answer(queued, *question))
                case ("say", text):
                    yield text
                case ("ready",):  # pytest has started
                    self._is_ready = True
                    self._announce_run()
                case ("waiting",):  # the process that will do this run wants its order
                    self._send(replace(run, handover=self._lend(relay.pipes_to_lend())))
                case ("ended", status, is_fit):
                    self.status, self.is_fit = status, is_fit
                    return

    def log(self) -> str:
        """The end of what it has printed."""
        self._log.seek(0)
        return self._log.read().decode(errors="replace")[-1500:]

    def is_running(self) -> bool:
        """Whether the process is still there."""
        return self._process.poll() is None

    def close(self) -> None:
        """Ends it, and waits until it has removed its folder."""
        for stream in filter(None, [self._orders, self._pipe.incoming, self._log, self._handover]):
            with contextlib.suppress(OSError):
                stream.close()
        self._process.terminate()
        with self._ended_at(clock.now() + _SECONDS_TO_LEAVE):
            self._process.wait()

    def _lend(self, descriptors: list[int]) -> int | None:
        """Sends the run these descriptors if that can be done, and returns where it finds them."""
        with contextlib.suppress(OSError):
            if self._handover and descriptors and sys.platform == "linux":
                socket.send_fds(self._handover, [b"!"], descriptors)
                return self._far_end
        return None

    def _announce_run(self) -> None:
        with contextlib.suppress(OSError):  # a host that has gone shows when it is read
            os.write(self._orders.fileno(), b"!")

    def _send(self, message: Any) -> None:
        with contextlib.suppress(OSError):
            self._pipe.send(message)

    @contextlib.contextmanager
    def _ended_at(self, deadline: float) -> Iterator[None]:
        over = threading.Event()

        def watch() -> None:
            while not over.wait(_TICK):
                if clock.now() > deadline + _SECONDS_TO_LEAVE:
                    self._process.kill()
                elif clock.now() > deadline:
                    self._process.terminate()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            over.set()


@contextlib.contextmanager
def host_for(order: Order, session: Session) -> Iterator[HostProcess]:
    """A host with the order's files. Where it can fork, it is kept for the next submission."""
    kept: list[HostProcess] = session.staff.hosts
    host = next((each for each in kept if _has_files(each.setup, order)), None)
    if host:
        kept.remove(host)
    if host and not host.is_running():
        host.close()
        host = None
    host = host or HostProcess(_setup(order, session, has_room=len(kept) < _MOST_KEPT))
    try:
        yield host
    finally:
        if host.is_fit:
            kept.append(host)
        else:
            host.close()


def _has_files(setup: Setup, order: Order) -> bool:
    return order.tests is not None and (setup.paths, setup.files) == (order.paths, order.files)


def _setup(order: Order, session: Session, has_room: bool) -> Setup:
    materials = replace(session.materials.without_checks(), reference={}, starter={}, staff={})
    can_fork = sys.platform == "linux" and hasattr(os, "fork")
    is_kept = has_room and can_fork and order.tests is not None
    preload = needed_by(order.files, session.sandbox.preload) if is_kept else []
    return Setup(order.paths, order.files, materials, preload, is_kept)
