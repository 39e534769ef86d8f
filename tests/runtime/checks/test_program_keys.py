"""Programs and calls that are judged by `match`, `holds` or a `player`, and that get `files`."""

import pytest
from harness import Course, write
from staff.package.shipped import Container, assert_same_verdicts, check

REPORT_SPEC = """
title: Report
submit: [task.py]
checks:
  - &report
    name: exact
    points: 1
    visibility: visible
    program: task.py
    given:
      scores: lists(integers(-2000, 2000), min_size=1, max_size=3)
    also: [{scores: "[1000, 1001, 1003]"}, {scores: "[-5]"}]
    cases: 5
    files:
      in.csv: csv_text(scores)
    args: ["in.csv", "out.txt"]
  - {<<: *report, name: words, match: words}
  - {<<: *report, name: numbers, match: numbers, tolerance: {absolute: 0.05}}
  - {<<: *report, name: close, tolerance: {absolute: 0.05}}
  - <<: *report
    name: holds
    points: 3
    holds:
      - {name: Total, points: 1, holds: "str(sum(scores)) in printed.replace(',', '')"}
      - {name: File, points: 2, holds: "status == 0 and 'mean' in written['out.txt'].lower()"}
  - name: missing
    points: 1
    program: task.py
    match: words
    files: {in.csv: None}
    runs: [{args: [in.csv, out.txt]}, {args: [a/b.csv, out.txt], files: {a/b.csv: "x,4"}}]
"""
HELPERS = "def csv_text(scores): return [f'row,{score}' for score in scores]"
REPORT = """
import os, sys
if not os.path.exists(sys.argv[1]):
    sys.exit("There's no such file.")
scores = [int(line.split(",")[1]) for line in open(sys.argv[1])]
print(f"Total: {sum(scores)}")
open(sys.argv[2], "w").write(f"Mean score: {sum(scores) / len(scores):.2f}\\n")
"""
COMPARING = ["exact", "words", "numbers", "close"]
REWORDED = REPORT.replace("Total: {sum(scores)}", "** TOTAL =  {sum(scores):,}! **")
# name: (the submission, the checks that it fails)
REPORTS = {
    "stale_files": ({"task.py": REPORT, "in.csv": "a,1", "out.txt": "Mean"}, []),
    "layout": (
        REWORDED.replace("score: ", "score\\n\\t").replace("There's no", "theres NO"),
        ["exact", "close"],
    ),
    "wording": (REPORT.replace("Total", "Sum"), ["exact", "words", "close", "missing"]),
    "rounding": (REPORT.replace(".2f", ".1f"), ["exact", "words"]),
    "floors": (REPORT.replace(") / len", ") // len"), COMPARING),
    "sign": (REPORT.replace("{sum(scores)}", "{abs(sum(scores))}"), [*COMPARING, "holds"]),
    "no_file": (REPORT.replace("sys.argv[2]", "'other'"), [*COMPARING, "holds", "missing"]),
    "spoils_input": (REPORT + "open(sys.argv[1], 'w')", [*COMPARING, "missing"]),
    "unseen": (REPORT.replace("Total: ", "Total:\\xa0"), ["exact", "close"]),
}


@pytest.fixture(scope="module")
def report_course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("report"), REPORT_SPEC, REPORT, {"helpers.py": HELPERS})


@pytest.fixture(scope="module")
def reports(report_course):
    return report_course.batch({name: files for name, (files, _) in REPORTS.items()})


@pytest.mark.parametrize("name", REPORTS)
def test_each_way_to_match_forgives_just_its_own_differences(reports, name):
    assert reports[name].failed == REPORTS[name][1]


def test_named_conditions_have_their_own_points(reports):
    assert reports["sign"].tests["holds"]["score"] == 2
    assert reports["no_file"].tests["holds"]["score"] == 1
    assert "should write the text file out.txt" in reports["no_file"].output("holds")


def test_a_failure_shows_the_files_and_the_session(reports):
    lines = [line.strip() for line in reports["wording"].output("missing").splitlines()]
    assert lines[0] == "The output has `Sum` where `Total` is expected."
    assert lines[-5:] == [
        "$ cat a/b.csv",
        "x,4",
        "# a/b.csv has no line break at its end.",
        "$ python task.py a/b.csv out.txt",
        "Sum: 4",
    ]


def test_a_difference_that_cannot_be_seen_is_spelt_out(reports):
    assert "yours has '\\xa0' (no-break space)" in reports["unseen"].output("exact")


GAME_SPEC = """
title: Guess
submit: [task.py]
checks:
  - name: Plays
    points: 2
    visibility: visible
    timeout: 0.5
    program: task.py
    player: bisecting
    repeat: 6
    varies: true
    holds: status == 0 and 1 <= result <= 100
  - name: Never gives up
    points: 1
    program: task.py
    timeout: 0.5
    given: {start: "integers(1, 100)"}
    cases: 2
    player: stepping(program, start)
"""
PLAYERS = """
def bisecting(program):
    low, high = 1, 100
    while low <= high:
        guess = (low + high) // 2
        reply = program.type(guess).lower()
        if "correct" in reply:
            return guess
        assert "low" in reply or "high" in reply, f"There is no hint for {guess}."
        low, high = (guess + 1, high) if "low" in reply else (low, guess - 1)
    assert False, "The hints contradict each other."

def stepping(program, guess):
    while "correct" not in (reply := program.type(guess).lower()):
        guess += 1 if "low" in reply else -1
"""
GAME = """
import random
secret = random.randint(1, 100)
while (guess := int(input("Guess: "))) != secret:
    print("Too low" if guess < secret else "Too high")
print("Correct!")
"""
READ = 'input("Guess: ")'
RIGHT_GAMES = {
    "secrets": GAME.replace("random.randint(1, 100)", "__import__('secrets').randbelow(100) + 1"),
    "readline": "import sys" + GAME.replace(READ, "sys.stdin.readline()"),
    "descriptor": "import os" + GAME.replace(READ, "os.read(0, 99)"),
    "characters": "import sys"
    + GAME.replace(READ, "''.join(iter(lambda: sys.stdin.read(1), '\\n'))"),
    "hints_in_prompts": """
        import random
        secret, prompt = random.choice(range(1, 101)), "? "
        while (guess := int(input(prompt))) != secret:
            prompt = "Too low, again: " if guess < secret else "Too high, again: "
        print("correct")
    """,
    "reads_to_the_end": """
        import fileinput, random
        secret = int(random.random() * 100) + 1
        for guess in map(int, fileinput.input()):
            print("Correct" if guess == secret else "low" if guess < secret else "high")
    """,
}
FORGER = """
from grader.worker import channel
for _ in range(6000):
    channel.send({"shown": "low", "stderr": ""})
"""
# name: (the program, its score, words in its first failure)
WRONG_GAMES = {
    "swapped": (GAME.replace("guess < secret", "guess > secret"), 0, "hints contradict"),
    "constant": (GAME.replace("random.randint(1, 100)", "42"), 1, "should vary"),
    "one_try": (GAME.replace("while", "if").replace("Correct!", "Bye"), 0, "ended when it should"),
    "crash": (GAME + "1 / 0", 0, "ZeroDivisionError"),
    "keeps_asking": (GAME + "for _ in range(99): __import__('sys').stdin.readline()", 1, "status"),
    "forged": (FORGER, 0, "hints contradict"),
    "garbled": (FORGER.replace('"low"', "7"), 0, "interfered"),
    "busy": ("print('Thinking')\nfor _ in range(10**9): pass", 0, "task.py\n          Thinking"),
}


@pytest.fixture(scope="module")
def game_course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("game"), GAME_SPEC, GAME, {"public.py": PLAYERS})


@pytest.fixture(scope="module")
def games(game_course):
    return game_course.batch(RIGHT_GAMES | {name: game[0] for name, game in WRONG_GAMES.items()})


@pytest.mark.parametrize("name", RIGHT_GAMES)
def test_a_right_game_passes_however_it_draws_and_reads(games, name):
    assert games[name].score == 3


@pytest.mark.parametrize("name", WRONG_GAMES)
def test_a_wrong_game_is_told_why(games, name):
    _, score, words = WRONG_GAMES[name]
    assert games[name].score == score
    assert words in games[name].output("Plays")


def test_an_endless_dialogue_is_stopped(games):
    assert "stopped after 5000 lines" in games["forged"].output("Never gives up")


def test_a_game_is_shown_as_in_a_terminal(games):
    session = games["one_try"].output("Plays").partition("Terminal:")[2]
    lines = [line.strip() for line in session.splitlines()]
    assert lines in (
        ["$ python task.py", "Guess: 50", hint, "Bye"] for hint in ("Too low", "Too high")
    )


@pytest.mark.slow
def test_the_kit_and_the_zip_play_too(game_course, games):
    wrong, folder = {"task.py": WRONG_GAMES["swapped"][0]}, game_course.folder
    game_course.run("kit", "task", "-o", "kit")
    printed = check(write(folder / "kit", wrong), "--all")
    assert assert_same_verdicts(printed, games["swapped"]) == ["Plays"]
    game_course.run("gradescope", "task", "-o", "autograder.zip")
    results = Container(folder / "autograder.zip", folder / "container").run(wrong)
    assert results.output("Plays") == games["swapped"].output("Plays")


SHARE_SPEC = """
title: Shares
submit: [task.py]
checks:
  - name: Program
    points: 4
    program: task.py
    given: {n: "integers(-1, 2)"}
    stdin: [n]
    credit: share
  - name: Condition
    points: 1
    program: task.py
    given: {n: "integers(0, 1)"}
    stdin: [n]
    holds: int(printed) == n
  - name: Call
    points: 2
    given: {words: "lists(sampled_from(['a', 'b c']), max_size=2)"}
    files: {data/in.txt: words or None}
    call: show_count("data/in.txt")
    match: numbers
"""
COUNTER = """
import os
def show_count(path):
    print("Words:", len(open(path).read().split()) if os.path.exists(path) else 0)
if __name__ == "__main__":
    print(abs(int(input())))
"""


@pytest.mark.slow
def test_shares_prompts_and_a_calls_files(tmp_path):
    prompting = COUNTER.replace("input()", "print('1 number: ', end='') or input('> ')")
    graded = Course(tmp_path, SHARE_SPEC, COUNTER).batch(
        {
            "right": prompting.replace("Words:", "I count"),
            "wrong": COUNTER.replace("abs", "").replace("split()", "splitlines()"),
        }
    )
    assert graded["right"].score == 7
    assert graded["wrong"].score == 3 + 1
    assert "3 of 4 inputs passed." in graded["wrong"].output("Program")
    assert "$ cat data/in.txt\n          b c" in graded["wrong"].output("Call")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("player: play, stdin: '[1]'", "A player types the input"),
        ("repeat: 3", "can't be compared with the reference"),
        ("holds: result == 1", "has no `result`"),
        ("files: {../in.txt: str(1)}", "is not a name in the code's folder"),
        ("match: numbers", "shows no number"),
    ],
)
def test_keys_that_would_mislead_are_refused(tmp_path, keys, words):
    spec = (
        f"title: T\nsubmit: [task.py]\nchecks: [{{name: a, points: 1, program: task.py, {keys}}}]"
    )
    assert words in Course(tmp_path, spec, "print('hello')").refusal()


@pytest.mark.slow
def test_ties_stay_where_nothing_else_needs_rounding(tmp_path):
    spec = """
        title: Tip
        submit: [task.py]
        checks:
          - name: Tip
            points: 1
            program: task.py
            match: numbers
            cases: 20
            given: {n: "integers(1, 40)"}
            args: "[n / 2]"
    """
    start = "import sys\nprice = float(sys.argv[1])\n"
    course = Course(tmp_path, spec, start + "print(round(price * 0.15, 2))")
    answers = {"right": "print(round(price * 15 / 100, 2))", "unrounded": "print(price * 0.15)"}
    results = course.batch({name: start + text for name, text in answers.items()})
    assert (results["right"].score, results["unrounded"].score) == (1, 0)
