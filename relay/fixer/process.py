"""Running a command within limits, so that nothing of it outlives the call, or Relay."""

import asyncio
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from relay.core.waiting import to_the_end

_SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))
_ENDING_SECONDS = 10


@dataclass(frozen=True)
class Ran:
    status: int | Literal["time", "output"]
    """The exit status, or the limit that stopped it."""
    stdout: bytes
    stderr: bytes

    @property
    def output(self) -> str:
        return (self.stdout + self.stderr).decode(errors="replace").strip()


async def run(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    *,
    seconds: float,
    most_bytes: int,
    stdin: str = "",
) -> Ran:
    reading, writing = os.pipe()
    with os.fdopen(reading) as far_end, os.fdopen(writing, "w") as lifeline, tempfile.TemporaryFile() as given:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        supervisor = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", _SUPERVISOR, str(far_end.fileno()), *command),
            cwd=folder,
            env=environment,
            stdin=given,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            pass_fds=[far_end.fileno()],
            start_new_session=True,  # A signal to Relay's whole group must leave it alive to clear up.
        )
        stdout, stderr = bytearray(), bytearray()

        async def collect(stream: asyncio.StreamReader | None, kept: bytearray) -> None:
            while stream and (chunk := await stream.read(2**16)):
                if len(stdout) + len(stderr) <= most_bytes:
                    kept += chunk
                if len(stdout) + len(stderr) > most_bytes:
                    lifeline.close()

        work = asyncio.gather(supervisor.wait(), collect(supervisor.stdout, stdout), collect(supervisor.stderr, stderr))
        try:
            in_time, _ = await asyncio.wait([work], timeout=seconds)
        finally:
            lifeline.close()
            with suppress(TimeoutError):
                await to_the_end(asyncio.wait_for(work, _ENDING_SECONDS))
    if len(stdout) + len(stderr) > most_bytes:
        return Ran("output", bytes(stdout), bytes(stderr))
    return Ran(work.result()[0] if in_time else "time", bytes(stdout), bytes(stderr))
