"""What the platform and its pull requests share: the API, Relay's account, and telling its own posts again."""

import hashlib
from collections.abc import Iterable
from typing import TypeVar

from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.messages import ActKey
from relay.platforms.github import payloads
from relay.platforms.github.addresses import Repositories
from relay.platforms.github.api import Api, Refused

Post = TypeVar("Post", payloads.Comment, payloads.Review)


def marked(body: str, act: ActKey) -> str:
    return f"{body}\n\n<!-- relay:{hashlib.sha256(act.key.encode()).hexdigest()[:24]} -->"


class Client:
    def __init__(self, token: str, repositories: Iterable[str], api_url: str | None) -> None:
        self._api = Api(token, api_url)
        self._repositories = Repositories(repositories)
        self._login = ""

    async def close(self) -> None:
        await self._api.close()

    async def audience(self, repository: str) -> Audience:
        return Audience.TEAM if (await self._repository(repository)).private else Audience.OUTSIDERS

    async def _repository(self, name: str) -> payloads.Repository:
        return await self._api.one(payloads.Repository, "GET", f"/repos/{self._repositories.require(name)}")

    async def _me(self) -> str:
        try:
            self._login = self._login or (await self._api.one(payloads.User, "GET", "/user")).login
        except Refused as refusal:
            if refusal.status == 403:
                raise RelayError("GITHUB_TOKEN belongs to no account: use a personal access token.") from None
            raise
        return self._login

    async def _earlier(self, model: type[Post], path: str, act: ActKey) -> Post | None:
        """What an earlier try posted. Anyone can copy a marker, so the author counts too."""
        if not act.repeat:
            return None
        me, marker = await self._me(), marked("", act).strip()
        posts = await self._api.every(model, path)
        return next((post for post in posts if post.user.login == me and post.body.rstrip().endswith(marker)), None)
