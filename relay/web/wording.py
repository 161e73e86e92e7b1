"""Times and sums as the board words them."""

from datetime import MAXYEAR, MINYEAR, UTC, datetime, timedelta, tzinfo

_UNITS = ((86_400, "d"), (3_600, "h"), (60, "min"))


def moment(at: datetime | str, zone: tzinfo = UTC) -> datetime:
    at = datetime.fromisoformat(at) if isinstance(at, str) else at
    # The calendar's first and last days have no time in some zones.
    return at if at.year in (MINYEAR, MAXYEAR) else at.astimezone(zone)


def relative(at: datetime | str, now: datetime) -> str:
    seconds = (moment(at) - now).total_seconds()
    span = next((f"{int(abs(seconds) // size)} {unit}" for size, unit in _UNITS if abs(seconds) >= size), "")
    return "just now" if not span else f"in {span}" if seconds > 0 else f"{span} ago"


def lasting(span: timedelta) -> str:
    """Its two largest units."""
    hours, rest = divmod(max(span // timedelta(minutes=1), 0), 60)
    days, hours = divmod(hours, 24)
    parts = ((days, "d"), (hours, "h")) if days else ((hours, "h"), (rest, "min"))
    return " ".join(f"{count:,} {unit}" for count, unit in parts if count) or "0 min"


def minutes(count: int) -> str:
    return lasting(timedelta(minutes=count))


def task_state(state: str, held_up: bool) -> str:
    return "waiting" if held_up and state == "active" else state


def money(dollars: float | None) -> str:
    return "price unknown" if dollars is None else f"${dollars:.4f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"
