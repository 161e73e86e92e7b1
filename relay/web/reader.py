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
    """Both keys of each of their own DMs with Relay: `slack:dm:U1`, and its room, `slack:channel:D1`.

    The first is the `surface` of what is said at the top of the DM, and of their slash commands. The second is the
    `room` of each message in it. A thread there, `slack:thread:D1:17.2`, is not listed: `channel_of` gives its room.
    """
    incidents: frozenset[str] = frozenset()
    """The names of the private ones whose channel they are in now. The token is in none."""


TOKEN = Reader(has_token=True)
READER = web.RequestKey("reader", Reader)


def zone_of(request: web.Request) -> tzinfo:
    """As their browser told it."""
    name = request.cookies.get(ZONE_COOKIE, "")
    return ZoneInfo(name) if name in _zones() else UTC


_zones = cache(available_timezones)
