"""Who is who in the workspace, and who can read each channel."""

import asyncio
import logging
import math
import re
from collections.abc import Collection, Iterable

from relay.core.errors import RelayError
from relay.core.events import Audience, Sender
from relay.core.messages import Place, Profile
from relay.platforms.cache import Cache, Recent
from relay.platforms.slack.api import Api, Refused
from relay.platforms.slack.listing import Listing
from relay.platforms.slack.surfaces import Address, address_of, channel_key, channel_link
from relay.platforms.slack.wire import SLACKBOT, SYSTEM, Channel, Identity, Topic, User

# Past this many users, reading the whole roster costs less than asking for each.
FEW_USERS = 25
_USER_ID = re.compile(r"[UW][A-Z0-9_]+")
_CHANNEL_ID = re.compile(r"[CGD][A-Z0-9_]+")
# Slack itself never says this of a method that Relay calls. An emulator does, and then the events are all there is.
_NOT_OFFERED = "unknown_method"

logger = logging.getLogger(__name__)


class Directory:
    def __init__(self, api: Api, team_channels: Collection[str]) -> None:
        self._api = api
        self._team_channels = {name.strip().removeprefix("#").casefold() for name in team_channels}
        self._identity = Cache(self._load_identity, seconds=math.inf)
        self._users = Cache(self._load_user, seconds=300)
        self._roster = Cache(self._load_roster, seconds=600)
        self._channels = Cache(self._load_channel, seconds=60)
        self._members = Cache(self._load_members, seconds=60, size=500)
        self._channel_ids = Cache(self._load_channel_ids, seconds=60)
        self._all_users = Listing(api, "users.list", "members", limit=1_000)
        kinds = "public_channel,private_channel"
        self._all_channels = Listing(
            api, "conversations.list", "channels", types=kinds, exclude_archived=True, limit=999
        )
        self._all_members = Recent[Listing](size=500)
        self._changed_since_roster: set[str] = set()
        self.bot_user = ""
        """Empty until Slack has said who Relay is."""
        self.private: set[str] = set()
        """The channels that an event called private."""
        self._dm_of_user: dict[str, str] = {}
        self._user_of_dm: dict[str, str] = {}

    async def identity(self) -> Identity:
        return await self._identity.get()

    def user_joined(self, user_id: str) -> None:
        self._users.forget(user_id)
        self._roster.forget()

    def user_changed(self, user_id: str) -> None:
        self._users.forget(user_id)
        self._changed_since_roster.add(user_id)

    def channel_changed(self, channel: str) -> None:
        self._channels.forget(channel)
        self._members.forget(channel)
        self._all_members.forget(channel)
        self._channel_ids.forget()

    def remember_dm(self, user_id: str, channel: str) -> None:
        self._dm_of_user[user_id] = channel
        self._user_of_dm[channel] = user_id

    async def channel_of(self, address: Address) -> str:
        if address.user and address.user not in self._dm_of_user:
            opened = await self._api.call("conversations.open", users=address.user)
            self.remember_dm(address.user, opened["channel"]["id"])
        return address.channel or self._dm_of_user[address.user]

    async def profile(self, user_id: str) -> Profile | None:
        user = await self._users.get(user_id)
        return _profile(user, await self.identity()) if user else None

    async def sender(self, user_id: str) -> Sender:
        if user_id in (SLACKBOT, SYSTEM):
            return Sender.MACHINE
        return _sender(await self._users.get(user_id), await self.identity())

    async def find_users(self, query: str) -> list[Profile]:
        query = query.strip().removeprefix("@")
        if _USER_ID.fullmatch(query) and (profile := await self.profile(query)):
            return [profile]
        if "@" in query:
            users = await self._by_email(query)
        else:
            words = query.casefold().split()
            everyone = (await self._roster.get()).values()
            users = [user for user in everyone if words and all(w in " ".join(user.names).casefold() for w in words)]
        me = await self.identity()
        return [_profile(user, me) for user in users if not user.deleted]

    async def members(self) -> list[Profile]:
        me = await self.identity()
        everyone = [_profile(user, me) for user in (await self._roster.get()).values() if not user.deleted]
        return [user for user in everyone if user.sender is Sender.MEMBER]

    async def hears(self, address: str) -> bool:
        """Whether the channel is open, with Relay in it."""
        found = await self._channels.get(await self.channel_of(address_of(await self._surface(address.strip()))))
        if not isinstance(found, Channel):
            raise Refused("conversations.info", found)
        return (found.is_member or found.private) and not found.is_archived

    async def topic(self, channel: str) -> Topic:
        """As it is now."""
        found = await self._load_channel(channel)
        return found.topic if isinstance(found, Channel) else Topic()

    async def names(self, references: Iterable[str]) -> dict[str, str]:
        """Turns `@U1` into `@Marcus Webb` and `#C1` into `#incidents`. What Slack will not name is left out."""
        wanted = list(dict.fromkeys(references))
        users = await self._many([reference[1:] for reference in wanted if reference[0] == "@"])
        names = {f"@{user.id}": f"@{user.names[0]}" for user in users if user}
        for reference in [reference for reference in wanted if reference[0] == "#"][:FEW_USERS]:
            channel = await self._channels.get(reference[1:])
            if isinstance(channel, Channel) and channel.name:
                names[reference] = f"#{channel.name}"
        return names

    async def place(self, address: str) -> Place:
        surface = await self._surface(address.strip())
        channel_id = await self.channel_of(address_of(surface))
        if channel_id in self._user_of_dm:
            channel = Channel(id=channel_id, is_im=True, user=self._user_of_dm[channel_id])
        elif isinstance(found := await self._channels.get(channel_id), Channel):
            channel = found
        else:
            raise Refused("conversations.info", found)
        return Place(
            surface=surface,
            audience=await self._audience(channel),
            private=channel.private,
            direct=channel.is_im,
            group=channel.is_mpim,
            members=tuple(await self._members_of(channel) or ()) if channel.private else (),
            room=channel_key(channel_id),
            name=channel.name and f"#{channel.name}",
            url=channel_link((await self.identity()).url, channel_id),
        )

    async def _surface(self, address: str) -> str:
        if ":" in address:
            return address
        name = address.removeprefix("#")
        if _CHANNEL_ID.fullmatch(address):
            return channel_key(address)
        if channel := (await self._channel_ids.get()).get(name.casefold()):
            return channel_key(channel)
        raise RelayError(f"Relay sees no Slack channel #{name}: check the name, and invite Relay if it is private.")

    async def _members_of(self, channel: Channel) -> list[str] | None:
        return [channel.user] if channel.is_im else await self._members.get(channel.id)

    async def _audience(self, channel: Channel) -> Audience:
        members = await self._members_of(channel)
        if channel.external or members is None:
            return Audience.OUTSIDERS
        me = await self.identity()
        others = await self._many([member for member in members if member != me.user_id])
        if any(_sender(user, me) is Sender.GUEST for user in others if not (user and user.deleted)):
            return Audience.OUTSIDERS
        listed = not self._team_channels.isdisjoint({channel.id.casefold(), channel.name.casefold()})
        return Audience.CONFIDENTIAL if channel.private and not (channel.is_im or listed) else Audience.TEAM

    async def _many(self, user_ids: list[str]) -> list[User | None]:
        roster = await self._roster.get() if len(user_ids) > FEW_USERS else {}
        listed = (roster.keys() & user_ids) - self._changed_since_roster
        others = await asyncio.gather(*(self._users.get(user) for user in user_ids if user not in listed))
        return [*(roster[user] for user in listed), *others]

    async def _by_email(self, email: str) -> list[User]:
        try:
            return [User.model_validate((await self._api.call("users.lookupByEmail", email=email.lower()))["user"])]
        except Refused as refusal:
            if refusal.code != "users_not_found":
                raise
            return []

    async def _load_identity(self, _: str) -> Identity:
        if not (answer := await self._api.call("auth.test")).get("user_id"):
            raise RelayError("auth.test did not say who Relay is: check SLACK_API_URL and SLACK_BOT_TOKEN.")
        me = Identity.model_validate(answer)
        self.bot_user = me.user_id
        return me

    async def _load_user(self, user_id: str) -> User | None:
        try:
            found = (await self._api.call("users.info", user=user_id)).get("user")
        except Refused as refusal:
            _warn_unless_absent(refusal)
            return None
        return User.model_validate({"id": user_id} | found) if found else None

    async def _load_roster(self, _: str) -> dict[str, User]:
        if not self._all_users.interrupted:
            self._changed_since_roster.clear()
        return {user["id"]: User.model_validate(user) for user in await self._all_users.all()}

    async def _load_channel(self, channel: str) -> Channel | str:
        """The channel, or the code that Slack refused with."""
        try:
            answer = await self._api.call("conversations.info", channel=channel)
        except Refused as refusal:
            if refusal.code != _NOT_OFFERED:
                _warn_unless_absent(refusal)
                return refusal.code
            answer = {}
        known = {"id": channel, "is_private": channel in self.private or not channel.startswith("C")}
        return Channel.model_validate({"id": channel} | (answer.get("channel") or known))

    async def _load_members(self, channel: str) -> list[str] | None:
        listing = self._all_members.get(channel)
        listing = listing or Listing(self._api, "conversations.members", "members", channel=channel)
        self._all_members.put(channel, listing)
        try:
            return await listing.all()
        except Refused as refusal:
            if refusal.code == _NOT_OFFERED:
                return []
            _warn_unless_absent(refusal)
            return None

    async def _load_channel_ids(self, _: str) -> dict[str, str]:
        return {channel["name"].casefold(): channel["id"] for channel in await self._all_channels.all()}


def _warn_unless_absent(refusal: Refused) -> None:
    if not refusal.code.endswith("_not_found"):
        logger.warning("%s Until then, Relay treats those it cannot look up as outsiders.", refusal)


def _sender(user: User | None, me: Identity) -> Sender:
    if user is None or user.is_restricted or user.is_ultra_restricted:
        return Sender.GUEST
    if user.id in (SLACKBOT, SYSTEM):
        return Sender.MACHINE
    same_grid = me.enterprise_id != "" and me.enterprise_id in (user.enterprise_user.enterprise_id, user.team_id)
    other_team = "" not in (user.team_id, me.team_id) and user.team_id != me.team_id
    if not same_grid and (user.is_stranger or other_team):
        return Sender.GUEST
    return Sender.MACHINE if user.is_bot else Sender.MEMBER


def _profile(user: User, me: Identity) -> Profile:
    return Profile(
        platform="slack",
        id=user.id,
        name=user.names[0],
        email=user.profile.email,
        role=user.profile.title,
        sender=_sender(user, me),
        timezone=user.tz,
        deactivated=user.deleted,
    )
