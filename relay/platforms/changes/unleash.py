"""Unleash's webhook sends its events, when it is given no body template."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from relay.core.changes import Change, ChangeKind
from relay.core.events import Ignored
from relay.platforms.bodies import validated
from relay.platforms.fields import Moment, Text

_VERBS = {
    "feature-environment-enabled": "turned on the flag",
    "feature-environment-disabled": "turned off the flag",
    "feature-strategy-add": "added a strategy to the flag",
    "feature-strategy-update": "changed a strategy of the flag",
    "feature-strategy-remove": "removed a strategy from the flag",
    "feature-variants-updated": "changed the variants of the flag",
    "feature-environment-variants-updated": "changed the variants of the flag",
    "feature-archived": "archived the flag",
    "feature-revived": "revived the flag",
    "feature-updated": "changed the flag",
}


class _Event(BaseModel):
    id: Text = ""
    type: Text
    at: Moment = Field(None, alias="createdAt")
    by: Text = Field("", alias="createdBy")
    flag: Text = Field("", alias="featureName")
    environment: Text = ""


def read(body: dict[str, Any], now: datetime) -> Change | Ignored:
    event = validated(_Event, body)
    if event.type not in _VERBS:
        return Ignored("an event that does not alter what a flag serves")
    return Change(
        kind=ChangeKind.FLAG,
        source="unleash",
        id=event.id,
        service="",
        at=event.at or now,
        summary=f"{_VERBS[event.type]} {event.flag}",
        # An Unleash without environments calls its only one `default`.
        environment="" if event.environment == "default" else event.environment,
        actor=event.by,
    )
