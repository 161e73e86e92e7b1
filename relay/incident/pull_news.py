"""What code does about pull requests before the model sees an event: it binds them, and sees a merge through."""

import logging
import re
from dataclasses import dataclass

from relay.core.details import Detail, PullChange
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Intent, Sender
from relay.core.platforms import Inbox
from relay.core.pulls import CodeHost
from relay.core.surfaces import SurfaceKind, surface_on
from relay.graph import Append, Bind, Graph, Operation, SetField
from relay.incident.intake import Arrival
from relay.incident.notified import last_notified
from relay.incident.owed.chasing import row
from relay.policy.directory import Directory

logger = logging.getLogger(__name__)

MOST_LINKS = 3
_ADDRESS = re.compile(r"https?://[\w.:-]+/(?P<repository>[\w-]+/[\w.-]+)/pull/(?P<number>\d{1,9})\b", re.ASCII)
_WORTH_A_REVIEW = ("opened", "reopened", "ready", "pushed")


@dataclass(frozen=True)
class PullNews:
    graph: Graph
    directory: Directory
    host: CodeHost
    inbox: Inbox
    reviews_unasked: bool

    async def receive(self, arrival: Arrival) -> list[str]:
        event = arrival.event
        if event.internal or event.sender is Sender.GUEST or event.audience is Audience.CONFIDENTIAL:
            return []
        notes = await self._on_the_pull(arrival) if event.where is SurfaceKind.PULL and arrival.task else []
        if event.sender is Sender.MEMBER and event.intent is not Intent.DELETION:
            for link in list({link[0]: link for link in _ADDRESS.finditer(event.text)}.values())[:MOST_LINKS]:
                notes += await self._linked(arrival, link)
        return notes

    async def _on_the_pull(self, arrival: Arrival) -> list[str]:
        event = arrival.event
        change = event.detail if isinstance(event.detail, PullChange) else None
        if not self.graph.index.task_for(event.surface):
            await arrival.note(
                arrival.task, [Bind(event.surface)], f"Bind {event.surface}, which names the task's issue", "pull"
            )
        notes = [await self._merged(arrival)] if change and change.action == "merged" else []
        if event.external:
            if notes or event.sender is Sender.MEMBER:
                await self._pass_inward(arrival, notes)
            return []
        due = change and change.action in _WORTH_A_REVIEW and not change.draft
        return notes + (self._call_for_review(event.surface) if due else [])

    async def _merged(self, arrival: Arrival) -> str:
        event = arrival.event
        task = self.graph.index.task(arrival.task)
        changes: list[Operation] = [
            Append("Timeline", f"- {event.at:%Y-%m-%d %H:%M} {self._who(event)} merged {event.url}")
        ]
        changes += [SetField("status", "monitoring")] * task.open
        await arrival.note(arrival.task, changes, f"Note the merge of {event.surface}", "merged")
        page = await self.graph.read(task.name)
        owed = [f"- {row(item)}" for item in task.commitments if item.owner or item.to]
        return "\n".join(
            [
                f"The task is now {page.entry.status}. Merged is not yet deployed or proven. "
                "Update Now, and tell each who waits for this fix, there, with send_message.",
                f"Told so far:\n{last_notified(page) or 'nobody'}",
                f"The task's surfaces: {', '.join(task.surfaces)}",
                *(["You still wait for:", *owed] if owed else []),
            ]
        )

    async def _pass_inward(self, arrival: Arrival, notes: list[str]) -> None:
        """A turn on a public pull request sees no graph, so the task hears in a turn that answers nowhere."""
        event, task = arrival.event, arrival.task
        # The title and description are left out: an outsider may have written them.
        what = event.detail.action if isinstance(event.detail, PullChange) else f"wrote:\n{event.text}"
        await self.inbox.accept(
            Event(
                key=f"report:{event.key}",
                surface=f"timer:task:{task}",
                intent=Intent.REPORT,
                text="\n\n".join([f"On the public pull request {event.surface}, {self._who(event)} {what}", *notes]),
                at=event.at,
                sender=Sender.MACHINE,
                audience=Audience.TEAM,
                url=event.url,
                detail=Detail(task=task),
            )
        )

    async def _linked(self, arrival: Arrival, link: re.Match[str]) -> list[str]:
        try:
            pull = await self.host.pull(
                surface_on(self.host.name, SurfaceKind.PULL, f"{link['repository']}#{link['number']}")
            )
            public = await self.host.audience(link["repository"]) is Audience.OUTSIDERS
        except (RelayError, Transient) as error:
            logger.info("%s was not bound: %s", link[0], error)
            return []
        if pull.url.lower() != link[0].lower():  # The same path on another host.
            return []
        task = arrival.task
        if not task or self.graph.index.task_for(pull.surface):
            return [f"{link[0]} is the surface {pull.surface} ({pull.state})."]
        await arrival.note(arrival.task, [Bind(pull.surface)], f"Bind {pull.surface}, which was linked", pull.surface)
        due = pull.state == "open" and not public
        return [f"{pull.surface} ({pull.state}) is now bound to this task.", *self._call_for_review(pull.surface) * due]

    def _call_for_review(self, surface: str) -> list[str]:
        return [
            f"The team wants this reviewed unasked. Start with code_history, commit {surface}."
        ] * self.reviews_unasked

    def _who(self, event: Event) -> str:
        speaker = self.directory.speaker(event)
        return f"[[{speaker.name}]]" if speaker else event.actor or "someone"
