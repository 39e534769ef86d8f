from __future__ import annotations

import argparse
import json

from grader.staff.spec.reading import json_schema


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(arguments: argparse.Namespace) -> int:
    print(json.dumps(json_schema(), indent=1, sort_keys=True))
    return 0
