"""The one Markdown parser behind every platform's renderer. It adds a `page_link` token for `[[page]]`."""

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

from relay.core.links import LINK
from relay.core.messages import Mention, Outgoing


def _page_link(state: StateInline, silent: bool) -> bool:
    match = LINK.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        token = state.push("page_link", "", 0)
        token.content = match["target"].strip()
        token.info = (match["label"] or "").strip()
    state.pos = match.end()
    return True


_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable(["table", "strikethrough"])
_PARSER.inline.ruler.before("link", "page_link", _page_link)


def parse(markdown: str) -> SyntaxTreeNode:
    return SyntaxTreeNode(_PARSER.parse(markdown))


def mention_of(link: SyntaxTreeNode, message: Outgoing) -> Mention:
    """What a `page_link` node stands for. One that names no page is only its own text."""
    known = message.mention(link.content)
    return Mention(link.info or (known.label if known else link.content), known.ids if known else {})
