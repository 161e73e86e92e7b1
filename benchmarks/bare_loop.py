"""The yardstick for Relay's overhead: the same streamed calls and page reads, with the SDK and nothing else.

It reads a turn's first request from each line of standard input, and prints the seconds that the turn took.
"""

import asyncio
import json
import sys
import time
from pathlib import Path
from typing import Any

import anthropic


async def turn(client: anthropic.AsyncAnthropic, request: dict[str, Any], team: Path) -> None:
    del request["stream"]
    while True:
        async with client.messages.stream(**request) as stream:
            message = await stream.get_final_message()
        if not (calls := [block for block in message.content if block.type == "tool_use"]):
            return
        results = [
            {
                "type": "tool_result",
                "tool_use_id": call.id,
                "content": (team / f"{call.input['names'][0]}.md").read_text(),
            }
            for call in calls
        ]
        request["messages"] += [message.to_param(), {"role": "user", "content": results}]


if __name__ == "__main__":
    with asyncio.Runner() as runner:
        sdk = anthropic.AsyncAnthropic()
        for line in sys.stdin:
            first, started = json.loads(line), time.perf_counter()
            runner.run(turn(sdk, first, Path(sys.argv[1]) / "graph" / "team"))
            print(time.perf_counter() - started, flush=True)
