"""Git's smart HTTP protocol, so that Relay fetches from and pushes to the stand-in as it does to GitHub."""

import asyncio
from base64 import b64encode
from collections.abc import Mapping

from aiohttp import web

from relay.core.git import git
from relay.fixer.repository import PLAIN_GIT
from relay.sandbox.github.entities import Repository

ROUTE = "/{owner}/{repo}.git/{service:info/refs|git-upload-pack|git-receive-pack}"


async def serve_git(repositories: Mapping[str, Repository], login: str, request: web.Request) -> web.Response:
    if request.headers.get("Authorization") != f"Basic {b64encode(login.encode()).decode()}":
        raise web.HTTPUnauthorized(headers={"WWW-Authenticate": 'Basic realm="GitHub"'})
    repository = repositories.get("{owner}/{repo}".format_map(request.match_info).lower())
    listing = request.method == "GET"
    service = request.query.get("service") if listing else request.match_info["service"]
    if not repository or service not in ("git-upload-pack", "git-receive-pack"):
        raise web.HTTPNotFound
    arguments = [service.removeprefix("git-"), "--stateless-rpc", *["--advertise-refs"] * listing, "."]
    body = await asyncio.to_thread(
        git, repository.storage.folder, *arguments, stdin=await request.read(), env=PLAIN_GIT, ok=(0, 128)
    )
    if listing:
        greeting = f"# service={service}\n"
        body = f"{len(greeting) + 4:04x}{greeting}0000".encode() + body
    return web.Response(body=body, content_type=f"application/x-{service}-{'advertisement' if listing else 'result'}")
