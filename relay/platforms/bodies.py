"""Reading the JSON body of a request."""

from typing import Any

import orjson

from relay.core import limits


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
