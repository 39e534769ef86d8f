"""Stands in for `python`, less what Windows lacks. So does every Python that it starts."""

import os
import runpy
import shutil  # noqa: F401
import signal
import subprocess
import sys
import types

# On Windows the standard library has other ways, so it keeps what it needs here.
subprocess.signal = types.SimpleNamespace(**vars(signal))
for name in ("fork", "killpg", "register_at_fork", "getuid", "geteuid", "sched_getaffinity"):
    vars(os).pop(name, None)
for name in ("SIGKILL", "SIGALRM", "SIGPROF", "SIGXCPU", "SIGCHLD", "SIGHUP", "alarm", "setitimer"):
    vars(signal).pop(name)
sys.modules.update(dict.fromkeys(("resource", "fcntl", "pwd", "grp", "termios")))
_, sys.executable, *arguments = sys.argv

if "-c" in arguments:
    code, *rest = arguments[arguments.index("-c") + 1 :]
    sys.argv = ["-c", *rest]
    exec(code, {"__name__": "__main__"})
else:
    sys.argv = arguments[next(n for n, word in enumerate(arguments) if word.endswith(".pyz")) :]
    runpy.run_path(sys.argv[0], run_name="__main__")
