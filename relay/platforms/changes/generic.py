"""Relay's own form of a change, for any script or template."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field

from relay.core.changes import Change, ChangeKind
from relay.platforms.bodies import validated
from relay.platforms.fields import Moment, Text
from relay.workspace.config import AnyCase


class _Body(BaseModel):
    kind: Annotated[ChangeKind, AnyCase]
    service: Text = Field(min_length=1)
    summary: Text = Field(min_length=1)
    at: Moment = None
    id: Text = ""
    environment: Text = ""
    revision: Text = ""
    url: Text = ""
    actor: Text = ""


def read(body: dict[str, Any], now: datetime) -> Change:
    given = validated(_Body, body)
    return Change(**given.model_dump(exclude={"at"}), at=given.at or now)
