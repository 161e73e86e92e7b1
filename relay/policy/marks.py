"""What people have said about a surface: that Relay must keep quiet there, or that it is confidential."""

from typing import Literal, TypeAlias

from relay.core.events import Audience, Event
from relay.core.messages import Place
from relay.core.surfaces import SurfaceKind, surface_kind
from relay.engine.journal import Batch, Journal

Mark: TypeAlias = Literal["quiet", "confidential"]


def set_mark(batch: Batch, mark: Mark, surface: str, *, on: bool) -> None:
    batch.put(mark, surface, True) if on else batch.delete(mark, surface)


def scope_of(where: Event | Place) -> str:
    """What a mark made there covers: the whole DM with its threads, or else the surface."""
    return where.room if surface_kind(where.surface) is SurfaceKind.DM else where.surface


def is_marked(journal: Journal, mark: Mark, where: Event | Place) -> bool:
    aliases = where.former if isinstance(where, Event) else (where.shown_in,)
    return any(journal.get(mark, surface) for surface in (where.surface, where.room, *aliases) if surface)


def audience_of(journal: Journal, where: Event | Place) -> Audience:
    marked = where.audience is Audience.TEAM and is_marked(journal, "confidential", where)
    return Audience.CONFIDENTIAL if marked else where.audience
