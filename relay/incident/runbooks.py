"""Which runbook is for this alert or report: by the alert's link to it, or by its name and title."""

import re
from collections.abc import Sequence
from functools import cache
from urllib.parse import unquote, urlsplit

from relay.core.details import AlertFacts
from relay.graph import Entry, Index, Kind
from relay.graph.shortlist import stems
from relay.workspace import bundled

CANDIDATES = 30
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_")
_ANY_RUNBOOK = stems("runbook playbook alert guide how when what")


def runbook_for(index: Index, report: str, alerts: Sequence[AlertFacts]) -> Entry | None:
    """Never one of the starter runbooks, which are for every incident."""
    linked = (part for alert in alerts for part in _names_in(alert.runbook_url))
    for name in (*linked, *(alert.name for alert in alerts)):
        wanted = _letters(name)
        for entry in _candidates(index, f"{name} {wanted}") if wanted else ():
            if wanted in (_letters(entry.name), _letters(entry.title)):
                return entry
    text = " ".join([*(f"{alert.name} {alert.service} {alert.title}" for alert in alerts[:1]), report[:1000]])
    said = _words(text)

    def fit(entry: Entry) -> tuple[float, int]:
        """How much of its name, or of its title, the report has."""
        names = filter(None, (_words(name) - _ANY_RUNBOOK for name in (entry.name, entry.title)))
        return max(((len(words & said) / len(words), len(words & said)) for words in names), default=(0, 0))

    best = max(_candidates(index, text), key=fit, default=None)
    return best if best and (fit(best)[0] > 0.5 or fit(best)[1] > 1) else None


def general_runbook_on_alerts(index: Index) -> Entry | None:
    starters = filter(None, map(index.get, sorted(_starters())))
    return next((entry for entry in starters if entry.kind is Kind.RUNBOOK and "alert" in entry.title.lower()), None)


def _candidates(index: Index, text: str) -> list[Entry]:
    entries, _ = index.shortlist(Kind.RUNBOOK, f"{_HUMP.sub(' ', text)} {text}", CANDIDATES)
    return [entry for entry in entries if entry.name not in _starters()]


def _names_in(url: str) -> list[str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return []
    last = unquote(parts.path).rstrip("/").rpartition("/")[2]
    return [re.sub(r"\.(md|html?)$", "", last, flags=re.IGNORECASE), unquote(parts.fragment)]


def _words(text: str) -> set[str]:
    return stems(_HUMP.sub(" ", text))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


@cache
def _starters() -> frozenset[str]:
    return frozenset(path.stem for path in bundled("graph/runbooks").glob("*.md"))
