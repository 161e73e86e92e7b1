"""Replicas of one world's workspace, each in a folder of its own."""

import asyncio
import os
import signal
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import aiohttp
from typer.testing import CliRunner

from relay.app.replica import Replica
from relay.cli import app
from relay.core.errors import RelayError, Transient
from relay.core.git import git
from relay.engine.log import read_log
from relay.workspace import Workspace
from relay.workspace.environment import Environment
from tests.scripts import until
from tests.web.support import TOKEN

PATIENCE = 60
BEARER = {"Authorization": f"Bearer {TOKEN}"}


class Fleet:
    def __init__(self, world, address, stack):
        self.world, self.address, self.stack = world, address, stack
        self.remote = world.workspace.root.with_name("remote.git")
        config = world.workspace.config
        config.write_text(f'workspace = "{address.schema}"\n{config.read_text()}\n[graph]\nremote = "{self.remote}"\n')
        world.git("add", "--all")
        world.git("-c", "user.name=Nora", "-c", "user.email=nora@example.com", "commit", "-qm", "Share it")
        world.git("clone", "-q", "--bare", "--template=", ".", str(self.remote))
        self._stacks = {}

    def folder(self, name):
        if not (root := self.remote.with_name(name)).exists():
            git(self.remote, "clone", "-q", "--template=", ".", str(root))
        return Workspace(root)

    def environment(self, url=None, **modes):
        tokens = {"RELAY_API_TOKEN": TOKEN, "RELAY_ALERT_TOKEN": TOKEN}
        return self.world.environment(**modes) | tokens | {"RELAY_DATABASE_URL": url or self.address.url}

    def log(self, name, *kinds):
        return [line for line in read_log(self.folder(name).log) if not kinds or line["kind"] in kinds]

    async def start(self, name, url=None, **modes):
        """In this process."""
        replica = Replica(self.folder(name), Environment(self.environment(url, **modes)), self.world.clock)
        self._stacks[replica] = stack = await self.stack.enter_async_context(AsyncExitStack())
        await stack.enter_async_context(replica.serving("127.0.0.1", 0))
        return replica

    async def stop(self, replica):
        await self._stacks[replica].aclose()

    async def led_by(self, replica):
        await until(lambda: replica.leads, PATIENCE)
        self.world.relay = replica.app

    async def run(self, name, *words, code=0, **variables):
        """A command in that folder, on a thread. Gives what it printed."""
        arguments = [*words, "--workspace", str(self.folder(name).root)]
        ran = await asyncio.to_thread(CliRunner().invoke, app, arguments, env=self.environment() | variables)
        assert ran.exit_code == code, (ran.output, ran.exception)
        assert isinstance(ran.exception, RelayError | Transient | SystemExit | None), ran.exception
        return ran.output + str(ran.exception or "")

    async def spawn(self, name):
        """`relay serve`, as a process."""
        command = [sys.executable, "-m", "relay", "serve", "--port", "0", "--workspace", self.folder(name).root]
        process = await asyncio.create_subprocess_exec(
            *command, env=os.environ | self.environment(), stdout=asyncio.subprocess.PIPE
        )

        async def end():
            with suppress(ProcessLookupError):
                process.send_signal(signal.SIGKILL)
            await process.wait()

        self.stack.push_async_callback(end)
        process.url = (await process.stdout.readline()).split()[-1].decode()
        return process


@asynccontextmanager
async def fleet_of(world, address):
    async with AsyncExitStack() as stack:
        yield Fleet(world, address, stack)


async def health(replica):
    async with aiohttp.request("GET", f"{replica.url}/healthz") as answer:
        return {"code": answer.status, **await answer.json()}


async def becomes(replica, **expected):
    async with asyncio.timeout(PATIENCE):
        while not expected.items() <= (await health(replica)).items():
            await asyncio.sleep(0.05)


async def post(replica, path, body):
    async with aiohttp.request("POST", replica.url + path, json=body, headers=BEARER) as answer:
        return answer.status
