"""Markdown as HTML in which everyone's text stays text: no raw HTML, no images, and links only to the web and pages.

Obsidian's syntax is read only in pages. In a message, `#incidents` is no tag and `%%` hides nothing.
"""

import posixpath
import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from relay.core.links import LINK, LINK_WITH_REASON
from relay.graph import Entry, Page
from relay.graph.names import address, name_of, place_of
from relay.web.obsidian import Parts, anchor, boxes_plugin, obsidian_plugin

FORMATTED_CHARS = 64_000
"""Of a text with all that it embeds. The rest is shown as it was typed."""
CPU_SECONDS = 0.5
_MOST_EMBEDS, _DEEPEST_EMBED = 30, 3
_OWN_HEADING = re.compile(r"\[\[(?P<target>)#[^\[\]|\n]{1,200}(?:\|(?P<label>[^\[\]\n]{0,200}))?\]\](?P<reason>)")
_NOT_RELATIVE = re.compile(r"[^/#?]*:|//")
_NO_PAGE = "No page has this name"
_ATTACHMENT = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp|pdf|mp[34]|mov|webm|ogg|wav|m4a|canvas|base)$")


class _TooSlow(Exception):
    pass


@dataclass
class _Budget:
    chars: int = FORMATTED_CHARS
    embeds: int = _MOST_EMBEDS
    steps: int = 0
    parts: dict[str, Parts] = field(default_factory=dict)
    deadline: float = field(default_factory=lambda: time.thread_time() + CPU_SECONDS)


@dataclass(frozen=True)
class _Setting:
    """Where a text stands."""

    pages: Mapping[str, Entry]
    page: Entry | None = None
    read: Callable[[Entry], Page | None] | None = None
    within: tuple[tuple[str, str], ...] = ()
    """The embeds that led to it, each a page's name and a fragment."""
    budget: _Budget = field(default_factory=_Budget)

    @cached_property
    def _aims(self) -> dict[str, str]:
        return {link.written: link.target for link in self.page.links} if self.page else {}

    def named(self, target: str) -> Entry | None:
        if not (written := address(target)):
            return self.page
        names = (self._aims.get(written, written), written, name_of(written))
        return next(filter(None, map(self.pages.get, names)), None)

    def at(self, path: str) -> Entry | None:
        """From the page's folder, or else by name, as Obsidian does."""
        if path and self.page:
            place = place_of(posixpath.normpath(posixpath.join(posixpath.dirname(self.page.path), path)))
            parts = place.split("/")
            for start in range(len(parts)):
                if (entry := self.pages.get("/".join(parts[start:]))) and place_of(entry.path) == place:
                    return entry
        return self.named(path)


def is_web_address(url: str) -> bool:
    return url.lower().startswith(("https://", "http://", "mailto:"))


def page_url(name: str) -> str:
    return f"/pages/{quote(name, safe='', errors='replace')}"


def link_to(entry: Entry, url: str, label: str) -> Markup:
    return Markup('<a class="to" data-kind="{}" href="{}">{}</a>').format(entry.kind, url, label)


def dead_link(label: str, why: str = _NO_PAGE) -> Markup:
    return Markup('<span class="dead" title="{}">{}</span>').format(why, label)


def page_link(pages: Mapping[str, Entry], target: str, label: str = "") -> Markup:
    return _link(pages.get(address(target)) or pages.get(name_of(target)), target, "", label)


def render(pages: Mapping[str, Entry], markdown: str, page: Entry | None = None) -> Markup:
    """`page` is the one that the text is from, if any."""
    return _render(_PARSERS.page if page else _PARSERS.message, markdown, _Setting(pages, page))


def render_inline(pages: Mapping[str, Entry], markdown: str, page: Entry | None = None) -> Markup:
    return _render(_PARSERS.page if page else _PARSERS.message, markdown, _Setting(pages, page), inline=True)


def render_field(pages: Mapping[str, Entry], value: str, page: Entry) -> Markup:
    """Front matter is not Markdown, but it can hold links."""
    return _render(_PARSERS.field, value, _Setting(pages, page), inline=True)


def render_page(pages: Mapping[str, Entry], page: Page, read: Callable[[Entry], Page | None]) -> Markup:
    """`read` gives the pages that it embeds."""
    return _render(_PARSERS.page, page.body, _Setting(pages, page.entry, read))


def _render(parser: MarkdownIt, markdown: str, setting: _Setting, *, inline: bool = False) -> Markup:
    budget, end = setting.budget, len(markdown)
    if end > budget.chars:
        end = markdown.rfind("\n", 0, budget.chars) + 1
    budget.chars -= end
    env = {"setting": setting, "docId": str(budget.embeds) if setting.within else None}
    try:
        html = Markup((parser.renderInline if inline else parser.render)(markdown[:end], env))
    except (_TooSlow, RecursionError):
        html, end = Markup(), 0
    if inline or not (rest := markdown[end:]):
        return html + markdown[end:]
    note = "The rest is too long to format" if end else "This is too long or intricate to format"
    return html + Markup('<p class="more">{}, so it is shown as it was typed.</p><pre>{}</pre>').format(note, rest)


def _keep_time(state: Any, *_: object) -> bool:
    """A rule that never matches. Some texts cost the parser far more than their length."""
    budget = state.env["setting"].budget
    budget.steps += 1
    if budget.steps % 16 == 0 and time.thread_time() > budget.deadline:
        raise _TooSlow
    return False


def _href(entry: Entry, fragment: str) -> str:
    return page_url(entry.name) + (f"#{quote(anchor(fragment))}" if fragment else "")


def _why_dead(target: str) -> str:
    return "The board does not show attached files" if _ATTACHMENT.search(address(target)) else _NO_PAGE


def _link(entry: Entry | None, target: str, fragment: str, label: str) -> Markup:
    title = "" if fragment and not target else entry.title if entry else target
    label = label or " > ".join(filter(None, (title, *fragment.split("#"))))
    return link_to(entry, _href(entry, fragment), label) if entry else dead_link(label, _why_dead(target))


def _wiki(state: StateInline, silent: bool) -> bool:
    setting: _Setting = state.env["setting"]
    embeds = bool(setting.page) and state.src[state.pos] == "!"
    span = (state.src, state.pos + embeds, state.posMax)
    if not (match := LINK_WITH_REASON.match(*span) or (setting.page and _OWN_HEADING.match(*span))):
        return False
    if not silent:
        target, label = match["target"].strip().rstrip("\\"), (match["label"] or "").strip()
        fragment = match[0][2:].partition("]]")[0].partition("|")[0].partition("#")[2].rstrip("\\")
        entry = setting.named(target)
        if embeds and not entry:  # What follows the bar is a size.
            label = fragment = ""
        token = state.push("html_inline", "", 0)
        token.content = str(_link(entry, target, fragment, label))
        if embeds and entry:
            token.meta = {"embed": (entry, fragment)}
        if match["reason"]:
            reason = LINK.sub(lambda link: link["label"] or link["target"], match["reason"])
            state.push("html_inline", "", 0).content = str(Markup(' <span class="reason">({})</span>').format(reason))
    state.pos = match.end()
    return True


def _finish(state: StateCore) -> None:
    """Aims Markdown's links, fills in embeds, and takes out what the board must not send."""
    setting: _Setting = state.env["setting"]
    for at, block in enumerate(state.tokens):
        if setting.within:
            block.attrs.pop("id", None)
        if style := block.attrs.pop("style", None):  # The content security policy forbids it.
            block.attrs["class"] = str(style).removeprefix("text-align:")
        children, end = [], Token("link_close", "a", -1)
        for token in block.children or ():
            if token.type == "image":
                start, close = _ends(Token("link_open", "a", 1, attrs={"href": token.attrs["src"]}), setting)
                children += [start, _text(token.content or "image"), close]
                continue
            if token.type == "link_open":
                token, end = _ends(token, setting)
            elif token.type == "link_close":
                token = end
            elif "embed" in token.meta and not token.level and state.tokens[at - 1].type == "paragraph_open":
                _fill(state, at, token)
            children.append(token)
        block.children = children


def _ends(link: Token, setting: _Setting) -> tuple[Token, Token]:
    """What stands before and after a link's label."""
    if not is_web_address(href := str(link.attrs["href"])):
        path, _, fragment = map(unquote, href.partition("#"))
        if _NOT_RELATIVE.match(href):
            link.tag, link.attrs = "span", {"class": "dead", "title": f"The board does not link there: {unquote(href)}"}
        elif entry := setting.at(path):
            link.attrs = {"class": "to", "href": _href(entry, fragment)}
        elif "." in path or "/" in path:
            link.tag, link.attrs = "span", {"class": "dead", "title": f"{_why_dead(path)}: {unquote(href)}"}
        else:  # Such as handlers[0](event).
            return _text("["), _text(f"]({unquote(href)})")
    return link, Token("link_close", link.tag, -1)


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)


def _fill(state: StateCore, at: int, embed: Token) -> None:
    if (html := _embedded(state.md, state.env["setting"], *embed.meta["embed"])) is not None:
        embed.content = f'<div class="embed"><p class="meta">{embed.content}</p>{html}</div>'
        closing = next(one for one in state.tokens[at:] if one.type == "paragraph_close")
        state.tokens[at - 1].tag = closing.tag = "div"  # A paragraph cannot hold blocks.


def _embedded(parser: MarkdownIt, setting: _Setting, entry: Entry, fragment: str) -> Markup | None:
    """None where it stays a link: in a circle, past the limits, or for a part that the page does not have."""
    budget, this = setting.budget, (entry.name, fragment)
    circular = this in setting.within or (entry == setting.page and not fragment)
    if circular or not setting.read or not budget.embeds or len(setting.within) >= _DEEPEST_EMBED:
        return None
    budget.embeds -= 1
    inner = _Setting(setting.pages, entry, setting.read, (*setting.within, this), budget)
    if not (page := setting.read(entry)) or len(page.body) > FORMATTED_CHARS:
        return None
    if fragment and entry.name not in budget.parts:
        try:
            budget.parts[entry.name] = Parts(parser, page.body, {"setting": inner})
        except _TooSlow:
            return None
    text = budget.parts[entry.name].get(fragment) if fragment else page.body
    return _render(parser, text, inner) if text is not None and len(text) <= budget.chars else None


class _Parser(MarkdownIt):
    def __init__(self, preset: str) -> None:
        super().__init__(preset, {"html": False, "breaks": True, "linkify": True, "maxNesting": 60})
        # Only what has a scheme: `deploy.sh` and `main.py` would pass for hosts.
        self.inline.ruler.enable("linkify")
        self.inline.ruler.before("link", "wiki", _wiki)
        self.inline.ruler.before("text", "time", _keep_time)
        self.block.ruler.before("table", "time", _keep_time, {"alt": ["paragraph", "blockquote", "list"]})
        self.core.ruler.push("finish", _finish)
        if preset == "commonmark":
            self.enable(["table", "strikethrough"]).use(boxes_plugin)

    def validateLink(self, url: str) -> bool:
        return is_web_address(url)


class _PageParser(_Parser):
    def validateLink(self, url: str) -> bool:
        """`_ends` decides where it leads."""
        return MarkdownIt.validateLink(self, url)


class _Parsers(threading.local):
    """Each thread has its own, because linkify-it keeps its last match in itself."""

    @cached_property
    def message(self) -> MarkdownIt:
        return _Parser("commonmark")

    @cached_property
    def page(self) -> MarkdownIt:
        return _PageParser("commonmark").use(obsidian_plugin)

    @cached_property
    def field(self) -> MarkdownIt:
        return _Parser("zero")


_PARSERS = _Parsers()
