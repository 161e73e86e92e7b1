"""The weekly overview, as a source of timers."""

from datetime import UTC, datetime, timedelta

from relay.core.details import OverviewDue
from relay.core.events import Audience, Event, Intent, Sender
from relay.workspace.config import WeeklyOverview

LATE = timedelta(hours=12)
"""After longer downtime than this, the week's overview is skipped."""


class Schedule:
    def __init__(self, settings: WeeklyOverview) -> None:
        self._settings = settings

    def due(self, now: datetime) -> list[Event]:
        last = self._last(now)
        event = Event(
            key=f"overview:{last.isoformat()}",
            surface="timer:overview:weekly",
            intent=Intent.SCHEDULE,
            text="What happened this week? Your reply is posted to the team's channel.",
            at=last.astimezone(UTC),
            sender=Sender.MACHINE,
            audience=Audience.TEAM,
            detail=OverviewDue(channel=self._settings.channel),
        )
        return [event] if now - last < LATE else []

    def next_due(self, now: datetime) -> datetime:
        return self._last(now) + timedelta(days=7)

    def _last(self, now: datetime) -> datetime:
        """In the settings' zone, where adding days keeps the time of day across a change of clocks."""
        settings, zone = self._settings, self._settings.timezone or UTC
        local = now.astimezone(zone)
        day = local.date() - timedelta(days=(local.weekday() - settings.weekday) % 7)
        moment = datetime.combine(day, settings.time, zone)
        return moment if moment <= now else moment - timedelta(days=7)
