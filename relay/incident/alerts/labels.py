"""Reading an alert's severity and service from its labels, which every team names in its own way."""

from collections.abc import Mapping

from relay.core.details import AlertSeverity

RANK: dict[AlertSeverity, int] = {"critical": 0, "": 1, "warning": 2, "info": 3}
"""Worst first. An alert that states no severity may be anything, so it goes before a warning."""

_WORDS: dict[AlertSeverity, str] = {
    "critical": "critical crit fatal emergency disaster page high urgent p0 p1 sev0 sev1",
    "warning": "warning warn error major minor medium moderate average ticket p2 p3 sev2 sev3",
    "info": "info informational information notice low debug none p4 p5 sev4 sev5",
}
_SEVERITIES = {word: severity for severity, words in _WORDS.items() for word in words.split()}
_SEVERITY_LABELS = ("severity", "priority", "level", "urgency")
_SERVICE_LABELS = ("service", "service_name", "app", "application", "app_kubernetes_io_name", "deployment", "job")


def severity_of(word: str) -> AlertSeverity:
    return _SEVERITIES.get("".join(filter(str.isalnum, word.lower())), "")


def severity_in(labels: Mapping[str, str]) -> AlertSeverity:
    return next((severity for word in _values(labels, _SEVERITY_LABELS) if (severity := severity_of(word))), "")


def service_in(labels: Mapping[str, str]) -> str:
    return next(iter(_values(labels, _SERVICE_LABELS)), "")


def _values(labels: Mapping[str, str], names: tuple[str, ...]) -> list[str]:
    folded = {name.lower(): value for name, value in labels.items()}
    return [folded[name] for name in names if folded.get(name)]
