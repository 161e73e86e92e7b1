"""Markdown for Linear, rewritten from its syntax tree so that only `[[person]]` can ping and no image loads."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from relay.core.messages import Mention, Outgoing
from relay.platforms.markdown import mention_of, parse
from relay.platforms.rewriting import Kind, Piece, Rewriter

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
    return _ForLinear(message, profile_urls).render()


class _ForLinear(Rewriter):
    def __init__(self, message: Outgoing, profile_urls: Mapping[str, str]) -> None:
        super().__init__(message)
        self._profile_urls = profile_urls

    def _person(self, mention: Mention) -> str | None:
        return self._profile_urls.get(mention.ids.get("linear", ""))

    def _plain(self, text: str) -> str:
        text = re.sub(r"[^\s(]+", lambda word: _last_segment(word[0]) if _is_profile(word[0]) else word[0], text)
        text = _URL_OR_AT_SIGN.sub(lambda match: match["url"] or "@\N{ZERO WIDTH SPACE}", text)
        return _SPECIAL.sub(r"\\\g<0>", text)

    def _paragraph(self, text: str) -> str:
        return _BLOCK_START.sub(r"\1\2\\", text)

    def _needs_space(self, written: str, last: str, kind: Kind, text: str) -> bool:
        starts_url = kind == "person" and bool(written) and not written[-1].isspace()
        return starts_url or (last == "person" and not _ENDS_A_URL.match(text))

    def _unlinked(self, url: str, label: list[Piece]) -> list[Piece] | None:
        return label if _is_profile(url) else None

    def _marked(self, mark: str, inner: list[Piece]) -> list[Piece]:
        # A mark that touched a profile URL could be read as part of it.
        return inner if any(kind == "person" for kind, _ in inner[:1] + inner[-1:]) else super()._marked(mark, inner)


def _is_profile(url: str) -> bool:
    url = unquote(url).lower()
    return "linear.app" in url and "/profiles/" in url


def _last_segment(url: str) -> str:
    return unquote(url).rstrip("/").rpartition("/")[2]
