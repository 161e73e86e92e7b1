"""Runs every finder over a text, and puts a marker where each credential was."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeVar, cast

from relay.policy.redaction.commands import in_commands
from relay.policy.redaction.documents import in_documents
from relay.policy.redaction.names import LONGEST_NAME, judge
from relay.policy.redaction.pairs import in_pairs
from relay.policy.redaction.phrases import in_phrases
from relay.policy.redaction.tokens import private_keys, provider_tokens
from relay.policy.redaction.values import Span

_Json = TypeVar("_Json")

_SHORTEST_KNOWN = 8
_SHORT_CHARS, _LONG_CHARS = 300, 50_000
_PASSES = 4
_CHARS_BEFORE, _CHARS_AFTER = 8_000, 2_000
"""How far around a part its credentials are looked for. A private key is known by its first line."""
_MARKER = re.compile(r"\[redacted [a-z ]{1,24}\]")
_LINE_BREAK = r"([\n\r\v\f\x1c-\x1e\x85\u2028\u2029]|\\{1,4}[nr])"


class Redactor:
    def __init__(self, known: Iterable[str] = ()) -> None:
        """`known` holds the values of Relay's own secrets, which are removed whatever they look like."""
        self._known = {secret.strip() for secret in known if len(secret.strip()) >= _SHORTEST_KNOWN}
        self._short = lru_cache(maxsize=2048)(self._text)
        self._long = lru_cache(maxsize=4)(self._text)

    def text(self, text: str) -> str:
        """The text without its credentials, with every line where it was."""
        if len(text) <= _SHORT_CHARS:  # The same names, ids and keys come again and again.
            return self._short(text)
        # What the model is shown comes straight back, on its way to the log.
        return self._long(text) if len(text) <= _LONG_CHARS else self._text(text)

    def _text(self, text: str) -> str:
        # Removing one credential can uncover another that was glued to it.
        for _ in range(_PASSES):
            spans = self._find(text)
            if not spans:
                break
            text = _replace(text, spans)
        return text

    def part(self, text: str, start: int, end: int) -> str:
        """`text[start:end]` without its credentials, also those that are only known by what lies outside it."""
        first = max(start - _CHARS_BEFORE, 0)
        start, end, around = start - first, end - first, text[first : end + _CHARS_AFTER]
        spans = [(max(a, start) - start, min(b, end) - start, kind) for a, b, kind in self._find(around)]
        return self._text(_replace(around[start:end], [span for span in spans if span[0] < span[1]]))

    def value(self, value: _Json) -> _Json:
        """A copy with every string redacted, keys too. A key such as `password` marks its value as a secret."""
        return cast(_Json, self._walk(value, ""))

    def _walk(self, value: Any, name: object) -> Any:
        if isinstance(value, str):
            text = self._field(str(name), self.text(value))
            return value if text == value else text
        if isinstance(value, dict):
            return {self._walk(key, ""): self._walk(item, key) for key, item in value.items()}
        if isinstance(value, list | tuple):
            items = [self._walk(item, name) for item in value]
            return items if isinstance(value, list) else tuple(items)
        return value

    def _field(self, name: str, text: str) -> str:
        name = name[-LONGEST_NAME:]
        if not judge(name):
            return text
        label = f'{name}: "'
        spans = self._find(label + text.replace('"', "'") + '"')
        return _replace(text, [(a - len(label), b - len(label), kind) for a, b, kind in spans if a >= len(label)])

    def _find(self, text: str) -> list[Span]:
        # No pattern crosses a NUL, so what is already redacted stays as it is.
        text = _MARKER.sub(lambda marker: "\0" * len(marker[0]), text)
        lower = text.replace("İ", "I").lower()  # The one letter whose lower case is longer.
        known = [(*at.span(), "secret") for s in self._known if s in text for at in re.finditer(re.escape(s), text)]
        placed = [span for find in (in_phrases, in_commands, in_documents, in_pairs) for span in find(text, lower)]
        return [*private_keys(text), *provider_tokens(text), *known, *placed]


def _replace(text: str, spans: list[Span]) -> str:
    """Overlapping spans join, under the kind of the first."""
    joined: list[Span] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]), joined[-1][2])
        else:
            joined.append((start, end, kind))
    pieces, done = [], 0
    for start, end, kind in joined:
        lines = re.split(_LINE_BREAK, text[start:end])
        lines[::2] = [line and f"[redacted {kind}]" for line in lines[::2]]
        pieces += [text[done:start], *lines]
        done = end
    return "".join(pieces) + text[done:]
