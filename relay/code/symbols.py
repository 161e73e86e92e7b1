"""Where a function, class or method is defined, and how far it runs. By pattern and indentation, in any language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from relay.code.locate.terms import definitions
from relay.core.errors import RelayError

_SEPARATOR = re.compile(r"\.|::|#|->")
_ANNOTATION = re.compile(r"@\w|#\[|\[[A-Z]\w*.*\]$")
_CLOSES = re.compile(r"[)\]}]|end\b")
_CONTINUES = re.compile(r"\{|(?:where|rescue|ensure|else)\b|(?:public|private|protected):|[)\]}>].*[{(\[:,>=]$|\)$")
_SKIPPED = re.compile(r"$|#|//")
_LONG_STRING = re.compile(r'"""|\'\'\'')


@dataclass(frozen=True)
class Definition:
    path: str
    name: str  # With whatever holds it, as in Cart.add.
    start: int
    end: int


def names_in(symbol: str) -> list[str]:
    """Cart.add, Cart::add, Cart#add and (*Cart).add() all give Cart, add."""
    names = [part.strip("()*!? ") for part in _SEPARATOR.split(symbol.strip())]
    if len(symbol) > 200 or not all(re.fullmatch(r"\w+", name) for name in names):
        raise RelayError("Name one function, class or method, as in `total` or `Cart.total`.")
    return names


def defined_in(path: str, lines: list[str]) -> Iterator[tuple[Definition, set[str]]]:
    """Each definition, with the words that may qualify it: what holds it, its receiver, its module."""
    holders: list[Definition] = []
    module = set(re.findall(r"\w+", path))
    for number, name in definitions("\n".join(lines)):
        holders = [holder for holder in holders if holder.end >= number]
        start = number
        while start > 1 and _ANNOTATION.match(lines[start - 2].strip()):
            start -= 1
        full = f"{holders[-1].name}.{name}" if holders else name
        holders.append(Definition(path, full, start, _end(lines, number)))
        before = f"{full} {lines[number - 1].partition(name)[0]} {_outer_line(lines, number)}"
        yield holders[-1], module | set(re.findall(r"\w+", before))


def find(path: str, lines: list[str], symbol: str) -> list[Definition]:
    *qualifiers, name = names_in(symbol)
    return [
        definition
        for definition, around in defined_in(path, lines)
        if definition.name.rpartition(".")[2] == name and around.issuperset(qualifiers)
    ]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _outer_line(lines: list[str], number: int) -> str:
    """Such as Rust's `impl Cart {`, which defines nothing itself."""
    depth = _indent(lines[number - 1])
    outer = (lines[at] for at in range(number - 2, -1, -1) if lines[at].strip() and _indent(lines[at]) < depth)
    return next(outer, "") if depth else ""


def _end(lines: list[str], number: int) -> int:
    depth, end, in_string = _indent(lines[number - 1]), number, False
    for at in range(number, len(lines) + 1):
        line = lines[at - 1]
        text = line.strip()
        if at == number or in_string or (text and _indent(line) > depth) or _CONTINUES.match(text):
            end = at
        elif _CLOSES.match(text) and _indent(line) == depth:
            return at
        elif not _SKIPPED.match(text):
            break
        if len(_LONG_STRING.findall(text)) % 2 or (text.count("`") % 2 and (in_string or text.endswith("`"))):
            in_string = not in_string
    return end
