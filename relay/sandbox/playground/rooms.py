"""The stand-ins' DMs, channels and issues in one shape, and writing in them as one of the company's people."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from relay.core.errors import RelayError
from relay.sandbox.linear.entities import Comment, Issue, User
from relay.sandbox.slack.workspace import SlackChannel, SlackMessage
from relay.sandbox.world import World

RELAY = "Relay"
_CODE_BOLD_OR_ADDRESS = re.compile(
    r"(?P<code>(`+).*?\2)|(?<![\w*])(?P<bold>\*\S[^*\n]*?\*)(?![\w*])| \(https?://\S+?\)", re.DOTALL
)


@dataclass(frozen=True)
class Message:
    id: str
    """Empty if it cannot be replied to."""
    who: str
    at: datetime
    text: str
    turn: str = ""
    replies: list["Message"] = field(default_factory=list)


@dataclass(frozen=True)
class Room:
    id: str
    group: str
    name: str
    people: list[str]
    """Who can write here."""
    messages: list[Message]

    @property
    def size(self) -> int:
        return sum(1 + len(message.replies) for message in self.messages)


class Rooms:
    def __init__(self, world: World, turns: Mapping[str, str]) -> None:
        """`turns` gives the turn behind each URL that Relay posted at."""
        self._world = world
        self._turns = {url.partition("?")[0].rpartition("/")[2]: turn for url, turn in turns.items()}
        self._handles = {person.slack: person.handle for person in world.company.people}

    def all(self) -> dict[str, Room]:
        slack = self._world.slack.workspace
        direct = [slack.dm(user) for user in self._handles]
        channels = [channel for channel in slack.channels.values() if channel.kind != "im"]
        rooms = [*map(self._in_slack, direct + channels), *map(self._in_linear, self._world.linear.issues.values())]
        return {room.id: room for room in rooms}

    async def write(self, room_id: str, handle: str, thread: str, text: str) -> None:
        world, room = self._world, self.all().get(room_id)
        if not room or handle not in room.people or thread not in ("", *(message.id for message in room.messages)):
            raise RelayError("That person cannot write there. Choose a conversation and a person from the lists.")
        if room_id in world.linear.issues:
            parent = next((comment for comment in world.linear.comments if comment.id == thread), None)
            await world.linear.comment(world.linear_users[handle], room_id, text, parent)
        else:
            await world.slack.say(world.company.person(handle).slack, text, room_id, thread or None)

    def _in_slack(self, channel: SlackChannel) -> Room:
        def shown(message: SlackMessage) -> Message:
            who, at = self._handles.get(message.user, RELAY), datetime.fromtimestamp(float(message.ts), UTC)
            turn = self._turns.get(f"p{message.ts.replace('.', '')}", "")
            return Message(message.ts, who, at, _as_markdown(message.readable), turn, list(map(shown, message.replies)))

        people = [self._handles[user] for user in channel.members if user in self._handles]
        messages = [shown(message) for message in channel.timeline if not message.thread_ts]
        if channel.kind == "im":
            return Room(channel.id, "DMs with Relay", self._world.company.person(people[0]).name, people, messages)
        return Room(channel.id, "Channels", f"#{channel.name}", people, messages)

    def _in_linear(self, issue: Issue) -> Room:
        handles: dict[User | None, str] = {user: handle for handle, user in self._world.linear_users.items()}
        posts = {post.comment: post.readable for post in self._world.linear.posts}

        def shown(comment: Comment) -> Message:
            replies = [shown(reply) for reply in issue.comments if reply.parent is comment]
            who, turn = handles.get(comment.author, RELAY), self._turns.get(comment.url.rpartition("/")[2], "")
            return Message(comment.id, who, comment.created_at, posts.get(comment, comment.body), turn, replies)

        text = f"**{issue.title}** ({issue.state.name})\n\n{issue.description or ''}"
        opening = Message("", handles.get(issue.creator, RELAY), issue.created_at, text)
        comments = [shown(comment) for comment in issue.comments if not comment.parent]
        return Room(issue.key, "Issues", f"{issue.key} {issue.title}", list(handles.values()), [opening, *comments])


def _as_markdown(slack: str) -> str:
    """Slack's bold has one star, and the sandbox's links lead nowhere."""
    return _CODE_BOLD_OR_ADDRESS.sub(
        lambda found: f"*{found['bold']}*" if found["bold"] else found["code"] or "", slack
    )
