"""A fix or a revert, from its order to its draft pull request. It has a queue of its own, and no model takes part."""

import logging
from dataclasses import dataclass, replace
from textwrap import indent

from relay.brain.services import Services
from relay.brain.work import Work
from relay.core.errors import RelayError
from relay.core.events import Audience, Intent
from relay.core.messages import Outgoing
from relay.core.pulls import PullRequest
from relay.core.text import literal
from relay.engine.turn import Step, Stopped
from relay.fixer import Failed, Job, Outcome, Pushed
from relay.graph import Append, Bind, Operation, Provenance
from relay.policy.marks import is_marked

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Order:
    task: str
    source: str
    """The repository's name in relay.toml."""
    repository: str
    """Its name on GitHub."""
    base: str
    title: str
    brief: str
    context: str = ""
    """From the task's page."""
    revert: str = ""
    public: bool = False

    @property
    def kind(self) -> str:
        return "revert" if self.revert else "fix"

    @property
    def plain_title(self) -> str:
        """It says nothing that the graph knows."""
        return f"Revert {self.revert[:10]}" if self.revert else "Proposed fix"


def github_name(services: Services, source: str) -> str:
    assert services.fixer
    found = services.fixer.on_github(services.sources[source][0]).lower()
    if name := next((name for name in services.config.github.repositories if name.lower() == found), None):
        return name
    raise RelayError(
        f"The branch would not reach GitHub. In relay.toml, the `location` of {source} must be the address of one of "
        "`github.repositories`, and not another copy."
    )


async def run_fix(work: Work) -> str:
    job = _FixJob(work, Order(**work.event.detail["order"]))
    outcome: Outcome = await work.turn.step("job", Outcome, job.make)  # type: ignore[arg-type]
    pull = None
    if isinstance(outcome, Pushed):
        pushed = outcome
        opened: PullRequest | Failed = await work.turn.step(
            "draft",
            PullRequest | Failed,  # type: ignore[arg-type]
            lambda step: job.open_draft(step, pushed),
        )
        outcome, pull = (opened, None) if isinstance(opened, Failed) else (pushed, opened)
    await work.turn.step("record", bool, lambda step: job.record(step, outcome, pull))
    await work.turn.step("report", bool, lambda step: job.report(outcome, pull))
    return outcome.kind


@dataclass
class _FixJob:
    work: Work
    order: Order

    async def make(self, step: Step) -> Outcome:
        services, order = self.work.services, self.order
        self._stop_if_unwanted()
        if not (services.fixer and order.source in services.sources):
            raise RelayError(f"Fixes in {order.source} are no longer set up: restore them in relay.toml.")
        if await self._is_public() and not order.public:
            raise RelayError(f"{order.repository} has become public since the {order.kind} was approved: ask again.")
        source, test = services.sources[order.source]
        job = Job(source=source, base=order.base, title=order.title, test=test)
        brief = "\n\n".join(filter(None, (f"# {order.title}", order.brief, order.context)))
        fixer = services.fixer
        making = fixer.revert(job, order.revert, step.act) if order.revert else fixer.fix(job, brief, step.act)
        return await self.work.turn.unless_stopped(making)

    async def open_draft(self, step: Step, pushed: Pushed) -> PullRequest | Failed:
        services, order = self.work.services, self.order
        assert services.pulls
        self._stop_if_unwanted()
        try:
            public = order.public or await self._is_public()
            parts = [_verdict(pushed)] if public else [order.brief, _verdict(pushed), *_details(pushed)]
            body = services.redactor.text("\n\n".join([*parts, "Opened by Relay. A person reviews and merges it."]))
            pull = await services.pulls.open_draft(
                order.repository,
                pushed.branch,
                services.sources[order.source][0].branch,
                order.plain_title if public else order.title,
                Outgoing(body, services.directory.label),
            )
        except RelayError as error:
            reason = f"The branch {pushed.branch} is pushed, but its draft pull request could not be opened."
            return Failed(reason=reason, evidence=str(error), confined=pushed.confined)
        step.batch.log("post", surface=pull.surface, url=pull.url, text=body)
        return pull

    async def record(self, step: Step, outcome: Outcome, pull: PullRequest | None) -> bool:
        work, graph = self.work, self.work.services.graph
        line = f"- {work.services.journal.clock.now():%Y-%m-%d %H:%M} {self._headline(outcome, pull)}"
        changes: list[Operation] = [Append("Timeline", line)]
        changes += [Bind(pull.surface)] if pull and not graph.index.task_for(pull.surface) else []
        by = Provenance(f"Note how the {self.order.kind} ended", work.turn.id, step.act, work.asker)
        try:
            written = await graph.write(graph.index.task(self.order.task).name, changes, by)
        except RelayError as error:
            logger.warning("The %s could not be noted on %s: %s", self.order.kind, self.order.task, error)
            return False
        step.batch.log("commit", page=written.entry.name, commit=written.commit, reason=by.reason)
        return True

    async def report(self, outcome: Outcome, pull: PullRequest | None) -> bool:
        """The first paragraph is the headline, which reaches the asker whatever the model says."""
        event, key = self.work.event, f"report:{self.work.turn.id}"
        if isinstance(outcome, Failed):
            details = [_quoted(outcome.evidence), _confinement(outcome), "It is not tried again unless someone asks."]
        else:
            details = [_verdict(outcome), *_details(outcome)]
        return await self.work.services.dispatcher.accept(
            replace(
                event,
                key=key,
                queue=key,
                intent=Intent.REPORT,
                text="\n\n".join(filter(None, [self._headline(outcome, pull), *details])),
                at=self.work.services.journal.clock.now(),
                detail={"task": self.order.task, "asked": event.detail["asked"], "ends_job": True},
            )
        )

    def _headline(self, outcome: Outcome, pull: PullRequest | None) -> str:
        if isinstance(outcome, Failed):
            return f"The {self.order.kind} failed. {literal(outcome.reason)}"
        assert pull
        confined = "" if outcome.confined else ", not confined"
        return f"Opened the {self.order.kind} as a draft, {pull.url} (tests {outcome.tests}{confined})"

    async def _is_public(self) -> bool:
        assert self.work.services.pulls
        return await self.work.services.pulls.audience(self.order.repository) is Audience.OUTSIDERS

    def _stop_if_unwanted(self) -> None:
        services, event = self.work.services, self.work.event
        if services.outbox.rehearses(event) or is_marked(services.journal, "quiet", event):
            raise Stopped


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
