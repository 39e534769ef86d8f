"""A file of the reference: its text by statement, and the marks that staff have put on it.

A *mark* is a comment on or right above a statement, which says what the starter gets:

    LIMIT = 10  # starter: keep      Students get the statement whole.
    def helper(x):  # starter: stub  Students get the definition without its body.

module_writer.py asks a `MarkedFile` for marks and for the original text of statements.
"""

from __future__ import annotations

import ast
import io
import re
import tokenize
from importlib.util import decode_source

from grader.model.errors import Mistake
from grader.staff.syntax import Definition, comments_in, first_line, header_lines

_MARK = re.compile(r"#\s*starter\s*:\s*(\w*)", re.IGNORECASE)
_NEAR_MARK = re.compile(r"#\s*sta\w*r\w*[\W_]+(keep|stub)\W*$", re.IGNORECASE)


class MarkedFile:
    """One parsed file of the reference, with its `# starter:` marks."""

    def __init__(self, path: str, data: bytes, tree: ast.Module) -> None:
        self.path = path
        self.tree = tree
        self._text = decode_source(data)
        self._lines = self._text.split("\n")
        self._comments = comments_in(self._text)
        self._mark_lines: set[int] = set()
        self._marks: dict[ast.stmt, str] = {}
        for number, comment in self._comments.items():
            if found := _MARK.search(comment.string):
                self._mark_lines.add(number)
                self._place(found[1].lower(), number)
            elif _NEAR_MARK.search(comment.string):
                fix = "Write `# starter: keep` or `# starter: stub`."
                raise self._mistake(number, f"`{comment.string}` is nearly a mark.", fix)

    def mark(self, node: ast.stmt) -> str:
        """The statement's mark: `keep`, `stub` or nothing."""
        return self._marks.get(node, "")

    def has_marks(self, node: ast.stmt) -> bool:
        """Whether the statement, or one inside it, is marked."""
        return any(inner in self._marks for inner in ast.walk(node))

    def whole(self, node: ast.stmt) -> str:
        """The statement as it was written, less the marks."""
        return "\n".join(
            self._uncommented(number) if number in self._mark_lines else self._lines[number - 1]
            for number in range(first_line(node), (node.end_lineno or 0) + 1)
            if number not in self._mark_lines or self._uncommented(number)
        )

    def segment(self, node: ast.stmt) -> str:
        """The statement's text, from its first character to its last."""
        # `ast.get_source_segment` would split the whole file again for each statement.
        *lines, last = (line.encode() for line in self._lines[node.lineno - 1 : node.end_lineno])
        return b"\n".join([*lines, last[: node.end_col_offset]])[node.col_offset :].decode()

    def header(self, node: Definition) -> str:
        """The text from `def` or `class` to its colon, as it was laid out, less any comment."""
        lines = [self._uncommented(n) for n in range(node.lineno, first_line(node.body[0]))]
        before_body = "\n".join(filter(str.strip, [*lines, self._before(node.body[0])]))
        return before_body.lstrip().rpartition(":")[0] + ":"

    def docstring(self, node: ast.Module | Definition) -> str:
        """The docstring as it was written, with its quotes. Empty if there is none."""
        return "" if ast.get_docstring(node) is None else self.segment(node.body[0])

    def indentation(self, node: ast.stmt) -> str | None:
        """The space before a statement. None if it doesn't start its line."""
        return None if self._before(node).strip() else self._before(node)

    def _before(self, node: ast.stmt) -> str:
        """The text of a statement's first line, up to the statement."""
        return self._lines[node.lineno - 1].encode()[: node.col_offset].decode()

    def _uncommented(self, number: int) -> str:
        line, comment = self._lines[number - 1], self._comments.get(number)
        return line[: comment.start[1]].rstrip() if comment else line

    def _place(self, word: str, number: int) -> None:
        """Ties the mark on a line to its statement. The marks of earlier lines are known by now."""
        if word not in ("keep", "stub"):
            raise self._mistake(number, f"`starter: {word}` is not a mark.", "Use keep or stub.")
        # A mark on a line of its own belongs to the next line that is not just a comment.
        line = number
        while line in self._comments and not self._uncommented(line):
            line += 1
        # Descend through the classes and the function that contain that line.
        body, in_function = self.tree.body, False
        while node := next((n for n in body if first_line(n) <= line <= (n.end_lineno or 0)), None):
            if self.mark(node) == "keep":
                return
            if line in header_lines(node) and self.indentation(node) is not None:
                if word == "stub" and (in_function or not isinstance(node, Definition)):
                    fix = "Use `# starter: keep`, or move the mark."
                    raise self._mistake(number, "Only a function or a class has a stub.", fix)
                self._marks[node] = word
                return
            if in_function or not isinstance(node, Definition):
                break
            body, in_function = node.body, not isinstance(node, ast.ClassDef)
        raise self._mistake(
            number,
            "This mark is on nothing that can be kept by itself.",
            "Put it on, or right above, a statement of a module, a class or a function's body. "
            "An `if` or a loop is kept whole or not at all.",
        )

    def _mistake(self, number: int, cause: str, fix: str) -> Mistake:
        return Mistake(cause, fix, place=f"the reference's {self.path}:{number}")
