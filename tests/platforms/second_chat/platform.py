"""A whole chat platform, in memory. Relay knows it only as a `Chat`."""

import itertools

from relay.core.errors import RelayError
from relay.core.events import Audience, Event, Intent, Sender
from relay.core.links import LINK
from relay.core.messages import Message, Place, Posted, Profile


class Parley:
    name = "parley"

    def __init__(self, inbox, clock, users):
        self.inbox, self.clock, self.users = inbox, clock, users
        self.posts = {}
        """By id: the room, the thread and the text."""
        self._by_key = {}
        self._ids = (f"m{number}" for number in itertools.count(1))

    async def say(self, user, text, room, thread=""):
        """A room is a channel's name, or `with-<user>`."""
        message, direct = next(self._ids), room.startswith("with-")
        in_thread = f"parley:thread:{room}:{thread or message}"
        await self.inbox.accept(
            Event(
                key=f"parley:{message}",
                surface=f"parley:dm:{user}" if direct and not thread else in_thread,
                intent=Intent.DM if direct else Intent.MENTION if "@relay" in text else Intent.MESSAGE,
                text=text.removeprefix("@relay "),
                at=self.clock.now(),
                actor=user,
                sender=Sender.MEMBER,
                audience=Audience.TEAM,
                room=f"parley:channel:{room}",
                thread=in_thread if thread else "",
            )
        )

    async def start(self): ...

    async def close(self): ...

    async def acknowledge(self, event): ...

    async def show_progress(self, event, act): ...

    async def dismiss(self, event, act): ...

    async def inspect(self, event):
        return event

    async def place(self, address):
        surface = f"parley:channel:{address[1:]}" if address.startswith("#") else address
        room, _ = _room_and_thread(surface)
        direct = room.startswith("with-")
        return Place(
            surface=surface, audience=Audience.TEAM, private=direct, direct=direct, room=f"parley:channel:{room}"
        )

    async def post(self, surface, message, act, answering=None):
        room, thread = _room_and_thread(surface)
        posted = self._by_key.setdefault(act.key, next(self._ids))
        self.posts[posted] = (room, thread, _rendered(message))
        rooted = f"parley:thread:{room}:{thread or posted}"
        return Posted(id=posted, surface=rooted, thread=rooted)

    async def edit(self, posted_id, message, act):
        self.posts[posted_id] = (*self.posts[posted_id][:2], _rendered(message))

    async def read(self, surface, limit):
        here = (text for *where, text in self.posts.values() if tuple(where) == _room_and_thread(surface))
        return [Message(actor="relay", name="Relay", text=text, at=self.clock.now(), own=True) for text in here][
            -limit:
        ]

    async def profile(self, user_id):
        name, email = self.users[user_id]
        return Profile(platform=self.name, id=user_id, name=name, email=email)

    async def find_users(self, query):
        return [await self.profile(user) for user, known in self.users.items() if query in known]

    async def missed(self, since, surfaces):
        return []

    async def download(self, file, most_bytes):
        raise RelayError("Parley has no files.")


def _room_and_thread(surface):
    _, kind, room, *thread = surface.split(":")
    return f"with-{room}" if kind == "dm" else room, "".join(thread)


def _rendered(message):
    def mention(link):
        known = message.mention(link["target"])
        return f"@{known.ids['parley']}" if known and "parley" in known.ids else known.label if known else link[0]

    asking = f"\nSay: approve {message.approval.id}" if message.approval else ""
    return LINK.sub(mention, message.markdown) + asking
