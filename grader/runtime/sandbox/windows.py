"""Windows's equivalents of process groups and signals, for the spawn launcher."""

from __future__ import annotations

import ctypes
import signal
import sys
import time
from ctypes import c_int64, c_size_t, c_uint32, c_void_p

CREATE_SUSPENDED = 0x4
_ALL_ACCESS = 0x1FFFFF
_LIMIT_JOB_MEMORY, _DIE_ON_UNHANDLED_EXCEPTION, _KILL_ON_CLOSE = 0x200, 0x400, 0x2000
_ACCOUNTING, _EXTENDED_LIMITS = 1, 9  # classes of information about a job
_PYTHONS_OWN_MB = 64  # Windows counts committed memory, even if it is unused
_SECONDS_TO_END = 2
_FIRST_CRASH_STATUS = 0xC0000000
_SIGNALS = {0xC000001D: signal.SIGILL, 0xC0000094: signal.SIGFPE, 0xC0000409: signal.SIGABRT}


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION"""

    _fields_ = (
        ("times", c_int64 * 2),
        ("flags", c_uint32),
        ("working_set", c_size_t * 2),
        ("processes", c_uint32),
        ("affinity", c_size_t),
        ("priorities", c_uint32 * 2),
        ("transfers", c_int64 * 6),
        ("process_memory", c_size_t),
        ("job_memory", c_size_t),
        ("peaks", c_size_t * 2),
    )


class _Accounting(ctypes.Structure):
    """JOBOBJECT_BASIC_ACCOUNTING_INFORMATION"""

    _fields_ = (
        ("times", c_int64 * 4),
        ("page_faults", c_uint32),
        ("started", c_uint32),
        ("active", c_uint32),
        ("terminated", c_uint32),
    )


class ProcessGroup:
    """A Windows Job Object, which limits the memory of a process tree and can end the tree."""

    def __init__(self, pid: int, memory_mb: int) -> None:
        """Takes in a process that was started with `CREATE_SUSPENDED`, and lets it run."""
        self._kernel = ctypes.WinDLL("kernel32")  # type: ignore[attr-defined]
        self._job = c_void_p(self._kernel.CreateJobObjectW(None, None))
        limits = _Limits(
            flags=_LIMIT_JOB_MEMORY | _DIE_ON_UNHANDLED_EXCEPTION | _KILL_ON_CLOSE,
            job_memory=min((memory_mb + _PYTHONS_OWN_MB) << 20, sys.maxsize),
        )
        self._kernel.SetInformationJobObject(
            self._job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
        )
        process = c_void_p(self._kernel.OpenProcess(_ALL_ACCESS, False, pid))
        self._kernel.AssignProcessToJobObject(self._job, process)
        ctypes.WinDLL("ntdll").NtResumeProcess(process)  # type: ignore[attr-defined]
        self._kernel.CloseHandle(process)

    def end(self) -> None:
        """Ends every process and waits, since Windows can't delete a running process's folder."""
        self._kernel.TerminateJobObject(self._job, 1)
        deadline = time.monotonic() + _SECONDS_TO_END
        while self._has_processes() and time.monotonic() < deadline:
            time.sleep(0.005)
        self._kernel.CloseHandle(self._job)

    def _has_processes(self) -> bool:
        counts = _Accounting()
        self._kernel.QueryInformationJobObject(
            self._job, _ACCOUNTING, ctypes.byref(counts), ctypes.sizeof(counts), None
        )
        return bool(counts.active)


def unix_status(status: int) -> int:
    """An exit status as Unix would give it, where a crash is the negative of its signal."""
    is_crash = _FIRST_CRASH_STATUS <= status < _FIRST_CRASH_STATUS + 0x10000
    return -_SIGNALS.get(status, signal.SIGSEGV) if is_crash else status
