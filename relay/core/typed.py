"""Traps of YAML and TOML that people type by hand, or paste from a chat."""

import re

NO_COMMENT = re.compile(r"(?:[ \t]++#(?:[^\s#]| \d)\S*+(?:[ \t]++[^\s#]\S*+)*+)++")
"""The rest of a value that YAML takes for a comment, as in `Incident #42` and `ask in #ops`."""
_TRAPS = {
    "[\xa0\u2000-\u200b\u202f\u3000]": "has a no-break or other unusual space: type a plain one",
    r"[=:\[,]\s*[\u2018\u201c\u201e]": "has curly quotes: type straight ones",
    r"^\s*```": "is a Markdown fence: delete it",
    r'"[\w.:]*\\[^\\"]': "has a Windows path in double quotes: use single ones",
    r"[=\[,]\s*#\w": "has a # outside quotes, where it begins a comment: put the name in quotes",
}


def trap_near(text: str, line: int) -> str:
    """A sentence to follow a parser's complaint. It often notices a line late."""
    for number, row in reversed(list(enumerate(text.split("\n")[:line], 1))[-2:]):
        for pattern, advice in _TRAPS.items():
            if re.search(pattern, row):
                return f" Line {number} {advice}."
    return ""
