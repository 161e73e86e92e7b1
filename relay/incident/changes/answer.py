"""The answer to "what changed?" in Markdown, for the model and for people alike."""

from datetime import timedelta

from relay.code import Strength
from relay.core.text import cut, literal
from relay.incident.changes.inquiry import Lead, Recent, Verdict, WhatChanged
from relay.incident.changes.shipping import WINDOW
from relay.incident.changes.wording import change_line, linked, short

MOST_CAVEATS = 4


def worded(found: WhatChanged, *, changes: int = 8, suspects: int = 5) -> str:
    """The verdict, then at most that many rows of each kind, then what the answer rests on."""
    tied = any(lead.suspect.strength for lead in found.suspects)
    parts = [
        verdict_line(found),
        _listed("Changes", [recent_line(each, found) for each in found.changes[:changes]], len(found.changes)),
        _listed(
            "Suspect commits" if tied else "Commits, none tied to the report",
            [lead_line(lead) for lead in found.suspects[: suspects if tied else min(suspects, 3)]],
            len(found.suspects),
        ),
        basis_line(found),
    ]
    return "\n\n".join(filter(None, parts))


def verdict_line(found: WhatChanged) -> str:
    until = f"before {found.onset:%Y-%m-%d %H:%M} UTC" if found.onset_known else "until now"
    span = f"the {WINDOW.days} days {until}"
    if found.verdict is Verdict.SUSPECTED:
        strong = any(lead.suspect.strength is Strength.STRONG for lead in found.suspects)
        return f"From {span}. These are {'leads' if strong else 'weak leads'}, not proof."
    if found.verdict is Verdict.UNKNOWN:
        return f"Not all commits of {span} could be ranked, so none is cleared."
    if found.verdict is Verdict.COINCIDENT:
        return (
            f"**No change explains this** by its content, in {span}. What came in the last hour is tied only by time."
        )
    anything = found.suspects or not all(recent.too_late for recent in found.changes)
    nothing = "nothing that changed is tied to the report" if anything else "no change is on record"
    return f"**No change explains this:** in {span}, {nothing}."


def recent_line(recent: Recent, found: WhatChanged) -> str:
    gap = recent.change.at - found.onset
    side = ("after" if gap > timedelta(0) else "before") + " the onset" if found.onset_known else "ago"
    notes = [f"{_duration(abs(gap))} {side}", "a rollback" * recent.rollback, literal(recent.tie)]
    return f"{change_line(recent.change)} ({'; '.join(filter(None, notes))})"


def lead_line(lead: Lead, reasons: int | None = None) -> str:
    commit, pull = lead.suspect.commit, lead.suspect.pull_request
    facts = [literal(commit.author), f"landed {lead.suspect.landed:%Y-%m-%d %H:%M} UTC"]
    facts += [linked(f"pull request #{pull.number}", pull.url)] if pull else []
    if deploy := lead.deploy:
        facts.append(f"{linked('deployed', deploy.url)} {deploy.at:%Y-%m-%d %H:%M} with {literal(deploy.service)}")
    facts += [f"rolled back {lead.rolled_back.at:%Y-%m-%d %H:%M}"] if lead.rolled_back else []
    subject, why = literal(cut(commit.subject, 120)), literal(cut("; ".join(lead.suspect.why[:reasons]), 300))
    return f"{linked(short(commit.sha), commit.url)} {subject} ({', '.join(facts)})" + (why and f": {why}")


def basis_line(found: WhatChanged) -> str:
    names = ", ".join(found.by_commit_times)
    of = f" of {found.service.name}" if found.service else ""
    untimed = [f"No deploy{of} is on record for {names}, so commit times stand in."] if names else []
    return literal(" ".join([*untimed, *list(dict.fromkeys(found.caveats))[:MOST_CAVEATS]]))


def _listed(heading: str, rows: list[str], total: int) -> str:
    count = f" ({len(rows)} of {total:,})" if total > len(rows) else ""
    return "\n".join([f"**{heading}**{count}", *(f"- {row}" for row in rows)]) if rows else ""


def _duration(span: timedelta) -> str:
    minutes = round(span.total_seconds() / 60)
    return f"{minutes} min" if minutes < 120 else f"{minutes // 60} h" if minutes < 2880 else f"{minutes // 1440} days"
