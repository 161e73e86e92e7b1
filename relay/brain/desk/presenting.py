"""One event as the model is shown it, with what code made of it first."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import orjson

from relay.acts.pages import OnBehalf, Pages
from relay.brain.desk.attachments import Attachments
from relay.brain.desk.excerpts import tagged
from relay.brain.work import Attached, Work, attach
from relay.core.events import Event, Sender
from relay.core.surfaces import SurfaceKind
from relay.engine.turn import Step
from relay.incident.intake import Arrival, Bookkeeper
from relay.model.history import Block
from relay.policy.directory import Directory
from relay.policy.redaction import Redactor


@dataclass(frozen=True)
class Shown:
    """Something put before the model."""

    text: str
    files: list[Block] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """The names of the attached files that it cannot see."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why not, by name."""
    attached: list[Attached] = field(default_factory=list)


@dataclass(frozen=True)
class Presenter:
    bookkeepers: Sequence[Bookkeeper]
    pages: Pages
    attachments: Attachments
    directory: Directory
    redactor: Redactor

    async def present(
        self, work: Work, step: Step, event: Event, news: str = "", beside: Sequence[Attached] = ()
    ) -> Shown:
        """`beside` holds the files of the events that the same step has shown."""
        of = OnBehalf(work.turn.id, work.name_of(event))
        arrival = Arrival(work.as_marked(event), work.turn.task, step, of, self.pages)
        notes = [note for keep in self.bookkeepers for note in await keep(arrival)]
        attached = list(dict.fromkeys(attach(event.platform, event.files, [*work.effects.attached, *beside]).values()))
        reading = await self.attachments.read(attached, images=not work.restarted)
        speaker = self.directory.speaker(event)
        who = {"who": speaker and speaker.name, "name": speaker and speaker.title, "role": speaker and speaker.role}
        if not speaker and event.where is SurfaceKind.PULL:
            who["name"] = event.actor  # A login, which unlike other ids is how people know each other.
        if work.event.external:
            who, notes = {"who": None, "name": who["name"], "role": None}, []
        facts = who | {
            "platform": event.platform,
            "surface": event.surface,
            "intent": event.intent,
            "text": news or event.text,
            "time": f"{event.at:%a %Y-%m-%dT%H:%MZ}",
        }
        extras = {
            "sender": event.sender is not Sender.MEMBER and event.sender,
            "url": event.url,
            "notes": notes,
            "files": [each.name for each in attached],
            "unreadable_files": [f"{name} ({why})" for name, why in reading.unread.items()],
        }
        shown = facts | {name: value for name, value in extras.items() if value}
        text = tagged("event", orjson.dumps(self.redactor.value(shown)).decode())
        return Shown(text, reading.blocks, list(reading.unread), reading.unread, attached)
