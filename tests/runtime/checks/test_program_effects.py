"""All that a reference program does is judged, and none of its accidents is.

Each exercise is a check of one assignment, so one submission holds an answer to each.
"""

import json
from dataclasses import dataclass, field

import pytest
from harness import Course


@dataclass
class Exercise:
    runs: list[str | list[str]]  # each an input, or the arguments
    reference: str
    right: dict[str, str]
    wrong: dict[str, tuple[str, str]]  # the program, and words of its failure
    keys: dict[str, object] = field(default_factory=dict)


def asking(read):
    """A program that adds two numbers, with `ask` defined by this expression."""
    return f"import os, sys\nask = lambda text: {read}\nprint(int(ask('A')) + int(ask('B')))"


WAYS_TO_ASK = {
    "argument": asking("input(f'{text}, please: ')"),
    "own line": asking("print(f'{text}?') or input()"),
    "own line, no colon": "print('Type one')\na = input()\nprint('And the other')\nb = input()\n"
    "print(int(a) + int(b))",
    "line and arrow": asking("print(f'Give {text}:') or input('> ')"),
    "readline": asking("print(text, end=': ') or sys.stdin.readline()"),
    "next": asking("sys.stdout.write(f'{text} = ') and next(sys.stdin)"),
    "buffer": asking("print(text, end='? ') or sys.stdin.buffer.readline()"),
    "descriptor": "print('Both:')\nprint(sum(map(int, open(0))))",
    "stderr": asking("print(f'{text}:', file=sys.stderr) or input()"),
    "silent": "import sys\nprint(sum(map(int, sys.stdin.read().split())))",
}
ADDING = {
    f"asks by {way}": Exercise(
        ["1\n2\n"],
        WAYS_TO_ASK[way],
        WAYS_TO_ASK,
        {"more": (WAYS_TO_ASK["own line"] + "\nprint('Done')", "+ Done")},
    )
    for way in ("argument", "own line", "own line, no colon", "readline", "stderr")
}
TOTAL = """
total, text = 0, input("Number: ")
while text:
    total += int(text)
    text = input(f"Total is {total}. Next: ")
"""
HINTS = """
guess = int(input("Guess: "))
while guess != 30:
    if guess < 30:
        guess = int(input("Too low, again: "))
    else:
        guess = int(input("Too high, again: "))
"""
MENU = """
while choice := input("Choice: "):
    if choice == "n":
        name = input("Name: ")
    else:
        price = input("Price: ")
print("Bye")
"""
RETRY = """
print("Give a number")
n = int(input())
while n <= 0:
    print("Not positive")
    print("Try again")
    n = int(input())
"""
MARKS = """
name, n, total = input("Name: "), int(input("How many? ")), 0
for i in range(n):
    total += int(input(f"{name}, mark {i + 1} of {n} (sum {total}): "))
print(total)
"""
UNTIL_THE_END = """
total = 0
for _ in range(100_000):
    try:
        total += int(input("n: "))
    except EOFError:
        print()
        break
print(total)
"""
SHAPES = """
if input("Shape: ") == "circle":
    n = int(input("Enter the radius: "))
else:
    n = int(input("Enter the side: "))
print(f"{-(n / 2):6.2f}|")
"""
GREP = "import sys\nprint('Lines:')\nfor line in sys.stdin:\n    if 'a' in line: print(line[:-1])"
SPREAD = """
xs = [float(x) for x in input().split()]
mean = sum(xs) / len(xs)
print(mean, sum((x - mean) ** 2 for x in xs) / len(xs), f"{mean:.2f}")
"""
EXACT_SPREAD = """
import statistics
xs = [float(x) for x in input().split()]
mean = statistics.mean(xs)
print(mean, statistics.pvariance(xs), f"{mean:.2f}")
"""
ROOT = """
import sys
if sys.argv[1] == "x":
    sys.exit("Not a number")
if sys.argv[1] == "0":
    print("Careful: 0", file=sys.stderr)
"""
USAGE = "import argparse\np = argparse.ArgumentParser()\np.add_argument('n')\np.parse_args()"
REPORT = """
import csv, json, os, pickle, tempfile
os.mkdir("out")
with open("out/a.json", "w") as file: json.dump({"b": 1, "a": [0.1 + 0.2]}, file)
with open("a.csv", "w", newline="") as file: csv.writer(file).writerow(["x y", 2])
with open("a.pickle", "wb") as file: pickle.dump([1], file)
with open("a.bin", "wb") as file: file.write(bytes([255, 1]))
with open("run.log", "w") as file: file.write("started")
tempfile.mkstemp()
"""
OTHER_REPORT = """
import os, pickle
os.mkdir("out")
never_closed = open("out/a.json", "w")
never_closed.write('{\\n  "a": [0.3],\\n  "b": 1\\n}')
open("a.csv", "w").write('"x y",2')
pickle.dump([1], open("a.pickle", "wb"), protocol=2)
open("a.bin", "wb").write(bytes([255, 1]))
open("notes.txt", "w").close()
"""
PACKED = """
import gzip, sqlite3, tarfile, zipfile
with zipfile.ZipFile("a.zip", "w") as archive: archive.writestr("a.txt", "zipped")
with gzip.open("a.gz", "wt", 9) as file: file.write("squeezed")
with gzip.open("b.gz", "wb") as file: file.write(bytes([255, 1]))
open("damaged.zip", "wb").write(b"PK\\3\\4 cut short")
with tarfile.open("a.tgz", "w:gz") as archive: archive.add("keep.txt")
database = sqlite3.connect("a.db")
database.execute("CREATE TABLE t (n)")
database.execute("INSERT INTO t VALUES (1), (2)")
database.commit()
"""
TIDY = "import os\nos.remove('old.txt')\nopen('list.txt', 'a').write('milk\\n')"
EXERCISES = ADDING | {
    "running total": Exercise(
        ["5\n7\n\n"],
        TOTAL,
        {
            "other words": TOTAL.replace("Total is {total}. Next", "So far {total}, more"),
            "printed": TOTAL.replace('text = input(f"T', 'print(f"Sum: {total}"); text = input("T'),
        },
        {
            "no total": (TOTAL.replace("{total}", "unknown"), "ends where `5` is expected"),
            "last number": (TOTAL.replace("{total}", "{text}"), "`7` where `12` is expected"),
        },
        {"prompts": True, "match": "numbers"},
    ),
    "hints": Exercise(
        ["50\n10\n40\n30\n", "10\n20\n35\n30\n"],
        HINTS,
        {"printed": HINTS.replace('input("Guess: ")', 'print("Guess:") or input()')},
        {"swapped": (HINTS.replace("< 30", "> 30"), "- Too high, again:")},
        {"prompts": True},
    ),
    "menu": Exercise(
        ["n\nAnn\np\n3\n\n", "p\n4\n\n"],
        MENU,
        {"other words": MENU.replace("Name", "Who").replace("Price", "How much")},
        {},
    ),
    "free prompts": Exercise(
        ["Ann\n3\n10\n30\n5\n", "Bo Li\n2\n7\n9\n"],
        MARKS,
        {"no name": MARKS.replace("{name}, mark {i + 1} of {n} (sum {total})", "Mark")},
        {"no total": (MARKS.replace("print(total)", "print(0)"), "- 45")},
        {"prompts": False},
    ),
    "numbers in prompts": Exercise(
        ["1\n4\n", "3\n2\n"],
        "for _ in 'ab': print('Double:', 2 * int(input('n? ')))",
        {
            "counts": "for n in 1, 2: print(f'Number {n} of 2'); print(2 * int(input()), 'it is')",
            "reads first": "print([2 * int(input(f'{n}: ')) for n in (2, 8)])",
        },
        {"last only": ("input(); print(2 * int(input()))", "`8` where `2` is expected")},
        {"match": "numbers"},
    ),
    "output in a prompt": Exercise(
        ["0\n2\n"],
        "while int(input('n? ')) <= 0: print('Not positive')",
        {"joined": "ask = '? '\nwhile int(input(ask)) <= 0: ask = 'NOT POSITIVE! Once more: '"},
        {"other": ("while int(input()) <= 0: print('Not good')", "`good` where `positive`")},
        {"match": "words"},
    ),
    "prompt like output": Exercise(
        ["tea\n"],
        "print('Items:')\nitem = input()\nprint('Items:')\nprint(item)",
        {"no prompt": "print('Items:', input(), sep='\\n')"},
        {},
    ),
    "end of input": Exercise(
        ["2\n3\n"],
        UNTIL_THE_END,
        {
            "no prompt": "print(sum(map(int, open(0))))",
            "no line break": UNTIL_THE_END.replace("print()", "pass"),
            "only the line break": UNTIL_THE_END.replace('"n: "', ""),
        },
        {"tries for ever": (UNTIL_THE_END.replace("break", "pass"), "more input than there is")},
    ),
    "two questions, and a zero": Exercise(
        ["circle\n0\n", "square\n3\n"],
        SHAPES,
        {
            "one prompt": SHAPES.replace("radius", "size").replace("side", "size"),
            "no minus zero": SHAPES.replace("-(n / 2)", "-n / 2"),
        },
        {"no minus at all": (SHAPES.replace("-(n / 2)", "n / 2"), "-1.50")},
        {"prompts": False},
    ),
    "noise at zero": Exercise(
        [[]],
        "print(f'Left: {0.7 - (0.6 + 0.1):.2f}')",
        {"minus zero": "print(f'Left: {0.7 - 0.6 - 0.1:.2f}')"},
        {"other decimals": ("print('Left: -0.0')", "+ Left: -0.0")},
    ),
    "retry": Exercise(
        ["0\n-1\n2\n", "3\n"],
        "while int(input('n? ')) <= 0: print('Not positive')",
        {
            "prompts on lines": RETRY,
            "prompts of two lines": RETRY.replace("Give a number", "Hello.\\nGive a number."),
        },
        {
            "quiet": (RETRY.replace('print("Not positive")', "pass"), "- Not positive"),
            "complains at once": ("print('Not positive')" + RETRY, "+ Not positive"),
        },
    ),
    "filter": Exercise(
        ["cat\ndog\nbat?\nant\n"],
        GREP,
        {"reads first": "print(*[x for x in open(0).read().split() if 'a' in x], sep='\\n')"},
        {"keeps all": (GREP.replace("'a' in", "'' in"), "+ dog")},
    ),
    "spread": Exercise(
        ["0.1 0.1 0.1\n", "0.1 0.2 0.7\n", "0.1 0.05\n"],
        SPREAD,
        {"exact": EXACT_SPREAD, "other tie": EXACT_SPREAD.replace("{mean:", "{mean - 1e-16:")},
        {
            "rounds": (EXACT_SPREAD.replace("print(mean", "print(round(mean, 10)"), "+ 0.33333"),
            "unformatted": (EXACT_SPREAD.replace("{mean:.2f}", "{round(mean, 2)}"), "differs"),
        },
    ),
    "rounded": Exercise(
        ["0.1\n"],
        "print(round(float(input()) + 0.2, 2))",
        {},
        {"raw": ("print(float(input()) + 0.2)", "+ 0.30000000000000004")},
    ),
    "tiny": Exercise(
        ["5e14\n"],
        "print(6.626e-34 * float(input()))",
        {"reordered": "print(float(input()) * 6.626 / 1e34)"},
        {"zero": ("print(0.0)", "+ 0.0")},
    ),
    "messages": Exercise(
        [["x"], ["0"], ["4"]],
        ROOT,
        {"debugging": "import sys\nprint(sys.argv, file=sys.stderr)" + ROOT},
        {
            "silent": (ROOT.replace('"Not a number"', "1"), "to standard error, and wrote none"),
            "other": (ROOT.replace("Not a number", "Oops"), "- Not a number"),
            "always": (ROOT.replace('== "0"', '!= ""'), "+ Careful: 0"),
        },
    ),
    "any message": Exercise(
        [["x"]],
        ROOT,
        {"other": ROOT.replace("Not a number", "Oops")},
        {"silent": ("exit(1)", "wrote none")},
        {"stderr": "any"},
    ),
    "no message": Exercise([["x"]], ROOT, {"silent": "exit(1)"}, {}, {"stderr": "ignore"}),
    "usage": Exercise(
        [[]],
        USAGE,
        {"own words": "import os\nos.write(2, b'Give n'); exit(2)"},
        {"silent": ("exit(2)", "wrote none")},
    ),
    "report": Exercise(
        [[]],
        REPORT,
        {"other layout": OTHER_REPORT},
        {
            "nothing": ("pass", "should write a.bin"),
            "json": (OTHER_REPORT.replace('"b": 1', '"b": 2'), '"b": 2'),
            "csv": (OTHER_REPORT.replace('y",2', 'y",3'), "+ x y,3"),
            "bytes": (OTHER_REPORT.replace("255, 1", "255, 2"), "a.bin doesn't have the content"),
            "pickle": (OTHER_REPORT.replace("dump([1]", "dump([2]"), "+ [2]"),
            "no pickle": (OTHER_REPORT + "open('a.pickle', 'w').write('[1]')", "be a pickle"),
        },
        {"ignore_files": ["*.log"]},
    ),
    "packed": Exercise(
        [[]],
        PACKED,
        {
            "other order": PACKED.replace("(1), (2)", "(2), (1)"),
            "other compression": PACKED.replace(", 9)", ", 1)").replace('"w")', '"w", 8)'),
        },
        {
            "zip": (PACKED.replace("zipped", "other"), "a.zip doesn't hold what it should"),
            "gzip": (PACKED.replace("squeezed", "other"), "- squeezed"),
            "binary": (PACKED.replace("255, 1", "254, 1"), "b.gz doesn't hold what it should"),
            "other damage": (PACKED.replace("cut short", "cut"), "damaged.zip doesn't have the"),
            "damaged": (PACKED + "open('a.zip', 'r+b').truncate(9)", "gave BadZipFile"),
            "tar": (PACKED.replace("keep.txt", "old.txt"), "+ old.txt"),
            "no commit": (PACKED.replace("database.commit()", ""), "- t: (1,)"),
        },
    ),
    "tidy": Exercise(
        [[]],
        TIDY,
        {"rewrites": TIDY + "\nopen('keep.txt', 'w').write('kept')"},
        {
            "keeps": (TIDY.replace("os.remove", "print('', end='') and "), "should remove old.txt"),
            "overwrites": (TIDY.replace("'a'", "'w'"), "- eggs"),
            "too much": (TIDY + "\nos.remove('keep.txt')", "removed keep.txt"),
        },
    ),
    "appends": Exercise(
        [[]],
        "open('diary.txt', 'a').write('today')",
        {"exclusive": "open('diary.txt', 'x').write('today')"},
        {"relies on the leftover": ("pass", "should write diary.txt")},
    ),
}
PROVIDED = {"old.txt": "old", "list.txt": "eggs\n", "keep.txt": "kept"}
LEFTOVER = {"diary.txt": "today"}
FILES = {name: f"p{number}.py" for number, name in enumerate(EXERCISES)}


def answers(kind):
    return [(name, answer) for name, one in EXERCISES.items() for answer in getattr(one, kind)]


def submission_of(kind, name, answer):
    """The name of the submission that holds this answer."""
    return f"{kind}{list(getattr(EXERCISES[name], kind)).index(answer)}"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    checks = [
        {
            "name": name,
            "points": 1,
            "program": FILES[name],
            "runs": [{"stdin" if isinstance(run, str) else "args": run} for run in exercise.runs],
            **exercise.keys,
        }
        for name, exercise in EXERCISES.items()
    ]
    spec = {"title": "All", "submit": [*FILES.values()], "provided": [*PROVIDED], "checks": checks}
    reference = {FILES[name]: exercise.reference for name, exercise in EXERCISES.items()}
    course = Course(
        tmp_path_factory.mktemp("course"), json.dumps(spec), reference | PROVIDED | LEFTOVER
    )
    submissions = {}
    for kind in ("right", "wrong"):
        for name, answer in answers(kind):
            source = getattr(EXERCISES[name], kind)[answer]
            files = submissions.setdefault(submission_of(kind, name, answer), dict(LEFTOVER))
            files[FILES[name]] = source if kind == "right" else source[0]
    return course.batch(submissions)


@pytest.mark.parametrize(("name", "answer"), answers("right"))
def test_a_right_answer_passes(graded, name, answer):
    results = graded[submission_of("right", name, answer)]
    assert name not in results.failed, results.output(name)


@pytest.mark.parametrize(("name", "answer"), answers("wrong"))
def test_a_wrong_answer_is_told_why(graded, name, answer):
    results = graded[submission_of("wrong", name, answer)]
    assert name in results.failed
    assert EXERCISES[name].wrong[answer][1] in results.output(name)


def test_types_and_nesting_of_json_count_where_only_words_do(tmp_path):
    spec = """
    title: Export
    submit: [task.py]
    checks: [{name: export, points: 1, program: task.py, runs: [{args: [a]}], match: words}]
    """

    def writing(text):
        return f"open('out.json', 'w').write({text!r})"

    results = Course(tmp_path, spec, writing('{"name": "Ann", "marks": [7, 8]}')).batch(
        {
            "reordered": writing('{"marks":[7.0,8],\n"name":"Ann"}'),
            "quoted": writing('{"name": "Ann", "marks": ["7", "8"]}'),
            "nested": writing('{"marks": [[7], 8], "name": "Ann"}'),
            "python": writing("{'name': 'Ann', 'marks': [7, 8]}"),
        }
    )
    assert [name for name in results if results[name].score] == ["reordered"]
