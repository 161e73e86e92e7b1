"""A change of commander: the new one is briefed, and takes over the old one's follow-ups and approvals."""

from dataclasses import replace

from relay.brain.tools.call import Call
from relay.brain.tools.outreach import deliver, refuse_quiet
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.messages import Outgoing, Place
from relay.core.text import clipped, literal
from relay.graph import AddFollowUp, Append, CloseFollowUp, Entry, Operation
from relay.incident.chasing import URGENT_WAIT
from relay.incident.follow_ups import NUDGED


async def where_to_brief(call: Call, new: Entry) -> Place:
    place = await call.services.outbox.place(await call.services.directory.dm(new))
    if place.audience is Audience.OUTSIDERS:
        raise RelayError(f"[[{new.name}]] is not a member of the team, so cannot be commander.")
    refuse_quiet(call, place)
    return place


async def hand_over(call: Call, task: Entry, old: Entry, new: Entry, place: Place, status: str) -> list[Operation]:
    """Returns the changes to the task's page."""
    services = call.services
    moved = {
        item: replace(
            item, waiting_for=new.name, note=item.note.removeprefix(NUDGED), due=max(item.due, call.began + URGENT_WAIT)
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
    page = await services.graph.read(task.name)
    sections = {
        "Now": page.section("Now"),
        "Theories": "\n".join(line for line in page.section("Theories").splitlines() if line.startswith("- ")),
        "Decisions": page.section("Decisions"),
        "Owed": "\n".join(rows),
    }
    brief = [f"You are now commander of **{literal(task.title)}**, taking over from [[{old.name}]].\n{status}"]
    brief += [f"**{title}**\n{clipped(text, 1500)}" for title, text in sections.items() if text]
    message = Outgoing("\n\n".join(brief), services.directory.label)
    await deliver(call.part("brief", "Briefed as the new commander"), place, message, task.name, new.name)
    for approval in services.approvals.held_by(old.name, task.name):
        await services.approvals.pass_on(call.step.part(approval.id), approval, old.name, new.name, place.surface)
    call.effects.told.append(new.name)
    call.effects.done.append(f"Handed over from {literal(old.title)} to {literal(new.title)}, who has been briefed")
    operations: list[Operation] = [
        Append("Timeline", f"- {call.began:%Y-%m-%d %H:%M} [[{old.name}]] handed over to [[{new.name}]]")
    ]
    for item, successor in moved.items():
        operations += [CloseFollowUp(item.id, f"handed to {new.name}"), AddFollowUp(successor)]
    return operations
