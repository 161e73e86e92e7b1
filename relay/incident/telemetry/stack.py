"""A tracked error's stack trace, with the team's own frames kept before those of libraries."""

from relay.core.telemetry import ErrorEvent, Frame, Raised
from relay.core.text import cut

MOST_CAUSES = 3
MOST_FRAMES = 12


def stack_trace(event: ErrorEvent) -> str:
    facts = [f"{name} {cut(value, 100)}" for name, value in event.tags.items()]
    if event.at:
        facts.insert(0, f"latest event {event.at.isoformat(timespec='seconds')}")
    lines = [cut(event.title, 300), ", ".join(facts)]
    # The first cause, and the last that it led to.
    chain = [*event.chain[:1], *event.chain[1:][1 - MOST_CAUSES :]]
    for place, raised in enumerate(reversed(chain)):
        lines.append(f"{'Caused by ' if place else ''}{cut(raised.type, 100)}: {cut(raised.message, 400)}")
        lines += _frames(raised)
    if not any(raised.frames for raised in chain):
        lines.append("The event has no stack trace.")
    return "\n".join(filter(None, lines))


def _frames(raised: Raised) -> list[str]:
    frames = list(reversed(raised.frames))
    any_own = any(frame.in_app for frame in frames)
    kept = [frame for place, frame in enumerate(frames) if frame.in_app or place < 2 or not any_own][:MOST_FRAMES]
    left_out = [f"  ({len(frames) - len(kept)} more frames)"] if len(kept) < len(frames) else []
    return [_frame(frame, library=any_own and not frame.in_app) for frame in kept] + left_out


def _frame(frame: Frame, *, library: bool) -> str:
    place = cut(frame.path, 160) + (f":{frame.line}" if frame.line else "")
    code = " (library)" if library else f": {cut(frame.code, 120)}" if frame.code else ""
    return f"  at {place} in {cut(frame.function, 80)}{code}"
