"""Sphinx's settings for `make docs`.

The sources are rooted at the repository, so that the README and the changelog are checked too.
"""

import re

from pygments.lexers.special import TextLexer

project = html_title = "grader"
extensions = ["myst_parser"]
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
myst_heading_anchors = 4  # the same anchors as on GitHub
highlight_language = "none"
smartquotes = False  # or an option's `--` would become a dash

html_theme = "furo"
html_copy_source = html_show_copyright = html_use_index = False


def add_sidebar(app, name, source):
    """Makes the sidebar from the lists of links in index.md, which thus stays plain Markdown."""
    if name == root_doc:
        for section in source[0].split("\n## ")[1:]:
            caption = section.partition("\n")[0]
            links = re.findall(r"^- \[(.+)\]\((.+)\)", section, re.M)
            entries = "".join(f"{title} <{path}>\n" for title, path in links)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"


def setup(app):
    app.add_lexer("csv", TextLexer)  # git hosts know this language, but Pygments doesn't
    app.connect("source-read", add_sidebar)
