"""Small helpers for putting other people's text into Relay's own."""

import re

_ENCODED = re.compile(
    r"(?m)(?:^[-+ ][ \t]*+[A-Za-z0-9+/]{60,}+=*\r?$\n?)++"
    r"(?:^[-+ ][ \t]*+(?:[A-Za-z0-9+/]{16,}+=*|[A-Za-z0-9+/]*+=+)\r?$)?"
)
_MARKUP = re.compile(r"[\\`*\[\]<~]|(?<!\w)_|_(?!\w)")


def literal(text: str) -> str:
    """One line that Markdown shows as it was written."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… [{len(text) - most:,} more characters]"


def cut(text: str, most: int) -> str:
    """One line, so that text from outside cannot pose as another row."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def without_encoded_lines(diff: str) -> str:
    """A hunk can lie inside a private key, where no BEGIN line shows a redactor what it is."""

    def masked(block: re.Match[str]) -> str:
        if not block[0].strip("+- \t\r\n0123456789abcdef"):
            return block[0]  # Hashes.
        return re.sub(r"(?m)^(.)[ \t]*\S+", r"\1[encoded data]", block[0])

    return _ENCODED.sub(masked, diff)
