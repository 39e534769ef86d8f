"""Runs the real command as it would run elsewhere, with the other way to confine taken away."""

import errno
import os
import shutil
import subprocess
import sys

import pytest
from harness import REPOSITORY, write

NOBODY = 65534
PR_SET_SECCOMP = 22


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def without_landlock():
    """Like Gradescope's container: no Landlock, no namespaces and no mounts."""
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for call in ("landlock_create_ruleset", "unshare", "mount"):
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
    return rules.load


def without_seccomp():
    """Like an emulator, under which no filter can be loaded."""
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    refusal = pyseccomp.ERRNO(errno.EINVAL)
    rules.add_rule(refusal, "seccomp")
    rules.add_rule(refusal, "prctl", pyseccomp.Arg(0, pyseccomp.EQ, PR_SET_SECCOMP))
    return rules.load


def with_landlock_abi(version, folder):
    """The environment in which every Python that reads it is told of that version of Landlock."""
    patch = f"import landlockpy\nlandlockpy._syscall.abi_version = lambda: {version}\n"
    patch += "landlockpy.abi_version = landlockpy._syscall.abi_version\n"
    return {"PYTHONPATH": str(write(folder, {"sitecustomize.py": patch}))}


def options(platform, folder):
    """Keywords for `harness.grader`. An ordinary user is given `folder`, and a cache in it."""
    is_root = sys.platform == "linux" and os.geteuid() == 0
    if sys.platform != "linux" or (platform != "user" and not is_root):
        unavailable("needs root on Linux")
    if platform == "container":
        return {"preexec_fn": without_landlock(), "env": {}}
    if platform == "root" or not is_root:
        return {"env": {}}
    as_nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    try:
        subprocess.run([sys.executable, "-c", "import yaml"], check=True, cwd="/", **as_nobody)
    except (PermissionError, subprocess.CalledProcessError):
        unavailable("this Python is not readable by an ordinary user")
    shutil.copytree(REPOSITORY / "grader", folder / "library/grader")  # the checkout may not be
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", folder], check=True)
    environment = {"GRADER_CACHE": f"{folder}/cache", "PYTHONPATH": f"{folder}/library"}
    return {**as_nobody, "env": environment}
