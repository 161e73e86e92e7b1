"""Tools of MCP servers. The `mcp` package is an extra, so only `connection` imports it, and only when needed."""

from relay.platforms.outside.server import OutsideServer
from relay.platforms.outside.tools import OutsideTools

__all__ = ["OutsideServer", "OutsideTools"]
