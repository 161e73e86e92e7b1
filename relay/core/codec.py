"""Typed values to JSON and back."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def to_json(value: Any) -> Any:
    """By alias: a field keeps the name under which a release stored it."""
    return _adapter(type(value)).dump_python(value, mode="json", by_alias=True)  # type: ignore[arg-type]


def from_json(kind: type[T], stored: Any) -> T:
    return _adapter(kind).validate_python(stored)  # type: ignore[arg-type, no-any-return]
