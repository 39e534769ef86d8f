"""Follows docs/tutorial.md as its reader would, and compares each command's output with the page.

A `console` block holds commands and their output. Any other block belongs to the last file that
the paragraph above it names. It replaces that file, unless the paragraph says "at the end" or the
block is a `diff`. The `sh` block installs the grader, which has been done already.

After changing what a command prints, run this file with `--snapshot-update` to rewrite the page.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from harness import REPOSITORY, write
from markdown_it import MarkdownIt
from playwright.sync_api import expect

TUTORIAL = REPOSITORY / "docs/tutorial.md"
PAGE = TUTORIAL.read_text("utf-8")
PROGRAMS = {"grader": [sys.executable, "-m", "grader"], "python": [sys.executable], "cat": ["cat"]}
# The marking page's port and secret are random. A kit's version depends on what Hypothesis drew.
VARYING = re.compile(r"(?<=http://127\.0\.0\.1:)\S+|(?<=Version: )\w+")


@pytest.mark.slow
def test_the_tutorial_shows_what_happens(tmp_path, monkeypatch, browser, pytestconfig):
    monkeypatch.chdir(tmp_path)
    paragraph, outputs = "", []
    for token in MarkdownIt().parse(PAGE):
        if token.type == "inline":
            paragraph = " ".join(token.content.split())
        elif token.info == "console":
            commands = re.findall(r"^\$ (.*)", token.content, re.M)
            outputs.append("".join(f"$ {line}\n{run(line, browser)}" for line in commands))
        elif token.type == "fence" and token.info != "sh":
            edit(paragraph, token)

    true_page = re.sub(r"(?s)(?<=```console\n).*?(?=```)", lambda _: outputs.pop(0), PAGE)
    if pytestconfig.getoption("--snapshot-update"):
        TUTORIAL.write_text(true_page, "utf-8")
    else:
        assert VARYING.sub("", true_page) == VARYING.sub("", PAGE), "Renew with --snapshot-update."
    assert "Unclear names" in Path("out/feedback/ben.html").read_text("utf-8")


def edit(paragraph, block):
    path, text = Path(re.findall(r"`(\S+/\S+)`", paragraph)[-1]), block.content
    if block.info == "diff":
        lines = text.splitlines(keepends=True)
        before = "".join(line[1:] for line in lines if line[0] != "+")
        after = "".join(line[1:] for line in lines if line[0] != "-")
        text = path.read_text().replace(before, after)
    elif "at the end" in paragraph:
        text = path.read_text() + text
    write(".", {path: text})


def run(command, browser):
    """Returns all that the command prints."""
    program, *arguments = shlex.split(command)
    is_server = arguments[0] == "mark"
    with subprocess.Popen(
        [*PROGRAMS[program], *arguments, *(["--no-browser"] if is_server else [])],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8-sig",
    ) as process:
        first_line = process.stdout.readline()
        if is_server:
            try:
                press_the_keys(browser, address=first_line.split()[-1])
            finally:
                process.kill()
        return first_line + process.stdout.read()


def press_the_keys(browser, address):
    with browser.new_page() as page:
        page.goto(address)
        for keys in ("", "".join(re.findall("<kbd>(.)</kbd>", PAGE))):  # first, only wait
            page.keyboard.type(keys)
            expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=120_000)
