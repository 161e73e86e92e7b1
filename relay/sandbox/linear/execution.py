"""Running GraphQL against the small schema: field names, filters, paging and cost."""

import base64
import re
from collections.abc import Callable
from datetime import datetime
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    GraphQLError,
    GraphQLObjectType,
    GraphQLResolveInfo,
    GraphQLSchema,
    OperationDefinitionNode,
    build_schema,
    get_named_type,
    parse,
    validate,
    value_from_ast_untyped,
)

from relay.sandbox.linear import errors
from relay.sandbox.linear.payloads import timestamp
from relay.sandbox.standin import Json

_DEFAULT_PAGE, _LARGEST_PAGE = 50, 250
_COMPARATORS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": lambda value, wanted: value == wanted,
    "in": lambda value, wanted: value in wanted,
    "eqIgnoreCase": lambda value, wanted: value.lower() == wanted.lower(),
    "containsIgnoreCase": lambda value, wanted: wanted.lower() in value.lower(),
    "gte": lambda value, wanted: value >= datetime.fromisoformat(wanted),
}


@cache
def schema() -> GraphQLSchema:
    return build_schema(files(__package__).joinpath("schema.graphql").read_text())


@lru_cache(maxsize=256)
def checked(query: str) -> tuple[DocumentNode, list[FieldNode]]:
    """A valid document, and its root fields."""
    document = parse(query)
    if problems := validate(schema(), document):
        raise GraphQLError(problems[0].message, extensions={"code": "GRAPHQL_VALIDATION_FAILED", "userError": True})
    operation = next(node for node in document.definitions if isinstance(node, OperationDefinitionNode))
    return document, [node for node in operation.selection_set.selections if isinstance(node, FieldNode)]


def arguments_of(field: FieldNode, variables: Json) -> Json:
    given = {node.name.value: value_from_ast_untyped(node.value, variables) for node in field.arguments or ()}
    return {name: value for name, value in given.items() if isinstance(value, str | int | dict | list)}


def complexity(field: FieldNode, variables: Json) -> float:
    if not field.selection_set:
        return 0.1
    children = {node.name.value: node for node in field.selection_set.selections if isinstance(node, FieldNode)}
    size = arguments_of(field, variables).get("first", _DEFAULT_PAGE)
    return 1 + sum(
        complexity(node, variables) * (int(size) if name == "nodes" else 1) for name, node in children.items()
    )


def resolve(source: Any, info: "GraphQLResolveInfo[None]", **arguments: Any) -> Any:
    kind = get_named_type(info.return_type)
    paged = isinstance(kind, GraphQLObjectType) and "pageInfo" in kind.fields
    paging = {name: arguments.pop(name, None) for name in ("first", "after", "filter", "orderBy")}
    value = source[info.field_name] if isinstance(source, dict) else getattr(source, snake_case(info.field_name))
    if callable(value):
        value = value(**{snake_case(name): argument for name, argument in arguments.items()})
    if paged:
        return _page(value, paging)
    return timestamp(value) if isinstance(value, datetime) else value


@cache
def snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def _page(entities: list[Any], paging: Json) -> Json:
    size = _DEFAULT_PAGE if paging["first"] is None else paging["first"]
    if not 1 <= size <= _LARGEST_PAGE:
        raise errors.invalid(f"first must be between 1 and {_LARGEST_PAGE}.")
    order = snake_case(paging["orderBy"] or "createdAt")
    matching = [entity for entity in entities if _matches(entity, paging["filter"] or {})]
    matching.sort(key=lambda entity: getattr(entity, order), reverse=True)
    if paging["after"]:
        cursors = [_cursor(entity) for entity in matching]
        if paging["after"] not in cursors:
            raise errors.invalid("after is not a cursor of this connection.")
        matching = matching[cursors.index(paging["after"]) + 1 :]
    nodes = matching[:size]
    end = _cursor(nodes[-1]) if nodes else None
    return {"nodes": nodes, "pageInfo": {"hasNextPage": len(matching) > size, "endCursor": end}}


def _cursor(entity: Any) -> str:
    return base64.b64encode(entity.id.encode()).decode()


def _matches(value: Any, conditions: Json) -> bool:
    return all(_holds(value, name, wanted) for name, wanted in conditions.items())


def _holds(value: Any, name: str, wanted: Any) -> bool:
    if name == "or":
        return any(_matches(value, option) for option in wanted)
    if name == "null":
        return bool((value is None) == wanted)
    if value is None:
        return False
    if name in _COMPARATORS:
        return _COMPARATORS[name](value, wanted)
    return _matches(getattr(value, snake_case(name)), wanted)
