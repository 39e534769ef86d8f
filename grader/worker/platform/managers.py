"""Makes `multiprocessing.Manager` work in a job, which can make pairs of sockets but bind none.

A manager's address is the number of a door: a pair that all the job's processes inherit. To
connect, a client makes a pair of its own and passes one end through the door.
"""

from __future__ import annotations

import gc
import socket
from typing import Any

_MOST_AT_ONCE = 16
_doors: list[tuple[socket.socket, socket.socket]] = []
_processes: dict[int, Any] = {}  # of the manager that last had each door


def make_doors() -> None:
    """Makes them before the first fork, since a pool may be forked before the first manager is."""
    while len(_doors) < _MOST_AT_ONCE:
        _doors.append(socket.socketpair())


class _Listener:
    def __init__(self, address: int, backlog: int) -> None:
        self.address = address

    def accept(self) -> Any:
        from multiprocessing import connection

        descriptors = socket.recv_fds(_doors[self.address][0], 1, 1)[1]
        return connection.Connection(descriptors[0])


def _connect(address: int, authkey: bytes) -> Any:
    from multiprocessing import connection

    ours, theirs = connection.Pipe()
    with theirs:
        socket.send_fds(_doors[address][1], [b"."], [theirs.fileno()])
    connection.answer_challenge(ours, authkey)
    connection.deliver_challenge(ours, authkey)
    return ours


def enable(managers: Any) -> None:
    """Makes `multiprocessing.managers`, which has just been imported, connect through the doors."""
    usual_start = managers.BaseManager.start

    def start(self: Any, initializer: Any = None, initargs: Any = ()) -> None:
        self._address = _free_door()
        usual_start(self, initializer, initargs)
        _processes[self._address] = self._process

    managers.listener_client["pickle"] = (_Listener, _connect)
    managers.BaseManager.start = start


def _free_door() -> int:
    if len(_processes) == _MOST_AT_ONCE:
        gc.collect()  # which shuts down the managers that nothing refers to any more
    taken = {door for door, process in _processes.items() if process.is_alive()}
    return min(set(range(_MOST_AT_ONCE)) - taken)
