"""What a wired Relay can be asked from outside."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from relay.acts.notices import Notices
from relay.acts.outbox import Outbox
from relay.app.connections import Connections
from relay.code.fresh import FreshCode
from relay.core.errors import Transient
from relay.core.surfaces import SurfaceKind
from relay.engine.dispatcher import LEADERS_STATE, Dispatcher
from relay.engine.journal import Journal
from relay.engine.log import Line
from relay.engine.timers import Timers
from relay.fixer import Fixer
from relay.graph import Graph
from relay.graph.replicas.graph import ReplicatedGraph
from relay.incident.changes.inquiry import Inquiry
from relay.incident.changes.live_fixes import LiveFixes
from relay.incident.changes.record import Changes
from relay.incident.evidence import EvidenceStore
from relay.incident.postmortem.timeline import Timeline
from relay.model.model import Model
from relay.model.provider import missing_key
from relay.platforms.mcp import McpServers
from relay.platforms.terminal import terminal_event
from relay.policy.approvals import Approvals
from relay.policy.directory import Directory
from relay.routing.catch_up import CatchUp
from relay.web.health import NOT_SET_UP, OK, PAUSED
from relay.web.sources import Sources
from relay.workspace import Workspace
from relay.workspace.config import Config

if TYPE_CHECKING:
    from relay.web.access import Access


@dataclass(kw_only=True)
class App:
    """A wired Relay, as the commands and the sandbox hold it. No part inside is given this."""

    workspace: Workspace
    config: Config
    journal: Journal
    dispatcher: Dispatcher
    graph: Graph
    code: FreshCode
    changes: Changes
    inquiry: Inquiry
    live_fixes: LiveFixes
    timeline: Timeline
    evidence: EvidenceStore
    model: Model | None
    fixer: Fixer | None
    directory: Directory
    approvals: Approvals
    outbox: Outbox
    notices: Notices
    connections: Connections
    toolbox: McpServers
    timers: Timers
    catch_ups: dict[str, CatchUp]
    start_dispatch: Callable[..., None]
    url: str = ""
    access: "Access | None" = None

    @cached_property
    def sources(self) -> Sources:
        return Sources(
            self.workspace,
            self.graph,
            self.journal,
            self.dispatcher,
            self.approvals,
            self.timeline,
            self.evidence,
            self.health,
        )

    async def converse(self, text: str, person: str, command: bool) -> AsyncIterator[Line]:
        """Run one event from the terminal, and give its log lines until it ends or has to wait."""
        if person:
            self.connections.terminal.require_person(person)
        event = terminal_event(text, person, self.journal.clock.now(), command=command)
        async for line in self.dispatcher.run_and_follow(event):
            yield line

    @property
    def role(self) -> str:
        return ("leader" if self.journal.leads else "standby") * self.journal.is_shared

    async def tell_standbys(self) -> None:
        """What only the leader's memory holds, and their boards show."""
        told = None
        while True:
            if told != (state := {"held": self.dispatcher.held, "model": self._model_state()}):
                await self.journal.share(LEADERS_STATE, "", state)
                told = state
            await asyncio.sleep(1)

    def _model_state(self) -> str:
        with suppress(Transient):
            if not self.journal.leads and (state := self.journal.get(LEADERS_STATE)):
                return str(state["model"])
        return (self.model.fault or OK) if self.model else NOT_SET_UP

    async def prepare(self, seconds: float) -> None:
        """Give the repositories and the outside tools that long to be ready for the first turn."""
        self.toolbox.start()
        await asyncio.gather(
            asyncio.wait([self.code.refresh()], timeout=seconds), self.toolbox.settle(min(seconds, 30))
        )

    @property
    def missing_key(self) -> str:
        """The variable to set, if there is no model."""
        return missing_key(self.config.model.provider, self.connections.environment)

    def _missing_models(self) -> Iterator[str]:
        if not self.model:
            yield f"{self.missing_key} is not set, so askers get only a first look, and events wait."
            return
        for provider, name in self.config.model.in_use:
            if key := missing_key(provider, self.connections.environment):
                yield f"{key} is not set, so {name} cannot be asked."

    def warnings(self) -> Iterator[str]:
        """What whoever starts Relay should know."""
        config = self.config
        if not self.connections.remote:
            yield "No platform is connected: set the secrets for Slack or Linear."
        yield from self._missing_models()
        if self.connections.environment.alerts and SurfaceKind.ALERT not in self.connections.platforms.all:
            yield "Answers to alerts go nowhere: connect Slack, and set `alerts.channel` in relay.toml."
        if (config.github.repositories or config.fix) and not self.connections.code_host:
            yield "GitHub is off: it needs GITHUB_TOKEN, GITHUB_WEBHOOK_SECRET and `github.repositories`."
        if not config.named:
            yield "relay.toml names no admins, so whatever needs approval is denied."
        if strangers := [name for name in config.named if not self.directory.person(name)]:
            yield f"relay.toml names {', '.join(strangers)}, but graph/team has no such page."
        if problems := self.graph.index.problems(self.graph.attachments()):
            yield f"`relay check` finds {len(problems)} problem(s) in the graph."
        if config.slack.shadow:
            yield f"Shadow mode is on: see {config.slack.shadow}."
        if self.dispatcher.paused:
            yield "Relay is paused: `relay resume` ends that."

    def health(self) -> dict[str, str]:
        """By part: `ok`, or what is wrong."""
        is_there = self.journal.is_shared or self.workspace.journal.exists()
        gone = "" if is_there else "The journal was deleted while Relay ran. Restart Relay."
        parts = {"journal": self.journal.fault or gone or OK}
        parts["model"] = self._model_state()
        if isinstance(self.graph, ReplicatedGraph):
            parts |= {"graph": self.graph.fault or OK, "remote": self.graph.remote_fault or OK}
        parts |= {name: platform.state for name, platform in self.connections.remote.items()}
        parts |= {name: reader.fault or OK for name, reader in self.connections.readers.items()}
        parts |= {f"mcp:{name}": state for name, state in self.toolbox.health().items()}
        return parts | {"turns": PAUSED if self.dispatcher.paused else OK}
