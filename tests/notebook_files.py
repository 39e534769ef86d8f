"""Writes notebooks for tests."""

import json
import textwrap


def code(text, **metadata):
    cell = {"cell_type": "code", "execution_count": None, "outputs": []}
    return cell | _content(text, metadata)


def prose(text, **metadata):
    return {"cell_type": "markdown"} | _content(text, metadata)


def notebook(*cells):
    """The bytes of a notebook. A plain text is a cell of code."""
    cells = [code(cell) if isinstance(cell, str) else cell for cell in cells]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def _content(text, metadata):
    lines = textwrap.dedent(text).strip("\n").splitlines(keepends=True)
    return {"metadata": metadata, "source": lines}
