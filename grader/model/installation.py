"""This copy of the grader: its version, and where it lies."""

import os

VERSION = "0.1.0"
PACKAGE_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
"""The folder `grader`. In a kit, that is a path within `check.pyz`."""
