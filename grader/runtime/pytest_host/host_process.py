"""The grader's handle on a host process, and the pool of hosts that later submissions reuse."""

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
from grader.runtime.pytest_host.transcripts import Transcripts
from grader.runtime.sandbox import clock
from grader.runtime.session.preloading import needed_by
from grader.runtime.session.session import Session

_MOST_KEPT = 12  # each kept host is a Python process with pytest loaded
_TICK = 0.2
_SECONDS_TO_EXIT = 10


class HostProcess:
    """One host process, which serves one set of test files."""

    def __init__(self, setup: Setup) -> None:
        """Starts the process, without waiting for it."""
        self.setup = setup
        self.is_reusable = False  # whether the last run left the host able to serve another
        self.status = 0  # the exit status of the last run
        self._process, self._log, self._handover, self._far_end = starting.start()
        assert self._process.stdin is not None and self._process.stdout is not None
        self._orders = self._process.stdin
        self._pipe = Pipe(self._process.stdout, self._orders)
        self._is_ready = False
        self.transcripts = Transcripts(setup)

    def messages(self, run: Run, relay: Relay, deadline: float) -> Generator[str]:
        """Serves one run to its end, and yields each message about the tests as JSON text."""
        self.is_reusable = False
        with self._terminated_at(deadline):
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
                case ("ask", *question):
                    self._send(relay.answer(*question))
                case ("say", text):
                    yield text
                case ("ready",):  # pytest has started
                    self._is_ready = True
                    self._announce_run()
                case ("waiting",):  # the process that will do this run wants its order
                    self._send(replace(run, handover=self._lend(relay.pipes_to_lend())))
                case ("ended", status, is_reusable):
                    self.status, self.is_reusable = status, is_reusable
                    return

    def log(self) -> str:
        """The last part of what the host has printed."""
        self._log.seek(0)
        return self._log.read().decode(errors="replace")[-1500:]

    def is_running(self) -> bool:
        """Whether the process is still there."""
        return self._process.poll() is None

    def close(self) -> None:
        """Ends the host, and waits until it has removed its folder."""
        for stream in filter(None, [self._orders, self._pipe.incoming, self._log, self._handover]):
            with contextlib.suppress(OSError):
                stream.close()
        self._process.terminate()
        with self._terminated_at(clock.now() + _SECONDS_TO_EXIT):
            self._process.wait()

    def _lend(self, descriptors: list[int]) -> int | None:
        """Sends descriptors to the host. Returns its number for the socket, or None on failure."""
        with contextlib.suppress(OSError):
            if self._handover and descriptors and sys.platform == "linux":
                socket.send_fds(self._handover, [b"!"], descriptors)
                return self._far_end
        return None

    def _announce_run(self) -> None:
        with contextlib.suppress(OSError):  # if the host has died, the next read reports that
            os.write(self._orders.fileno(), b"!")

    def _send(self, message: Any) -> None:
        with contextlib.suppress(OSError):
            self._pipe.send(message)

    @contextlib.contextmanager
    def _terminated_at(self, deadline: float) -> Iterator[None]:
        """Terminates the host if the block outlasts the deadline, and kills it a little later."""
        over = threading.Event()

        def watch() -> None:
            while not over.wait(_TICK):
                if clock.now() > deadline + _SECONDS_TO_EXIT:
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
    """Lends a host that has the order's files. A host that can fork is kept for later runs."""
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
        if host.is_reusable:
            kept.append(host)
        else:
            host.close()


def _has_files(setup: Setup, order: Order) -> bool:
    return order.tests is not None and (setup.paths, setup.files) == (order.paths, order.files)


def _setup(order: Order, session: Session, has_room: bool) -> Setup:
    materials = replace(session.materials.without_checks(), reference={}, starter={}, staff={})
    can_fork = sys.platform == "linux" and hasattr(os, "fork")
    forks_per_run = has_room and can_fork and order.tests is not None
    preload = needed_by(order.files, session.sandbox.preload) if forks_per_run else []
    return Setup(order.paths, order.files, materials, preload, forks_per_run)
