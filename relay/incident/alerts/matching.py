"""Which known alerts a piece of news is about, when its words are not theirs: a recovery, an edit, a new title."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from relay.core.details import AlertState, Edited
from relay.core.events import Event, Intent
from relay.engine.journal import Batch
from relay.incident.alerts import bots
from relay.incident.alerts.records import StormRecords
from relay.incident.alerts.storm import CALM, Member


@dataclass(frozen=True)
class Matching:
    records: StormRecords

    def read(self, alert: Event, batch: Batch) -> tuple[Event, list[AlertState]]:
        """The alert as it now stands, and what it says of each alert that it is about."""
        if isinstance(state := alert.detail, AlertState):
            return alert, [self._by_incident(state, batch)]
        if alert.thread:
            return alert, self.ended_by_reply(alert)
        if alert.intent is Intent.EDIT:
            before, after = bots.versions_of(alert)
            alert = replace(alert, text=after)
            return alert, self._changed_by_edit(alert, before)
        state, headline = bots.state_of(alert), bots.headline_of(alert.text)
        incident = bots.key_of(alert, headline.incident) if headline.incident else ""
        state = self._by_incident(replace(state, incident=incident), batch)
        if state.status == "resolved":
            namesakes = [] if incident and self.records.known_as(incident) else self._ended_namesakes(alert, headline)
            return alert, [replace(state, identity=identity) for identity in namesakes or [state.identity]]
        self.records.note_as(bots.key_of(alert, alert.surface), state.identity, batch)
        # Any other first line may head all of a bot's posts.
        if headline.name and (headline.state or headline.rated or headline.linked):
            self.records.note_as(_name_key(alert, headline), state.identity, batch)
        return alert, [state]

    def ended_by_reply(self, reply: Event) -> list[AlertState]:
        """A bot may say in the thread of its own alert that it has ended."""
        member = self._posted_at(reply) if reply.intent is Intent.MESSAGE else None
        ends = member and member.episode == reply.surface and bots.endings_in(reply.text) > 0
        return [AlertState(status="resolved", identity=member.identity)] if member and ends else []

    def _by_incident(self, state: AlertState, batch: Batch) -> AlertState:
        """An incident stays the alert that it first was."""
        if not state.incident:
            return state
        if known := self.records.known_as(state.incident):
            return replace(state, identity=known[0])
        if state.status == "firing":
            self.records.note_as(state.incident, state.identity, batch)
        return state

    def _changed_by_edit(self, edit: Event, before: str) -> list[AlertState]:
        # An alert that an earlier release stored is known only by its words.
        member = self._posted_at(edit) or self._member(bots.identity_of(replace(edit, text=before)))
        written = edit.detail.written if isinstance(edit.detail, Edited) else edit.at
        if not member or (member.episode != edit.surface and written < member.fired):
            return []
        state = AlertState(status="firing", identity=member.identity, facts=bots.facts_of(edit))
        change = bots.endings_in(edit.text) - bots.endings_in(before)
        if change > 0:
            return [replace(state, status="resolved")] if member.firing else []
        turns_critical = member.firing and state.facts.severity == "critical" and not member.critical
        return [state] if turns_critical or (change < 0 and not member.firing and not bots.says_resolved(edit)) else []

    def _ended_namesakes(self, recovery: Event, headline: bots.Headline) -> list[str]:
        own = bots.identity_of(recovery)
        known = dict.fromkeys([own, *self.records.known_as(_name_key(recovery, headline))])
        members = list(filter(None, map(self._member, known)))
        firing = [member for member in members if member.firing]
        # Datadog's title has the whole scope, and Grafana's all the labels, while their texts differ every time.
        whole = headline.state == "recovered" or headline.words != headline.name
        ended = [each for each in firing if whole and bots.headline_of(each.text).words == headline.words]
        again = any(each.identity == own and not each.firing and recovery.at - each.heard < CALM for each in members)
        if headline.state != "recovered" and not again:
            ended += _fitting(firing, set(headline.words), set(bots.words_of(recovery.text)))
        return [member.identity for member in firing if member in ended or member.identity == own]

    def _posted_at(self, message: Event) -> Member | None:
        return next(map(self._member, self.records.known_as(bots.key_of(message, message.surface))), None)

    def _member(self, identity: str) -> Member | None:
        storm = self.records.storm_of(identity)
        return self.records.member(storm, identity) if storm else None


def _fitting(namesakes: list[Member], title: set[str], said: set[str]) -> Iterator[Member]:
    """The alert that a recovery's words fit best, as each state showed it, with the groups that it was in."""
    words = {member.identity: set(bots.words_of(member.text)) for member in namesakes}
    by_state: dict[str, list[Member]] = {}
    for member in namesakes:
        headline = bots.headline_of(member.text)
        if (theirs := set(headline.words)) <= title or title <= theirs:
            by_state.setdefault(headline.state, []).append(member)
    for members in by_state.values():
        fewest = min(len(said - words[each.identity]) for each in members)
        fitting = [each for each in members if len(said - words[each.identity]) == fewest]
        closest = min(len(words[each.identity]) for each in fitting)
        yield from (each for each in fitting if len(words[each.identity]) == closest)
        groups = [words[each.identity] for each in fitting if bots.lists_several(each.text)]
        yield from (each for each in namesakes if any(words[each.identity] <= group for group in groups))


def _name_key(message: Event, headline: bots.Headline) -> str:
    return bots.key_of(message, *headline.name)
