"""The words that Relay obeys without a model, from every platform and the command line alike."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path

from relay.acts.notices import Notices
from relay.core.details import Declaration, SlashCommand
from relay.core.errors import RelayError
from relay.core.events import Audience, Event, Intent, Notice
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.graph import Graph, Provenance
from relay.policy.approvals import Approvals
from relay.policy.budgets import Budgets
from relay.policy.directory import Directory
from relay.policy.loss import LOST, is_paused_by_loss
from relay.policy.surfaces import Surfaces
from relay.routing.slash import SlashCommands
from relay.routing.switches import Switches
from relay.routing.undo import undo

_EVENT = r"\s+([0-9a-f]{12})"
_APPROVAL = r"\s+([0-9a-f]{8})"
_SURFACE = r"\s+(\w+:\S+|#\S+)"
_ARGUMENTS = {
    "stop": "",
    "quiet": f"(?:{_SURFACE})?",
    "unquiet": f"(?:{_SURFACE})?",
    "confidential": "",
    "not confidential": "",
    "make public": "",
    "pause": "",
    "resume": "",
    "backlog": "",
    "lift": f"(?:{_EVENT})?",
    "retry": _EVENT,
    "undo": _EVENT,
    "approve": _APPROVAL,
    "deny": _APPROVAL,
    "edit": rf"{_APPROVAL}\s+(.+)",
}
_PATTERNS = {word: re.compile(f"`?{word}{arguments}`?[.!]*", re.I | re.S) for word, arguments in _ARGUMENTS.items()}
NOW_PUBLIC = (
    "This incident's pages are now in the graph, where the whole team can read them. This channel is still "
    "confidential, so a change to them from here now waits for the asker's approval."
)
_FOR_ADMINS = ("pause", "resume", "backlog", "lift", "retry", "undo")


def _parse(text: str) -> tuple[str, list[str]] | None:
    for word, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(text.strip()):
            return word, [argument for argument in match.groups() if argument]
    return None


def as_command(event: Event, *, busy: bool) -> Event | None:
    """A message is a command only when that is all it says, and it is clearly meant for Relay."""
    if event.intent is Intent.COMMAND:
        return event
    if event.intent not in (Intent.DM, Intent.MENTION, Intent.MESSAGE) or not (parsed := _parse(event.text)):
        return None
    meant = event.addressed or parsed[0] in ("approve", "deny", "edit") or (busy and parsed[0] == "stop")
    return replace(event, intent=Intent.COMMAND) if meant else None


@dataclass
class Commands:
    journal: Journal
    dispatcher: Dispatcher
    graph: Graph
    notices: Notices
    surfaces: Surfaces
    directory: Directory
    approvals: Approvals
    budgets: Budgets
    log_folder: Path
    slash: SlashCommands

    async def run(self, turn: Turn) -> str:
        event = turn.events[0]
        if isinstance(event.detail, SlashCommand | Declaration):
            return await self.slash.run(turn)

        async def obey(step: Step) -> tuple[str, str, list[Event]]:
            switches = Switches(self.journal, self.dispatcher, self.surfaces, self.directory, event)
            try:
                outcome, answer = "obeyed", await self._obey(event, step, switches)
            except RelayError as error:
                outcome, answer = "refused", str(error)
            step.batch.log("command", by=self.directory.name_of(event), outcome=outcome, text=event.text)
            return outcome, answer, switches.dropped

        outcome, answer, dropped = await turn.step("obey", tuple[str, str, list[Event]], obey)

        async def confirm(step: Step) -> None:
            await self.notices.notify(step, Notice(markdown=answer, answering=event))
            for other in dropped:
                await self.notices.notify(step.part(other.id), Notice(answering=other))

        await turn.once("confirm", confirm)
        return outcome

    async def _obey(self, event: Event, step: Step, switches: Switches) -> str:
        if not (parsed := _parse(event.text)):
            raise RelayError(f"`{event.text}` has a malformed id or surface. See `relay backlog` or `relay log`.")
        word, arguments = parsed
        if word in _FOR_ADMINS and not self.directory.is_admin(event):
            raise RelayError(f"Only an admin named in relay.toml can say `{word}`.")
        if word in ("backlog", "undo") and event.audience is Audience.OUTSIDERS:
            raise RelayError("Outsiders can read this. Ask me in a DM.")
        ids = [argument.lower() for argument in arguments]
        actions: dict[str, Callable[[], Awaitable[str]]] = {
            "stop": switches.stop,
            "quiet": lambda: switches.mark("quiet", True, *arguments),
            "unquiet": lambda: switches.mark("quiet", False, *arguments),
            "confidential": lambda: switches.mark("confidential", True),
            "not confidential": lambda: switches.mark("confidential", False),
            "make public": lambda: self._make_public(event, step),
            "pause": lambda: switches.pause(paused=True),
            "resume": lambda: switches.pause(paused=False),
            "backlog": self._backlog,
            "lift": lambda: self._lift(*ids),
            "retry": lambda: self._retry(*ids),
            "undo": lambda: self._undo(event, step, *ids),
            "approve": lambda: self.approvals.decide(ids[0], "approved", event),
            "deny": lambda: self.approvals.decide(ids[0], "denied", event),
            "edit": lambda: self.approvals.decide(ids[0], "approved", event, arguments[1]),
        }
        return await actions[word]()

    async def _backlog(self) -> str:
        held = self.dispatcher.held
        waiting = [job for job in self.journal.jobs("pending") if job.events[0].intent is not Intent.COMMAND]
        lines = [f"- Waiting: `{job.id}` on `{job.events[0].surface}`. {held.get(job.id, '')}" for job in waiting]
        lines += [f"- Parked: `{job.id}` on `{job.events[0].surface}`" for job in self.journal.jobs("parked")]
        for approval in self.approvals.pending():
            lines.append(f"- Approval `{approval.id}`, for {' or '.join(approval.approvers)}, because {approval.why}")
        paused = LOST if is_paused_by_loss(self.journal) else "Relay is paused." * self.dispatcher.paused
        return "\n\n".join(filter(None, (paused, "\n".join(lines) or "Nothing is waiting.")))

    async def _lift(self, turn: str | None = None) -> str:
        batch = self.journal.batch()
        self.budgets.lift(batch, turn)
        await self.journal.commit(batch)
        if turn:
            return await self._retry(turn)
        self.dispatcher.wake()
        return "The per-person and per-day budgets are lifted until 00:00 UTC."

    async def _retry(self, event_id: str) -> str:
        await self.dispatcher.retry(event_id)
        return f"Event {event_id} is queued again."

    async def _make_public(self, event: Event, step: Step) -> str:
        if incident := self.graph.private.at_home(event.room, event.surface):
            by = Provenance(f"Make {incident.name} public", event.id, step.act, self.directory.name_of(event))
            await self.graph.make_public(incident, by)
        elif not (step.act.repeat and await self.graph.commits_of(event.id)):
            raise RelayError("This is not the channel of a private incident, so there is nothing to make public.")
        return NOW_PUBLIC

    async def _undo(self, event: Event, step: Step, event_id: str) -> str:
        by = Provenance(f"Undo event {event_id}", event.id, step.act, self.directory.name_of(event))
        return await undo(self.graph, self.log_folder, event_id, by)
