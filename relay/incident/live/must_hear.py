"""Telling those whom a severity's `notify` names, once for each severity that an incident reaches."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from relay.acts.act import Rehearsed
from relay.acts.notices import Notices
from relay.core.details import ChoreDue
from relay.core.errors import RelayError
from relay.core.events import Event
from relay.core.severity import Severity
from relay.core.text import literal
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.graph import Entry, Index
from relay.incident.chores import task_chore
from relay.incident.live.callout import Callouts
from relay.incident.live.response import KEPT, Responses
from relay.policy.availability import instead_of, unavailable
from relay.policy.directory import Directory
from relay.workspace.config import SeveritySettings

_HEARD = "heard"


@dataclass(frozen=True)
class _Untold:
    task: Entry
    name: str
    """A channel, or the person's page name."""
    person: Entry | None
    at: datetime

    @property
    def key(self) -> str:
        return f"{self.task.name}:{self.task.record.severity}:{self.name}"

    @property
    def version(self) -> str:
        return f"{self.task.record.severity}:{self.name}"


@dataclass(frozen=True)
class MustHear:
    journal: Journal
    index: Index
    directory: Directory
    responses: Responses
    callouts: Callouts
    notices: Notices
    settings: Mapping[Severity, SeveritySettings]

    name = "notify"

    def _untold(self, now: datetime) -> Iterator[_Untold]:
        for task, response in self.responses.live():
            settings = self.settings[response.severity]
            for name in () if task.private else settings.notify:
                named = self.directory.person(name.removeprefix("@"))
                if self.journal.get(_HEARD, _Untold(task, named.name if named else name, None, now).key):
                    continue
                if not named:
                    yield _Untold(task, name, None, now)
                    continue
                person = instead_of(self.index, named, now) or named
                held = unavailable(self.index, person, now, task, urgent=settings.urgent)
                if at := held.until if held else now:
                    yield _Untold(task, named.name, person, at)

    def due(self, now: datetime) -> list[Event]:
        ready = (each for each in self._untold(now) if each.at <= now)
        # By the hour, since one that had to wait after all must come up again.
        return [task_chore(self.name, each.task, f"{each.version}@{now:%Y%m%d%H}", now) for each in ready]

    def next_due(self, now: datetime) -> datetime | None:
        return min((each.at for each in self._untold(now) if each.at > now), default=None)

    async def run(self, turn: Turn) -> str:
        await turn.once("tell", partial(self._tell, turn.events[0]))
        return "done"

    async def _tell(self, event: Event, step: Step) -> None:
        detail, now = event.detail_as(ChoreDue), step.batch.now
        wanted = (detail.subject, detail.version.rpartition("@")[0])
        untold = next((each for each in self._untold(now) if (each.task.name, each.version) == wanted), None)
        if not untold or untold.at > now:
            return
        task, person, severity = untold.task, untold.person, untold.task.record.severity
        reached = _Untold(task, person.name, person, now) if person else untold
        text, what = self.callouts.gist(task), f"Told of this {str(severity).upper()}"
        try:
            if not person:
                await self.callouts.to_surface(step, event, task, _channel(untold.name), text, what)
            elif not self.journal.get(_HEARD, reached.key):  # A cover may have heard in their own right.
                await self.callouts.to_person(step, event, task, person, text, what)
        except Rehearsed:
            pass
        except RelayError as error:
            trouble = f"`severities.{severity}.notify`: {literal(untold.name)} was not told of [[{task.name}]]. {error}"
            await self.notices.tell_admins(step.part("admins"), trouble)
        for key in {untold.key, reached.key}:
            step.batch.put(_HEARD, key, True, keep=KEPT)


def _channel(name: str) -> str:
    if not (name.startswith("#") or ":" in name):
        raise RelayError("No person's page has that name, and a channel's begins with #.")
    return name
