"""Markdown written anew from its syntax tree, for the platforms that take Markdown. Nothing passes through unseen."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, TypeAlias

from markdown_it.tree import SyntaxTreeNode

from relay.core.messages import ApprovalRequest, Mention, Outgoing
from relay.platforms.markdown import mention_of, parse

Kind: TypeAlias = Literal["text", "person", "code", "markup"]
Piece: TypeAlias = tuple[Kind, str]

_MARKS = {"strong": "**", "em": "*", "s": "~~"}


class Rewriter(ABC):
    """A subclass says what could ping or trigger something on its platform."""

    def __init__(self, message: Outgoing) -> None:
        self._message = message

    def render(self) -> str:
        body, approval = self._blocks(parse(self._message.markdown)), self._message.approval
        return f"{body}\n\n{_approval(approval)}".lstrip() if approval else body

    @abstractmethod
    def _person(self, mention: Mention) -> str | None:
        """What pings them, if they have an account."""

    @abstractmethod
    def _plain(self, text: str) -> str: ...

    @abstractmethod
    def _paragraph(self, text: str) -> str:
        """Escape what would begin another kind of block."""

    @abstractmethod
    def _needs_space(self, written: str, last: str, kind: Kind, text: str) -> bool:
        """Whether a mention would otherwise run into its neighbour."""

    @abstractmethod
    def _unlinked(self, url: str, label: list[Piece]) -> list[Piece] | None:
        """What to write instead, if a link to that address would have an effect."""

    def _words(self, text: str, linked: bool) -> Iterator[Piece]:
        yield "text", text

    def _marked(self, mark: str, inner: list[Piece]) -> list[Piece]:
        return [("markup", mark), *inner, ("markup", mark)]

    def _finished(self, inline: str) -> str:
        return inline

    def _blocks(self, parent: SyntaxTreeNode) -> str:
        tight = any(child.type == "paragraph" and child.hidden for child in parent.children)
        simple = all(child.type in ("paragraph", "bullet_list", "fence") for child in parent.children)
        return ("\n" if tight and simple else "\n\n").join(map(self._block, parent.children))

    def _block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "heading":
                return f"{'#' * int(node.tag[1])} {self._inline(node, ' ')}"
            case "fence" | "code_block":
                language = node.info.strip() if re.fullmatch(r"[\w+#-]+", node.info.strip()) else ""
                return _fenced(node.content.removesuffix("\n"), language)
            case "blockquote":
                return "> " + self._blocks(node).replace("\n", "\n> ")
            case "bullet_list" | "ordered_list":
                return "\n".join(map(self._item, node.children))
            case "table":
                cells = (row.children for row in node.walk() if row.type == "tr")
                rows = [[re.sub(r"(?<!\\)\|", r"\\|", self._inline(cell, " ")) for cell in row] for row in cells]
                rows.insert(1, ["---"] * len(rows[0]))
                return "\n".join(f"| {' | '.join(row)} |" for row in rows)
            case "hr":
                return "___"
        return self._paragraph(self._inline(node, "\n"))

    def _item(self, item: SyntaxTreeNode) -> str:
        marker = f"{item.info}{item.markup} "
        return marker + self._blocks(item).replace("\n", "\n" + " " * len(marker))

    def _inline(self, node: SyntaxTreeNode, line_end: str) -> str:
        written, last = "", ""
        for kind, run in groupby((piece for piece in self._pieces(node) if piece[1]), key=lambda piece: piece[0]):
            parts = [content for _, content in run]
            # Text is made safe by the run, since a ping can be spelt across several nodes.
            text = self._plain("".join(parts)) if kind == "text" else ("" if kind == "markup" else " ").join(parts)
            if self._needs_space(written, last, kind, text):
                written += " "
            if kind == "markup" and text.startswith("[") and written.endswith("!"):
                written = written[:-1] + r"\!"
            written, last = written + text, kind
        return line_end.join(line.strip() for line in re.split(r"[\r\n]", self._finished(written)) if line.strip())

    def _pieces(self, parent: SyntaxTreeNode, *, linked: bool = False) -> Iterator[Piece]:
        for node in parent.children:
            match node.type:
                case "softbreak" | "hardbreak":
                    yield "text", "\n"
                case "code_inline":
                    yield code(node.content)
                case "page_link":
                    mention = mention_of(node, self._message)
                    ping = self._person(mention)
                    yield ("person", ping) if ping and not linked else ("text", mention.label)
                case "link" | "image":
                    yield from self._link(node, linked)
                case "text" | "text_special":
                    yield from self._words(node.content, linked)
                case _:
                    inner = [piece for piece in self._pieces(node, linked=linked) if piece[1]]
                    yield from self._marked(_MARKS.get(node.type, ""), inner)

    def _link(self, node: SyntaxTreeNode, linked: bool) -> list[Piece]:
        url = str(node.attrs.get("href") or node.attrs.get("src") or "")
        label = list(self._pieces(node, linked=True)) or [("text", url)]
        if linked or not url.lower().startswith(("https://", "http://", "mailto:")):
            return label
        target = re.sub(r"[()]|&(?=#?\w+;)", r"\\\g<0>", url)
        return self._unlinked(url, label) or [("markup", "["), *label, ("markup", f"]({target})")]


def code(content: str) -> Piece:
    ticks = _ticks(content, 1)
    pad = " " if len(ticks) > 1 else ""
    return "code", f"{ticks}{pad}{content}{pad}{ticks}"


def _approval(request: ApprovalRequest) -> str:
    draft = ["Draft:", _fenced(request.draft)] if request.draft else []
    last = f", `deny {request.id}` or `edit {request.id} <new text>`" if request.draft else f" or `deny {request.id}`"
    return "\n\n".join([_fenced(request.act), *draft, f"Reply `approve {request.id}`{last}."])


def _ticks(content: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", content))])


def _fenced(content: str, language: str = "") -> str:
    fence = _ticks(content, 3)
    return f"{fence}{language}\n{content}\n{fence}"
