"""Markdown for GitHub, rewritten from its tree: only `[[person]]` pings, and nothing closes, links back or loads."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from relay.core.errors import RelayError
from relay.core.messages import Mention, Outgoing
from relay.core.pulls import inert, without_closing_words
from relay.platforms.github.addresses import LOGIN
from relay.platforms.rewriting import Kind, Piece, Rewriter, code

MOST_CHARS = 65_000
"""GitHub takes 65,536, and a marker follows."""

_SPECIAL = re.compile(r"[\\`*\[\]<~|$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_BLOCK_START = re.compile(r"^(?:(?=[#>+=-])|(\d+)(?=[.)](?:\s|$)))", re.MULTILINE)
_BARE_URL = re.compile(r"(https?://[\w.:/?#@!$&=%+~,;-]*[\w/=])", re.ASCII | re.IGNORECASE)
_LINKS_BACK = re.compile(r"/(?:issues|pull|discussions)/\d", re.IGNORECASE)
_ENDS_A_LOGIN = re.compile(r"[.,:;!?)]*(\s|$)|'s\b")


def render(message: Outgoing) -> str:
    body = _ForGitHub(message).render()
    if len(body) > MOST_CHARS:
        raise RelayError(f"That is {len(body):,} characters, and GitHub takes {MOST_CHARS:,}: shorten it.")
    return body


class _ForGitHub(Rewriter):
    def _person(self, mention: Mention) -> str | None:
        login = mention.ids.get("github", "").removeprefix("@")
        return f"@{login}" if LOGIN.fullmatch(login) else None

    def _plain(self, text: str) -> str:
        return _SPECIAL.sub(r"\\\g<0>", inert(text))

    def _paragraph(self, text: str) -> str:
        return _BLOCK_START.sub(r"\1\\", text)

    def _needs_space(self, written: str, last: str, kind: Kind, text: str) -> bool:
        joins_before = kind == "person" and written[-1:] not in " \n(*"
        return joins_before or (last == "person" and kind != "markup" and not _ENDS_A_LOGIN.match(text))

    def _unlinked(self, url: str, label: list[Piece]) -> list[Piece] | None:
        if not _LINKS_BACK.search(unquote(url)):
            return None
        return [code(url)] if label == [("text", url)] else [*label, ("text", " "), code(url)]

    def _words(self, text: str, linked: bool) -> Iterator[Piece]:
        for position, part in enumerate([text] if linked else _BARE_URL.split(text)):
            if position % 2 == 0:
                yield "text", part
            else:
                yield code(part) if _LINKS_BACK.search(unquote(part)) else ("markup", f"<{part}>")

    def _finished(self, inline: str) -> str:
        return without_closing_words(inline)
