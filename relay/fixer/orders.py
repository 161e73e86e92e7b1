"""A fix or a revert, from its order to its draft pull request. It has a queue of its own, and no model takes part."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from textwrap import indent

from relay.acts.act import Cause
from relay.acts.code import OpenDraft, Push
from relay.acts.outbox import Outbox
from relay.acts.pages import OnBehalf, Pages
from relay.code import Source
from relay.core.clock import Clock
from relay.core.details import FixEnded, FixOrder, FixOrdered
from relay.core.errors import RelayError
from relay.core.events import Audience, Event, Intent
from relay.core.platforms import Inbox
from relay.core.pulls import CodeHost, GitRemote, PullRequest
from relay.core.text import literal
from relay.engine.turn import Paused, Step, Stopped, Turn
from relay.fixer import Failed, Fixer, Job, Outcome, Pushed
from relay.graph import Append, Bind, Operation
from relay.graph.index import Index
from relay.policy.directory import Directory
from relay.policy.surfaces import Surfaces

PAUSED_SECONDS = 0.25


@dataclass(frozen=True)
class Fixes:
    fixer: Fixer
    host: CodeHost
    sources: Mapping[str, tuple[Source, str | None]]
    """Each repository, with its test command."""
    hosted: Sequence[str]
    """The repositories that Relay follows on the code host."""
    outbox: Outbox
    surfaces: Surfaces

    def hosted_name(self, source: str) -> str:
        found = self.fixer.hosted_name(self.sources[source][0]).lower()
        if name := next((name for name in self.hosted if name.lower() == found), None):
            return name
        raise RelayError(
            f"The branch would not reach GitHub. In relay.toml, the `location` of {source} must be the address of one "
            "of `github.repositories`, and not another copy."
        )

    async def is_public(self, repository: str) -> bool:
        return await self.host.audience(repository) is Audience.OUTSIDERS

    async def make(self, turn: Turn, step: Step) -> Outcome:
        event, order = turn.events[0], _order_of(turn)
        self._stop_if_unwanted(event)
        if order.source not in self.sources:
            raise _not_set_up(order)
        if await self.is_public(order.repository) and not order.public:
            raise RelayError(f"{order.repository} has become public since the {order.kind} was approved: ask again.")
        source, test = self.sources[order.source]
        job = Job(source=source, base=order.base, title=order.title, test=test)
        brief = "\n\n".join(filter(None, (f"# {order.title}", order.brief, order.context)))
        push = partial(self._push, event, step)
        if order.revert:
            return await turn.unless_stopped(self.fixer.revert(job, order.revert, step.act, push))
        return await turn.unless_stopped(self.fixer.fix(job, brief, step.act, push))

    async def _push(self, event: Event, step: Step, remote: GitRemote, commit: str, branch: str) -> None:
        while True:
            self._stop_if_unwanted(event)
            try:
                return await self.outbox.do(step.part(commit), Push(commit=commit, branch=branch), remote, Cause(event))
            except Paused:  # Waited out here, or the agent's work would be lost with its checkout.
                await asyncio.sleep(PAUSED_SECONDS)

    async def open_draft(self, turn: Turn, pushed: Pushed, step: Step) -> PullRequest | Failed:
        event, order = turn.events[0], _order_of(turn)
        self._stop_if_unwanted(event)
        try:
            public = order.public or await self.is_public(order.repository)
            parts = [_verdict(pushed)] if public else [order.brief, _verdict(pushed), *_details(pushed)]
            draft = OpenDraft(
                repository=order.repository,
                branch=pushed.branch,
                base=self.sources[order.source][0].branch,
                title=order.plain_title if public else order.title,
                body="\n\n".join([*parts, "Opened by Relay. A person reviews and merges it."]),
            )
            return await self.outbox.do(step, draft, self.host, Cause(event))
        except RelayError as error:
            reason = f"The branch {pushed.branch} is pushed, but its draft pull request could not be opened."
            return Failed(reason=reason, evidence=str(error), confined=pushed.confined)

    def _stop_if_unwanted(self, event: Event) -> None:
        if self.outbox.rehearses(event) or self.surfaces.is_quiet(event):
            raise Stopped


@dataclass(frozen=True)
class FixJobs:
    fixes: Fixes | None
    index: Index
    directory: Directory
    pages: Pages
    inbox: Inbox
    clock: Clock

    async def run(self, turn: Turn) -> str:
        if not self.fixes:
            raise _not_set_up(_order_of(turn))
        outcome: Outcome = await turn.step("job", Outcome, partial(self.fixes.make, turn))  # type: ignore[arg-type]
        pull = None
        if isinstance(outcome, Pushed):
            opening = partial(self.fixes.open_draft, turn, outcome)
            opened: PullRequest | Failed = await turn.step("draft", PullRequest | Failed, opening)  # type: ignore[arg-type]
            outcome, pull = (opened, None) if isinstance(opened, Failed) else (outcome, opened)
        headline = _headline(_order_of(turn), outcome, pull)
        await turn.once("record", partial(self._record, turn, headline, pull))
        await turn.once("report", lambda step: self._report(turn, headline, outcome))
        return outcome.kind

    async def _record(self, turn: Turn, headline: str, pull: PullRequest | None, step: Step) -> None:
        order = _order_of(turn)
        changes: list[Operation] = [Append("Timeline", f"- {self.clock.now():%Y-%m-%d %H:%M} {headline}")]
        changes += [Bind(pull.surface)] if pull and not self.index.task_for(pull.surface) else []
        task = self.index.task(order.task).name if self.index.get(order.task) else order.task
        of = OnBehalf(turn.id, self.directory.name_of(turn.events[0]))
        await self.pages.note(step, task, changes, f"Note how the {order.kind} ended", of)

    async def _report(self, turn: Turn, headline: str, outcome: Outcome) -> None:
        """The first paragraph is the headline, which reaches the asker whatever the model says."""
        event, key = turn.events[0], f"report:{turn.id}"
        if isinstance(outcome, Failed):
            details = [_quoted(outcome.evidence), _confinement(outcome), "It is not tried again unless someone asks."]
        else:
            details = [_verdict(outcome), *_details(outcome)]
        report = replace(
            event,
            key=key,
            queue=key,
            intent=Intent.REPORT,
            text="\n\n".join(filter(None, [headline, *details])),
            at=self.clock.now(),
            detail=FixEnded(task=_order_of(turn).task, asked=event.asked, ends_job=True),
        )
        await self.inbox.accept(report)


def _order_of(turn: Turn) -> FixOrder:
    return turn.events[0].detail_as(FixOrdered).order


def _not_set_up(order: FixOrder) -> RelayError:
    return RelayError(f"Fixes in {order.source} are no longer set up: restore them in relay.toml.")


def _headline(order: FixOrder, outcome: Outcome, pull: PullRequest | None) -> str:
    if isinstance(outcome, Failed):
        return f"The {order.kind} failed. {literal(outcome.reason)}"
    assert pull
    confined = "" if outcome.confined else ", not confined"
    return f"Opened the {order.kind} as a draft, {pull.url} (tests {outcome.tests}{confined})"


def _verdict(pushed: Pushed) -> str:
    repairs = f" after {pushed.repairs} repair(s)" if pushed.repairs else ""
    return f"**Tests {pushed.tests}**{repairs}. {_confinement(pushed)}"


def _confinement(outcome: Outcome) -> str:
    return "The job ran confined." if outcome.confined else "The job was not confined."


def _details(pushed: Pushed) -> list[str]:
    unresolved = "\n".join(f"- {literal(item)}" for item in pushed.unresolved)
    sections = {
        "The tests' output": _quoted(pushed.test_output),
        "Unresolved": unresolved,
        "The agent's own account, unchecked": _quoted(pushed.agent_said),
    }
    return [f"**{title}**\n\n{text}" for title, text in sections.items() if text]


def _quoted(text: str) -> str:
    return indent(text, "    ")
