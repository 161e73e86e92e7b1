"""Telling customers, on the public status page."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from relay.acts.operations import Publish
from relay.acts.outbox import Outbox
from relay.brain.calls.call import Call
from relay.brain.calls.tool import Action, Tool
from relay.core.errors import RelayError
from relay.core.links import LINK
from relay.core.severity import Severity
from relay.core.status_page import STATUS_PAGE_FIELD, Impact, PublicUpdate, Stage, StatusPage
from relay.core.text import cut, literal
from relay.graph import Append, Graph, Page, SetField
from relay.policy.permits import Proposal

MOST_CHARS = 2000
"""So that a request for approval shows all of it."""
_IMPACTS: dict[Severity, Impact] = {Severity.SEV1: "critical", Severity.SEV2: "major"}


@dataclass(frozen=True)
class CustomerTools:
    status_page: StatusPage
    outbox: Outbox
    graph: Graph

    def tools(self) -> Sequence[type[Tool]]:
        return [TellCustomers]


class TellCustomers(Action):
    """Draft a Statuspage update in customers' words: no internals. Waits for approval. One incident per task."""

    draft_field = "text"

    task: str = ""
    title: str = Field(default="", max_length=250)
    status: Stage
    text: str = Field(max_length=MOST_CHARS)

    async def run(self, call: Call, uses: CustomerTools) -> str:
        if not (task := call.task(self.task)):
            raise RelayError("Name the incident's task, so that later updates follow this one.")
        # An earlier try may be on the page by now, and must not be taken for an update to follow.
        act = uses.outbox.planned(call.step, Publish)
        act = act or Publish(update=await self._update(uses.status_page, await uses.graph.read(task)))
        update = act.update
        posted = await call.do(act, uses.status_page, Proposal(_wording(update), update.text))
        call.effects.done.append(f"Told customers: [{literal(posted.title)}]({posted.url}), {update.stage}")
        told = (
            f"- {call.now:%Y-%m-%d %H:%M} UTC: [Told customers]({posted.url}), {update.stage}: {literal(update.text)}"
        )
        trouble = await call.record(task, [SetField(STATUS_PAGE_FIELD, posted.id), Append("Timeline", told)])
        return f"Posted at {posted.url}. Later updates for [[{task}]] go to the same incident.{trouble}"

    async def _update(self, status_page: StatusPage, task: Page) -> PublicUpdate:
        title, text = " ".join(self.title.split()), self.text.strip()
        if not text:
            raise RelayError("Give the text: what customers notice, what is being done, and when they hear more.")
        if LINK.search(f"{title}\n{text}"):
            raise RelayError(
                "It is posted exactly as written, and customers cannot follow a [[link]]. Use plain words."
            )
        follows = await status_page.public_incident(
            task.entry.name, str(task.fields.get(STATUS_PAGE_FIELD) or "").strip()
        )
        if follows and follows.says(self.status, text):
            raise RelayError(f"Not posted again: that is already the latest update at {follows.url}.")
        if not (title := title or (follows.title if follows else "")):
            raise RelayError("The first update needs a title: what customers notice, in a few words.")
        # Afterwards the impact is left alone, since a person may have changed it.
        severity = None if follows else task.entry.record.severity
        impact = _IMPACTS.get(severity, "minor") if severity else None
        return PublicUpdate(
            subject=task.entry.name, follows=follows, title=title, stage=self.status, impact=impact, text=text
        )


def _wording(update: PublicUpdate) -> str:
    """An approval holds for these words, so a draft that a newer update has overtaken is asked about again."""
    old = update.follows
    lines = [
        f"post this {'update' if old else 'new incident'} on the public status page, and notify its subscribers",
        f"Title: {update.title}",
        f"Status: {update.stage}",
        update.impact and f"Impact: {update.impact}",
        f"It follows, at {old.url}, {old.stage}: {cut(old.text, 200)}" if old else "",
    ]
    return "\n".join(filter(None, lines))
