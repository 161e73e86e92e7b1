"""Finishing an event after the 200: whether it is for Relay, who sent it, and who can read the answer."""

from dataclasses import replace
from datetime import datetime

from relay.core.events import Audience, Event, Ignored, Intent, Sender
from relay.core.platforms import Inbox
from relay.core.surfaces import Surface
from relay.platforms.cache import Recent
from relay.platforms.linear import queries
from relay.platforms.linear.api import Api, Node, id_of
from relay.platforms.linear.directory import Directory, profile_of
from relay.platforms.linear.identity import Identity
from relay.platforms.linear.incoming import PLACEHOLDER, creation_key, handle_of, issue_text, noted, surface_of
from relay.platforms.linear.sessions import Sessions


class Inspector:
    def __init__(self, api: Api, directory: Directory, sessions: Sessions, inbox: Inbox) -> None:
        self._api = api
        self._directory = directory
        self._sessions = sessions
        self._inbox = inbox
        self._seen = Recent[tuple[Surface, ...]]()  # The keys that each issue has had.

    async def inspect(self, event: Event) -> Event | Ignored:
        me, handle = await self._directory.me(), handle_of(event)
        made = handle["issue"] if handle.get("created") else handle.get("comment", "")
        if me.is_actor(event.actor, handle.get("bot")) or self._directory.created.get(made):
            return Ignored("Relay's own echo")
        if "session" in handle:
            read = await self._read_session(event)
        elif "comment" in handle:
            read = await self._read_comment(event, me)
        else:
            read = await self._read_issue(event, me)
        return read if isinstance(read, Ignored) else await self._marked(read, me)

    async def _read_session(self, event: Event) -> Event | Ignored:
        handle = handle_of(event)
        opens = handle.get("opens_session") and "comment" in handle
        comment = await self._directory.comment(handle["comment"], fresh=True) if opens else None
        if comment and comment["isArtificialAgentSessionRoot"]:  # The webhook did not say that it is no mention.
            if "shadow_of" not in handle:
                return PLACEHOLDER
            bare = {name: value for name, value in event.handle.items() if name not in ("comment", "shadow_of")}
            return replace(event, intent=Intent.ASSIGNMENT, handle=bare)
        # A mention that was edited in cannot use the comment's key, which its first version spent. The shadow runs.
        edited_in = comment and comment["editedAt"] and datetime.fromisoformat(comment["editedAt"]) <= event.at
        if "shadow_of" in handle and not edited_in:
            why = "the agent session's message is handled as its comment"
            return Ignored(why, acknowledge=noted(event, {"only_shadows": True}))
        if edited_in and "shadow_of" not in handle:
            return Ignored("a mention added by an edit is handled as its agent session")
        if not comment:
            return event
        if comment["externalUser"]:
            event = noted(replace(event, actor=id_of(comment["externalUser"])), {"author": Sender.GUEST})
        return replace(event, intent=Intent.MENTION, text=event.text or comment["body"])

    async def _read_comment(self, event: Event, me: Identity) -> Event | Ignored:
        if event.intent != Intent.MESSAGE:
            return event
        comment, mentioned = handle_of(event)["comment"], me.mentioned_in(event.text)
        found = await self._directory.comment(comment) if handle_of(event).get("author") == Sender.MACHINE else None
        if found and found["isArtificialAgentSessionRoot"]:
            return PLACEHOLDER
        event = self._sessions.attach_delivered(event)
        # Linear may have seen a mention that Relay does not, as after Relay is renamed.
        if me.app and (event.thread != comment or ("@" in event.text and not mentioned)):
            root = await self._directory.comment(event.thread, fresh=True)
            if root and (session := root["agentSession"]) and id_of(session["appUser"]) == me.id:
                prompts = await self._api.call(queries.SIGNALS, comment=comment)
                if any(prompt["signal"] == "stop" for prompt in prompts["nodes"]):
                    return Ignored("the stop signal is handled as its agent session's event")
                event = noted(event, {"session": session["id"], "session_thread": event.thread})
        if mentioned or "session" in event.handle:
            return noted(replace(event, intent=Intent.MENTION), {"may_open_session": me.app})
        return event

    async def _read_issue(self, event: Event, me: Identity) -> Event | Ignored:
        handle = handle_of(event)
        if me.id in handle.get("handed_to", ()):
            if handle.get("young"):  # Spend the creation's key on an event that does nothing.
                spent = {"issue": handle["issue"], "created": True}
                await self._inbox.accept(replace(event, key=creation_key(handle["issue"]), text="", handle=spent))
            event = replace(event, intent=Intent.ASSIGNMENT)
        elif not handle.get("created"):
            return event
        elif event.addressed or me.mentioned_in(event.text):
            event = replace(event, intent=Intent.MENTION)
        else:
            return Ignored("the new issue is not for Relay")
        if opening := await self._sessions.opened_by_issue(event):
            # Under the session's key, so it runs once whether the session's webhook comes before, after or never.
            await self._inbox.accept(opening)
            return Ignored("it opened an agent session, and is handled as that")
        return event

    async def _marked(self, event: Event, me: Identity) -> Event | Ignored:
        issue = await self._directory.issue(handle_of(event)["issue"], fresh=event.addressed)
        if issue and event.surface not in _surfaces(issue):
            issue = await self._directory.issue(issue["id"], fresh=True)
        if not issue:
            return Ignored("the issue is deleted, or hidden from Relay")
        event = await self._worded(event, issue, me)
        event, synced = await self._threaded(event)
        sender = await self._sender(event)
        audience = Audience.OUTSIDERS if synced or sender == Sender.GUEST else await self._directory.audience(issue)
        surface = surface_of(issue["identifier"])
        keys = dict.fromkeys([*(self._seen.get(issue["id"]) or ()), *_surfaces(issue), *event.former, event.surface])
        self._seen.put(issue["id"], tuple(keys))
        former = tuple(key for key in keys if key not in (surface, event.queue))
        url = event.url or issue["url"]
        return replace(event, surface=surface, former=former, sender=sender, audience=audience, url=url)

    async def _worded(self, event: Event, issue: Node, me: Identity) -> Event:
        text, intent = event.text, event.intent
        if intent == Intent.CHANGE:
            for entity_id, kind in handle_of(event).get("unnamed", {}).items():
                text = text.replace(entity_id, await self._directory.name(kind, entity_id))
            return replace(event, text=text)
        if intent == Intent.ASSIGNMENT:
            text = issue_text(issue["title"], issue["description"])
            handed = me.id in (id_of(issue["assignee"]), id_of(issue["delegate"]))
            if "session" in event.handle and not handed and me.mentioned_in(text):
                intent = Intent.MENTION
        return replace(event, intent=intent, text=me.without_mention(text))

    async def _threaded(self, event: Event) -> tuple[Event, bool]:
        """Find the comment to reply under, and whether outsiders read along."""
        handle = handle_of(event)
        synced = handle.get("synced", False)
        if not event.thread or event.thread == handle.get("session"):
            return event, synced
        top_level = event.thread == handle.get("comment")
        if top_level and event.intent == Intent.MESSAGE and "author" not in handle:
            return noted(event, {"parent": event.thread}), synced  # The payload has said all there is.
        source = handle.get("comment") if handle.get("opens_session") else None
        for comment_id in dict.fromkeys(filter(None, (source, event.thread))):
            # Under a deleted comment there is no parent, so the answer goes to the issue and its readers.
            if comment := await self._directory.comment(comment_id, fresh=event.intent == Intent.DELETION):
                root = comment["parent"] or comment
                synced = synced or _reaches_outside(comment) or _reaches_outside(root)
                event = noted(event, {"parent": root["id"]})
        return event, synced

    async def _sender(self, event: Event) -> Sender:
        if author := handle_of(event).get("author"):
            return Sender(author)
        user = await self._directory.user(event.actor)
        return profile_of(user).sender if user else Sender.GUEST


def _surfaces(issue: Node) -> list[str]:
    return [surface_of(key) for key in (*issue["previousIdentifiers"], issue["identifier"])]


def _reaches_outside(comment: Node) -> bool:
    return bool(comment["externalUser"] or comment["externalThread"] or comment["syncedWith"])
