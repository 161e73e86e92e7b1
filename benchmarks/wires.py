"""Replays scenarios through both wire formats, and fails unless Relay does the same on each.

python -m benchmarks.wires [SCENARIO ...]
"""

import asyncio
import os
import sys

from relay.model.provider import VARIABLE_PREFIXES
from relay.sandbox.chat import ChatStandIn
from relay.sandbox.scenario.play import played
from relay.sandbox.scenario.recording import Replay, load_recording
from relay.sandbox.scenario.scenario import load_scenario
from relay.workspace import bundled


class ChatReplay(Replay):
    provider = "openai"

    def endpoint(self) -> ChatStandIn:
        return ChatStandIn()


async def replay(name: str, source: type[Replay]) -> dict[str, object]:
    scenario = load_scenario(name)
    async with played(scenario, source(load_recording(scenario.recording))) as play:
        run, endpoint = play.run, play.world.model
        return {
            "checks passed": run.passed,
            "model calls": len(endpoint.calls),
            "refused requests": len(endpoint.refusals),
            "messages": run.messages,
            "transcript": run.transcript,
        }


async def main(names: list[str]) -> int:
    failures = 0
    for name in names or sorted(path.parent.name for path in bundled("simulations").glob("*/recording.yaml")):
        messages, chat = await replay(name, Replay), await replay(name, ChatReplay)
        differing = [measure for measure in chat if chat[measure] != messages[measure]]
        figures = ", ".join(f"{value} {measure}" for measure, value in chat.items() if isinstance(value, int))
        print(f"{name}: {figures}; {'differs in ' + ', '.join(differing) if differing else 'the same on both'}")
        failures += bool(differing or chat["refused requests"])
    return failures


if __name__ == "__main__":
    for variable in [variable for variable in os.environ if variable.startswith(VARIABLE_PREFIXES)]:
        del os.environ[variable]
    os.environ["no_proxy"] = "127.0.0.1"
    sys.exit(asyncio.run(main(sys.argv[1:])))
