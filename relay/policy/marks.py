"""What people have said about a surface: that Relay must keep quiet there, or that it is confidential."""

import re
import unicodedata
from datetime import UTC, datetime
from typing import Literal, TypeAlias

from relay.core.events import Audience, Event, Intent, Sender
from relay.core.messages import Place
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.engine.journal import Batch, Journal
from relay.policy.secrecy import STILL

Mark: TypeAlias = Literal["quiet", "confidential"]


_ENDED = "confidential until"

_MARKER = re.compile(
    r"""(?: :[\w+-]{1,40}: | [\W_] )*+
    (?i: (?:this\ is\ )? (?:strictly\ |highly\ |very\ | (?:private|internal) \ ?(?:and|&|/)\ ? )? )
    (?: CONFIDENTIAL (?=[\s-]) | Confidential- | (?<=\#)(?i:confidential)\s  # These need no other punctuation,
      | (?i:confidential(?:ly|/\w+(?=:))?) [^\S\n]*+  # else it is an adjective: "Confidential data".
        (?: $ | \n | [^\w\s./'`-] | [./'`_-]++(?!\w) ) )""",
    re.VERBOSE,
)


def has_marker(text: str) -> bool:
    """Whether it opens with `confidential:`, in any emphasis, brackets or punctuation."""
    return bool(_MARKER.match(unicodedata.normalize("NFKC", text[:200]).replace("\\", "")))


def asks_for_a_mark(event: Event) -> bool:
    """An issue's text opens with its title, and an edit's with the old words, so there any line can be the opening."""
    composed = event.intent in (Intent.EDIT, Intent.ASSIGNMENT) or (
        event.where is SurfaceKind.ISSUE and not event.thread
    )
    return event.sender is Sender.MEMBER and any(map(has_marker, event.text.splitlines() if composed else [event.text]))


def set_mark(batch: Batch, mark: Mark, scope: Surface, *, on: bool, by: str, at: datetime) -> None:
    """`by` is the event that says so."""
    if on:
        batch.put(mark, scope, by)
    else:
        batch.delete(mark, scope)
        if mark == "confidential":
            batch.put(_ENDED, scope, at.astimezone(UTC).isoformat())


def marked_until(journal: Journal) -> dict[Surface, str]:
    """Taking a mark off does not disclose what was said under it."""
    return journal.records(_ENDED) | dict.fromkeys(journal.records("confidential"), STILL)


def was_confidential(journal: Journal, scope: Surface, at: datetime) -> bool:
    return bool(ended := journal.get(_ENDED, scope)) and at <= datetime.fromisoformat(ended)


def scope_of(where: Event | Place) -> str:
    """What a mark made there covers: the whole DM with its threads, or else the surface."""
    return where.room if surface_kind(where.surface) is SurfaceKind.DM else where.surface


def is_marked(journal: Journal, mark: Mark, where: Event | Place) -> bool:
    aliases = where.former if isinstance(where, Event) else (where.shown_in,)
    return any(journal.get_rare(mark, surface) for surface in (where.surface, where.room, *aliases) if surface)


def audience_of(journal: Journal, where: Event | Place) -> Audience:
    marked = where.audience is Audience.TEAM and is_marked(journal, "confidential", where)
    return Audience.CONFIDENTIAL if marked else where.audience
