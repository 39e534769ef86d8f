"""The examples of each page of the manual build as one assignment, and do what the page shows.

A page's folder under tests/data/manual holds what the page leaves out. Each part is optional:

    reference/    files of the model solution
    assignment/   staff's files, and an assignment.yaml that the page's blocks are added to
    wrong/        a wrong answer's files, which replace the reference's

A page without a folder uses `default`. The page's own blocks count as follows:

- A block that begins with a comment such as `# verify.yaml` or `# reference/hw1/stats.py` is added
  to that file, in the reference if its path says so and otherwise in the assignment's folder.
- Any other `yaml` block is a list of checks, or a mapping of settings.
- If there is a wrong answer, each `text` block is a part of the report on it.
"""

import re
import shutil
import textwrap
from pathlib import Path

import pytest
import yaml
from harness import REPOSITORY, Course

pytestmark = pytest.mark.slow

DATA = REPOSITORY / "tests/data/manual"
PAGES = [
    page
    for page in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/how-to/*.md"))]
    if "```yaml" in page.read_text("utf-8")
]


def blocks_of(page):
    """The language, the file that the first line names (or None) and the text of each block."""
    for language, indented in re.findall(r"```(\w*)\n(.*?) *```", page.read_text("utf-8"), re.S):
        text = textwrap.dedent(indented)
        named = re.match(r"# (\S+\.\w+)\n", text)
        yield language, named and Path(named[1]), text


def merged(specs):
    """One spec from several parts. It joins YAML's nodes, so that quotes stay as they were."""
    settings, checks = {}, []
    for node in map(yaml.compose, specs):
        if isinstance(node, yaml.SequenceNode):
            checks += node.value
            continue
        for key, value in node.value:
            if key.value == "checks":
                checks += value.value
            else:
                settings[key.value] = (key, value)
    for check in checks:
        keys = {key.value for key, _ in check.value}
        if "given" in keys and not keys & {"cases", "visibility"}:
            check.value += yaml.compose("cases: 10").value  # for speed; no report on it is shown
    top = yaml.serialize(yaml.MappingNode("tag:yaml.org,2002:map", list(settings.values())))
    return top + "checks:\n" + yaml.serialize(yaml.SequenceNode("tag:yaml.org,2002:seq", checks))


def make_course(folder, page, data):
    reference, assignment = folder / "reference/task", folder / "assignments/task"
    for source, target in [(data / "reference", reference), (data / "assignment", assignment)]:
        target.mkdir(parents=True)
        if source.exists():
            shutil.copytree(source, target, dirs_exist_ok=True)
    spec = assignment / "assignment.yaml"
    specs = ["title: An example", *([spec.read_text("utf-8")] if spec.exists() else [])]
    for language, path, text in blocks_of(page):
        if path and path.name != spec.name:
            target = (reference if path.parts[0] == "reference" else assignment) / path.name
            with target.open("a", encoding="utf-8") as file:
                file.write(text.partition("\n")[2])
        elif language == "yaml":
            specs.append(text)
    spec.write_text(merged(specs), "utf-8")
    return Course.existing(folder)


def unindented(text):
    return "\n".join(line.strip() for line in text.splitlines())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_do_what_the_page_shows(tmp_path, page):
    data = DATA / page.stem if (DATA / page.stem).exists() else DATA / "default"
    course = make_course(tmp_path, page, data)
    reference = tmp_path / "reference/task"

    results = course.grade(reference)
    assert results.tests and not results.failed, results.printed
    assert results.score == pytest.approx(sum(t.get("max_score", 0) for t in results["tests"]))

    if (data / "wrong").exists():
        wrong = shutil.copytree(reference, tmp_path / "wrong")
        shutil.copytree(data / "wrong", wrong, dirs_exist_ok=True)
        report = course.grade(wrong).printed
        shown = [text for language, _, text in blocks_of(page) if language == "text"]
        assert shown, "The page has a wrong answer, but shows no report."
        for text in shown:
            assert unindented(text) in unindented(report), report

    if (tmp_path / "assignments/task/verify.yaml").exists():
        course.run("verify", "--quick")


def test_the_tables_of_strategies_can_be_drawn_from(tmp_path):
    page = REPOSITORY / "docs/how-to/strategies.md"
    course = make_course(tmp_path, page, DATA / page.stem)
    strategies = re.findall(r"\| `([^`]+)` \| `.*\|$", page.read_text("utf-8"), re.M)
    assert len(strategies) > 15
    checks = [
        {"name": text, "points": 1, "cases": 3, "given": {"x": text}, "call": "position([0, x], 0)"}
        for text in strategies
    ]
    spec = {"title": "Strategies", "submit": ["lookup.py"], "checks": checks}
    (tmp_path / "assignments/task/assignment.yaml").write_text(yaml.safe_dump(spec), "utf-8")
    assert course.grade(tmp_path / "reference/task").score == len(strategies)
