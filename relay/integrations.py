"""What the optional services can do, in words that the brain and their adapters share."""

from dataclasses import dataclass
from typing import Any, Protocol

from relay.events import Act


@dataclass(frozen=True, order=True, kw_only=True)
class OnCall:
    policy: str
    level: int
    name: str
    email: str


@dataclass(frozen=True)
class Paged:
    number: int
    url: str


class Pager(Protocol):
    async def on_call(self) -> list[OnCall]: ...

    async def page(self, email: str, title: str, details: str, act: Act, *, requester: str = "") -> Paged: ...


@dataclass(frozen=True, kw_only=True)
class OutsideTool:
    name: str
    description: str
    input_schema: dict[str, Any]
    read_only: bool


class Toolbox(Protocol):
    def tools(self) -> list[OutsideTool]: ...

    async def call(self, name: str, arguments: dict[str, Any]) -> str: ...
