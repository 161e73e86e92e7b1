"""Ordering a fix or a revert. The job itself runs outside the turn: see `relay.fixer.orders`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from pydantic import Field

from relay.acts.code import StartFix
from relay.brain.calls.call import Call
from relay.brain.calls.tool import Action, Tool
from relay.brain.desk.excerpts import cut
from relay.code.fresh import FreshCode
from relay.core import limits
from relay.core.details import FixOrder, FixOrdered
from relay.core.errors import RelayError
from relay.core.events import Intent, Sender
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.fixer.orders import Fixes
from relay.graph import Graph
from relay.policy.permits import Proposal
from relay.policy.redaction import Redactor
from relay.workspace.config import ActKind

SECTIONS, SECTION_CHARS = ("Now", "Theories", "Decisions"), 2500


@dataclass(frozen=True)
class FixTools:
    fixes: Fixes
    has_agent: bool
    code: FreshCode
    graph: Graph
    journal: Journal
    dispatcher: Dispatcher
    redactor: Redactor

    def tools(self) -> Sequence[type[Tool]]:
        return [WriteFix]


class WriteFix(Action):
    """When asked: have a coding agent write a fix, or revert a commit, as a draft pull request. The outcome comes
    as an event."""

    draft_field = "brief"

    task: str = Field(min_length=1)
    title: str = Field(min_length=1, max_length=200)
    brief: str = Field(
        min_length=1, max_length=limits.MESSAGE_CHARS, description="Cause, evidence, change, how to test"
    )
    repository: str = ""
    revert: str = Field(default="", description="A commit")

    async def run(self, call: Call, uses: FixTools) -> str:
        event, task = call.work.event, call.task(self.task)
        job = replace(event, key=f"fix:{call.step.act.key}", queue=f"fix:{call.step.act.key}", intent=Intent.FIX)
        if not uses.journal.knows(job):
            self._refuse_unasked(call, uses, task)
            if not (self.revert or uses.has_agent):
                raise RelayError("No coding agent is set up (`fix.agent` in relay.toml), so you can only revert.")
            order = await self._order(call, uses, task)
            job = replace(job, text=self.title, files=(), detail=FixOrdered(order=order, asked=event.asked), handle={})
            await call.do(StartFix(job=job), uses.dispatcher, await self._proposal(uses, order))
        call.effects.done.append(f"Started the {'revert' if self.revert else 'fix'}, and will report how it ends")
        return "The job has started, and nothing is fixed yet. Its outcome comes as an event."

    def _refuse_unasked(self, call: Call, uses: FixTools, task: str) -> None:
        event = call.work.event
        if event.sender is not Sender.MEMBER or (event.internal and not call.stored):
            raise RelayError("Only a teammate's request starts a fix, or another try. Offer it instead.")
        running = (job.events[0] for job in uses.dispatcher.jobs())
        if any(isinstance(other.detail, FixOrdered) and other.detail.order.task == task for other in running):
            raise RelayError(f"A job for [[{task}]] is already running. Wait for its outcome.")

    async def _order(self, call: Call, uses: FixTools, task: str) -> FixOrder:
        heads, name, revert = await uses.code.branch_heads(), self.repository.rpartition("/")[2], ""
        if self.revert:
            if not (found := await uses.code.at(heads).commit(self.revert)):
                raise RelayError(f"There is no commit {self.revert}. Find it with code_history.")
            name, revert = found[0].name, found[1].sha
        name = next(iter(heads)) if len(heads) == 1 and not name else name
        if name not in heads:
            raise RelayError(f"Give `repository` as one of: {', '.join(heads) or 'none could be fetched'}.")
        repository = uses.fixes.hosted_name(name)
        public = await uses.fixes.is_public(repository)
        order = FixOrder(task, name, repository, heads[name], self.title, self.brief, revert=revert, public=public)
        if public:
            return replace(order, title=order.plain_title)
        return order if revert else replace(order, context=await self._context(call, uses, task))

    async def _context(self, call: Call, uses: FixTools, task: str) -> str:
        """As the page stood when the fix was first asked for, since that is what the approver is shown."""
        journal, key = uses.journal, f"{task}/{call.began.isoformat()}"
        if (context := journal.get("fix context", key)) is None:
            page = await uses.graph.read(task)
            sections = ((title, page.section(title)) for title in SECTIONS)
            context = "\n\n".join(f"## {title}\n{cut(title, text, SECTION_CHARS)}" for title, text in sections if text)
            batch = journal.batch()
            batch.put("fix context", key, uses.redactor.text(context), keep=timedelta(days=14))
            await journal.commit(batch)
        return uses.redactor.text(context)

    async def _proposal(self, uses: FixTools, order: FixOrder) -> Proposal:
        obstacle = await uses.fixes.fixer.why_unconfined()
        doing = f"revert {order.revert[:10]}" if order.revert else "have a coding agent write a fix"
        lines = [
            f"{doing} in {order.repository}, and open the draft pull request “{order.title}”",
            f"NOT confined, so it can reach all that Relay can: {obstacle}." if obstacle else "It runs confined.",
            "The repository is public: what the brief says may show in the change." * order.public,
            order.context and f"The brief is the draft, and this from the task:\n{order.context}",
        ]
        kinds = [ActKind.MESSAGE_OUTSIDER] * order.public
        return Proposal("\n".join(filter(None, lines)), self.brief, kinds=kinds)
