"""The tools of MCP servers, made to take the same path as the built-in ones."""

from datetime import timedelta
from functools import cache
from typing import Any

import orjson
from pydantic import ConfigDict

from relay.brain.services import Services
from relay.brain.tools.call import Call
from relay.brain.tools.tool import Action, Tool
from relay.core.errors import RelayError
from relay.core.platforms import McpTool
from relay.workspace.config import ActKind


def outside_tools(services: Services) -> list[type[Tool]]:
    return [_tool(orjson.dumps(tool)) for tool in services.toolbox.tools()] if services.toolbox else []


@cache
def _tool(described: bytes) -> type[Tool]:
    outside = McpTool(**orjson.loads(described))
    schema = outside.input_schema
    own_reason = "reason" in schema.get("properties", {})
    if not outside.read_only:
        properties = {"reason": {"type": "string"}} | schema.get("properties", {})
        schema = schema | {"properties": properties, "required": sorted({*schema.get("required", ()), "reason"})}

    class Outside(Tool if outside.read_only else Action):  # type: ignore[misc]
        model_config = ConfigDict(extra="allow", use_attribute_docstrings=False)  # The server checks the arguments.

        @classmethod
        def tool_name(cls) -> str:
            return outside.name

        @classmethod
        def definition(cls) -> dict[str, Any]:
            return {"name": outside.name, "description": outside.description, "input_schema": schema}

        async def run(self, call: Call) -> str:
            return await _run(call, outside, self.model_dump(exclude=None if own_reason else {"reason"}))

    return Outside


async def _run(call: Call, tool: McpTool, arguments: dict[str, Any]) -> str:
    toolbox, journal = call.services.toolbox, call.services.journal
    assert toolbox
    if tool.read_only:
        return await toolbox.call(tool.name, arguments)
    shown = orjson.dumps(arguments, option=orjson.OPT_INDENT_2).decode()
    await call.permit([ActKind.OUTSIDE_TOOL], f"call {tool.name} with\n{shown}")
    # The server takes no key that would make a repeat harmless, so it is called at most once.
    if journal.get("outside call", call.step.act.key):
        raise RelayError(
            "Relay was interrupted during this call, which may have taken effect. Check before you repeat it."
        )
    batch = journal.batch()
    batch.put("outside call", call.step.act.key, True, keep=timedelta(days=30))
    await journal.commit(batch)
    result = await toolbox.call(tool.name, arguments)
    call.effects.done.append(f"Ran `{tool.name}`")
    return result
