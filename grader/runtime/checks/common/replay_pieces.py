"""The pieces of Python from which a replay script is put together. See `replay.py`.

A script can't import the grader, so these pieces repeat its rules for comparing in a plain form.
"""

OPENING = '''\
"""Repeats one failing case of a check. It exits with 1 for as long as the case fails.

The case is at the end of this file. Set a breakpoint there or in your code, and debug this file.
"""

import builtins, collections.abc, io, json, math, os, queue, random, re, runpy, shutil, sys
import tempfile, threading, time, traceback, types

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
    "Player": '''
class Player(Terminal):
    """Lets the course's function `play` type the input. It takes turns with your code."""

    class Over(BaseException):
        """Stops code that still waits for input when the player has finished."""

    def __init__(self, play, ends_input):
        super().__init__()
        self.keyboard, self.lines, self.turns, self.seen = self, queue.Queue(), queue.Queue(), 0
        self.ended = self.has_played = False
        self.status = self.result = self.error = None
        self.thread = threading.Thread(target=self.run, args=[play, ends_input], daemon=True)
        self.thread.start()

    def run(self, play, ends_input):
        try:
            self.turns.get()
            self.result, self.has_played = play(self), True
            if ends_input:
                self.end_input()
        except BaseException as error:
            self.error = error
        self.lines.put(None)

    def answer(self, line):
        assert not self.ended, f"Your code ended when it should have read {line!r}."
        self.lines.put(line)
        self.turns.get()
        return self.printed[self.seen :]

    def type(self, text):
        lines = str(text).removesuffix("\\n").split("\\n")
        return "".join(self.answer(line + "\\n") for line in lines)

    def end_input(self):
        return "".join(self.answer("") for _ in range(5) if not self.ended)

    def keep(self, prompt):
        io.StringIO.write(self, prompt)

    def read(self):
        return "".join(self)

    def readline(self):
        self.turns.put(None)
        if (line := self.lines.get()) is None:
            self.lines.put(None)
            raise self.Over
        if self.printed[self.seen :][-1:] not in "\\n" and line:
            self.keep("\\n")
        self.seen = len(self.printed)
        return line

    def __exit__(self, kind, *details):
        super().__exit__()
        if kind not in (None, self.Over) and not self.has_played:
            return False
        self.ended, self.status = True, globals().get("status", 0)
        self.turns.put(None)
        self.thread.join()
        require(not self.error, f"The dialogue goes wrong: {self.error!r}")
        return True
''',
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
        self.keep(str(prompt))
        line = self.keyboard.readline()
        print(line.removesuffix("\\n"), file=self.real[1])
        if not line:
            raise EOFError("The input has ended.")
        return line.removesuffix("\\n")

    def keep(self, prompt):
        self.reads += 1
        due = len(text_parts("".join(self.due[: self.reads])))
        for line in (self.getvalue() + prompt).splitlines(keepends=True):
            shape = re.sub(r"[-.\\d]", "", line).strip()
            is_output = line.endswith("\\n") and shape in self.outputs
            if self.keeps_prompts or is_output or len(text_parts(self.kept)) < due:
                self.kept += line.removesuffix("\\n") + "\\n"
        self.seek(0)
        self.truncate()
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
def is_equal(got, expected, relative=@relative):
    if got is expected:
        return True@data
    if isinstance(got, bool) != isinstance(expected, bool):
        return False
    if {type(got), type(expected)} in ({float}, {float, int}@ints):
        is_nan = got != got and expected != expected
        return is_nan or math.isclose(got, expected, rel_tol=relative, abs_tol=@absolute)
    if any(isinstance(got, kind) and isinstance(expected, kind) for kind in (list, tuple)):
        return len(got) == len(expected) and all(map(is_equal, got, expected))
    if isinstance(got, dict) and isinstance(expected, dict):
        return got.keys() == expected.keys() and all(is_equal(got[k], expected[k]) for k in got)
    if getattr(expected, "__dict__", None) and not callable(expected):
        declared = getattr(expected, "__dataclass_fields__", {})
        names = [name for name in vars(expected) if name not in declared or declared[name].compare]
        return all(is_equal(getattr(got, name, ...), getattr(expected, name)) for name in names)
    return got == expected
""",
    "is_equal_data": '''
IGNORED = @ignored


def is_data(value):
    return type(value).__module__.partition(".")[0] in ("numpy", "pandas", "polars")


def is_equal_data(got, expected):
    """Compares arrays and tables row by row."""
    in_any_order = "row_order" in IGNORED and is_data(expected)
    kinds = {type(value).__name__ for value in (got, expected)}
    if kinds & {"DataFrame", "Series"}:
        if len(kinds) > 1:
            return False
        labels = [list(getattr(table, "index", range(len(table)))) for table in (got, expected)]
        are_positions = labels[0] == labels[1] == list(range(len(got)))
        has_labels = "index" not in IGNORED and not are_positions
        (header, got), (wanted, expected) = (table_parts(t, has_labels) for t in (got, expected))
        if header != wanted:
            return False
    elif type(expected).__name__ == "ndarray":
        if getattr(got, "shape", None) != expected.shape:
            return False
        if "dtype" not in IGNORED and dtype_of(got) != dtype_of(expected):
            return False
    elif not all(isinstance(v, list) or getattr(v, "shape", ()) for v in (got, expected)):
        return False
    rows = [without_gaps(row) for row in got]
    for wanted in map(without_gaps, expected):
        places = range(len(rows) if in_any_order else min(len(rows), 1))
        place = next((n for n in places if is_equal(rows[n], wanted)), None)
        if place is None:
            return False
        del rows[place]
    return not rows


def table_parts(table, has_labels):
    """What counts of a table's columns, and its rows."""
    if type(table).__name__ == "Series":
        columns = [(None if "names" in IGNORED else table.name, table)]
    else:
        columns = list(table.items() if hasattr(table, "items") else table.to_dict().items())
    if "column_order" in IGNORED:
        columns.sort(key=lambda pair: str(pair[0]))
    header = [(name, "dtype" in IGNORED or dtype_of(column)) for name, column in columns]
    cells = [getattr(column, "array", column) for _, column in columns]
    labels = [getattr(table, "index", range(len(table)))] * has_labels
    return header, list(zip(*labels, *cells))


def dtype_of(value):
    return re.sub(r"^<u\\d+|\\[.*", "", str(value.dtype).lower())


def without_gaps(cell):
    """None for each kind of missing value."""
    if type(cell).__name__ == "ndarray" and cell.shape:
        return list(map(without_gaps, cell))
    if isinstance(cell, tuple):
        return tuple(map(without_gaps, cell))
    is_gap = str(cell) in ("nan", "<NA>", "NaT", "--") and not isinstance(cell, str)
    return None if is_gap else cell
''',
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
    "run_notebook": '''
def run_notebook(file, until=None):
    """Runs your saved notebook, up to a [cell, line]. An error ends only its cell."""
    from unittest.mock import MagicMock

    sys.modules.update(selfcheck=MagicMock(), otter=MagicMock())
    os.environ.setdefault("MPLBACKEND", "agg")
    notebook = types.ModuleType("__main__")
    notebook.display = print
    paths = [os.path.join(folder, file) for folder, _, names in os.walk(WORK) if file in names]
    if not paths:
        print(f"Save your notebook as {file}.", file=sys.stderr)
        sys.exit(2)
    with open(paths[0], "rb") as saved:
        cells = json.load(saved)["cells"]
    for number, cell in enumerate(cells, 1):
        tags = cell.get("metadata", {}).get("tags", [])
        if cell["cell_type"] != "code" or "skip-execution" in tags or "otter_ignore" in tags:
            continue
        lines = enumerate("".join(cell["source"]).splitlines(keepends=True), 1)
        code = "".join(line for row, line in lines if not until or [number, row] < until)
        code = re.sub(r"(?m)^( *)(?=[%!]+[a-z])", r"\\1pass  # ", code)  # only IPython has these
        path = os.path.join(scratch.name, f"cell {number}.py")  # for your debugger to show
        with open(path, "w", encoding="utf-8") as copy:
            copy.write(code)
        try:
            exec(compile(code, path, "exec"), vars(notebook))
        except Exception:
            traceback.print_exc()
    return notebook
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

# Lines of `is_equal`, for a course that uses arrays or tables.
DATA_RULE = """
    if any(is_data(value) and getattr(value, "shape", ()) for value in (got, expected)):
        return is_equal_data(got, expected)
    if any(getattr(value, "dtype", None) == "float32" for value in (got, expected)):
        relative = max(relative, 1e-5)
    got, expected = (v.item() if is_data(v) and hasattr(v, "item") else v for v in (got, expected))
""".rstrip()

# The body of `text_parts`, for each value of the `match` key, and for lines with inexact numbers.
TEXT_PARTS = {
    "exact": "return [line.rstrip() for line in text.rstrip().splitlines()]",
    "rounded": "lines = [re.split(number, line.rstrip()) for line in text.rstrip().splitlines()]\n"
    "    return [[float(x) if n % 2 else x for n, x in enumerate(line)] for line in lines]",
    "words": 'found = re.findall(number + r"|([^\\W\\d_]+)", text.casefold().replace("\'", ""))\n'
    "    return [word or float(digits) for digits, word in found]",
    "numbers": "return [float(digits) for digits in re.findall(number, text)]",
}
