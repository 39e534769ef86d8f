"""Ten small tests."""

import pytest
from solution import mean


@pytest.mark.parametrize("number", range(1, 11))
def test_mean(number):
    assert mean([number, number + 2]) == number + 1
