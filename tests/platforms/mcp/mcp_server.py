"""A real MCP server: over stdio, or over HTTP on the inherited socket that the argument names."""

import asyncio
import os
import re
import socket
import sys
import time
from functools import partial
from pathlib import Path

import uvicorn
from mcp.server import MCPServer
from mcp_types import CallToolResult, TextContent, ToolAnnotations
from pydantic import BaseModel, Field

server = MCPServer("observability", log_level="CRITICAL")


class Window(BaseModel):
    minutes: int = Field(15, ge=1)


@server.tool(name="logs.search", description="Search the logs. " * 500)
def search(query: str, window: Window | None = None, times: int = 1) -> str:
    return f"found {query}" * times


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def rollback() -> str:
    raise ValueError("nothing to roll back")


@server.tool()
def whoami() -> str:
    return " ".join([str(os.getpid()), *os.environ])


@server.tool()
async def slow() -> str:
    await asyncio.sleep(600)


@server.tool()
async def hang() -> str:
    time.sleep(600)


@server.tool()
def crash(tally: str) -> str:
    with Path(tally).open("a") as file:
        file.write("x")
    os._exit(1)


@server.tool()
def count(text: str, errors: int) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=text)], structured_content={"errors": errors})


@server.tool()
def hosts() -> list[str]:
    return ["web", "db"]


@server.tool()
def window() -> Window:
    return Window()


@server.tool()
def unlisted() -> str:
    return "ran"


if len(sys.argv) == 1:
    server.run()
else:
    app = server.streamable_http_app()

    async def without_content(send, message):
        """The SDK would not send such a result. Spaces keep the body's length."""
        if body := message.get("body"):
            message["body"] = re.sub(rb'"content":\[[^\]]*"no content"[^\]]*\],', lambda it: b" " * len(it[0]), body)
        await send(message)

    async def guarded(scope, receive, send):
        sent = set(scope.get("headers", ()))
        keys = {(b"dd_api_key", b"api"), (b"dd_application_key", b"app")}
        if scope["type"] != "http" or (b"authorization", b"Bearer logs-token") in sent or keys <= sent:
            return await app(scope, receive, partial(without_content, send))
        await send({"type": "http.response.start", "status": 401, "headers": []})
        return await send({"type": "http.response.body"})

    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([socket.socket(fileno=int(sys.argv[1]))])
