"""Relay's own payload, for any sender that can post JSON."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, StringConstraints

from relay.core.details import AlertSeverity
from relay.core.events import Ignored
from relay.platforms.alerts.alert import Alert, Payload
from relay.platforms.fields import Moment

_Filled = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_any_case = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class _Alert(Payload):
    id: _Filled
    title: _Filled
    status: Annotated[Literal["firing", "resolved"], _any_case]
    severity: Annotated[AlertSeverity, _any_case] = ""
    service: str = ""
    text: str = ""
    url: str = ""
    at: Moment = None


def read(body: dict[str, Any], now: datetime) -> list[Alert | Ignored]:
    sent = _Alert.model_validate(body)
    at = sent.at if sent.at and sent.at.year > 1970 else now  # Senders spell "unset" as 1970, or year 1.
    alert = Alert(
        identity=sent.id,
        # With no `at`, a retry cannot be told from a repeat. Neither costs a turn.
        episode=str(at.timestamp()),
        delivery=sent.severity,
        firing=sent.status == "firing",
        at=at,
        title=sent.title,
        severity=sent.severity,
        service=sent.service,
        notes={"service": sent.service, "severity": sent.severity, "text": sent.text},
        links={"source": sent.url},
    )
    return [alert]
