"""Tools of MCP servers. The `mcp` package is an extra, so only `connection` imports it, and only when needed."""

from relay.platforms.mcp.server import ServerSettings
from relay.platforms.mcp.tools import McpServers

__all__ = ["McpServers", "ServerSettings"]
