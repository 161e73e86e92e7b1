"""The words in which the brain hears of alerts: the worst first, and like alerts as one entry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from relay.core.details import AlertFacts
from relay.core.text import clipped, cut, literal
from relay.incident.alerts.history import History, lasting
from relay.incident.alerts.labels import RANK
from relay.incident.alerts.storm import INTAKE, CoverOf, Digest, Due, Member, Storm

IN_FULL, IN_BRIEF = 3, 20
BRIEF_CHARS, VALUES_SHOWN = 280, 5
DIGEST_CHARS = 40_000
"""What does not fit goes in the next digest."""


@dataclass(frozen=True)
class Alike:
    """Alerts with one name, service and severity. Those that are firing come first."""

    members: list[Member]

    @property
    def lead(self) -> Member:
        return self.members[0]


def alike(members: Sequence[Member]) -> list[Alike]:
    kinds: dict[tuple[str, ...], Alike] = {}
    for member in sorted(members, key=lambda each: (not each.firing, RANK[each.facts.severity], each.number)):
        kind = (_name(member), member.facts.service, member.facts.severity)
        kinds.setdefault(kind, Alike([])).members.append(member)
    return list(kinds.values())


def worst_of(members: Sequence[Member]) -> tuple[AlertFacts, ...]:
    leads = (kind.lead for kind in alike(members))
    return tuple(lead.facts for lead in leads if (lead.firing or lead.lingering) and lead.facts.name)[:IN_FULL]


@dataclass(frozen=True)
class Wording:
    now: datetime
    history_of: Callable[[str], History]
    cover_of: CoverOf

    def digest(self, storm: Storm, due: Due, members: Sequence[Member]) -> tuple[str, list[Member]]:
        """The text, and the alerts that it shows."""
        kinds, full = alike(due.members), 0 if due.kind is Digest.ALL_CLEAR else IN_FULL
        entries = [f"\n{self._entry(kind, kind.lead.text)}\n" for kind in kinds[:full]]
        entries += map(self._brief, kinds[full : full + IN_BRIEF])
        entries += map(self.row, kinds[full + IN_BRIEF :])
        size, shown = 0, 0
        while shown < len(entries) and (size := size + len(entries[shown]) + 1) <= DIGEST_CHARS:
            shown += 1
        more = f"\n\n{len(kinds) - shown} more kind(s) of alert did not fit." * (shown < len(kinds))
        counted = due.members if due.kind is Digest.ALL_CLEAR else members
        text = f"{_heading(storm, due)} {counts(storm, counted)}\n\n" + "\n".join(entries[:shown]).strip() + more
        return text.replace("\n\n\n", "\n\n"), [member for kind in kinds[:shown] for member in kind.members]

    def row(self, kind: Alike) -> str:
        service = kind.lead.facts.service
        return f"- {self._state(kind)}: {literal(_name(kind.lead))}" + f" on {literal(service)}" * bool(service)

    def _brief(self, kind: Alike) -> str:
        text = clipped(" ".join(kind.lead.text.split()), BRIEF_CHARS)
        return "- " + self._entry(kind, text).replace("\n- ", "\n  - ")

    def _entry(self, kind: Alike, text: str) -> str:
        service = literal(kind.lead.facts.service)
        return f"{self._state(kind)}: {text}" + f"\n- service: {service}" * (service not in text) + self._remarks(kind)

    def _state(self, kind: Alike) -> str:
        lead, total, firing = kind.lead, len(kind.members), sum(member.firing for member in kind.members)
        if firing:
            state = f"Firing for {lasting(self.now - lead.fired)}"
        else:
            state = f"Resolved after {lasting(lead.heard - lead.fired)}"
        count = f"{total} alike" + f", {firing} of them firing" * (0 < firing < total) if total > 1 else ""
        return ", ".join(filter(None, (state, lead.facts.severity, count)))

    def _remarks(self, kind: Alike) -> str:
        lead = kind.lead
        history, task = self.history_of(lead.identity).told(self.now), self.cover_of(lead.facts)
        remarks = [
            _differences(kind.members),
            history + lead.earlier and f"history{' of this one' * (len(kind.members) > 1)}: {history}{lead.earlier}",
            lead.lingering and f"its graph, after it cleared: {literal(lead.lingering)}",
            task and f"covered by the open task [[{task}]]",
        ]
        return "".join(f"\n- {remark}" for remark in remarks if remark)


def counts(storm: Storm, members: Sequence[Member]) -> str:
    return (
        f"Since {storm.began:%F %H:%M} UTC: {len(members)} alert(s), {sum(each.firing for each in members)} still "
        f"firing, and {storm.repeats} repeat(s) or flap(s)."
    )


def _heading(storm: Storm, due: Due) -> str:
    match due.kind:
        case Digest.OPENING:
            closes = f"{storm.began + INTAKE:%H:%M} UTC"
            return f"New alerts, which may have several causes. Related ones until {closes} will come in one update."
        case Digest.UPDATE:
            return "More alerts joined this storm. Some may have another cause."
        case Digest.STILL_FIRING:
            return "This has cleared before, but is now firing for longer than it did, and no task covers it."
        case Digest.REMINDER:
            return "This was only just firing when you were told of it. It has not cleared, and no task covers it."
        case Digest.NOT_BACK:
            return "This has cleared, but its graph is not back where it was, and no task covers it."
        case Digest.ALL_CLEAR:
            since = max(member.heard for member in due.members)
            return f"Every alert below has resolved, and stayed so since {since:%F %H:%M} UTC."


def _name(member: Member) -> str:
    return member.facts.name or cut(member.text.partition("\n")[0], BRIEF_CHARS)


def _differences(members: Sequence[Member]) -> str:
    values: dict[str, dict[str, None]] = {}
    for member in members:
        for label, value in member.facts.labels.items():
            values.setdefault(label, {})[value] = None
    differing = [
        f"{label} {', '.join(list(seen)[:VALUES_SHOWN])}"
        + f" and {len(seen) - VALUES_SHOWN} more" * (len(seen) > VALUES_SHOWN)
        for label, seen in values.items()
        if len(seen) > 1
    ]
    return f"they differ in: {literal(cut('; '.join(differing), BRIEF_CHARS))}" if differing else ""
