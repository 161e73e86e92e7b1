"""Reading and writing the graph."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from relay.brain.calls.call import Call
from relay.brain.calls.tool import Action, Tool
from relay.brain.desk.excerpts import excerpt, fair_shares, row
from relay.brain.tools.postmortems import draft_postmortem
from relay.core import limits
from relay.core.citations import stamped
from relay.core.errors import RelayError
from relay.core.surfaces import SurfaceKind
from relay.core.text import clipped, cut, literal
from relay.graph import Append, Change, Create, Graph, Kind, Operation, Page, Replace, SetField, SetSection
from relay.graph.changes import Written
from relay.graph.index import is_elsewhere
from relay.incident.memory import past_incidents
from relay.incident.postmortem import Postmortems

MOST_BACKLINKS, DIFF_CHARS = 12, 1200
_RESOLVED = re.compile(r"^\+status:\W*resolved", re.IGNORECASE | re.MULTILINE)
_USE_BIND = "Use bind_surface to add a surface, or `replace` to remove one."


@dataclass(frozen=True)
class PageTools:
    graph: Graph
    postmortems: Postmortems

    def tools(self) -> Sequence[type[Tool]]:
        return [ReadPages, CreatePage, EditPage]


class ReadPages(Tool):
    """Read wiki pages. A person's says what they own and decide: read it before you rely on their authority."""

    names: Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = Field(
        min_length=1, max_length=12
    )
    section: str = ""

    async def run(self, call: Call, uses: PageTools) -> str:
        pages: list[Page] = []
        missing: list[str] = []
        for name in self.names:
            try:
                pages.append(await uses.graph.read(name))
                self._require_section(pages[-1])
                if is_elsewhere(path := pages[-1].entry.path, name):
                    missing.append(f"There is no {name}. The page of that name is {path}, in another folder.")
            except RelayError as error:
                if len(self.names) == 1:
                    raise
                missing.append(str(error))
        sizes = fair_shares([len(page.text) for page in pages], limits.TOOL_OUTPUT_CHARS - 500 * len(self.names))
        return "\n\n".join(
            [*(self._show(call, uses, page, size) for page, size in zip(pages, sizes, strict=True)), *missing]
        )

    def _require_section(self, page: Page) -> None:
        if self.section and not page.under(self.section):
            titles = clipped(", ".join(page.headings()), 2000)
            raise RelayError(f"{page.entry.name} has nothing under {self.section!r}. Its sections: {titles}.")

    def _show(self, call: Call, uses: PageTools, page: Page, size: int) -> str:
        if page.entry.kind is Kind.TASK:
            call.effects.tasks.append(page.entry.name)
        links = uses.graph.index.backlinks(page.entry.name)
        linked = ", ".join(f"[[{entry.name}]]" + (f"({why})" if why else "") for entry, why in links[:MOST_BACKLINKS])
        more = f", and {len(links) - MOST_BACKLINKS} more" if len(links) > MOST_BACKLINKS else ""
        return excerpt(page, size, self.section) + (f"\nLinked from: {linked}{more}" if links else "")


class CreatePage(Action):
    """Open a task for each distinct problem, or write a note. A task has ## Now (state and next step), ## People,
    ## Related Work Items and ## Timeline, and is bound to this thread or issue. Link as [[page]](why)."""

    kind: Kind
    name: str
    title: str
    body: str
    covers: list[str] = Field(default_factory=list, description="service or service/alert: these no longer wake you")

    async def run(self, call: Call, uses: PageTools) -> str:
        index, event = uses.graph.index, call.work.event
        fields: dict[str, str | list[str] | None] = {"name" if self.kind is Kind.PERSON else "title": self.title}
        bindable = event.where in (SurfaceKind.THREAD, SurfaceKind.ISSUE, SurfaceKind.ALERT, SurfaceKind.PULL)
        taken = any(index.task_for(surface) for surface in (event.surface, *event.former, event.room))
        if self.kind is Kind.TASK:
            fields |= {"status": "active", "surfaces": [event.surface] if bindable and not taken else []}
            fields |= {"covers": self.covers} if self.covers else {}
        page = Create(self.kind, fields, stamped(self.body, call.work.effects.reads))
        entry = (await call.write(self.name, [page], guard=lambda change: self._refuse_race(call, uses, change))).entry
        created = f"Created [[{entry.name}]]" + (f", bound to {entry.surfaces[0]}." if entry.surfaces else ".")
        if self.kind is not Kind.TASK:
            return created
        call.effects.opened.append(entry.name)
        call.effects.done.append(f"Opened the task “{literal(entry.title)}”")
        hits = await uses.graph.search(f"{self.title} {entry.summary}", Kind.TASK, 20)
        past = await past_incidents(uses.graph, (hit.entry for hit in hits))
        return created + (f" The most similar past incidents:\n{past}" if past else "")

    def _refuse_race(self, call: Call, uses: PageTools, change: Change) -> None:
        """Unbound turns run side by side, so two reports of one incident would open two tasks."""
        index, work = uses.graph.index, call.work
        if self.kind is not Kind.TASK or work.outlook.task_count is None:
            return
        appeared = len(index.names(Kind.TASK)) - work.outlook.task_count - len(work.effects.opened)
        if appeared > 0 and call.first_time("race"):
            similar, _ = index.shortlist(Kind.TASK, f"{self.title} {self.body}", 8)
            latest = [index.require(name, Kind.TASK) for name in list(index.names(Kind.TASK))[-appeared - 3 :][-8:]]
            known = {*work.outlook.listed_tasks, *work.effects.opened}
            rows = dict.fromkeys(row(entry) for entry in latest + similar if entry.name not in known)
            raise RelayError(
                "Not created: tasks were opened since your desk was built. If one is this same problem, use it; "
                "if not, call again.\n" + "\n".join(rows)
            )


class Edit(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    append_to: str = ""
    rewrite: str = ""
    replace: str = ""
    field: str = ""
    text: str

    def operation(self, text: str) -> Operation:
        if sum(map(bool, (self.append_to, self.rewrite, self.replace, self.field))) != 1:
            raise RelayError("Give each edit its text and exactly one of append_to, rewrite, replace and field.")
        if self.field.strip().lower() == "surfaces":
            raise RelayError(_USE_BIND)
        if self.field:
            return SetField(self.field, text or None)
        if self.replace:
            return Replace(self.replace, text)
        return Append(self.append_to, text) if self.append_to else SetSection(self.rewrite, text)


def _refuse_shortcuts(change: Change) -> None:
    """Other tools check that a surface is not someone else's private one, and see a hand-over through."""
    if change.before and set(change.after.entry.surfaces) - set(change.before.entry.surfaces):
        raise RelayError(_USE_BIND)
    before, after = change.before.entry.record if change.before else None, change.after.entry.record
    if before and any(getattr(before, key) != getattr(after, key) for key in ("severity", "commander", "acknowledged")):
        raise RelayError("Set the severity and the commander with `incident`. Only a person acknowledges.")


class EditPage(Action):
    """Each edit has `text` and one of: append_to or rewrite (a section), replace (exact old text), field. A task's
    fields: status (active, monitoring, resolved), merged_into, covers, muted (who wants no more of it). A person's:
    away_until (day back), cover. Keep Now current, dated facts in Timeline, and in Decisions who decided what, with
    the event's url."""

    name: str
    edits: list[Edit] = Field(min_length=1)

    async def run(self, call: Call, uses: PageTools) -> str:
        operations = [edit.operation(stamped(edit.text, call.work.effects.reads)) for edit in self.edits]
        if (page := uses.graph.index.get(self.name)) and page.kind is Kind.TASK and page.open:
            uses.postmortems.await_turn(page.name, call.work.turn.id)
        written = await call.write(self.name, operations, guard=_refuse_shortcuts)
        if written.entry.kind is Kind.TASK and _RESOLVED.search(written.diff):
            advice = await draft_postmortem(call, uses.postmortems, written.entry)
            return f"Resolved [[{written.entry.name}]]. {advice}".strip()
        return _what_changed(written) if written.commit else "The page already said that."


def _what_changed(written: Written) -> str:
    lines = (line for line in written.diff.split("\n") if line[:1] in ("+", "-") and line[:3] not in ("+++", "---"))
    diff = clipped("\n".join(cut(line, 160) for line in lines if line[1:].strip()), DIFF_CHARS)
    problems = (f"\nLine {problem.line}: {problem.message}" for problem in written.entry.problems[:3])
    return f"Changed [[{written.entry.name}]]:\n{diff}{''.join(problems)}"
