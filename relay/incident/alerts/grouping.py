"""Which storm a new alert joins: by the task that covers it, its service, its labels, and the time."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from relay.core.details import AlertFacts
from relay.core.events import Event
from relay.core.surfaces import SurfaceKind
from relay.engine.journal import Batch
from relay.graph import Entry
from relay.graph.index import Index
from relay.incident.alerts.records import StormRecords
from relay.incident.alerts.storm import INTAKE, PACE, Member, Storm, circle_of

_NUMBERS = re.compile(r"\d+")
_PLACES = ("host", "hostname", "node", "instance", "pod", "namespace")
_LATEST, _GATHERING, _WAITING, _PACED = "", "|gathering", "|waiting", "|paced"


def subject_of(facts: AlertFacts) -> str:
    """What a critical alert is about. Trouble in staging says nothing of production."""
    environment = facts.labels.get("environment") or facts.labels.get("env", "")
    return f"{facts.service or _NUMBERS.sub('#', facts.name)}@{environment}".casefold()


@dataclass(frozen=True)
class Grouping:
    records: StormRecords
    index: Index

    def cover_of(self, facts: AlertFacts) -> str:
        """The open task that covers the alert. The most exact entry wins."""
        entries = (f"{facts.service}/{facts.name}", facts.name, facts.service)
        return next((task.name for entry in entries if (task := self.index.task_covering(entry))), "")

    def storms_of(self, task: Entry) -> list[Storm]:
        """The open storms that are bound to the task, or hold an alert that it covers."""
        covered = (storm_id for storm_id, kinds in self.records.open_storms() if task.name in map(self.cover_of, kinds))
        storms = [*map(self.records.storm_on, task.surfaces), *(self._of_team(each) for each in covered)]
        return list({storm.id: storm for storm in storms if storm and not storm.over}.values())

    def place(self, alert: Event, member: Member, batch: Batch) -> Storm:
        circle, facts, now = circle_of(alert), member.facts, batch.now
        # An episode that turns critical must not queue behind the turn about its warning.
        reused = alert.where is SurfaceKind.ALERT and self.records.storm_on(alert.surface)
        surface = f"{alert.surface}-{alert.id[:6]}" if reused else alert.surface
        new = Storm(first=replace(alert, surface=surface, text="", queue=""), began=now, changed=now)
        if not circle and (storm := self._under_cover(member, new)):
            return storm
        storm = self._taking(circle, _GATHERING)
        if not (storm and storm.gathering):
            storm = self._for_critical(circle, facts) if member.critical else self._for_lesser(circle, member, new)
        storm = storm or new
        keys = _ties(facts) + ([_held(facts), _like(facts)] if member.critical else [])
        if storm is new:
            keys += [_WAITING] if storm.opens else [_GATHERING, _LATEST]
        if (left := storm.began + INTAKE - now) > timedelta():
            for key in keys:
                batch.put("storm-intake", circle + key, storm.id, keep=left)
        return storm

    def opened(self, storm: Storm, batch: Batch) -> None:
        batch.put("storm-intake", storm.circle + _PACED, batch.now + PACE, keep=PACE)

    def _under_cover(self, member: Member, new: Storm) -> Storm | None:
        """A cover never hides that things have become critical: it takes such an alert only beside another."""
        if not (task := self.cover_of(member.facts)):
            return None
        storms = [storm for storm in self.storms_of(self.index.task(task)) if not storm.circle]
        if member.critical:
            return next((storm for storm in storms if any(storm.critical.values())), None)
        return storms[0] if storms else new.model_copy(update={"opens": new.began})

    def _for_critical(self, circle: str, facts: AlertFacts) -> Storm | None:
        holder = self._taking(circle, _held(facts))
        return holder if holder and holder.critical.get(subject_of(facts)) else self._taking(circle, _like(facts))

    def _for_lesser(self, circle: str, member: Member, new: Storm) -> Storm | None:
        facts = member.facts
        related = (storm for key in _ties(facts) if (storm := self._taking(circle, key)))
        if not facts.severity:
            # It may be an outage, so it waits only behind what the brain has heard of. With no service, time is all.
            heard_of = next((storm for storm in related if storm.reported), None)
            return heard_of or (None if facts.service else self._taking(circle, _LATEST))
        if storm := next(related, None):
            return storm
        paced = self.records.journal.get("storm-intake", circle + _PACED)
        if not (paced or member.blip):
            return None
        if (waiting := self._taking(circle, _WAITING)) and not waiting.reported:
            return waiting
        new.opens = datetime.fromisoformat(paced) if paced else new.began
        return new

    def _taking(self, circle: str, key: str) -> Storm | None:
        return self.records.storm(self.records.journal.get("storm-intake", circle + key))

    def _of_team(self, storm_id: str) -> Storm | None:
        return storm if (storm := self.records.storm(storm_id)) and not storm.circle else None


def _ties(facts: AlertFacts) -> list[str]:
    """What it may share with a related alert, the strongest tie first."""
    shared = [("service", facts.service), ("name", facts.name), *((key, facts.labels.get(key)) for key in _PLACES)]
    return [f"|{key}={value.casefold()}" for key, value in shared if value]


def _held(facts: AlertFacts) -> str:
    return f"|critical={subject_of(facts)}"


def _like(facts: AlertFacts) -> str:
    return f"{_held(facts)}|{facts.name}"
