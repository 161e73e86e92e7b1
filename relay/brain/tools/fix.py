"""Ordering a fix or a revert. The job itself runs outside the turn: see `relay.fixer.orders`."""

from dataclasses import asdict, replace
from datetime import timedelta

from pydantic import Field

from relay.acts.outbox import was_asked
from relay.brain.desk.excerpts import cut
from relay.brain.services import Services
from relay.brain.tools.call import Call
from relay.brain.tools.tool import Action
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.events import Audience, Intent, Sender
from relay.fixer.orders import Order, github_name
from relay.workspace.config import ActKind

SECTIONS, SECTION_CHARS = ("Now", "Theories", "Decisions"), 2500


class WriteFix(Action):
    """When asked: have a coding agent write a fix, or revert a commit, as a draft pull request. The outcome comes
    as an event."""

    draft_field = "brief"

    task: str = Field(min_length=1)
    title: str = Field(min_length=1, max_length=200)
    brief: str = Field(min_length=1, max_length=limits.MESSAGE_CHARS)
    """Cause, evidence, change, how to test"""
    repository: str = ""
    revert: str = ""
    """A commit"""

    @classmethod
    def available(cls, services: Services) -> bool:
        return bool(services.fixer)

    async def run(self, call: Call) -> str:
        services, event, task = call.services, call.work.event, call.task(self.task)
        assert services.fixer and services.pulls and services.config.fix
        job = replace(event, key=f"fix:{call.step.act.key}", queue=f"fix:{call.step.act.key}", intent=Intent.FIX)
        if not services.journal.knows(job):
            self._refuse_unasked(call, task)
            if not (self.revert or services.config.fix.agent):
                raise RelayError("No coding agent is set up (`fix.agent` in relay.toml), so you can only revert.")
            order = await self._order(call, task)
            await self._permit(call, order)
            detail = {"order": asdict(order), "asked": was_asked(event)}
            await services.dispatcher.accept(replace(job, text=self.title, files=(), detail=detail))
        call.effects.done.append(f"Started the {'revert' if self.revert else 'fix'}, and will report how it ends")
        return "The job has started, and nothing is fixed yet. Its outcome comes as an event."

    def _refuse_unasked(self, call: Call, task: str) -> None:
        event = call.work.event
        if event.sender is not Sender.MEMBER or (event.internal and not call.stored):
            raise RelayError("Only a teammate's request starts a fix, or another try. Offer it instead.")
        running = (job.events[0] for job in call.services.dispatcher.jobs())
        if any(other.intent is Intent.FIX and other.detail["order"]["task"] == task for other in running):
            raise RelayError(f"A job for [[{task}]] is already running. Wait for its outcome.")

    async def _order(self, call: Call, task: str) -> Order:
        services = call.services
        assert services.pulls
        heads, name, revert = await services.code.heads(), self.repository.rpartition("/")[2], ""
        if self.revert:
            if not (found := await services.code.library.at(heads).commit(self.revert)):
                raise RelayError(f"There is no commit {self.revert}. Find it with code_history.")
            name, revert = found[0].name, found[1].sha
        name = next(iter(heads)) if len(heads) == 1 and not name else name
        if name not in heads:
            raise RelayError(f"Give `repository` as one of: {', '.join(heads) or 'none could be fetched'}.")
        repository = github_name(services, name)
        public = await services.pulls.audience(repository) is Audience.OUTSIDERS
        order = Order(task, name, repository, heads[name], self.title, self.brief, revert=revert, public=public)
        if public:
            return replace(order, title=order.plain_title)
        return order if revert else replace(order, context=await self._context(call, task))

    async def _context(self, call: Call, task: str) -> str:
        """As the page stood when the fix was first asked for, since that is what the approver is shown."""
        journal, key = call.services.journal, f"{task}/{call.began.isoformat()}"
        if (context := journal.get("fix context", key)) is None:
            page = await call.services.graph.read(task)
            sections = ((title, page.section(title)) for title in SECTIONS)
            context = "\n\n".join(f"## {title}\n{cut(title, text, SECTION_CHARS)}" for title, text in sections if text)
            batch = journal.batch()
            batch.put("fix context", key, call.services.redactor.text(context), keep=timedelta(days=14))
            await journal.commit(batch)
        return call.services.redactor.text(context)

    async def _permit(self, call: Call, order: Order) -> None:
        assert call.services.fixer
        obstacle = await call.services.fixer.why_unconfined()
        doing = f"revert {order.revert[:10]}" if order.revert else "have a coding agent write a fix"
        lines = [
            f"{doing} in {order.repository}, and open the draft pull request “{order.title}”",
            f"NOT confined, so it can reach all that Relay can: {obstacle}." if obstacle else "It runs confined.",
            "The repository is public: what the brief says may show in the change." * order.public,
            order.context and f"The brief is the draft, and this from the task:\n{order.context}",
        ]
        kinds = [ActKind.FIX, *[ActKind.MESSAGE_OUTSIDER] * order.public]
        await call.permit(kinds, "\n".join(filter(None, lines)), self.brief)
