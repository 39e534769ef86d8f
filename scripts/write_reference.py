"""Writes the manual's lists of keys and commands, and the JSON Schema, from the code.

Run `make reference` after changing a key, an option or its description.
"""

import argparse
import importlib
import json
import re
from pathlib import Path

from grader.cli import COMMANDS
from grader.runtime.kit.checker import make_parser
from grader.staff.spec.check_keys import kinds
from grader.staff.spec.schema import json_schema, schema_definitions
from grader.staff.verify.expectations import VerifyFile

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- Don't edit this page. `make reference` generates it from the code. -->"

KEYS_INTRODUCTION = """\
These are the keys of an assignment's spec, `assignments/NAME/assignment.yaml`, and of its
`verify.yaml`. The [tutorial](../tutorial.md) shows a whole spec.

Every value is read as text first, so `no`, `010` and `1e3` in an expression mean what they mean in
Python. [The guide to functions](../how-to/functions.md) says when an expression needs a `|`. For
completion in an editor, use
[assignment.schema.json](../assignment.schema.json), which `grader schema` also prints."""

COMMANDS_INTRODUCTION = """\
Run `grader` in your course's folder. `grader COMMAND --help` prints the same descriptions.

| Exit status | Meaning |
| --- | --- |
| 0 | The command did its work. For `grade` and `batch`, the scores make no difference. |
| 1 | `verify` found a problem. |
| 2 | There is a mistake in the command or in the assignment. |
| 3 | Grading broke. Such a *fault* is never a student's grade. |"""

TYPE_NAMES = {"string": "text", "boolean": "boolean", "array": "list", "object": "mapping"}


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |"
        for line in lines
    )


class Tables:
    """Makes a page's tables. A row that an earlier table has is replaced by a link to that one."""

    def __init__(self, headings):
        self.headings = headings
        self.links = {}  # to the first section that has each row

    def blocks(self, title, rows):
        """The table for the section with this title, and links for the rows that it shares."""
        anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        own, shared = [], {}
        for row in map(tuple, rows):
            if row in self.links:
                shared.setdefault(self.links[row], []).append(row[0])
            else:
                self.links[row] = f"[{title}](#{anchor})"
                own.append(row)
        pointers = [
            f"Described under {link}: {', '.join(names)}." for link, names in shared.items()
        ]
        return [table(self.headings, own) if own else "", *pointers]


class KeysPage:
    """keys.md. A mapping inside a key, such as `late`, gets a table after that key's first use."""

    def __init__(self):
        spec = json_schema()
        self.definitions = schema_definitions(VerifyFile) | spec["$defs"]
        self.markers = {}  # the keys that mark each kind of check, by the name of its class
        for key, kind in kinds().items():
            self.markers.setdefault(kind.__name__, []).append(key)
        self.anchors = {}  # where each nested mapping is described, by the name of its class
        self.tables = Tables(["Key", "Type", "Default", "Meaning"])
        self.blocks = ["# Keys", NOTICE, KEYS_INTRODUCTION]

        self.add("## Settings", "These keys stand at the top level of the spec.", spec)
        self.add("## Parts", "A part stands under `checks`, and groups checks.", "Part")
        self.add_checks()
        self.add("## verify.yaml", "See [verifying](../how-to/verify.md).", VerifyFile.__name__)

    def add_checks(self):
        """Describes once the keys that all kinds share, and then each kind's own keys."""
        keys_of = {kind: self.definitions[kind]["properties"] for kind in self.markers}
        common = {
            key: schema
            for key, schema in next(iter(keys_of.values())).items()
            if all(keys.get(key) == schema for keys in keys_of.values())
        }
        introduction = (
            "Any check can have these keys. A further key, such as `call`, sets its kind."
        )
        self.add("## Every check", introduction, {"properties": common, "required": ["name"]})
        for kind, markers in self.markers.items():
            keys = {key: keys_of[kind][key] for key in (*markers, *keys_of[kind])}
            own = {key: schema for key, schema in keys.items() if key not in common}
            definition = self.definitions[kind] | {"properties": own}
            self.add(f"## `{markers[0]}` checks", "", definition)

    def add(self, heading, introduction, definition):
        """Adds a section with a table of keys, and then the sections of its nested mappings."""
        if isinstance(definition, str):
            definition = self.definitions[definition]
        rows, nested = [], []
        for key, schema in definition["properties"].items():
            default = "required" if key in definition.get("required", []) else default_of(schema)
            types = self.type_of(key, schema, nested)
            rows.append([f"`{key}`", types, default, schema.get("description", "")])
        self.blocks += [heading, introduction, *self.tables.blocks(heading.lstrip("# "), rows)]
        for key, name in nested:
            self.add(f"### Inside `{key}`", "", name)

    def type_of(self, key, schema, nested):
        """The type in words. Adds to `nested` each mapping that has no section yet."""
        if key == "checks":
            return "list of [checks](#every-check)"
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            if name not in self.anchors:
                self.anchors[name] = f"#inside-{key}"
                nested.append((key, name))
            return f"[mapping]({self.anchors[name]})"
        if "enum" in schema:
            return " or ".join(f"`{value}`" for value in schema["enum"])
        if "anyOf" in schema:
            options = [option for option in schema["anyOf"] if option != {"type": "null"}]
            return " or ".join(dict.fromkeys(self.type_of(key, o, nested) for o in options))
        if "items" in schema:
            items = self.type_of(key, schema["items"], nested)
            return f"list ({items})" if "](" in items or "`" in items else "list"
        # Further types in a list are only there for editors, which guess at a value's type.
        name = schema["type"][0] if isinstance(schema["type"], list) else schema["type"]
        return TYPE_NAMES.get(name, name)


def default_of(schema):
    value = schema.get("default")
    if value is None or value == "":
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def command_section(parser, tables):
    """Describes a command. The usage line is made here, since argparse's differs by version."""
    usage, rows = [parser.prog], []
    for action in parser._actions[1:]:  # the first is --help
        value = action.metavar or "|".join(action.choices or [])
        spelt = f"{', '.join(action.option_strings)} {value}".strip()
        rows.append([f"`{spelt}`", action.help])
        if not action.option_strings:
            usage.append({"*": f"[{value} ...]", "?": f"[{value}]"}.get(action.nargs, value))
        elif action.required:
            usage.append(f"{action.option_strings[0]} {value}")
    synopsis = f"`{' '.join(usage)}`"
    return [f"## {parser.prog}", synopsis, parser.description, *tables.blocks(parser.prog, rows)]


def commands_blocks():
    blocks = ["# Commands", NOTICE, COMMANDS_INTRODUCTION]
    tables = Tables(["Argument", "Meaning"])
    for name, description in COMMANDS.items():
        parser = argparse.ArgumentParser(prog=f"grader {name}", description=description)
        importlib.import_module(f"grader.cli.{name}").add_arguments(parser)
        blocks += command_section(parser, tables)
    return blocks + command_section(make_parser(), tables)


def generated_files():
    """The text of each generated file, by its path."""
    pages = {"keys.md": KeysPage().blocks, "commands.md": commands_blocks()}
    return {
        DOCS / "assignment.schema.json": json.dumps(json_schema(), indent=1, sort_keys=True) + "\n",
        **{
            DOCS / "reference" / name: "\n\n".join(filter(None, blocks)) + "\n"
            for name, blocks in pages.items()
        },
    }


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8", newline="\n")
