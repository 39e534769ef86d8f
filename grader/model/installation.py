"""This copy of the grader: its name, its version, and where it lies."""

import os

DISTRIBUTION = "coursework-grader"
"""The name that pip knows. The distribution `grader` is an unrelated package."""
VERSION = "0.3.0"
PACKAGE_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
"""The folder `grader`. In a kit, that is a path within `check.pyz`."""
