"""What Obsidian adds to Markdown and no markdown-it plugin reads: comments, callouts, highlights, tags and anchors."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from textwrap import dedent
from unicodedata import normalize
from urllib.parse import urlencode

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.footnote import footnote_plugin

from relay.graph.names import letters

_COMMENTS = {"%%": "%%", "<!--": "-->"}
_CODE_OR_COMMENT = re.compile(r"\\.|(`++)(?:[^`\n]{1,500}+|(?!\1(?!`))`++){1,20}+\1|`++|%%|<!--")
_CALLOUT = re.compile(r"\[!(?P<kind>[\w-]{1,40})(?:\|[^\]\n]{0,80})?\](?P<fold>[+-]?)(?P<title>.*)\n?")
_BOX = re.compile(r"\[([^\]\n])\](?=\s|$)")
_BLOCK_ID = re.compile(r"(?:^|(?<=[\s\]]))\^([A-Za-z0-9-]{1,100})\Z")
_HIGHLIGHT = re.compile(r"==(?=[^\s=])(?:[^=]{1,2000}+|=(?!=)){1,20}+(?<=\S)==")
_TAG = re.compile(r"(?<!\S)#(?!\d++(?![\w/-]))[\w/-]++")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_LINK_SYNTAX = re.compile(r"\[\[[^\[\]|]{1,200}\||\]\([^()]{0,2000}\)")


def obsidian_plugin(parser: MarkdownIt) -> None:
    parser.use(footnote_plugin)
    parser.core.ruler.after("normalize", "comments", _comments)
    parser.core.ruler.before("inline", "callouts", _callouts)
    parser.core.ruler.before("inline", "anchors", _anchors)
    parser.inline.ruler.push("highlight", _highlight)
    parser.inline.ruler.push("tag", _tag)
    parser.inline.ruler.push("break", _break)


def boxes_plugin(parser: MarkdownIt) -> None:
    """markdown-it's own task lists know only a space and an x."""
    parser.core.ruler.before("inline", "boxes", _boxes)


def anchor(fragment: str) -> str:
    """The id for what follows a link's `#`. Of letters alone, so that Obsidian's and GitHub's spellings agree."""
    last = normalize("NFC", fragment).rpartition("#")[2].strip()
    return f"b-{last[1:].lower()}" if _BLOCK_ID.match(last) else f"h-{letters(last)}"


class Parts:
    """The sections and blocks of a text that a link can name."""

    def __init__(self, parser: MarkdownIt, markdown: str, env: dict[str, object]) -> None:
        state = StateCore(markdown, parser, env)
        _comments(state)
        parser.block.parse(state.src, parser, env, state.tokens)
        _anchors(state)
        self._named, self._lines = [token for token in state.tokens if "id" in token.attrs], state.src.split("\n")

    def get(self, fragment: str) -> str | None:
        wanted, later = anchor(fragment), iter(self._named)
        if not (token := next((one for one in later if one.attrs["id"] == wanted), None)) or not token.map:
            return None
        start, end = token.map
        if token.type == "heading_open":
            ends = (one.map[0] for one in later if one.map and one.type == token.type and one.tag <= token.tag)
            end = next(ends, len(self._lines))
        return dedent("\n".join(self._lines[start:end]))


def _comments(state: StateCore) -> None:
    """They go before the blocks are read, since one can span several. One that never ends hides nothing."""
    text = state.src
    if not (ending := {opening for opening in _COMMENTS if opening in text}):
        return
    blocks: list[Token] = []
    state.md.block.parse(text, state.md, {**state.env, "references": {}, "footnotes": {}}, blocks)
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    code = [starts[line] for one in blocks if one.type in ("fence", "code_block") for line in one.map or ()]
    kept, copied, at = [], 0, 0
    while found := _CODE_OR_COMMENT.search(text, at):
        start, at = found.span()
        if found[0] not in ending or bisect_right(code, start) % 2:
            continue
        if (end := text.find(_COMMENTS[found[0]], at)) < 0:
            ending.remove(found[0])
            continue
        at = end + len(_COMMENTS[found[0]])
        at += text[start - 1 : start] in ("", "\n") and text.startswith("\n", at)
        kept.append(text[copied:start])
        copied = at
    state.src = "".join([*kept, text[copied:]])


def _callouts(state: StateCore) -> None:
    tokens, made, quotes, at = state.tokens, [], list[Token](), 0
    while at < len(tokens):
        made.append(token := tokens[at])
        at += 1
        if token.type == "blockquote_close":
            token.tag = quotes.pop().tag
        if token.type != "blockquote_open":
            continue
        quotes.append(token)
        if tokens[at].type == "paragraph_open" and (found := _CALLOUT.match(tokens[at + 1].content)):
            token.tag, tag = ("details", "summary") if found["fold"] else ("div", "p")
            token.attrs = {"class": "callout", "data-callout": found["kind"].lower()}
            if found["fold"] == "+":
                token.attrs["open"] = ""
            made += [
                Token("title_open", tag, 1, attrs={"class": "callout-title"}),
                Token("inline", "", 0, content=found["title"].strip() or found["kind"].capitalize(), children=[]),
                Token("title_close", tag, -1),
            ]
            tokens[at + 1].content = tokens[at + 1].content[found.end() :]
            at += 0 if tokens[at + 1].content else 3
    state.tokens = made


def _anchors(state: StateCore) -> None:
    seen = Counter[str]()
    opened: list[Token] = []
    closed: Token | None = None
    before: Token | None = None
    for token in state.tokens:
        if token.nesting > 0:
            opened.append(token)
            before, closed = closed, None
        elif token.nesting < 0:
            closed = opened.pop()
        elif token.type != "inline":
            closed = token
        elif opened and opened[-1].type == "heading_open":
            name = anchor(_LINK_SYNTAX.sub("", token.content).replace("#", "").lstrip("^"))
            opened[-1].attrs["id"] = f"{name}{seen[name] or ''}"
            seen[name] += 1
        elif opened and (found := _BLOCK_ID.search(token.content, max(len(token.content) - 101, 0))):
            token.content = token.content[: found.start()].rstrip()
            # On a line of its own it names the block above.
            named = before if before and not token.content and "id" not in before.attrs else _block(opened)
            named.attrs["id"] = anchor(found[0])


def _block(opened: Sequence[Token]) -> Token:
    """The list item that the text is in, or else the outermost block."""
    return next((token for token in reversed(opened) if token.type == "list_item_open"), opened[0])


def _boxes(state: StateCore) -> None:
    for item, paragraph, text in zip(state.tokens, state.tokens[1:], state.tokens[2:], strict=False):
        if (item.type, paragraph.type) == ("list_item_open", "paragraph_open") and (found := _BOX.match(text.content)):
            mark = found[1].strip()
            item.attrs["class"] = "todo done" if mark in ("x", "X") else "todo"
            if mark in ("", "x", "X"):
                box = Markup('<input type="checkbox" disabled{}>').format(" checked" * bool(mark))
            else:
                box = Markup('<span class="ticked">{}</span>').format(mark)
            text.content, text.children = text.content[found.end() :], [Token("html_inline", "", 0, content=str(box))]


def _highlight(state: StateInline, silent: bool) -> bool:
    if silent or not (found := _HIGHLIGHT.match(state.src, state.pos, state.posMax)):
        return False
    limit = state.posMax
    state.push("mark_open", "mark", 1)
    state.pos, state.posMax = found.start() + 2, found.end() - 2
    state.md.inline.tokenize(state)
    state.push("mark_close", "mark", -1)
    state.pos, state.posMax = max(state.pos, found.end()), limit
    return True


def _tag(state: StateInline, silent: bool) -> bool:
    if silent or state.linkLevel or not (found := _TAG.match(state.src, state.pos, state.posMax)):
        return False
    link = Markup('<a class="tag" href="/pages?{}">{}</a>').format(urlencode({"q": f'"{found[0]}"'}), found[0])
    state.push("html_inline", "", 0).content = str(link)
    state.pos = found.end()
    return True


def _break(state: StateInline, silent: bool) -> bool:
    """The one way to break a line in a table."""
    if silent or not (found := _BREAK.match(state.src, state.pos, state.posMax)):
        return False
    state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True
