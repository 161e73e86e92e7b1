"""Times, sums and surfaces as the board words them."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta, tzinfo

from relay.core.surfaces import SurfaceKind, id_of, platform_of, surface_kind

_UNITS = ((86_400, "d"), (3_600, "h"), (60, "min"))


def moment(at: datetime | str, zone: tzinfo = UTC) -> datetime:
    return (datetime.fromisoformat(at) if isinstance(at, str) else at).astimezone(zone)


def relative(at: datetime | str, now: datetime) -> str:
    seconds = (moment(at) - now).total_seconds()
    span = next((f"{int(abs(seconds) // size)} {unit}" for size, unit in _UNITS if abs(seconds) >= size), "")
    return "just now" if not span else f"in {span}" if seconds > 0 else f"{span} ago"


def lasting(span: timedelta) -> str:
    """Its two largest units."""
    hours, minutes = divmod(max(span // timedelta(minutes=1), 0), 60)
    days, hours = divmod(hours, 24)
    parts = ((days, "d"), (hours, "h")) if days else ((hours, "h"), (minutes, "min"))
    return " ".join(f"{count:,} {unit}" for count, unit in parts if count) or "0 min"


def money(dollars: float | None) -> str:
    return "price unknown" if dollars is None else f"${dollars:.4f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"


def place(surface: str, names: Mapping[str, str]) -> str:
    """`names` are people's, by the surface of their DM."""
    match kind := surface_kind(surface):
        case SurfaceKind.ISSUE | SurfaceKind.PULL:
            return id_of(surface)
        case SurfaceKind.DM:
            return f"DM with {names.get(surface, id_of(surface))}"
        case SurfaceKind.CHANNEL | SurfaceKind.THREAD:
            return f"{platform_of(surface).capitalize()} {kind}"
        case SurfaceKind.TIMER:
            return "Follow-up"
        case SurfaceKind.API:
            return f"API: {surface.split(':')[1]}"
        case _:
            return platform_of(surface).capitalize()
