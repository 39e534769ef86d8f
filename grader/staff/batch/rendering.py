"""Loads the Jinja templates of the HTML pages. Every value that is inserted is escaped."""

from __future__ import annotations

import base64
import functools
import hashlib
import re
from pathlib import Path
from types import SimpleNamespace

import jinja2
from markupsafe import Markup, escape

from grader.model import cache
from grader.model.results import points_text
from grader.model.wording import counted
from grader.runtime.reports.text import escape_controls, steps_text, trace_text
from grader.staff.build.cache import cache_key

_FOLDER = Path(__file__).with_name("templates")


@functools.cache
def asset(name: str) -> Markup:
    """A style sheet or a script, to be put into a page as it is."""
    return Markup((_FOLDER / name).read_text("utf-8"))


def script_hash(name: str) -> str:
    """The hash by which a page's content security policy allows this script, and no other."""
    return base64.b64encode(hashlib.sha256(asset(name).encode()).digest()).decode()


def prose(text: str) -> Markup:
    """A message as HTML, in which a name between backticks is set as code."""
    escaped = str(escape(escape_controls(text)))
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escaped))


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    auto_reload=False,
    # Compiling the templates would be a third of a batch's start-up. Despite its name, this class
    # takes any object with `get` and `set`.
    bytecode_cache=jinja2.MemcachedBytecodeCache(
        SimpleNamespace(
            get=functools.partial(cache.recall, kind="program"),
            set=functools.partial(cache.remember, kind="program"),
        ),
        prefix=cache_key("templates"),
    ),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: escape_controls(value) if type(value) is str else value,
)
_ENVIRONMENT.filters |= {
    "points": points_text,
    "counted": counted,
    "thousands": "{:,}".format,
    "where": trace_text,
    "steps": steps_text,
    "prose": prose,
}
_ENVIRONMENT.globals = {"asset": asset}  # without Jinja's own, which each page would copy
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
template = _ENVIRONMENT.get_template  # compiles each template once
