import subprocess
import sys
import textwrap

import pytest
from harness import Course, write

from grader.model.errors import Mistake
from grader.staff.build.starter import make_starter


@pytest.fixture
def starter(tmp_path):
    """Makes a starter, and asserts that it imports and has no word with `secret` in it."""

    def make(reference, *requires, submit=("task.py",)):
        files = reference if isinstance(reference, dict) else {"task.py": reference}
        files = {
            name: text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode()
            for name, text in files.items()
        }
        made = make_starter(files, list(submit), list(requires), [])
        assert "secret" not in repr(made).lower()
        write(tmp_path, made)
        names = ", ".join(call.partition("(")[0] for call in requires)
        command = [sys.executable, "-S", "-c", f"from task import *; {names or None}"]
        subprocess.run(command, cwd=tmp_path, check=True)
        return {name: data.decode() for name, data in made.items()}

    return make


def test_keeps_signatures_types_and_docstrings_and_nothing_else(starter):
    reference = '''
        """Sums."""
        # secret plan
        import secrets
        from functools import lru_cache
        from typing import Sequence, Mapping as Secret

        Row = Sequence[int]  # secret
        SECRET_LIMIT = 3

        def secret_helper():
            """Secret."""

        @lru_cache
        def total(
            row: Row,  # secret
            start: int = 0,
        ) -> int:  # secret
            """Adds up."""
            "secret"
            return secret_helper()

        def one_line(x): return {x: "secret"}

        if __name__ == "__main__":
            print("secret")
    '''
    assert starter(reference, "total(row)", "one_line(x)")["task.py"] == textwrap.dedent('''\
        """Sums."""

        from typing import Sequence

        Row = Sequence[int]


        def total(
            row: Row,
            start: int = 0,
        ) -> int:
            """Adds up."""
            raise NotImplementedError


        def one_line(x):
            raise NotImplementedError
    ''')


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("def f(x, key=lambda p: p.secret): pass", "def f(x, key=...):"),
        ("SECRET = 3\ndef f(x, n=SECRET): pass", "def f(x, n=...):"),
        ("def f(x, _secret={}, *, _secret2=0): pass", "def f(x):"),
        ("def f(x, n=-1, pair=(0, 'a'), key=len): pass", "n=-1, pair=(0, 'a'), key=len"),
        ("N = 3  # starter: keep\ndef f(x, n=N): pass", "def f(x, n=N):"),
        ("f = lambda x: 'secret'", "def f(x):\n    raise"),
        ("def secret(x): pass\nf = secret", "def f(x):\n    raise"),
        ("from secrets import randbelow as f", "def f(x):\n    raise"),
        ("if 'secret':\n    def f(y): pass\nelse:\n    def f(secret): pass", "def f(y):"),
        ("try:\n    import secrets\nexcept ImportError:\n    pass\nasync def f(x): pass", "async"),
        ("GRID = list[int]\ndef f(x: GRID | None): pass", "GRID = list[int]"),
        ("Grid = list[int]\ndef f(x: 'Grid'): pass", "Grid = list[int]"),
        ("Grid = type('secret', (), {})\ndef f(x: Grid | None): pass", "Grid = object"),
        ("import typing\ndef a(): 'Secret.'\ndef f(x: typing.Literal['a']): pass", "import typing"),
        ("class _Node:\n    'Secret.'\n    x = 1\ndef f(x: _Node): pass", "class _Node:\n    pass"),
        ("def f(x):\n    '''Doc.'''; return 'secret'", "'''Doc.'''\n    raise"),
        ("def f(x):\n    return '''\n# starter: keep\nsecret'''", "raise"),
        (b"# coding: latin-1\r\ndef f(x):\r\n\t'\xe9'\r\n\treturn 'secret'\r\n", "\t'é'\n\traise"),
    ],
)
def test_no_solution_hides_in_a_header(starter, reference, expected):
    assert expected in starter(reference, "f(x)")["task.py"]


def test_classes_keep_required_methods_and_fields(starter):
    reference = """
        from dataclasses import dataclass, field
        from enum import Enum
        from functools import cached_property

        class Side(Enum):
            SECRET = 1

        class Base:
            def push(self, item, side=Side.SECRET): self.secret = item
            def secret(self): pass

        @dataclass(frozen=True)
        class Point:
            x: int
            y: int = 0
            tags: list = field(default_factory=lambda: ["secret"])
            _secret: int = 0

        class Stack(Base):
            SECRET = 4
            def __init__(self, limit=SECRET): self.secret = []
            @cached_property
            def size(self): return len(self.secret)
    """
    text = starter(reference, "Stack()", "Stack.push(item)", "Stack.size", "Point(x)")["task.py"]
    assert "def push(self, item, side=...):" in text
    assert "    x: int\n    y: int = 0\n    tags: list = ...\n" in text
    assert "    @property\n    def size(self):" in text


def test_marks_keep_whole_statements_or_stubs(starter):
    reference = '''
        import math, secrets
        SIDES = [
            4,
        ]  # starter: keep

        def local(): "Secret."
        def radius(): return "secret"

        # starter: keep
        def area():
            # Given to you.
            local = 1
            return math.pi * radius() * local

        class Game:
            def _step(self):  # starter: stub
                """One move."""
                return "secret"

            def secret(self): pass

        def f(x):
            total = 0  # starter: keep
            total += len("secret")
            return total  # starter: keep
    '''
    text = starter(reference, "f(x)")["task.py"]
    assert "starter:" not in text
    assert "SIDES = [\n    4,\n]\n" in text
    assert "def area():\n    # Given to you.\n" in text
    assert "def radius():\n    raise NotImplementedError" in text
    assert 'class Game:\n    def _step(self):\n        """One move."""\n        raise' in text
    assert "    total = 0\n    raise NotImplementedError\n    return total\n" in text


@pytest.mark.parametrize(
    "reference",
    [
        "x = 0\nx = 1  # starter: kepe",
        "x = 0\nx = 1  # starter: stub",
        "for x in []:\n    print(x)  # starter: keep",
        "x = 0\n# starter: keep\n\ny = 0",
    ],
)
def test_a_mark_that_would_do_nothing_is_refused(starter, reference):
    with pytest.raises(Mistake, match=r"task\.py:2"):
        starter(reference)


def test_a_package_keeps_only_the_modules_that_matter(starter):
    reference = {
        "task/__init__.py": "from .walk import f\nfrom .more import *\nfrom .secret import x",
        "task/walk.py": "from . import kinds\nfrom .more import g\ndef f(x: kinds.Grid): g()",
        "task/more.py": """
            from typing import TYPE_CHECKING
            if TYPE_CHECKING:
                from .kinds import Row
            def g(row: "Row"): pass
        """,
        "task/kinds.py": "Row = list[int]\nGrid = list[Row]\nSECRET = 1",
        "task/secret.py": "x = 1",
    }
    made = starter(reference, "f(x)", "g(row)", submit=["task/"])
    assert sorted(made) == ["task/__init__.py", "task/kinds.py", "task/more.py", "task/walk.py"]
    assert "import g" not in made["task/walk.py"]
    assert "if TYPE_CHECKING:\n    from .kinds import Row\n" in made["task/more.py"]


def test_a_module_that_is_not_submitted_stays_unnamed(starter):
    reference = {"task.py": "from secret import f, Secret", "secret.py": "def f(x): pass"}
    assert starter(reference, "f(x)") == {"task.py": "def f(x):\n    raise NotImplementedError\n"}


def test_the_command_writes_the_starter_and_the_provided_files(tmp_path):
    spec = """
        title: Task
        submit: [task.py]
        provided: [given.py]
        requires: [f(x)]
        checks: [{name: One, points: 1, call: f(1)}]
    """
    reference = {"task.py": "from given import N\ndef f(x): return N", "given.py": "N = 1"}
    Course(tmp_path, spec, reference).run("starter")
    folder = tmp_path / "starter/task"
    assert (folder / "given.py").read_text() == "N = 1"
    assert "return N" not in (folder / "task.py").read_text()


ONE_FUNCTION = """
    title: Task
    submit: [task.py]
    requires: [f(x)]
    checks:
      - {name: One, points: 1, visibility: visible, call: f(1)}
      - {name: Rule, points: 1, forbid: [sorted]}
"""
STAFFS = b"def f(x):\r\n    return 0  # TODO\r\n\r\ndef try_it(): print(sorted([f(1)]))\r\n"


@pytest.mark.slow
def test_only_what_the_grader_wrote_is_replaced(tmp_path):
    course = Course(tmp_path, ONE_FUNCTION, "def f(x): return x")
    file = tmp_path / "starter/task/task.py"
    course.run("starter")
    write(tmp_path, {"reference/task/task.py": "def f(number): return number"})
    course.run("starter")
    assert "def f(number)" in file.read_text()

    file.write_bytes(STAFFS)
    assert "add `starter: own`" in course.run("starter", status=2).stderr
    assert "add `starter: own`" in course.run("kit", "task", "-o", "kit", status=2).stderr
    assert file.read_bytes() == STAFFS

    course.run("starter", "--replace")
    assert "def f(number)" in file.read_text()
    assert file.with_name(".task.py.1.old").read_bytes() == STAFFS


@pytest.mark.slow
def test_an_own_starter_is_shipped_as_it_is_and_is_not_the_students_work(tmp_path):
    course = Course(tmp_path, ONE_FUNCTION + "    starter: own", "def f(x): return x")
    files = {"task.py": STAFFS, "data/words.txt": b"one", "sketch.py": b"def g(???"}
    folder = write(tmp_path / "starter/task", files)
    course.run("starter", "--replace")
    course.run("kit", "task", "-o", "kit")
    for name, data in files.items():
        assert (folder / name).read_bytes() == (tmp_path / "kit" / name).read_bytes() == data

    write(folder, {"data/words.txt": b"two"})
    course.run("kit", "task", "-o", "kit")
    assert (tmp_path / "kit/data/words.txt").read_bytes() == b"two"

    done = {"task.py": STAFFS.replace(b"return 0", b"return x")}
    results = course.batch({"untouched": files, "done": done})
    assert "still only the starter" in results["untouched"].output("Rule")
    assert results["done"].failed == []
    assert "Your own starter agrees" in course.run("verify", "--quick", status=None).stdout
