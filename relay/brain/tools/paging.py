"""Seeing who is on call, and paging them."""

from collections.abc import Sequence
from dataclasses import dataclass

from relay.acts.operations import PagePerson
from relay.brain.calls.call import Call
from relay.brain.calls.tool import Action, Tool
from relay.core.errors import RelayError
from relay.core.platforms import Pager
from relay.core.text import literal
from relay.graph import Index
from relay.incident.live.response import Responses
from relay.policy.directory import Directory
from relay.policy.permits import Proposal
from relay.workspace.config import ActKind


@dataclass(frozen=True)
class PagingTools:
    pager: Pager
    directory: Directory
    index: Index
    responses: Responses

    def tools(self) -> Sequence[type[Tool]]:
        return [PageOnCall]


class PageOnCall(Action):
    """PagerDuty. With no email, list who is on call. With one, page that person: only for what cannot wait."""

    draft_field = "text"

    email: str = ""
    text: str = ""

    async def run(self, call: Call, uses: PagingTools) -> str:
        if not self.email:
            rows = []
            for shift in await uses.pager.on_call():
                who = f"[[{page.name}]]" if (page := uses.directory.user("email", shift.email)) else shift.name
                rows.append(f"- {shift.policy}, level {shift.level}: {who}, {shift.email}")
            return "\n".join(rows) or "Nobody is on call."
        if not self.text.strip():
            raise RelayError("Give the text of the page: what is wrong, in its first line.")
        asker = uses.directory.speaker(call.work.event)
        page_them = PagePerson(email=self.email, text=self.text, requester=asker.ids.get("email", "") if asker else "")
        task = uses.index.get(call.bound_task or call.work.task)
        waived = [ActKind.PAGE] if task and uses.responses.may_page(task) else []
        kinds = call.reaching([self.email])
        proposal = Proposal(f"page {self.email}", self.text, kinds=kinds, waived=waived)
        attention = call.attention("", recipient=uses.directory.user("email", self.email), urgent=True)
        paged = await call.do(page_them, uses.pager, proposal, attention)
        if task:
            await uses.responses.paged(task.name, paged)
        call.effects.recipients.append(self.email)
        call.effects.done.append(f"Paged {literal(self.email)} ([PagerDuty #{paged.number}]({paged.url}))")
        return f"Paged, as PagerDuty incident {paged.number}."
