"""Five results of 200,000 floats. `pytest.approx` would take far longer than `isclose`."""

import math

import pytest
from solution import wave


@pytest.mark.parametrize("pitch", range(1, 6))
def test_wave(pitch):
    expected = [math.sin(pitch * step / 1000) for step in range(200_000)]
    result = wave(pitch, 200_000)
    assert len(result) == len(expected)
    assert all(map(math.isclose, result, expected))
