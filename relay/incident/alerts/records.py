"""Storms as the journal keeps them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from relay.core.details import AlertFacts
from relay.core.surfaces import Surface
from relay.engine.journal import Batch, Journal
from relay.incident.alerts import history
from relay.incident.alerts.history import History
from relay.incident.alerts.storm import Member, Storm

REMEMBERED = timedelta(days=90)
LISTED = timedelta(days=7)
"""A storm that has had no news for this long is no longer looked through. Some alerts never resolve."""
MOST_NAMESAKES = 50


@dataclass(frozen=True)
class StormRecords:
    journal: Journal

    def storm(self, storm_id: str | None) -> Storm | None:
        record = self.journal.get("storm", storm_id) if storm_id else None
        return Storm.model_validate(record) if record else None

    def storm_of(self, identity: str) -> Storm | None:
        return self.storm(self.journal.get("storm-of", identity))

    def storm_on(self, surface: Surface) -> Storm | None:
        return self.storm(self.journal.get("storm-on", surface))

    def open_storms(self) -> Iterator[tuple[str, list[AlertFacts]]]:
        """The id of each, latest first, with the services and names of its alerts."""
        for storm_id, kinds in self.journal.records("storm-open").items():
            yield storm_id, _kinds(kinds)

    def latest(self, most: int = 500) -> list[Storm]:
        """Those that are over too."""
        return [Storm.model_validate(record) for record in self.journal.records("storm", most).values()]

    def muted(self) -> Iterator[tuple[str, list[AlertFacts]]]:
        for storm_id, kinds in self.journal.records("storm-muted").items():
            yield storm_id, _kinds(kinds)

    def looks(self) -> dict[str, datetime]:
        """When each storm must next be looked at."""
        return {key: datetime.fromisoformat(at) for key, at in self.journal.records("storm-due").items()}

    def member(self, storm: Storm, identity: str) -> Member | None:
        record = self.journal.get(f"storm:{storm.id}", identity)
        return _member(storm, identity, record) if record else None

    def members(self, storm: Storm) -> list[Member]:
        return [_member(storm, *record) for record in self.journal.records(f"storm:{storm.id}").items()]

    def history(self, identity: str) -> History:
        return History.model_validate(self.journal.get("alert-history", identity) or {})

    def known_as(self, key: str) -> list[str]:
        """The identities of the alerts that had this headline, message or incident."""
        return self.journal.get("alert-known-as", key) or []

    def note_as(self, key: str, identity: str, batch: Batch) -> None:
        others = [each for each in self.known_as(key) if each != identity]
        batch.put("alert-known-as", key, [*others, identity][-MOST_NAMESAKES:], keep=REMEMBERED)

    def save(self, storm: Storm, batch: Batch) -> None:
        batch.put("storm", storm.id, storm.model_dump(mode="json", by_alias=True), keep=REMEMBERED)
        batch.put("storm-on", storm.first.surface, storm.id, keep=REMEMBERED)
        if storm.muted:
            batch.put("storm-muted", storm.id, storm.muted, keep=LISTED)
        else:
            batch.delete("storm-muted", storm.id)
        if storm.over:
            batch.delete("storm-open", storm.id)

    def save_member(self, storm: Storm, member: Member, batch: Batch) -> None:
        batch.put(f"storm:{storm.id}", member.identity, member.model_dump(mode="json"), keep=REMEMBERED)

    def enter(self, storm: Storm, member: Member, batch: Batch) -> None:
        """The member has news, and this is its storm now."""
        self.save_member(storm, member, batch)
        batch.put("storm-of", member.identity, storm.id, keep=REMEMBERED)
        kinds, kind = self.journal.get("storm-open", storm.id) or [], [member.facts.service, member.facts.name]
        batch.put("storm-open", storm.id, kinds if kind in kinds else [*kinds, kind], keep=LISTED)

    def remove(self, storm: Storm, member: Member, batch: Batch) -> None:
        batch.delete(f"storm:{storm.id}", member.identity)

    def save_history(self, identity: str, seen: History, batch: Batch) -> None:
        batch.put("alert-history", identity, seen.model_dump(mode="json"), keep=history.KEPT)

    def look_by(self, storm: Storm, moment: datetime, batch: Batch) -> None:
        planned = self.journal.get("storm-due", storm.id)
        self.look_at(storm, min(moment, datetime.fromisoformat(planned)) if planned else moment, batch)

    def look_at(self, storm: Storm, moment: datetime | None, batch: Batch) -> None:
        if moment:
            batch.put("storm-due", storm.id, moment, keep=REMEMBERED)
        else:
            batch.delete("storm-due", storm.id)


def _kinds(stored: list[list[str]]) -> list[AlertFacts]:
    return [AlertFacts(service=service, name=name) for service, name in stored]


def _member(storm: Storm, identity: str, record: object) -> Member:
    member = Member.model_validate(record)
    member.identity = identity
    if member.untold is None:
        member.untold, member.cleared = member.number >= storm.reported, storm.over
    return member
