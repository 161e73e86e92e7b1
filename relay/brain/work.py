"""What a turn has seen and done. It is rebuilt from the results of its steps, so it survives a crash."""

from dataclasses import dataclass, field, fields, replace

from relay.brain.services import Services
from relay.code import Snapshot
from relay.core.citations import Citation, recorded_in
from relay.core.events import Audience, Event, Sender
from relay.core.messages import ActKey, Place, Profile
from relay.engine.turn import Turn
from relay.graph import Entry, Kind, Provenance
from relay.policy.marks import audience_of
from relay.workspace.config import ActKind


@dataclass(frozen=True)
class Round:
    """One round of a second opinion."""

    subject: str
    claim: str
    packet: str
    verdict: str
    why: str
    cost: float


@dataclass
class Effects:
    reads: list[Citation] = field(default_factory=list)
    """The lines of code that the model was shown."""
    tasks: list[str] = field(default_factory=list)
    """The tasks that were read or changed."""
    opened: list[str] = field(default_factory=list)
    commits: list[str] = field(default_factory=list)
    """The reasons given for changes to the graph."""
    done: list[str] = field(default_factory=list)
    """The acts that were confirmed, worded for the list under the reply."""
    told: list[str] = field(default_factory=list)
    approvals: list[str] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """The checks that have failed once, and will not hold the model up again."""

    def add(self, more: "Effects") -> None:
        for item in fields(self):
            getattr(self, item.name).extend(getattr(more, item.name))


@dataclass(frozen=True)
class Outlook:
    """The world as the desk showed it."""

    heads: dict[str, str] = field(default_factory=dict)
    task_count: int | None = None
    listed_tasks: list[str] = field(default_factory=list)


@dataclass
class Work:
    services: Services
    turn: Turn
    outlook: Outlook = field(default_factory=Outlook)
    effects: Effects = field(default_factory=Effects)
    seen: list[str] = field(default_factory=list)
    """What people, pages and tools have told the model."""
    restarted: bool = False
    """The API rejected the first attempt, as it does for an image that is too large."""
    unread: list[str] = field(default_factory=list)
    """The attached files that it could not be shown."""
    own_cost: float = 0
    """Of the loop's model calls."""

    @property
    def spent(self) -> float:
        return self.own_cost + sum(one.cost for one in self.effects.rounds)

    @property
    def event(self) -> Event:
        """The event that the turn answers: the latest that was addressed to Relay, or else the latest."""
        event = next((event for event in reversed(self.turn.events) if event.addressed), self.turn.events[-1])
        # The surface may have been marked confidential since the turn began.
        audience = audience_of(self.services.journal, event)
        return event if audience is event.audience else replace(event, audience=audience)

    @property
    def asker(self) -> str:
        return self.services.directory.name_of(self.event)

    @property
    def sealed(self) -> bool:
        """Outsiders speak or read here, so the turn sees only its own surface."""
        return self.event.sender is Sender.GUEST or self.event.audience is Audience.OUTSIDERS

    @property
    def may_note(self) -> bool:
        """Whether a page may be changed in passing, with nobody asked."""
        return (
            self.event.audience is Audience.TEAM and self.services.config.approvals.rule(ActKind.EDIT_PAGE) == "allow"
        )

    @property
    def task(self) -> str:
        """The bound task, or else the one that the turn has worked on."""
        return self.turn.task or next(iter(self.effects.opened or self.effects.tasks), "")

    @property
    def code(self) -> Snapshot:
        library = self.services.code.library
        return library.at(self.outlook.heads or library.heads())

    def may_read(self, place: Place) -> bool:
        """What is private or confidential is only for turns in the same conversation."""
        event = self.event
        same_room = bool(place.room) and place.room == event.room
        if place.audience is Audience.CONFIDENTIAL:
            return place.surface == event.surface or (same_room and event.audience is Audience.CONFIDENTIAL)
        return same_room or not place.private

    async def enrol(self, profile: Profile, act: ActKey, asker: str) -> Entry:
        name, role = map(self.services.redactor.text, (profile.name, profile.role))
        by = Provenance(f"Add {name}'s page", self.turn.id, act, asker)
        return await self.services.directory.enrol(replace(profile, name=name, role=role), by)

    async def evidence(self, *tasks: str) -> list[Citation]:
        """The code read in this turn, then what its tasks record as read."""
        graph, found = self.services.graph, list(self.effects.reads)
        for name in dict.fromkeys(filter(None, (self.turn.task, *tasks, *self.effects.tasks))):
            if (entry := graph.index.get(name)) and entry.kind is Kind.TASK:
                found += sorted(recorded_in((await graph.read(name)).text), key=str)
        return found
