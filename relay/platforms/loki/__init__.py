"""Logs from Loki."""

from relay.platforms.loki.api import Loki

__all__ = ["Loki"]
