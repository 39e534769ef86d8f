"""Assignments that ask for packages, several files and optional ones."""

import pytest
from harness import Course

SPEC = """
    title: T
    submit: [shop, one.py, part-1.txt, part-2.txt]
    optional: [extra.py]
    checks:
      - {name: package, points: 1, call: price()}
      - {name: module, points: 2, call: one()}
      - {name: optional, points: 4, call: extra()}
"""
PACKAGE = {"__init__.py": "from .core import price", "core.py": "def price(): return 3"}
REST = {"one.py": "one = int", "extra.py": "extra = str", "part-1.txt": "1", "part-2.txt": "2"}


def under(folder, files=PACKAGE):
    return {f"{folder}/{name}": content for name, content in files.items()}


def without(name):
    return {path: content for path, content in WHOLE.items() if not path.startswith(name)}


WHOLE = under("shop") | REST
FORMS = {
    "wrapped": (under("hw", WHOLE), 7, ""),
    "copied": (under("Shop (1)") | REST, 7, ""),
    "beside_a_copy": (WHOLE | {"shop copy/__init__.py": ""}, 7, ""),
    "split_otherwise": (REST | {"shop/__init__.py": "def price(): return 3"}, 7, ""),
    "two_packages": (under("a/shop") | under("b/shop") | REST, 6, "More than one folder"),
    "no_package": (REST, 6, "The folder shop is missing."),
    "no_module": (without("one.py"), 5, "one.py is missing."),
    "no_optional": (without("extra.py"), 3, ""),
    "optional_is_a_pdf": (WHOLE | {"extra.py": "%PDF"}, 3, "extra.py is a PDF"),
    "numbered_names": (without("part-1"), 7, "part-1.txt is missing."),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("several"), SPEC, WHOLE)
    return course.batch({name: files for name, (files, _, _) in FORMS.items()})


@pytest.mark.parametrize("name", FORMS)
def test_a_missing_file_fails_only_the_checks_that_need_it(results, name):
    _, score, note = FORMS[name]
    assert results[name].score == score
    assert results[name]["output"].startswith(note or "More checks")
