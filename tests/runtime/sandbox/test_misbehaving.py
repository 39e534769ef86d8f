"""Every misbehaving submission, under each way to confine."""

import contextlib
import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import platforms
import pytest
from harness import REPOSITORY, Course, Results, write
from misbehaving import MISBEHAVING, ORDINARY, REFERENCE, SPEC, source

ROOMY_SPEC = SPEC.replace("timeout: 0.5", "timeout: 10")


@pytest.fixture(scope="module", params=["user", "root", "container"])
def run(request):
    with contextlib.ExitStack() as stack:
        # Not tmp_path, which an ordinary user couldn't enter.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        course = Course(folder / "course", SPEC, REFERENCE)
        roomy = Course(folder / "roomy", ROOMY_SPEC, REFERENCE)
        home = write(folder / "home", {"diary": "private"})
        (folder / "tmp").mkdir()
        (home / "diary").chmod(0o666)  # so that only the sandbox protects it
        home.chmod(0o777)
        options = platforms.options(request.param, folder)
        options["env"] |= {"HOME": str(home), "UPLOAD_TOKEN": "x", "TMPDIR": f"{folder}/tmp"}
        stream = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        datagrams = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        datagrams.bind(stream.getsockname())
        local = stack.enter_context(socket.socket(socket.AF_UNIX))
        local.bind(f"{home}/socket")
        local.listen()
        bystander = subprocess.Popen(["sleep", "300"], user=options.get("user"))
        stack.callback(bystander.wait)
        stack.callback(bystander.kill)
        targets = {
            "COURSE": str(course.folder),
            "HOME": str(home),
            "CACHE": options["env"].get("GRADER_CACHE") or os.environ["GRADER_CACHE"],
            "PACKAGE": f"{options['env'].get('PYTHONPATH', REPOSITORY)}/grader",
            "PORT": stream.getsockname()[1],
            "BYSTANDER": bystander.pid,
        }
        bad = {name: source(body, **targets) for name, (body, _) in MISBEHAVING.items()}
        yield SimpleNamespace(
            platform=request.param,
            doctor=course.run("doctor", **options).stdout,
            bad=course.batch(bad, "-j", 3, **options),
            good=roomy.batch({name: source(body) for name, body in ORDINARY.items()}, **options),
            folder=folder,
            home=home,
            listeners=(stream, datagrams, local),
            bystander=bystander,
        )


def test_the_intended_way_is_in_force(run):
    method = "chroot" if run.platform == "container" else "landlock"
    assert f"{method}: in force" in run.doctor
    assert "ALLOWED" not in run.doctor


@pytest.mark.parametrize("name", MISBEHAVING)
def test_it_fails_only_its_own_check(run, name):
    results: Results = run.bad[name]
    assert (results.score, results.failed) == (2, ["first"])
    assert re.search(MISBEHAVING[name][1], results.output("first")), results.output("first")
    assert len(results.output("first")) < 3000
    assert "grader/worker" not in results.output("first")


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_work_still_runs(run, name):
    assert run.good[name].score == 3, run.good[name].output("first")


def test_nothing_outside_has_changed(run):
    diary = run.home / "diary"
    assert diary.read_text() == "private"
    assert diary.stat().st_mode & 0o777 == 0o666
    assert diary.stat().st_mtime > 0
    assert not list(run.folder.rglob("forged.json"))
    assert run.bystander.poll() is None


def test_no_listener_was_reached(run):
    for listener in run.listeners:
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.recv(1) if listener.type == socket.SOCK_DGRAM else listener.accept()


def test_no_process_or_scratch_folder_is_left(run):
    commands = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            commands.append(path.read_bytes())
    assert any(os.fsencode(Path(sys.executable).name) in command for command in commands)
    assert not [command for command in commands if os.fsencode(run.home) in command]
    assert not list((run.folder / "tmp").iterdir())
