"""The post-mortem of a task that a tool has just resolved. It is drafted at once, so that the model can finish it."""

from relay.brain.calls.call import Call
from relay.core.errors import RelayError
from relay.graph import Entry
from relay.incident.postmortem import Postmortems, postmortem_name


async def draft_postmortem(call: Call, postmortems: Postmortems, task: Entry) -> str:
    """Returns what the model should do with it."""
    name = postmortem_name(task.name)
    try:
        if not (draft := await postmortems.draft(task)):
            return ""
    except RelayError as error:
        return str(error)
    if trouble := await call.part("postmortem", f"Draft the post-mortem of {task.name}").record(name, draft):
        return trouble.strip()
    call.effects.done.append(f"Drafted the post-mortem `{name}`")
    return (
        f"Its post-mortem is drafted as [[{name}]], with the timeline. If the incident has a channel, code shares it "
        "there after this turn. If this was more than a small matter, rewrite its Impact and Contributing factors now, "
        "naming causes and not people. Propose action items. Open each that is agreed with `commitment` on the task, "
        "as an action item with an owner and a due date: code files its issue and chases it. Tell whoever was told of "
        "the problem and does not yet know that it is over."
    )
