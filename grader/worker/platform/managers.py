"""Makes `multiprocessing.Manager` work in a job, which may not bind sockets.

In place of a listening socket, a manager gets a *rendezvous*: a socket pair that all the job's
processes inherit. The manager's address is that pair's index. To connect, a client creates a pair
of its own and sends one end through the rendezvous.
"""

from __future__ import annotations

import gc
import socket
from typing import Any

_MOST_AT_ONCE = 16
_rendezvous: list[tuple[socket.socket, socket.socket]] = []
_processes: dict[int, Any] = {}  # by address, the process of the last manager there


def make_rendezvous() -> None:
    """Creates the pairs.

    This runs before any fork, since a pool may start before a manager does.
    """
    while len(_rendezvous) < _MOST_AT_ONCE:
        _rendezvous.append(socket.socketpair())


class _Listener:
    def __init__(self, address: int, backlog: int) -> None:
        self.address = address

    def accept(self) -> Any:
        from multiprocessing import connection

        descriptors = socket.recv_fds(_rendezvous[self.address][0], 1, 1)[1]
        return connection.Connection(descriptors[0])


def _connect(address: int, authkey: bytes) -> Any:
    from multiprocessing import connection

    ours, theirs = connection.Pipe()
    with theirs:
        socket.send_fds(_rendezvous[address][1], [b"."], [theirs.fileno()])
    connection.answer_challenge(ours, authkey)
    connection.deliver_challenge(ours, authkey)
    return ours


def enable(managers: Any) -> None:
    """Patches `multiprocessing.managers`, just after its import, to use the rendezvous pairs."""
    usual_start = managers.BaseManager.start

    def start(self: Any, initializer: Any = None, initargs: Any = ()) -> None:
        self._address = _free_address()
        usual_start(self, initializer, initargs)
        _processes[self._address] = self._process

    managers.listener_client["pickle"] = (_Listener, _connect)
    managers.BaseManager.start = start


def _free_address() -> int:
    if len(_processes) == _MOST_AT_ONCE:
        gc.collect()  # this shuts down the managers that are no longer referenced
    taken = {address for address, process in _processes.items() if process.is_alive()}
    return min(set(range(_MOST_AT_ONCE)) - taken)
