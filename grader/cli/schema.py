"""`grader schema`: prints the JSON Schema of a spec."""

from __future__ import annotations

import argparse
import json

from grader.staff.spec.schema import json_schema


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments, of which it has none."""


def run(arguments: argparse.Namespace) -> int:
    """Prints the schema."""
    print(json.dumps(json_schema(), indent=1, sort_keys=True))
    return 0
