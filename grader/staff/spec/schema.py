"""The JSON Schema of a spec, for editors.

An editor reads the spec with YAML's own guesses at types, where grader takes each scalar as text.
So the schema allows more types than the dataclasses declare.

`grader schema` prints this. Pydantic derives a schema from the dataclasses: `Document` is the whole
spec, a `Part` is a named group of checks, and each kind of check has its own class. The rest of
this file adjusts that schema.
"""

from __future__ import annotations

import ast
import inspect
from itertools import pairwise
from types import GenericAlias
from typing import Any

import pydantic
from pydantic.json_schema import GenerateJsonSchema

from grader.runtime.checks.base import Check, Generated
from grader.runtime.compare.tolerance import Tolerance
from grader.staff.spec.check_keys import kinds
from grader.staff.spec.reading import Document, Part
from grader.staff.spec.yaml_file import CONFIG

# YAML takes `1e-6` for text.
_NUMBER = {"type": ["number", "string"], "pattern": "^[0-9.]+[eE][-+]?[0-9]+$"}
_SCALAR = {"type": ["string", "number", "boolean", "null"]}


class _WithDescriptions(GenerateJsonSchema):
    """Describes each key by the docstring under its field. Pydantic overlooks inherited fields."""

    def dataclass_schema(self, schema: Any) -> dict[str, Any]:
        made = super().dataclass_schema(schema)
        for owner in reversed(schema["cls"].__mro__[:-1]):
            definition: Any = ast.parse(inspect.getsource(owner)).body[0]
            for pair in pairwise(definition.body):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        described = made["properties"].get(name.rstrip("_"), {})
                        described["description"] = " ".join(text.split())
        return made


def schema_definitions(*classes: type) -> dict[str, Any]:
    """The schema of each of these dataclasses and of those that they contain, by class name."""
    # This is `tuple[Document, Part, ...]`, made only so that Pydantic defines all classes at once.
    everything: Any = GenericAlias(tuple, classes)
    adapter = pydantic.TypeAdapter(everything, config=CONFIG)
    return dict(adapter.json_schema(schema_generator=_WithDescriptions)["$defs"])


def json_schema() -> dict[str, Any]:
    """The schema of assignment.yaml, with every registered kind of check."""
    checks = list(dict.fromkeys(kinds().values()))
    definitions = schema_definitions(Document, Part, *checks)
    for definition in definitions.values():
        definition["additionalProperties"] = False
        definition.pop("description", None)
        for described in definition["properties"].values():
            described.pop("title", None)

    document = definitions.pop(Document.__name__)
    document["properties"]["python"]["type"] = ["string", "number"]
    for definition in definitions.values():
        for described in definition["properties"].values():
            _allow_guessed_types(described)
    for described in definitions[Tolerance.__name__]["properties"].values():
        described |= _NUMBER
    for check in checks:
        _adapt_check(check, definitions[check.__name__]["properties"])

    any_check = [_reference_to(check) for check in checks]
    definitions[Part.__name__]["properties"]["checks"]["items"] = {"anyOf": any_check}
    document["properties"]["checks"]["items"] = {"anyOf": [*any_check, _reference_to(Part)]}
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {**header, **document, "title": "A grader assignment", "$defs": definitions}


def _allow_guessed_types(described: dict[str, Any]) -> None:
    """Lets a list of texts hold any scalar, and a tolerance be written like `1e-6`."""
    if described.get("items") == {"type": "string"}:
        described["items"] = _SCALAR
    options = described.get("anyOf", [])
    if _reference_to(Tolerance) in options:
        described["anyOf"] = [_NUMBER if each == {"type": "number"} else each for each in options]


def _adapt_check(check: type[Check], properties: dict[str, Any]) -> None:
    """Fits a check's properties to what staff may write, where that differs from its fields."""
    del properties["part"]  # it is filled in from the part that the check stands in
    # YAML reads a Python expression such as `[1, 2]` as a list.
    for key in check.expression_keys:
        properties[key]["type"] = ["string", "array"]
    if issubclass(check, Generated):
        properties["also"]["items"] = {"type": "object"}


def _reference_to(kind: type) -> dict[str, str]:
    return {"$ref": f"#/$defs/{kind.__name__}"}
