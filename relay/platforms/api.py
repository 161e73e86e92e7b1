"""The HTTP API as a platform. Replies are only logged; unlike in the terminal, a turn's other acts are real."""

from dataclasses import replace
from datetime import datetime

from relay.core.details import Detail
from relay.core.events import Audience, Event, Intent, Sender
from relay.platforms.local import Local


def api_event(key: str, text: str, source: str, task: str, at: datetime) -> Event:
    event = Event(
        key=f"api:{key}",
        surface="",
        intent=Intent.MENTION,
        text=text,
        at=at,
        actor=source,
        sender=Sender.MACHINE,
        audience=Audience.TEAM,
        detail=Detail(task=task),
    )
    return replace(event, surface=f"api:{source}:{event.id}")


class Api(Local):
    name = "api"
