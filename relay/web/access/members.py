"""Who counts as a member, and what is theirs to see.

Only a platform can let someone in. The model edits pages, so a page can name a reader or shut them out, and no more.
"""

import asyncio
import time
from contextlib import suppress
from typing import Generic, TypeVar

from relay.core.errors import RelayError, Transient
from relay.core.events import Sender
from relay.core.messages import Profile
from relay.core.platforms import Platform, Platforms
from relay.core.sign_in import EMAIL, Identity
from relay.core.surfaces import Surface, SurfaceKind, surface_on
from relay.core.viewpoint import inside
from relay.graph.index import Index
from relay.policy.privacy import Privacy
from relay.web.reader import Reader

T = TypeVar("T")

ADDRESS_SECONDS = 60
OUTAGE_SECONDS = 10
NOBODY_VOUCHES = "Relay asks Slack or Linear who is a member, and neither is connected."


class NotAMember(RelayError):
    pass


class _Briefly(Generic[T]):
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._kept: dict[Identity, tuple[float, T]] = {}

    def get(self, key: Identity) -> T | None:
        expiry, value = self._kept.get(key, (0, None))
        return value if time.monotonic() < expiry else None

    def put(self, key: Identity, value: T) -> None:
        now = time.monotonic()
        self._kept = {old: kept for old, kept in self._kept.items() if now < kept[0]}
        self._kept[key] = (now + self._seconds, value)


def vouching(platforms: Platforms) -> list[Platform]:
    """The tracker only where there is no chat: someone who was removed from the chat may linger there."""
    return [*platforms.chats.values()] or ([platforms.all[platforms.tracker]] if platforms.tracker else [])


class Members:
    """Asked at every request. The platforms remember users and channels, and forget them when told of a change."""

    def __init__(self, platforms: Platforms, index: Index, privacy: Privacy) -> None:
        self._platforms = platforms
        self._index = index
        self._privacy = privacy
        self._found = _Briefly[list[Identity]](ADDRESS_SECONDS)
        # An open page asks every few seconds, which must not add to a platform's trouble.
        self._outages = _Briefly[str](OUTAGE_SECONDS)

    async def reader(self, identity: Identity) -> Reader:
        if not (outage := self._outages.get(identity)):
            try:
                return await self._reader(identity)
            except NotAMember:
                raise
            except (RelayError, Transient) as error:
                self._outages.put(identity, outage := f"Relay cannot check what you may see. {error}")
        raise Transient(outage)

    async def _reader(self, identity: Identity) -> Reader:
        profiles = [await self._profile(account) for account in await self._accounts(identity)]
        by_id = [self._index.person_for(one.platform, one.id) for one in profiles]
        by_address = [self._index.person_for(EMAIL, one.email) for one in profiles if one.email]
        pages = [page for page in (*by_id, *by_address) if page]
        if any(page.status == "gone" for page in pages):
            raise NotAMember("Your page says that you have left the team. Ask an admin to correct it.")
        # A page that shares their address but names another account is someone else's.
        own = next((page for page in pages if all(page.ids.get(p.platform, p.id) == p.id for p in profiles)), None)
        chats = (one for one in profiles if one.platform in self._platforms.chats)
        dms = [surface_on(one.platform, SurfaceKind.DM, one.id) for one in chats]
        rooms = [await self._room(dm) for dm in dms]
        names = list(self._privacy.incidents.all)
        within = await asyncio.gather(*(self._is_in(name, dms) for name in names))
        return Reader(
            person=own.name if own else "",
            name=own.title if own else profiles[0].name,
            dms=frozenset(filter(None, (*dms, *rooms))),
            incidents=frozenset(name for name, is_in in zip(names, within, strict=True) if is_in),
        )

    async def _accounts(self, identity: Identity) -> list[Identity]:
        if identity.kind != EMAIL:
            return [identity]
        if not (platforms := vouching(self._platforms)):
            raise NotAMember(NOBODY_VOUCHES)
        if (accounts := self._found.get(identity)) is None:
            found = [user for platform in platforms for user in await platform.find_users(identity.id)]
            exact = (user for user in found if user.email.isascii() and user.email.lower() == identity.id)
            self._found.put(identity, accounts := [Identity(user.platform, user.id) for user in exact])
        if not accounts:
            where = " or ".join(platform.name.capitalize() for platform in platforms)
            raise NotAMember(f"Nobody in the team's {where} has the address {identity.id}.")
        return accounts

    async def _profile(self, account: Identity) -> Profile:
        platform, where = self._platforms.all.get(account.kind), account.kind.capitalize()
        if not (profile := await platform.profile(account.id) if platform else None) or profile.deactivated:
            raise NotAMember(f"You have no active account in the team's {where}.")
        if profile.sender is not Sender.MEMBER:
            raise NotAMember(f"The board is for the team's members, and in its {where} you are a guest.")
        return profile

    async def _room(self, dm: Surface) -> Surface:
        with suppress(RelayError):
            return (await self._privacy.surfaces.place(dm)).room
        return ""

    async def _is_in(self, incident: str, dms: list[Surface]) -> bool:
        """By the rule for what Relay may write to them."""
        with inside(incident):
            return any([await self._privacy.contains(dm) for dm in dms])
