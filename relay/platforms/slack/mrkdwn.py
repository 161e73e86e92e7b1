"""From Markdown to Slack's mrkdwn, in pieces that each fit a section. Only a `[[person]]` link can ping."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import quote
from xml.sax.saxutils import escape

from markdown_it.tree import SyntaxTreeNode

from relay.core.messages import Outgoing
from relay.platforms.markdown import mention_of, parse
from relay.platforms.slack.wire import ID

SECTION_CHARS = 3_000
_LINE_CHARS = SECTION_CHARS - len("```\n\n```")
_LINK_CHARS = 2_500
_TABLE_COLUMNS = 100
_MARKS = {"strong": "*", "em": "_", "s": "~"}
# mrkdwn has no escape for its marks. A zero-width space keeps one from being read as markup.
_BREAK = "\u200b"
_OPENING_MARK = re.compile(r"(?<!\w)([*_~])(?=\S)(?=[^\n]{1,200}?(?<=\S)\1(?!\w))|`")
_BARE_URL = re.compile(r"(https?://[^\s<>|`]*[^\s<>|`.,;:!?'\")\]])")
_UNSPLITTABLE = re.compile(r"<[^<>]*>|&\w+;|`[^`<]{1,200}`|[^\s<&`]{1,200}|.", re.DOTALL)


@dataclass(frozen=True)
class _Line:
    text: str
    code: bool = False


def render(message: Outgoing) -> list[str]:
    lines = _Renderer(message).blocks(parse(message.markdown))
    return list(_pack(replace(line, text=piece) for line in lines for piece in cut(line.text, _LINE_CHARS)))


def length(text: str) -> int:
    """In UTF-16 units, the stricter of the two ways that Slack may count."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def byte_length(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))


def cut(mrkdwn: str, limit: int, length: Callable[[str], int] = length) -> Iterator[str]:
    """Pieces of at most `limit`, cut outside words, links, mentions and entities."""
    if length(mrkdwn) <= limit:
        yield mrkdwn
        return
    piece, used = "", 0
    for atom in _UNSPLITTABLE.findall(mrkdwn):
        if used + length(atom) > limit:
            yield piece
            piece, used = "", 0
        piece += atom
        used += length(atom)
    yield piece


def _pack(lines: Iterator[_Line]) -> Iterator[str]:
    """A code block that spans two pieces is closed in the first and opened again in the second."""
    piece, used, in_code = "", 0, False
    for line in lines:
        addition = ("\n```" if line.code != in_code else "") + "\n" + line.text
        if piece and used + length(addition) + len("\n```") > SECTION_CHARS:
            yield (piece + "\n```" * in_code).strip("\n")
            piece, used, addition = "", 0, "```\n" * line.code + line.text
        if piece or line.code or line.text.strip():
            piece += addition
            used += length(addition)
        in_code = line.code
    if piece:
        yield (piece + "\n```" * in_code).strip("\n")


class _Renderer:
    def __init__(self, message: Outgoing) -> None:
        self._message = message

    def blocks(self, parent: SyntaxTreeNode) -> Iterator[_Line]:
        for index, node in enumerate(parent.children):
            if index and parent.type != "list_item":
                yield _Line("")
            yield from self._block(node)

    def _block(self, node: SyntaxTreeNode) -> Iterator[_Line]:
        match node.type:
            case "fence" | "code_block":
                yield from _code(node.content.removesuffix("\n"))
            case "heading":
                yield from _prose(self._marked(node, "*", ""))
            case "hr":
                yield _Line("───")
            case "blockquote":
                for line in self.blocks(node):
                    yield line if line.code or line.text.startswith(">") else _Line(f"> {line.text}")
            case "bullet_list" | "ordered_list":
                yield from self._list(node)
            case "table":
                yield from self._table(node)
            case _:
                yield from _prose(self._inline(node))

    def _list(self, node: SyntaxTreeNode) -> Iterator[_Line]:
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            marker = f"{number}. " if node.type == "ordered_list" else "• "
            lines = list(self.blocks(item))
            if not lines or lines[0].code:
                lines.insert(0, _Line(""))
            yield _Line(marker + lines[0].text)
            yield from (line if line.code else _Line(f"    {line.text}") for line in lines[1:])

    def _table(self, node: SyntaxTreeNode) -> Iterator[_Line]:
        """Aligned columns where they fit. Links and mentions are dead in a code block, so those tables become lists."""
        rows = [row.children for section in node.children for row in section.children]
        cells = [[self._plain(cell) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        linked = any(part.type in ("link", "page_link") for part in node.walk())
        if len(rows) > 1 and (linked or sum(widths) > _TABLE_COLUMNS):
            labels = [f"{heading}: " if (heading := self._marked(cell, "*", "")) else "" for cell in rows[0]]
            for row in rows[1:]:
                values = zip(labels, map(self._inline, row), strict=True)
                yield from _prose("• " + " · ".join(label + value for label, value in values))
        else:
            cells.insert(1, ["-" * width for width in widths])
            yield from _code("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))

    def _inline(self, node: SyntaxTreeNode, within: str = "") -> str:
        match node.type:
            case "text":
                pieces = _BARE_URL.split(node.content)  # A verbatim section links nothing by itself.
                return "".join(_link(p, "") if index % 2 else _literal(p) for index, p in enumerate(pieces))
            case "softbreak" | "hardbreak":
                return "\n"
            case "code_inline":
                return _literal(node.content) if "`" in node.content else f"`{escape(node.content)}`"
            case "link" | "image":
                return _link(str(node.attrs.get("href") or node.attrs.get("src") or ""), self._plain(node))
            case "page_link":
                mention = mention_of(node, self._message)
                user = mention.ids.get("slack", "")
                return f"<@{user}>" if re.fullmatch(ID, user) else _literal(mention.label)
            case kind if kind in _MARKS:
                return self._marked(node, _MARKS[kind], within)
        return "".join(self._inline(child, within) for child in node.children)

    def _marked(self, node: SyntaxTreeNode, mark: str, within: str) -> str:
        text = "".join(self._inline(child, within + mark) for child in node.children)
        if mark in within:
            return text
        return "\n".join(f"{mark}{line}{mark}" if line else "" for line in text.split("\n"))

    def _plain(self, node: SyntaxTreeNode) -> str:
        if node.type == "page_link":
            return mention_of(node, self._message).label
        if node.type in ("softbreak", "hardbreak"):
            return " "
        return node.content if node.type in ("text", "code_inline") else "".join(map(self._plain, node.children))


def _prose(text: str) -> Iterator[_Line]:
    return map(_Line, text.split("\n"))


def _code(text: str) -> Iterator[_Line]:
    unfenced = re.sub("``(?=`)", f"``{_BREAK}", escape(text))
    return (_Line(line, code=True) for line in unfenced.split("\n"))


def _literal(text: str) -> str:
    return escape(_OPENING_MARK.sub(rf"{_BREAK}\g<0>{_BREAK}", text))


def _link(url: str, label: str) -> str:
    # `<!here>` and `<@U1>` are links too, as far as Slack's syntax goes, so only known schemes get brackets.
    target = escape(quote(url, safe="%/:=&?~#+!$,;'@()*[]", errors="replace"))
    label = " ".join(label.split())
    link = f"<{target}>" if label in ("", url) else f"<{target}|{escape(label)}>"
    if url.lower().startswith(("http://", "https://", "mailto:")) and length(link) <= _LINK_CHARS:
        return link
    return _literal(f"{label} ({url})" if label and url and label != url else label or url)
