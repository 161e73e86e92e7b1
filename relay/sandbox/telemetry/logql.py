"""The LogQL that people commonly write. What is built on a count of lines is left to the PromQL evaluator."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

import promql_parser

from relay.core.telemetry import METRIC_NAME, LogLine
from relay.sandbox.telemetry import promql
from relay.sandbox.telemetry.functions import COMPARISONS
from relay.sandbox.telemetry.promql import BadQuery, Labels, unsupported

Stage: TypeAlias = Callable[[LogLine], LogLine | None]

ERROR = "__error__"

_STRING = r'(?:"(?:[^"\\]|\\.)*"|`[^`]*`)'
_SELECTOR = re.compile(rf'\s*\{{(?:{_STRING}|[^}}"`])*\}}')
_LINE_FILTER = re.compile(rf"\s*(\|=|!=|\|~|!~)\s*({_STRING}(?:\s+or\s+{_STRING})*)")
_TEST = rf"(\w+)\s*(=~|!~|!=|==|>=|<=|=|>|<)\s*({_STRING}|-?\d+(?:\.\d+)?(?![\w.]))"
_LABEL_FILTER = re.compile(rf"\s*\|\s*({_TEST}(?:\s*(?:,|and\b|or\b)\s*{_TEST})*)")
_PARSER = re.compile(r"\s*\|\s*(json|logfmt)\s*(?=$|[|!])")
_LINE_FORMAT = re.compile(rf"\s*\|\s*line_format\s*({_STRING})")
_FIELD = re.compile(r"\{\{\s*\.(\w+)\s*\}\}")
_COUNT = re.compile(rf'(\w+)\s*\(\s*(\{{(?:{_STRING}|[^\["`])*)\[(\w+)\]((?:{_STRING}|[^)"`])*)\)')


def select(query: str, lines: Iterable[LogLine]) -> list[LogLine]:
    if not (selector := _SELECTOR.match(query)):
        raise BadQuery('parse error: a query starts with a stream selector, such as {service="api"}')
    try:
        matches = promql.matcher(promql.parse(selector[0]))
    except BadQuery as error:
        if "non-empty matcher" not in str(error):
            raise
        raise BadQuery(
            'a selector needs a matcher that the empty value does not meet: app=~".*" is refused, app=~".+" is not'
        ) from None
    kept = [line for line in lines if matches(line.labels)]
    for stage in _stages(query[selector.end() :]):
        kept = [passed for line in kept if (passed := stage(line))]
    return kept


def count(query: str, lines: Sequence[LogLine], times: Sequence[float]) -> dict[Labels, list[tuple[float, float]]]:
    """Each line becomes a point of a made-up metric, which PromQL then counts."""
    series: dict[Labels, list[tuple[float, float]]] = defaultdict(list)

    def as_promql(found: re.Match[str]) -> str:
        function, selection, span, pipeline = found.groups()
        if function not in ("count_over_time", "rate"):
            raise unsupported(f"{function}() on logs (count_over_time and rate are)")
        name = f"lines{found.start()}"
        for line in select(selection + pipeline, lines):
            if not times[0] - _seconds(span) < line.at.timestamp() <= times[-1]:
                continue
            if line.labels.get(ERROR):
                raise BadQuery(f"pipeline error: '{line.labels[ERROR]}'. Skip such lines with | {ERROR}=\"\"")
            series[frozenset({**line.labels, METRIC_NAME: name}.items())].append((line.at.timestamp(), 1))
        return f"(count_over_time({name}[{span}]) / {_seconds(span) if function == 'rate' else 1})"

    rewritten, counts = _COUNT.subn(as_promql, query)
    if not counts or "{" in rewritten:
        raise BadQuery('parse error: expected {label="value"} with filters, or count_over_time({…}[1m]) and the like')
    return promql.Evaluator(series).over(promql.parse(rewritten), times)


def _seconds(span: str) -> float:
    try:
        return promql_parser.parse_duration(span).total_seconds()
    except ValueError:
        raise BadQuery(f"parse error: not a valid duration string: {span}") from None


def _stages(pipeline: str) -> Iterator[Stage]:
    while pipeline.strip():
        if found := _LINE_FILTER.match(pipeline):
            yield _line_filter(found[1], [_text(each) for each in re.findall(_STRING, found[2])])
        elif found := _PARSER.match(pipeline):
            yield _json if found[1] == "json" else _logfmt
        elif found := _LINE_FORMAT.match(pipeline):
            yield _line_format(_text(found[1]))
        elif found := _LABEL_FILTER.match(pipeline):
            yield _label_filter(found[1])
        else:
            raise BadQuery(
                f"parse error at `{pipeline.strip()[:60]}`: this server takes line filters (|= != |~ !~), | json, "
                "| logfmt, | line_format, and label filters on strings and plain numbers"
            )
        pipeline = pipeline[found.end() :]


def _text(literal: str) -> str:
    try:
        return literal[1:-1] if literal[0] == "`" else str(json.loads(literal))
    except ValueError:
        raise BadQuery(f"parse error: invalid char escape in {literal}; put a regular expression in `…`") from None


def _line_filter(operator: str, texts: list[str]) -> Stage:
    patterns = [promql.regex(text if "~" in operator else re.escape(text)) for text in texts]
    return lambda line: line if any(each.search(line.text) for each in patterns) == (operator[0] == "|") else None


def _line_format(template: str) -> Stage:
    if "{{" in _FIELD.sub("", template):
        raise unsupported("a template with more than {{.label}}")
    return lambda line: replace(line, text=_FIELD.sub(lambda field: line.labels.get(field[1], ""), template))


def _label_filter(text: str) -> Stage:
    either: list[list[Callable[[LogLine], bool]]] = [[]]
    for joint, *test in re.findall(rf"(\bor\s+)?{_TEST}", text):
        if joint:
            either.append([])
        either[-1].append(_test(*test))
    return lambda line: line if any(all(test(line) for test in tests) for tests in either) else None


def _test(label: str, operator: str, literal: str) -> Callable[[LogLine], bool]:
    if literal[0] in '"`' and operator in ("=", "!=", "=~", "!~"):
        pattern = promql.regex(_text(literal) if "~" in operator else re.escape(_text(literal)))
        return lambda line: bool(pattern.fullmatch(line.labels.get(label, ""))) == (operator[0] == "=")
    if literal[0] in '"`' or "~" in operator:
        raise BadQuery(f"parse error: {operator} cannot take {literal}")

    def compare(line: LogLine) -> bool:
        with suppress(KeyError, ValueError):
            return COMPARISONS["==" if operator == "=" else operator](float(line.labels[label]), float(literal))
        # Loki lets through what it cannot convert, but not what lacks the label.
        return label in line.labels

    return compare


def _json(line: LogLine) -> LogLine:
    with suppress(ValueError):
        if isinstance(record := json.loads(line.text), dict):
            return _extracted(line, _flattened(record))
    return replace(line, labels={**line.labels, ERROR: "JSONParserErr"})


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}_")
        elif not isinstance(value, list | None):
            yield prefix + key, value if isinstance(value, str) else json.dumps(value)


def _logfmt(line: LogLine) -> LogLine:
    pairs = re.findall(r'([^\s="]+)=(?:"((?:[^"\\]|\\.)*)"|(\S*))', line.text)
    return _extracted(line, ((key, quoted.replace('\\"', '"') or bare) for key, quoted, bare in pairs))


def _extracted(line: LogLine, fields: Iterable[tuple[str, str]]) -> LogLine:
    named = ((re.sub(r"\W", "_", key), value) for key, value in fields if value)
    added = {f"{key}_extracted" if key in line.labels else key: value for key, value in named}
    return replace(line, labels={**line.labels, **added})
