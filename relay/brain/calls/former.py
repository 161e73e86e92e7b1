"""Calls as format 1 of the journal stored them: in approvals, in queued calls, and in the turns that were in flight."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

from relay.core.details import ToolCall
from relay.graph import Graph
from relay.policy.permits import FORMERLY, changed_lines

Arguments: TypeAlias = dict[str, Any]


def _renamed(given: Arguments, **names: str) -> Arguments:
    return {names.get(name, name): value for name, value in given.items()}


def _status(given: Arguments) -> Arguments:
    words = {title: given.get(title.lower()) for title in ("Impact", "Theory", "Doing")}
    kept = {name: value for name, value in given.items() if name.title() not in words}
    return kept | {"now": "\n".join(f"{title}: {text}" for title, text in words.items() if text)}


_NOW_CALLED: dict[str, tuple[str, Callable[[Arguments], Arguments]]] = {
    "create_issue": ("write_issue", dict),
    "update_issue": ("write_issue", dict),
    "set_status": ("incident", _status),
    "set_follow_up": ("commitment", lambda given: _renamed(given, when="by", note="what", waiting_for="owner")),
    "send_message": ("send_message", lambda given: _renamed(given, reply_by="by")),
    "search_pages": ("search", dict),
    "search_issues": ("search", lambda given: given | {"kind": "issue"}),
    "lookup_user": ("search", lambda given: given | {"kind": "user"}),
}


def approved(call: ToolCall, shown: str) -> ToolCall:
    """The tools that replace these two word the same act differently, which must not void its approval."""
    wordings = {"set_status": shown, "set_follow_up": changed_lines(shown.rpartition("\n\nReason: ")[0])}
    return replace(call, granted=[*call.granted, FORMERLY + wordings[call.tool]]) if call.tool in wordings else call


def current(call: ToolCall) -> ToolCall:
    tool, translate = _NOW_CALLED.get(call.tool, (call.tool, dict))
    return replace(call, tool=tool, arguments=translate(call.arguments))


async def translated(call: ToolCall, graph: Graph) -> ToolCall:
    """`set_status` had a section of its own, so its words go above what Now holds instead of replacing it."""
    new = current(call)
    if call.tool != "set_status" or not (task := graph.index.get(str(call.arguments.get("task") or call.task))):
        return new
    words, now = new.arguments["now"], (await graph.read(task.merged_into or task.name)).section("Now")
    both = "" if words in now else f"{words}\n\n{now}".strip()
    return replace(new, arguments=new.arguments | {"now": both})
