"""Data files that Canvas has renamed, since they were handed in again."""

import pytest
from harness import Course, Results, write

SPEC = """
    title: T
    submit: [task.py]
    checks:
      - {name: reads, points: 1, call: read()}
"""
NAMED = "def read(): return open('data.txt').read()"
BUILT = "def read(): return ''.join(open(f'part-{n}.txt').read() for n in (1, 2))"
LISTED = "from glob import glob\ndef read(): return ''.join(open(p).read() for p in glob('*.txt'))"
UUID = "0f8fad5b-d9cb-469f-a165-70867728950e"
FORMS = {
    "same_mark": {"task-1.py": NAMED, "data-1.txt": "ab"},
    "other_mark": {"task-2.py": NAMED, f"data-{UUID}.txt": "ab"},
    "only_the_data": {"task.py": NAMED, "data-1.txt": "ab"},
    "capitals": {"task-1.py": NAMED.replace("data", "My Data"), "My Data-1.txt": "ab"},
    "numbered_again": {"task-1.py": BUILT, "part-1-1.txt": "a", "part-2-1.txt": "b"},
    "numbered_once": {"task-1.py": BUILT, "part-1.txt": "a", "part-2.txt": "b"},
    "own_name_wins": {"task-1.py": NAMED, "data.txt": "ab", "data-1.txt": "old"},
    "listed": {"task-1.py": LISTED, "data-1.txt": "ab"},
    "listed_and_named": {"task-1.py": f"{LISTED}\nopen('data.txt').close()", "data-1.txt": "ab"},
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("renamed"), SPEC, "def read(): return 'ab'")
    for user, files in enumerate(FORMS.values(), 501):
        for number, (name, content) in enumerate(files.items()):
            write(course.folder / "class", {f"s{user}_{user}_{user}{number}_{name}": content})
    course.run("batch", "task", "class", "-o", "out")
    folder = course.folder / "out/results"
    return {name: Results(folder / f"{user}.json") for user, name in enumerate(FORMS, 501)}


@pytest.mark.parametrize("name", FORMS)
def test_code_finds_its_data(results, name):
    assert results[name].score == 1


def test_report_says_which_file_got_its_name_back(results):
    assert "data-1.txt is available to your code as data.txt." in results["same_mark"]["output"]
    assert "available" not in results["numbered_once"]["output"]
