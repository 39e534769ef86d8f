import heapq
import io
import json
import os
import pickle
import random
import sys
import unittest
from collections.abc import Mapping, MutableSet
from unittest import mock

import pytest
import task


def typed(text):
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")


def test_json():
    assert json.dumps(task.counts("aab")) == '{"a": 2, "b": 1}'


def test_json_inside_and_indented():
    written = io.StringIO()
    json.dump(task.nested("a"), written, indent=1, default=str)
    assert json.loads(written.getvalue()) == {"words": ["a"], "counts": [{"a": 1}]}


def test_json_keeps_the_order():
    assert json.dumps(task.recent("ab")) == '{"b": 0, "a": 0}'


def test_pickle():
    assert pickle.loads(pickle.dumps(task.counts("aab"))) == {"a": 2, "b": 1}


def test_abstract_classes():
    assert isinstance(task.table([(1, 2)]), Mapping)
    assert isinstance(task.letters("a"), MutableSet)
    assert {**task.table([(1, 2)])} == {1: 2}


def test_object_that_equals_a_tuple():
    assert task.span([3, 1, 2]) == (1, 3)
    assert task.span([3, 1, 2]) != (1, 2)


def test_object_that_equals_a_number():
    assert task.half(3) == 1.5
    assert task.half(3) < 2


def test_object_that_equals_text():
    assert task.title("ab") == "Ab"
    assert task.title("ab").startswith("A")


def test_stdin_as_bytes(monkeypatch):
    monkeypatch.setattr("sys.stdin", typed("1 2"))
    assert task.total() == 3


def test_stdin_wrapped_again(monkeypatch):
    monkeypatch.setattr("sys.stdin", typed("a b\nc d\n"))
    assert task.rows() == [["a", "b"], ["c", "d"]]


def test_stdout_as_bytes(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("a\n"))
    task.echo()
    assert capsys.readouterr().out == "A\n"


def test_print_to_a_stream():
    with mock.patch("builtins.print") as printed:
        task.warn("oh")
    printed.assert_called_once_with("oh", file=sys.stderr)


def test_text_file():
    assert task.count_lines(io.StringIO("a\nb\n")) == 2


def test_binary_file():
    assert task.checksum(io.BytesIO(b"\1\2")) == 3


def test_written_file():
    file = io.StringIO()
    task.write_rows(file, [["a", "b"]])
    assert file.getvalue() == "a,b\n"


def test_function_in_threads():
    assert task.apply(lambda n: n + 1, range(40)) == list(range(1, 41))
    assert task.apply(abs, [-1, 2]) == [1, 2]


def test_environment(monkeypatch):
    with mock.patch.dict(os.environ, {"COLOUR": "red"}):
        assert task.setting("COLOUR") == "red"
    assert task.setting("COLOUR") is None
    monkeypatch.setenv("COLOUR", "blue")
    assert task.setting("COLOUR") == "blue"


def test_seed():
    random.seed(5)
    expected = random.randint(1, 10**9)
    random.seed(5)
    assert task.roll() == expected


def test_lower_recursion_limit():
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(150)
    try:
        assert task.add_up(400) == 80200
    finally:
        sys.setrecursionlimit(usual)


def test_exception_that_holds_an_object():
    store = task.Store()
    assert task.attempt(lambda: {}[store]) is None


def test_many_copies():
    store, items = task.Store(), [[n] for n in range(1100)]
    for item in items:
        store.add(item)
    items[0].append("changed")
    assert store.first() == [0]


def test_many_that_are_kept():
    store, items = task.Store(), [[n] for n in range(1100)]
    for item in items:
        store.keep(item)
    assert store.first() == [0]


def test_cycles():
    kept = task.ring(3)
    for _ in range(40):
        assert task.ring(50)[1][0] == 1
    assert task.apply(lambda cell: cell[1][1][1], [kept])[0] is kept


def test_heap():
    heap = task.heap([2, 1])
    assert (heapq.heappop(heap), heap) == (1, [2])


def test_descriptor(capfd):
    task.shout("a")
    assert capfd.readouterr().out == "a\na\n"


def test_equal_hashes():
    assert len(task.distinct(210)) == 210


def test_signature_of_a_function():
    assert task.call(lambda n: n + 1) == 2


def test_class():
    assert task.Store().__class__ is task.Store


unittest.TestCase.maxDiff = None  # a setting of the tests' own, and no patch


class Classic(unittest.TestCase):
    def test_assertions_on_containers(self):
        self.assertDictEqual(task.counts("a"), {"a": 1})
        self.assertListEqual(task.nested("a b")["words"], ["a", "b"])
        self.assertCountEqual(task.letters("ab"), "ba")
        self.assertSetEqual({"a"}, task.letters("a"))
        self.assertEqual(task.counts("a"), pytest.approx({"a": 1}))
