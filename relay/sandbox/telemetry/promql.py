"""The PromQL that people commonly write, evaluated on series in memory. The rest is refused by name."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import promql_parser as ast

from relay.core.telemetry import METRIC_NAME
from relay.sandbox.telemetry import functions
from relay.sandbox.telemetry.functions import Points

Labels: TypeAlias = frozenset[tuple[str, str]]
Vector: TypeAlias = dict[Labels, float]

LOOKBACK = 300


class BadQuery(Exception):
    """Answered with a 400."""


def unsupported(what: str) -> BadQuery:
    return BadQuery(f"{what} is not supported by this server; use a simpler query")


def parse(query: str) -> ast.Expr:
    try:
        return ast.parse(query)
    except ValueError as error:
        raise BadQuery(f"parse error: {error}") from None


def matcher(selector: ast.Expr) -> Callable[[Mapping[str, str]], bool]:
    if not isinstance(selector, ast.VectorSelector) or selector.matchers.or_matchers:
        raise BadQuery('parse error: expected a selector such as {label="value"}, with commas between its matchers')
    if selector.at:
        raise unsupported("the @ modifier")
    rules = [(METRIC_NAME, re.compile(re.escape(selector.name)), True)] if selector.name else []
    for each in selector.matchers.matchers:
        pattern = each.value if each.op in (ast.MatchOp.Re, ast.MatchOp.NotRe) else re.escape(each.value)
        rules.append((each.name, regex(pattern), each.op in (ast.MatchOp.Equal, ast.MatchOp.Re)))
    return lambda labels: all(bool(rule.fullmatch(labels.get(name, ""))) == wanted for name, rule, wanted in rules)


def regex(pattern: str) -> re.Pattern[str]:
    try:
        if re.search(r"\(\?<?[=!]", pattern):
            raise re.error("RE2 has no lookaround")
        # RE2 takes this flag anywhere, and Python only at the start.
        return re.compile(pattern.replace("(?i)", ""), re.IGNORECASE if "(?i)" in pattern else 0)
    except re.error as error:
        raise BadQuery(f"parse error: error parsing regexp: {error}") from None


class Evaluator:
    """For one query, since it remembers what each selector matched."""

    def __init__(self, series: Mapping[Labels, Points]) -> None:
        self._series = series
        self._matched: dict[str, list[Labels]] = {}

    def over(self, expression: ast.Expr, times: Iterable[float]) -> dict[Labels, list[tuple[float, float]]]:
        result = defaultdict(list)
        for at in times:
            try:
                value = self._value(expression, at)
            except (ArithmeticError, ValueError) as error:
                raise unsupported(f"this arithmetic ({error})") from None
            vector: Vector = value if isinstance(value, dict) else {frozenset(): value}
            for labels, number in vector.items():
                result[labels].append((at, float(number)))
        return result

    def _value(self, node: ast.Expr, at: float) -> Any:
        """A vector, or a number."""
        match node:
            case ast.NumberLiteral():
                return node.val
            case ast.ParenExpr():
                return self._value(node.expr, at)
            case ast.UnaryExpr():
                return _binary("*", self._value(node.expr, at), -1.0, None)
            case ast.VectorSelector():
                return {labels: points[-1][1] for labels, points in self._select(node, at, LOOKBACK).items()}
            case ast.BinaryExpr():
                return _binary(str(node.op), self._value(node.lhs, at), self._value(node.rhs, at), node.modifier)
            case ast.AggregateExpr():
                return _aggregate(node, self._value(node.expr, at), node.param and self._value(node.param, at))
            case ast.Call():
                return self._call(node.func.name, node.args, at)
            case ast.StringLiteral():
                raise unsupported("a string as a value")
        raise BadQuery('invalid expression type "range vector" for range query, must be Scalar or instant Vector')

    def _select(self, selector: ast.VectorSelector, at: float, seconds: float) -> dict[Labels, Points]:
        if (key := str(selector)) not in self._matched:
            matches = matcher(selector)
            self._matched[key] = [labels for labels in self._series if matches(dict(labels))]
        end = at - (selector.offset.total_seconds() if selector.offset else 0)
        selected = {}
        for labels in self._matched[key]:
            points = self._series[labels]
            low, high = (bisect_right(points, edge, key=lambda point: point[0]) for edge in (end - seconds, end))
            if low < high:
                selected[labels] = points[low:high]
        return selected

    def _call(self, name: str, arguments: list[Any], at: float) -> Any:
        if name in (*functions.OVER_TIME, *functions.SLOPES, "quantile_over_time"):
            return self._over_range(name, arguments, at)
        if name not in (*functions.OF_VALUES, "histogram_quantile", "vector", "scalar", "time", "sort", "sort_desc"):
            raise unsupported(f"the function {name}()")
        if name == "time":
            return at
        first, *rest = (self._value(argument, at) for argument in arguments)
        if name in functions.OF_VALUES:
            apply = functions.OF_VALUES[name]
            return _unnamed(
                (labels, each if math.isnan(each) else apply(each, *rest)) for labels, each in first.items()
            )
        if name == "histogram_quantile":
            return _histogram_quantile(first, rest[0])
        if name == "scalar":
            return next(iter(first.values())) if len(first) == 1 else math.nan
        return {frozenset(): first} if name == "vector" else first

    def _over_range(self, name: str, arguments: list[Any], at: float) -> Vector:
        if not isinstance(node := arguments[-1], ast.MatrixSelector):
            raise unsupported("a subquery")
        selector, seconds = node.vector_selector, node.range.total_seconds()
        selected = self._select(selector, at, seconds)
        if slope := functions.SLOPES.get(name):
            end = at - (selector.offset.total_seconds() if selector.offset else 0)
            return _unnamed((key, slope(each, end - seconds, end)) for key, each in selected.items() if len(each) > 1)
        reduce = functions.OVER_TIME.get(name, lambda values: functions.quantile(self._value(arguments[0], at), values))
        reduced = {labels: reduce([value for _, value in points]) for labels, points in selected.items()}
        return reduced if name == "last_over_time" else _unnamed(reduced.items())


def _without(labels: Labels, names: Iterable[str] = ()) -> Labels:
    return frozenset(pair for pair in labels if pair[0] not in (METRIC_NAME, *names))


def _only(labels: Labels, names: Iterable[str]) -> Labels:
    return frozenset(pair for pair in labels if pair[0] in names)


def _unnamed(samples: Iterable[tuple[Labels, float]]) -> Vector:
    return _distinct([(_without(labels), value) for labels, value in samples])


def _distinct(samples: list[tuple[Labels, float]]) -> Vector:
    if len(vector := dict(samples)) < len(samples):
        raise BadQuery("vector cannot contain metrics with the same labelset")
    return vector


def _histogram_quantile(share: float, vector: Vector) -> Vector:
    buckets = defaultdict(list)
    for labels, count in vector.items():
        if bound := dict(labels).get("le"):
            buckets[_without(labels, ["le"])].append((float(bound), count))
    return {labels: functions.bucket_quantile(share, each) for labels, each in buckets.items()}


def _aggregate(node: ast.AggregateExpr, vector: Vector, parameter: Any) -> Vector:
    name, modifier = str(node.op), node.modifier
    narrow = _without if modifier and modifier.type == ast.AggModifierType.Without else _only
    groups: dict[Labels, Vector] = defaultdict(dict)
    for labels, value in vector.items():
        groups[narrow(labels, modifier.labels if modifier else [])][labels] = value
    if name in ("topk", "bottomk"):
        ranked = (sorted(each.items(), key=lambda pair: pair[1], reverse=name == "topk") for each in groups.values())
        return {labels: value for group in ranked for labels, value in group[: int(parameter)]}
    if name not in (*functions.AGGREGATES, "quantile"):
        raise unsupported(f"the aggregation {name}")
    reduce = functions.AGGREGATES.get(name, lambda values: functions.quantile(parameter, values))
    return {labels: reduce(list(group.values())) for labels, group in groups.items()}


def _binary(name: str, left: Any, right: Any, modifier: ast.BinModifier | None) -> Any:
    matching = modifier.matching if modifier else None
    narrow = _only if matching and matching.type == ast.LabelModifierType.Include else _without

    def key(labels: Labels) -> Labels:
        return narrow(labels, matching.labels if matching else [])

    if name in ("or", "and", "unless"):
        known = {key(labels) for labels in (left if name == "or" else right)}
        if name == "or":
            return left | {labels: value for labels, value in right.items() if key(labels) not in known}
        return {labels: value for labels, value in left.items() if (key(labels) in known) == (name == "and")}
    if not (apply := (functions.ARITHMETIC | functions.COMPARISONS).get(name)):
        raise unsupported(f"the operator {name}")
    if not isinstance(left, dict) and not isinstance(right, dict):
        return float(apply(left, right))
    if not isinstance(left, dict):
        pairs = [(labels, left, value, value) for labels, value in right.items()]
    elif not isinstance(right, dict):
        pairs = [(labels, value, right, value) for labels, value in left.items()]
    else:
        pairs = _paired(left, right, key, modifier)
    if name in functions.COMPARISONS and not (modifier and modifier.return_bool):
        return _distinct([(labels, kept) for labels, a, b, kept in pairs if apply(a, b)])
    return _unnamed((labels, float(apply(a, b))) for labels, a, b, _ in pairs)


def _paired(
    left: Vector, right: Vector, key: Callable[[Labels], Labels], modifier: ast.BinModifier | None
) -> list[tuple[Labels, float, float, float]]:
    """The labels of each result, its two operands, and the value that a comparison keeps."""
    if modifier and (modifier.group_labels or modifier.card == ast.VectorMatchCardinality.OneToMany):
        raise unsupported("group_right, or group_left with labels,")
    others = {key(labels): value for labels, value in right.items()}
    if left and len(others) < len(right):
        raise BadQuery("found duplicate series for the match group on the right hand-side of the operation")
    narrowed = modifier and modifier.matching and modifier.card == ast.VectorMatchCardinality.OneToOne
    return [
        (key(labels) if narrowed else labels, value, others[key(labels)], value)
        for labels, value in left.items()
        if key(labels) in others
    ]
