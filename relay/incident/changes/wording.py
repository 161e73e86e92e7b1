"""Changes in words, for the model and for people alike."""

import re
from urllib.parse import quote

from relay.code import Tree
from relay.core.changes import Change, ChangeKind
from relay.core.text import cut, literal
from relay.incident.changes.deploys import Deploy, Reach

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


def reading_note(tree: Tree, deploy: Deploy | None) -> str:
    """Which revision is being read. With no deploy on record it can only be the branch, and nothing is said."""
    if not deploy:
        return ""
    read, service = f"{tree.name} is read at {short(tree.commit)}", literal(deploy.change.service)
    if tree.commit == deploy.commit:
        return f"{read}, as deployed for {service} on {deploy.change.at:%Y-%m-%d %H:%M} UTC."
    if deploy.commit:
        return f"{read}, which is NOT what is deployed: {service} runs {short(deploy.commit)}."
    if revision := literal(short(deploy.change.revision)):
        return f"{read}, its branch: {service} runs {revision}, which is no tag or commit in the mirror."
    return f"{read}, its branch: the last deploy of {service} names no revision."


def reach_note(reach: Reach) -> str:
    def listed(label: str, deploys: list[Deploy]) -> str:
        places = (" in ".join(filter(None, (each.change.service, each.change.environment))) for each in deploys)
        return f"{label}: {literal(cut(', '.join(places), LINE_SUMMARY_CHARS))}." if deploys else ""

    return f"{listed('Deployed', reach.live)} {listed('NOT deployed', reach.lacking)}".strip()


def short(revision: str) -> str:
    return revision[:10] if re.fullmatch(r"[0-9a-fA-F]{11,64}", revision) else revision


def linked(text: str, url: str | None) -> str:
    return f"[{text}]({quote(url, safe=':/?#@!$&*+,;=%~')})" if url else text
