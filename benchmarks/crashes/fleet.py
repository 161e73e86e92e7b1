"""Replicas in folders of their own, and what they depend on: a database, a git remote and a balancer."""

import asyncio
import os
import random
import shutil
import signal
import socket
import subprocess
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import aiohttp
import orjson
from aiohttp import web

from benchmarks.crashes.server import Forker, Server
from benchmarks.postgres import Postgres, Wire, postgres
from relay.core.git import git, git_environment
from relay.sandbox.standin import post_webhook
from relay.workspace import Workspace

RETRY_DELAYS = (0, 1, 2, 4, 4, 8, 8, 8, 16, 16, 16)
"""Slack and Linear retry three times, over minutes or hours. Here there is less time, so they try more often."""


class Remote:
    """A bare repository behind `git daemon`, which is started for each connection."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port = 0
        self._daemons: list[subprocess.Popen[bytes]] = []
        self._listener: socket.socket | None = None

    @property
    def url(self) -> str:
        return f"git://127.0.0.1:{self.port}/{self.folder.name}"

    @property
    def is_up(self) -> bool:
        return bool(self._listener)

    def start(self) -> None:
        if not self._listener:
            self._listener = socket.create_server(("127.0.0.1", self.port))
            self._listener.setblocking(False)
            self.port = self._listener.getsockname()[1]
            asyncio.get_running_loop().add_reader(self._listener, self._serve, self._listener)

    def stop(self) -> None:
        """Its port closes, and whatever it was sending or receiving is broken off."""
        if self._listener:
            asyncio.get_running_loop().remove_reader(self._listener)
            self._listener.close()
            self._listener = None
        while self._daemons:
            if (daemon := self._daemons.pop()).poll() is None:
                os.killpg(daemon.pid, signal.SIGTERM)
                daemon.wait()

    def _serve(self, listener: socket.socket) -> None:
        options = ["--inetd", "--log-destination=none", "--export-all", "--enable=receive-pack"]
        command = ["git", "daemon", *options, f"--base-path={self.folder.parent}", str(self.folder)]
        with suppress(BlockingIOError, ConnectionError), listener.accept()[0] as client:
            pipes = {"stdin": client.fileno(), "stdout": client.fileno()}
            daemon = subprocess.Popen(command, env=git_environment(), start_new_session=True, **pipes)
            self._daemons = [daemon, *(each for each in self._daemons if each.poll() is None)]


class Replica(Server):
    def __init__(self, first: Server, number: int, forker: Forker, database: Postgres, remote: Remote) -> None:
        workspace = Workspace(first.world.workspace.root.with_name(f"replica-{number}"))
        super().__init__(replace(first.world, workspace=workspace), forker, f"server-{number}")
        self.wire = Wire(database)
        self.linear_app, self.variables = first.linear_app, {"RELAY_DATABASE_URL": self.wire.url}
        self._remote = remote
        self.clone_afresh()

    def clone_afresh(self) -> None:
        """As on a new machine. The old folder is moved away first, since a dead server's git may still write there."""
        if (root := self.world.workspace.root).exists():
            shutil.rmtree(root.rename(self.folder / f"lost-{self.process.pid}"), ignore_errors=True)
        git(self._remote.folder, "clone", "--quiet", "--no-local", "--template=", ".", str(root))

    async def role(self) -> str:
        """Empty unless it answers that it is well."""
        timeout = aiohttp.ClientTimeout(total=2)
        with suppress(aiohttp.ClientError, TimeoutError):
            async with aiohttp.request("GET", f"{self.url}/healthz", timeout=timeout) as answer:
                health = await answer.json()
                return str(health["role"]) if health["database"] == "ok" else ""
        return ""

    def _receive_webhooks(self, listening: bool) -> None:
        """The balancer knows no better than to try it."""


class Balancer:
    """It gives each try of a webhook to any replica, whether that is well, dead, frozen or cut off."""

    def __init__(self, replicas: list[Replica], chance: random.Random) -> None:
        self.acknowledged: dict[str, datetime] = {}
        """When a new message or comment, by its id, was first answered with a 200."""
        self.tries = self.refusals = 0
        self._replicas, self._chance = replicas, chance

    async def forward(self, request: web.BaseRequest) -> web.Response:
        body, url = await request.read(), self._chance.choice(self._replicas).url
        headers = {name: value for name, value in request.headers.items() if name != "Host"}
        status = await post_webhook(url + request.path, body, headers, seconds=5)
        self.tries += 1
        self.refusals += status != 200
        if status == 200 and (name := _new_message(orjson.loads(body))):
            self.acknowledged.setdefault(name, datetime.now(UTC))
        return web.Response(status=status or 502)


def _new_message(payload: dict[str, Any]) -> str:
    if (payload["type"], payload.get("action")) == ("Comment", "create"):
        return str(payload["data"]["id"])
    return str(payload.get("event", {}).get("ts", ""))


@dataclass(frozen=True)
class Fleet:
    replicas: list[Replica]
    database: Postgres
    remote: Remote
    balancer: Balancer


@asynccontextmanager
async def fleet_of(first: Server, size: int, forker: Forker, chance: random.Random) -> AsyncIterator[Fleet]:
    """Each has a clone of the workspace of `first`, which itself is never started. The caller starts them."""
    world = first.world
    async with AsyncExitStack() as stack:
        database = stack.enter_context(postgres())
        (remote := Remote(world.workspace.root.with_name("remote.git"))).start()
        stack.callback(remote.stop)
        with world.workspace.config.open("a") as config:
            config.write(f'\n[graph]\nremote = "{remote.url}"\n')
        world.git("add", "--all")
        world.git("-c", "user.name=Nora", "-c", "user.email=nora@example.com", "commit", "-m", "Share it")
        world.git("clone", "--quiet", "--bare", "--template=", ".", str(remote.folder))
        replicas = [Replica(first, number, forker, database, remote) for number in range(size)]
        for replica in replicas:
            stack.push_async_callback(_end, replica)
        balancer = Balancer(replicas, chance)
        await (runner := web.ServerRunner(web.Server(balancer.forward), shutdown_timeout=0.1)).setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        world.deliver_to(f"http://127.0.0.1:{runner.addresses[0][1]}")
        yield Fleet(replicas, database, remote, balancer)


async def _end(replica: Replica) -> None:
    if hasattr(replica, "process"):
        await replica.kill()
    replica.wire.close()
