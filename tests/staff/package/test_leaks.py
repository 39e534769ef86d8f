"""Students get no answer, and all that they need in order to write one."""

import io
import zipfile

import pytest
from harness import Course, grader, write
from notebook_files import code, notebook, prose

from grader.staff.build.starter.near_marks import near_mark

SPEC = """
    title: Task
    submit: [task.py, answers.md]
    provided: [data/]
    requires: ["area(width, height)"]
    starter: own
    checks:
      - {name: Shown, points: 1, visibility: visible, call: "area(2, 3)"}
      - {name: Unseen, points: 1, visibility: hidden, examples: ">>> area(31, 2)\\n62"}
"""
AREA = "def area(width, height):\n    return width * height\n"
STUB = "def area(width, height):\n    return 0\n"
ESSAY = "Both sides grow, so the area grows with the square of the scale.\n"


def zipped(name, text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return buffer.getvalue()


def own_starter(folder, files):
    course = Course(folder, SPEC, {"task.py": AREA, "answers.md": ESSAY, "data/a.txt": "1"})
    write(folder, {"starter/task/task.py": STUB} | files)
    return course


def refusal(course):
    message = course.run("kit", "task", "-o", "kit", status=2).stderr
    assert not (course.folder / "kit").exists()
    return message


@pytest.mark.parametrize(
    ("path", "content", "says"),
    [
        ("starter/task/task.py", f"{STUB}# def area(w, h):\n#   return (width*height)", "line 4"),
        ("starter/task/answers.md", ESSAY, "the model answer in answers.md"),
        ("reference/task/data/old.zip", zipped("t.py", AREA), "data/old.zip/t.py, line 2"),
        ("assignments/task/README.md", "Try:\n>>> area(31, 2)\n62\n", 'hidden test "Unseen"'),
        ("starter/task/task.py", f"{STUB}older = 2 * 3  # SOLUTION", "task.py, line 3"),
    ],
    ids=["comment", "essay", "zip", "handout", "marked"],
)
def test_an_answer_is_found_wherever_it_is(tmp_path, path, content, says):
    assert says in refusal(own_starter(tmp_path, {path: content}))


@pytest.mark.slow
def test_all_three_commands_refuse_until_staff_mark_the_body_to_be_kept(tmp_path):
    course = own_starter(tmp_path, {"starter/task/task.py": AREA})
    says = "task.py, line 2: Students would get the body of `area`."
    assert says in refusal(course)
    assert says in course.run("starter", status=2).stderr
    assert says in course.run("verify", "--quick", status=1).stdout
    write(tmp_path, {"reference/task/task.py": f"# starter: keep\n{AREA}"})
    course.run("kit", "task", "-o", "kit")


@pytest.mark.slow
def test_a_copy_of_a_hidden_pytest_test_is_found(tmp_path):
    spec = "{title: T, submit: [task.py], starter: own, checks: [{name: P, pytest: test_it.py}]}"
    tests = "from task import area\ndef test_wide():\n    assert area(9, 1) == 9\n"
    course = Course(tmp_path, spec.replace("P,", "P, points: 1,"), AREA, {"test_it.py": tests})
    write(tmp_path / "starter/task", {"task.py": STUB, "try_it.py": tests})
    assert "the hidden test `test_wide`" in refusal(course)


NOTEBOOK_SPEC = """
    title: Task
    submit: [hw.ipynb]
    requires: ["area(width, height)"]
    checks: [{name: Shown, points: 1, call: "area(2, 3)"}]
"""
SOLVED = code(AREA, tags=["solution"])


@pytest.mark.parametrize(
    ("cells", "says"),
    [
        ([SOLVED, "side = 1\nstep = 2  # SOLUTION (1 pt)"], "cell 2, line 2: `step = 2"),
        ([SOLVED, "x = 1\n# BEGIN HIDDEN TESTS\nassert x"], "cell 2, line 2: `BEGIN HIDDEN"),
        ([SOLVED, code("step = 2", tags=["Solution"])], "The tag `Solution`"),
        ([AREA, prose(ESSAY), "step = 2"], "these cells whole: 2, 3."),
        ([f"side = 2  # SOLUTION\n{AREA}"], "the body of `area`"),
        (
            [SOLVED, "side = 2", "twice = 2 * side", code("big = twice", tags=["solution"])],
            "cell 3: This cell works out `twice`",
        ),
    ],
    ids=["remark", "unpaired", "tag", "unmarked", "marked_in_part", "first_step"],
)
def test_a_notebook_in_doubt_is_not_shipped(tmp_path, cells, says):
    assert says in refusal(Course(tmp_path, NOTEBOOK_SPEC, {"hw.ipynb": notebook(*cells)}))


@pytest.mark.parametrize(
    ("line", "is_near"),
    [
        ("### SOLUTION", True),
        ("x = 1  # solution", True),
        ("x = 1  # SOLUTOIN", True),
        ("# BEGIN HIDDEN TEST", True),
        ("# START_SOLUTION", True),
        ("# end of the solution", True),
        ("dpi = 300  # resolution", False),
        ("solution = 3", False),
        ("# find solution", False),
        ("# hidden layers", False),
    ],
)
def test_which_comments_are_nearly_marks(line, is_near):
    assert bool(near_mark(line, is_code=True)) == is_near


@pytest.mark.slow
def test_a_question_that_staff_mark_needs_a_marked_answer(tmp_path):
    spec = NOTEBOOK_SPEC + "    marked_by_staff: [{name: Why, points: 1}]"
    course = Course(tmp_path, spec, {"hw.ipynb": notebook(SOLVED, prose("Why?"), prose(ESSAY))})
    assert 'which text cell answers "Why"' in refusal(course)


@pytest.mark.slow
def test_one_marked_answer_does_not_settle_two_questions(tmp_path):
    spec = NOTEBOOK_SPEC + "    marked_by_staff: [{name: Why, points: 1}, {name: How, points: 1}]"
    cells = [SOLVED, prose("Because.") | {"metadata": {"tags": ["solution"]}}, prose(ESSAY)]
    course = Course(tmp_path, spec, {"hw.ipynb": notebook(*cells)})
    assert 'which text cell answers "How"' in refusal(course)


def test_the_empty_start_of_an_answer_is_no_secret(tmp_path):
    spec = """
        title: Loop
        submit: [hw.ipynb]
        requires: [odd]
        checks: [{name: Odd, points: 1, call: odd}]
    """
    loop = code("odd = []\nfor n in range(1, 9, 2):\n    odd.append(n)", tags=["solution"])
    Course(tmp_path, spec, {"hw.ipynb": notebook(loop)}).run("kit", "task", "-o", "kit")
    assert "append" not in (tmp_path / "kit/hw.ipynb").read_text()


@pytest.mark.slow
def test_the_saved_output_of_an_answer_is_found(tmp_path):
    shown = {"outputs": [{"output_type": "stream", "name": "stdout", "text": "6"}]}
    reference = {"hw.ipynb": notebook(SOLVED | shown)}
    course = Course(tmp_path, NOTEBOOK_SPEC + "    starter: own", reference)
    write(tmp_path / "starter/task", {"hw.ipynb": notebook(code(STUB) | shown)})
    assert "hw.ipynb, cell 1: Students would get the saved output" in refusal(course)


def test_the_starter_with_its_gaps_filled_gets_full_marks(tmp_path):
    spec = """
        title: Task
        submit: [task.py, answers.md, notes.txt]
        requires: [Bag(items), "apply(f, x)"]
        checks:
          - {name: Size, points: 1, call: "len(Bag([1, 2])) + Bag([5]).first()"}
          - {name: Example, points: 1, examples: ">>> apply(twice, 3)\\n6"}
    """
    head = 'from operator import neg\ndef apply(f, x):\n    """>>> apply(neg, 1)\n    -1\n    """\n'
    bodies = ["return f(x)", "return 2 * x", "self.all = items", "return len(self.all)"]
    bodies.append("return self.all[0]")
    layout = "    {}\ndef twice(x): {}\nclass Bag:\n    def __init__(self, items): {}\n"
    layout += "    def __len__(self): {}\n    def first(self): {}\n    def _unused(self): pass\n"
    answers = f"Why?\n<!-- BEGIN SOLUTION -->\n{ESSAY}<!-- END SOLUTION -->\n"
    reference = {
        "task.py": head + layout.format(*bodies),
        "answers.md": answers,
        "notes.txt": ESSAY,
    }
    course = Course(tmp_path, spec, reference)
    course.run("starter")
    folder = tmp_path / "starter/task"
    assert (folder / "answers.md").read_text() == "Why?\n*Write your answer here.*\n"
    assert (folder / "notes.txt").read_text() == "*Write your answer here.*\n"
    text = (folder / "task.py").read_text()
    assert "from operator import neg" in text
    assert "_unused" not in text
    write(folder, {"task.py": text.replace("raise NotImplementedError", "{}").format(*bodies)})
    assert course.grade(folder).score == 2


@pytest.mark.slow
def test_commands_run_again_after_a_write_has_failed(tmp_path):
    resource = pytest.importorskip("resource")

    def with_little_room(*arguments):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

        before = sorted(tmp_path.rglob("*"))
        assert grader(*arguments, cwd=tmp_path, status=None, preexec_fn=limit).returncode
        assert sorted(tmp_path.rglob("*")) == before
        grader(*arguments, cwd=tmp_path)

    with_little_room("new", "task")
    with_little_room("kit", "task", "-o", "kit")
    write(
        tmp_path,
        {
            "reference/task/task.py": f'"""{"Long. " * 99}"""\n'.encode()
            + (tmp_path / "reference/task/task.py").read_bytes()
        },
    )
    grader("grade", "task", "reference/task", cwd=tmp_path)
    with_little_room("starter")
