"""A change to what is running: a deploy, a flag or a setting. These are stored: add fields with defaults."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Protocol

_PRODUCTION = frozenset({"production", "prod", "prd", "live"})
_ELSEWHERE = re.compile(
    r"\b(?:(?:pre|non) ?prod(?:uction)?|staging|stage|stg|dev|develop|development|test|testing|qa|uat|sandbox|preview"
    r"|demo|docs|pages|storybook)\b"
)


class ChangeKind(StrEnum):
    DEPLOY = "deploy"
    FLAG = "flag"
    CONFIG = "config"


@dataclass(frozen=True, kw_only=True)
class Change:
    kind: ChangeKind
    service: str
    """Empty if the source does not say, as for most flags."""
    at: datetime
    summary: str
    environment: str = ""
    revision: str = ""
    """As the source spells it: a hash, a tag or an image's name."""
    url: str = ""
    actor: str = ""
    source: str = "generic"
    id: str = ""
    """The source's own."""
    repository: str = ""
    """As `owner/name`, if the source knows."""
    implied: bool = False
    """A release or a workflow's run. It only suggests that something went live."""


class ChangeSink(Protocol):
    async def add(self, change: Change, *, dated: bool = True) -> str:
        """Returns once it is stored, with why not if it was not. Undated, its `at` is only when it arrived."""


def service_key(name: str) -> str:
    """`Checkout API`, `checkout_api` and `checkout-api` are one service."""
    return "-".join(_words(name)) or name.strip()


def other_environment_in(text: str) -> str:
    """The word, if any, by which a name such as `Deploy to staging` says that it is not production."""
    found = _ELSEWHERE.search(" ".join(_words(re.sub(r"\d+", " ", text))))
    return found[0] if found else ""


def sounds_like_production(environment: str) -> bool:
    """`prod-eu1` does, and `pre-prod` does not."""
    words = _words(re.sub(r"\d+", " ", environment))
    return not _PRODUCTION.isdisjoint(words) and not other_environment_in(environment)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
