"""`relay serve` as a process of its own, with a clean environment."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Self

from relay.core.clock import Clock
from relay.sandbox.company import load_company
from relay.sandbox.world import World, open_world
from relay.workspace import bundled

THIS_CHECKOUT = Path(__file__).parents[2]
PATIENCE_SECONDS = 90
_GREETING = "Relay is listening on"


class Forked:
    """As much of `asyncio.subprocess.Process` as a server needs. Its output and its end come on one pipe."""

    def __init__(self, pid: int, pipe: asyncio.StreamReader, transport: asyncio.BaseTransport) -> None:
        self.pid = pid
        self.returncode: int | None = None
        self.stdout = asyncio.StreamReader()
        self._following = asyncio.create_task(self._follow(pipe))
        self._following.add_done_callback(lambda _: transport.close())

    async def _follow(self, pipe: asyncio.StreamReader) -> int:
        while (line := await pipe.readline()) and not line.startswith(b"ended "):
            self.stdout.feed_data(line)
        self.stdout.feed_eof()
        self.returncode = int(line.split()[1])
        return self.returncode

    async def wait(self) -> int:
        return await asyncio.shield(self._following)


class Forker:
    """Importing Relay costs more than all else that a start does, so it is done once."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process

    @classmethod
    @asynccontextmanager
    async def of(cls, checkout: Path) -> AsyncIterator[Self]:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", Path(__file__).with_name("forker.py")),
            env={"PYTHONPATH": str(checkout)},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            yield cls(process)
        finally:
            assert process.stdin
            process.stdin.close()
            await process.wait()

    async def fork(self, output: Path, **order: object) -> Forked:
        assert self._process.stdin
        os.mkfifo(output)
        pipe = asyncio.StreamReader()
        # For writing too, or it would read as ended until the server has opened it.
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(pipe), os.fdopen(os.open(output, os.O_RDWR), "rb", buffering=0)
        )
        self._process.stdin.write(json.dumps(order | {"output": output}, default=str).encode() + b"\n")
        pid = int((await asyncio.wait_for(pipe.readline(), PATIENCE_SECONDS)).split()[1])
        await asyncio.to_thread(output.unlink)
        return Forked(pid, pipe, transport)


class Server:
    def __init__(self, world: World, forker: Forker | None = None, name: str = "server") -> None:
        self.world = world
        self.folder = world.workspace.root.parent / name
        self.folder.mkdir()
        self.process: asyncio.subprocess.Process | Forked
        self.url = ""
        self.linear_app = False
        self.variables: dict[str, str] = {}
        self._forker = forker

    async def start(self) -> bool:
        """False if it died before it listened."""
        await self.launch()
        assert self.process.stdout
        greeting = (await asyncio.wait_for(self.process.stdout.readline(), PATIENCE_SECONDS)).decode()
        if listening := greeting.startswith(_GREETING):
            self.url = greeting.split()[-1]
            self._receive_webhooks(True)
        return listening

    def _receive_webhooks(self, listening: bool) -> None:
        if listening:
            self.world.deliver_to(self.url)
        else:
            self.world.slack.events_url = self.world.linear.webhook_url = None

    async def launch(self) -> None:
        folder, world = self.folder, self.world
        services = world.environment(linear_app=True) if self.linear_app else world.environment()
        variables = {"PATH": f"{folder}:{os.environ['PATH']}", "HOME": str(folder)} | services | self.variables
        arguments = ("serve", "--port", "0", "--workspace", str(world.workspace.root))
        if self._forker:
            files = {"output": folder / "output", "errors": folder / "errors", "shifts": folder.parent / "shifts"}
            self.process = await self._forker.fork(arguments=arguments, variables=variables, **files)
            return
        with (folder / "errors").open("ab") as errors:
            self.process = await asyncio.create_subprocess_exec(
                sys.executable, "-m", "relay", *arguments, env=variables, stdout=asyncio.subprocess.PIPE, stderr=errors
            )

    def signal(self, number: int = signal.SIGKILL) -> None:
        self._receive_webhooks(False)
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.process.pid, number)

    async def kill(self) -> None:
        self.signal()
        await self.process.wait()

    @property
    def errors(self) -> str:
        return path.read_text() if (path := self.folder / "errors").exists() else ""


@asynccontextmanager
async def company_server(
    folder: Path, settings: str = "", clock: Clock | None = None, forker: Forker | None = None
) -> AsyncIterator[Server]:
    """For the sample company. The caller starts it."""
    company = load_company(bundled("simulations") / "companies" / "bellgrove")
    async with open_world(folder, company, clock or Clock(), f'admins = ["nora"]\n{settings}') as world:
        server = Server(world, forker)
        try:
            yield server
        finally:
            if hasattr(server, "process"):
                await server.kill()
