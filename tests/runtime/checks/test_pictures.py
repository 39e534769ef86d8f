"""Programs, cells, turtles and images are judged by what they show, through the real command."""

import base64
import re
from xml.etree import ElementTree

import pytest
from harness import Course
from PIL import Image

from grader.runtime.compare.pictures.pixels import file_difference
from grader.runtime.compare.tolerance import Tolerance
from grader.worker.run.formats import described

TURTLE_SPEC = """
    title: T
    submit: [task.py]
    checks:
      - {name: program, points: 1, program: task.py, runs: [{stdin: "40\\n"}]}
      - {name: call, points: 1, cases: 3, given: {size: 'integers(20, 90)'}, call: badge(size)}
"""
TURTLE = """
import turtle
pen = turtle.Turtle()
def badge(size):
    {}
if __name__ == "__main__":
    badge(int(input()))
    turtle.done()
"""


@pytest.mark.slow
def test_turtles(tmp_path):
    reference = "pen.circle(size); pen.forward(size); pen.dot(); pen.write('Hi')"
    answers = {
        "right": "turtle.tracer(0); t = turtle.Turtle(); t.color('red'); t.goto(size / 3, 0);"
        " t.goto(size, 0); t.dot(9); t.write('Hi'); t.up(); t.goto(size, size); t.down();"
        " t.left(90); t.circle(size); t.forward(50); t.undo()",
        "short": reference.replace("forward(size)", "forward(size - 2)"),
        "dotless": reference.replace("pen.dot()", "pass"),
        "nothing": "pen.up(); pen.forward(size)",
    }
    course = Course(tmp_path, TURTLE_SPEC, TURTLE.format(reference))
    results = course.batch({name: TURTLE.format(body) for name, body in answers.items()})
    assert [results[name].score for name in answers] == [2, 0, 0, 0]
    assert "The point at (40, 0) is missing." in results["dotless"].output("program")
    assert "Nothing is drawn." in results["nothing"].output("program")
    sketches = re.findall(r'svg\+xml;base64,([^"]+)"', results["short"].output("call"))
    captions = [ElementTree.fromstring(base64.b64decode(each))[1].text for each in sketches]
    assert captions == ["Expected", "Yours"]


@pytest.mark.slow
def test_charts_of_a_program(tmp_path):
    spec = """
        title: T
        packages: [matplotlib]
        submit: [task.py]
        checks:
          - {name: same, points: 1, program: task.py}
          - {name: holds, points: 1, program: task.py, holds: 'figure.series[0].y == [0.3, 1]'}
    """
    start = "import matplotlib.pyplot as plt\n"
    reference = start + "plt.plot([0.3, 1]); plt.savefig('a.png'); plt.figure(); plt.bar('a', 2)"
    right = (
        "plt.switch_backend('TkAgg'); plt.plot([0.1 + 0.2, 1], 'r'); plt.savefig('a.png', dpi=20)\n"
        "plt.show(); plt.bar('a', 2); plt.show()"
    )
    wrong = "plt.plot([0.4, 1]); plt.bar('a', 2); plt.savefig('a.png')"
    results = Course(tmp_path, spec, reference).batch({"r": start + right, "w": start + wrong})
    assert (results["r"].score, results["w"].score) == (2, 0)


@pytest.mark.slow
def test_named_bars_in_any_order(tmp_path):
    spec = """
        title: T
        packages: [matplotlib]
        submit: [task.py]
        checks:
          - {name: ordered, points: 1, call: draw()}
          - {name: any, points: 2, call: draw(), ignore: [row_order]}
    """
    source = "import matplotlib.pyplot as plt\ndef draw():\n    for bar in {}: plt.bar(*bar)"
    course = Course(tmp_path, spec, source.format([("a", 1), ("b", 2), ("c", 3)]))
    answers = {"moved": [("b", 2), ("a", 1), ("c", 3)], "wrong": [("b", 1), ("a", 2), ("c", 3)]}
    results = course.batch({name: source.format(bars) for name, bars in answers.items()})
    assert [results[name].score for name in answers] == [2, 0]
    assert "is 2 high, and should be 1 high." in results["wrong"].output("any")
    assert "svg+xml" in results["wrong"].output("any")


GROUPED_BARS = """
import matplotlib.pyplot as plt
def draw(years, wins, losses):
    {}
    plt.legend(handles=plt.gca().patches[:: {}][:2], labels={})
"""


@pytest.mark.slow
def test_grouped_bars_may_be_drawn_one_group_at_a_time(tmp_path):
    spec = """
        title: T
        packages: [matplotlib]
        submit: [task.py]
        checks:
          - {name: chart, points: 1, call: 'draw([2021, 2022, 2023], [5, 7, 6], [2, 1, 4])'}
    """

    def by_group(places="year - 0.15, year + 0.15", heights="won, lost", names=("Won", "Lost")):
        loop = "for year, won, lost in zip(years, wins, losses)"
        call = f"plt.bar([{places}], [{heights}], 0.3, color=['g', 'r'])"
        return GROUPED_BARS.format(f"{loop}: {call}", 1, names)

    by_series = (
        "plt.bar([n - 0.2 for n in years], wins, 0.4)"
        "; plt.bar([n + 0.2 for n in years], losses, 0.4)"
    )
    course = Course(tmp_path, spec, GROUPED_BARS.format(by_series, 3, ["Won", "Lost"]))
    right = {"centred": by_group(), "from_the_tick": by_group("year, year + 0.3")}
    wrong = {
        "swapped": by_group(heights="lost, won"),
        "taller": by_group(heights="won + 1, lost"),
        "misnamed": by_group(names=("Lost", "Won")),
        "a_year_late": by_group("year + 0.85, year + 1.15"),
    }
    results = course.batch(right | wrong)
    assert {name for name in right | wrong if results[name].score} == set(right)
    assert "is 6 high, and should be 5 high." in results["taller"].output("chart")


@pytest.mark.slow
def test_texts_that_pandas_adds_by_itself_are_not_required(tmp_path):
    spec = """
        title: T
        packages: [matplotlib, pandas]
        submit: [task.py]
        checks: [{name: chart, points: 1, call: draw()}]
    """
    start = "import pandas, matplotlib.pyplot as plt\ndef draw():\n    "
    table = "pandas.DataFrame({'soil': ['clay', 'sand'], 'rate': [2, 5]})"
    bars = "plt.bar(['clay', 'sand'], [2, 5])"
    answers = {
        "right": f"{bars}; plt.ylabel('Share'); plt.title('Seeds')",
        "untitled": f"{bars}; plt.ylabel('Share')",
        "unlabelled": f"{bars}; plt.title('Seeds')",
    }
    reference = f"{start}{table}.plot.bar('soil', 'rate', ylabel='Share'); plt.title('Seeds')"
    results = Course(tmp_path, spec, reference).batch({n: start + a for n, a in answers.items()})
    assert [results[name].score for name in answers] == [1, 0, 0]


@pytest.mark.slow
def test_labels_of_boxes_count_only_where_the_reference_has_them(tmp_path):
    spec = """
        title: T
        packages: [matplotlib, seaborn]
        limits: {import_seconds: 60}
        submit: [task.py]
        checks:
          - {name: unlabelled, points: 1, call: draw(0)}
          - {name: labelled, points: 2, call: draw(1)}
          - {name: from zero, points: 4, call: draw(2)}
    """
    source = "import matplotlib.pyplot as plt, seaborn as sns\n"
    source += "a, b = [1, 2, 3, 4, 90], [3, 5, 6, 7]\ndef draw(n): eval({!r}[n])"
    plain, by_seaborn = "plt.boxplot([a, b])", "sns.boxplot([a, b])"
    labelled = "plt.boxplot([a, b], tick_labels=[{}])".format
    answers = {
        "names": ("sns.boxplot({'p': a, 'q': b})", 5),
        "categories": ("sns.boxplot({4: a, 8: b})", 1),
        "seaborn": (by_seaborn, 5),
        "zero": (labelled("0, 1"), 5),
        "one": (labelled("1, 2"), 3),
    }
    course = Course(tmp_path, spec, source.format([plain, labelled("1, 2"), by_seaborn]))
    results = course.batch({name: source.format([way] * 3) for name, (way, _) in answers.items()})
    assert [results[name].score for name in answers] == [score for _, score in answers.values()]


@pytest.mark.slow
@pytest.mark.parametrize("check", ["call: draw()", "program: task.py"])
def test_a_reference_that_cannot_be_read_is_refused(tmp_path, check):
    spec = f"""
        title: T
        packages: [matplotlib]
        submit: [task.py]
        checks: [{{name: map, points: 1, {check}}}]
    """
    reference = "import matplotlib.pyplot as plt\ndef draw(): plt.contour([[1, 2], [3, 5]])\ndraw()"
    assert "marked_by_staff" in Course(tmp_path, spec, reference).refusal()


@pytest.mark.slow
def test_images(tmp_path):
    spec = """
        title: T
        packages: [pillow]
        submit: [task.py]
        checks:
          - {name: result, points: 1, call: grey(5)}
          - {name: near, points: 1, call: grey(5), tolerance: {absolute: 2}}
          - {name: holds, points: 1, call: grey(5), holds: '99 in result.tobytes()'}
          - {name: file, points: 1, call: 'grey(300).save("a.png")'}
          - {name: near file, points: 1, call: 'grey(5).save("a.png")', tolerance: {absolute: 2}}
    """
    source = "from PIL import Image\ndef grey(n): return Image.new('L', (n, n), {}).convert({!r})"
    answers = {"right": (99, "RGB"), "near": (98, "L"), "far": (90, "L")}
    course = Course(tmp_path, spec, source.format(99, "L"))
    results = course.batch({name: source.format(*values) for name, values in answers.items()})
    assert [results[name].score for name in answers] == [5, 2, 0]
    assert "The pixel at (0, 0) is (90, 90, 90, 255)" in results["far"].output("result")


def test_a_jpeg_may_be_compressed_otherwise_but_not_lack_a_part(tmp_path):
    def written(quality, box):
        image = Image.radial_gradient("L").convert("RGB")
        image.paste("red", box)
        image.save(path := tmp_path / "a.jpg", quality=quality)
        return described(str(path), path.read_bytes())

    expected = written(75, (20, 20, 60, 60))
    assert not file_difference(expected, written(40, (20, 20, 60, 60)), Tolerance())
    assert file_difference(expected, written(75, (20, 30, 60, 70)), Tolerance())
