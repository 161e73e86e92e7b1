"""Which runbook is for this alert or report: by the alert's link to it, or by its name and title."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from relay.core.details import AlertFacts
from relay.graph import Entry, Index, Kind
from relay.graph.names import letters
from relay.graph.shortlist import stems, unhumped
from relay.workspace import bundled

CANDIDATES = 30
_ANY_RUNBOOK = stems("runbook playbook alert guide how when what")


def runbook_for(index: Index, report: str, alerts: Sequence[AlertFacts]) -> Entry | None:
    """Never one of the starter runbooks, which are for every incident."""
    linked = [(name, alert) for alert in alerts for name in _names_in(alert.runbook_url)]
    for name, alert in (*linked, *((alert.name, alert) for alert in alerts)):
        called = [entry for entry in index.runbooks_called(name) if not _is_starter(entry)]
        if entry := _closest(called, name, alert):
            return entry
    text = " ".join([*(f"{alert.name} {alert.service} {alert.title}" for alert in alerts[:1]), report[:1000]])
    said = _words(text)

    def fit(entry: Entry) -> tuple[float, int]:
        """How much of its name, or of its title, the report has."""
        names = filter(None, (_words(name) - _ANY_RUNBOOK for name in (Path(entry.path).stem, entry.title)))
        return max(((len(words & said) / len(words), len(words & said)) for words in names), default=(0, 0))

    best = max(_candidates(index, text), key=fit, default=None)
    return best if best and (fit(best)[0] > 0.5 or fit(best)[1] > 1) else None


def general_runbook_on_alerts(index: Index) -> Entry | None:
    starters = filter(None, map(index.at, sorted(_starters())))
    return next((entry for entry in starters if "alert" in entry.title.lower()), None)


def _closest(called: list[Entry], name: str, alert: AlertFacts) -> Entry | None:
    """Of several, the one in the folder that the alert's link or labels name. With a tie, none."""
    linked = set(map(letters, unquote(alert.runbook_url).split("/")))
    labelled = set(map(letters, (alert.service, *alert.labels.values())))

    def fit(entry: Entry) -> tuple[int, bool, int, bool]:
        folders = set(map(letters, entry.path.split("/")[2:-1]))
        wholly_linked = bool(folders) and folders <= linked
        return len(folders & linked), wholly_linked, len(folders & labelled), letters(entry.stem) == letters(name)

    best = max(map(fit, called), default=None)
    closest = [entry for entry in called if fit(entry) == best]
    return closest[0] if len(closest) == 1 else None


def _candidates(index: Index, text: str) -> list[Entry]:
    entries, _ = index.shortlist(Kind.RUNBOOK, f"{unhumped(text)} {text}", CANDIDATES)
    return [entry for entry in entries if not _is_starter(entry)]


def _is_starter(entry: Entry) -> bool:
    return entry.path in _starters()


def _names_in(url: str) -> list[str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return []
    last = unquote(parts.path).rstrip("/").rpartition("/")[2]
    return [re.sub(r"\.(md|html?)$", "", last, flags=re.IGNORECASE), unquote(parts.fragment)]


def _words(text: str) -> set[str]:
    return stems(unhumped(text))


@cache
def _starters() -> frozenset[str]:
    return frozenset(f"graph/runbooks/{path.name}" for path in bundled("graph/runbooks").glob("*.md"))
