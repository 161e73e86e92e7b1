"""Times, sums and surfaces as the board words them."""

from collections.abc import Mapping
from datetime import UTC, datetime

_UNITS = ((86_400, "d"), (3_600, "h"), (60, "min"))


def moment(at: datetime | str) -> datetime:
    return (datetime.fromisoformat(at) if isinstance(at, str) else at).astimezone(UTC)


def relative(at: datetime | str, now: datetime) -> str:
    seconds = (moment(at) - now).total_seconds()
    span = next((f"{int(abs(seconds) // size)} {unit}" for size, unit in _UNITS if abs(seconds) >= size), "")
    return "now" if not span else f"in {span}" if seconds > 0 else f"{span} ago"


def money(dollars: float | None) -> str:
    return "price unknown" if dollars is None else f"${dollars:.4f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"


def place(surface: str, names: Mapping[str, str]) -> str:
    """`names` are people's, by Slack id."""
    match surface.split(":", 2):
        case ["linear", "issue", key] | ["github", "pr", key]:
            return key
        case ["slack", "dm", user]:
            return f"DM with {names.get(user, user)}"
        case ["slack", kind, _]:
            return f"Slack {kind}"
        case ["timer", *_]:
            return "Follow-up"
        case ["api", source, _]:
            return f"API: {source}"
        case _:
            return surface.partition(":")[0].capitalize()
