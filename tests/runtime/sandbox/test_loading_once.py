"""A submission that is slow to load is loaded once, and still no check sees what another did."""

import re
import subprocess
import tempfile
from pathlib import Path

import platforms
import pytest
from harness import Course

SPEC = """
title: Once
submit: [task.py]
provided: [data.txt]
checks:
  - {name: first, points: 1, visibility: visible, call: visit('visible')}
  - {name: second, points: 1, visibility: hidden, call: visit('hidden')}
  - {name: third, points: 1, visibility: hidden, call: visit('hidden')}
  - {name: when, points: 0.5, visibility: visible, call: loaded_at()}
  - {name: when again, points: 0.5, visibility: hidden, call: loaded_at()}
"""
REFERENCE = {
    "task.py": "def visit(word): return []\ndef loaded_at(): return ''",
    "data.txt": "one\ntwo\nthree\nfour\n",
}
SLOW = """
import ctypes, mmap, os, signal, sys, threading, time
while time.process_time() < 0.06: pass
LOADED = f'loaded {time.time_ns()}'
def loaded_at(): return LOADED
libc = ctypes.PyDLL(None)
"""
# Each `visit` returns the traces that it finds of earlier ones, and then leaves its own.
KEPT = {
    "memory": """
seen = []
def visit(word):
    found = seen[:]
    seen.append(word)
    return found
""",
    "new_files": """
open('made_on_import', 'w').close()
def visit(word):
    found = set(os.listdir()) ^ {'task.py', 'data.txt', 'made_on_import'}
    os.makedirs(f'{word}/deep')
    open('note', 'w').close()
    return list(found)
""",
    "settings": """
def visit(word):
    found = [] if sys.getrecursionlimit() < 2000 and 'X' not in os.environ else ['settings']
    sys.setrecursionlimit(5000)
    os.environ['X'] = word
    return found
""",
    "library_file": """
file = open(os.__file__, 'rb', buffering=0)
file.read(3)
def visit(word):
    found = [] if file.tell() == 3 else ['position']
    file.read(5)
    return found
""",
    "leaves_replies_behind": """
def visit(word):
    from grader.worker import channel
    os.write(channel.descriptors()[1], b'{"value":[]}\\n' + b'{"value":["stale"]}\\n' * 9000)
""",
}
FINDS_THE_SPARE = """
from grader.worker.run import spares
def fork():
    pid = libc.fork()
    if pid and os.getppid() != os.getpgrp(): open('spare', 'w').write(str(pid))
    return pid
spares.fork = fork
def tell_spare(*signals):
    for number in signals:
        if os.path.exists('spare'): os.kill(int(open('spare').read()), number)
"""
LOADED_ANEW = {
    "changed_file": """
def visit(word):
    found = open('data.txt').read().split()[4:]
    open('data.txt', 'a').write(word)
    return found
""",
    "mapped_file": """
def visit(word):
    with open('data.txt', 'r+b') as file, mmap.mmap(file.fileno(), 0) as memory:
        found = [] if memory[:3] == b'one' else ['mapped']
        memory[:3] = b'six'
    return found
""",
    "position": """
file = open('data.txt', 'rb', buffering=0)
def visit(word): return [] if file.read(3) == b'one' else ['position']
""",
    "shared_memory": """
memory = mmap.mmap(-1, 16)
def visit(word):
    found = [] if memory[0] == 0 else ['shared']
    memory[0] = 1
    return found
""",
    "pipe": """
out, into = os.pipe()
def visit(word):
    os.write(into, b'.')
    return list(os.read(out, 9)[1:])
""",
    "unnamed_file": """
file = open('gone', 'w+')
os.unlink('gone')
def visit(word):
    found = list(os.pread(file.fileno(), 9, 0))
    os.pwrite(file.fileno(), b'.', 0)
    return found
""",
    "thread": """
asked, answered = threading.Event(), threading.Event()
threading.Thread(target=lambda: asked.wait(5) and answered.set()).start()
def visit(word): return [] if asked.set() or answered.wait(5) else ['no thread']
""",
    "alarm": """
signal.alarm(20)
def visit(word): return [] if signal.alarm(0) else ['no alarm']
""",
    "signals_the_spare": FINDS_THE_SPARE
    + """
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
def visit(word):
    tell_spare(signal.SIGUSR1)
    return list(signal.sigpending())
""",
    "never_forks": """
from grader.worker.run import spares
spares._fork_an_orphan = lambda: False
"""
    + KEPT["memory"],
    "spare_stays_a_child": """
from grader.worker.run import spares
spares._fork_an_orphan = lambda: libc.fork() == 0 and (time.sleep(2), os._exit(0))
"""
    + KEPT["memory"],
    "wakes_the_spare": FINDS_THE_SPARE
    + """
seen = []
signal.signal(signal.SIGUSR1, lambda *_: seen.append('woken') or os.kill(os.getpid(), 19))
def visit(word):
    tell_spare(signal.SIGUSR1, signal.SIGCONT)
    time.sleep(0.05)
    return seen
""",
}
ENDS = {
    "exits": "def visit(word): return os._exit(3) if word == 'visible' else []",
    "crashes": "def visit(word): return ctypes.string_at(0) if word == 'visible' else []",
    "kills_itself": "def visit(word): return os.kill(os.getpid(), 9) if word == 'visible' else []",
}


def loadings(results):
    """How many different loadings the two checks that ask saw."""
    return len({re.search(r"loaded \d+", results.output(n))[0] for n in ("when", "when again")})


@pytest.mark.parametrize(
    "platform",
    ["root", *(pytest.param(name, marks=pytest.mark.slow) for name in ("user", "container"))],
)
def test_no_check_sees_what_another_did(platform):
    samples = {name: SLOW + code for name, code in (KEPT | LOADED_ANEW | ENDS).items()}
    with tempfile.TemporaryDirectory() as name:  # not tmp_path, which a user couldn't enter
        course = Course(Path(name, "course"), SPEC, REFERENCE)
        graded = course.batch(samples, **platforms.options(platform, Path(name)))
    for name, results in graded.items():
        failed = [check for check in results.failed if not check.startswith("when")]
        assert failed == (["first"] if name in ENDS else []), name
    assert {name for name in graded if loadings(graded[name]) == 1} == {*KEPT, *ENDS}
    assert "ended the program" in graded["exits"].output("first")
    assert "SIGSEGV" in graded["crashes"].output("first")
    assert "SIGKILL" in graded["kills_itself"].output("first")


@pytest.mark.slow
def test_a_spare_has_the_heap_of_a_job_that_loaded_anew(tmp_path):
    if subprocess.run("setarch --addr-no-randomize true", shell=True).returncode:
        platforms.unavailable("address randomisation can't be switched off here")
    checks = "".join(f"  - {{name: look{n}, points: 1, call: look()}}\n" for n in range(4))
    course = Course(tmp_path, f"title: Heap\nsubmit: [task.py]\nchecks:\n{checks}", "look = str")
    looks = """
import time, zlib
time.sleep({})
class Node: pass
def look():
    things = [(Node(), [n], n + 0.5, 'x' * n, {{n: n}}) for n in range(600)]
    return f'saw {{zlib.crc32(repr([list(map(id, each)) for each in things]).encode()):010}}'
"""
    graded = course.batch({"quick": looks.format("0.00"), "slow": looks.format("0.55")})
    outputs = [test["output"] for results in graded.values() for test in results.tests.values()]
    seen = [re.search(r"saw \d+", output)[0] for output in outputs]
    assert len(seen) == 8 and len(set(seen)) == 1, seen
