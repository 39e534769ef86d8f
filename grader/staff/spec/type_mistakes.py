"""Turns Pydantic's errors about a YAML file's values into mistakes that staff can act on.

The spec's reader calls `explain_invalid` when validation fails. For `points: many`, staff then read
"`points` is 'many', but should be a number." A `Key` is the path to a value in the file, such as
`("checks", 0, "points")`, from which the Mistake later gets its line number.
"""

from __future__ import annotations

import dataclasses
import re
import typing
from collections.abc import Collection
from typing import Any

import pydantic

from grader.model.errors import Mistake, did_you_mean, nearest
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


_UNKNOWN = "unexpected_keyword_argument"
_FROM_REFERENCE = "Remove it: the expected answer comes from running the reference."
# Keys that newcomers guess: a key that shows where the advice applies, the guesses, and the advice.
_GUESSES = [
    ("visibility", "visible hidden public", "Write `visibility: visible`, or `hidden`."),
    ("holds", "expected expect result returns", f"{_FROM_REFERENCE} For a rule, use `holds`."),
    ("stdin", "expected output stdout", _FROM_REFERENCE),
    ("given", "inputs", "Did you mean `given`?"),
    ("stdin", "input inputs", "Did you mean `stdin`?"),
    ("call", "variable function test", "Use `call`, such as `call: total` or `call: area(2, 3)`."),
    ("points", "marks score weight pts pints", "Did you mean `points`?"),
    ("answer", "cell file", "Did you mean `answer`?"),
]


def fix_for_key(name: str, known: Collection[str]) -> str:
    """Advice about a key that is not among the `known` keys, or nothing."""
    fixes = (fix for key, guesses, fix in _GUESSES if key in known and name in guesses.split())
    return next(fixes, did_you_mean(name, known))


def explain_invalid(kind: type, content: Any, invalid: pydantic.ValidationError) -> list[Mistake]:
    """A mistake for each value that keeps `content` from being an instance of the class `kind`."""
    found = [(error, _real_key(content, error["loc"][1:])) for error in invalid.errors()]
    # Pydantic reports each branch of a union. The branch with the deepest error came closest to
    # fitting, so an error about a whole value gives way to any error about a part of that value.
    within = {key[:end] for _, key in found for end in range(len(key))}
    within |= {key for error, key in found if error["type"] == "missing"}
    # A misspelt key also explains why the right key is missing.
    meant = {
        (*key[:-1], guess)
        for error, key in found
        if error["type"] == _UNKNOWN
        for guess in nearest(str(key[-1]), _keys_at(kind, key[:-1]))
    }
    mistakes: dict[Key, Mistake] = {}
    for error, key in found:
        is_missing = error["type"] == "missing"
        at = (*key, error["loc"][-1]) if is_missing else key
        # Several branches may refuse one value, which is still one mistake.
        if at not in mistakes and at not in (meant if is_missing else within):
            messages = [other["msg"] for other, where in found if where == key]
            mistakes[at] = _explain(kind, error, key, messages)
    return list(mistakes.values())


def _explain(kind: type, error: Any, key: Key, messages: list[str]) -> Mistake:
    """The mistake for one error. `messages` has all that Pydantic says about the same value."""
    name = error["loc"][-1]
    if error["type"] == _UNKNOWN:
        known = _keys_at(kind, key[:-1])
        fix = fix_for_key(str(name), known) or f"The keys are: {', '.join(known)}."
        return Mistake(f"`{name}` is not a key here.", fix, key=key)
    if error["type"] == "missing":
        return Mistake(f"`{name}` is missing.", f"Add `{name}:`.", key=key)
    subject = next((f"`{part}`" for part in reversed(key) if isinstance(part, str)), "The file")
    if key and isinstance(key[-1], int):
        subject = f"An entry of {subject}"
    if error["type"].startswith(("greater_than", "less_than")):
        cause = f"{subject} is {error['input']}, which is out of range."
        return Mistake(cause, f"Use a number that is {_wanted(error['msg'])}.", key=key)
    choices = dict.fromkeys(map(_wanted, messages))
    wanted = " or ".join(choices)
    shown = repr(error["input"])[:60] if error["input"] != "" else "empty"
    fix = f"Write one value. {USE_A_BLOCK}" if wanted == "text" else f"Write {wanted}."
    if wanted == _WANTED["list"] and isinstance(error["input"], str) and error["input"]:
        fix = f"Put it in brackets: `[{error['input'][:60]}]`."
    elif error["type"] == "dataclass_type":
        fix = f"Write `key: value`. The keys are: {', '.join(_keys_at(kind, key))}."
    elif error["type"] == "dict_type":
        fix = "Write each entry as `name: value` on a line of its own, without a dash."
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
