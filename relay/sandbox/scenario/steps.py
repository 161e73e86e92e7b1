"""What the people of a scenario can do. A subclass of `Step` is a value for `do:`."""

import asyncio
import uuid
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Annotated, ClassVar, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, model_validator

from relay.core.errors import RelayError
from relay.core.files import write_whole
from relay.graph import Operation, Replace, SetField
from relay.sandbox.alerts import SampleAlert
from relay.sandbox.clock import SimulatedClock
from relay.sandbox.github.entities import Pull
from relay.sandbox.linear.entities import Comment as LinearComment
from relay.sandbox.linear.standin import STATES
from relay.sandbox.scenario.checks import AnyCheck, WhichIssue
from relay.sandbox.scenario.document import Strict, one_of
from relay.sandbox.scenario.fields import Channel, Delay, IssueKey, Moment, Pattern, Person, StepId, by_kind
from relay.sandbox.scenario.transcript import Said, Transcript, Written
from relay.sandbox.slack.workspace import SlackMessage
from relay.workspace.config import AnyCase

Text: TypeAlias = Annotated[str, Field(min_length=1)]


class Missed(Exception):
    """A step needs something that Relay did not make. Its checks fail, and the play goes on."""


@dataclass
class Stage:
    transcript: Transcript
    clock: SimulatedClock
    messages: dict[str, Written] = field(default_factory=dict)
    """What each step wrote."""
    alerts: dict[str, list[SampleAlert]] = field(default_factory=dict)
    pulls: dict[str, Pull] = field(default_factory=dict)
    missed: dict[str, str] = field(default_factory=dict)
    """Why each of these steps could not be played."""
    pace: Callable[[datetime], Awaitable[None]] | None = None
    """Awaited before the clock moves on to a moment, so that whoever watches can hold the play."""

    async def pass_time(self, until: datetime) -> None:
        if self.pace:
            await self.pace(until)
        self.clock.move_to(until)


class Cue(Strict):
    """The message from Relay that a person reacts to."""

    relay: Annotated[Literal["writes", "nudges", "pages", "asks_approval"], AnyCase]
    about: Pattern | None = None
    since: Moment | None = None
    after: Delay = timedelta(minutes=10)
    every_time: bool = False

    def met_by(self, message: Said, person: str) -> bool:
        kind = {
            "writes": not (message.buttons or message.page),
            "nudges": not (message.step or message.page),
            "pages": bool(message.page),
            "asks_approval": message.buttons,
        }
        return (
            kind[self.relay]
            and person in message.reaches
            and message.at >= (self.since or message.at)
            and (not self.about or bool(self.about.search(message.text)))
        )


class Step(Strict):
    needs: ClassVar[str] = ""
    """The setting without which it cannot be played."""

    id: Text
    who: Person
    at: Moment | None = None
    when: Cue | None = None
    checks: list[AnyCheck] = Field(default_factory=list)

    @model_validator(mode="after")
    def _has_one_time(self) -> Self:
        if bool(self.at) == bool(self.when):
            raise ValueError("a step needs either `at` (a time) or `when` (a message from Relay to react to).")
        if self.when and not self.who:
            raise ValueError("`when` needs `who`: the person to whom Relay writes.")
        return self

    @abstractmethod
    async def perform(self, stage: Stage, cue: Said | None) -> None: ...

    def _show(self, stage: Stage, where: str, text: str) -> None:
        now = stage.transcript.world.clock.now()
        stage.transcript.add(Said(at=now, who=self.who or "monitoring", where=where, text=text, step=self.id))

    async def _write(self, stage: Stage, text: str, channel: str | None = None, under: Written | None = None) -> None:
        if isinstance(under, LinearComment):
            return await self._comment(stage, text, under.issue.identifier, under.parent or under)
        world = stage.transcript.world
        channel = under.channel if under else channel
        name = world.slack.workspace.name_of(channel) if channel else ""
        self._show(stage, (f"#{name}" if name else "DM") + (", in a thread" if under else ""), text)
        user, thread = world.company.person(self.who).slack, (under.thread_ts or under.ts) if under else None
        stage.messages[self.id] = await world.slack.say(user, text, channel, thread)
        return None

    async def _comment(self, stage: Stage, text: str, issue: str, parent: LinearComment | None = None) -> None:
        world = stage.transcript.world
        self._show(stage, f"Linear {issue}", text)
        user, workspace = world.linear_users[self.who], world.linear.workspace
        stage.messages[self.id] = workspace.create_comment(user, workspace.issue(issue), text, parent, self._id(stage))

    def _channel(self, stage: Stage, name: str | None) -> str | None:
        if name and name not in stage.transcript.channels:
            raise Missed(f"there is no channel {name}")
        return stage.transcript.channels.get(name or "")

    def _id(self, stage: Stage) -> str:
        """Event ids derive from it, and the graph's commits from those."""
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.id} {len(stage.transcript.turns)}"))

    def _written_by(self, stage: Stage, step: str) -> Written:
        if step in stage.missed:
            raise Missed(f"it follows `{step}`, which was not played")
        if step not in stage.messages:
            raise RelayError(f"The step `{self.id}` needs the message of `{step}`, which has written none by then.")
        return stage.messages[step]


class Say(Step):
    """In a DM, in a channel, or under the message of another step."""

    text: Text
    channel: Channel | None = None
    thread: StepId | None = None

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        under = self._written_by(stage, self.thread) if self.thread else None
        await self._write(stage, self.text, self._channel(stage, self.channel), under)


class Command(Step):
    """`/relay …`, in a channel or in the DM with Relay."""

    text: Text
    channel: Channel | None = None

    @model_validator(mode="after")
    def _is_relays(self) -> Self:
        if self.text.split()[:1] != ["/relay"]:
            raise ValueError("a command's `text` begins with `/relay`.")
        return self

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        world, channel = stage.transcript.world, self._channel(stage, self.channel)
        self._show(stage, f"#{world.slack.workspace.name_of(channel)}" if channel else "DM", self.text)
        await world.slack.command(world.company.person(self.who).slack, channel, self.text)


class Line(Strict):
    who: Person
    text: Text


class Burst(Step):
    """Messages that come faster than Relay answers, so that all of them wait for its next turn."""

    who: Person = ""
    channel: Channel
    messages: list[Line] = Field(min_length=1)

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        world = stage.transcript.world
        assert world.relay
        self._channel(stage, self.channel)
        await world.relay.dispatcher.set_paused(True)
        for line in self.messages:
            say = Say.model_construct(id=self.id, who=line.who, text=line.text, channel=self.channel)
            await say.perform(stage, cue)
            await world.settled()
        await world.relay.dispatcher.set_paused(False)


class Reply(Step):
    """Wherever Relay wrote to this person, and in a DM if it never did."""

    text: Text
    to: StepId | None = None
    """The step during which Relay wrote. By default the cue, or else its latest message."""

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        written = (said for said in stage.transcript.sent if not said.page)
        received = [said for said in written if self.who in said.reaches and self.to in (None, said.step)]
        # A message of their own is where they would answer, before one that only mentions them.
        own = [said for said in received if not said.is_reply and not said.buttons] if self.to else []
        message = cue or next(reversed(own or received), None)
        await self._write(stage, self.text, under=message.post if message else None)


class Edit(Step):
    message: StepId
    text: Text

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        world, message = stage.transcript.world, self._written_by(stage, self.message)
        self._show(stage, "edits a message", self.text)
        if isinstance(message, LinearComment):
            return await world.linear.edit_comment(message, self.text)
        return await world.slack.edit(message, self.text)


class Click(Step):
    button: Annotated[Literal["approve", "deny"], AnyCase] = "approve"

    @model_validator(mode="after")
    def _has_a_button(self) -> Self:
        if not self.when or self.when.relay != "asks_approval":
            raise ValueError("a click needs `when: {relay: asks_approval}`.")
        return self

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        assert cue and isinstance(cue.post, SlackMessage)
        world = stage.transcript.world
        if f"[{self.button}]" in cue.post.readable.lower():  # Someone else may have decided meanwhile.
            self._show(stage, "clicks", f"[{self.button.capitalize()}]")
            await world.slack.click(world.company.person(self.who).slack, cue.post, self.button)


class FileIssue(Step):
    issue: IssueKey
    title: Text
    description: str = ""
    assign_to_relay: bool = True

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        world, (team, _, number) = stage.transcript.world, self.issue.rpartition("-")
        if self.issue in world.linear.issues:
            raise RelayError(f"The step `{self.id}` files {self.issue}, which exists by then. Give it a higher number.")
        where = f"files Linear {self.issue}" + (", assigned to Relay" if self.assign_to_relay else "")
        self._show(stage, where, f"{self.title}\n\n{self.description}".strip())
        await world.linear.create_issue(
            world.linear_users[self.who],
            team,
            self.title,
            self.description,
            number=int(number),
            issue_id=self._id(stage),
            assignee=world.linear.relay if self.assign_to_relay else None,
        )


class Comment(Step):
    issue: IssueKey
    text: Text

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        if self.issue not in stage.transcript.world.linear.issues:
            raise RelayError(f"The step `{self.id}` comments on {self.issue} before it is filed. Move it later.")
        await self._comment(stage, self.text, self.issue)


class MoveIssue(Step, WhichIssue):
    state: Annotated[str, AfterValidator(lambda word: one_of("a state of an issue", word, STATES))]

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        world = stage.transcript.world
        if not (issues := self.issues(world)):
            raise Missed(f"there is no {self.sought}")
        self._show(stage, f"moves Linear {issues[-1].key}", self.state)
        await world.linear.update(world.linear_users[self.who], issues[-1].key, state=self.state)


class EditPage(Step):
    """By hand, in the workspace's folder."""

    page: Text
    fields: dict[str, str] = Field(default_factory=dict)
    before: str = ""
    after: str = ""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.fields or self.before) or (self.after and not self.before):
            raise ValueError("give `fields` (front matter to set), or `before` and `after` (text to replace).")
        return self

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        world = stage.transcript.world
        assert world.relay
        edits: list[Operation] = [SetField(key, value or None) for key, value in self.fields.items()]
        edits += [Replace(self.before, self.after)] if self.before else []
        try:
            change = await world.relay.graph.preview(self.page, edits)
        except RelayError as error:
            raise Missed(str(error)) from None
        changed = (line for line in change.diff.splitlines()[2:] if line.startswith(("+", "-")))
        self._show(stage, f"edits the page {self.page}", "\n".join(changed))
        await asyncio.to_thread(write_whole, world.workspace.root / change.path, change.after.text.encode())
        await world.relay.graph.refresh([change.path])


AnyStep: TypeAlias = Annotated[Step, by_kind(Step, "do", default="say")]
