"""What a person sees on Relay's home tab: their tasks, what they owe, and what awaits their approval."""

from relay.core.messages import Links, Outgoing
from relay.core.surfaces import SurfaceKind
from relay.core.text import literal
from relay.graph import Graph, Kind
from relay.policy.approvals import Approvals
from relay.policy.directory import Directory

MOST_ROWS = 20


def home_of(platform: str, user: str, graph: Graph, directory: Directory, approvals: Approvals) -> Outgoing:
    if not (person := directory.user(platform, user)):
        return Outgoing("Hand me an incident in one line, in the Messages tab. Your tasks will show here.")
    led = (one for one in graph.index.incidents() if person.name in (one.record.commander, *one.record.roles.values()))
    linked = (task for task, _ in graph.index.backlinks(person.name) if task.kind is Kind.TASK)
    tasks = {task.name: task for task in (*led, *linked) if task.open}.values()
    sections = {
        "Awaiting your approval": [
            f"- `{one.id}`, because {one.why}. It expires on {one.expires:%a %d %b at %H:%M} UTC."
            for one in approvals.pending()
            if person.name in one.approvers and one.origin.where is not SurfaceKind.TERMINAL
        ],
        "You owe": [
            f"- {f'By {owed.due:%a %d %b %H:%M} UTC' if owed.due else 'Later'}, "
            f"on [[{owed.task}]]: {literal(owed.what)}"
            for owed in graph.index.owed_by(person.name)
        ],
        "Your tasks": [
            f"- **{literal(task.title)}** ({', '.join([literal(task.status or 'open'), *task.record.labels])}): "
            f"{task.summary}"
            for task in tasks
        ],
    }
    for rows in sections.values():
        rows[MOST_ROWS:] = [f"- and {len(rows) - MOST_ROWS} more"] * (len(rows) > MOST_ROWS)
    text = "\n\n".join(f"## {title}\n" + ("\n".join(rows) or "Nothing.") for title, rows in sections.items())
    return directory.outgoing(text, Links.TITLES)
