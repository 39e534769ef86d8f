"""The pieces of Python from which a replay script is put together. See `replay.py`.

A script can't import the grader, so these pieces repeat its rules for comparing in a plain form.
"""

OPENING = '''\
"""Repeats one failing case of a check. It exits with 1 for as long as the case fails.

The case is at the end of this file. Set a breakpoint there or in your code, and debug this file.
"""

import builtins, collections.abc, io, math, os, random, re, runpy, shutil, sys, tempfile
import threading, time, types

# Your code is imported from your folder. It runs in a copy, so that it changes none of your files.
WORK = os.path.normpath(os.path.join(os.path.dirname(os.path.abspath(__file__)), @folder))
sys.path.insert(0, WORK)
sys.dont_write_bytecode = True
scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
unneeded = shutil.ignore_patterns(".*", "venv")
shutil.copytree(WORK, scratch.name, False, unneeded, shutil.copyfile, dirs_exist_ok=True)
os.chdir(scratch.name)


def require(is_true, problem):
    if not is_true:
        sys.exit(f"The case still fails. {problem}")
'''

# By the name that makes a script need it. A helper may use only the helpers below it.
HELPERS = {
    "require_file": """
def require_file(name, expected):
    require(os.path.isfile(name), f"There is no file {name}.")
    with open(name, encoding="utf-8-sig") as file:
        require_text(file.read(), expected)
""",
    "Terminal": '''
class Terminal(io.StringIO):
    """Types the input, and keeps what is printed. A debugger's own prompt still works."""

    def __init__(self, typed="", due=(), outputs=(), keeps_prompts=False):
        super().__init__()
        # `due` has what is printed before each line is read. Further text is taken for a prompt,
        # unless it is like one of the `outputs`.
        self.due, self.outputs, self.keeps_prompts = due, outputs, keeps_prompts
        self.keyboard, self.reads, self.kept = io.StringIO(typed), 0, ""
        self.real = sys.stdin, sys.stdout, builtins.input

    def __enter__(self):
        sys.stdin, sys.stdout, builtins.input = self.keyboard, self, self.input
        return self

    def __exit__(self, *error):
        sys.stdin, sys.stdout, builtins.input = self.real

    @property
    def printed(self):
        return self.kept + self.getvalue()

    def write(self, text):
        self.real[1].write(text)
        return super().write(text)

    def input(self, prompt=""):
        print(prompt, end="", file=self.real[1], flush=True)
        if sys._getframe(1).f_globals.get("__name__") in ("cmd", "pdb"):
            return self.real[0].readline() or "EOF"
        self.reads += 1
        due = len(text_parts("".join(self.due[: self.reads])))
        for line in (self.getvalue() + str(prompt)).splitlines(keepends=True):
            shape = re.sub(r"[-.\\d]", "", line).strip()
            is_output = line.endswith("\\n") and shape in self.outputs
            if self.keeps_prompts or is_output or len(text_parts(self.kept)) < due:
                self.kept += line.removesuffix("\\n") + "\\n"
        self.seek(0)
        self.truncate()
        line = self.keyboard.readline()
        print(line.removesuffix("\\n"), file=self.real[1])
        if not line:
            raise EOFError("The input has ended.")
        return line.removesuffix("\\n")
''',
    "require_text": """
def require_text(got, *right):
    is_right = any(is_equal(text_parts(got), text_parts(text)) for text in right)
    require(is_right, f"Expected this text:\\n{right[0]}\\nGot:\\n{got}")
""",
    "text_parts": '''
def text_parts(text):
    """What counts of a text."""
    number = r"((?:(?<![\\w-])-)?\\d+(?:\\.\\d+)?(?:e[-+]\\d+)?)"
    @parts
''',
    "require_equal": """
def require_equal(got, expected):
    if isinstance(got, collections.abc.Iterator):
        got = list(got)
    require(is_equal(got, expected), f"Expected {expected!r}, got {got!r}.")
""",
    "is_equal": """
def is_equal(got, expected):
    if isinstance(got, bool) != isinstance(expected, bool):
        return False
    if {type(got), type(expected)} in ({float}, {float, int}@ints):
        is_nan = got != got and expected != expected
        return is_nan or math.isclose(got, expected, rel_tol=@relative, abs_tol=@absolute)
    if any(isinstance(got, kind) and isinstance(expected, kind) for kind in (list, tuple)):
        return len(got) == len(expected) and all(map(is_equal, got, expected))
    if isinstance(got, dict) and isinstance(expected, dict):
        return got.keys() == expected.keys() and all(is_equal(got[k], expected[k]) for k in got)
    return got == expected
""",
    "lay_file": '''
def lay_file(name, content):
    """Writes an input file. A content of None makes sure that there is no such file."""
    if content is not None:
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
    elif os.path.isfile(name):
        os.remove(name)
''',
    "run_program": '''
def run_program(file, *arguments):
    """Runs your program, and returns its exit status."""
    sys.argv = [file, *arguments]
    try:
        runpy.run_path(os.path.join(WORK, file), run_name="__main__")
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    return 0
''',
    "limit_cpu_time": '''
def limit_cpu_time(seconds):
    """Ends an endless loop. Time that you spend paused in a debugger doesn't count."""

    def watch(end):
        while time.process_time() < end:
            time.sleep(0.1)
        print("The case still fails. It takes too long.", file=sys.stderr, flush=True)
        os._exit(1)

    threading.Thread(target=watch, args=[time.process_time() + seconds], daemon=True).start()
''',
}

# The body of `text_parts`, for each value of the `match` key, and for lines with inexact numbers.
TEXT_PARTS = {
    "exact": "return [line.rstrip() for line in text.rstrip().splitlines()]",
    "rounded": "lines = [re.split(number, line.rstrip()) for line in text.rstrip().splitlines()]\n"
    "    return [[float(x) if n % 2 else x for n, x in enumerate(line)] for line in lines]",
    "words": 'found = re.findall(number + r"|([^\\W\\d_]+)", text.casefold().replace("\'", ""))\n'
    "    return [word or float(digits) for digits, word in found]",
    "numbers": "return [float(digits) for digits in re.findall(number, text)]",
}
