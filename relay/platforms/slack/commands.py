"""`/relay`, its shortcuts and its form, as events; and the answer that only their sender sees."""

import hashlib
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from xml.sax.saxutils import unescape

import aiohttp
import orjson
from yarl import URL

from relay.core.details import Declaration, Detail, SlashCommand
from relay.core.events import Event, Ignored, Intent
from relay.core.messages import Outgoing
from relay.core.severity import Severity
from relay.incident.declaring.slash_words import TITLE_CHARS, Draft
from relay.platforms.slack.api import Api
from relay.platforms.slack.layout import lay_out, plain
from relay.platforms.slack.mrkdwn import cut
from relay.platforms.slack.surfaces import channel_key, dm_key, thread_key
from relay.platforms.slack.text import Text
from relay.platforms.slack.wire import ID, Command, Id, Input, Json, Shape, Shortcut, Submission, Ts

FORM = "declare"
SHORTCUTS = {"declare": "global", "declare_from_message": "message"}
PRIVATE = "private_answer"
"""In the handle of an event that is answered to its sender alone: the address for that, if Slack gave one."""
ANSWER_SECONDS = 5
_SUMMARY_CHARS = 3_000
_TOKEN = re.compile(r"<((?:[@#!]|[a-z]+:)[^<>|]+)(?:\|([^<>]*))?>")
_MEANINGS = {
    Severity.SEV1: "critical",
    Severity.SEV2: "major",
    Severity.SEV3: "minor",
    Severity.SEV4: "low impact",
}


class Source(Shape):
    """Where a command or shortcut came from. The form carries it along, so nothing is kept between the two."""

    channel: Id | None = None
    root: Ts | None = None
    response_url: str = ""

    @property
    def surface(self) -> str:
        if not self.channel:
            return ""
        return thread_key(self.channel, self.root) if self.root else channel_key(self.channel)


def typed(command: Command, now: datetime) -> tuple[Event, Source]:
    source = Source(channel=command.channel_id, response_url=command.response_url)
    people = tuple(re.findall(rf"<@({ID})[|>]", command.text))
    detail = SlashCommand(origin=source.surface, people=people)
    text = unescape(_TOKEN.sub(_as_typed, command.text))
    return replace(_event(command.trigger_id, command.user_id, source, text, detail, now), room=source.surface), source


def chosen(shortcut: Shortcut, now: datetime) -> tuple[Event, Source, Draft]:
    """A shortcut is `/relay declare`, with its message as the summary."""
    message, channel = shortcut.message, shortcut.channel
    source = Source(
        channel=channel.id if channel else None,
        root=message.root if message else None,
        response_url=shortcut.response_url,
    )
    event = _event(shortcut.trigger_id, shortcut.user.id, source, "declare", SlashCommand(origin=source.surface), now)
    return event, source, Draft(summary=Text(message).markdown if message else "")


def form(draft: Draft, source: Source) -> Json:
    levels = {level: _option(level, f"{level.upper()}: {meaning}") for level, meaning in _MEANINGS.items()}
    private = _option("private", "A private channel, no announcement and no issue")
    text, summary = {"type": "plain_text_input"}, next(cut(draft.summary, _SUMMARY_CHARS), "")
    return {
        "type": "modal",
        "callback_id": FORM,
        "private_metadata": source.model_dump_json(),
        "title": plain("Declare an incident"),
        "submit": plain("Declare"),
        "close": plain("Cancel"),
        "blocks": [
            _input("title", "What is wrong?", text, max_length=TITLE_CHARS, initial_value=draft.title),
            _input(
                "severity",
                "Severity",
                {"type": "static_select", "options": list(levels.values())},
                initial_option=draft.severity and levels[draft.severity],
            ),
            _input("services", "Services, with commas between them", text) | {"optional": True},
            _input("summary", "What is known so far", text, multiline=True, initial_value=summary)
            | {"optional": True, "hint": plain("Unless the incident is private, the whole team can read this.")},
            _input(
                "private",
                "Keep it private",
                {"type": "checkboxes", "options": [private]},
                initial_options=[private] * draft.private,
            )
            | {"optional": True},
        ],
    }


def submitted(submission: Submission, now: datetime) -> Event | Ignored:
    view = submission.view
    source = Source.model_validate_json(view.private_metadata or "{}")
    title, severity, services, summary, private = (
        view.state.values.get(name, {}).get(name, Input())
        for name in ("title", "severity", "services", "summary", "private")
    )
    if severity.selected_option.value not in _MEANINGS:
        return Ignored("a form with no severity")
    declaration = Declaration(
        title=title.value,
        severity=Severity(severity.selected_option.value),
        private=bool(private.selected_options),
        services=tuple(filter(None, map(str.strip, services.value.split(",")))),
        summary=summary.value.strip(),
        origin=source.surface,
    )
    # One form declares one incident, even if it seemed to fail and is sent again with other words.
    return _event(view.id, submission.user.id, source, "declare", declaration, now)


async def answer_privately(api: Api, address: str, message: Outgoing) -> bool:
    """False if that did not work: the address is good for five answers in half an hour, and only at Slack."""
    parts = lay_out(message)
    body = {"response_type": "ephemeral", "text": parts[0].fallback, "blocks": [b for p in parts for b in p.blocks]}
    with suppress(ValueError, aiohttp.ClientError, TimeoutError):
        if _is_slack(url := URL(address), URL(api.url)):
            async with api.send_json(url, orjson.dumps(body), ANSWER_SECONDS) as response:
                return response.status == 200
    return False


def _is_slack(url: URL, api: URL) -> bool:
    site = (api.host or "").removeprefix("www.")
    return (url.scheme, url.port) == (api.scheme, api.port) and f".{url.host}".endswith(f".{site}")


def _event(key: str, user: str, source: Source, text: str, detail: Detail, now: datetime) -> Event:
    return Event(
        key=f"slack:command:{hashlib.sha256(key.encode()).hexdigest()[:24]}",
        surface=dm_key(user),
        queue=f"slack:command:{user}",
        intent=Intent.COMMAND,
        text=text,
        at=now,
        actor=user,
        detail=detail,
        handle={PRIVATE: source.response_url},
    )


def _as_typed(token: re.Match[str]) -> str:
    target, label = token[1], token[2]
    if target[0] in "@#":
        return target[0] + (label or target[1:])
    return label or (f"@{target[1:]}" if target[0] == "!" else target)


def _option(value: str, label: str) -> Json:
    return {"value": value, "text": plain(label)}


def _input(name: str, label: str, element: Json, **settings: object) -> Json:
    """Slack refuses an empty setting."""
    element = element | {"action_id": name} | {key: value for key, value in settings.items() if value}
    return {"type": "input", "block_id": name, "label": plain(label), "element": element}
