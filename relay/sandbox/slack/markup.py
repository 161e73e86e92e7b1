"""How Slack treats markup: what it makes of typing, what it shows, and whom it notifies."""

import re
from collections.abc import Callable, Iterator
from typing import Any
from xml.sax.saxutils import escape, unescape

from relay.sandbox.standin import Json

_TOKEN = re.compile(r"<([^<>|\n]+)(?:\|([^<>\n]*))?>")
_PICKED = re.compile(r"(<(?:[@#!]|https?://|mailto:)[^<>\n]+>)")
_BROADCAST = re.compile(r"(?<!\w)@(here|channel|everyone)\b")


def typed(text: str) -> str:
    """Escapes what a person typed. Tokens such as `<@U1>` stand for what they picked from a menu."""
    pieces = _PICKED.split(text)
    return "".join(piece if index % 2 else escape(piece) for index, piece in enumerate(pieces))


def rich_text(mrkdwn: str) -> Json:
    elements = [
        {"type": "user", "user_id": piece} if index % 2 else {"type": "text", "text": unescape(piece)}
        for index, piece in enumerate(re.split(r"<@(\w+)>", mrkdwn))
        if piece
    ]
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}


def nodes(tree: Any) -> Iterator[Json]:
    """Every object in a tree of blocks, in reading order."""
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from nodes(child)


def shown(mrkdwn: str, name_of: Callable[[str], str]) -> str:
    def token(match: re.Match[str]) -> str:
        target, label = match[1], match[2]
        if target[0] in "@#":
            return target[0] + name_of(target[1:])
        if target[0] == "!":
            return label or f"@{target[1:]}"
        return f"{label} ({target})" if label else target

    return unescape(_TOKEN.sub(token, mrkdwn)).replace("\u200b", "")


def shown_block(node: Json, name_of: Callable[[str], str]) -> str:
    children = [node.get("text"), *node.get("fields", ()), *node.get("elements", ())]
    inner = [shown_block(child, name_of) for child in children if isinstance(child, dict)]
    match node["type"]:
        case "mrkdwn":
            return shown(node["text"], name_of)
        case "plain_text" | "text" | "markdown":
            return str(node["text"])
        case "user":
            return f"@{name_of(node['user_id'])}"
        case "link":
            return str(node.get("text", node["url"]))
        case "button":
            return f"[{inner[0]}]"
        case "actions" | "context":
            return " ".join(inner)
        case "rich_text_section" | "rich_text_preformatted" | "rich_text_quote":
            return "".join(inner)
    return "\n".join(inner)


def pings(text: str, blocks: list[Json], *, link_names: bool) -> set[str]:
    """User ids, and `here`, `channel`, `everyone` or `subteam^S1`. When in doubt it pings, even in code."""
    found = _pings_in(text, parsed=link_names)
    for node in nodes(blocks):
        match node:
            case {"type": "mrkdwn" | "markdown", "text": source}:
                found |= _pings_in(source, parsed=not node.get("verbatim"))
            case {"type": "user", "user_id": target} | {"type": "broadcast", "range": target}:
                found.add(target)
            case {"type": "usergroup", "usergroup_id": group}:
                found.add(f"subteam^{group}")
    return found


def _pings_in(mrkdwn: str, *, parsed: bool) -> set[str]:
    tokens = {target[1:] for target, _ in _TOKEN.findall(mrkdwn) if target[0] in "@!"}
    return {token for token in tokens if not token.startswith("date^")}.union(_BROADCAST.findall(mrkdwn) * parsed)
