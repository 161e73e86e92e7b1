"""The demo: a week at a sample company, or a tour of one incident."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relay.cli.simulating import CAP, LiveOption, isolate

if TYPE_CHECKING:
    from relay.sandbox.scenario.scenario import Scenario
    from relay.sandbox.scenario.screen import Conversation
    from relay.sandbox.scenario.sources import Source

app = typer.Typer()

_TOUR = ("relay demo --tour", "One incident, alert to report, in two minutes")
_OWN = (
    ('relay ask --repo DIR "…"', "A first look at your own code; it needs no key"),
    ("relay init DIR", "Start your own"),
)


@app.command()
def demo(
    live: LiveOption = False,
    web: Annotated[bool, typer.Option("--web", help="Serve it to a browser too, until Ctrl-C.")] = False,
    tour: Annotated[
        bool, typer.Option("--tour", help="Follow one incident instead, in two minutes and at your own pace.")
    ] = False,
) -> None:
    """Watch Relay work through a week at a small company. It needs no key and no account."""
    with suppress(KeyboardInterrupt):
        import asyncio

        from relay.sandbox.scenario.recording import Replay, load_recording
        from relay.sandbox.scenario.scenario import load_scenario
        from relay.sandbox.scenario.sources import Live

        isolate(live)
        scenario = load_scenario("tour" if tour else "week")

        def source() -> "Source":
            return Live(os.environ, CAP) if live else Replay(load_recording(scenario.recording))

        asyncio.run(_until_stopped(_tour(scenario, source, web=web) if tour else _week(scenario, source(), web=web)))


async def _until_stopped(show: Coroutine[Any, Any, None]) -> None:
    """Only the first signal counts, so that a second Ctrl-C cannot cut the tidying short."""
    import asyncio
    import logging
    import signal
    import threading

    showing = asyncio.create_task(show)

    def stop() -> None:
        if not showing.cancelling():
            logging.disable()  # Ctrl-C also reaches the git that Relay is running, whose failure is no news.
            showing.cancel()

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stop)
    try:
        await showing
    except (asyncio.CancelledError, Exception):
        if not showing.cancelling():
            raise
        with suppress(OSError):
            print()


async def _tour(scenario: "Scenario", source: Callable[[], "Source"], *, web: bool) -> None:
    import asyncio

    from relay.core.waiting import first_of
    from relay.sandbox.playground.site import tour_site
    from relay.sandbox.playground.terminal import Terminal
    from relay.sandbox.playground.tour import touring
    from relay.sandbox.scenario.screen import Conversation, console

    screen = console()
    conversation, terminal = Conversation(screen), Terminal(screen)
    at_terminal = bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())
    _introduce(conversation, scenario.title, source())
    async with touring(scenario, source, terminal) as tour:
        if at_terminal or web:
            async with tour_site(tour) as link:
                _offer(link, "It is best in a browser: open")
                visit, _ = await first_of(
                    terminal.converse(tour) if at_terminal else asyncio.Event().wait(), tour.failed.wait()
                )
                if visit.done():
                    visit.result()
        else:
            for after in range(len(scenario.chapters)):
                tour.go_on(after)
            await tour.rest()
        await tour.rest(0)
    _point_on(conversation, *_OWN, ("relay demo", "A whole week at another company"))


async def _week(week: "Scenario", source: "Source", *, web: bool) -> None:
    import asyncio

    from rich.text import Text

    from relay.graph import Kind
    from relay.sandbox.scenario.play import played
    from relay.sandbox.scenario.screen import Conversation, console, safe

    screen = console()
    conversation = Conversation(screen)
    _introduce(conversation, f"A week with Relay at {week.company.name}", source)
    conversation.paragraph("This is the long read, about 1,100 lines. `relay demo --tour` takes two minutes.")
    screen.print()
    for person in week.company.people:
        screen.print(Text.assemble((f"  {person.handle:<8}", "bold green"), person.role))
    async with played(week, source, conversation.show) as play:
        assert play.world.relay
        conversation.heading("What Relay remembers: the graph's git log")
        screen.print()
        log = await asyncio.to_thread(
            play.world.git, "log", "--reverse", "--date=format:%a %H:%M", "--format=%h %ad  %s"
        )
        for row in log.splitlines():
            stamp, _, subject = row.partition("  ")
            conversation.wrapped(Text(subject), f"{stamp}  ", " " * (len(stamp) + 2))
        conversation.heading("The week in short")
        tasks = list(play.world.relay.graph.index.entries(Kind.TASK))
        conversation.paragraph(
            f"Above is a week at {week.company.name}, a fictional company. Relay sent {len(play.transcript.sent)} "
            f"messages and kept {len(tasks)} tasks in its wiki. {source.label}"
        )
        screen.print()
        for task in tasks:
            conversation.wrapped(Text(safe(task.title)), f"  {safe(task.status):<12}", " " * 14)
        _point_on(conversation, _TOUR, ("relay simulate week", "Score this week"), *_OWN)
        if web:
            from relay.sandbox.playground.pages import Story
            from relay.sandbox.playground.site import playground

            story = Story(week, list(play.transcript.entries), source.label)
            async with playground(play.world, live=source.made == "live", story=story) as link:
                _offer(link, "Open")
                await asyncio.Event().wait()


def _introduce(conversation: "Conversation", title: str, source: "Source") -> None:
    conversation.heading(title)
    conversation.paragraph(
        f"Relay is an incident-response teammate, and the company is fictional. {source.label} Everything else is "
        "real: Relay's server, its tools, the code it reads and the wiki it writes, on local stand-ins for Slack, "
        "Linear and the rest."
    )


def _point_on(conversation: "Conversation", *commands: tuple[str, str]) -> None:
    from rich.text import Text

    conversation.heading("Next")
    for command, purpose in commands:
        conversation.wrapped(Text.assemble((f"  {command:<27}", "cyan"), purpose))
    if not shutil.which("relay") and (activate := Path(sys.prefix, "bin/activate")).exists():
        print(f"\nTo have `relay` on your PATH, first run:\n  . {shlex.quote(os.path.relpath(activate))}")


def _offer(link: str, lead: str) -> None:
    import threading
    import webbrowser

    print(f"\n{lead} {link} (Ctrl-C ends it)", flush=True)
    # With no display, as over SSH, a text browser would take the terminal over.
    on_mac = sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ
    if sys.stdin and sys.stdin.isatty() and (on_mac or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}):
        # Some browsers return only when they are closed, which the end must not wait for.
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
