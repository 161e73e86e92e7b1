"""Markdown for GitHub, rewritten from its tree: only `[[person]]` pings, and nothing closes, links back or loads."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, TypeAlias
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from relay.errors import RelayError
from relay.events import Ballot, Outgoing
from relay.platforms.github.addresses import LOGIN
from relay.platforms.markdown import mention_of, parse
from relay.pulls import inert, without_closing_words

_Piece: TypeAlias = tuple[Literal["text", "person", "code", "markup"], str]

MOST_CHARS = 65_000
"""GitHub takes 65,536, and a marker follows."""

_MARKS = {"strong": "**", "em": "*", "s": "~~"}
_SPECIAL = re.compile(r"[\\`*\[\]<~|$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_BLOCK_START = re.compile(r"^(?:(?=[#>+=-])|(\d+)(?=[.)](?:\s|$)))", re.MULTILINE)
_BARE_URL = re.compile(r"(https?://[\w.:/?#@!$&=%+~,;-]*[\w/=])", re.ASCII | re.IGNORECASE)
_LINKS_BACK = re.compile(r"/(?:issues|pull|discussions)/\d", re.IGNORECASE)
_ENDS_A_LOGIN = re.compile(r"[.,:;!?)]*(\s|$)|'s\b")


def render(message: Outgoing) -> str:
    body = _Renderer(message).blocks(parse(message.markdown))
    body = f"{body}\n\n{_ballot(message.ballot)}".lstrip() if message.ballot else body
    if len(body) > MOST_CHARS:
        raise RelayError(f"That is {len(body):,} characters, and GitHub takes {MOST_CHARS:,}: shorten it.")
    return body


def _ballot(ballot: Ballot) -> str:
    draft = ["Draft:", _fenced(ballot.draft)] if ballot.draft else []
    last = f", `deny {ballot.id}` or `edit {ballot.id} <new text>`" if ballot.draft else f" or `deny {ballot.id}`"
    return "\n\n".join([_fenced(ballot.act), *draft, f"Reply `approve {ballot.id}`{last}."])


class _Renderer:
    def __init__(self, message: Outgoing) -> None:
        self._message = message

    def blocks(self, parent: SyntaxTreeNode) -> str:
        return "\n\n".join(map(self._block, parent.children))

    def _block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "heading":
                return f"{'#' * int(node.tag[1])} {self._inline(node, ' ')}"
            case "fence" | "code_block":
                language = node.info.strip() if re.fullmatch(r"[\w+#-]+", node.info.strip()) else ""
                return _fenced(node.content.removesuffix("\n"), language)
            case "blockquote":
                return "> " + self.blocks(node).replace("\n", "\n> ")
            case "bullet_list" | "ordered_list":
                return "\n".join(map(self._item, node.children))
            case "table":
                cells = (row.children for row in node.walk() if row.type == "tr")
                rows = [[re.sub(r"(?<!\\)\|", r"\\|", self._inline(cell, " ")) for cell in row] for row in cells]
                rows.insert(1, ["---"] * len(rows[0]))
                return "\n".join(f"| {' | '.join(row)} |" for row in rows)
            case "hr":
                return "___"
        return _BLOCK_START.sub(r"\1\\", self._inline(node, "\n"))

    def _item(self, item: SyntaxTreeNode) -> str:
        marker = f"{item.info}{item.markup} "
        return marker + self.blocks(item).replace("\n", "\n" + " " * len(marker))

    def _inline(self, node: SyntaxTreeNode, line_end: str) -> str:
        written, last = "", ""
        for kind, run in groupby((piece for piece in self._pieces(node) if piece[1]), key=lambda piece: piece[0]):
            parts = [content for _, content in run]
            # Text is made safe by the run, since a ping can be spelt across several nodes.
            text = _plain("".join(parts)) if kind == "text" else ("" if kind == "markup" else " ").join(parts)
            if kind == "markup" and text.startswith("[") and written.endswith("!"):
                written = written[:-1] + r"\!"
            joins_before = kind == "person" and written[-1:] not in " \n(*"
            if joins_before or (last == "person" and kind != "markup" and not _ENDS_A_LOGIN.match(text)):
                written += " "
            written, last = written + text, kind
        written = without_closing_words(written)
        return line_end.join(line.strip() for line in re.split(r"[\r\n]", written) if line.strip())

    def _pieces(self, parent: SyntaxTreeNode, *, linked: bool = False) -> Iterator[_Piece]:
        for node in parent.children:
            match node.type:
                case "softbreak" | "hardbreak":
                    yield "text", "\n"
                case "code_inline":
                    yield "code", _code(node.content)
                case "page_link":
                    mention = mention_of(node, self._message)
                    login = mention.ids.get("github", "").removeprefix("@")
                    yield ("person", f"@{login}") if LOGIN.fullmatch(login) and not linked else ("text", mention.label)
                case "link" | "image":
                    yield from self._link(node, linked)
                case "text" | "text_special":
                    yield from _words_and_urls(node.content, linked)
                case _:
                    mark: _Piece = ("markup", _MARKS.get(node.type, ""))
                    yield from [mark, *self._pieces(node, linked=linked), mark]

    def _link(self, node: SyntaxTreeNode, linked: bool) -> Iterator[_Piece]:
        url = str(node.attrs.get("href") or node.attrs.get("src") or "")
        label = list(self._pieces(node, linked=True)) or [("text", url)]
        if linked or not url.lower().startswith(("https://", "http://", "mailto:")):
            yield from label
        elif _LINKS_BACK.search(unquote(url)):
            yield from [*([] if label == [("text", url)] else [*label, ("text", " ")]), ("code", _code(url))]
        else:
            target = re.sub(r"[()]|&(?=#?\w+;)", r"\\\g<0>", url)
            yield from [("markup", "["), *label, ("markup", f"]({target})")]


def _words_and_urls(text: str, linked: bool) -> Iterator[_Piece]:
    for position, part in enumerate([text] if linked else _BARE_URL.split(text)):
        if position % 2 == 0:
            yield "text", part
        else:
            yield ("code", _code(part)) if _LINKS_BACK.search(unquote(part)) else ("markup", f"<{part}>")


def _plain(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", inert(text))


def _ticks(content: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", content))])


def _code(content: str) -> str:
    ticks = _ticks(content, 1)
    pad = " " if len(ticks) > 1 else ""
    return f"{ticks}{pad}{content}{pad}{ticks}"


def _fenced(content: str, language: str = "") -> str:
    fence = _ticks(content, 3)
    return f"{fence}{language}\n{content}\n{fence}"
