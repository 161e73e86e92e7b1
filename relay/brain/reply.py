"""The end of a turn: its reply, and what is recorded of it."""

import logging
import re
from contextlib import nullcontext, suppress
from datetime import timedelta

from relay.brain.loop import Ending
from relay.brain.work import Work
from relay.core.citations import CITATION, Citation
from relay.core.errors import RelayError
from relay.core.events import Intent
from relay.core.links import LINK
from relay.core.messages import Posted
from relay.core.text import literal
from relay.engine.spend import charge_to_task
from relay.engine.turn import Step
from relay.graph import Bind, Operation, Provenance
from relay.incident.notified import told

logger = logging.getLogger(__name__)

RELIED_ON_FOR = timedelta(days=30)
_MARKDOWN_LINK = re.compile(r"(?<!\[)\[([^\[\]]+)\]\(\S+?\)")


async def finish(work: Work, step: Step, ending: Ending) -> bool:
    services, event = work.services, work.event
    charge_to_task(step.batch, work.turn.id, work.task)
    replied = ending.outcome != "silent" and await _reply(work, step, ending)
    if ending.outcome == "unfinished" and not replied:
        await services.outbox.tell_admins(step, f"I could not finish event `{work.turn.id}`: {ending.text}.")
    if work.effects.commits and services.outbox.rehearses(event):
        recorded = "\n".join(f"- {commit}" for commit in work.effects.commits)
        await services.outbox.review(step.part("recorded"), event, f"**Recorded in the graph**\n\n{recorded}")
    for other in (other for other in work.turn.events if not other.internal):
        if work.task and other.url and not work.turn.task:  # So that an edit of it finds the task.
            step.batch.put("relied", other.url, work.task, keep=RELIED_ON_FOR)
        if not (replied and other.id == event.id):
            with suppress(RelayError):
                await services.platforms[other.platform].dismiss(other, step.part(other.id).act)
    return replied


async def _reply(work: Work, step: Step, ending: Ending) -> bool:
    outbox, directory, event, text = work.services.outbox, work.services.directory, work.event, ending.text
    if ending.outcome == "unfinished":
        text = f"I could not finish this: {text}. Tell me to carry on, or give me a narrower question."
    if work.unread:
        text += f"\n\n_I could not read {literal(', '.join(dict.fromkeys(work.unread)))}._"
    if work.effects.done:
        text += "\n\n**Already done**\n" + "\n".join(f"- {act}" for act in work.effects.done)
    # A reply is no way round the limit on how many people one turn may ping.
    pinged = {*work.effects.told, *directory.people(link["target"] for link in LINK.finditer(text))} - {work.asker}
    mention = directory.label if len(pinged) > work.services.config.approvals.many else directory.mention
    # The answer to an alert opens a thread, which has yet to be bound.
    opens_thread = event.platform == "alert" and event.platform in outbox.platforms
    with outbox.sending((await outbox.place(event.surface)).room) if opens_thread else nullcontext():
        posted = await outbox.reply(step, event, text, None if work.sealed else mention)
        if posted and ending.outcome == "replied":
            await _record(work, step, posted, ending.text, bind=opens_thread)
    return posted is not None


async def _record(work: Work, step: Step, posted: Posted, text: str, *, bind: bool) -> None:
    """A reply about one task is noted there, so that a correction can reach it."""
    services, event = work.services, work.event
    one_task = work.turn.task or work.effects.opened or len(set(work.effects.tasks)) == 1
    about_a_call = event.intent in (Intent.DECISION, Intent.DEFERRED)
    if not (one_task and work.may_note) or about_a_call or work.sealed or event.platform in ("terminal", "api"):
        return
    try:
        speaker, task = services.directory.speaker(event), services.graph.index.task(work.task)
        # What was said in private is not copied to the graph.
        private = (await services.outbox.place(event.surface)).private
        what = "answered, from the task as it stood" if private else _gist(text)
        surface = event.surface if event.surface.startswith("slack:dm:") else posted.surface
        operations: list[Operation] = [told(work.turn.began, speaker.name if speaker else "", surface, what)]
        operations += [Bind(posted.surface)] * (bind and not services.graph.index.task_for(posted.surface))
        by = Provenance(f"Note the reply to {work.asker}", work.turn.id, step.part("told").act, work.asker)
        written = await services.graph.write(task.name, operations, by)
        step.batch.log("commit", page=task.name, commit=written.commit, reason=by.reason)
    except RelayError as error:
        logger.warning("The reply to event %s could not be noted on its task: %s", work.turn.id, error)


def _gist(markdown: str) -> str:
    """Its first paragraph, with no links: they would make the task seem to concern whatever they name."""
    plain = _MARKDOWN_LINK.sub(r"\1", LINK.sub(r"\g<target>", markdown.partition("\n\n")[0]))
    return CITATION.sub(lambda cited: Citation.of(cited).place, plain)
