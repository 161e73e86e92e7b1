"""Small helpers for putting other people's text into Relay's own."""

import re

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
