"""Reducing a server's JSON Schema to the keywords that the Messages API accepts. The server still checks its own."""

from typing import Any, TypeAlias

from relay.core.text import clipped

Schema: TypeAlias = dict[str, Any]

DESCRIPTION_CHARS = 500
MOST_DEPTH = 8
MOST_PARTS = 300
MOST_CHOICES = 100

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_TOLD_IN_WORDS = ("default", "format", "pattern", "minimum", "maximum", "minLength", "maxLength", "maxItems")


def reduced(schema: Schema) -> Schema:
    lean = _Reduction(schema).of(schema, 0)
    # The API takes no choice of shapes at the top, so there the model sees the fields of them all.
    shapes = [*lean.get("anyOf", ()), lean]
    properties = {name: field for shape in shapes for name, field in shape.get("properties", {}).items()}
    return {"type": "object", "properties": properties, "required": lean.get("required", [])}


class _Reduction:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._parts = 0

    def of(self, schema: Any, depth: int) -> Schema:
        """Past the limits, as in a recursive schema, a part accepts anything."""
        self._parts += 1
        if depth > MOST_DEPTH or self._parts > MOST_PARTS:
            return {}
        schema = self._flat(schema, MOST_DEPTH)
        lean = _scalars(schema)
        if options := _list(schema.get("anyOf") or schema.get("oneOf")):
            lean["anyOf"] = [self.of(option, depth + 1) for option in options[:MOST_CHOICES]]
        if "items" in schema:
            lean["items"] = self.of(schema["items"], depth + 1)
        if fields := _object(schema.get("properties")):
            lean["properties"] = {name: self.of(field, depth + 1) for name, field in list(fields.items())[:MOST_PARTS]}
            lean["required"] = [name for name in lean["properties"] if name in _list(schema.get("required"))]
        return lean

    def _flat(self, schema: Any, hops: int) -> Schema:
        """With what `$ref` and `allOf` point to merged in."""
        own: Schema = _object(schema)
        bases = [*([self._target(own["$ref"])] if "$ref" in own else []), *_list(own.get("allOf"))]
        self._parts += len(bases)
        if not bases or not hops or self._parts > MOST_PARTS:
            return own
        parts = [*(self._flat(base, hops - 1) for base in bases), own]
        return {key: value for part in parts for key, value in part.items()} | {
            "properties": {name: field for part in parts for name, field in _object(part.get("properties")).items()},
            "required": [name for part in parts for name in _list(part.get("required"))],
        }

    def _target(self, reference: object) -> Any:
        """Only within the schema: nothing is fetched."""
        document, _, pointer = str(reference).partition("#")
        target: Any = {} if document else self._root
        for step in pointer.split("/")[1:]:
            target = _object(target).get(step.replace("~1", "/").replace("~0", "~"))
        return target


def _scalars(schema: Schema) -> Schema:
    declared = schema.get("type")
    types = [name for name in _TYPES if name == declared or name in _list(declared)]
    choices = [schema["const"]] if "const" in schema else _list(schema.get("enum"))
    notes = [f"({key}: {clipped(str(schema[key]), 80)})" for key in _TOLD_IN_WORDS if schema.get(key) is not None]
    lean = {
        "type": types[0] if len(types) == 1 else types,
        "enum": choices if len(choices) <= MOST_CHOICES else [],
        "description": " ".join([clipped(str(schema.get("description") or ""), DESCRIPTION_CHARS), *notes]).strip(),
    }
    return {key: value for key, value in lean.items() if value}


def _object(value: object) -> Schema:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
