"""Renders the parts of an answer as HTML. Nothing that a student wrote is trusted.

Code is escaped as it is highlighted. Markdown and HTML go through a sanitiser. Pictures become
`data:` addresses in `<img>`, where a browser runs no script of an SVG. The page's content security
policy is a second barrier.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer
from pygments.lexers.special import TextLexer

from grader.model.records import Files
from grader.runtime.reports.text import escape_controls
from grader.staff.batch.feedback.answers import MEDIA, Part
from grader.staff.batch.feedback.code import lines_html
from grader.staff.batch.feedback.pdf import pdf_pages

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_MAX_OUTPUT = 200_000  # characters of one output of a cell
_MAX_IN_FEEDBACK = 50_000  # characters of an answer, besides its pictures
_BASE64 = re.compile(r"[A-Za-z0-9+/]{60,}")


class ShownPart(NamedTuple):
    """A part as the template needs it."""

    name: str
    rendered: Markup  # what Markdown, HTML or a picture looks like
    source: Markup  # the numbered lines
    outputs: list[Markup]
    has_comments: bool
    first_line: int


def highlighting_css() -> str:
    """The colours of code, for a light and for a dark screen."""
    light, dark = (
        "\n".join(HtmlFormatter(style=style).get_token_style_defs(".code"))  # type: ignore[no-untyped-call]
        for style in ("xcode", "github-dark")
    )
    media = "@media (prefers-color-scheme: {}) {{ {} }}"
    return media.format("light", light) + media.format("dark", dark)


def pdf_html(data: bytes) -> Markup:
    """The pages of a PDF as pictures."""
    pages, is_whole = pdf_pages(data)
    html = Markup().join(_embedded(f"data:image/png;base64,{page}") for page in pages)
    what = "The rest of this PDF" if pages else "This PDF"
    notice = Markup('<p class="notice">{} can\'t be shown. It is damaged, locked or too large.</p>')
    return html if is_whole else html + notice.format(what)


def shown_parts(
    parts: list[Part], files: Files, comments: Mapping[tuple[int, int], list[str]]
) -> Iterator[ShownPart]:
    """Renders an answer. `comments` are by the part's position and the student's line number."""
    for position, part in enumerate(parts, 1):
        lines, cell = part.lines, part.cell or {}
        text = escape_controls("\n".join(lines))
        own = {number: texts for (at, number), texts in comments.items() if at == position}
        lexer = (PythonLexer if part.suffix == ".py" else TextLexer)(stripnl=False)
        coloured = highlight(f"{text}\n", lexer, HtmlFormatter(nowrap=True)).split("\n")
        rendered = Markup()
        if part.suffix in MEDIA:
            rendered = _embedded(_address(part.name, part.data))
        elif part.suffix in (".md", ".html"):
            html = _MARKDOWN.render(text) if part.suffix == ".md" else text
            rendered = _sanitised(html, files, _as_dict(cell.get("attachments")))
        elif not lines:
            rendered = Markup("<p>This kind of file can't be shown.</p>")
        outputs = cell.get("outputs")
        yield ShownPart(
            part.name,
            rendered,
            lines_html(
                range(part.first_line, part.first_line + len(lines)),
                coloured[: len(lines)],
                (),
                own,
            ),
            [_output(_as_dict(each)) for each in outputs] if isinstance(outputs, list) else [],
            bool(own),
            part.first_line,
        )


def parts_for_feedback(parts: list[Part], files: Files) -> list[ShownPart]:
    """Renders an answer for the student's page, in such a way that no answer can slow a batch.

    Code is not highlighted, a PDF is only named, and a very long answer is left out.
    """
    size = sum(len(_BASE64.sub("", repr(part.cell or part.lines))) for part in parts)
    changes: dict[str, Any] = {".py": {"suffix": ".txt"}, ".pdf": {"data": b""}}
    plain = [part._replace(**changes.get(part.suffix, {})) for part in parts]
    return list(shown_parts(plain, files, {})) if size <= _MAX_IN_FEEDBACK else []


def _output(output: dict[str, Any]) -> Markup:
    """A cell's saved output in its richest form that needs no script."""
    forms = _as_dict(output.get("data"))
    if picture := _picture_in(forms):
        return _embedded(picture)
    html = _joined(forms.get("text/html"))[:_MAX_OUTPUT]
    html = html or _MARKDOWN.render(_joined(forms.get("text/markdown"))[:_MAX_OUTPUT])
    if (rich := _sanitised(html, {}, {})).strip():
        return rich
    text = _joined(forms.get("text/plain") or output.get("text"))
    text = text or _joined(output.get("traceback"), "\n")
    return Markup("<pre>{}</pre>").format(escape_controls(_COLOUR_CODE.sub("", text[:_MAX_OUTPUT])))


def _picture_in(forms: dict[str, Any]) -> str:
    """The address of the picture among a notebook's forms of one value, or ""."""
    for kind in MEDIA.values():
        if text := _joined(forms.get(kind)):
            if kind == MEDIA[".svg"]:  # the only form that a notebook doesn't store in Base64
                return _address("plot.svg", text.encode(errors="replace"))
            return f"data:{kind};base64,{escape_controls(''.join(text.split()))}"
    return ""


def _address(name: str, data: bytes) -> str:
    kind = MEDIA.get(PurePosixPath(name).suffix.lower())
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def _embedded(address: str) -> Markup:
    """A picture, or the place of a PDF. The marking page's script fills that from `pdf_html`."""
    if address.startswith(f"data:{MEDIA['.pdf']}"):
        return Markup('<div data-pdf="{}"></div>').format(address.split(",")[1])
    return Markup('<img src="{}" alt="The student\'s picture">').format(address)


def _sanitised(html: str, files: Files, attachments: dict[str, Any]) -> Markup:
    """HTML without scripts, styles or forms. A picture can only be one that was handed in."""
    pictures = {f"attachment:{n}": _picture_in(_as_dict(each)) for n, each in attachments.items()}

    def checked(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "href":
            return value if value.startswith(("https://", "http://")) else None
        if attribute != "src" or value.startswith("data:image/"):
            return value
        name = unquote(value).removeprefix("./")
        # Each picture is shown once, so that a short text can't make a huge page.
        return _address(name, unshown.pop(name)) if name in unshown else pictures.pop(name, None)

    unshown = dict(files)
    schemes = {"http", "https", "data", "attachment"}
    html = html.encode(errors="replace").decode()
    return Markup(nh3.clean(html, attribute_filter=checked, url_schemes=schemes))


def _as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _joined(value: object, separator: str = "") -> str:
    """A notebook's text, which is a string or a list of strings."""
    pieces = value if isinstance(value, list) else [value]
    return separator.join(piece for piece in pieces if isinstance(piece, str))
