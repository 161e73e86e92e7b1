"""Someone was deactivated in Slack: their page says so, and the admins hear what they leave open."""

from relay.brain.work import Work
from relay.core.text import literal
from relay.engine.turn import Step
from relay.graph import Kind, Provenance, SetField

MOST_ROWS = 30


async def record_departure(work: Work, step: Step) -> bool:
    services, event = work.services, work.event
    person = services.graph.index.person_for(event.platform, event.actor)
    if not person or (person.status == "gone" and not step.act.repeat):
        return False
    by = Provenance(f"Mark {person.name} as gone: deactivated in Slack", work.turn.id, step.act)
    written = await services.graph.write(person.name, [SetField("status", "gone")], by)
    step.batch.log("commit", page=person.name, commit=written.commit, reason=by.reason)
    linked = (
        link for link in services.graph.index.backlinks(person.name) if link[0].kind is Kind.TASK and link[0].open
    )
    rows = [f"- On [[{task.name}]]" + (f": {literal(why)}" if why else "") for task, why in linked]
    rows += [f"- Owes on [[{owed.task}]]: {literal(owed.note)}" for owed in services.follow_ups.awaiting(person.name)]
    rows += [
        f"- Can decide approval `{one.id}`" for one in services.approvals.pending() if person.name in one.approvers
    ]
    rows += [f"- {literal(person.summary)}"] if "Owns:" in person.summary else []
    rows[MOST_ROWS:] = [f"- and {len(rows) - MOST_ROWS} more"] if len(rows) > MOST_ROWS else []
    open_work = "This needs a new owner:\n\n" + "\n".join(rows) if rows else "They leave no open work."
    await services.outbox.tell_admins(
        step, f"[[{person.name}]] was deactivated in Slack, and is marked gone. {open_work}"
    )
    return True
