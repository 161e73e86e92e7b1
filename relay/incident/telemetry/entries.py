"""Log lines as entries: JSON, logfmt or plain text, with a stack trace kept with the line that it belongs to."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import orjson

from relay.core.telemetry import SERVICE_LABELS, LogLine
from relay.core.text import cut

LEVELS = ("debug", "info", "warn", "error", "fatal")
MESSAGE_CHARS = 400
MOST_FRAMES = 6

_SPELLINGS = {name: name for name in LEVELS} | {
    "trace": "debug",
    "notice": "info",
    "information": "info",
    "warning": "warn",
    "err": "error",
    "severe": "error",
    "critical": "fatal",
    "crit": "fatal",
    "panic": "fatal",
    "10": "debug",
    "20": "debug",
    "30": "info",
    "40": "warn",
    "50": "error",
    "60": "fatal",
}
_LEVEL_KEYS = ("level", "severity_text", "severity", "levelname", "log.level", "lvl", "detected_level")
_MESSAGE_KEYS = ("msg", "message", "body", "event", "log")
_ERROR_KEYS = ("error", "err", "error.message", "err.message", "exception.message")
_STACK_KEYS = (
    *("stack", "stacktrace", "stack_trace", "exception", "exc_info", "traceback"),
    *("err.stack", "error.stack", "error.stack_trace", "exception.stacktrace"),
)
_STATUS_KEYS = ("status", "status_code", "http.status_code", "http.response.status_code", "code")
_REQUEST_KEYS = ("method", "http.method", "route", "http.route", "path", "uri", "url")
_SERVICE_KEYS = (*SERVICE_LABELS, "service.name")
_UNSAID = {"time", "timestamp", "ts", "@timestamp", "t", "asctime", *_LEVEL_KEYS, *_SERVICE_KEYS, *_STACK_KEYS}
_OPAQUE_KEY = re.compile(r"(trace|span|request|correlation)[._]?id$")

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_PAIR = re.compile(r'(?<!\S)([\w.@-]+)=("(?:[^"\\]|\\.)*"|\S*)')
_LEVEL_WORD = re.compile(rf"\b({'|'.join(name.upper() for name in _SPELLINGS if name.isalpha())})\b|\[([a-z]{{3,8}})\]")
_LEVEL_LETTER = re.compile(r"[IWEF]\d{4} \d\d:|panic:")
_LETTERS = {"I": "info", "W": "warn", "E": "error", "F": "fatal", "p": "fatal"}
"""As Kubernetes and Go begin their lines."""
_LEADING_TIME = re.compile(r"^\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d[.,\d]*(?:Z| UTC|[+-]\d\d:?\d\d)?\]?\s*")
_CONTINUES = re.compile(
    r"\s+\S|\s*$|Caused by|Traceback \(|During handling|The above exception|goroutine \d|created by "
)
_RAISED = re.compile(r"[\w.$]*(Error|Exception|Exit|Interrupt|Timeout)\w*(:|$)")
_CALL = re.compile(r"[\w./*()\[\]-]+\(.*\)$")
_FRAME = re.compile(r'\s*(at \S|File "|from \S+:\d|#\d+ |\S+\.\w+:\d+)')
_VARIABLE = re.compile(
    r"(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.]+"  # an e-mail address
    r"|(?<![\w-])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?<=-)[b-z0-9]{8,10}-[b-z0-9]{5}\b"  # a pod
    r"|(?<![a-z0-9])(?=[a-z]{0,12}\d[a-z]*\d)[a-z0-9]{6,}"  # an id
    r"|\b(?=[a-f]*\d)[0-9a-f]{4,}\b|\b[a-f]{7,}\b"
    r"|\d+(?:[.,:]\d+)*(?:[nµum]?s|[kmg]i?b)?",
    re.IGNORECASE,
)
_STACK_KEY = re.compile(r"(?:stack|stack_?trace|backtrace|traceback)$")
_STATUS = re.compile(
    r'(?:status|code|http|returned|returning|HTTP/[\d.]+"?)\W{1,3}([1-5]\d\d)\b(?![.,]\d)', re.IGNORECASE
)


@dataclass(frozen=True, kw_only=True)
class Entry:
    at: datetime
    level: str
    """One of `LEVELS`, or empty."""
    service: str
    message: str
    fields: str
    """Its other fields, as logfmt."""
    frames: tuple[str, ...]
    """The innermost first."""
    source: LogLine

    def redacted(self, redact: Callable[[str], str]) -> "Entry":
        """From the whole text, since a secret that was cut in two is no longer recognised."""
        return _entry(self.source, redact(self.source.text))

    @property
    def words(self) -> list[str]:
        return _VARIABLE.sub("*", self.message).split()

    @property
    def kind(self) -> tuple[str, ...]:
        """What two entries of one pattern never differ in."""
        place = _VARIABLE.sub("*", self.frames[0]) if self.frames else ""
        return self.service, self.level, place, *_STATUS.findall(self.message)


def entries(lines: Iterable[LogLine]) -> list[Entry]:
    """The lines come oldest first, and so do the entries."""
    return [_entry(group[0], "\n".join(line.text for line in group)) for group in _joined(lines)]


def _joined(lines: Iterable[LogLine]) -> list[list[LogLine]]:
    """Many shippers send each line of a stack trace by itself."""
    groups: list[list[LogLine]] = []
    latest: dict[frozenset[tuple[str, str]], list[LogLine]] = {}
    for line in lines:
        # Loki guesses a level for each line, so that label differs within one trace.
        stream = frozenset(pair for pair in line.labels.items() if pair[0] != "detected_level")
        group = latest.get(stream)
        if group and line.at - group[-1].at <= timedelta(seconds=1) and _continues(group, line.text):
            group.append(line)
        elif line.text.strip():
            latest[stream] = [line]
            groups.append(latest[stream])
    return groups


def _continues(group: Sequence[LogLine], text: str) -> bool:
    if group[0].text.lstrip().startswith("{") or text.lstrip().startswith("{"):
        return False
    previous = group[-1].text
    after_frame = previous[:1].isspace()
    return bool(
        _CONTINUES.match(text)
        or (_RAISED.match(text) and (previous.startswith("  ") or not _RAISED.match(group[0].text)))
        or (_CALL.match(text) and (after_frame or previous.startswith("goroutine ")))
    )


def _entry(line: LogLine, text: str) -> Entry:
    source = replace(line, text=text)
    text = _COLOUR.sub("", text).strip()
    fields = _fields(text)
    known = {**fields, **line.labels}
    said = text
    if fields:
        parts = [_take(fields, _MESSAGE_KEYS), _take(fields, _ERROR_KEYS)]
        if not any(parts):
            parts[0] = " ".join(fields.pop(key) for key in _REQUEST_KEYS if key in fields)
        if (status := _take(fields, _STATUS_KEYS)) and status not in _STATUS.findall(parts[0]):
            parts.append(f"status={status}")
        stack = _first(fields, _STACK_KEYS) or _take(fields, [key for key in fields if _STACK_KEY.search(key)])
        stack = stack if "\n" in stack else "\n".join(f"    at {frame}" for frame in stack.split(" -> ") if frame)
        said = "\n".join([" | ".join(filter(None, parts)), stack])
    first, *rest = [row[: 4 * MESSAGE_CHARS] for row in said.splitlines()] or [""]
    others = " ".join(
        f"{key}={cut(value, 120)}"
        for key, value in fields.items()
        if key not in _UNSAID and not _OPAQUE_KEY.search(key)
    )
    if fields and not known.keys() & {*_MESSAGE_KEYS, *_ERROR_KEYS, *_REQUEST_KEYS}:
        first, others = f"{others} {first}", ""
    causes = [row for row in rest if _RAISED.match(row.removeprefix("Caused by: ")) and row not in first]
    return Entry(
        at=line.at,
        level=_level(known, first.strip()),
        service=cut(_first(line.labels, SERVICE_LABELS[:-1]) or _first(known, _SERVICE_KEYS), 60),
        message=cut(" | ".join(filter(None, [_LEADING_TIME.sub("", first.strip()), *causes[-1:]])), MESSAGE_CHARS),
        fields=cut(others, 200),
        frames=_frames(rest, innermost_last="Traceback (" in said),
        source=source,
    )


def _fields(text: str) -> dict[str, str]:
    if text.startswith("{"):
        try:
            return dict(_flattened(orjson.loads(text)))
        except orjson.JSONDecodeError:
            return {}
    if _PAIR.match(text) and len(pairs := _PAIR.findall(text)) > 1 and not _PAIR.sub("", text).strip():
        return {key.lower(): _unquoted(value) for key, value in pairs}
    return {}


def _unquoted(value: str) -> str:
    return value[1:-1].replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"') if value[:1] == '"' else value


def _flattened(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and prefix.count(".") < 3:
            yield from _flattened(value, f"{prefix}{key.lower()}.")
        elif value is not None:
            yield prefix + key.lower(), str(value)


def _first(fields: Mapping[str, str], keys: Sequence[str]) -> str:
    return next((fields[key] for key in keys if fields.get(key)), "")


def _take(fields: dict[str, str], keys: Sequence[str]) -> str:
    return next((fields.pop(key) for key in keys if fields.get(key)), "")


def _level(fields: Mapping[str, str], text: str) -> str:
    stated = [fields.get(key, "") for key in _LEVEL_KEYS]
    written = [word for words in _LEVEL_WORD.findall(text[:120]) for word in words]
    failed = _RAISED.match(text) or "Traceback (" in text or any(code >= "500" for code in _STATUS.findall(text))
    implied = "error" if failed else ""
    if found := _LEVEL_LETTER.match(text):
        implied = _LETTERS[found[0][0]]
    return next((_SPELLINGS[word.lower()] for word in stated + written if word.lower() in _SPELLINGS), implied)


def _frames(rows: Sequence[str], *, innermost_last: bool) -> tuple[str, ...]:
    if not innermost_last:
        # The root cause comes last.
        rows = rows[max((place for place, row in enumerate(rows) if row.startswith("Caused by")), default=0) :]
    frames = [cut(row, 160) for row in rows if _FRAME.match(row)]
    return tuple((frames[::-1] if innermost_last else frames)[:MOST_FRAMES])
