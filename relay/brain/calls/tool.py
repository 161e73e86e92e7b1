"""What a tool is: its arguments as fields, its description as the docstring, and `run`."""

import inspect
import re
from abc import abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar, Protocol

from pydantic import BaseModel, ConfigDict, Field

from relay.brain.calls.call import Call
from relay.model.history import tool_definition


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    @cache
    def tool_name(cls) -> str:
        return re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    @cache
    def definition(cls) -> dict[str, Any]:
        schema = cls.model_json_schema()
        description = " ".join(inspect.cleandoc(schema.pop("description")).split())
        return tool_definition(cls.tool_name(), description, _lean(schema, schema.get("$defs", {})))

    @abstractmethod
    async def run(self, call: Call, uses: Any) -> str:
        """The result for the model. A `RelayError` becomes an error result, so it should say how to recover.

        `uses` is the tool's family.
        """


class Action(Tool):
    """A tool that writes or posts."""

    reason: str = Field(min_length=1)
    draft_field: ClassVar[str] = ""
    """The argument that an approver may rewrite."""


class Family(Protocol):
    """Some tools, and as its fields the collaborators that they use. The wiring offers it if those are set up."""

    def tools(self) -> Sequence[type[Tool]]: ...


def _lean(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Only the plainest keywords: every character is sent with every call, and some models reject the others."""
    if "$ref" in schema:
        return _lean(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    lean: dict[str, Any] = {key: schema[key] for key in ("type", "enum", "description", "required") if key in schema}
    if "anyOf" in schema:
        lean = _lean(schema["anyOf"][0], definitions) | lean
    if "items" in schema:
        lean["items"] = _lean(schema["items"], definitions)
    if "properties" in schema:
        lean["properties"] = {name: _lean(field, definitions) for name, field in schema["properties"].items()}
    return lean
