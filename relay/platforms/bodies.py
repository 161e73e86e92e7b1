"""Checking and reading the JSON body of a request."""

import hmac
from typing import Any, TypeVar

import orjson
from pydantic import BaseModel, ValidationError

from relay.core import limits

Model = TypeVar("Model", bound=BaseModel)


class MalformedBody(ValueError):
    """Answered with a 400."""


def parse_body(raw: bytes | str) -> dict[str, Any]:
    try:
        body = orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        raise MalformedBody(f"The body is not JSON: {error}") from None
    if not isinstance(body, dict):
        raise MalformedBody("The body must be a JSON object.")
    level: list[Any] = [body]
    for _ in range(limits.JSON_NESTING):
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return body
    raise MalformedBody(f"The body nests deeper than {limits.JSON_NESTING} levels.")


def validated(model: type[Model], body: dict[str, Any]) -> Model:
    """A refusal names the field without repeating its value."""
    try:
        return model.model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise MalformedBody(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None


def is_signed(raw: bytes, signature: str, secret: str, prefix: str = "") -> bool:
    expected = prefix + hmac.new(secret.encode(), raw, "sha256").hexdigest()
    return bool(secret) and signature.isascii() and hmac.compare_digest(expected, signature)
