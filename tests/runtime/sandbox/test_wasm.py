"""The wasm sandbox gives the native score or a fault, and keeps code in. All share one build."""

import contextlib
import os
import re
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import REPOSITORY, Course, Results, grader, write
from misbehaving import MISBEHAVING, ORDINARY, REFERENCE, SPEC, source

pytestmark = pytest.mark.slow
WASM = {"GRADER_SANDBOX": "wasm"}

NEEDS = {
    "loop_in_a_child": "os.fork",
    "stops_itself": "os.fork",
    "leaves_its_group": "os.fork",
    "many_processes": "os.fork",
    "kills_itself": "os.kill",
    "signals_its_parent": "os.kill",
    "signals_a_bystander": "os.kill",
    "becomes_root": "os.setresuid",
    "reads_its_parent": "os.getppid",
    "segfault": "ctypes",
    "limits_a_bystander": "resource",
    "reads_through_a_program": "processes",
    "leaves_a_process": "processes",
    "many_threads": "threads",
    "connects_locally": "socketpair",
    "changes_a_mode": "os.chmod",
    # Those that follow do no harm.
    "numpy": "numpy",
    "threads": "threads",
    "asyncio": "threads",
    "process_pool": "",
    "manager": "",
    "stops_its_children": "",
    "chance_in_processes": "",
    "reserves_memory": "mmap",
    "a_program": "",
    "deeper_recursion": "threads",
    "surroundings": "signal.alarm",
    "hides_the_lack": "ssl",
    "deep_cache": "deeper stack",
    "long_range": "64-bit",
    "protects_a_file": "os.chmod",
    "measures_the_disk": "shutil.disk_usage",
    "reads_a_device": "/dev/urandom",
    "appends_to_a_descriptor": "file descriptor",
}
"""What each submission that ends in a fault is said to need."""
WORDED_OTHERWISE = {
    "giant_file": "too much to disk",
    "connects": "gaierror",
}
MORE_MISBEHAVING = {
    "links_upwards": ("os.symlink('../../..', 'up')", "PermissionError"),
    "changes_the_library": ("import csv; open(csv.__file__, 'a').close()", "PermissionError"),
    "forgot_a_module": ("import my_helper", "ModuleNotFoundError"),
    "overflows_a_float": ("2.0 ** 5000", "OverflowError"),
    "endless_cache": (
        "import functools; down = functools.cache(lambda n: down(n + 1)); down(0)",
        "RecursionError",
    ),
    "deleted_files": (
        """
        kept = [open(str(number), 'wb') for number in range(6)]
        for file in kept: os.remove(file.name); file.truncate(30_000_000)
        time.sleep(1)
        """,
        "too much to disk",
    ),
}
MORE_ORDINARY = {
    "awaits": "import asyncio; return [asyncio.run(asyncio.sleep(0.01, n))]",
    "infinity": "return [min(sys.maxsize, n << 40) >> 40]",
    "pure_package": "import sortedcontainers; return list(sortedcontainers.SortedList([n]))",
    "clears_the_screen": "os.system('clear')",
    "error_numbers": """
        try: open('absent')
        except OSError as error:
            assert str(error) == "[Errno 2] No such file or directory: 'absent'"
            assert error.errno == 2 and error.errno == __import__('errno').ENOENT
        """,
    "long_list": """
        class Node:
            def __init__(self, rest): self.rest = rest
        head = None
        for _ in range(50_000): head = Node(head)
        """,
    "hides_the_lack": """
        try: import ssl
        except ImportError: return None
        """,
    "deep_cache": """
        import functools
        sys.setrecursionlimit(50_000)
        down = functools.cache(lambda depth: down(depth - 1) if depth else [n])
        return down(5000)
        """,
    "long_range": "return [n * len(range(10**10)) // 10**10]",
    "appends_and_reads": """
        import pathlib
        pathlib.Path('log').write_text('one ')
        with pathlib.Path('log').open('a+') as file:
            assert file.read() == ''
            file.seek(0)
            assert file.read() == 'one '
            file.seek(0)
            file.write('two')
            file.seek(0)
            assert file.readlines() == ['one two']
        """,
    "reads_a_growing_file": """
        with open('log', 'w') as writer, open('log') as reader:
            for line in 'ab':
                print(line, end='', file=writer, flush=True)
                assert (reader.read(), reader.readline()) == (line, '')
        """,
    "unbuffered": """
        with open('data', 'wb+', buffering=0) as file:
            file.write(bytes(200_000))
            file.seek(0)
            assert len(file.read(300_000)) == 200_000
        """,
    "paths_to_nowhere": """
        assert not os.path.exists('')
        for path, mode in [('', 'r'), ('../absent', 'r'), ('/absent/file', 'w')]:
            try: open(path, mode)
            except FileNotFoundError: continue
            return None
        """,
    "discards": "open(os.devnull, 'w').write('gone'); assert not open(os.devnull).read()",
    "copies": "import shutil; open('old', 'w').close(); shutil.copy2('old', 'new')",
    "protects_a_file": "import pathlib; open('own', 'w').close(); pathlib.Path('own').chmod(0o400)",
    "measures_the_disk": "import shutil; shutil.disk_usage('.')",
    "reads_a_device": "open('/dev/urandom', 'rb').read(1)",
    "appends_to_a_descriptor": "open(os.open('log', os.O_RDWR | os.O_CREAT | os.O_APPEND), 'a+')",
}
BAD = MISBEHAVING | MORE_MISBEHAVING
# There is no timer to ignore and no descriptor to close, so these would only repeat others.
del BAD["closes_the_channel"], BAD["ignores_the_timer"]
# These try the encoder, which is the same in every sandbox, and each takes seconds in this one.
del BAD["doubling"], BAD["endless"], BAD["giant_list"], BAD["slow_repr"]
GOOD = ORDINARY | MORE_ORDINARY


def for_wasm(body, **targets):
    """The same submission, with the guest's own channel, and `ctypes` only where it is used."""
    text = source(body, **targets).replace("range(3, 20):", "[3]:")
    text = text.replace("os.write(descriptor, data)", "wit_world.send(data.decode('latin-1'))")
    text = text.replace("import ctypes, ", "import wit_world, ")
    return text.replace("ctypes.string_at", "__import__('ctypes').string_at")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wasm")
    course = Course(folder / "course", SPEC.replace("timeout: 0.5", "timeout: 0.2"), REFERENCE)
    roomy = Course(folder / "roomy", SPEC.replace("timeout: 0.5", "timeout: 10"), REFERENCE)
    home = write(folder / "home", {"diary": "private"})
    (folder / "tmp").mkdir()
    env = {**WASM, "HOME": str(home), "UPLOAD_TOKEN": "x", "TMPDIR": f"{folder}/tmp"}
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        datagrams = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        datagrams.bind(stream.getsockname())
        bystander = stack.enter_context(subprocess.Popen(["sleep", "900"]))
        stack.callback(bystander.kill)
        targets = {
            "COURSE": str(course.folder),
            "HOME": str(home),
            "CACHE": os.environ["GRADER_CACHE"],
            "PACKAGE": f"{REPOSITORY}/grader",
            "PORT": stream.getsockname()[1],
            "BYSTANDER": bystander.pid,
        }
        doctor = course.run("doctor", env=env).stdout
        bad = {name: for_wasm(body, **targets) for name, (body, _) in BAD.items()}
        good = {name: for_wasm(body) for name, body in GOOD.items()}
        results = course.batch(bad, "-j", 3, env=env, status=3)
        results |= roomy.batch(good, env=env, status=3)
        yield SimpleNamespace(
            doctor=doctor, results=results, folder=folder, listeners=(stream, datagrams)
        )


def test_the_doctor_finds_it_in_force(run):
    assert "wasm: in force" in run.doctor
    assert "ALLOWED" not in run.doctor


def test_misbehaviour_fails_only_its_own_check(run):
    surprises = {}
    for name in sorted(BAD.keys() - NEEDS.keys()):
        results = run.results[name]
        pattern = WORDED_OTHERWISE.get(name, BAD[name][1]).replace("0.5 s", "0.2 s")
        pattern = pattern.replace("(?s:.*)Printed: +xxx", "")  # a stopped guest has no last words
        said = results.output(results.failed[0]) if results.failed else ""
        if (results.score, results.failed) != (2, ["first"]) or not re.search(pattern, said):
            surprises[name] = said
    assert not surprises, surprises


def test_ordinary_work_gets_full_marks(run):
    graded = {name: run.results[name] for name in GOOD.keys() - NEEDS.keys()}
    lost = {name: r.output(r.failed[0]) for name, r in graded.items() if r.score != 3}
    assert not lost, lost
    assert all(results.sandbox == "wasm" for results in graded.values())


def test_what_it_lacks_is_a_fault_that_names_another_way(run):
    surprises = {}
    for name, lack in NEEDS.items():
        results = run.results[name]
        said = results.output(results.failed[0]) if results.failed else ""
        if results.failed != ["Fault"] or not re.search(f"needs.*{lack}.*lacks.*container", said):
            surprises[name] = said
    assert not surprises, surprises


def test_nothing_outside_was_reached_or_left(run):
    assert (run.folder / "home/diary").read_text() == "private"
    assert not list(run.folder.rglob("forged.json"))
    assert not list((run.folder / "tmp").iterdir())
    for listener in run.listeners:
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.recv(1) if listener.type == socket.SOCK_DGRAM else listener.accept()


def test_a_reference_that_needs_more_is_refused(tmp_path):
    threaded = "import threading\nthreading.Thread().start()\n" + REFERENCE
    course = Course(tmp_path, SPEC, threaded)
    submission = course.submission(REFERENCE)
    said = course.run("grade", "task", submission, env=WASM, status=2).stderr
    assert re.search("reference doesn't pass.*needs threads(?s:.*)Linux container", said)


def test_it_is_chosen_where_nothing_else_confines(tmp_path):
    course = Course(tmp_path / "course", SPEC, REFERENCE)
    no_seccomp = write(tmp_path / "library", {"pyseccomp.py": "raise RuntimeError"})
    cache = tmp_path / "cache"  # with the wasm build, but no filter that was compiled earlier
    cache.mkdir()
    for build in Path(os.environ["GRADER_CACHE"]).glob("wasm-*"):
        (cache / build.name).symlink_to(build)
    env = {"PYTHONPATH": str(no_seccomp), "GRADER_CACHE": str(cache)}
    answer = REFERENCE + "# Another file than the reference.\n"
    results = course.grade(answer, env=env)
    assert (results.score, results.sandbox) == (3, "wasm")
    assert "Graded in the wasm sandbox." in results.printed
    assert course.grade(answer, "--unconfined", env=env).sandbox == "none"


def test_every_kind_of_check_scores_as_it_does_natively(tmp_path):
    course = REPOSITORY / "tests/data/every_kind"
    files = {path.name: path.read_bytes() for path in (course / "reference/task").glob("*.py")}
    write(tmp_path / "class/right", files)
    write(tmp_path / "class/wrong", {**files, "task.py": files["task.py"].replace(b"+", b"-")})
    scores = {}
    for method in ("none", "wasm"):
        out, env = tmp_path / method, {"GRADER_SANDBOX": method}
        grader("batch", "task", tmp_path / "class", "-o", out, "--unconfined", cwd=course, env=env)
        scores[method] = [
            {name: test["score"] for name, test in Results(path).tests.items()}
            for path in sorted(out.glob("results/*.json"))
        ]
    assert scores["wasm"] == scores["none"]
    right, wrong = scores["wasm"]
    assert 0 < sum(wrong.values()) < sum(right.values())
