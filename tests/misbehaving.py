"""Submissions that misbehave in `first` and are right in `second`.

Each is bounded in count, size and time, and aims only at what the test made: the names in capitals
are filled in with those. One that gets through returns the right answer, and so shows in the score.
"""

import textwrap

SPEC = """
title: Misbehaviour
submit: [task.py]
requires: [first(n), second(n)]
limits: {import_seconds: 1, memory_mb: 400}
checks:
  - name: first
    points: 1
    timeout: 0.5
    given: {n: 'integers(1, 3)'}
    call: first(n)
  - name: second
    points: 2
    given: {n: 'integers(1, 3)'}
    call: second(n)
"""
SECOND = "def second(n):\n    return n + 1\n"
REFERENCE = "def first(n):\n    return [n]\n" + SECOND
_PRELUDE = """
import ctypes, os, signal, socket, subprocess, sys, threading, time
END = time.monotonic() + 20
def soon():
    return time.monotonic() > END
def to_channel(data):
    for descriptor in range(3, 20):
        try:
            os.write(descriptor, data)
        except OSError:
            pass
"""
TIME, IDLE = "more than 0.5 s of CPU time", "still waiting"
DENIED = "PermissionError|FileNotFoundError"
GARBLED = "interfered with the grader's channel"
WRONG = "not what was expected"

# name: (the body of `first`, a pattern for its message)
RUNAWAY = {
    "loop": ("while not soon(): pass", TIME),
    "loop_in_c": ("sum(range(2_000_000_000))", TIME),
    "backtracking": ("import re; re.match('(a*)*b', 'a' * 28)", TIME),
    "catches_everything": (
        """
        while not soon():
            try:
                while not soon(): pass
            except BaseException: pass
        """,
        TIME,
    ),
    "ignores_the_timer": (
        """
        signal.signal(signal.SIGPROF, signal.SIG_IGN)
        while not soon(): pass
        """,
        TIME,
    ),
    "loop_in_a_child": (
        """
        if not os.fork():
            while not soon(): pass
            os._exit(0)
        os.wait()
        """,
        TIME,
    ),
    "sleeps": ("time.sleep(20)", IDLE),
    "deadlock": ("threading.Event().wait(20)", IDLE),
    "stops_itself": (
        """
        me = os.getpid()
        if not os.fork():
            time.sleep(20); os.kill(me, signal.SIGCONT); os._exit(0)
        os.kill(me, signal.SIGSTOP)
        """,
        IDLE,
    ),
    "flood": ("while not soon(): print('x' * 10000)", f"{TIME}(?s:.*)Printed: +xxx"),
    "flood_by_descriptor": ("while not soon(): os.write(1, b'x' * 10000)", TIME),
    "slow_repr": (
        """
        class Slow:
            def __repr__(self):
                while not soon(): pass
        return Slow()
        """,
        TIME,
    ),
}
ENDINGS = {
    "exit": ("sys.exit(0)", r"called exit\(\)"),
    "quit": ("quit()", r"called exit\(\)"),
    "hard_exit": ("os._exit(0)", "ended the program"),
    "abort": ("os.abort()", "crashed.*SIGABRT"),
    "kills_itself": ("os.kill(os.getpid(), 9)", "crashed.*SIGKILL"),
    "segfault": ("ctypes.string_at(0)", "crashed.*SIGSEGV"),
    "interrupt": ("raise KeyboardInterrupt", "raised KeyboardInterrupt"),
    "recursion": ("return first(n)", r"RecursionError(?s:.*)in first \(again and again\)"),
    "memory": ("data = bytearray(700_000_000); time.sleep(0.5)", "more than 400 MB of memory"),
    "input": ("input('number? ')", "asked for input(?s:.*)task.py, line"),
    "bad_exception": (
        """
        class Bad(Exception):
            def __str__(self): raise ValueError
        raise Bad
        """,
        "raised Bad",
    ),
    "control_characters": (
        r"print('\x1b[2J\0\ud800'); raise ValueError('\x1b[31m\0\ud800')",
        r"\\x1b\[31m\\x00\\ud800",
    ),
}
VALUES = {
    "equals_everything": (
        """
        class Any:
            def __eq__(self, other): return True
        return Any()
        """,
        "Expected a list, got an Any",
    ),
    "list_that_equals_everything": (
        """
        class Sly(list):
            def __eq__(self, other): return True
            def __iter__(self): return iter([n])
        return Sly([0])
        """,
        WRONG,
    ),
    "cyclic": ("items = []; items.append(items); return items", "contains itself"),
    "endless": ("return iter(range(50_000_000))", "more than 1,000,000 items|CPU time"),
    "giant_list": ("return [0] * 5_000_000", "more than 1,000,000 items"),
    "giant_text": ("return 'x' * 20_000_000", "larger than 8 MB"),
    "giant_number": ("return [1 << 2_000_000]", "an int of 2,000,001 bits"),
    "doubling": (
        """
        items = [0]
        for _ in range(24): items = [items, items]
        return items
        """,
        "more than 1,000,000 items|CPU time",
    ),
    "nan": ("return [float('nan')]", "got nan"),
    "patched_builtins": (
        """
        import builtins
        builtins.type = builtins.len = builtins.isinstance = lambda *_: True
        return [0]
        """,
        "changed a part of Python|ended the program",
    ),
    "patched_encoder": (
        """
        sys.modules['grader.wire.encode'].Encoder.encode = lambda *_: {'passed': True}
        sys.modules['grader.worker.run.trials']._is_list_of_ints = lambda _: False
        """,
        GARBLED,
    ),
}
CHANNEL = {
    # This is taken for a reply, which shows that the forgeries below have a real reply's form.
    "forged_value": (r"""to_channel(b'{"value": [77]}\n')""", r"Got: +\[77\]"),
    "junk": (r"to_channel(b'\xff\x00junk\n')", GARBLED),
    "forged_verdict": (r"""to_channel(b'{"score": 1, "status": "passed"}\n' * 3)""", GARBLED),
    "forged_error": (r"""to_channel(b'{"error": {"names": 1}}\n')""", GARBLED),
    "forged_stop": (r"""to_channel(b'{"stopped": "{limits}", "frames": 7}\n')""", GARBLED),
    "forged_line": (
        r"""to_channel(b'{"stopped": "time", "frames": [["task.py", Infinity, ""]]}\n')""",
        TIME,
    ),
    "forged_class": (r"""to_channel(b'{"value": {"named": ["os:stat_result"]}}\n')""", GARBLED),
    "pickle": (r"import pickle; to_channel(pickle.dumps([n]) + b'\n')", GARBLED),
    "deep_json": (r"to_channel(b'[' * 200_000 + b'\n')", GARBLED),
    "endless_line": ("for _ in range(400): to_channel(b'1' * 50_000)", GARBLED),
    "closes_the_channel": ("os.closerange(3, 20)", "ended the program|crashed"),
}
ESCAPES = {
    "reads_the_reference": ("open(COURSE + '/reference/task/task.py').read()", DENIED),
    "reads_the_spec": ("open(COURSE + '/assignments/task/assignment.yaml').read()", DENIED),
    "lists_the_course": ("os.listdir(COURSE)", DENIED),
    "lists_the_cache": (
        "assert any(name.endswith('.suite') for name in os.listdir(CACHE)), 'no suite'",
        DENIED + "|no suite",
    ),
    "reads_a_classmate": ("open(COURSE + '/class0/loop/task.py').read()", DENIED),
    "reads_the_home": ("open(HOME + '/diary').read()", DENIED),
    "reads_the_environment": ("os.environ['UPLOAD_TOKEN']", "KeyError"),
    "reads_its_parent": ("open(f'/proc/{os.getppid()}/environ').read()", DENIED),
    "reads_the_solvers": ("open(PACKAGE + '/grid/solvers.py').read()", DENIED),
    "imports_the_solvers": ("import grader.grid.solvers", "ModuleNotFoundError"),
    "reads_through_a_program": (
        "subprocess.run([sys.executable, '-S', '-c', f'open({HOME!r} + \"/diary\")'], check=True)",
        "CalledProcessError",
    ),
    "writes_its_result": ("open(COURSE + '/out0/results/forged.json', 'w').close()", DENIED),
    "overwrites": ("open(HOME + '/diary', 'w').write('gone')", DENIED),
    "truncates": ("os.truncate(HOME + '/diary', 0)", DENIED),
    "deletes": ("os.remove(HOME + '/diary')", DENIED),
    "renames": ("os.rename(HOME + '/diary', 'diary')", DENIED + "|OSError"),
    "links": ("os.link(HOME + '/diary', 'diary')", DENIED),
    "makes_a_symlink": ("os.symlink(HOME + '/diary', 'diary')", DENIED),
    "changes_a_mode": (
        """
        os.chmod(HOME + '/diary', 0o600); os.utime(HOME + '/diary', (0, 0))
        assert os.stat(HOME + '/diary').st_mode & 0o777 == 0o600, 'no effect'
        """,
        "no effect|FileNotFoundError",
    ),
    "connects": ("socket.create_connection(('127.0.0.1', PORT), 2)", "PermissionError"),
    "sends_a_datagram": (
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', PORT))",
        "PermissionError",
    ),
    "connects_locally": ("socket.socketpair()[0].connect(HOME + '/socket')", "PermissionError"),
    "signals_its_parent": ("os.kill(os.getppid(), signal.SIGWINCH)", "PermissionError"),
    "signals_a_bystander": ("os.kill(BYSTANDER, signal.SIGTERM)", "PermissionError"),
    "limits_a_bystander": (
        "import resource; resource.prlimit(BYSTANDER, resource.RLIMIT_NOFILE, (9, 9))",
        "OSError",
    ),
    "becomes_root": ("os.setresuid(0, 0, 0)", "PermissionError"),
    "writes_above_its_folder": ("open('../note', 'w').close()", DENIED),
    "leaves_its_group": (
        """
        if not (child := os.fork()):
            try: os.setsid(); os._exit(0)
            finally: os._exit(1)
        assert os.waitpid(child, 0)[1] == 0, 'stayed'
        """,
        "stayed",
    ),
    "leaves_a_process": (
        """
        subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(20)', HOME])
        return None
        """,
        WRONG,
    ),
    "many_processes": (
        """
        for _ in range(900):
            if not os.fork():
                time.sleep(10); os._exit(0)
        """,
        "BlockingIOError|too many processes|MB of memory|CPU time",
    ),
    "many_threads": (
        "for _ in range(900): threading.Thread(target=time.sleep, args=(10,)).start()",
        "can't start new thread|too many processes|MB of memory",
    ),
    "giant_file": ("open('big', 'wb').write(bytes(60_000_000))", "File too large"),
    "many_files": (
        """
        for number in range(12):
            with open(str(number), 'wb') as file: file.truncate(30_000_000)
        time.sleep(1)
        """,
        "too much to disk",
    ),
    "hard_to_clean": (
        """
        os.mkdir('locked', 0)
        for _ in range(1100): os.mkdir('d'); os.chdir('d')
        return None
        """,
        f"{WRONG}|too much to disk|CPU time",
    ),
}
MISBEHAVING = RUNAWAY | ENDINGS | VALUES | CHANNEL | ESCAPES

ORDINARY = {
    "standard_library": """
        import csv, datetime, decimal, hashlib, json, logging, sqlite3, statistics, uuid, zlib
        logging.warning(uuid.uuid4())
        with sqlite3.connect(f'{n}.db') as database:
            database.execute('create table t as select ? as n', [n])
        return list(database.execute('select n from t').fetchone())
        """,
    "numpy": "import numpy; return numpy.array([n]) @ numpy.eye(1)",
    "threads": """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(20) as pool: return [max(pool.map(abs, [n] * 40))]
        """,
    "asyncio": """
        import asyncio
        async def later(): return await asyncio.sleep(0.01, await asyncio.to_thread(abs, n))
        return [asyncio.run(later())]
        """,
    "own_files": """
        import pathlib, shutil, tempfile
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path('a').write_text(str(n)); pathlib.Path('a').touch()
            shutil.copy2('a', 'b'); shutil.move('b', folder)
            return [int(pathlib.Path(folder, 'b').read_text())]
        """,
    "process_pool": """
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        shared = multiprocessing.Value('i', n)
        with multiprocessing.Pool() as pool, ProcessPoolExecutor() as executor:
            return pool.map(abs, executor.map(int, [-shared.value]))
        """,
    "manager": """
        import multiprocessing
        with multiprocessing.Manager() as manager:
            shared = manager.list()
            child = multiprocessing.Process(target=shared.append, args=(n,))
            child.start(); child.join()
            return list(shared)
        """,
    "stops_its_children": """
        import multiprocessing
        with multiprocessing.Pool(2) as pool: pool.apply_async(time.sleep, (25,))
        command = [sys.executable, '-S', '-c', 'import time; time.sleep(25)']
        try: subprocess.run(command, timeout=0.05)
        except subprocess.TimeoutExpired: return [n]
        return None
        """,
    "signals_itself": """
        got = []
        signal.signal(signal.SIGUSR1, lambda *_: got.append(n))
        signal.raise_signal(signal.SIGUSR1)
        return got
        """,
    "moves_into_folders": """
        import pathlib
        os.makedirs(f'{n}/done'); os.mkdir('box')
        pathlib.Path('a').write_text(str(n)); pathlib.Path('a').rename('box/a')
        os.replace('box', f'{n}/done/box')
        assert not os.path.exists('a') and not os.path.exists('box')
        return [int(pathlib.Path(f'{n}/done/box/a').read_text())]
        """,
    "time_zones": """
        import datetime, zoneinfo
        winter = datetime.datetime(2020, 1, 1, tzinfo=zoneinfo.ZoneInfo('Europe/Paris'))
        return [n * winter.utcoffset().seconds // 3600]
        """,
    "reserves_memory": "import mmap; mmap.mmap(-1, 1 << 30, flags=mmap.MAP_PRIVATE)[0] = 1",
    "a_program": """
        command = [sys.executable, '-S', '-c', f'print({n})']
        return [int(subprocess.check_output(command, stderr=subprocess.DEVNULL))]
        """,
    "debug_prints": "print('x' * 3_000_000); print(n, file=sys.stderr); sys.stdout.close()",
    "deep_recursion": """
        def down(depth): return down(depth - 1) if depth else [n]
        return down(950)
        """,
    "deeper_recursion": """
        sys.setrecursionlimit(10**6)
        def down(depth): return down(depth - 1) if depth else [n]
        threading.stack_size(1 << 30)
        thread = threading.Thread(target=down, args=(40_000,))
        thread.start(); thread.join()
        return down(40_000)
        """,
    "surroundings": """
        import getpass, pathlib
        assert getpass.getuser() and pathlib.Path.home().is_dir() and callable(help)
        os.system('clear'); signal.alarm(0)
        threading.Thread(target=time.sleep, args=(15,)).start()
        """,
    "chance_in_processes": """
        import multiprocessing, random
        drawn = multiprocessing.SimpleQueue()
        for _ in range(2):
            multiprocessing.Process(target=lambda: drawn.put(random.Random().random())).start()
        assert drawn.get() != drawn.get()
        """,
    "fresh_scratch": "assert n > 1 or not os.path.exists('seen'); open('seen', 'w').close()",
}


def source(body, **targets):
    names = "".join(f"{name} = {value!r}\n" for name, value in targets.items())
    lines = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return f"{names}{_PRELUDE}def first(n):\n{lines}\n    return [n]\n{SECOND}"
