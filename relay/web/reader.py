"""Who is looking at the board."""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from aiohttp import web

ZONE_COOKIE = "relay_zone"


@dataclass(frozen=True)
class Reader:
    person: str = ""
    """Their page. Empty for the token, and for a member who has none."""
    name: str = ""
    """What the board calls them."""
    has_token: bool = False
    """They see every DM that is not confidential."""
    dms: frozenset[str] = frozenset()
    """The surfaces of their own DMs with Relay."""
    incidents: frozenset[str] = frozenset()
    """The private ones that they are in."""


READER = web.RequestKey("reader", Reader)


def zone_of(request: web.Request) -> tzinfo:
    """As their browser told it."""
    name = request.cookies.get(ZONE_COOKIE, "")
    return ZoneInfo(name) if name in _zones() else UTC


_zones = cache(available_timezones)
