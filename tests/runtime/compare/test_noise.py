"""A float gets the same leeway in a long reply, whose leeway is worked out late, as in a short."""

import pytest

from grader.record.leeway import with_noise
from grader.runtime.checks.trials.records import expectation, leeway_of
from grader.runtime.compare.tolerance import Leeway


@pytest.mark.parametrize("padding", [0, 1000])
def test_only_floats_that_moved_a_little_get_leeway(padding):
    steady = [2.0] * padding
    found = with_noise(
        Leeway(), [1e-3, 5e-3, 7.0, *steady], [[1e-3 + 1e-13, 5e-3, 8.0, *steady]], []
    )
    noise = leeway_of(expectation("{}", found)).noise
    assert noise.explains(1e-3, 1e-3 + 9e-10) and not noise.explains(1e-3, 1e-3 + 2e-9)
    assert not (noise.explains(5e-3, 5e-3 + 9e-10) or noise.explains(7.0, 7.000001))
    assert with_noise(Leeway(), [1.0, *steady], [[1.0, *steady]], []) == Leeway()
