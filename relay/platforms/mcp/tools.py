"""The allow-listed tools of every MCP server, behind one call."""

import asyncio
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relay.core.errors import RelayError
from relay.core.platforms import McpTool
from relay.platforms.mcp.server import ServerSettings

if TYPE_CHECKING:
    from relay.platforms.mcp.connection import Connection


class McpServers:
    def __init__(
        self, servers: Sequence[ServerSettings], environment: Mapping[str, str], folder: Path | None = None
    ) -> None:
        """Programs are started in `folder`."""
        names = [server.name for server in servers]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise RelayError(f"relay.toml names two MCP servers {twice}: rename one.")
        self._connections: list[Connection] = []
        if servers:
            if not find_spec("mcp"):
                raise RelayError("relay.toml names MCP servers, which need `pip install '.[mcp]'` in Relay's clone.")
            from relay.platforms.mcp import connection

            self._connections = [connection.Connection(server, environment, folder) for server in servers]

    def start(self) -> None:
        """Connect in the background to whichever servers are not connected."""
        for connection in self._connections:
            connection.revive()

    async def settle(self, seconds: float) -> None:
        """Wait, at most this long, until each server has connected or failed."""
        await asyncio.gather(*(connection.settle(seconds) for connection in self._connections))

    async def close(self) -> None:
        await asyncio.gather(*(connection.close() for connection in self._connections))

    def tools(self) -> list[McpTool]:
        """From memory. A server that has never answered has none, and is tried again for the next time."""
        self.start()
        return [tool for connection in self._connections for tool in connection.tools]

    def health(self) -> dict[str, str]:
        """By server: `ok`, or what was wrong when it was last used."""
        return {connection.server.name: connection.fault or "ok" for connection in self._connections}

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        for connection in self._connections:
            for tool in connection.server.tools:
                if connection.server.public_name(tool) == name:
                    return await connection.call(tool, arguments)
        raise RelayError(f"{name} is not among the outside tools that relay.toml allows.")
