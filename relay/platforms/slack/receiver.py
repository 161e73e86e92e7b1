"""What Slack sends, by either transport: into the inbox first, and only then acknowledged."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import replace
from typing import Any, TypeAlias
from urllib.parse import parse_qsl

from aiohttp import web
from pydantic import ValidationError
from slack_sdk.signature import SignatureVerifier

from relay.core.background import Background
from relay.core.clock import Clock
from relay.core.errors import RelayError, Transient
from relay.core.events import Event, Ignored, Sender
from relay.core.messages import Outgoing
from relay.core.platforms import Inbox, Tell
from relay.incident.declaring.slash_words import Draft, needs_form
from relay.platforms.bodies import MalformedBody, parse_body
from relay.platforms.slack import approvals, commands, inbound, wire
from relay.platforms.slack.api import Api, Refused
from relay.platforms.slack.directory import Directory
from relay.platforms.slack.layout import home_view

MESSAGE_EVENTS = ("message", "app_mention")
USER_EVENTS = {"team_join": Directory.user_joined, "user_change": Directory.user_changed}
CHANNEL_EVENTS = ("member_joined_channel", "member_left_channel", "channel_shared")
HOME_EVENT = "app_home_opened"
_LESSONS: dict[str, Callable[[Directory, str], None]] = {
    **USER_EVENTS,
    "channel": Directory.channel_changed,
    "private": lambda directory, channel: directory.private.add(channel),
}
_WEB_FORM = re.compile(rb"\w+=")

Note: TypeAlias = tuple[str, ...]
Home: TypeAlias = Callable[[str], Awaitable[Outgoing]]
"""From a user's id to what their Home tab shows."""

logger = logging.getLogger(__name__)


class NotStored(Exception):
    """The inbox failed, so Slack must send the payload again."""


class Receiver:
    def __init__(
        self,
        inbox: Inbox,
        api: Api,
        directory: Directory,
        signing_secret: str | None,
        home: Home | None,
        clock: Clock,
        tell: Tell | None = None,
    ) -> None:
        self._inbox = inbox
        self._api = api
        self._directory = directory
        secret = (signing_secret or "").strip()
        self._verifier = SignatureVerifier(secret) if secret else None
        self._home = home
        self._clock = clock
        self._departures: dict[str, Event] = {}
        self._showing = Background()
        self._tell = tell
        self._notes: list[Note] = []

    async def close(self) -> None:
        await self._showing.close()

    async def webhook(self, request: web.Request) -> web.Response:
        raw = await request.read()
        if not self._signed(raw, request):
            return web.Response(
                status=401, text="The signature is missing, stale or wrong: check SLACK_SIGNING_SECRET."
            )
        try:
            payload = _payload(raw)
            if payload.get("type") == "url_verification":
                return web.json_response({"challenge": wire.Challenge.model_validate(payload).challenge})
            await self.receive(payload)
        except (MalformedBody, ValidationError) as error:
            return web.Response(status=400, text=complaint(error))
        except NotStored:
            return web.Response(status=503, text="Relay could not store the event: send it again.")
        return web.Response()

    async def receive(self, payload: wire.Json) -> None:
        notes = self._notes = []
        await self.store(self._translate(payload), notes)

    def heed(self, note: Sequence[str]) -> None:
        _LESSONS[note[0]](self._directory, note[1])

    def _learn(self, *note: str) -> None:
        self.heed(note)
        self._notes.append(note)

    async def store(self, outcome: Event | Ignored, notes: Sequence[Note] = ()) -> None:
        try:
            if self._tell:
                for note in notes:
                    await self._tell(note)
            if isinstance(outcome, Ignored):
                await self._inbox.ignore("slack", outcome.why)
            else:
                await self._inbox.accept(outcome)
        except Exception as error:
            logger.error("A Slack event could not be stored, so it was not acknowledged: %r", error)
            raise NotStored from error

    def _signed(self, raw: bytes, request: web.Request) -> bool:
        timestamp = request.headers.get("X-Slack-Request-Timestamp", "")
        # The verifier overflows on a timestamp of hundreds of digits.
        if self._verifier is None or len(timestamp) > 20:
            return False
        return self._verifier.is_valid(raw, timestamp, request.headers.get("X-Slack-Signature"))

    def _translate(self, payload: wire.Json) -> Event | Ignored:
        if "command" in payload:
            return self._command(wire.Command.model_validate(payload))
        match wire.Typed.model_validate(payload).type:
            case "event_callback":
                return self._callback(wire.Callback.model_validate(payload))
            case "block_actions":
                return self._click(wire.Click.model_validate(payload))
            case "view_submission":
                submission = wire.Submission.model_validate(payload)
                if submission.view.callback_id == commands.FORM:
                    return commands.submitted(submission, self._clock.now())
                return approvals.edited(submission)
            case "shortcut" | "message_action" if str(payload.get("callback_id")) in commands.SHORTCUTS:
                shortcut = wire.Shortcut.model_validate(payload)
                return self._offer_form(shortcut.trigger_id, *commands.chosen(shortcut, self._clock.now()))
            case other:
                return Ignored(f"a payload of type {other[:80]}, which Relay does not use")

    def _callback(self, callback: wire.Callback) -> Event | Ignored:
        kind = wire.Typed.model_validate(callback.event).type
        if kind in MESSAGE_EVENTS:
            return self._message(wire.MessageEvent.model_validate(callback.event), callback)
        if kind == HOME_EVENT:
            return self._home_opened(wire.HomeEvent.model_validate(callback.event))
        if kind in USER_EVENTS:
            account = wire.UserEvent.model_validate(callback.event).user
            self._learn(kind, account.id)
            if account.deleted:
                # Slack goes on reporting changes to a deactivated account. They all get the first one's key.
                departure = inbound.departure(account.id, account.updated or callback.event_time)
                return self._departures.setdefault(account.id, departure)
            self._departures.pop(account.id, None)
        elif kind in CHANNEL_EVENTS:
            self._learn("channel", wire.ChannelEvent.model_validate(callback.event).channel)
        else:
            return Ignored(f"an event of type {kind[:80]}, which Relay does not use")
        return Ignored(f"a {kind} event, which only refreshes the directory")

    def _message(self, received: wire.MessageEvent, callback: wire.Callback) -> Event | Ignored:
        if received.subtype.startswith(("channel_", "group_")):  # Renamed, made private, joined and so on.
            self._learn("channel", received.channel)
        if received.channel_type in ("group", "mpim") and received.channel not in self._directory.private:
            self._learn("private", received.channel)
        event = inbound.event_of(received)
        if isinstance(event, Ignored):
            return event
        if callback.is_ext_shared_channel:
            event = replace(event, handle=event.handle | {"shared": True})
        bot = next((grant.user_id for grant in callback.authorizations if grant.is_bot), self._directory.bot_user)
        return inbound.addressed(event, bot)

    def _click(self, click: wire.Click) -> Event | Ignored:
        press = approvals.press_of(click)
        if isinstance(press, Ignored):
            return press
        if press.button != "edit":
            return approvals.decision(press, click.user.id)
        # The trigger lapses in 3 seconds, so the form cannot wait in a queue; nor may the acknowledgement wait for it.
        self._show(self._api.call("views.open", trigger_id=click.trigger_id, view=approvals.edit_form(press, click)))
        return Ignored("a click on Edit, which only opens the form")

    def _command(self, command: wire.Command) -> Event | Ignored:
        event, source = commands.typed(command, self._clock.now())
        draft = needs_form(event.text)
        return self._offer_form(command.trigger_id, event, source, draft) if draft else event

    def _offer_form(self, trigger: str, command: Event, source: commands.Source, draft: Draft) -> Ignored:
        async def show() -> None:
            try:
                if await self._directory.sender(command.actor) is Sender.MEMBER:
                    await self._api.call("views.open", trigger_id=trigger, view=commands.form(draft, source))
            except (RelayError, Transient) as error:
                if not (isinstance(error, Refused) and error.code == "exchanged_trigger_id"):
                    await self._inbox.accept(command)  # Its answer says how to declare without the form.
                    raise

        self._show(show())
        return Ignored("a declaration that only opens the form")

    def _home_opened(self, opened: wire.HomeEvent) -> Ignored:
        if self._home and opened.tab == "home":
            self._show(self._publish_home(self._home, opened.user))
        return Ignored("a visit to App Home, which needs no turn")

    async def _publish_home(self, home: Home, user: str) -> None:
        if await self._directory.sender(user) is Sender.MEMBER:
            await self._api.call("views.publish", user_id=user, view=home_view(await home(user)))

    def _show(self, showing: Coroutine[Any, Any, object]) -> None:
        self._showing.start(showing).add_done_callback(_warn_unless_shown)


def _payload(raw: bytes) -> wire.Json:
    """An event is JSON, a command is a web form, and a click, shortcut or submission is JSON in a web form."""
    if not _WEB_FORM.match(raw):
        return parse_body(raw)
    try:
        fields = dict(parse_qsl(raw.decode(), keep_blank_values=True, errors="strict", max_num_fields=100))
    except ValueError:
        raise MalformedBody("The body is not a web form of up to 100 fields in UTF-8.") from None
    if "ssl_check" in fields:  # Slack tries a command's address now and then.
        return {"type": "ssl_check"}
    return parse_body(fields["payload"]) if "payload" in fields else fields


def _warn_unless_shown(task: asyncio.Task[object]) -> None:
    if not task.cancelled() and (error := task.exception()):
        bug = None if isinstance(error, RelayError | Transient) else error
        logger.warning("A Slack view did not open, so it needs another click: %s", error, exc_info=bug)


def complaint(error: MalformedBody | ValidationError) -> str:
    """Names the field without repeating its value."""
    if isinstance(error, MalformedBody):
        return str(error)
    first = error.errors()[0]
    return f"The field {'.'.join(map(str, first['loc']))} is malformed: {first['msg']}."
