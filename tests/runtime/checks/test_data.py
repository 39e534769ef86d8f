"""Arrays, tables and figures, through the real command."""

import base64
import json
import re
import textwrap

import pytest
from harness import Course

pytestmark = pytest.mark.slow


def graded(course, reference, other, wrong):
    """Grades two answers that redefine parts of the reference. The `other` has to pass."""
    answers = {"other": other, "wrong": wrong}
    results = course.batch({n: reference + textwrap.dedent(text) for n, text in answers.items()})
    assert [results["other"].output(name) for name in results["other"].failed] == []
    return results


ARRAYS_SPEC = """
    title: T
    packages: [numpy]
    submit: [task.py]
    checks:
      - {name: centred, points: 1, cases: 25, given: {x: rows}, call: centred(x), unchanged: true}
      - {name: inverse, points: 1, call: undone()}
      - {name: tiny, points: 1, call: tails()}
      - {name: tie, points: 1, call: prices()}
      - {name: long, points: 1, call: waves(600)}
      - name: holds
        points: 1
        call: (grid(), evens())
        holds: result[0].shape == (2, 3) and result[0].sum() == 15
      - {name: list, points: 1, call: evens(), holds: 'result == [0, 2]'}
      - name: transcript
        points: 1
        examples: |
          >>> middle()
          np.float64(1.5)
          >>> squares()[1:]
          array([      1,       4,       9, ..., 3988009, 3992004, 3996001],
                shape=(1999,))
"""
ARRAYS_HELPERS = """
    from hypothesis import strategies as st
    from hypothesis.extra.numpy import array_shapes, arrays
    tenths = st.integers(0, 9).map(lambda n: n / 10)
    rows = arrays(float, array_shapes(max_dims=1), elements=tenths)
"""
ARRAYS = textwrap.dedent("""
    import math
    import numpy as np
    A = np.array([[4, 7, 2], [3, 6, 1], [2, 5, 9]])
    def centred(x): return x - x.mean()
    def undone(): return np.linalg.inv(A) @ A
    def tails(): return np.exp(-np.array([0.0, 80.0]))
    def prices(): return (np.array([0.05, 0.15, 0.35, 1.15]) * 1.5).round(2)
    def waves(n): return [math.sin(k * math.pi / 4) for k in range(n)]
    def grid(): return np.arange(6).reshape(2, 3)
    def evens(): return [0, 2]
    def middle(): return np.mean([1, 2])
    def squares(): return np.arange(2000) ** 2
""")


def test_arrays(tmp_path):
    other = """
        def centred(x): return np.array([math.fsum(v - w for w in x) / len(x) for v in x])
        def undone(): return np.linalg.solve(A.T, A.T)
        def tails(): return np.array([1, 1 / math.e ** 80])
        def prices(): return np.array([0.07, 0.23, 0.53, 1.73])
        def waves(n): return np.sqrt([0, 0.5, 1, 0.5] * (n // 4)) * (-1) ** (np.arange(n) // 4)
        def grid(): return np.array([[0, 1, 2], [3, 4, 5]], "int8")
        def evens(): return np.arange(0, 4, 2)
        def middle(): return 1.5
        def squares(): return np.array([n * n for n in range(2000)], "int32")
    """
    wrong = """
        def centred(x): x -= x.mean(); return x
        def undone(): return np.eye(3) + 1e-6
        def tails(): return np.array([1.0, 0.0])
        def prices(): return np.array([0.06, 0.23, 0.53, 1.73])
        def waves(n): return [round(math.sin(k * math.pi / 4), 5) for k in range(n)]
        def grid(): return np.arange(6).reshape(3, 2)
        def evens(): return np.array([[0, 2]])
        def squares(): return np.where(np.arange(2000) == 900, 0, np.arange(2000) ** 2)
    """
    course = Course(tmp_path, ARRAYS_SPEC, ARRAYS, {"helpers.py": ARRAYS_HELPERS})
    results = graded(course, ARRAYS, other, wrong)
    assert results["wrong"].score == 0
    assert "The call changed `x`" in results["wrong"].output("centred")
    assert "x = np.array([" in results["wrong"].output("centred")
    assert "At [899]: expected 810000, got 0." in results["wrong"].output("transcript")


TABLES_SPEC = """
    title: T
    packages: [pandas]
    submit: [task.py]
    checks:
      - name: means
        points: 1
        cases: 12
        given: {sales: sales}
        call: means(sales)
        unchanged: true
        ignore: [row_order, column_order]
      - {name: dtype, points: 1, call: days(), same_dtype: true}
      - {name: holds, points: 1, call: days(), holds: 'result.dt.year.tolist() == [2025]'}
      - {name: standins, points: 1, pytest: test_task.py}
"""
TABLES_STAFF = {
    "helpers.py": """
        from hypothesis import strategies as st
        from hypothesis.extra.pandas import column, data_frames, range_indexes
        sales = data_frames(
            [column("town", st.sampled_from("abc")), column("price", st.floats(0, 9), float)],
            index=range_indexes(1, 6),
        )
    """,
    "test_task.py": """
        import numpy as np
        import pandas as pd
        import task

        def test_tables_cross_and_changes_come_back():
            days = pd.date_range("2025-01-01", periods=2)
            table = pd.DataFrame({"town": pd.Categorical(["a", None])}, index=days)
            wanted = table.assign(known=[True, False])
            assert task.mark(table) is table
            pd.testing.assert_frame_equal(table, wanted)
            table.loc[days[1], "town"] = "a"
            assert task.mark(table)["known"].all()
            assert type(task.days()) is pd.Series and task.days()[0] == days[0]
            names = np.array(["a", "b"])
            task.shout(names)
            assert names.tolist() == ["A", "B"]
    """,
}
TABLES = textwrap.dedent("""
    import numpy as np
    import pandas as pd
    def means(sales): return sales.groupby("town")["price"].agg(["mean", "size"]).reset_index()
    def days(): return pd.Series(pd.to_datetime(["2025-01-01"]))
    def mark(table): table["known"] = table["town"].notna(); return table
    def shout(names): names[:] = np.char.upper(names)
""")


def test_tables(tmp_path):
    other = """
        def means(sales):
            prices = {}
            for town, price in zip(sales.town, sales.price):
                prices.setdefault(town, []).append(price)
            rows = [(len(p), sum(p[::-1]) / len(p), town) for town, p in prices.items()]
            return pd.DataFrame(rows, columns=["size", "mean", "town"]).astype({"size": "Int16"})
        def days(): return pd.Series(np.array(["2025-01-01"], "datetime64[s]"), name="day")
    """
    wrong = """
        right = means
        def means(sales): result = right(sales); sales["seen"] = True; return result
        def days(): return pd.Series(["2025-01-01"])
        def mark(table): return table.assign(known=table["town"].notna())
    """
    course = Course(tmp_path, TABLES_SPEC, TABLES, TABLES_STAFF)
    results = graded(course, TABLES, other, wrong)
    assert results["wrong"].score == 0
    assert "The column 'seen' should not be there." in results["wrong"].output("means")
    assert "sales = pd.DataFrame({'town': [" in results["wrong"].output("means")
    assert "Expected the dtype datetime64, got" in results["wrong"].output("dtype")


FIGURES_SPEC = """
    title: T
    packages: [matplotlib, pandas]
    submit: [task.py]
    checks:
      - name: bars
        points: 1
        given: {counts: 'lists(integers(1, 2), min_size=2, max_size=2)'}
        call: bars(counts)
        holds: >
          result.kind == "bar" and result.title == "Sales" and result.ylabel == "Count"
          and result.series[0].x == ["a", "b"] and result.series[0].y == counts
      - {name: line, points: 1, call: trend(), show_figure: true}
"""
FIGURES = textwrap.dedent("""
    import datetime
    import matplotlib.pyplot as plt
    DAYS = [datetime.datetime(2025, 1, day) for day in (1, 2, 3)]
    def bars(counts):
        plt.bar(["a", "b"], counts); plt.title("Sales"); plt.ylabel("Count"); plt.tight_layout()
    def trend():
        figure, axes = plt.subplots()
        axes.plot(DAYS, [1, 4, 9])
        return figure
""")


def test_figures(tmp_path):
    other = """
        import pandas as pd
        plt.plot([5, 5])
        def bars(counts):
            return pd.Series(counts, ["a", "b"]).plot.bar(title="Sales", ylabel="Count")
        def trend():
            pd.Series([1, 4, 9], DAYS).plot(title="Extra", legend=True)
            plt.savefig("trend.png"); plt.clf(); plt.close()
    """
    wrong = """
        def bars(counts): pass
        def trend(): plt.plot(DAYS, [1, 4, 8]); plt.show()
    """
    course = Course(tmp_path, FIGURES_SPEC, FIGURES)
    results = graded(course, FIGURES, other, wrong)
    assert "it drew none" in results["wrong"].output("bars")
    assert "The line from (2025-01-02, 4) to (2025-01-03, 9) is missing." in results[
        "wrong"
    ].output("line")
    for result in results.values():
        image = re.search(r'base64,([^"]+)"', result.output("line"))[1]
        assert base64.b64decode(image).startswith(b"\x89PNG")


def test_a_slow_reference_gets_fewer_cases_and_the_lock_keeps_how_many(tmp_path):
    spec = """
        title: T
        submit: [task.py]
        checks: [{name: slow, points: 1, timeout: 1, given: {n: integers()}, call: double(n)}]
    """
    answer = """
        import time
        def double(n):
            start = time.process_time()
            while time.process_time() < start + 0.01: pass
            return 2 * n
    """
    course = Course(tmp_path, spec, answer)
    assert course.grade(answer).score == 1
    lock = (tmp_path / "assignments/task/cases.lock").read_text()
    assert 2 < json.loads(lock)["checks"]["slow"]["kept"] < 100
    assert course.grade("def double(n): return abs(2 * n)", "--no-shrink").score == 0
    assert (tmp_path / "assignments/task/cases.lock").read_text() == lock


def test_keys_for_tables_are_refused_where_there_is_none(tmp_path):
    spec = (
        "{title: T, submit: [task.py], checks: [{name: a, points: 1, call: f(), ignore: [index]}]}"
    )
    assert "compares no array or table" in Course(tmp_path, spec, "def f(): return [1]").refusal()
