"""Each action item becomes an issue in the tracker, once."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from relay.acts.act import Cause, Rehearsed
from relay.acts.notices import Notices
from relay.acts.operations import CreateIssue
from relay.acts.outbox import Outbox
from relay.acts.pages import OnBehalf, Pages
from relay.core.details import ChoreDue
from relay.core.errors import RelayError
from relay.core.events import Audience, Event
from relay.core.issues import IssueChange, Tracker
from relay.core.messages import Links
from relay.core.text import cut, literal
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.graph import ChangeCommitment, Commitment, Entry, Index, Kind
from relay.incident.chores import chore_event, digest
from relay.policy.availability import Why, instead_of, unavailable
from relay.policy.directory import Directory

TITLE_CHARS = 250
_WARNED = "action items not filed"


@dataclass(frozen=True)
class ActionItems:
    tracker: Tracker
    index: Index
    journal: Journal
    directory: Directory
    outbox: Outbox
    pages: Pages
    notices: Notices

    name = "action-item"

    def due(self, now: datetime) -> list[Event]:
        # The version is also the issue's key against a repeat, so it holds nothing that chasing or time changes.
        return [
            chore_event(self.name, item.page, f"{item.id}:{digest(item.what)}", now, task=item.task)
            for item in self._unfiled()
            if self._assignee(item, now)[1] <= now
        ]

    def next_due(self, now: datetime) -> datetime | None:
        return min((at for item in self._unfiled() if (at := self._assignee(item, now)[1]) > now), default=None)

    async def run(self, turn: Turn) -> str:
        chore = turn.events[0].detail_as(ChoreDue)
        page, item_id = chore.subject, chore.version.partition(":")[0]

        async def note(changes: dict[str, object], reason: str, step: Step) -> None:
            await self.pages.note(step, page, [ChangeCommitment(item_id, changes)], reason, OnBehalf(turn.id))

        if not item_id.startswith("C"):
            # A typed line is known only by its words, which may be edited. With a number it falls due again.
            await turn.once("number", partial(note, {"number": 1}, f"Number an action item of {page}"))
            return "numbered"
        if not (key := await turn.step("file", str, partial(self._file, turn.events[0], page, item_id))):
            return "not filed"
        await turn.once("record", partial(note, {"issue": key}, f"Filed {item_id} of {page} as {key}"))
        return "filed"

    def _unfiled(self) -> Iterator[Commitment]:
        for item in self.index.commitments():
            if item.action and item.what and not item.issue and item.audience is Audience.TEAM:
                task = self.index.get(item.page)
                yield from [item] * bool(task and not task.private and not task.imported)

    def _assignee(self, item: Commitment, now: datetime) -> tuple[Entry | None, datetime]:
        """Who, and from when. The tracker notifies them, so it waits until they are at work."""
        owner = self.index.get(item.owner) if item.owner else None
        if not owner or owner.kind is not Kind.PERSON:
            return None, now
        person = instead_of(self.index, owner, now) or owner
        held = unavailable(self.index, person, now, self.index.get(item.task), urgent=item.urgent)
        if held and held.why in (Why.GONE, Why.MUTED):
            return None, now
        return person, (held and held.until) or now

    async def _file(self, event: Event, page: str, item_id: str, step: Step) -> str:
        item = next((one for one in self._unfiled() if (one.page, one.id) == (page, item_id)), None)
        try:
            if not (act := self.outbox.planned(step, CreateIssue) or (item and await self._act(item))):
                return ""
            cause = Cause(event, would=f"file the action item “{literal(act.title)}”")
            return (await self.outbox.do(step, act, self.tracker, cause)).key
        except Rehearsed:
            return ""
        except RelayError as error:
            if not self.journal.get(_WARNED, digest(str(error))):
                step.batch.put(_WARNED, digest(str(error)), True, keep=timedelta(days=30))
                warning = f"An action item of [[{page}]] has no issue, and is chased without one. {error}"
                await self.notices.tell_admins(step.part("warning"), warning)
            return ""

    async def _act(self, item: Commitment) -> CreateIssue:
        if await self.tracker.team_audience(None) is Audience.OUTSIDERS:
            raise RelayError("People outside the team can read the tracker's default team.")
        person, _ = self._assignee(item, self.journal.clock.now())
        assignee = await self.directory.id_on(self.tracker.name, person) if person else None
        task = self.index.require(item.task)
        origin = (
            f"An action item from “{literal(task.title)}” (`{task.name}`). Relay follows this issue until it is closed."
        )
        return CreateIssue(
            team=None,
            title=cut(item.what, TITLE_CHARS),
            description=f"{literal(item.what)}\n\n{origin}",
            links=Links.AS_TYPED,
            change=IssueChange(assignee=assignee, due=item.due.date() if item.due else None),
        )
