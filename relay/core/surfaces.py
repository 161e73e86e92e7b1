"""Surface keys. What core code may know of one is its kind, never which service it is on."""

from enum import StrEnum
from typing import TypeAlias

Surface: TypeAlias = str
"""Where a conversation happens, as `platform:kind:id`: `slack:dm:U1`, `slack:thread:C1:17.2`, `linear:issue:BG-42`."""


class SurfaceKind(StrEnum):
    DM = "dm"  # Its id is the user's.
    CHANNEL = "channel"
    THREAD = "thread"  # Its id begins with its channel's, and a colon.
    ISSUE = "issue"
    PULL = "pr"
    # Relay's own, with no service behind them. They stand first in the key, as in `alert:sentry:3f2a`.
    ALERT = "alert"
    API = "api"
    TERMINAL = "terminal"
    TIMER = "timer"
    OTHER = "other"


_KINDS = {kind.value: kind for kind in SurfaceKind}


def platform_of(surface: Surface) -> str:
    return surface.partition(":")[0]


def surface_kind(surface: Surface) -> SurfaceKind:
    names = surface.split(":", 2)[:-1]
    return next((_KINDS[name] for name in names if name in _KINDS), SurfaceKind.OTHER)


def id_of(surface: Surface) -> str:
    return surface.split(":", 2)[-1]


def surface_on(platform: str, kind: SurfaceKind, surface_id: str) -> Surface:
    return f"{platform}:{kind}:{surface_id}"


def channel_of(thread: Surface) -> Surface:
    return surface_on(platform_of(thread), SurfaceKind.CHANNEL, id_of(thread).partition(":")[0])
