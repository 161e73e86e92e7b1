"""The first message of a turn: the event, and a bounded amount of context for it."""

import re
from dataclasses import dataclass, field

import orjson

from relay.brain.desk.attachments import attachments
from relay.brain.desk.excerpts import excerpt, row, tagged, transcript
from relay.brain.tools import tools_for
from relay.brain.work import Outlook, Work
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Intent, Sender
from relay.core.text import clipped
from relay.engine.turn import Step
from relay.graph import Kind
from relay.incident.intake import Reception
from relay.incident.memory import past_incidents
from relay.model.history import Block, Prompt

PAGE_CHARS, ALERTS_CHARS = 6000, 2000
MOST_FILES = 8
MESSAGES, MESSAGE_CHARS = 12, 1200
LISTS = (("open_tasks", Kind.TASK, 15), ("people", Kind.PERSON, 20), ("runbooks", Kind.RUNBOOK, 6))


@dataclass(frozen=True)
class Shown:
    """Something put before the model."""

    text: str
    files: list[Block] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """The names of the attached files that it cannot see."""


@dataclass(frozen=True)
class Opening:
    prompt: Prompt
    desk: Shown
    outlook: Outlook


async def lay_desk(work: Work, step: Step, news: str = "") -> Opening:
    """`news` stands in for the text of an event that reports on a stored call."""
    services, events = work.services, work.turn.events
    presented = [await present(work, step, event, news) for event in events]
    parts, said = [shown.text for shown in presented], " ".join(event.text[:500] for event in events)
    heads = {} if work.sealed else await services.code.heads()
    history = await _history(work)
    listed: list[str] = []
    if not work.sealed:
        speaker = services.directory.speaker(work.event)
        if name := work.turn.task or (speaker.name if speaker else ""):
            parts.append(await _page(work, name))
        parts.append(_alerts(work) if work.turn.task else await _past(work, said))
    parts.append(history)
    # No waiting from here on: the count must be of the very tasks that were listed.
    for tag, kind, limit in () if work.sealed else LISTS:
        entries, total = services.graph.index.shortlist(kind, said, limit)
        more = [f"[{total - len(entries):,} more left out: use search_pages]"] if total > len(entries) else []
        parts.append(tagged(tag, "\n".join([*map(row, entries), *more]) or "none"))
        listed += [entry.name for entry in entries if kind is Kind.TASK]
    parts.append(tagged("notes", notes) if (notes := "\n".join(_notes(work, heads))) else "")
    desk = services.redactor.text("\n\n".join(filter(None, parts)))
    step.batch.log("desk", text=desk, code=heads)
    files = [block for shown in presented for block in shown.files][-MOST_FILES:]
    whole = Shown(desk, files, [name for shown in presented for name in shown.unread])
    return Opening(_prompt(work), whole, Outlook(heads, len(services.graph.index.names(Kind.TASK)), listed))


async def present(work: Work, step: Step, event: Event, news: str = "") -> Shown:
    notes = await Reception(work, step, event).receive()
    files, unread = await attachments(work.services, event, images=not work.restarted)
    speaker = work.services.directory.speaker(event)
    who = {"who": speaker and speaker.name, "name": speaker and speaker.title, "role": speaker and speaker.role}
    if not speaker and event.platform == "github":
        who["name"] = event.actor
    if work.sealed:
        who = {"who": None, "name": who["name"], "role": None}
    facts = who | {
        "platform": event.platform,
        "surface": event.surface,
        "intent": event.intent,
        "text": news or event.text,
        "time": f"{event.at:%a %Y-%m-%dT%H:%MZ}",
    }
    extras = {
        "sender": event.sender is not Sender.MEMBER and event.sender,
        "url": event.url,
        "notes": notes,
        "files": [file.name for file in event.files],
        "unreadable_files": unread,
    }
    shown = facts | {name: value for name, value in extras.items() if value}
    return Shown(tagged("event", orjson.dumps(work.services.redactor.value(shown)).decode()), files, unread)


def _prompt(work: Work) -> Prompt:
    settings = work.services.config.model
    choice = settings.intents.get(work.event.intent)
    return Prompt(
        model=(choice and choice.name) or settings.name,
        effort=(choice and choice.effort) or settings.effort,
        kernel=work.services.workspace.read_kernel(),
        tools=[tool.definition() for tool in tools_for(work).values()],
    )


async def _page(work: Work, name: str) -> str:
    try:
        page = excerpt(await work.services.graph.read(name), PAGE_CHARS)
    except RelayError as error:
        return str(error)
    return f"{'This event belongs to this task' if work.turn.task else 'No task is bound here. The speaker'}:\n{page}"


def _alerts(work: Work) -> str:
    """A storm sends few digests, so any other turn of its task is shown how it stands."""
    task = work.services.graph.index.get(work.turn.task)
    room = work.event.room if work.event.audience is Audience.CONFIDENTIAL else ""
    standing = filter(None, (work.services.storms.standing(surface, room) for surface in task.surfaces) if task else ())
    text = "" if work.event.intent is Intent.ALERT else clipped("\n".join(standing), ALERTS_CHARS)
    return text and tagged("alerts", text)


async def _past(work: Work, said: str) -> str:
    index = work.services.graph.index
    # A recurring alert names the surface of its last storm.
    named = filter(None, map(index.task_for, re.findall(r"`(\w+:\w+:[^`\s]+)`", work.event.text)))
    past = await past_incidents(
        work.services.graph, {task.name: task for task in (*named, *index.closed_like(said, 6))}.values()
    )
    return past and tagged("similar_past_incidents", f"{past}\nIf the same cause is back, reopen that task.")


async def _history(work: Work) -> str:
    event, services = work.event, work.services
    # An outsider in a synced Linear thread sees that thread, not the issue around it.
    if event.platform not in services.platforms or (work.sealed and event.platform == "linear"):
        return ""
    try:
        # In an incident channel, the conversation is the channel.
        surface = event.room if event.room and event.queue == event.room and not event.thread else event.surface
        messages = await services.outbox.read(surface, MESSAGES)
    except (RelayError, Transient) as error:
        return tagged("earlier_here", f"[could not be read: {error}]")
    # What is still in the queue will come as an event of its own.
    queued = {event.key for job in services.dispatcher.jobs(event.queue or event.surface) for event in job.all_events}
    earlier = [message for message in messages if message.event_key not in queued]
    more = (
        "\n[older messages may be left out: use read_surface]" if len(messages) >= MESSAGES and not work.sealed else ""
    )
    return (
        tagged("earlier_here", transcript(services, event.platform, earlier, MESSAGE_CHARS) + more) if earlier else ""
    )


def _notes(work: Work, heads: dict[str, str]) -> list[str]:
    event, services = work.event, work.services
    if work.sealed:
        return [
            "People outside the team can read this. You have only this conversation: no wiki, code or messaging. "
            "A teammate who needs those can ask you in a DM or an internal channel."
        ]
    notes = [f"It is now {work.turn.began:%a %Y-%m-%dT%H:%MZ}."]
    if heads:
        notes.append(f"Repositories: {', '.join(heads)}.")
    notes += [f"{name} could not be fetched, so it may be stale or missing." for name in services.code.problems]
    if event.audience is Audience.CONFIDENTIAL:
        notes.append("This conversation is confidential: whatever you write elsewhere waits for the asker's approval.")
    if event.platform not in services.platforms:
        notes.append("Nobody reads your reply to this event: use send_message, and call stay_silent along with it.")
    elif not event.addressed and not event.internal:
        notes.append("This was not addressed to you. Record what matters, and reply only if you have something to add.")
    if acts := work.effects.done + work.effects.commits:
        notes += ["Already done for this event, so do not repeat:", *(f"- {act}" for act in acts)]
    return notes
