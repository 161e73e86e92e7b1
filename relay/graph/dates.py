"""Moments as people type them. What could mean two things is refused."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

_MONTHS = "january february march april may june july august september october november december"
_MOMENT = re.compile(
    r"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?\ )?
    (?P<date>\d{1,4}[-/.]\ ?\d\d?[-/.]\ ?\d{1,4} | \d{8}
        | \d\d?(?:st|nd|rd|th|\.)?[-\ ][a-z]+\.?[-\ ]\d{4} | [a-z]+\.?\ \d\d?(?:st|nd|rd|th)?\ \d{4})
    (?:(?:t|\ at\ |\ )(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?::?(?P<second>\d\d)(?:\.\d+)?)?)?
        \ ?(?:(?P<half>[ap])\.?m\b\.?)?)?
    \ ?(?P<zone>.*)""",
    re.IGNORECASE | re.VERBOSE,
)
_OFFSET = re.compile(r"(?:utc|gmt|z)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?)?", re.IGNORECASE)


def written(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}".removesuffix(":00") + " UTC"


def read_moment(text: str, *, end_of_day: bool = False, zone: tzinfo = UTC) -> datetime:
    """Raises ValueError, with the cause. A day with no time means its first minute, or its last."""
    match = _MOMENT.fullmatch(" ".join(text.replace(",", " ").split()))
    if not match:
        raise ValueError(f"{text!r} is not a date with a year")
    hour, minute = (
        (23, 59) if end_of_day and not match["hour"] else (int(match["hour"] or 0), int(match["minute"] or 0))
    )
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
    year, month, day = _date(match["date"].lower())
    zone = read_zone(match["zone"].strip("()")) if match["zone"] else zone
    try:
        moment = datetime(year, month, day, hour, minute, int(match["second"] or 0), tzinfo=zone)
        return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not in the calendar") from None


def is_only_a_day(text: str) -> bool:
    match = _MOMENT.fullmatch(" ".join(text.replace(",", " ").split()))
    return bool(match and not match["hour"])


def _date(text: str) -> tuple[int, int, int]:
    digits = [text[:4], text[4:6], text[6:]] if text.isdigit() else re.findall(r"\d+", text)
    numbers = [int(number) for number in digits]
    if word := re.search(r"[a-z]{3,}", text):
        for month, name in enumerate(_MONTHS.split(), 1):
            if name.startswith(word[0]):
                return numbers[1], month, numbers[0]
    if len(numbers) != 3:
        raise ValueError(f"{text!r} names no month")
    first, second, third = numbers
    if len(digits[0]) == 4:
        return first, second, third
    if len(digits[2]) != 4:
        raise ValueError(f"{text!r} has no four-digit year")
    if first != second and max(first, second) <= 12:
        raise ValueError(f"{text!r} could be day first or month first")
    return third, min(first, second), max(first, second)


def read_zone(text: str) -> tzinfo:
    try:
        if offset := _OFFSET.fullmatch(text):
            size = timedelta(hours=int(offset["hours"] or 0), minutes=int(offset["minutes"] or 0))
            return timezone(-size if offset["sign"] == "-" else size)
        if "/" in text:
            return ZoneInfo(text)
    except (ValueError, KeyError, OSError):
        pass
    raise ValueError(f"{text!r} is not UTC, an offset such as +02:00 or a zone such as Europe/Paris")
