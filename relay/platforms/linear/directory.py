"""What Linear says about users, issues and threads, remembered briefly so that chatter costs few requests."""

import re
from collections.abc import Collection

from relay.core.errors import RelayError
from relay.core.events import Audience, Sender
from relay.core.messages import Outgoing, Profile
from relay.platforms.cache import Recent
from relay.platforms.linear import queries
from relay.platforms.linear.api import Api, Node
from relay.platforms.linear.identity import Identity
from relay.platforms.linear.render import people_in, render

_REMEMBER_SECONDS = 300
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_NAME_QUERIES = {"state": queries.STATE, "label": queries.LABEL, "user": queries.USER}


def issue_address(key: str) -> str:
    """An issue's key or UUID, in the letter case that Linear uses."""
    key = key.strip()
    return key.upper() if re.fullmatch(r"\w+-\d+", key) else key.lower()


def no_such_issue(key: str) -> RelayError:
    return RelayError(f"Linear has no issue {key} that Relay can see: check the key, or search for the issue.")


def profile_of(user: Node) -> Profile:
    sender = Sender.MACHINE if user["app"] else Sender.GUEST if user["guest"] else Sender.MEMBER
    return Profile(
        platform="linear",
        id=user["id"],
        name=user["name"],
        email=user["email"],
        role=user["title"] or "",
        sender=sender,
        timezone=user["timezone"] or "",
    )


class Directory:
    def __init__(self, api: Api, client_id: str | None, trusted_guests: Collection[str] = ()) -> None:
        self._api = api
        self._client_id = client_id
        self._trusted = {guest.strip().casefold() for guest in trusted_guests}
        self._me: Identity | None = None
        self._users = Recent[Node](_REMEMBER_SECONDS)
        self._names = Recent[Node](_REMEMBER_SECONDS)
        self._issues = Recent[Node](_REMEMBER_SECONDS)
        self._comments = Recent[Node](_REMEMBER_SECONDS)
        self._has_guests = Recent[bool](_REMEMBER_SECONDS)
        self.created = Recent[bool]()
        """The ids of what Relay created: their echoes are its own, whoever Linear names as the actor."""

    async def me(self) -> Identity:
        if not self._me:
            self._me = Identity(await self._api.call(queries.VIEWER), self._client_id)
        return self._me

    async def user(self, user_id: str) -> Node | None:
        return await self._users.fetch(user_id, lambda: self._api.find(queries.USER, user_id))

    async def find_users(self, query: str) -> list[Node]:
        query = query.strip().removeprefix("@")
        if _UUID.fullmatch(query):
            return [user] if (user := await self.user(query.lower())) else []
        by_name = [{field: {"containsIgnoreCase": query}} for field in ("name", "displayName")]
        found = await self._api.call(queries.USERS, filter={"or": [{"email": {"eqIgnoreCase": query}}, *by_name]})
        return list(found["nodes"])

    async def name(self, kind: str, entity_id: str) -> str:
        found = await self._names.fetch(entity_id, lambda: self._api.find(_NAME_QUERIES[kind], entity_id))
        return found["name"] if found else f"a deleted {kind}"

    async def issue(self, address: str, *, fresh: bool = False) -> Node | None:
        issue = await self._issues.fetch(address, lambda: self._api.find(queries.ISSUE_ACCESS, address), fresh=fresh)
        if issue and fresh:
            self._issues.put(issue["id"], issue)
        return issue

    def issue_changed(self, issue_id: str) -> None:
        self._issues.forget(issue_id)

    async def comment(self, comment_id: str, *, fresh: bool = False) -> Node | None:
        return await self._comments.fetch(comment_id, lambda: self._api.find(queries.THREAD, comment_id), fresh=fresh)

    async def audience(self, issue: Node) -> Audience:
        shared_with_guest = any(map(self._is_outsider, issue["sharedAccess"]["sharedWithUsers"]))
        return Audience.OUTSIDERS if shared_with_guest else await self.team_audience(issue["team"])

    async def team_audience(self, team: Node) -> Audience:
        if await self._has_guests.fetch(team["id"], lambda: self._finds_guest(team["id"])):
            return Audience.OUTSIDERS
        return Audience.TEAM if team["visibility"] == "public" else Audience.CONFIDENTIAL

    async def markdown(self, message: Outgoing) -> str:
        users = {user_id: await self.user(user_id) for user_id in people_in(message)}
        return render(message, {user_id: user["url"] for user_id, user in users.items() if user})

    async def _finds_guest(self, team_id: str) -> bool:
        members = [member async for member in self._api.pages(queries.MEMBERS, "members", id=team_id)]
        return any(map(self._is_outsider, members))

    def _is_outsider(self, user: Node) -> bool:
        """A guest reads every issue of their teams."""
        return bool(user["guest"]) and self._trusted.isdisjoint({user["id"].casefold(), user["email"].casefold()})
