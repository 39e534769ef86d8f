"""Turns Pydantic's errors about a YAML file's values into a Mistake that staff can act on.

The spec's reader calls `explain_invalid` when validation fails. For `points: many`, staff then read
"`points` is 'many', but should be a number." A `Key` is the path to a value in the file, such as
`("checks", 0, "points")`, from which the Mistake later gets its line number.
"""

from __future__ import annotations

import dataclasses
import re
import typing
from typing import Any

import pydantic

from grader.model.errors import Mistake, did_you_mean
from grader.staff.spec.check_keys import Key
from grader.staff.spec.syntax_mistakes import USE_A_BLOCK

# Pydantic's word for a type -> what staff are told to write.
_WANTED = {
    "string": "text",
    "list": "a list, such as `[a, b]`",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
}


def explain_invalid(kind: type, content: Any, invalid: pydantic.ValidationError) -> Mistake:
    """The most useful of the reasons why `content` is no instance of the dataclass `kind`."""
    unknown = "unexpected_keyword_argument"
    found = [(error, _real_key(content, error["loc"][1:])) for error in invalid.errors()]
    # Pick one error. An unknown key comes first, since a misspelling also explains a missing key.
    # Then the deepest error wins: of a union's branches, that branch came closest to fitting.
    error, key = max(
        found,
        key=lambda pair: (pair[0]["type"] == unknown, len(pair[1]), pair[0]["type"] == "missing"),
    )
    name = error["loc"][-1]
    if error["type"] == unknown:
        known = _keys_at(kind, key[:-1])
        fix = did_you_mean(str(name), known) or f"The keys are: {', '.join(known)}."
        return Mistake(f"`{name}` is not a key here.", fix, key=key)
    if error["type"] == "missing":
        return Mistake(f"`{name}` is missing.", f"Add `{name}:`.", key=key)
    subject = next((f"`{part}`" for part in reversed(key) if isinstance(part, str)), "The file")
    if key and isinstance(key[-1], int):
        subject = f"An entry of {subject}"
    if error["type"].startswith(("greater_than", "less_than")):
        cause = f"{subject} is {error['input']}, which is out of range."
        return Mistake(cause, f"Use a number that is {_wanted(error['msg'])}.", key=key)
    choices = dict.fromkeys(_wanted(other["msg"]) for other, at in found if at == key)
    wanted = " or ".join(choices)
    shown = repr(error["input"])[:60] if error["input"] != "" else "empty"
    fix = f"Write one value. {USE_A_BLOCK}" if wanted == "text" else f"Write {wanted}."
    return Mistake(f"{subject} is {shown}, but should be {wanted}.", fix, key=key)


def _wanted(message: str) -> str:
    """What a message of Pydantic's asks for: "Input should be a valid string" gives "text"."""
    wanted = re.sub(r"^Input should be (a valid )?|, (unable|got).*", "", message)
    return _WANTED.get(wanted, "keys with values" if "dictionary" in wanted else wanted)


def _real_key(content: Any, location: Key) -> Key:
    """An error's location, without the names that Pydantic gives to the branches of a union."""
    key = []
    for part in location:
        if (isinstance(content, dict) and part in content) or (
            isinstance(content, list) and isinstance(part, int)
        ):
            content = content[part]  # type: ignore[index]
            key.append(part)
    return tuple(key)


def _keys_at(kind: Any, key: Key) -> list[str]:
    """The keys that are allowed at this position, found by following the fields' annotations."""
    for part in key:
        hints = {name.rstrip("_"): hint for name, hint in typing.get_type_hints(kind).items()}
        options = [hints[part]] if part in hints else [kind]
        kind = options.pop()
        # Unwrap annotations such as `list[Check] | None` until a dataclass turns up.
        while not dataclasses.is_dataclass(kind):
            options += typing.get_args(kind)
            kind = options.pop()
    # Staff don't write a check's field `part`: it is filled in from the enclosing part of the spec.
    fields = [f for f in dataclasses.fields(kind) if (f.name, f.default) != ("part", "")]
    # A field that is named after a Python keyword ends with `_`, which its key doesn't.
    return [field.name.rstrip("_") for field in fields]
