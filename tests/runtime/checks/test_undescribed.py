"""An error in describing a result refuses the reference, and is never a student's pass."""

import pytest
from harness import Course

SPEC = "{title: T, submit: [task.py], packages: [%s], checks: [{name: a, points: 1, %s}]}"
PLOT = "import matplotlib.pyplot as plt\ndef draw():\n    plt.plot([1, 2])\n    %s\n"
BREAKS_THE_AXES = "plt.gca().get_xlabel = lambda: int('unreadable')"
ITEM = """
class Item:
    @property
    def size(self): return int('unreadable')
def make(n): return Item()
def fill(items): items.append(Item())
class Box:
    def get(self): return Item()
"""
FIELDS = "fields: {Item: [size]}, "


@pytest.mark.slow
def test_a_plot_is_judged_under_a_matplotlib_without_get_suptitle(tmp_path):
    older = "from matplotlib.figure import FigureBase\n"
    older += "if hasattr(FigureBase, 'get_suptitle'): del FigureBase.get_suptitle\n"
    right = older + PLOT % "plt.suptitle('Growth')"
    course = Course(tmp_path, SPEC % ("matplotlib", "call: draw()"), right)
    submissions = {
        "right": right,
        "empty": older + "def draw(): pass",
        "other_title": right.replace("Growth", "Decay"),
        "unreadable": right + f"    {BREAKS_THE_AXES}\n",
    }
    graded = course.batch(submissions)
    assert [results.score for results in graded.values()] == [1, 0, 0, 0]
    assert "could not be described" in graded["unreadable"].output("a")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("last_line", "why"),
    [
        (BREAKS_THE_AXES, "could not be described: ValueError"),
        (f"{BREAKS_THE_AXES}\n    try: plt.clf()\n    except Exception: pass", "be described"),
        ("plt.plot(range(600_000))", "has more than"),
    ],
    ids=["shown", "cleared", "too large"],
)
def test_a_reference_whose_figure_cannot_be_described_is_refused(tmp_path, last_line, why):
    assert (
        why in Course(tmp_path, SPEC % ("matplotlib", "call: draw()"), PLOT % last_line).refusal()
    )


@pytest.mark.parametrize(
    "keys",
    [
        "call: make(1), raises: ValueError",
        "call: fill(items), given: {items: 'just([])'}",
        "object: Box(), steps: [it.get()], cases: 2",
    ],
)
def test_a_reference_whose_object_cannot_be_described_is_refused(tmp_path, keys):
    assert "could not be described" in Course(tmp_path, SPEC % ("", FIELDS + keys), ITEM).refusal()


def test_it_does_not_count_as_the_exception_that_a_check_asks_for(tmp_path):
    spec = SPEC % ("", FIELDS + "call: make(1), raises: ValueError")
    course = Course(tmp_path, spec, "def make(n): raise ValueError")
    graded = course.batch({"unreadable": ITEM, "generator": "def make(n): yield int('x')"})
    assert [results.score for results in graded.values()] == [0, 1]
