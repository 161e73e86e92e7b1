"""The latest event of a Sentry issue. Only the fields named here are read: never the user, request or variables."""

import re
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlsplit

from pydantic import AliasPath, BaseModel, Field, RootModel

from relay.core.errors import RelayError
from relay.core.telemetry import ErrorEvent, Frame, Raised
from relay.platforms.reader import Reader

HOSTED = "sentry.io"
TAGS = ("release", "environment", "transaction", "level", "handled")
"""Any other tag may be about a person."""


class _Frame(BaseModel):
    filename: str | None = None
    path: str | None = Field(None, alias="absPath")
    module: str | None = None
    function: str | None = None
    line: int | None = Field(None, alias="lineNo")
    in_app: bool | None = Field(None, alias="inApp")
    context: list[tuple[int, str | None]] | None = None

    def frame(self) -> Frame:
        return Frame(
            path=self.filename or self.path or self.module or "?",
            line=self.line,
            function=self.function or "?",
            code=(dict(self.context or ()).get(self.line or 0) or "").strip(),
            in_app=bool(self.in_app),
        )


class _Stack(BaseModel):
    """An exception, or a thread."""

    type: str | None = None
    value: str | None = None
    crashed: bool | None = None
    current: bool | None = None
    frames: list[_Frame] | None = Field(None, validation_alias=AliasPath("stacktrace", "frames"))


class _Entry(BaseModel):
    type: str
    data: Any = None


class _Stacks(BaseModel):
    values: list[_Stack] | None = None


class _Tag(BaseModel):
    key: str | None
    value: str | None


class _Event(BaseModel):
    title: str = ""
    at: datetime | None = Field(None, alias="dateCreated")
    tags: list[_Tag] = []
    entries: list[_Entry]

    def stacks(self, kind: str) -> list[_Stack]:
        entries = (_Stacks.model_validate(entry.data) for entry in self.entries if entry.type == kind)
        return [stack for entry in entries for stack in entry.values or ()]


class Sentry(Reader):
    def __init__(self, token: str, organization: str, url: str | None = None) -> None:
        url = (url or f"https://{HOSTED}").rstrip("/")
        self._host = urlsplit(url).hostname or ""
        base = f"{url}/api/0/organizations/{quote(organization, safe='')}"
        super().__init__("Sentry", base, token, "SENTRY_URL, SENTRY_ORG and SENTRY_AUTH_TOKEN (scope event:read)")

    async def check(self, now: datetime) -> None:
        await self._get("issues/", {"limit": 1}, RootModel[list[Any]])

    async def latest(self, issue: str) -> ErrorEvent:
        number = self._number(issue.strip())
        missing = f"Sentry has no issue {number} with an event. Check the id, or else SENTRY_ORG and SENTRY_URL."
        event = await self._get(f"issues/{number}/events/latest/", {}, _Event, missing=missing)
        try:
            stacks = event.stacks("exception") or [
                each for each in event.stacks("threads") if each.crashed or each.current
            ]
        except ValueError:
            raise RelayError(f"The stack trace of issue {number} has a form that Relay cannot read.") from None
        return ErrorEvent(
            title=event.title,
            at=event.at,
            tags={tag.key: tag.value for tag in event.tags if tag.key in TAGS and tag.value},
            chain=[
                Raised(stack.type or "Stack", stack.value or "", [each.frame() for each in stack.frames or ()])
                for stack in stacks
            ],
        )

    def _number(self, issue: str) -> str:
        """A URL only supplies the id. It is never fetched."""
        if found := re.fullmatch(r"#?([0-9]{1,20})", issue):
            return found[1]
        if not (found := re.match(r"<?https?://([\w.-]+)(?::\d+)?/(?:[^?#]*/)?issues/([0-9]{1,20})\b", issue, re.I)):
            raise RelayError("Give the Sentry issue's number, or its URL, which holds /issues/NUMBER.")
        if _site(found[1].lower()) != _site(self._host):
            raise RelayError(f"That URL is not on this team's Sentry, {self._host}.")
        return found[2]


def _site(host: str) -> str:
    """Hosted Sentry has a name for each organization and each region."""
    return HOSTED if host.endswith(f".{HOSTED}") else host
