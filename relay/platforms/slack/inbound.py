"""From Slack's message events to Relay's events, with no API call."""

from dataclasses import replace

from relay.core.details import Edited
from relay.core.events import Event, Ignored, Intent
from relay.platforms.bodies import MalformedBody
from relay.platforms.slack.files import files_of
from relay.platforms.slack.surfaces import channel_key, dm_key, thread_key
from relay.platforms.slack.text import Text, quoted
from relay.platforms.slack.wire import SLACKBOT, SYSTEM, Message, MessageEvent, moment


def event_of(received: MessageEvent) -> Event | Ignored:
    channel, before, after = received.channel, received.previous_message, received.message
    direct = received.channel_type == "im" or channel.startswith("D")
    if received.subtype == "message_changed" and after is None:
        raise MalformedBody("A message_changed event needs a message.")
    # A deleted message that has replies turns into a tombstone.
    if received.subtype == "message_deleted" or (after and after.subtype == "tombstone"):
        return _deletion(channel, before, received.ts, direct)
    if after and received.subtype == "message_changed":
        return _edit(channel, before, after, received.ts, direct)
    if received.type == "app_mention" and received.edited:
        return Ignored("an edited mention, which also arrives as an edit")
    return message_event(channel, received, direct)


def message_key(channel: str, ts: str) -> str:
    return f"slack:message:{channel}:{ts}"


def message_event(channel: str, message: Message, direct: bool) -> Event | Ignored:
    if not message.spoken:
        return Ignored(f"a {message.subtype} notice")
    if not message.author:
        return Ignored("a message with no author")
    # In a channel, Slackbot also brings what people have set up: reminders, and alerts by e-mail.
    if message.user == SYSTEM or (direct and message.user == SLACKBOT):
        return Ignored("a notice from Slack itself")
    text = Text(message)
    thread = thread_key(channel, message.root)
    is_reply = message.root != message.ts
    return Event(
        key=message_key(channel, message.ts),
        surface=dm_key(message.author) if direct and not is_reply else thread,
        intent=Intent.DM if direct else Intent.MESSAGE,
        text=text.markdown,
        at=moment(message.ts),
        actor=message.author,
        room=channel_key(channel),
        thread=thread if is_reply else "",
        files=files_of(message),
        handle={
            "channel": channel,
            "ts": message.ts,
            "root": message.root,
            "direct": direct,
            "bot_id": message.bot_id,
            "references": sorted(set(text.references)),
            "calls": [] if direct else sorted(set(text.calls)),
        },
    )


def departure(user: str, seconds: int) -> Event:
    return Event(
        key=f"slack:departure:{user}:{seconds}",
        surface=dm_key(user),
        intent=Intent.DEPARTURE,
        text="Their Slack account was deactivated.",
        at=moment(str(seconds)),
        actor=user,
    )


def addressed(event: Event, bot_user: str) -> Event:
    """Marks a mention. It is a step of its own because Relay may not know its id yet when the event arrives."""
    return replace(event, intent=Intent.MENTION) if f"@{bot_user}" in event.handle.get("calls", ()) else event


def _edit(channel: str, before: Message | None, after: Message, ts: str, direct: bool) -> Event | Ignored:
    event = message_event(channel, after, direct)
    if isinstance(event, Ignored):
        return event
    old = Text(before) if before else None
    if old.written == Text(after).written if old else after.edited is None:
        return Ignored("a change that left the words alone, such as a link preview or a reply count")
    earlier = set(old.references if old else ())
    was = f"Before:\n{quoted(old.markdown)}\n\n" if old else ""
    return replace(
        event,
        key=f"slack:edit:{channel}:{after.ts}:{ts}",
        intent=Intent.EDIT,
        detail=Edited(written=event.at),
        text=f"Edited a message.\n\n{was}After:\n{quoted(event.text)}",
        at=moment(ts),
        handle=event.handle
        | {
            "references": sorted(earlier.union(event.handle["references"])),
            "calls": sorted(set(event.handle["calls"]) - earlier),
        },
    )


def _deletion(channel: str, deleted: Message | None, ts: str, direct: bool) -> Event | Ignored:
    if deleted is None:
        return Ignored("a deletion that does not say what was deleted")
    event = message_event(channel, deleted, direct)
    if isinstance(event, Ignored):
        return event
    # People delete what they should not have pasted, so the words are not repeated.
    return replace(
        event,
        key=f"slack:deletion:{channel}:{deleted.ts}",
        intent=Intent.DELETION,
        text=f"Deleted their message of {event.at:%Y-%m-%d %H:%M:%S} UTC.",
        files=(),
        at=moment(ts),
        handle=event.handle | {"references": [], "calls": []},
    )
