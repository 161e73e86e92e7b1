"""Values as scripts and services send them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Annotated, Any

from pydantic import BeforeValidator

from relay.graph.dates import read_moment

_TIME_CHARS = 100
_LATEST_SECONDS = 1e11  # The year 5138. Anything larger counts in smaller units.


def _text(value: Any) -> Any:
    """A template leaves null for what it lacks, and a build's number is not quoted."""
    return "" if value is None else str(value).strip() if type(value) in (str, int, float) else value


def _moment(value: Any) -> datetime | None:
    """With no zone it is UTC."""
    if not isinstance(text := _text(value), str) or len(text) > _TIME_CHARS:
        raise ValueError("give a time such as 2026-03-02T09:00:00Z")
    if not text:
        return None
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d{9,19}(\.\d+)?", text):
            seconds = float(text)
            while seconds > _LATEST_SECONDS:
                seconds /= 1000
            return datetime.fromtimestamp(seconds, UTC)
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    try:
        # Go writes the zone's name after its offset.
        return read_moment(re.sub(r"(?<=[+-]\d{4}) [A-Z]{3,5}$", "", text))
    except ValueError:
        # As `date` and `git log` print it.
        with suppress(ValueError, OverflowError):
            if text[:3].isalpha() and (moment := parsedate_to_datetime(text)).tzinfo:
                return moment.astimezone(UTC)
        raise


Text = Annotated[str, BeforeValidator(_text)]
Moment = Annotated[datetime | None, BeforeValidator(_moment)]
