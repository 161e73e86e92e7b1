"""A change of commander, however it was made: the new one is briefed, and takes over what the old one owed."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from relay.acts.act import Rehearsed
from relay.acts.pages import OnBehalf, Pages
from relay.core.errors import RelayError
from relay.core.events import Event
from relay.core.text import clipped
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.graph import Append, ChangeCommitment, Entry, Graph, Operation, Page, State
from relay.incident.chores import task_chore
from relay.incident.live.callout import Callouts
from relay.incident.live.status import KEPT, StatusMessages, drawn, is_over

logger = logging.getLogger(__name__)

GRACE = timedelta(minutes=10)
"""Nothing that the new commander inherits falls due sooner."""
_COMMANDER, _APPOINTED = "commander", "appointed"


@dataclass(frozen=True)
class HandOvers:
    journal: Journal
    graph: Graph
    statuses: StatusMessages
    callouts: Callouts
    pages: Pages

    name = "hand-over"

    def _known(self, task: str) -> tuple[int, str]:
        """How many commanders it has had, and the latest."""
        count, commander = self.journal.get(_COMMANDER, task) or (0, "")
        return count, commander

    async def expect(self, task: Entry) -> None:
        """For a task that had a commander before it had a status message."""
        if not self._known(task.name)[0]:
            batch = self.journal.batch()
            batch.put(_COMMANDER, task.name, [1, task.record.commander], keep=KEPT)
            await self.journal.commit(batch)

    async def appoint(self, task: str, person: str) -> None:
        """By someone else's command. With no turn to tell them, they are briefed even if they are the first."""
        batch = self.journal.batch()
        batch.put(_APPOINTED, task, person, keep=KEPT)
        await self.journal.commit(batch)

    def due(self, now: datetime) -> list[Event]:
        commanded = (task for task in self.statuses.tasks() if task.record.commander and not is_over(task))
        known = ((task, *self._known(task.name)) for task in commanded)
        return [
            task_chore(self.name, task, str(count), now) for task, count, old in known if old != task.record.commander
        ]

    def next_due(self, now: datetime) -> None:
        return None

    async def run(self, turn: Turn) -> str:
        event = turn.events[0]
        names = await turn.step("change", list[str], partial(self._change, event))
        old, new = (self.graph.index.person_called(name) if name else None for name in names)
        if not new or (old.name == new.name if old else self.journal.get(_APPOINTED, event.detail.task) != new.name):
            return "nothing to hand over"
        if old:
            await turn.once("move", partial(self._move, event, old, new))
        await turn.once("brief", partial(self._brief, event, old, new))
        return "done"

    async def _change(self, event: Event, step: Step) -> list[str]:
        (count, old), task = self._known(event.detail.task), self.graph.index.get(event.detail.task)
        new = (task and task.record.commander) or old
        step.batch.put(_COMMANDER, event.detail.task, [count + 1, new], keep=KEPT)
        return [old, new]

    async def _move(self, event: Event, old: Entry, new: Entry, step: Step) -> None:
        """A post-mortem's action items are their owner's, not the commander's."""
        task, now = self.graph.index.task(event.detail.task), step.batch.now
        operations: list[Operation] = [
            Append("Timeline", f"- {now:%Y-%m-%d %H:%M} [[{old.name}]] handed over to [[{new.name}]]")
        ]
        for owed in task.commitments:
            if owed.owner == old.name and not owed.action:
                due, to = owed.due and max(owed.due, now + GRACE), "" if owed.to == new.name else owed.to
                terms = {"owner": new.name, "to": to, "due": due, "state": State.OPEN, "next": None}
                operations.append(ChangeCommitment(owed.id, terms))
        await self.pages.note(step, task.name, operations, f"Hand {task.name} over to {new.name}", OnBehalf(event.id))

    async def _brief(self, event: Event, old: Entry | None, new: Entry, step: Step) -> None:
        page = await self.graph.read(event.detail.task)
        try:
            text = _briefing(page, old, new, self.callouts.link(page.entry))
            await self.callouts.to_person(step, event, page.entry, new, text, "Briefed as the new commander")
        except Rehearsed:
            pass
        except RelayError as error:
            logger.warning("%s could not be briefed: %s", new.name, error)
            step.batch.log("unsent", surface="", error=str(error), text=f"The briefing of {new.name}")


def _briefing(page: Page, old: Entry | None, new: Entry, link: str) -> str:
    sections = {
        "Theories": "\n".join(line for line in page.section("Theories").splitlines() if line.startswith("- ")),
        "Decisions": page.section("Decisions"),
        "Owed": "\n".join(
            f"- {'You' if owed.owner == new.name else f'[[{owed.owner}]]'}"
            f"{f', by {owed.due:%a %H:%M} UTC' if owed.due else ''}: {owed.what}"
            for owed in page.entry.commitments
            if owed.owner
        ),
    }
    parts = ["You are now commander" + (f", taking over from [[{old.name}]]." if old else "."), drawn(page), link]
    return "\n\n".join(
        [*filter(None, parts), *(f"**{title}**\n{clipped(text, 1500)}" for title, text in sections.items() if text)]
    )
