"""Properties of the codec, which reads whatever a submission cares to send."""

import json

import pytest
from fuzz_decoder import EXPECTED, PROVIDED, Box, Colour, Node, Point, seeds
from fuzz_decoder import read as read_reply
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.runtime.compare.tolerance import Tolerance
from grader.runtime.compare.values import difference
from grader.wire.decode import Decoder, Malformed
from grader.wire.encode import Encoder

scalars = st.none() | st.booleans() | st.integers() | st.text() | st.binary() | st.just(Colour.RED)
keys = st.recursive(scalars, lambda inner: st.tuples(inner, inner) | st.builds(Box, inner))
values = st.recursive(
    keys | st.floats() | st.fractions() | st.dates() | st.frozensets(keys, max_size=3),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(keys, inner, max_size=3)
        | st.builds(Point, inner, inner)
        | st.builds(Node, inner)
    ),
    max_leaves=8,
)
TAGS = "tuple named enum ref dict set deque complex range opaque int float graph Fraction Decimal"
names = st.sampled_from(
    [f"fuzz_decoder:{name}" for name in ("Box", "Node", "Point", "Path", "sys")]
)
trees = st.recursive(
    st.none() | st.integers(-1, 3) | st.text("01e/9x", max_size=12) | names,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(TAGS.split()), inner, max_size=1)
    ),
    max_leaves=12,
)


def there_and_back(value):
    return decoded(json.loads(json.dumps(Encoder(PROVIDED).encode(value))))


def decoded(tree):
    return Decoder(PROVIDED.__getitem__).decode(tree)


@given(values)
def test_a_value_comes_back_the_same(value):
    back = there_and_back(value)
    assert type(back) is type(value)
    assert difference(value, back, Tolerance(0)) is None


@pytest.mark.parametrize("index", range(len(EXPECTED)))
def test_each_type_comes_back_equal_to_itself_alone(index):
    back = there_and_back(EXPECTED[index])
    equal = [n for n, value in enumerate(EXPECTED) if not difference(value, back, Tolerance())]
    assert equal == [index]


@settings(max_examples=400)
@given(trees)
def test_any_tree_is_a_plain_value_or_malformed(tree):
    try:
        value = decoded(tree)
    except Malformed:
        return
    assert not callable(value)
    read_reply(json.dumps({"value": tree}).encode())


@settings(max_examples=400)
@given(st.sampled_from(seeds()), st.integers(0, 200), st.integers(0, 3), st.binary(max_size=3))
def test_a_damaged_reply_is_read_without_an_exception(line, start, length, junk):
    start %= len(line)
    assert read_reply(line[:start] + junk + line[start + length :]) is None


@pytest.mark.parametrize(
    "tree",
    [
        {"Fraction": "1e999999999"},
        {"Decimal": "1e999999999"},
        {"Decimal": "sNaN"},
        {"set": [{"int": hex(n * (2**61 - 1))} for n in range(5000)]},
        {"graph": [{"ref": 0}, [["os:stat_result", []]]]},
        {"graph": [{"ref": 0}, [["fuzz_decoder:Path", []]]]},
        {"named": ["fuzz_decoder:Point", 1]},
        {"ref": 0},
    ],
)
def test_costly_or_foreign_trees_are_malformed(tree):
    with pytest.raises(Malformed):
        decoded(tree)
