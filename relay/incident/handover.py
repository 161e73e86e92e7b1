"""A change of commander: the new one is briefed, and takes over the old one's follow-ups and approvals."""

from dataclasses import replace
from datetime import datetime

from relay.core.text import clipped, literal
from relay.graph import AddFollowUp, Append, CloseFollowUp, Entry, Operation, Page
from relay.incident.chasing import URGENT_WAIT
from relay.incident.follow_ups import NUDGED


def hand_over(page: Page, old: Entry, new: Entry, status: str, at: datetime) -> tuple[str, list[Operation]]:
    """The brief for the new commander, and the changes to the task's page."""
    task = page.entry
    moved = {
        item: replace(
            item, waiting_for=new.name, note=item.note.removeprefix(NUDGED), due=max(item.due, at + URGENT_WAIT)
        )
        for item in task.follow_ups
        if item.waiting_for == old.name
    }
    owed = [moved.get(item, item) for item in task.follow_ups if item.waiting_for]
    rows = [
        f"- {'You' if item.waiting_for == new.name else f'[[{item.waiting_for}]]'}, "
        f"by {item.due:%a %H:%M} UTC: {item.note.removeprefix(NUDGED)}"
        for item in owed
    ]
    sections = {
        "Now": page.section("Now"),
        "Theories": "\n".join(line for line in page.section("Theories").splitlines() if line.startswith("- ")),
        "Decisions": page.section("Decisions"),
        "Owed": "\n".join(rows),
    }
    brief = [f"You are now commander of **{literal(task.title)}**, taking over from [[{old.name}]].\n{status}"]
    brief += [f"**{title}**\n{clipped(text, 1500)}" for title, text in sections.items() if text]
    operations: list[Operation] = [
        Append("Timeline", f"- {at:%Y-%m-%d %H:%M} [[{old.name}]] handed over to [[{new.name}]]")
    ]
    for item, successor in moved.items():
        operations += [CloseFollowUp(item.id, f"handed to {new.name}"), AddFollowUp(successor)]
    return "\n\n".join(brief), operations
