"""Reads the scripts and texts that go into a kit or an autograder."""

from __future__ import annotations

from pathlib import Path


def template(name: str) -> str:
    """A file of `templates/`, with LF line ends whatever the checkout has."""
    return (Path(__file__).with_name("templates") / name).read_text("utf-8")
