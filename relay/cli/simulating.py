"""Commands that play a scenario in the sandbox."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from relay.sandbox.scenario.scenario import Scenario
    from relay.sandbox.scenario.sources import Source

app = typer.Typer()

CAP = 10.0
LiveOption = Annotated[bool, typer.Option("--live", help="Call the real model. It needs ANTHROPIC_API_KEY.")]


@app.command()
def demo(live: LiveOption = False) -> None:
    """Watch Relay work through a week at a small company. It needs no key and no account."""
    import asyncio

    from relay.sandbox.scenario.recording import Replay, load_recording
    from relay.sandbox.scenario.scenario import load_scenario
    from relay.sandbox.scenario.sources import Live

    _isolate(live)
    week = load_scenario("week")
    asyncio.run(_demo(week, Live(os.environ, CAP) if live else Replay(load_recording(week.recording))))


async def _demo(week: "Scenario", source: "Source") -> None:
    import asyncio

    from rich.text import Text

    from relay.sandbox.scenario.play import played
    from relay.sandbox.scenario.screen import Conversation, console

    screen = console()
    conversation = Conversation(screen)
    turns = {
        "live": f"The model is live, and the run stops if it costs ${CAP:.0f}.",
        "scripted": "The model's turns are scripted (--live calls a real model).",
    }.get(source.made, f"The model's turns are scripted from a {source.made} recording (--live calls a real model).")
    screen.print(Text(f"A week with Relay at {week.company.name}, a fictional company", "bold"))
    conversation.wrapped(
        Text(
            f"{turns} Everything else is real: Relay's server, its tools, the code it reads and the graph it "
            "writes, with local stand-ins for Slack and Linear."
        )
    )
    screen.print()
    for person in week.company.people:
        screen.print(Text.assemble((f"  {person.handle:<8}", "bold green"), person.role))
    async with played(week, source, conversation.show) as play:
        conversation.heading("What Relay remembers: the graph's git log")
        screen.print()
        log = await asyncio.to_thread(
            play.world.git, "log", "--reverse", "--date=format:%a %H:%M", "--format=%h %ad  %s"
        )
        for row in log.splitlines():
            stamp, _, subject = row.partition("  ")
            conversation.wrapped(Text(subject), f"{stamp}  ", " " * (len(stamp) + 2))
    screen.print()
    conversation.wrapped(Text("Next: `relay simulate week` scores this week, and `relay init DIR` starts your own."))


def _isolate(live: bool) -> None:
    """The SDKs read the environment by themselves: keep the user's keys and proxy away from the stand-ins."""
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_") and not live]:
        del os.environ[name]
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{direct},127.0.0.1" if direct else "127.0.0.1"
