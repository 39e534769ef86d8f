"""A mistake in an assignment gives the file, the line, the cause and the fix."""

import argparse
import contextlib
import importlib
import json
import random
import re
import textwrap

import jsonschema
import pytest
import yaml
from harness import REPOSITORY, Course, grader

from grader.cli import COMMANDS
from grader.model.errors import Mistake
from grader.staff.build import built
from grader.staff.spec.course import Assignment
from grader.staff.spec.reading import Spec

REFERENCE = """
    import random
    from collections import Counter

    def f(n):
        return n + 1

    def roll(n):
        return random.randint(1, 100)

    def abs(n):
        return max(n, -n)

    def invert(n):
        return 1 / n

    class Box:
        size = 1
"""
TOP = "title: T\nsubmit: [task.py]\n"
HEAD = f"{TOP}checks:\n  - name: c\n    points: 1\n"
GIVEN = "given:\n  n: integers(0, 3)\n"
CALL = f"{GIVEN}call: f(n)\n"
HERE = "<<<"  # marks the line that the message must name


def check(body):
    return HEAD + textwrap.indent(body, "    ") + "\n"


def top(lines):
    return f"{TOP}{lines}\nchecks:\n  - {{name: c, points: 1, call: f(1)}}\n"


# fmt: off
MISTAKES = [
    # Keys
    (check("cal: f(1)<<<"), "Did you mean `call`?"),
    (check(CALL + "hold: result<<<"), "Did you mean `holds`?"),
    (check(CALL + "colour: red<<<"), "The keys are: name, points"),
    (check(CALL + "points: 2<<<"), "`points` is given twice, first on line 5"),
    (top("require: [f]<<<"), "Did you mean `requires`?"),
    (top("limits:\n  memory: 100<<<"), "Did you mean `memory_mb`?"),
    (check(CALL + "holds:\n  - name: a\n    point: 1<<<\n    holds: result"), "`points`?"),
    (check(CALL + "holds:\n  - {name: a, holds: result}<<<"), "`points` is missing"),
    (check("call: f(\0)<<<"), "U+0000"),
    (check(CALL + "forbid: [sorted]<<<"), "both `call` and `forbid`"),
    (TOP + "checks:\n  - name: c<<<\n    call: f(1)", "no `points`"),
    (TOP + "checks:\n  - name: c<<<\n    points: 1", "nothing to do"),
    (TOP + "checks:\n  - name: g<<<\n    checks: [1]", "The keys are: part, checks"),
    (TOP + "checks:\n- part: a\n  checks:\n  - part: b<<<\n    checks: []", "another part"),
    (TOP + "checks:\n- part: a\n  points: 3<<<\n  checks: [{name: c, points: 1, call: f(1)}]",
     "its checks have 1"),
    (check("call: f(1)") + "  - name: c<<<\n    points: 1\n    call: f(2)", 'named "c"'),
    ("submit: [task.py]<<<\nchecks: [{name: c, points: 1, call: f(1)}]", "`title` is missing"),
    ("just words<<<", "The file is 'just words', but should be keys with values"),
    # Values
    (check(CALL + "timeout: 20s<<<"), "should be a number"),
    (check(CALL + "timeout: 0<<<"), "out of range"),
    (check(CALL + "cases: 2.5<<<"), "a whole number"),
    (check(CALL + "visibility: public<<<"), "'after_due_date'"),
    (check(CALL + "unchanged: n<<<"), "Names go in a list"),
    (check(CALL + "unchanged: xs<<<"), "true or false or a list"),
    (check(CALL + "in_place: [m]<<<"), "`m` is not given"),
    (check(CALL + "varies: true<<<"), "`repeat: 20`"),
    (check(CALL + "holds:<<<"), "`holds` is empty"),
    (check(CALL + "raises: ValueError('x')<<<"), "not an exception's name"),
    (check("examples: |\n  >>> f(1)\n  2\ntolerance: -1<<<"), "tolerance is out of range"),
    (check(CALL + "holds:<<<\n" + "- {name: a, points: 0.5, holds: result}\n" * 2), "repeated"),
    (check("forbid: [sroted]<<<"), "Did you mean `sorted`?"),
    (check("given:\n  from: integers()<<<\ncall: f(1)"), "can't be the name"),
    (top("provided: [Task.py]<<<"), "Did you mean `task.py`?"),
    (top("provided: [../x.py]<<<"), "leads out"),
    (top("requires:\n  - 3<<<"), "not a call or a name"),
    (check("call: f(1)\ngate: true<<<")
     + "  - {name: d, points: 1, visibility: visible, call: f(1)}",
     "less visible"),
    # YAML's traps
    (check("given: {n: integers(3, 6)}<<<\ncall: f(n)"), "splits `integers(3...` at the comma"),
    (top("requires: [f(a, b)]<<<"), "at the comma"),
    (check("call: f('a #b')<<<"), "takes ` #` for a comment"),
    (TOP + "checks:\n  - name: Problem #1<<<\n", "cuts this text to `Problem`"),
    (check("call: f({1: 2})<<<"), "second `: `"),
    (check(CALL + "holds:\n  - result != {1: 2}<<<"), "`: ` in this text"),
    (check(CALL + "holds: [1] != result<<<"), "leading quote, bracket or sign"),
    (check(CALL + "holds: 'a != result<<<\nhint: b"), "leading quote, bracket or sign"),
    (check(CALL + "holds: ! result<<<"), "`not`"),
    (check(CALL + 'also:\n  - n: "12"<<<'), "drops these quotes"),
    (check("examples: ><<<\n  >>> f(1)\n  2"), "folds the lines"),
    (check("examples: '>>> f(1)<<<\n  2'"), "folds the lines"),
    (check("examples:\n  >>> f(1)<<<\n  2"), "under `examples: |`"),
    (HEAD + "\tcall: f(1)<<<", "tab"),
    (HEAD + "\xa0\xa0\xa0\xa0call: f(1)<<<", "no-break space"),
    (check("call:\xa0f(1)<<<\nhint: a"), "no-break space"),
    ("```yaml<<<\n" + HEAD, "Markdown"),
    (top("pictures: &a {n: *a}<<<"), "alias"),
    ("title: <<<" + "[" * 5000, "too deep"),
    # Python text
    (check("call: f(1<<<"), "brackets don't match"),
    (check("call: f(1)) + (2<<<"), "not a Python expression"),
    (check("call: await f(1)<<<"), "Leave `await` out"),
    (check("call: f(n=1, n=2)<<<"), "repeated"),
    (check("examples: |<<<\n  >>>f(1)"), "can't be read"),
    (check("examples: |<<<\n  >>> return 1"), "can't be read"),
    (check("examples: |<<<\n  f(1)"), "No line starts"),
    (check("examples: |<<<\n  >>> f(1)  # doctest: +ELLIPSIS\n  2"), "ELLIPSIS"),
    # Conditions that could never fail
    (check(CALL + "holds: result < 0, 'negative'<<<"), "true of a wrong result too"),
    (check(CALL + "holds: x < 0 for x in [result]<<<"), "inside `all(...)`"),
    (check(CALL + "holds: callable<<<"), "`callable(result)`"),
    (check(CALL + "holds: n == expected - 1<<<"), "says nothing about what the student's"),
    (check("call: abs(-1)").replace("name: c", "name: c<<<"), "`abs` is Python's builtin"),
    # Found by building
    (check("given:\n  n: [1, 2]<<<\ncall: f(n)"), "`[1, 2]` is not a strategy"),
    (check(CALL + "holds: exit(result)").replace("name: c", "name: c<<<"), "raised SystemExit"),
    (check("given:<<<\n  n: nothing()\ncall: f(n)"), "yield nothing"),
    (check("cases: 5\ngiven:<<<\n  n: just(1).filter(callable)\ncall: f(n)"), "yield nothing"),
    (check("given:\n  n: integer()<<<\ncall: f(n)"), "Did you mean `integers`?"),
    (check("given:\n  n: integers<<<\ncall: f(n)"), "not a strategy"),
    (check("given:\n  n: integers(3, 1)<<<\ncall: f(n)"), "InvalidArgument"),
    (check(CALL + "holds: reslt > 0<<<"), "Did you mean `result`?"),
    (check(CALL + "holds: true<<<"), "Did you mean `True`?"),
    (check(CALL + "holds: f(n) == result<<<"), "`f` is the student's"),
    (check(CALL + "visibility: visible\nholds: secret(result)<<<"), "Move `secret` to public.py"),
    (check(CALL + "raises: KeyError<<<"), "never raises KeyError"),
    (check(GIVEN + "call: roll(n)<<<"), "depends on chance"),
    (check("call: Box()<<<"), "observe it in `call`"),
    (check("call: Box()<<<\nholds: result.size == 1"), "observe it in `call`"),
    (top("requires:<<<\n  - f(a, b)"), "yours takes `(n)`"),
    (check("call: Counter([f(1)])").replace("name: c", "name: c<<<"), "only imported"),
    (check(GIVEN + "call: invert(n)").replace("name: c", "name: c<<<"), "under `raises`"),
    (check("examples: |\n  >>> f(1)\n  3").replace("name: c", "name: c<<<"), "reference fails"),
]
# fmt: on


@pytest.mark.parametrize(("marked", "words"), MISTAKES, ids=[words for _, words in MISTAKES])
def test_mistake(tmp_path, marked, words):
    line = marked[: marked.index(HERE)].count("\n") + 1
    files = {"helpers.py": "def secret(x): return True"}
    Course(tmp_path, marked.replace(HERE, "").encode(), REFERENCE, files)
    with pytest.raises(Mistake) as caught:
        built(Assignment.find(str(tmp_path / "assignments/task")))
    assert words in str(caught.value)
    assert caught.value.place.endswith(f"assignment.yaml:{line}")
    assert caught.value.fix
    assert not caught.value.others or words == "The keys are: part, checks"  # which has three


MANY = """\
titel: T<<<Did you mean `title`?
submit: [task.py]
requires: [f(a, b)]<<<at the comma
checks:
  - part: P
    points: 99
    checks:
      - name: keys
        point: 1<<<Did you mean `points`?
        visible: true<<<`visibility: visible`
        timeout: long<<<should be a number
        expected: 2<<<comes from running the reference
        given:
          n: list(integers())<<<Did you mean `lists`?
        call: f(n<<<brackets don't match
  - name: strategies
    points: 1
    given:
      a: set(integers())<<<Did you mean `sets`?
      b: tuple(integers(), integers())<<<Did you mean `tuples`?
      c: dict(text(), integers())<<<Did you mean `dictionaries`?
      d: lists(int)<<<Did you mean `integers`?
      e: float(0, 1)<<<Did you mean `floats`?
      g: str().filter(len)<<<Did you mean `text`?
      h: none() | bool<<<Did you mean `booleans`?
      i: range(10)<<<Did you mean `integers`?
      j: random.randint(1, 6)<<<Did you mean `integers`?
      k: integers() + 1<<<as if it were a value
      l: integers(0, integers())<<<as if it were a value
      m: lists(integers)<<<Write `integers()`.
      o: lists(integers(), min_length=1)<<<min_size=1
      p: sampled_from(list(range(3)))
      q: integers(0, a)
    call: f(p)
  - {name: right, points: 1, call: f(1)}
  - name: raises<<<narrow the strategy
    points: 1
    given: {n: just(0)}
    call: invert(n)
  - {name: misspelt, points: 1, call: invret(1)}<<<Did you mean `invert`?
  - {name: value, points: 1, call: f(lists(integers()))}<<<` is a strategy
  - {name: uncalled, points: 1, call: f}<<<`call: f(...)`
  - name: trap
    call: f('a #b')<<<for a comment
  - {name: one, points: 1, forbid: sum}<<<`[sum]`
"""


@pytest.mark.parametrize("command", ["cases", pytest.param("verify", marks=pytest.mark.slow)])
def test_one_run_shows_every_mistake_and_no_other(tmp_path, command):
    lines = [line.partition(HERE) for line in MANY.splitlines()]
    course = Course(tmp_path, "\n".join(text for text, _, _ in lines), REFERENCE)
    printed = course.run(command, "task", status=2).stderr
    shown = re.findall(
        r"(?ms)^assignments/task/assignment.yaml:(\d+): (.*?)(?=^assign|\Z)", printed
    )
    wanted = [(number, words) for number, (_, _, words) in enumerate(lines, 1) if words]
    assert [int(number) for number, _ in shown] == [number for number, _ in wanted], printed
    for (_, message), (_, words) in zip(shown, wanted, strict=True):
        assert words in message
    assert not (tmp_path / "assignments/task/cases.lock").exists()


def test_the_command_prints_a_mistake(tmp_path):
    assert Course(tmp_path, check("cal: f(1)"), REFERENCE).refusal() == (
        "assignments/task/assignment.yaml:6: `cal` is not a key here.\n"
        "  Fix: Did you mean `call`?\n"
    )


@pytest.mark.parametrize(
    ("file", "source", "words"),
    [
        ("helpers.py", "x = 1\ndef (", "helpers.py:2: This is not valid Python"),
        ("helpers.py", "x = 1\n1 / 0", "helpers.py:2: Importing this raises ZeroDivisionError"),
        ("helpers.py", "raise SystemExit", "helpers.py:1: Importing this raises SystemExit"),
        ("public.py", "import helpers", "public.py:1: Students get public.py"),
        ("drivers.py", "import hypothesis", "don't have `hypothesis`"),
        ("assignment.yaml", "title: T".encode("utf-16"), "yaml:1: This file is not UTF-8"),
    ],
)
def test_mistake_in_a_file(tmp_path, file, source, words):
    Course(tmp_path, check("call: f(1)"), REFERENCE, {file: source})
    with pytest.raises(Mistake, match=re.escape(words)):
        built(Assignment.find(str(tmp_path / "assignments/task")))


def read(text):
    assignment = Assignment.find(str(REPOSITORY / "assignments/mazes"))
    assignment.files["assignment.yaml"] = text.encode()
    assignment.reference["task.py"] = b""
    return Spec(assignment)


@pytest.mark.parametrize("text", ["no", "1_000", "1e3", "0x10", "None", "[1, 2]"])
def test_yaml_guesses_nothing(text):
    (only,) = read(check(f"{CALL}also:\n  - n: {text}\nhint: 010")).checks
    assert (only.also, only.hint) == ([{"n": text}], "010")


def test_a_comment_after_an_expression_is_only_a_comment():
    (only,) = read(check("""call: f("it's (")  # fine""")).checks
    assert only.call == """f("it's (")"""


MANGLINGS = [
    *("", " ", "\t", "\n", "\r", "\0", "\x85", "\u2028", ": ", " #", "- ", "? ", "|", ">", "&a "),
    *("*a", "!", "%", "'", '"', "[", "]", "{", "}", ",", "(", ")", "[]", "{}", "[[]]", "{a: b}"),
    *("[{a: []}]", "~", "-1", "nan", "1e999", "9" * 5000, "true", "<<: ", "---\n", '"\\0"', "a.b"),
    *('"\\ud800"', '"\\UFFFFFFFF"', "yield", "lambda", "*n", "(n := 1)", "-" * 3000 + "1"),
]


def mangled(text, chance):
    lines = text.split("\n")
    for _ in range(chance.randint(1, 2)):
        at, junk = chance.randrange(len(lines)), chance.choice(MANGLINGS)
        line, other = lines[at], chance.choice(lines)
        cut = chance.randint(0, len(line))
        key, colon, value = line.partition(":")
        lines[at] = chance.choice(
            [
                line[:cut] + junk + line[cut + chance.randint(0, 3) :],
                f"{key}{colon} {junk}",
                f"{key}{colon} {junk}",
                other.partition(":")[0] + colon + value,
                other,
            ]
        )
    return "\n".join(lines)


EVERY_KEY = """\
title: T
submit: [task.py]
requires:
  - f(a, b=1)
pictures:
  n: str(n)
limits: {memory_mb: 100}
late:
  penalty: 10
marked_by_staff:
  - {name: Style, points: 2}
checks:
  - part: P
    points: 1
    checks:
      - name: a
        points: 1
        tolerance: 0.1
        examples: |
          >>> f(1)
          2
  - name: b
    given:
      n: integers()
    also:
      - n: 3
    roundtrip: [f, g]
    raises: ValueError
    error_holds: error.args
    unchanged: [n]
    repeat: 2
    varies: true
    tolerance:
      absolute: 1
    holds:
      - name: x
        points: 1
        holds: result
  - name: c
    points: 1
    forbid: [sorted]
"""


def test_a_mangled_spec_raises_nothing_but_a_mistake():
    assert len(read(EVERY_KEY).checks) == 3
    chance = random.Random(0)
    for _ in range(300):
        with contextlib.suppress(Mistake):
            read(mangled(EVERY_KEY, chance))


def test_aliases_cannot_multiply_without_end():
    levels = "".join(f"a{n + 1}: &a{n + 1} {{<<: *a{n}, <<: *a{n}}}\n" for n in range(26))
    with pytest.raises(Mistake, match="repeats too much"):
        read(f"a0: &a0 {{x: y}}\n{levels}")


SCHEMA = json.loads((REPOSITORY / "docs/assignment.schema.json").read_text())
SPECS = sorted(REPOSITORY.glob("assignments/*/assignment.yaml"))


def test_the_published_schema_is_current():
    assert json.loads(grader("schema").stdout) == SCHEMA, "Run `make reference`."


def test_every_key_is_described_in_sentences():
    for definition in [SCHEMA, *SCHEMA["$defs"].values()]:
        for key, described in definition["properties"].items():
            assert re.fullmatch(r"[A-Z].{20,}\.", described.get("description", "")), key


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_described_in_sentences(command):
    parser = argparse.ArgumentParser(add_help=False)
    importlib.import_module(f"grader.cli.{command}").add_arguments(parser)
    for text in [COMMANDS[command], *(action.help for action in parser._actions)]:
        assert re.fullmatch(r"[A-Z].{20,}\.", text or "")


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.parent.name)
def test_the_schema_accepts_the_course(path):
    jsonschema.validate(yaml.safe_load(path.read_text("utf-8")), SCHEMA)


def test_the_schema_knows_each_key():
    jsonschema.validate(yaml.safe_load(EVERY_KEY), SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(EVERY_KEY.replace("repeat", "repeats")), SCHEMA)
