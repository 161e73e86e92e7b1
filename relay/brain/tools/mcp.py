"""The tools of MCP servers, made to take the same path as the built-in ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import orjson
from pydantic import ConfigDict

from relay.acts.operations import CallTool
from relay.brain.calls.call import Call
from relay.brain.calls.tool import Action, Tool
from relay.core.platforms import McpTool, Toolbox
from relay.model.history import tool_definition
from relay.policy.permits import Proposal


@dataclass(frozen=True)
class McpTools:
    toolbox: Toolbox

    def tools(self) -> Sequence[type[Tool]]:
        return [_tool(orjson.dumps(tool)) for tool in self.toolbox.tools()]


@cache
def _tool(described: bytes) -> type[Tool]:
    remote = McpTool(**orjson.loads(described))
    schema = remote.input_schema
    own_reason = "reason" in schema.get("properties", {})
    if not remote.read_only:
        properties = {"reason": {"type": "string"}} | schema.get("properties", {})
        schema = schema | {"properties": properties, "required": sorted({*schema.get("required", ()), "reason"})}

    class Remote(Tool if remote.read_only else Action):  # type: ignore[misc]
        model_config = ConfigDict(extra="allow")  # The server checks the arguments.

        @classmethod
        def tool_name(cls) -> str:
            return remote.name

        @classmethod
        def definition(cls) -> dict[str, Any]:
            return tool_definition(remote.name, remote.description, schema)

        async def run(self, call: Call, uses: McpTools) -> str:
            return await _run(call, uses.toolbox, remote, self.model_dump(exclude=None if own_reason else {"reason"}))

    return Remote


async def _run(call: Call, toolbox: Toolbox, tool: McpTool, arguments: dict[str, Any]) -> str:
    if tool.read_only:
        return await toolbox.call(tool.name, arguments)
    shown = orjson.dumps(arguments, option=orjson.OPT_INDENT_2).decode()
    proposal = Proposal(f"call {tool.name} with\n{shown}")
    result = await call.do(CallTool(tool=tool.name, arguments=arguments), toolbox, proposal)
    call.effects.done.append(f"Ran `{tool.name}`")
    return result
