from datetime import UTC, datetime

import pytest

from relay.graph.hours import Hours


def at(day, hour, minute=0):
    """In March 2026, whose 2nd is a Monday."""
    return datetime(2026, 3, day, hour, minute, tzinfo=UTC)


@pytest.mark.parametrize(
    ("page", "now", "expected"),
    [
        ({"timezone": "Europe/Paris"}, at(2, 8), None),
        ({"timezone": "Europe/Paris"}, at(2, 17), at(3, 8)),
        ({"timezone": "America/New_York"}, at(6, 23), at(9, 13)),  # Over a weekend on which the clocks change.
        ({"timezone": "UTC+5:30", "hours": "9.30am to 6 PM"}, at(2, 3), at(2, 4)),
        ({"hours": "22:00–06:00"}, at(3, 5), None),
        ({"hours": "22:00-06:00"}, at(2, 5), at(2, 22)),
        ({"days": "Sunday - Thursday"}, at(5, 19), at(8, 9)),
        ({"days": "mon, wed"}, at(2, 19), at(4, 9)),
    ],
)
def test_the_next_start_of_work(page, now, expected):
    assert Hours.read(**page).next_start(now) == expected


@pytest.mark.parametrize("page", [{"hours": "9-5"}, {"hours": "25-26"}, {"timezone": "CST"}, {"days": "weekdays"}])
def test_what_is_ambiguous_is_refused(page):
    with pytest.raises(ValueError, match=r"is not|could end"):
        Hours.read(**page)
