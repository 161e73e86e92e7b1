"""Markdown as HTML in which everyone's text stays text: no raw HTML, no images, and links only to the web and pages."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from relay.core.links import LINK, LINK_WITH_REASON
from relay.graph import Entry, Link
from relay.graph.names import address, name_of

_BOX = re.compile(r"\[([ xX])\](?= )")


def is_web_address(url: str) -> bool:
    return url.lower().startswith(("https://", "http://", "mailto:"))


def page_url(name: str) -> str:
    return f"/pages/{quote(name, safe='', errors='replace')}"


def page_link(pages: Mapping[str, Entry], target: str, label: str = "") -> Markup:
    if not (entry := pages.get(address(target)) or pages.get(name_of(target))):
        return Markup('<span class="dead" title="No page has this name">{}</span>').format(label or target)
    return Markup('<a class="to" data-kind="{}" href="{}">{}</a>').format(
        entry.kind, page_url(entry.name), label or entry.title
    )


def render(pages: Mapping[str, Entry], markdown: str, links: Sequence[Link] = ()) -> Markup:
    """`links` are those of the page that the text is from, which lead where they do from there."""
    local = {link.written: pages[link.target] for link in links if link.target in pages}
    return Markup(_PARSER.render(markdown, {"pages": {**pages, **local} if local else pages}))


def render_inline(pages: Mapping[str, Entry], markdown: str) -> Markup:
    return Markup(_PARSER.renderInline(markdown, {"pages": pages}))


def _wiki(state: StateInline, silent: bool) -> bool:
    if match := LINK_WITH_REASON.match(state.src, state.pos, state.posMax):
        html = page_link(state.env["pages"], match["target"].strip(), (match["label"] or "").strip())
        if match["reason"]:
            reason = LINK.sub(lambda link: link["label"] or link["target"], match["reason"])
            html += Markup(' <span class="reason">({})</span>').format(reason)
    elif state.pos == 0 and (match := _BOX.match(state.src, 0, state.posMax)):
        html = Markup('<input type="checkbox" disabled{}>').format(" checked" if match[1].strip() else "")
    else:
        return False
    if not silent:
        state.push("html_inline", "", 0).content = str(html)
    state.pos = match.end()
    return True


def _image_as_link(renderer: object, tokens: Sequence[Token], at: int, *_: Any) -> str:
    image = tokens[at]
    return str(Markup('<a href="{}">{}</a>').format(image.attrs["src"], image.content or "image"))


def _cell(renderer: object, tokens: Sequence[Token], at: int, *_: Any) -> str:
    """Without the inline style that aligns it, which the content security policy forbids."""
    return f"<{tokens[at].tag}>"


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_web_address(url)


_PARSER = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_PARSER.inline.ruler.before("link", "wiki", _wiki)
_PARSER.add_render_rule("image", _image_as_link)
_PARSER.add_render_rule("th_open", _cell)
_PARSER.add_render_rule("td_open", _cell)
