"""A chart gives the same data whether pyplot or pandas drew it."""

import datetime
import json

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from grader.wire.decode import Decoder
from grader.wire.encode import Encoder

DAYS = [datetime.datetime(2025, 1, day) for day in (1, 2)]
# The kind and x of a series whose y is [1, 3], and some ways to draw it.
CHARTS = [
    ("bar", [2020, 2021], "plt.bar(x, y)", "S(y, x).plot.bar()"),
    ("bar", ["a", "b"], "plt.bar(x, y)", "plt.bar([0, 1], y, 0.4); plt.xticks([0.2, 1.2], x)"),
    ("bar", DAYS, "plt.bar(x, y)", "S(y, x).plot.bar()"),
    ("bar", [1.5, 2.5], "plt.hist([1, 2, 2, 3], 2)", "S([1, 2, 2, 3]).plot.hist(bins=2)"),
    ("barh", ["a", "b"], "plt.barh(x, y)", "S(y, x).plot.barh()"),
    ("line", DAYS, "plt.plot(x, y)", "S(y, x).plot()"),
    ("line", [5, 6], "plt.plot(x, y); plt.yticks(y, ['low', 'high'])", "S(y, x).plot()"),
    ("scatter", [5, 6], "plt.plot(x, y, 'o')", "plt.scatter([*x, 7], [*y, float('nan')])"),
]


def drawn(source, **names):
    plt.switch_backend("Agg")
    exec(source, {"plt": plt, "S": pd.Series, **names})
    tree = json.loads(json.dumps(Encoder(()).encode(plt.gca())))
    plt.close("all")
    return Decoder({}.__getitem__).decode(tree)


@pytest.mark.parametrize("chart", CHARTS, ids=[chart[-1] for chart in CHARTS])
def test_ways_to_draw_a_chart(chart):
    kind, x, *ways = chart
    for way in ways:
        (series,) = drawn(way, x=x, y=[1, 3]).series
        assert (series.kind, series.x, series.y) == (kind, x, [1, 3]), way


@pytest.mark.parametrize(
    "way",
    [
        "plt.bar(x, y)",
        "plt.barh(x, y)",
        "S(y, x).plot.bar()",
        "for pair in zip(x, y): plt.bar(*pair)",
        "for n in (2, 0, 1): plt.bar(n, y[n])\nplt.xticks(range(3), x)",
        "plt.bar(x, y); plt.bar(x, y)",
        "plt.bar(x, [3, 0, 0]); plt.bar(x, [0, 1, float('nan')])",
    ],
)
def test_bars_are_the_same_however_the_calls_split_them(way):
    bars = drawn(way, x=["c", "a", "b"], y=[3, 1, 0]).bars
    assert list(bars.items()) == [("c", 3), ("a", 1), ("b", 0)]


def test_no_bar_of_a_stack_is_lost():
    assert drawn("plt.bar('a', 2); plt.bar('a', 1, bottom=2)").bars == {"a": [1, 2]}


def test_points_are_the_same_however_the_calls_split_them():
    for way in (
        "plt.scatter(x, y)",
        "for pair in zip(x, y): plt.plot(*pair, 'o')",
        "plt.plot(x[:2], y[:2]); plt.plot([*x[1:], 9], [*y[1:], float('nan')])",
    ):
        assert drawn(way, x=[3, 1, 2], y=[4, 5, 6]).points == [(1, 5), (2, 6), (3, 4)], way


def test_several_plots():
    figure = drawn(
        "figure, (a, b) = plt.subplots(2); figure.suptitle('Both')\n"
        "a.pie([1, 3], labels=['x', 'y']); b.boxplot([1, 2, 3]); b.set(ylabel='n', yscale='log')"
    )
    assert (figure.heading, figure.kind, figure.series[0].y) == ("Both", "pie", [0.25, 0.75])
    assert (figure.plots[1].ylabel, figure.plots[1].yscale) == ("n", "log")
