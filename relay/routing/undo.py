"""Taking a turn back, as far as that can be done."""

import asyncio
from pathlib import Path

from relay.core.errors import RelayError
from relay.engine.log import read_log
from relay.graph import Graph, Provenance

_SENT = {"post": "A message on", "issue": "A change to", "channel": "A change to"}


async def undo(graph: Graph, log_folder: Path, event_id: str, by: Provenance) -> str:
    """Returns what was reverted, and what cannot be."""
    turn, sent = await asyncio.to_thread(_sent_by, log_folder, event_id)
    committed = await graph.commits_of(turn)
    reverted = await graph.undo(turn, by) if committed else []
    nothing = "Its changes to pages were already reverted." if committed else "It changed no page."
    lines = ["Reverted:", *(f"- {commit.subject}" for commit in reverted)] if reverted else [nothing]
    lines += ["", "These cannot be taken back:", *sent] if sent else ["", "It sent nothing."]
    return "\n".join(lines)


def _sent_by(log_folder: Path, event_id: str) -> tuple[str, list[str]]:
    """The turn that handled the event, and what that turn sent."""
    routes = (line for line in read_log(log_folder, newest_first=True) if line["kind"] == "route")
    if not (turn := next((line["turn"] for line in routes if line["event"] == event_id), None)):
        raise RelayError(f"The log has no turn for event {event_id}. `relay log` shows the ids.")
    acts = (line for line in read_log(log_folder) if line.get("event") == turn and line["kind"] in _SENT)
    return turn, [f"- {_SENT[line['kind']]} `{line['surface']}` {line.get('url', '')}".rstrip() for line in acts]
