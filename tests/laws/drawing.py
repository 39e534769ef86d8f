"""What the laws share: their seeds, and a course that is made of drawn checks."""

import random

import pytest
import yaml
from harness import Course

# `make test` tries the first seed. The others draw more, and are slow.
DRAWS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))]


class _Dumper(yaml.SafeDumper):
    """Writes a text of several lines under a `|`, as a transcript must be written."""

    def represent_scalar(self, tag, value, style=None):
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def chance_and_size(seed):
    """The generator of a draw, and the factor on how much the draw takes."""
    return random.Random(seed), 3 if seed else 1


def course_of(folder, checks, reference, staff=None):
    """`checks` has the keys of each check by its name. Every check is worth one point."""
    spec = {
        "title": "Law",
        "submit": ["task.py"],
        "checks": [{"name": name, "points": 1, **keys} for name, keys in checks.items()],
    }
    return Course(folder, yaml.dump(spec, Dumper=_Dumper, sort_keys=False), reference, staff)


def reports(results, names):
    """The reports of those among the named checks that failed, for an assertion to show."""
    return {name: results.output(name) for name in results.failed if name in names}
