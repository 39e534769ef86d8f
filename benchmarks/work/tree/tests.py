"""The tree beside a set, in a state machine of 100 examples."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from solution import Tree


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.tree, self.model = Tree(), set()

    @rule(key=st.integers())
    def insert(self, key):
        self.tree.insert(key)
        self.model.add(key)

    @rule(key=st.integers())
    def delete(self, key):
        self.tree.delete(key)
        self.model.discard(key)

    @rule(key=st.integers())
    def contains(self, key):
        assert (key in self.tree) == (key in self.model)

    @rule()
    def minimum(self):
        if self.model:
            assert self.tree.minimum() == min(self.model)
        else:
            with pytest.raises(ValueError):
                self.tree.minimum()

    @invariant()
    def observations(self):
        assert len(self.tree) == len(self.model)
        assert self.tree.keys() == sorted(self.model)


TestTree = Machine.TestCase
TestTree.settings = settings(max_examples=100, deadline=None, derandomize=True)
