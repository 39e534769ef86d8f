"""The seccomp filter, which limits a job's system calls under both Landlock and the chroot.

A call that isn't listed here fails with ENOSYS, as if the kernel didn't have it.
"""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import socket
import tempfile
from collections.abc import Callable
from typing import Any

from grader.model.cache import made_once
from grader.runtime.sandbox.scratch import temporary_folder
from grader.worker.platform.kernel import libc, load_filter, prctl, require

_ALLOWED = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek close close_range
    dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate sendfile copy_file_range fadvise64 creat
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat
    umask mmap munmap mremap mprotect madvise msync brk membarrier get_mempolicy
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd2 futex futex_waitv set_robust_list set_tid_address rseq arch_prctl
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait sigaltstack
    restart_syscall kill tgkill tkill pause alarm setitimer getitimer nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage sysinfo uname getrandom getcpu
    sched_yield sched_getaffinity sched_getparam sched_getscheduler getpriority getrlimit setrlimit
    getpid getppid gettid getpgid getpgrp getsid getuid geteuid getgid getegid getgroups getresuid
    getresgid setgroups setresuid setresgid fork vfork execve exit exit_group wait4 waitid
    sendto sendmsg recvfrom recvmsg shutdown getsockname getpeername getsockopt
    landlock_restrict_self
"""
# Landlock doesn't cover these. They report success and do nothing, so that shutil.copy works.
_IGNORED = "chmod fchmod fchmodat fchmodat2 utime utimes utimensat futimesat flock"
_REFUSED = """
    socket connect bind listen setsid setpgid ptrace chroot truncate chown fchown lchown fchownat
    link linkat symlink symlinkat mknod mknodat
"""
_UNSUPPORTED = "listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr"
_FCNTL = (0, 1, 2, 3, 4, 5, 1030)  # leaves out leases, and F_SETOWN, which can direct signals
_FCNTL_LOCKS = (6, 7)  # faked: SQLite needs success, but real locks would let jobs communicate
_IOCTL = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)  # isatty, size, FIONREAD, FIONBIO, CLEX
_PRCTL = (4, 15, 16, 22, 36)  # dumpable, set and get a thread's name, add a filter, subreaper
_CLONE_ESCAPES = 0x7E028000  # new namespaces, and CLONE_PARENT
_CLONE_SHARES = 0x600  # CLONE_FS and CLONE_FILES, which would let a job affect its spare
_CLONE_THREAD, _SIGCHLD = 0x10000, 17
_OPTIMIZE_AS_TREE = 2
_ADDR_NO_RANDOMIZE = 0x40000
_PR_SET_NO_NEW_PRIVS = 38


class _NoLibrary(Exception):
    """libseccomp can't be loaded."""


def obstacle() -> str:
    """Why no filter can be made here; empty if one can."""
    try:
        server_filter()
    except _NoLibrary:
        return "libseccomp is not installed (the package is libseccomp2 on Debian and Ubuntu)"
    except OSError:
        pass  # a disk error, which is reported when the server starts
    return ""


def server_filter() -> bytes:
    """The filter that the server loads, and all its jobs inherit."""
    return _compiled(_server_rules)


def load_first_filter(instructions: bytes) -> None:
    """Sets no_new_privs, which Linux requires before a process's first filter, and loads it."""
    require(prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    load_filter(instructions)


def no_signals_filter() -> bytes:
    """A further filter, for a job that must send no signal."""
    return _compiled(_no_signals_rules)


@functools.cache
def _compiled(make_rules: Callable[[], Any]) -> bytes:
    """The rules as a BPF program. It is cached on disk, since libseccomp is slow to load."""

    def compile_rules() -> bytes:
        rules = make_rules()
        with tempfile.TemporaryFile(dir=temporary_folder()) as program:
            rules.export_bpf(program)
            program.seek(0)
            return program.read()

    return made_once(f"{os.uname().machine}{make_rules.__name__}", compile_rules)


def _server_rules() -> Any:
    try:
        import pyseccomp as seccomp
    except (RuntimeError, OSError):
        raise _NoLibrary from None
    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

    rules = seccomp.SyscallFilter(ERRNO(errno.ENOSYS))
    with contextlib.suppress(OSError):
        rules.set_attr(seccomp.Attr.CTL_OPTIMIZE, _OPTIMIZE_AS_TREE)

    def add(action: int, names: str, *conditions: Any) -> None:
        for name in names.split():
            # A call that this architecture or this libseccomp doesn't know stays refused.
            if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
                rules.add_rule(action, name, *conditions)

    add(ALLOW, _ALLOWED)
    add(ERRNO(0), _IGNORED)
    add(ERRNO(errno.EPERM), _REFUSED)
    add(ERRNO(errno.ENOTSUP), _UNSUPPORTED)
    for name, position, values in (
        ("fcntl", 1, _FCNTL),
        ("ioctl", 1, _IOCTL),
        ("prctl", 0, _PRCTL),
    ):
        for value in values:
            add(ALLOW, name, Arg(position, EQ, value))
    for command in _FCNTL_LOCKS:
        add(ERRNO(0), "fcntl", Arg(1, EQ, command))
    for name, flags in (("open", 1), ("openat", 2)):
        # Before its third version, Landlock lets a file that is opened to read be truncated.
        add(ALLOW, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            add(ALLOW, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
    # Require SIGCHLD, since the server's `wait` would miss a child that ends with another signal.
    add(ALLOW, "clone", Arg(0, MASKED_EQ, _CLONE_ESCAPES | _CLONE_SHARES | 0xFF, _SIGCHLD))
    add(ALLOW, "clone", Arg(0, MASKED_EQ, _CLONE_ESCAPES | _CLONE_THREAD, _CLONE_THREAD))
    add(ALLOW, "prlimit64", Arg(0, EQ, 0))
    add(ALLOW, "renameat2", Arg(4, EQ, 0))
    # Asyncio needs a socket pair. Allow only streams, since a datagram socket can send to any
    # address.
    add(ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM))
    return rules


def _no_signals_rules() -> Any:
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    for name in ("kill", "tgkill", "tkill"):
        rules.add_rule(seccomp.ERRNO(errno.EPERM), name)
    return rules


def fix_addresses() -> None:
    """Switches address randomisation off for the next program, unless a container refuses that.

    Most objects hash by their address, so the order of a set of them depends on it.
    """
    libc.personality(_ADDR_NO_RANDOMIZE)


def volunteer_for_oom_killer() -> None:
    """Makes the kernel kill a job before the grader, if the machine runs out of memory."""
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
