"""How arrays, tables and their values cross the wall, compare and are shown."""

import copy
import datetime
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.runtime.compare.bulk import is_close_in_bulk
from grader.runtime.compare.display import display, mismatch
from grader.runtime.compare.tolerance import Leeway, Tolerance
from grader.runtime.compare.values import change, difference
from grader.runtime.reports.text import failure_text
from grader.wire.decode import Decoder, Malformed
from grader.wire.encode import Encoder, Unsendable
from grader.wire.inputs import InputDecoder, InputEncoder

NAMES = {"np": np, "pd": pd, "nan": np.nan, "inf": np.inf, "datetime": datetime}
NAMES |= {"array": np.array, "S": pd.Series, "D": pd.DataFrame}
VALUES = [
    "np.zeros((0, 3))",
    "np.arange(24, dtype='int8').reshape(2, 3, 4).T",
    "np.linspace(0, 1, 600, dtype='float32')[::2]",
    "array([nan, inf, -0.0] * 100)",
    "array(5)",
    "array([2**64 - 1], 'uint64')",
    "array([1j], '>c16')",
    "array(['a', ''], 'U40')",
    "array([b'a'])",
    "array([[1], None, 'a'], object)",
    "array(['2025-01', 'NaT'], 'datetime64[M]')",
    "array([1, 2], 'timedelta64[ns]')",
    "array([(1, 'a')], [('n', 'i4'), ('s', 'U2')])",
    "np.ma.array([1.5, 2], mask=[1, 0])",
    "S([1, None], ['a', 'b'], 'Int16', name=('x', 1))",
    "S(['a', None])",
    "S(['a', None], dtype=object)",
    "S(['a', None], dtype='string')",
    "S([True, None], dtype='boolean')",
    "S(pd.Categorical(['b', None], ['b', 'a', 'c'], ordered=True))",
    "S([1.0, 2], pd.date_range('2025-03-30', periods=2, tz='Europe/Paris', name='day'))",
    "S(pd.to_datetime(['2025-01-01 00:00:00.000000001+02:00', None]))",
    "S(pd.to_timedelta([1, None], 'h'), pd.period_range('2025', periods=2, freq='M'))",
    "pd.cut(S([1, 5, 20]), [0, 2, 9]).value_counts()",
    "D()",
    "D(index=range(2, 9, 3))",
    "D({'a': S([], dtype='int8')})",
    "D([[1, 'x', 0.5]], columns=['a', 'a', 3])",
    "D({'k': ['a', 'a', 'b'], 'j': [1, 2, 1], 'v': 0.5}).groupby(['k', 'j']).agg(['sum', 'max'])",
    "pd.Index([(1, 2), 'a'], tupleize_cols=False)",
    "[pd.NA, pd.NaT, pd.Timestamp('2025-07-01', tz='Europe/Paris'), pd.Timedelta(1)]",
    "[np.datetime64('2025-01-01'), pd.Period('2025Q1'), pd.Interval(0, 1.5), np.float32(0.1)]",
]
TOWNS = "D({'town': ['a', 'b', 'c'], 'n': [1, 2, 3], 'share': [0.1, 0.2, nan]})"
ROWS, COLUMNS, INDEX = ({"ignored": [name]} for name in ("row_order", "column_order", "index"))
DTYPE = {"same_dtype": True}
# The expected value, the student's (which may use it as `it`), the keys, and the report's words.
PAIRS = [
    ("array([1, 2])", "array([1.0, 2.0], 'float16')", {}, None),
    ("np.linspace(-1, 1, 999)", "it.astype('float32')", {}, None),
    ("np.linspace(-1, 1, 999)", "it.astype('float32') * 1.001", {}, "At [0]: expected -1.0"),
    ("np.linspace(1, 2, 999)", "np.nextafter(it, 9)", {}, None),
    ("np.linspace(1, 2, 999).tolist()", "np.nextafter(it, 9).tolist()", {}, None),
    ("[1.0] * 999", "[1.0] * 998 + [True]", {}, "At [998]: expected a float, got a bool."),
    ("[1.0] * 999", "[1.0] * 998 + [nan]", {}, "At [998]: expected 1.0, got nan."),
    ("0.1", "np.float32(0.1)", {}, None),
    ("array([1, 0])", "array([True, False])", {}, "expected 1, got True"),
    ("array([1, 2])", "[1, 2]", {}, "Expected an array, got a list."),
    ("array([1, 2])", "S([1, 2])", {}, "Expected an array, got a Series."),
    ("[[1, 2]]", "array(it)", {}, None),
    ("[[1, 2]]", "array([[1, 3]])", {}, "At [0][1]: expected 2, got 3."),
    ("[86_400 * 10**9, None]", "array(['1970-01-02', 'NaT'], 'datetime64[ns]')", {}, None),
    ("1.5", "array(1.5)", {}, None),
    ("pd.Index(['a', 'b'])", "['a', 'b']", {}, None),
    ("array(['a', 'b'])", "S(['a', 'b', 'a']).unique()", {}, None),
    ("np.ones((2, 1))", "np.ones(2)", {}, "Expected the shape (2, 1), got (2,)."),
    ("np.eye(9)", "it + (np.arange(81) == 43).reshape(9, 9)", {}, "In row 4, column 7: expected 0"),
    ("np.zeros((2, 2, 2))", "np.arange(8).reshape(2, 2, 2) // 6", {}, "At [1, 1, 0]: expected"),
    ("np.eye(3)", "it[::-1]", ROWS, None),
    ("array([1, 1, 2])", "array([2, 1, 2])", ROWS, "None of your rows equals the expected row"),
    ("array([1])", "array([1], 'int8')", DTYPE, "Expected the dtype int64, got int8."),
    ("array(['a'])", "array(['a'], 'U9')", DTYPE, None),
    (TOWNS, "it.convert_dtypes().rename_axis('row')", {}, None),
    (TOWNS, "it.astype({'town': 'category', 'n': float, 'share': 'Float32'})", {}, None),
    (TOWNS, "it.astype({'n': 'Int64'})", DTYPE, "In column 'n': expected the dtype int64, got Int"),
    (TOWNS, "it.fillna(0)", {}, "In row 2, column 'share': expected nan, got 0.0."),
    (TOWNS, "it[::-1]", {}, "In row 0: expected the label 0, got 2."),
    (TOWNS, "it[::-1]", ROWS, None),
    (TOWNS, "it[::-1].reset_index(drop=True).assign(share=[None, 0.3 - 0.1, 0.1])", ROWS, None),
    (TOWNS, "it.assign(n=[2, 1, 3])", ROWS, "None of your rows equals the expected row 0."),
    (TOWNS, "pd.concat([it, it[:1]], ignore_index=True)", ROWS, "Row 3 should not be there."),
    (TOWNS, "it.set_axis([7, 8, 9])", INDEX, None),
    (TOWNS, "it[::-1]", INDEX, "column 'town': expected 'a', got 'c'."),
    (TOWNS, "it[['n', 'town', 'share']]", {}, "in the order ['town', 'n', 'share']."),
    (TOWNS, "it[['n', 'town', 'share']]", COLUMNS, None),
    (TOWNS, "it[['n', 'share']]", COLUMNS, "The column 'town' is missing."),
    (TOWNS, "it.assign(z=0)", COLUMNS, "The column 'z' should not be there."),
    (TOWNS, "it[:2]", {}, "Expected 3 rows, got 2."),
    (TOWNS, "it['n']", {}, "Expected a DataFrame, got a Series."),
    ("S({'a': 1, 'b': 2})", "S({'b': 1, 'a': 2})", ROWS, "the expected row labelled 'a'."),
    ("S({'a': 1, 'b': 2})", "S({'a': 1, 'b': 3})", ROWS, "labelled 'b': expected 2, got 3."),
    ("{'k': S({'a': 1})}", "{'k': S({'a': 2})}", {}, "At ['k']: in the row labelled 'a': expected"),
    ("S(pd.to_datetime(['2025-01-01', None]))", "it.astype('datetime64[s]')", DTYPE, None),
    ("S(pd.to_datetime(['2025-01-01', None]))", "it.astype(object)", {}, None),
    ("S(pd.to_datetime(['2025-01-01']))", "S(['2025-01-01'])", {}, "expected np.datetime64("),
    ("S(pd.to_datetime([0], utc=True))", "it.dt.tz_convert('Asia/Tokyo')", {}, "09:00:00+09:00"),
    ("pd.Timestamp('2025-01-01')", "datetime.datetime(2025, 1, 1)", {}, None),
    ("pd.Timestamp('2025-01-01')", "np.datetime64('2025-01-01')", {}, None),
    ("pd.Timestamp('2025-01-01')", "it + pd.Timedelta(1)", {}, "00:00:00.000000001"),
    ("datetime.date(2025, 1, 1)", "np.datetime64('2025-01-01')", {}, None),
    ("datetime.timedelta(2)", "pd.Timedelta(hours=48)", {}, None),
    ("{datetime.datetime(2025, 1, 1): nan}", "{pd.Timestamp('2025'): pd.NA}", {}, None),
    ("pd.Timestamp('2025-01-01')", "pd.NaT", {}, "got a missing value."),
]


def tree_of(value):
    return json.loads(json.dumps(Encoder(()).encode(value), allow_nan=False))


def decoded(tree, libraries=None):
    return Decoder({}.__getitem__, libraries=libraries).decode(tree)


def plain(value):
    return decoded(tree_of(value))


def assert_identical(back, value):
    assert type(back) is type(value)
    if isinstance(value, pd.DataFrame):
        pd.testing.assert_frame_equal(back, value, check_index_type=True, check_exact=True)
    elif isinstance(value, pd.Series):
        pd.testing.assert_series_equal(back, value, check_index_type=True, check_exact=True)
    elif isinstance(value, np.ndarray):
        assert (back.dtype, back.shape) == (value.dtype, value.shape)
        assert repr(back.tolist()) == repr(value.tolist())
    else:
        assert repr(back) == repr(value)


@pytest.mark.parametrize("source", VALUES)
def test_an_input_arrives_as_itself(source):
    value, encoder = eval(source, NAMES), InputEncoder(())
    tree = json.loads(json.dumps(encoder.encode(value)))
    assert not encoder.met_opaque
    back = InputDecoder({}.__getitem__).decode(tree)
    assert_identical(back, value)
    assert change(plain(value), plain(back)) is None


@pytest.mark.parametrize("source", VALUES)
def test_a_value_is_shown_as_code_that_makes_it(source):
    value = eval(source, NAMES)
    if "np.ma." not in source:
        remade = eval(display(value, 100_000), NAMES)
        assert difference(plain(value), plain(remade), Tolerance()) is None
    assert len(display(value, 100)) < 400


@pytest.mark.parametrize(("wanted", "given", "keys", "words"), PAIRS)
def test_comparison(wanted, given, keys, words):
    value = eval(wanted, NAMES)
    expected, got = plain(value), plain(eval(given, NAMES | {"it": value}))
    found = difference(expected, got, Tolerance(), Leeway(**keys))
    if words is None:
        assert found is None
    else:
        assert words in failure_text(mismatch(expected, got, found))


@pytest.mark.parametrize(
    "changed", ["it.astype({'n': float})", "it.rename_axis('x')", "it.replace(0.1, 0.1 + 1e-16)"]
)
def test_any_change_to_a_table_is_seen(changed):
    table = eval(TOWNS, NAMES)
    assert change(plain(table), plain(eval(changed, {"it": table})))


def test_a_difference_shows_the_rows_around_it():
    table = pd.DataFrame({"n": range(1000), "name": "x"})
    expected, got = plain(table), plain(table.replace(500, -1))
    failure = mismatch(expected, got, difference(expected, got, Tolerance()))
    assert failure.got.splitlines() == [
        "         n  name",
        "  498  498     x",
        "  499  499     x",
        "> 500   -1     x",
        "  501  501     x",
        "  502  502     x",
        "  (1,000 rows, 2 columns)",
    ]


@pytest.mark.parametrize(
    "source", ["np.broadcast_to(0, (10**6, 10**6))", "np.empty((10**9, 0))", "[0.5] * 1_000_001"]
)
def test_too_large_a_value_names_the_limit(source):
    with pytest.raises(Unsendable, match="1,000,000 items"):
        tree_of(eval(source, NAMES))


@pytest.mark.parametrize(
    "body",
    [
        ["numpy", [10**9, 0], ["int64", []], None],
        ["numpy", [10**9], ["int64", [1]], None],
        ["numpy", [999], ["<U9999999", [""] * 999], None],
        ["numpy", [1], ["x", [{"tuple": [1]}], ["fields", [["a", "(9999,9999)f8"]]]], None],
        ["pandas", [1], ["category", [1], ["codes", [["int64", [5]], False]]], None],
    ],
)
def test_a_forged_array_is_refused_before_room_is_made_for_it(body):
    assert decoded({"array": ["numpy", [1], ["int64", [1]], None]})  # The form itself is right.
    with pytest.raises(Malformed):
        decoded({"array": body})


@pytest.mark.parametrize(
    ("given", "passes"),
    [
        ("[np.nextafter(x, 9), 'a', list(x * (1 + 1e-10)), 1]", True),
        ("[x, 'a', list(x * (1 + 1e-8)), 1]", False),
        ("[np.where(x == 2, nan, x), 'a', list(x), 1]", False),
        ("[x, 'b', list(x), 1]", False),
        ("[x, 'a', list(x), 2]", False),
    ],
)
def test_only_rounding_passes_in_bulk(given, passes):
    def line(source):
        first, text, second, last = eval(source, NAMES | {"x": np.linspace(1, 2, 300)})
        tree = tree_of([first, text, list(map(float, second)), last])
        return json.dumps(tree, separators=(",", ":")).encode()

    assert is_close_in_bulk(line("[x, 'a', list(x), 1]"), line(given), Tolerance()) is passes


def places_in(tree):
    for key in range(len(tree)) if type(tree) is list else tree if type(tree) is dict else ():
        yield tree, key
        yield from places_in(tree[key])


TREES = [tree_of(eval(source, NAMES)) for source in VALUES]


def test_comparing_and_showing_imports_no_library():
    script = """if True:
        import json, sys
        from grader.runtime.compare.display import display
        from grader.runtime.compare.tolerance import Tolerance
        from grader.runtime.compare.values import difference
        from grader.wire.decode import Decoder
        for tree in json.load(sys.stdin):
            value = Decoder(None).decode(tree)
            assert display(value) and not difference(value, value, Tolerance())
        print(sorted({"numpy", "pandas", "matplotlib"} & set(sys.modules)))
    """
    done = subprocess.run(
        [sys.executable, "-c", script], input=json.dumps(TREES), capture_output=True, text=True
    )
    assert done.stdout == "[]\n", done.stderr


JUNK = [None, True, -1, 0, 2, 2**62, 0.5, "", "a", "int64", "category", "D", "pandas", "numpy", []]
JUNK += [[1], [[]], {"tuple": []}, {"dict": []}, {"range": [0, 2, 1]}, *TREES[:1], *TREES[-3:]]


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=600)
@given(st.sampled_from(TREES), st.integers(0, 200), st.sampled_from(JUNK))
def test_a_forged_tree_is_refused_or_can_be_compared_and_shown(honest, place, junk):
    tree = copy.deepcopy(honest)
    places = list(places_in(tree))
    holder, key = places[place % len(places)]
    holder[key] = junk
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(pickle, "loads")
        for libraries in (None, (), ("numpy", "pandas")):
            try:
                got = decoded(tree, libraries)
            except Malformed:
                continue
            display(got)
            for leeway in (Leeway(same_dtype=True), Leeway(ignored=["row_order", "column_order"])):
                if found := difference(decoded(honest), got, Tolerance(), leeway):
                    failure_text(mismatch(decoded(honest), got, found))
