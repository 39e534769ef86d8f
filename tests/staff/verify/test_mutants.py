"""Which mutants are made, and what each one is as code."""

import ast
import textwrap

import pytest
from harness import REPOSITORY

from grader.model.materials import Settings
from grader.runtime.suite import Suite
from grader.staff.verify.mutation.mutants import mutants


def suite_of(data):
    settings = Settings(title="Mutants", submit=["m.py"])
    return Suite(
        name="m", settings=settings, checks=[], provided={}, staff={}, reference={"m.py": data}
    )


def changes(text):
    return [mutant.change for mutant in mutants(suite_of(textwrap.dedent(text).encode()))]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = a < b", ["a < b -> a <= b", "a < b -> a > b"]),
        ("x = a and b", ["a and b -> a or b", "a and b -> b", "a and b -> a"]),
        ("x = 0", ["x = 0 -> x = 1", "x = 0 -> x = -1"]),
        ("x = min(a)", ["min(a) -> max(a)"]),
        ("x = a.copy()", ["a.copy() -> a"]),
        ("x = f(up=True)", ["f(up=True) -> f(up=False)"]),
        ("x = [a for a in b if c]", ["[a for a in b if c] -> [a for a in b]"]),
        ("x += a", ["x += a -> x -= a", "x += a -> pass"]),
        ("if a: pass", ["a -> True", "a -> False"]),
        ("while True: break", ["break -> continue", "break -> pass"]),
    ],
)
def test_the_changes(code, expected):
    assert changes(code) == expected


def test_what_is_not_behaviour_is_left_alone():
    code = '''
        """The module."""
        __all__ = ["f"]
        limit: Literal[3] | None

        class Refused(ValueError):
            def __str__(self):
                return f"refused {self.args[0]}"

        @cache(maxsize=10)
        def f(a: list[int] | None, b: "str") -> int | None:
            """The function."""
            assert a != 1, "no"
            b = a + 1  # pragma: no cover
            raise Refused("bad " + f"{a}")
    '''
    assert changes(code) == ["raise Refused('bad ' + f'{a}') -> pass"]


def test_equal_changes_have_names_of_their_own():
    found = mutants(suite_of(b"class A:\n def f(a):\n  return min(a), min(a)"))
    assert [m.name for m in found] == ["m.A.f: min(a) -> max(a)", "m.A.f: min(a) -> max(a) (no. 2)"]


AWKWARD = """\
# coding: latin-1
async def f(a, *rest, b=1):
    é = "é" * 2; a[1:-1], c = f"{a + 1:>{b}} é", (yield -1 ** 2)
    with g(1) as h, g(*[2]): del a[0]
    match a:
        case [1, "x"] if (d := a > 2): return
    for a[0] in 1, 2:
        print(lambda z=0: not z, await x
              if b else
              {**a, 1: 2})
"""


@pytest.mark.parametrize(
    "data",
    [AWKWARD.encode("latin-1"), (REPOSITORY / "reference/mazes/mazes.py").read_bytes()],
    ids=["awkward", "mazes"],
)
def test_each_mutant_compiles_and_differs_from_all_others(data):
    suite = suite_of(data)
    found = mutants(suite)
    sources = [data] + [mutant.applied(suite.reference)["m.py"] for mutant in found]
    for source in sources:
        compile(source, "m.py", "exec")
    assert len({ast.unparse(ast.parse(source)) for source in sources}) == len(sources) > 30
    assert len({mutant.name for mutant in found}) == len(found)
