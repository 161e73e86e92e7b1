"""The words that Relay obeys without a model, from Slack, Linear and the command line alike."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from relay.control.approvals import Approvals
from relay.control.budget import Budgets
from relay.control.directory import Directory
from relay.control.marks import Mark, scope_of, set_mark
from relay.control.outbox import NOTICE_SECONDS, Outbox
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.log import read_log
from relay.engine.turn import Step, Turn
from relay.errors import RelayError, Transient
from relay.events import Audience, Event, Intent, Outgoing
from relay.graph import Graph, Provenance

_EVENT = r"\s+([0-9a-f]{12})"
_APPROVAL = r"\s+([0-9a-f]{8})"
_SURFACE = r"\s+(\w+:\S+|#\S+)"
_ARGUMENTS = {
    "stop": "",
    "quiet": f"(?:{_SURFACE})?",
    "unquiet": f"(?:{_SURFACE})?",
    "confidential": "",
    "not confidential": "",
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
    outbox: Outbox
    directory: Directory
    approvals: Approvals
    budgets: Budgets
    log_folder: Path

    async def run(self, turn: Turn) -> str:
        event = turn.events[0]

        async def obey(step: Step) -> tuple[str, str]:
            try:
                outcome, answer = "obeyed", await self._obey(event, step)
            except RelayError as error:
                outcome, answer = "refused", str(error)
            step.batch.log("command", by=self.directory.name_of(event), outcome=outcome, text=event.text)
            return outcome, answer

        outcome, answer = await turn.step("obey", tuple[str, str], obey)

        async def confirm(step: Step) -> bool:
            post = partial(self.outbox.post, surface=event.surface, message=Outgoing(answer), answering=event)
            # Best effort, because the next command here waits for this one.
            try:
                await step.retrying(post, within=NOTICE_SECONDS)
            except (RelayError, Transient) as error:
                step.batch.log("unsent", surface=event.surface, error=str(error), text=answer)
            return True

        await turn.step("confirm", bool, confirm)
        return outcome

    async def _obey(self, event: Event, step: Step) -> str:
        if not (parsed := _parse(event.text)):
            raise RelayError(f"`{event.text}` has a malformed id or surface. See `relay backlog` or `relay log`.")
        word, arguments = parsed
        if word in _FOR_ADMINS and not self.directory.is_admin(event):
            raise RelayError(f"Only an admin named in relay.toml can say `{word}`.")
        if word in ("backlog", "undo") and event.audience is Audience.OUTSIDERS:
            raise RelayError("Outsiders can read this. Ask me in a DM.")
        ids = [argument.lower() for argument in arguments]
        actions: dict[str, Callable[[], Awaitable[str]]] = {
            "stop": lambda: self._stop(event),
            "quiet": lambda: self._mark(event, step, "quiet", True, *arguments),
            "unquiet": lambda: self._mark(event, step, "quiet", False, *arguments),
            "confidential": lambda: self._mark(event, step, "confidential", True),
            "not confidential": lambda: self._mark(event, step, "confidential", False),
            "pause": lambda: self._pause(paused=True),
            "resume": lambda: self._pause(paused=False),
            "backlog": self._backlog,
            "lift": lambda: self._lift(*ids),
            "retry": lambda: self._retry(*ids),
            "undo": lambda: self._undo(event, step, *ids),
            "approve": lambda: self.approvals.decide(ids[0], "approved", event),
            "deny": lambda: self.approvals.decide(ids[0], "denied", event),
            "edit": lambda: self.approvals.decide(ids[0], "approved", event, arguments[1]),
        }
        return await actions[word]()

    async def _stop(self, event: Event) -> str:
        return (
            "Stopped." if await self.dispatcher.stop(event.queue or event.surface) else "I was not doing anything here."
        )

    async def _mark(self, event: Event, step: Step, mark: Mark, on: bool, address: str | None = None) -> str:
        if address and not self.directory.is_admin(event):
            raise RelayError("Only an admin can do that for another surface. Say it there instead.")
        where = await self.outbox.place(address) if address else event
        batch = self.journal.batch(event)
        for scope in (scope_of(where), *(() if on or address else event.former)):
            set_mark(batch, mark, scope, on=on)
        batch.log("marked" if on else "unmarked", scope=scope_of(where), surface=where.surface, mark=mark)
        await self.journal.commit(batch)
        if mark == "quiet" and on:
            await self.dispatcher.stop(where.surface if address else event.queue or event.surface)
        return {
            ("quiet", True): f"I will keep quiet {'there' if address else 'here'} until someone tells me `unquiet`.",
            ("quiet", False): "I am listening again.",
            ("confidential", True): "This is now confidential: nothing from here is recorded or passed on unless the "
            "asker approves it. `not confidential` ends that.",
            ("confidential", False): "The confidential mark is off.",
        }[mark, on]

    async def _pause(self, *, paused: bool) -> str:
        await self.dispatcher.set_paused(paused)
        return "Paused. I keep what arrives, and do nothing until `resume`." if paused else "Resumed."

    async def _backlog(self) -> str:
        held = self.dispatcher.held
        waiting = [job for job in self.journal.jobs("pending") if job.events[0].intent is not Intent.COMMAND]
        lines = [f"- Waiting: `{job.id}` on `{job.events[0].surface}`. {held.get(job.id, '')}" for job in waiting]
        lines += [f"- Parked: `{job.id}` on `{job.events[0].surface}`" for job in self.journal.jobs("parked")]
        for approval in self.approvals.pending():
            lines.append(f"- Approval `{approval.id}`, for {' or '.join(approval.approvers)}, because {approval.why}")
        return ("Relay is paused.\n\n" if self.dispatcher.paused else "") + ("\n".join(lines) or "Nothing is waiting.")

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

    async def _undo(self, event: Event, step: Step, event_id: str) -> str:
        turn, sent = await asyncio.to_thread(self._sent_by, event_id)
        by = Provenance(f"Undo event {turn}", event.id, step.act, self.directory.name_of(event))
        reverted = await self.graph.undo(turn, by) if await self.graph.commits_of(turn) else []
        lines = ["Reverted:", *(f"- {commit.subject}" for commit in reverted)] if reverted else ["It changed no page."]
        lines += ["", "These cannot be taken back:", *sent] if sent else ["", "It sent nothing."]
        return "\n".join(lines)

    def _sent_by(self, event_id: str) -> tuple[str, list[str]]:
        """The turn that handled the event, and what that turn sent."""
        routes = (line for line in read_log(self.log_folder, newest_first=True) if line["kind"] == "route")
        if not (turn := next((line["turn"] for line in routes if line["event"] == event_id), None)):
            raise RelayError(f"The log has no turn for event {event_id}. `relay log` shows the ids.")
        wording = {"post": "A message on", "issue": "A change to"}
        acts = (line for line in read_log(self.log_folder) if line.get("event") == turn)
        return turn, [
            f"- {wording[line['kind']]} `{line['surface']}` {line['url']}".rstrip()
            for line in acts
            if line["kind"] in wording
        ]
