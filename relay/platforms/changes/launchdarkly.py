"""LaunchDarkly's webhook sends entries of its audit log."""

import re
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from relay.core.changes import Change, ChangeKind
from relay.core.events import Ignored
from relay.platforms.bodies import validated
from relay.platforms.fields import Moment, Text

_PART = re.compile(r"(?:^|:)(proj|env|flag|segment)/([^:;]+)")


class _Member(BaseModel):
    email: Text = ""
    first: Text = Field("", alias="firstName")
    last: Text = Field("", alias="lastName")


class _Access(BaseModel):
    resource: Text = ""


class _Entry(BaseModel):
    id: Text = Field("", alias="_id")
    date: Moment = None
    kind: Text
    name: Text = ""
    verb: Text = Field("", alias="titleVerb")
    comment: Text = ""
    member: _Member | None = None
    accesses: list[_Access] = []


def read(body: dict[str, Any], now: datetime) -> Change | Ignored:
    entry = validated(_Entry, body)
    if entry.kind not in ("flag", "segment"):
        return Ignored("about neither a flag nor a segment")
    parts = dict(_PART.findall(entry.accesses[0].resource)) if entry.accesses else {}
    # The key is what the code holds; the name is only for display.
    key, member = parts.get(entry.kind, ""), entry.member or _Member.model_validate({})
    name = f"{entry.name} ({key})" if key and entry.name not in ("", key) else entry.name or key
    summary = f"{entry.verb or f'changed the {entry.kind}'} {name}"
    return Change(
        kind=ChangeKind.FLAG,
        source="launchdarkly",
        id=entry.id,
        service="",
        at=entry.date or now,
        summary=f"{summary}: {entry.comment}" if entry.comment else summary,
        environment=parts.get("env", "").strip("*"),
        actor=f"{member.first} {member.last}".strip() or member.email,
    )
