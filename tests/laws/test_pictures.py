"""The same data, drawn in different ways, give equal pictures. Different data give unequal ones."""

import json
import random

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns

from grader.runtime.compare.pictures.figures import figure_difference
from grader.runtime.compare.pictures.sketches import sketch
from grader.runtime.compare.tolerance import Tolerance
from grader.wire.decode import Decoder
from grader.wire.encode import Encoder

# `x` rises, `y` and `z` are positive, and `c` has the names of categories. A chart has the ways to
# draw it, and then charts of the same data that a reader would tell apart from it.
CHARTS = {
    "line": (
        [
            "plt.plot(x, y)",
            "plt.plot(x[::-1], y[::-1], 'ro--', lw=3, label='unseen')",
            "for n in range(4): plt.plot(x[n : n + 2], y[n : n + 2])",
            "S(y, x).plot()",
            "sns.lineplot(x=x, y=y)",
            "fine = np.union1d(x, np.linspace(x[0], x[-1])); plt.plot(fine, np.interp(fine, x, y))",
        ],
        ["plt.scatter(x, y)", "plt.step(x, y)", "plt.plot(x[1:], y[1:])", "plt.semilogy(x, y)"],
    ),
    "lines with a legend": (
        [
            "plt.plot(x, y, label='y'); plt.plot(x, z, label='z'); plt.legend()",
            "plt.plot(x, z, 'k--', x, y, 'k'); plt.legend(['z', 'y'])",
            "D({'y': y, 'z': z}, x).plot()",
            "sns.lineplot(x=x * 2, y=y + z, hue=['y'] * 5 + ['z'] * 5)",
        ],
        ["plt.plot(x, y, x, z); plt.legend(['z', 'y'])", "plt.plot(x, y, x, z)"],
    ),
    "points in groups": (
        [
            "plt.scatter(x[:2], y[:2]); plt.scatter(x[2:], y[2:])",
            "plt.scatter(x, y, c=[7, 7, 3, 3, 3])",
            "for n in (4, 0, 3, 1, 2): plt.plot(x[n], y[n], 'ro' if n < 2 else 'go')",
            "sns.scatterplot(x=x, y=y, hue=list('aabbb'), legend=False)",
        ],
        ["plt.scatter(x, y)", "plt.scatter(x, y, c=[1, 2, 1, 2, 2])", "plt.scatter(x, y, c=x)"],
    ),
    "bars": (
        [
            "plt.bar(c, y)",
            "for name, height in zip(c, y): plt.bar(name, height, 0.3)",
            "S(y, c).plot.bar()",
            "sns.barplot(x=c, y=y)",
        ],
        ["plt.barh(c, y)", "plt.bar(c[::-1], y[::-1])", "plt.bar(c, y, bottom=1)"],
    ),
    "lying bars": (["plt.barh(c, y)", "S(y, c).plot.barh()", "sns.barplot(y=c, x=y)"], []),
    "stacked bars": (
        [
            "plt.bar(c, y); plt.bar(c, z, bottom=y)",
            "D({1: y, 2: z}, c).plot.bar(stacked=True, legend=False)",
            "plt.bar(c, np.add(y, z)); plt.bar(c, y)",
        ],
        ["plt.bar(c, y); plt.bar(c, z)", "plt.bar(c, y); plt.bar(c, np.add(y, z))",
         "plt.bar(c, z); plt.bar(c, y, bottom=z)"],
    ),
    "grouped bars": (
        [
            "D({'y': y, 'z': z}, c).plot.bar()",
            "at = np.arange(5); plt.bar(at, y, 0.3); plt.bar(at + 0.3, z, 0.3)"
            "; plt.xticks(at, c); plt.legend(['y', 'z'])",
            "sns.barplot(x=c * 2, y=y + z, hue=['y'] * 5 + ['z'] * 5)",
        ],
        [
            "plt.bar(c, y, label='y'); plt.bar(c, z, label='z'); plt.legend()",
            "D({'y': y, 'z': z}, c).plot.bar(); plt.legend(['z', 'y'])",
        ],
    ),
    "groups at numbers": (
        [
            "D({'y': y, 'z': z}).plot.bar(legend=False)",
            "for n in range(5): plt.bar([n - 0.2, n + 0.2], [y[n], z[n]], 0.4, color=['r', 'b'])",
            "for n in range(5): plt.bar([n - 0.5, n], [y[n], z[n]], 0.5, color=['r', 'b'],"
            " align='edge')",
            "for n in range(5): plt.bar([n, n + 0.3], [y[n], z[n]], 0.25, color='r',"
            " hatch=['', '/'])",
            "plt.bar(np.r_[0:5, 0.3:5], y + z, 0.3, color=['r'] * 5 + ['b'] * 5)",
            "plt.bar(np.r_[-0.25:4, 0.25:5], y + z, 0.5, color=['r'] * 5 + ['b'] * 5)",
        ],
        [
            "for n in range(5): plt.bar([n - 0.2, n + 0.2], [y[n], z[n]], 0.4)",
            "for n in range(5): plt.bar([n - 0.2, n + 0.2], [y[n], z[-n]], 0.4, color=['r', 'b'])",
        ],
    ),
    "groups with error bars": (
        [
            "D({'y': y, 'z': z}).plot.bar(yerr=1, legend=False)",
            "for n in range(5): plt.bar([n, n + 0.3], [y[n], z[n]], 0.3, color=[*'rb'], yerr=1)",
        ],
        ["for n in range(5): plt.bar([n, n + 0.3], [y[n], z[n]], 0.3, color=[*'rb'], yerr=2)"],
    ),
    "lying groups with error bars": (
        [
            "D({'y': y, 'z': z}).plot.barh(xerr=1, legend=False)",
            "for n in range(5): plt.barh([n, n + 0.3], [y[n], z[n]], 0.3, color=[*'rb'], xerr=1)",
        ],
        [],
    ),
    "a lone group": (
        [
            "D({'y': y[:1], 'z': z[:1]}, [7]).plot.bar()",
            "plt.bar([6.8, 7.2], [y[0], z[0]], 0.4, color=[*'rb'], label=[*'yz']); plt.legend()",
        ],
        ["plt.bar([6.8, 7.2], [y[0], z[0]], 0.4, color=[*'rb'], label=[*'zy']); plt.legend()"],
    ),
    "groups that each have a colour": (
        [
            "for at, h in ((-0.2, y), (0.2, z)): plt.bar(np.r_[at:4.5], h, 0.4, color=[*'rgbcm'])",
            "for n in range(5): plt.bar([n, n + 0.3], [y[n], z[n]], 0.3)",
        ],
        ["for n in range(5): plt.bar([n, n + 0.3], [y[n], z[-n]], 0.3)"],
    ),
    "groups at numbers, of which two lack a bar": (
        [
            "plt.bar([0.8, 1.8, 3.8], y[:3], 0.4); plt.bar([1.2, 3.2, 4.2], z[:3], 0.4)",
            "plt.bar([1.25, 3.25, 4.25], z[:3], 0.5); plt.bar([0.75, 1.75, 3.75], y[:3], 0.5)",
            "plt.bar([1, 2, 4], y[:3], 0.3); plt.bar([1.3, 3.3, 4.3], z[:3], 0.3)",
            "for at, h in zip([1, 2, 4, 1, 3, 4], y[:3] + z[:3]):"
            " plt.bar(at + (0.1 if h in z else -0.1), h, 0.2, color='r' if h in z else 'b')",
            "sns.barplot(x=[1, 2, 4, 1, 3, 4], y=y[:3] + z[:3], hue=list('yyyzzz'), legend=False)",
        ],
        ["plt.bar([0.8, 1.8, 3.8], y[:3], 0.4); plt.bar([1.2, 2.2, 4.2], z[:3], 0.4)"],
    ),
    "a group without its middle bar": (
        [
            "plt.barh([9, 19], y[:2], 1); plt.barh([10], z[:1], 1); plt.barh([11, 21], x[:2], 1)",
            "plt.barh([8, 18], y[:2], 2); plt.barh([10], z[:1], 2); plt.barh([12, 22], x[:2], 2)",
            "plt.barh([8, 10, 12], [y[0], z[0], x[0]], 2, color=[*'rgb'])"
            "; plt.barh([18, 22], [y[1], x[1]], 2, color=[*'rb'])",
        ],
        [],
    ),
    "plain bars from two calls": (
        [
            "plt.bar([1, 5, 9, 2], y[:4])",
            "plt.bar([1, 5, 9], y[:3]); plt.bar([2], y[3:4], color='C0')",
        ],
        [],
    ),
    "more groups than colours": (
        [
            "D([(y + z + x)[:12]] * 2).plot.bar(color=sns.color_palette('husl', 12))",
            "D([(y + z + x)[:12]] * 2).add_prefix('n').plot.bar().legend([*map(str, range(12))])",
        ],
        [],
    ),
    "two levels": (
        ["plt.axhline(y[0]); plt.axhline(y[1])", "plt.hlines(y[:2], 0, 9)"],
        ["plt.axhline(y[0])"],
    ),
    "bars for dates": (["plt.bar(months, y)", "plt.bar(months.astype(str), y)"], []),
    "bars with error bars": (
        [
            "plt.bar('a', np.mean(y), yerr=np.std(y, ddof=1))",
            "sns.barplot(x=['a'] * 5, y=y, errorbar='sd', capsize=0.2)",
        ],
        [],
    ),
    "two plots": (
        [
            "a, b = plt.subplots(2)[1]; a.plot(y); b.plot(z)",
            "plt.axes((0, 0, 1, 0.4)).plot(z); plt.axes((0, 0.5, 1, 0.4)).plot(y)",
        ],
        ["plt.plot(y); plt.twinx().plot(z)"],
    ),
    "boxes without names": (
        ["plt.boxplot([y, z])", "sns.boxplot([y, z])"],
        ["plt.boxplot([z, y])", "sns.boxplot({'z': z, 'y': y})"],
    ),
    "histogram": (
        [
            "plt.hist(y + z, 4)",
            "plt.hist(y + z, 4, histtype='step')",
            "plt.hist(y + z, 4, histtype='stepfilled')",
            "plt.hist(y + z, 4, rwidth=0.8)",
            "plt.stairs(*np.histogram(y + z, 4))",
            "sns.histplot(y + z, bins=4).set(ylabel='')",
            "sns.histplot(y + z, bins=4, element='step').set(ylabel='')",
            "sns.histplot(y + z, bins=4, element='step', fill=False).set(ylabel='')",
        ],
        ["plt.hist(y + z, 5)", "plt.hist(y + z, 4, density=True)"],
    ),
    "stacked histogram": (
        ["plt.hist([y, z], stacked=True)", "plt.hist([y, z], stacked=True, histtype='stepfilled')"],
        ["plt.hist([y, z])"],
    ),
    "boxes": (
        [
            "plt.boxplot([y + [900], z]); plt.xticks([1, 2], c[:2])",
            "plt.boxplot([y + [900], z], notch=True, patch_artist=True, showcaps=False)"
            "; plt.xticks([1, 2], c[:2])",
            "D({'a': S(y + [900]), 'b': S(z)}).plot.box()",
            "sns.boxplot({'a': y + [900], 'b': z})",
        ],
        ["plt.boxplot([y + [800], z]); plt.xticks([1, 2], c[:2])"],
    ),
    "error bars": (
        [
            "plt.errorbar(x, y, z, fmt='o')",
            "plt.errorbar(x, y, z, fmt='s', capsize=4)",
            "plt.scatter(x, y); plt.vlines(x, np.subtract(y, z), np.add(y, z))",
        ],
        ["plt.plot(x, y, 'o')", "plt.errorbar(x, y, xerr=z, fmt='o')"],
    ),
    "pie": (
        [
            "plt.pie(y, labels=c)",
            "plt.pie(y[::-1], labels=c[::-1], startangle=90, shadow=True, explode=[0.1] * 5)",
            "S(y, c).plot.pie().add_patch(plt.Circle((0, 0), 0.5, color='white'))",
        ],
        ["plt.pie(y, labels=c[::-1])", "plt.pie(y)"],
    ),
    "heat map": (
        ["plt.imshow([y, z])", "sns.heatmap([y, z])", "plt.pcolor([z, y]); plt.colorbar()"],
        ["plt.imshow([z, y])", "plt.imshow(np.transpose([y, z]))"],
    ),
    "area": (
        ["plt.fill_between(x, y)", "plt.stackplot(x, y)", "S(y, x).plot.area()"],
        ["plt.plot(x, y)", "plt.fill_between(x, y, 1)"],
    ),
    "months": (
        ["plt.plot(months, y)", "S(y, months).plot()", "sns.lineplot(x=list(months), y=y)"],
        ["plt.plot(months.shift(1), y)"],
    ),
    "a level": (
        ["plt.axhline(sum(y))", "plt.axhline(sum(y), 0.1, 0.9)", "plt.hlines(sum(y), 0, 9)",
         "plt.plot(x, [sum(y)] * 5)", "plt.axline((0, sum(y)), slope=0)",
         "plt.axline((0, sum(y)), (1, sum(y)))"],
        ["plt.axvline(sum(y))", "plt.axline((0, sum(y)), slope=1)"],
    ),
    "an upright": (
        ["plt.axvline(sum(y))", "plt.axline((sum(y), 0), (sum(y), 1))"],
        ["plt.axline((sum(y) + 1, 0), (sum(y) + 1, 1))"],
    ),
    "a line over many names": (
        [
            "plt.plot(list('abcdefghijklmnopqrst'), y * 4)",
            "S(y * 4, list('abcdefghijklmnopqrst')).plot()",
        ],
        ["S(y * 4, list('ABCDEFGHIJKLMNOPQRST')).plot()"],
    ),
    "lying error bars": (
        ["plt.barh(c, y, xerr=z)", "S(y, c).plot.barh(xerr=z, capsize=3)"],
        ["plt.barh(c, y)"],
    ),
}  # fmt: skip


def drawn(source, **data):
    plt.switch_backend("Agg")
    months = pd.date_range("2024-01-31", periods=5, freq="ME")
    names = {"plt": plt, "np": np, "sns": sns, "S": pd.Series, "D": pd.DataFrame}
    exec(source, {**names, "c": list("abcde"), "months": months, **data})
    tree = json.loads(json.dumps(Encoder(()).encode(plt.gcf())))
    plt.close("all")
    return Decoder({}.__getitem__).decode(tree)


def sample(seed):
    numbers = [n / 4 for n in random.Random(seed).sample(range(8, 200), 15)]
    return {"x": sorted(numbers[:5]), "y": numbers[5:10], "z": numbers[10:]}


@pytest.mark.slow
@pytest.mark.parametrize("chart", CHARTS)
def test_pictures_are_equal_just_when_a_reader_sees_the_same(chart):
    ways, others = CHARTS[chart]
    data = sample(chart)
    changed = data | {"y": [max(data["y"] + data["z"]) + 3, *data["y"][1:]]}
    first, *rest = (drawn(way, **data) for way in ways)
    assert not first.unread
    assert sketch(first, rest[0], "Expected")
    for way, figure in zip(ways[1:], rest, strict=True):
        assert not figure_difference(first, figure, Tolerance()), way
        assert not figure_difference(figure, first, Tolerance()), way
    for way in ways:
        assert figure_difference(first, drawn(way, **changed), Tolerance()), way
    for way in [*others, "plt.subplots()"]:
        assert figure_difference(first, drawn(way, **data), Tolerance()), way


# One call for each kind of plot in Matplotlib's overview, "Plot types". `g` is a grid of numbers.
READ = """
    plot(x,y) scatter(x,y) bar(x,y) stem(x,y) fill_between(x,y,z) stackplot(x,y,z) stairs(y)
    hist(y) boxplot(y) errorbar(x,y,z) violinplot(y) eventplot(y) hist2d(y,z) pie(y) ecdf(y)
    imshow(g) pcolormesh(g) triplot(y,z)
"""
UNREAD = """
    hexbin(y,z) contour(g) contourf(g) barbs(g,g) quiver(g,g)
    streamplot(*np.indices((5,5))[::-1],g,g)
    tricontour(y,z,x) tricontourf(y,z,x) tripcolor(y,z,x) table([c])
"""
IN_3D = """
    bar3d(x,y,z,1,1,1) plot(x,y,z) quiver(x,y,z,x,y,z) scatter(x,y,z) stem(x,y,z) voxels(g[None]>0)
    plot_surface(g,g.T,g) plot_trisurf(x,y,z) plot_wireframe(g,g.T,g) fill_between(x,y,z,x,z,y)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("calls", "projection"),
    [(READ, None), (UNREAD, None), (IN_3D, "3d")],
    ids=["read", "unread", "3d"],
)
def test_every_plot_type_differs_from_empty_axes_or_is_listed_as_unread(calls, projection):
    data, empty = sample(0), drawn("plt.subplots()")
    for call in calls.split():
        figure = drawn(
            f"plt.subplot(projection={projection!r}).{call}",
            g=np.outer(data["y"], data["z"]),
            **data,
        )
        assert bool(figure.unread) == (calls != READ), call
        assert figure.unread or figure_difference(figure, empty, Tolerance()), call
        assert not figure_difference(figure, figure, Tolerance()), call


@pytest.mark.parametrize("call", ["plt.bar({}, yerr=1)", "plt.barh({}, xerr=1)"])
def test_colours_that_suggest_groups_do_not_move_plain_bars(call):
    plain = drawn(call.format("[1, 2, 5, 6], [3, 4, 5, 6], 1"))
    for places, is_right in (([1, 2, 5, 6], True), ([2, 1, 6, 5], False)):
        coloured = drawn(call.format(f"{places}, [3, 4, 5, 6], 1, color=['r', 'b']"))
        assert (not figure_difference(plain, coloured, Tolerance())) == is_right


def test_the_bins_of_a_striped_histogram_are_no_groups():
    striped = drawn("plt.bar([0, 1, 2, 3], [3, 4, 5, 6], 1, align='edge', color=['r', 'b'])")
    assert striped.bars == {0.5: 3, 1.5: 4, 2.5: 5, 3.5: 6}


def test_names_for_ticks_count_only_where_the_reference_has_them():
    plain, named = (
        drawn("plt.plot([1, 2], [3, 4])" + end) for end in ("", "; plt.xticks([1, 2], c[:2])")
    )
    assert not figure_difference(plain, named, Tolerance())
    assert figure_difference(named, plain, Tolerance())


@pytest.mark.parametrize(
    ("expected", "got", "words"),
    [
        ("bar(c, y)", "plot(c, y)", "a line, and should have bars"),
        ("plot(x, y)", "scatter(x, y)", "points, and should have a line"),
        ("pie(y)", "barh(c, y)", "horizontal bars, and should have a pie"),
    ],
)
def test_another_kind_of_chart_is_named(expected, got, words):
    figures = [drawn(f"plt.{call}", **sample(0)) for call in (expected, got)]
    assert figure_difference(*figures, Tolerance()) == f"The plot has {words}."


def test_a_difference_is_in_a_readers_words():
    expected, got = (drawn(f"plt.bar(c[:2], [1, {height}])") for height in (3, 4))
    words = figure_difference(expected, got, Tolerance())
    assert words == "The bar for 'b' is 4 high, and should be 3 high."
    assert not figure_difference(expected, got, Tolerance(absolute=1.5))
