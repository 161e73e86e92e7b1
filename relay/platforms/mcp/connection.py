"""The link to one MCP server. A task of its own holds it open, so that its failure reaches no turn."""

import asyncio
import logging
import math
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import anyio
import httpx2
import mcp
import orjson
from mcp.client import MCPMessage, SendNext
from mcp.client.streamable_http import streamable_http_client
from mcp_types import CallToolResult, EmbeddedResource, ResourceLink, TextContent, TextResourceContents, Tool

from relay.core import limits
from relay.core.errors import RelayError
from relay.core.platforms import McpTool
from relay.core.text import clipped
from relay.platforms.mcp.schema import reduced
from relay.platforms.mcp.server import ServerSettings

logger = logging.getLogger(__name__)

DESCRIPTION_CHARS = 1500
CONNECT_SECONDS = 60
"""A server's first start may have to install it."""
REST_SECONDS = 30
"""Between tries at a dead server that no call is waiting for."""
MOST_PAGES = 50


class Connection:
    def __init__(self, server: ServerSettings, variables: Mapping[str, str], folder: Path | None) -> None:
        self.server = server
        self.tools: list[McpTool] = []
        """As last listed. They outlive a failure, so that the model's tools do not come and go."""
        self.fault = "not connected yet"
        self._variables = variables
        self._folder = folder
        self._client: mcp.Client | None = None
        self._holders: dict[asyncio.Task[None], anyio.CancelScope] = {}
        self._settled = asyncio.Event()
        self._settled.set()
        self._failed = -math.inf
        self._calls = 0
        self._closed = False

    def revive(self) -> None:
        if time.monotonic() - self._failed > REST_SECONDS:
            self._connect()

    async def settle(self, seconds: float) -> None:
        with anyio.move_on_after(seconds):
            await self._settled.wait()

    async def close(self) -> None:
        self._closed = True
        self._disconnect()
        if self._holders:
            await asyncio.wait(self._holders)

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        self._calls += 1
        try:
            result = await self._send(await self._live_client(), tool, arguments)
        finally:
            self._calls -= 1
        text = clipped(_text(result), limits.TOOL_OUTPUT_CHARS - 200)
        if result.is_error:
            raise RelayError(f"{self.server.name} reports that the call failed: {text}")
        return text

    async def _send(self, client: mcp.Client, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        try:
            with anyio.fail_after(self.server.timeout):
                return await client.call_tool(tool, arguments)
        except Exception as error:
            doubt = "Try a narrower call" if tool in self.server.read_only else "It may have taken effect: check first"
            raise RelayError(f"The call to {self.server.name} failed ({_reason(error)}). {doubt}.") from None

    async def _live_client(self) -> mcp.Client:
        # A call is never sent twice, so find out first whether the server died or hung while it was idle.
        if (client := self._client) and self._calls == 1:
            try:
                with anyio.fail_after(self.server.timeout):
                    await self._list(client)
            except Exception:
                if client is self._client:
                    self._disconnect()
        self._connect()
        await self.settle(self.server.timeout)
        if not self._client:
            raise RelayError(f"{self.server.name} is unavailable ({self.fault}), so nothing was run. Go on without it.")
        return self._client

    def _connect(self) -> None:
        if not self._client and self._settled.is_set() and not self._closed:
            self._settled.clear()
            scope = anyio.CancelScope(deadline=anyio.current_time() + CONNECT_SECONDS)
            holder = asyncio.create_task(self._hold(scope))
            self._holders[holder] = scope
            holder.add_done_callback(self._holders.pop)

    def _disconnect(self) -> None:
        self._client, self.fault = None, "it stopped answering"
        # Through the scope, not the task: only so does the SDK finish ending the server's process.
        for scope in self._holders.values():
            scope.cancel()

    async def _hold(self, scope: anyio.CancelScope) -> None:
        client, fault = None, "no answer in time"
        try:
            with scope:
                async with AsyncExitStack() as stack:
                    opened = await self._open(stack)
                    await self._list(opened)
                    scope.deadline = math.inf
                    self._client = client = opened
                    self._settled.set()
                    await anyio.sleep_forever()
        except Exception as error:
            fault = _reason(error)
        if client is None or client is self._client:  # Otherwise a newer link has taken over.
            self._client, self.fault, self._failed = None, fault, time.monotonic()
            self._settled.set()
            if not self._closed:
                logger.warning("The MCP server %s is unavailable: %s", self.server.name, fault)

    async def _open(self, stack: AsyncExitStack) -> mcp.Client:
        server = self.server
        if unset := [name for name in server.variables if not self._variables.get(name, "").strip()]:
            raise RelayError(f"{', '.join(unset)} is not set")
        target: Any
        if server.url:
            headers = {header: self._header_value(name) for header, name in server.headers.items()}
            if server.token:
                headers["Authorization"] = f"Bearer {self._header_value(server.token)}"
            timeout = httpx2.Timeout(limits.SERVICE_SECONDS, read=None)
            http = httpx2.AsyncClient(headers=headers, timeout=timeout, event_hooks={"response": [_name_refusal]})
            target = streamable_http_client(server.url, http_client=await stack.enter_async_context(http))
        else:
            program, *arguments = server.command
            given = {name: self._variables[name] for name in server.env}
            target = mcp.StdioServerParameters(command=program, args=arguments, env=given, cwd=self._folder)
        return await stack.enter_async_context(
            mcp.Client(target, cache=None, validate_tool_results=False, middleware=[_with_content])
        )

    def _header_value(self, variable: str) -> str:
        value = self._variables[variable].strip()
        if not (value.isascii() and value.isprintable()):
            raise RelayError(f"{variable} holds a character that cannot be sent in a header")
        return value

    async def _list(self, client: mcp.Client) -> None:
        offered: dict[str, Tool] = {}
        cursor = None
        for _ in range(MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            offered |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        allowed = dict.fromkeys(self.server.tools)
        self.tools = [self._described(offered[name]) for name in allowed if name in offered]
        missing = ", ".join(name for name in allowed if name not in offered)
        self.fault = missing and f"it has no tool named {missing}, only {clipped(', '.join(offered), 300)}"

    def _described(self, tool: Tool) -> McpTool:
        return McpTool(
            name=self.server.public_name(tool.name),
            description=clipped(tool.description or tool.name, DESCRIPTION_CHARS),
            input_schema=reduced(tool.input_schema),
            read_only=tool.name in self.server.read_only,
        )


async def _name_refusal(response: httpx2.Response) -> None:
    """The SDK's own error leaves out the status."""
    if response.status_code in (401, 403):
        status = response.status_code
        raise RelayError(f"it answered {status}: check `token` and `headers` in relay.toml, and their variables")


async def _with_content(message: MCPMessage[Any], call_next: SendNext) -> dict[str, Any]:
    """The protocol requires `content`, and the SDK insists, but some servers send only the structured result."""
    result = await call_next(message)
    return result | {"content": []} if message.method == "tools/call" and result.get("content") is None else result


def _text(result: CallToolResult) -> str:
    parts = []
    for block in result.content:
        match block:
            case TextContent(text=text) | EmbeddedResource(resource=TextResourceContents(text=text)):
                parts.append(text)
            case ResourceLink():
                parts.append(f"{block.name}: {block.uri}")
            case _:
                parts.append(f"[{block.type} content, which Relay cannot read]")
    # Many servers say the same twice, but some put only a summary in the text.
    if result.structured_content is not None and not _repeats(parts, result.structured_content):
        parts.append(orjson.dumps(result.structured_content).decode())
    return "\n".join(parts).strip() or "The tool returned nothing."


def _repeats(parts: list[str], value: Any) -> bool:
    """The SDKs put what is no object under `result`, and give each item of a list a text of its own."""
    if isinstance(value, dict) and value.keys() == {"result"} and _repeats(parts, value["result"]):
        return True
    read = list(map(_as_json, parts))
    return any(value in said or (said and value == said) for said in (parts, read)) and value != ""


def _as_json(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return text


def _reason(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _reason(error.exceptions[0])
    return "no answer in time" if isinstance(error, TimeoutError) else clipped(str(error) or type(error).__name__, 300)
