"""The list of the worker's entry points is true."""

import ast
from typing import get_args

import pytest
from harness import REPOSITORY

from grader.wire.protocol import Entry


@pytest.mark.parametrize("entry", [entry for entry in get_args(Entry) if "." in entry])
def test_an_entry_names_a_function_of_the_worker(entry):
    *module, function = entry.split(".")
    source = REPOSITORY.joinpath("grader/worker", *module).with_suffix(".py").read_text("utf-8")
    assert function in [getattr(node, "name", "") for node in ast.parse(source).body]
