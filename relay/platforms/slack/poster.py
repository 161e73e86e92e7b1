"""Writing to Slack, so that a second try never makes a second message."""

import hashlib
from dataclasses import replace

from relay.core.messages import ActKey, Outgoing, Posted
from relay.core.surfaces import Surface
from relay.platforms.slack.api import Api
from relay.platforms.slack.directory import Directory
from relay.platforms.slack.earlier import EarlierPosts
from relay.platforms.slack.history import History
from relay.platforms.slack.layout import Part, lay_out
from relay.platforms.slack.surfaces import address_of, permalink, thread_key
from relay.platforms.slack.wire import Json


class Poster:
    def __init__(self, api: Api, directory: Directory, history: History) -> None:
        self._api = api
        self._directory = directory
        self._earlier = EarlierPosts(directory, history)

    async def post(self, surface: Surface, message: Outgoing, act: ActKey, *, is_answer: bool) -> Posted:
        address, parts = address_of(surface), list(enumerate(lay_out(message)))
        me = await self._directory.identity()
        channel = await self._directory.channel_of(address)
        if address.thread_ts or (address.user and is_answer and not message.approval):
            sent = await self._send(channel, address.thread_ts, parts, act)
        else:
            # The rest goes under the first part, so that every reply arrives in one thread.
            sent = await self._send(channel, None, parts[:1], act)
            sent += await self._send(channel, sent[0], parts[1:], act)
        root = address.thread_ts or sent[0]
        return Posted(
            id=f"{channel}:{root}:{sent[-1] if message.approval else sent[0]}",
            surface=thread_key(channel, root),
            thread=thread_key(channel, root),
            url=permalink(me.url, channel, sent[0], root),
        )

    async def edit(self, posted_id: str, message: Outgoing, act: ActKey) -> None:
        channel, root, ts = posted_id.split(":")
        parts = list(enumerate(lay_out(message)))
        await self._api.call("chat.update", channel=channel, ts=ts, **_content(parts[0][1]))
        await self._send(channel, root, parts[1:], replace(act, key=f"{posted_id}:{message.markdown}", repeat=True))

    async def _send(self, channel: str, thread_ts: str | None, parts: list[tuple[int, Part]], act: ActKey) -> list[str]:
        # Hashed, since every app in the workspace can read metadata.
        keyed = {f"{hashlib.sha256(act.key.encode()).hexdigest()[:24]}-{number}": part for number, part in parts}
        earlier = await self._earlier.find(channel, thread_ts, keyed, act.since) if act.repeat and parts else {}
        return [earlier.get(key) or await self._send_part(channel, thread_ts, keyed[key], key, act) for key in keyed]

    async def _send_part(self, channel: str, thread_ts: str | None, part: Part, key: str, act: ActKey) -> str:
        async with act.writing(key):
            answer = await self._api.write(
                "chat.postMessage",
                channel=channel,
                thread_ts=thread_ts,
                metadata={"event_type": "relay_post", "event_payload": {"id": key}},
                unfurl_links=False,
                unfurl_media=False,
                **_content(part),
            )
        return str(answer["ts"])


def _content(part: Part) -> Json:
    return {"blocks": part.blocks, "text": part.fallback, "parse": "none", "link_names": False}
