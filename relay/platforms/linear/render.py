"""Markdown for Linear, rewritten from its syntax tree so that only `[[person]]` can ping and no image loads."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Literal, TypeAlias
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from relay.events import Ballot, Outgoing
from relay.platforms.markdown import mention_of, parse

_Piece: TypeAlias = tuple[Literal["text", "person", "code", "markup"], str]

_MARKS = {"strong": "**", "em": "*", "s": "~~"}
_SPECIAL = re.compile(r"[\\`*\[\]]|<(?=\S|$)|~(?=~)|(?<=~)~|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_BLOCK_START = re.compile(r"^( *)(?:(?=#+(?:\s|$)|>|[-+=]+(?:\s|$))|(\d+)(?=[.)](?:\s|$)))", re.MULTILINE)
_URL_OR_AT_SIGN = re.compile(r"(?P<url>\bhttps?://\w[\w./-]*/@)|(?<![A-Za-z0-9])@")
_ENDS_A_URL = re.compile(r"[.,:;!?)]*(\s|$)")


def people_in(message: Outgoing) -> set[str]:
    if "[[" not in message.markdown:
        return set()
    links = (node for node in parse(message.markdown).walk() if node.type == "page_link")
    return {user_id for link in links if (user_id := mention_of(link, message).ids.get("linear"))}


def render(message: Outgoing, profile_urls: Mapping[str, str]) -> str:
    body = _Renderer(message, profile_urls).blocks(parse(message.markdown))
    return f"{body}\n\n{_ballot(message.ballot)}".lstrip() if message.ballot else body


def _ballot(ballot: Ballot) -> str:
    parts = [_fenced(ballot.act)]
    if ballot.draft:
        parts += ["Draft:", _fenced(ballot.draft)]
    last = f", `deny {ballot.id}` or `edit {ballot.id} <new text>`" if ballot.draft else f" or `deny {ballot.id}`"
    return "\n\n".join([*parts, f"Reply `approve {ballot.id}`{last}."])


class _Renderer:
    def __init__(self, message: Outgoing, profile_urls: Mapping[str, str]) -> None:
        self._message = message
        self._profile_urls = profile_urls

    def blocks(self, parent: SyntaxTreeNode) -> str:
        tight = any(child.type == "paragraph" and child.hidden for child in parent.children)
        simple = all(child.type in ("paragraph", "bullet_list", "fence") for child in parent.children)
        return ("\n" if tight and simple else "\n\n").join(map(self._block, parent.children))

    def _block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "heading":
                return f"{'#' * int(node.tag[1])} {self._line(node)}"
            case "fence" | "code_block":
                language = node.info.strip() if re.fullmatch(r"[\w+#-]+", node.info.strip()) else ""
                return _fenced(node.content.removesuffix("\n"), language)
            case "blockquote":
                return "> " + self.blocks(node).replace("\n", "\n> ")
            case "bullet_list" | "ordered_list":
                return "\n".join(self._item(item) for item in node.children)
            case "table":
                cells = (row.children for row in node.walk() if row.type == "tr")
                rows = [[self._line(cell).replace("|", r"\|") for cell in row] for row in cells]
                rows.insert(1, ["---"] * len(rows[0]))
                return "\n".join(f"| {' | '.join(row)} |" for row in rows)
            case "hr":
                return "___"
        return _BLOCK_START.sub(r"\1\2\\", self._inline(node))

    def _item(self, item: SyntaxTreeNode) -> str:
        marker = f"{item.info}{item.markup} "
        return marker + self.blocks(item).replace("\n", "\n" + " " * len(marker))

    def _line(self, node: SyntaxTreeNode) -> str:
        return self._inline(node).replace("\n", " ")

    def _inline(self, node: SyntaxTreeNode) -> str:
        written, last = "", ""
        for kind, run in groupby((piece for piece in self._pieces(node) if piece[1]), key=lambda piece: piece[0]):
            parts = [content for _, content in run]
            # Text is made safe by the run, since a ping can be spelt across several nodes.
            text = _plain("".join(parts)) if kind == "text" else ("" if kind == "markup" else " ").join(parts)
            starts_url = kind == "person" and written and not written[-1].isspace()
            if starts_url or (last == "person" and not _ENDS_A_URL.match(text)):
                written += " "
            if kind == "markup" and text.startswith("[") and written.endswith("!"):
                written = written[:-1] + r"\!"
            written, last = written + text, kind
        return "\n".join(line.strip() for line in written.split("\n") if line.strip())

    def _pieces(self, parent: SyntaxTreeNode, *, linked: bool = False) -> Iterator[_Piece]:
        for node in parent.children:
            match node.type:
                case "softbreak" | "hardbreak":
                    yield "text", "\n"
                case "code_inline":
                    yield "code", _code(node.content)
                case "page_link":
                    mention = mention_of(node, self._message)
                    url = self._profile_urls.get(mention.ids.get("linear", ""))
                    yield ("person", url) if url and not linked else ("text", mention.label)
                case "link" | "image":
                    yield from self._link(node, linked)
                case "text" | "text_special":
                    yield "text", node.content
                case _:
                    inner = [piece for piece in self._pieces(node, linked=linked) if piece[1]]
                    # A mark that touched a profile URL could be read as part of it.
                    touches = any(kind == "person" for kind, _ in inner[:1] + inner[-1:])
                    mark: _Piece = ("markup", "" if touches else _MARKS.get(node.type, ""))
                    yield from [mark, *inner, mark]

    def _link(self, node: SyntaxTreeNode, linked: bool) -> Iterator[_Piece]:
        url = str(node.attrs.get("href") or node.attrs.get("src") or "")
        label = list(self._pieces(node, linked=True)) or [("text", url)]
        if linked or _is_profile(url) or not url.lower().startswith(("https://", "http://", "mailto:")):
            yield from label
        else:
            target = re.sub(r"[()]|&(?=#?\w+;)", r"\\\g<0>", url)
            yield from [("markup", "["), *label, ("markup", f"]({target})")]


def _is_profile(url: str) -> bool:
    url = unquote(url).lower()
    return "linear.app" in url and "/profiles/" in url


def _plain(text: str) -> str:
    text = re.sub(r"[^\s(]+", lambda word: _last_segment(word[0]) if _is_profile(word[0]) else word[0], text)
    text = _URL_OR_AT_SIGN.sub(lambda match: match["url"] or "@\N{ZERO WIDTH SPACE}", text)
    return _SPECIAL.sub(r"\\\g<0>", text.replace("\r", "\n"))


def _last_segment(url: str) -> str:
    return unquote(url).rstrip("/").rpartition("/")[2]


def _ticks(content: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", content))])


def _code(content: str) -> str:
    ticks = _ticks(content, 1)
    pad = " " if len(ticks) > 1 else ""
    return f"{ticks}{pad}{content}{pad}{ticks}"


def _fenced(content: str, language: str = "") -> str:
    fence = _ticks(content, 3)
    return f"{fence}{language}\n{content}\n{fence}"
