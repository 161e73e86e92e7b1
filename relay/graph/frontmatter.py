"""Reading a page's YAML front matter, and changing one key of it without touching the rest."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from relay.core.limits import FRONT_MATTER_NESTING
from relay.core.typed import NO_COMMENT, trap_near
from relay.graph.problems import BadEdit, BrokenPage
from relay.graph.text import line_at

MAX_VALUES = 20_000
_OPENING = re.compile(r"\s*^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)
_NULLS = frozenset({"~", "null", "Null", "NULL"})
_PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|y|n)\Z)[^\W\d_][\w .,/@()'+-]*(?<! )")
_KEY = re.compile(r"[^\W\d][\w -]{0,80}(?<! )")
_PROSE_KEYS = ("title", "role")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Span(NamedTuple):
    """Offsets into the page of one key and its value."""

    start: int
    key_end: int
    value_start: int
    end: int


@dataclass
class FrontMatter:
    fields: dict[str, Any] = field(default_factory=dict)
    """Keys are casefolded, and every scalar is text."""
    spans: dict[str, Span] = field(default_factory=dict)
    end: int = 0
    body_start: int = 0


def read_front_matter(text: str) -> FrontMatter:
    opening = _OPENING.match(text)
    if not opening:
        return FrontMatter()
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise BrokenPage(1, "The front matter never ends: add a line with only --- below it.")
    matter = FrontMatter(end=closing.start(), body_start=closing.end())
    try:
        _Reader(text, opening.end(), closing.start()).fill(matter)
    except yaml.YAMLError as error:
        marks = [getattr(error, name, None) for name in ("context_mark", "problem_mark")]
        offset = next((mark.index for mark in marks if mark and mark.index), 0)
        why = getattr(error, "problem", "it holds a control character")
        line = line_at(text, opening.end() + offset)
        advice = trap_near(text, line) or " Write `key: value`, in quotes if the value has punctuation."
        raise BrokenPage(line, f"The front matter is not valid YAML ({why}).{advice}") from None
    return matter


class _Reader:
    """Builds values from the parser's events, since a loader gives no positions and has no limits."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._text, self._start = text, start
        self._next: Any = yaml.CBaseLoader(text[start:end]).get_event
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0
        self._end = 0

    def fill(self, matter: FrontMatter) -> None:
        self._next()
        if isinstance(self._next(), yaml.StreamEndEvent):
            return
        if not isinstance(event := self._next(), yaml.MappingStartEvent):
            raise self._broken(event, "The front matter must be lines of `key: value`, with a space after the colon.")
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            key = str(self._value(event, 1)).casefold()
            if key in matter.fields:
                raise self._broken(event, f"The key {key!r} is set twice: keep one.")
            value = self._next()
            matter.fields[key] = self._value(value, 1)
            base = self._start
            is_plain = isinstance(value, yaml.ScalarEvent) and not value.style
            if key in _PROSE_KEYS and is_plain and (rest := NO_COMMENT.match(self._text, base + self._end)):
                matter.fields[key], self._end = (value.value + rest[0]).strip(), rest.end() - base
            matter.spans[key] = Span(
                base + event.start_mark.index,
                base + event.end_mark.index,
                base + value.start_mark.index,
                base + self._end,
            )
        self._next()
        self._next()

    def _value(self, event: Any, depth: int) -> Any:
        counted = self._count
        self._count += 1
        self._end = event.end_mark.index
        if isinstance(event, yaml.ScalarEvent):
            value = "" if not event.style and event.value in _NULLS else event.value
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._broken(event, f"*{event.anchor} names no anchor: put the value in quotes.")
            value, size = self._anchors[event.anchor]
            self._count += size + len(str(value)) // 50
        else:
            value = self._collection(event, depth)
        if self._count > MAX_VALUES:
            raise self._broken(event, f"The front matter holds over {MAX_VALUES:,} values: move them to the body.")
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = value, self._count - counted
        return value

    def _collection(self, opening: Any, depth: int) -> Any:
        if depth >= FRONT_MATTER_NESTING:
            raise self._broken(opening, f"The front matter nests deeper than {FRONT_MATTER_NESTING}: flatten it.")
        items = []
        event: Any
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            items.append(self._value(event, depth + 1))
        if opening.flow_style:
            self._end = event.end_mark.index  # type: ignore[union-attr]
        if isinstance(opening, yaml.SequenceStartEvent):
            return items
        return dict(zip(map(str, items[::2]), items[1::2], strict=True))

    def _broken(self, event: Any, message: str) -> BrokenPage:
        return BrokenPage(line_at(self._text, self._start + event.start_mark.index), message)


def texts(value: Any) -> list[str]:
    """A field's values, whether it holds one or a list. To YAML, an unquoted `[[link]]` is a list in a list."""
    if isinstance(value, str):
        return [value.strip()] if value.strip() else []
    if isinstance(value, dict):
        return [f"{key}: {' '.join(texts(item))}" for key, item in value.items()]
    return [text for item in value or () for text in texts(item)]


def set_field(text: str, key: str, value: str | list[str] | None) -> str:
    if not _KEY.fullmatch(key):
        raise BadEdit(f"{key!r} cannot be a field's name: use letters, digits and underscores.")
    matter = read_front_matter(text)
    if matter.fields.get(key.casefold()) == value:
        return text
    span = matter.spans.get(key.casefold())
    if value is None:
        assert span
        edited = text[: text.rfind("\n", 0, span.start) + 1] + text[_end_of_line(text, span) + 1 :]
    elif span:
        edited = _replace_value(text, span, value)
    elif matter.body_start:
        edited = f"{text[: matter.end]}{key}:{_render(value)}\n{text[matter.end :]}"
    else:
        edited = f"---\n{key}:{_render(value)}\n---\n{text}"
    return _verified(edited, matter, key, value)


def add_to_field(text: str, key: str, item: str) -> str:
    """Lengthen a list in the style that it is written in."""
    matter = read_front_matter(text)
    value, span = matter.fields.get(key), matter.spans.get(key)
    if not (span and value and isinstance(value, list)):
        return set_field(text, key, [*texts(value), item])
    if text[span.value_start] == "[":
        last = text[: span.end - 1].rstrip()
        if "#" in text[text.rfind("\n", 0, len(last)) : len(last)]:  # It may be a comment, which would hide the item.
            first = span.value_start + 1
            return _verified(f"{text[:first]}{_scalar(item)}, {text[first:]}", matter, key, [item, *value])
        edited = f"{last}{'' if last.endswith(',') else ','} {_scalar(item)}{text[len(last) :]}"
    else:
        indent = " " * (span.value_start - text.rfind("\n", 0, span.value_start) - 1)
        end = _end_of_line(text, span)
        edited = f"{text[:end]}\n{indent}- {_scalar(item)}{text[end:]}"
    return _verified(edited, matter, key, [*value, item])


def _replace_value(text: str, span: Span, value: str | list[str]) -> str:
    end, line_end = len(text[: span.end].rstrip()), _end_of_line(text, span)
    comment = text[end:line_end]
    first, newline, rest = _render(value).partition("\n")
    return f"{text[: span.key_end]}:{first}{comment}{newline}{rest}{text[line_end:]}"


def _end_of_line(text: str, span: Span) -> int:
    return text.index("\n", len(text[: span.end].rstrip()))


def _render(value: str | list[str]) -> str:
    if isinstance(value, str):
        return f" {_scalar(value)}"
    # An item to a line, so that one can be undone or merged without the others.
    return "".join(f"\n  - {_scalar(item)}" for item in value) or " []"


def _scalar(value: str) -> str:
    if _PLAIN.fullmatch(value):
        return value
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def _verified(edited: str, before: FrontMatter, key: str, value: Any) -> str:
    wanted = {name: held for name, held in (before.fields | {key.casefold(): value}).items() if held is not None}
    try:
        if read_front_matter(edited).fields == wanted:
            return edited
    except BrokenPage:
        pass
    raise BadEdit(f"The front matter is written in a way that {key!r} cannot be set alone: replace its text instead.")
