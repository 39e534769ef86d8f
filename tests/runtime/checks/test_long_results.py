import pytest
from harness import Course

SPEC = """
title: Zeros
submit: [task.py]
checks:
  - {name: zeros, points: 1, call: "zeros(12_000)"}
"""
NOISY = "import math\ndef zeros(n): return [math.sin(math.pi * k) for k in range(n)]\n"


@pytest.mark.slow
def test_the_noise_of_a_long_result_is_forgiven_from_a_stored_suite(tmp_path):
    course = Course(tmp_path, SPEC, NOISY)
    course.grade(NOISY)
    results = course.batch(
        {
            "exact": "def zeros(n): return [0.0] * n\n",
            "off": "def zeros(n): return [0.0] * (n - 1) + [0.001]\n",
        }
    )
    assert results["exact"].score == 1
    assert results["off"].score == 0
