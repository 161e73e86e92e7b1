"""A post-mortem is passed around, so it links nothing from a DM or from another incident."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.links import LINK_WITH_REASON, MARKDOWN_LINK
from relay.core.surfaces import Surface
from relay.core.text import literal
from relay.graph import Entry, Index, Kind
from relay.policy.surfaces import Surfaces

_ADDRESS = re.compile(r"https?://[^\s<>()|\[\]]*[^\s<>()|\[\].,;:!?'\"*`]|\b[a-z]+:(?:dm|thread|channel):[\w:.]*\w")
_GONE = "\0"
_GAP = re.compile(rf" ?\(<?{_GONE}>?\)|(?:, | )?<?{_GONE}>?")


@dataclass(frozen=True)
class OwnLinks:
    index: Index
    surfaces: Surfaces
    readers: Sequence[Callable[[str], Surface]]
    """Each gives the surface that a URL of its platform leads to, or nothing."""

    async def only(self, task: Entry, markdown: str) -> str:
        """The words stay."""
        foreign = {one for one in set(_ADDRESS.findall(markdown)) if await self._is_foreign(task, one)}

        def unlinked(link: re.Match[str]) -> str:
            target = _ADDRESS.findall(link[0], link.end("link_text") - link.start())
            return link[0] if foreign.isdisjoint(target) else link["link_text"]

        def untied(link: re.Match[str]) -> str:
            other = self.index.get(link["target"])
            if not other or other.kind is not Kind.TASK or self.index.task(other.name).name == task.name:
                return link[0]
            return f"“{literal(other.title)}”" + (f" ({link['reason']})" if link["reason"] else "")

        markdown = LINK_WITH_REASON.sub(untied, MARKDOWN_LINK.sub(unlinked, markdown))
        return _GAP.sub("", _ADDRESS.sub(lambda one: _GONE if one[0] in foreign else one[0], markdown))

    async def _is_foreign(self, task: Entry, address: str) -> bool:
        read = (reader(address) for reader in self.readers) if address.startswith("http") else [address]
        if not (surface := next(filter(None, read), "")):
            return False
        try:
            place = await self.surfaces.place(surface)
        except RelayError:  # Such as a DM between two other people.
            return True
        holder = self.index.task_for(place.surface) or (self.index.task_for(place.room) if place.room else None)
        if place.direct or (holder and holder.name != task.name):
            return True
        return (place.private or place.audience is Audience.CONFIDENTIAL) and not (holder and task.private)
