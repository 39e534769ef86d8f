"""Gives each sandbox a user ID of its own, when the grader runs as root."""

from __future__ import annotations

import contextlib
import ctypes
import os
import pwd
import socket
from collections.abc import Iterator
from itertools import chain

from grader.model.errors import Fault
from grader.worker.platform.kernel import libc, require

# These are within the 65,536 IDs that a container maps, and above the IDs of people's accounts.
_IDS = range(61_000, 65_000)
_PR_SET_SECUREBITS, _PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE = 28, 47, 2
_SECBIT_NO_SETUID_FIXUP = 4
_CAPABILITY_VERSION = 0x20080522
CHOWN, DAC_OVERRIDE, KILL, SETGID, SETUID, SETPCAP, SYS_CHROOT = 0, 1, 5, 6, 7, 8, 18


def can_switch_user(*also: int) -> bool:
    """Whether this process is root and can switch to an unused ID.

    `also` lists further capabilities that it must have.
    """
    if os.geteuid() != 0:
        return False
    mapped = True
    with contextlib.suppress(FileNotFoundError), open("/proc/self/uid_map") as ranges:
        mapped = sum(int(line.split()[2]) for line in ranges) >= _IDS.stop
    needed = (CHOWN, DAC_OVERRIDE, KILL, SETGID, SETUID, *also)
    effective = _capabilities()[0]
    return mapped and all(effective & (1 << capability) for capability in needed)


def reserve_user(cleanup: contextlib.ExitStack) -> int:
    """Picks a free user ID, and reserves it until `cleanup` closes.

    The reservation is an abstract socket's name, which the kernel frees however this process ends.
    """
    holder = cleanup.enter_context(socket.socket(socket.AF_UNIX))
    taken = {account.pw_uid for account in pwd.getpwall()}
    # Start at random, because the processes of a job that was just killed still count against its
    # ID.
    start = int.from_bytes(os.urandom(2), "big") % len(_IDS)
    for user in chain(_IDS[start:], _IDS[:start]):
        if user not in taken:
            with contextlib.suppress(OSError):
                holder.bind(f"\0grader-user-{user}")
                return user
    raise Fault("No user ID is free for the sandbox.")


def shed_privilege(user: int) -> None:
    """Switches to `user`, unless that is 0, and drops capabilities.

    Root must switch, since the limit on processes doesn't apply to root. The new user keeps
    CAP_DAC_OVERRIDE, because Python may be installed in root's private home. Landlock still
    overrules that capability.
    """
    if user:
        require(libc.prctl(_PR_SET_SECUREBITS, _SECBIT_NO_SETUID_FIXUP, 0, 0, 0))
        os.setgroups([])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)
    kept = 1 << DAC_OVERRIDE if user else 0
    _set_capabilities((ctypes.c_uint32 * 6)(kept, kept, kept))
    if user:
        require(libc.prctl(_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE, DAC_OVERRIDE, 0, 0))


@contextlib.contextmanager
def inspecting(pid: int) -> Iterator[None]:
    """Lets this thread read a job's entries in /proc, by opening files as the job's user.

    Root otherwise needs CAP_SYS_PTRACE for that, which Docker withholds.
    """
    owner = os.stat(f"/proc/{pid}")
    if owner.st_uid == os.geteuid():
        yield
        return
    capabilities = _capabilities()
    libc.setfsgid(owner.st_gid)
    libc.setfsuid(owner.st_uid)
    try:
        _set_capabilities(capabilities)  # changing the user has dropped some capabilities
        yield
    finally:
        libc.setfsuid(os.geteuid())
        libc.setfsgid(os.getegid())
        _set_capabilities(capabilities)


def _capabilities() -> ctypes.Array[ctypes.c_uint32]:
    """This thread's effective, permitted and inheritable sets, as capget(2) gives them."""
    sets = (ctypes.c_uint32 * 6)()
    libc.capget((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), sets)
    return sets


def _set_capabilities(sets: ctypes.Array[ctypes.c_uint32]) -> None:
    require(libc.capset((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), sets))
