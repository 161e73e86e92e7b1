"""The API's description."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from relay.web.access.guesses import WINDOW_SECONDS, WRONG_TOKENS
from relay.web.shapes import Failure

_REFERENCE = "#/components/schemas/{model}"
_TEXT = {"type": "string"}
_REFUSALS = {
    401: "The token is missing or wrong",
    403: "RELAY_API_TOKEN is not set",
    429: f"{WRONG_TOKENS} wrong tokens came from this address in {WINDOW_SECONDS} s, so this one was not looked at",
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait", "schema": {"type": "integer"}}}


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    name: str
    summary: str
    answers: dict[int, str]
    gives: type[BaseModel] | str
    """A shape, or the media type of an answer that has none."""
    query: type[BaseModel] | None = None
    body: type[BaseModel] | None = None
    headers: dict[str, bool] = field(default_factory=dict)
    """Whether each is required."""


def document(operations: Sequence[Operation]) -> dict[str, Any]:
    shapes: list[type[BaseModel]] = [Failure]
    shapes += [shape for one in operations for shape in (one.gives, one.body) if isinstance(shape, type)]
    _, schemas = models_json_schema([(shape, "validation") for shape in shapes], ref_template=_REFERENCE)
    paths: dict[str, dict[str, Any]] = {}
    for operation in operations:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _described(operation)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Relay", "version": "1"},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas["$defs"], "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _described(operation: Operation) -> dict[str, Any]:
    in_query = operation.query.model_json_schema(ref_template=_REFERENCE)["properties"] if operation.query else {}
    parameters = [
        *((name, "path", True, _TEXT) for name in re.findall(r"\{(\w+)\}", operation.path)),
        *((name, "header", required, _TEXT) for name, required in operation.headers.items()),
        *((name, "query", False, schema) for name, schema in in_query.items()),
    ]
    answers = operation.answers | _REFUSALS
    return {
        "operationId": operation.name,
        "summary": operation.summary,
        "parameters": [dict(zip(("name", "in", "required", "schema"), one, strict=True)) for one in parameters],
        "responses": {
            str(status): {"description": meaning}
            | ({"headers": _RETRY_AFTER} if status == 429 else {})
            | ({} if status == 204 else _content(operation.gives if status < 300 else Failure))
            for status, meaning in sorted(answers.items())
        },
    } | ({"requestBody": {"required": True, **_content(operation.body)}} if operation.body else {})


def _content(shape: type[BaseModel] | str) -> dict[str, Any]:
    if isinstance(shape, str):
        return {"content": {shape: {}}}
    return {"content": {"application/json": {"schema": {"$ref": _REFERENCE.format(model=shape.__name__)}}}}
