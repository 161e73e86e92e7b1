"""Files attached to comments. Their links redirect to signed addresses, which refuse a request that has a token."""

import html
import uuid
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Attachments:
    authorization: str
    fine_grained: bool = False
    """Such a token opens no private attachment."""
    _stored: dict[str, tuple[bytes, bool]] = field(default_factory=dict)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/user-attachments/{kind}/{id}{name:.*}", self._redirect),
            web.get("/storage/{id}", self._serve),
        ]

    def add(self, content: bytes, name: str, *, private: bool) -> str:
        """Its path. An image has no name."""
        self._stored[id := str(uuid.uuid4())] = (content, private)
        return f"/user-attachments/files/{id}/{name}" if name else f"/user-attachments/assets/{id}"

    def rendered(self, site: str, markdown: str) -> str:
        images = (id for id in self._stored if f"/assets/{id}" in markdown)
        return "".join(f'<img src="{html.escape(site + _signed(id))}" alt="">' for id in images)

    async def _redirect(self, request: web.Request) -> web.Response:
        stored = self._stored.get(id := request.match_info["id"])
        may_see_all = request.headers.get("Authorization") == self.authorization and not self.fine_grained
        if not stored or (stored[1] and not may_see_all):
            raise web.HTTPNotFound
        raise web.HTTPFound(_signed(id))

    async def _serve(self, request: web.Request) -> web.Response:
        if "Authorization" in request.headers or request.path_qs != _signed(id := request.match_info["id"]):
            raise web.HTTPBadRequest
        return web.Response(body=self._stored[id][0])


def _signed(id: str) -> str:
    return f"/storage/{id}?expires=300&signature={id[::-1]}"
