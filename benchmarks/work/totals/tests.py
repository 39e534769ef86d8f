"""50 runs, each in a subprocess."""

import random
import subprocess
import sys

import pytest


@pytest.mark.parametrize("seed", range(50))
def test_run(seed):
    chance = random.Random(seed)
    numbers = [chance.randint(-999, 999) for _ in range(chance.randint(1, 8))]
    typed = "".join(f"{number}\n" for number in [len(numbers), *numbers])
    command = [sys.executable, "solution.py"]
    done = subprocess.run(command, input=typed, capture_output=True, text=True, check=True)
    assert done.stdout == f"Total: {sum(numbers)}\nLargest: {max(numbers)}\n"
