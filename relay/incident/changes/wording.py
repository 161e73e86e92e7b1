"""Changes in words, for the model and for people alike."""

import re
from urllib.parse import quote

from relay.core.changes import Change, ChangeKind
from relay.core.text import cut, literal

LINE_SUMMARY_CHARS = 200

_NOUNS = {ChangeKind.DEPLOY: "deploy", ChangeKind.FLAG: "flag change", ChangeKind.CONFIG: "config change"}


def change_line(change: Change) -> str:
    """One line of Markdown: `2026-03-02 09:00 UTC deploy of api at 3f2a9c1d0e to production by ana: Faster totals`."""
    parts = (
        ("of", change.service),
        ("at", short(change.revision)),
        ("to" if change.kind is ChangeKind.DEPLOY else "in", change.environment),
        ("by", change.actor),
    )
    facts = "".join(f" {word} {literal(value)}" for word, value in parts if value)
    summary = literal(cut(change.summary, LINE_SUMMARY_CHARS))
    return f"{change.at:%Y-%m-%d %H:%M} UTC {linked(_NOUNS[change.kind], change.url)}{facts}: {summary}"


def short(revision: str) -> str:
    return revision[:10] if re.fullmatch(r"[0-9a-fA-F]{11,64}", revision) else revision


def linked(text: str, url: str | None) -> str:
    return f"[{text}]({quote(url, safe=':/?#@!$&*+,;=%~')})" if url else text
