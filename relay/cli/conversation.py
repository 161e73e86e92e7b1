"""One event from the terminal: through the running server if there is one, and otherwise in this process."""

import asyncio
import http.client
import logging
import os
import sys
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import orjson

from relay.cli.lines import describe, printable
from relay.cli.places import has_database
from relay.core.errors import RelayError
from relay.core.links import LINK
from relay.core.waiting import first_of
from relay.engine.log import Line
from relay.workspace import Workspace, WorkspaceBusy

if TYPE_CHECKING:
    from relay.app.sharing import Sharing

PREPARE_SECONDS = 1800
"""A first clone can take long, and a person at a terminal can interrupt it."""


def converse(workspace: Workspace, text: str, person: str = "", *, command: bool = False, scratch: bool = False) -> int:
    """Returns the exit code."""
    screen = _Screen()
    if has_database() and not scratch:
        from relay.app import visiting
        from relay.workspace.environment import Environment

        here = partial(_here, workspace, text, person, screen, command=command, scratch=False)
        asked = workspace, Environment(os.environ), text, person
        asyncio.run(visiting.converse(*asked, command=command, show=screen.show, run_here=here))
        return screen.exit_code
    try:
        with workspace.held():
            pass
    except WorkspaceBusy:
        _through_server(workspace, {"text": text, "person": person, "command": command}, screen)
    else:
        asyncio.run(_here(workspace, text, person, screen, command=command, scratch=scratch))
    return screen.exit_code


class _Screen:
    """Messages go to standard output, and the work behind them to standard error."""

    def __init__(self) -> None:
        self.exit_code = 1
        self._model_failed = False

    def show(self, line: Line) -> None:
        match line["kind"]:
            case "error":
                raise RelayError(line["error"])
            case "post":
                print_markdown(line["text"])
            case "first_look":
                self._model_failed = line["configured"]
            case "outcome":
                unanswered = line["outcome"] == "no model" and self._model_failed
                self.exit_code = int(unanswered or line["outcome"] in ("refused", "declined", "unfinished"))
            case "tool" | "approval" | "check" | "progress" | "waiting" | "ignored":
                print(f"  · {describe(line)}", file=sys.stderr, flush=True)


def print_markdown(markdown: str) -> None:
    text = printable(LINK.sub(lambda link: link["label"] or link["target"], markdown))
    if not sys.stdout.isatty():
        print(text, end="\n\n", flush=True)
        return
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(text), "")


async def _here(
    workspace: Workspace,
    text: str,
    person: str,
    screen: _Screen,
    sharing: "Sharing | None" = None,
    *,
    command: bool,
    scratch: bool,
) -> None:
    from relay.app.wiring import opened
    from relay.core.clock import Clock
    from relay.workspace.environment import Environment

    for name in ("relay.acts.outbox", "relay.model.model"):
        logging.getLogger(name).setLevel(logging.ERROR)  # The asker is told directly.
    async with opened(workspace, Environment(os.environ), Clock(), mirror=not scratch, sharing=sharing) as relay:
        if not command:
            await relay.prepare(PREPARE_SECONDS)
        if scratch and (problems := relay.code.problems):
            raise RelayError(" ".join(problems.values()))
        relay.start_dispatch(only="terminal")

        async def talk() -> None:
            async for line in relay.converse(text, person, command):
                screen.show(line)
            await relay.dispatcher.idle()

        if not sharing:
            return await talk()
        talking, ending = await first_of(talk(), sharing.ended())
        if not talking.done():
            await relay.dispatcher.drain(0)
            raise RelayError(f"{ending.result()} The next leader finishes what was begun: see `relay log`.")
        talking.result()
    return None


def _through_server(workspace: Workspace, request: dict[str, object], screen: _Screen) -> None:
    try:
        address = orjson.loads(workspace.control.read_bytes())
        connection = http.client.HTTPConnection(urlsplit(address["url"]).netloc)
        connection.request("POST", "/", orjson.dumps(request), {"Authorization": address["token"]})
        response = connection.getresponse()
        if response.status != http.client.OK:
            raise RelayError(f"The running Relay refused that: {response.reason}.")
        for row in response:
            screen.show(orjson.loads(row))
    except FileNotFoundError:
        raise RelayError(
            "Another Relay holds the workspace. If it is starting, try again; if .relay/ was deleted, restart it."
        ) from None
    except (OSError, orjson.JSONDecodeError, http.client.HTTPException):
        raise RelayError("Another Relay process holds the workspace and is not answering. Try again shortly.") from None
