"""What a check may look at: the outcomes of one step or of the whole play, and the graph as it stands."""

from collections.abc import Iterable
from dataclasses import dataclass

from relay.graph import Commitment, Graph, Kind, commitments_of
from relay.graph.dates import written
from relay.sandbox.scenario.transcript import RELAY, Said, Transcript, Turn


@dataclass(frozen=True)
class Scene:
    transcript: Transcript
    opened: dict[str, list[str]]
    """The tasks that appeared during each step."""
    step: str | None = None
    """None for the whole play."""
    speaker: str = ""

    @property
    def graph(self) -> Graph:
        assert self.transcript.world.relay
        return self.transcript.world.relay.graph

    @property
    def sent(self) -> list[Said]:
        return [said for said in self.transcript.sent if self.step in (None, said.step)]

    @property
    def turns(self) -> list[Turn]:
        return [turn for turn in self.transcript.turns if self.step in (None, turn.step)]

    @property
    def changed(self) -> list[str]:
        return list(dict.fromkeys(line["page"] for turn in self.turns for line in turn.of("commit")))

    def tasks_of(self, step: str) -> set[str]:
        """What a step was filed under: the tasks that it opened, or else those that it changed."""
        index = self.graph.index
        pages = self.opened.get(step) or Scene(self.transcript, self.opened, step).changed
        return {index.task(name).name for name in pages if (page := index.get(name)) and page.kind is Kind.TASK}

    def linked(self, pages: set[str]) -> set[str]:
        """The pages that link to these, and those that these link to."""
        index = self.graph.index
        entries = [entry for name in pages if (entry := index.get(name))]
        outward = {target.name for entry in entries for link in entry.links if (target := index.get(link.target))}
        return outward | {entry.name for name in pages for entry, _ in index.backlinks(name)}

    def is_page_of(self, page: str, handle: str) -> bool:
        """Relay chooses the name of a page that it makes for someone, and has none itself."""
        if handle == RELAY or not (entry := self.graph.index.get(page)):
            return page == ("" if handle == RELAY else handle)
        return entry.name == handle or self.transcript.world.company.person(handle).slack in entry.ids.values()

    async def commitments_on(self, pages: Iterable[str]) -> list[Commitment]:
        """The closed ones too."""
        read = [await self.graph.read(name) for name in pages if self.graph.index.get(name)]
        return [commitment for page in read for commitment in commitments_of(page)]

    async def follow_ups_of(self, pages: Iterable[str]) -> str:
        """Their commitments in the form of follow-ups, for the patterns that were written for that form."""
        lines = [
            f"- [{' ' if each.is_open else 'x'}] {written(each.due) if each.due else ''}"
            f"{f', waiting for [[{each.owner}]]' if each.owner else ''}: {each.what}"
            for each in await self.commitments_on(pages)
        ]
        return "\n".join(["", "## Follow-ups", *lines]) if lines else ""

    async def text_of(self, pages: set[str] | list[str]) -> str:
        return "\n".join([(await self.graph.read(name)).text for name in sorted(pages) if self.graph.index.get(name)])
