"""What code does about pull requests before the model sees an event: it binds them, and sees a merge through."""

import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from relay.brain.work import Work
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Intent, Sender
from relay.core.pulls import Pulls
from relay.graph import Append, Bind, Operation, SetField
from relay.incident.notified import last_told

logger = logging.getLogger(__name__)

MOST_LINKS = 3
_ADDRESS = re.compile(r"https?://[\w.:-]+/(?P<repository>[\w-]+/[\w.-]+)/pull/(?P<number>\d{1,9})\b", re.ASCII)
_WORTH_A_REVIEW = ("opened", "reopened", "ready", "pushed")


@dataclass
class PullNews:
    work: Work
    pulls: Pulls
    event: Event
    write: Callable[[list[Operation], str, str], Awaitable[None]]
    """Given the changes to the turn's task, the reason, and a name for the act."""

    async def receive(self) -> list[str]:
        """Returns notes for the desk."""
        event = self.event
        if event.internal or event.sender is Sender.GUEST or event.audience is Audience.CONFIDENTIAL:
            return []
        notes = await self._on_the_pull() if event.platform == "github" and self.work.turn.task else []
        if event.sender is Sender.MEMBER and event.intent is not Intent.DELETION:
            for link in list({link[0]: link for link in _ADDRESS.finditer(event.text)}.values())[:MOST_LINKS]:
                notes += await self._linked(link)
        return notes

    async def _on_the_pull(self) -> list[str]:
        event, action = self.event, self.event.detail.get("action")
        if not self.work.services.graph.index.task_for(event.surface):
            await self.write([Bind(event.surface)], f"Bind {event.surface}, which names the task's issue", "pull")
        notes = [await self._merged()] if action == "merged" else []
        if self.work.sealed:
            if notes or event.sender is Sender.MEMBER:
                await self._pass_inward(notes)
            return []
        due = action in _WORTH_A_REVIEW and not event.detail["draft"]
        return notes + (self._call_for_review(event.surface) if due else [])

    async def _merged(self) -> str:
        services, event = self.work.services, self.event
        task = services.graph.index.task(self.work.turn.task)
        changes: list[Operation] = [Append("Timeline", f"- {event.at:%Y-%m-%d %H:%M} {self._who} merged {event.url}")]
        changes += [SetField("status", "monitoring")] * task.open
        await self.write(changes, f"Note the merge of {event.surface}", "merged")
        page = await services.graph.read(task.name)
        owed = [f"- [[{item.waiting_for}]]: {item.note}" for item in task.follow_ups if item.waiting_for]
        return "\n".join(
            [
                f"The task is now {page.entry.status}. Merged is not yet deployed or proven. "
                "Update Now, and tell each who waits for this fix, there, with send_message.",
                f"Told so far:\n{last_told(page) or 'nobody'}",
                f"The task's surfaces: {', '.join(task.surfaces)}",
                *(["You still wait for:", *owed] if owed else []),
            ]
        )

    async def _pass_inward(self, notes: list[str]) -> None:
        """A turn on a public pull request sees no graph, so the task hears in a turn that answers nowhere."""
        event, task = self.event, self.work.turn.task
        # The title and description are left out: an outsider may have written them.
        what = event.detail["action"] if event.intent is Intent.CHANGE else f"wrote:\n{event.text}"
        await self.work.services.dispatcher.accept(
            Event(
                key=f"report:{event.key}",
                surface=f"timer:task:{task}",
                intent=Intent.REPORT,
                text="\n\n".join([f"On the public pull request {event.surface}, {self._who} {what}", *notes]),
                at=event.at,
                sender=Sender.MACHINE,
                audience=Audience.TEAM,
                url=event.url,
                detail={"task": task},
            )
        )

    async def _linked(self, link: re.Match[str]) -> list[str]:
        try:
            pull = await self.pulls.pull(f"github:pr:{link['repository']}#{link['number']}")
            public = await self.pulls.audience(link["repository"]) is Audience.OUTSIDERS
        except (RelayError, Transient) as error:
            logger.info("%s was not bound: %s", link[0], error)
            return []
        if pull.url.lower() != link[0].lower():  # The same path on another host.
            return []
        task = self.work.turn.task
        if not task or self.work.services.graph.index.task_for(pull.surface):
            return [f"{link[0]} is the surface {pull.surface} ({pull.state})."]
        await self.write([Bind(pull.surface)], f"Bind {pull.surface}, which was linked", pull.surface)
        due = pull.state == "open" and not public
        return [f"{pull.surface} ({pull.state}) is now bound to this task.", *self._call_for_review(pull.surface) * due]

    def _call_for_review(self, surface: str) -> list[str]:
        always = self.work.services.config.github.review == "always"
        return [f"The team wants this reviewed unasked. Start with code_history, commit {surface}."] * always

    @property
    def _who(self) -> str:
        speaker = self.work.services.directory.speaker(self.event)
        return f"[[{speaker.name}]]" if speaker else self.event.actor or "someone"
