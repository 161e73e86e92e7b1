"""Slack's surface keys."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from relay.core.errors import RelayError
from relay.core.surfaces import Surface
from relay.platforms.slack.wire import ID, TS

_KEY = re.compile(f"slack:(?:dm:(?P<user>{ID})|channel:(?P<channel>{ID})|thread:(?P<room>{ID}):(?P<ts>{TS}))")
_LINK = re.compile(rf"https?://[^/]+/archives/(?P<channel>{ID})(?:/p(?P<seconds>\d+)(?P<micros>\d{{6}}))?")
_ROOT = re.compile(rf"[?&;]thread_ts=({TS})")


@dataclass(frozen=True)
class Address:
    """Either a user, or a channel and perhaps a thread in it."""

    user: str
    channel: str
    thread_ts: str | None


def address_of(surface: Surface) -> Address:
    match = _KEY.fullmatch(surface)
    if not match:
        raise RelayError(
            f"{surface!r} is not a Slack surface: write slack:dm:<user id>, slack:channel:<channel id> "
            "or slack:thread:<channel id>:<ts>."
        )
    return Address(match["user"] or "", match["channel"] or match["room"] or "", match["ts"])


def threads_by_channel(surfaces: Iterable[Surface]) -> dict[str, set[str]]:
    """Whatever is not a Slack thread is skipped, such as a key mistyped on a page."""
    threads: dict[str, set[str]] = {}
    for match in map(_KEY.fullmatch, surfaces):
        if match and match["ts"]:
            threads.setdefault(match["room"], set()).add(match["ts"])
    return threads


def dm_key(user: str) -> Surface:
    return f"slack:dm:{user}"


def channel_key(channel: str) -> Surface:
    return f"slack:channel:{channel}"


def thread_key(channel: str, ts: str) -> Surface:
    return f"slack:thread:{channel}:{ts}"


def channel_link(workspace_url: str, channel: str) -> str:
    return f"{workspace_url.rstrip('/')}/archives/{channel}"


def surface_at(url: str) -> Surface:
    """Empty for a URL that is no permalink."""
    if not (link := _LINK.match(url)):
        return ""
    if not link["seconds"]:
        return channel_key(link["channel"])
    root = _ROOT.search(url)
    return thread_key(link["channel"], root[1] if root else f"{link['seconds']}.{link['micros']}")


def permalink(workspace_url: str, channel: str, ts: str, root: str) -> str:
    link = f"{channel_link(workspace_url, channel)}/p{ts.replace('.', '')}"
    return link if root == ts else f"{link}?thread_ts={root}&cid={channel}"
