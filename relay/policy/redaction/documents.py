"""Values that stand apart from their names: `name`/`value` records, blocks under a key, and Kubernetes Secrets."""

import re
from collections.abc import Iterator

from relay.policy.redaction.names import judge
from relay.policy.redaction.values import Bar, Span, clears, is_expression, read, secret_at

_Q = r"""\\?["']?"""
# Line breaks and indents, with what a diff, a quotation or a numbered listing puts in front of a line.
_GAP = r"(?:[\s,+>]|\\n|&gt;|#[^\n]{0,120}+|(?<=\s)(?:old )?\d{1,6}:? ){1,80}+"
_NAME = rf"(?:name|key|variable){_Q}(?: {{0,20}}+[:=] ?| ){_Q}(?P<name>[\w./:-]{{2,80}}+){_Q}"
_VALUE_KEY = rf"{_Q}(?:parameter_?)?(?:value|default){_Q} {{0,20}}+[:=] {{0,20}}+"
_OTHER_FIELD = rf"""{_Q}(?:type|description|sensitive){_Q} {{0,20}}+[:=] ?(?:"[^"\n]{{0,200}}+"|\w{{1,20}}+){_GAP}"""
_RECORDS = (
    rf"{_NAME}(?: \{{)?{_GAP}(?:{_OTHER_FIELD}){{0,3}}{_VALUE_KEY}(?P<at>)",
    r"<(?:name|key)>(?P<name>[\w.-]{2,80}+)</\w{3,4}>\s{0,80}+<(?:value|string)>(?P<at>)",
    r"""<\w{1,20}+ (?:name|key)="(?P<name>[\w.-]{2,80}+)">(?P<at>)(?=[^<\n]{1,200}+</)""",
    r"--(?:name|key|secret-name)[ =](?P<name>[\w./-]{2,80}+)(?: [^\s]{1,40}+){0,4}? --value[ =](?P<at>)",
    # The value comes first only where it opens the record, or it would belong to the name before.
    rf"(?:- |\{{\s{{0,40}}+){_VALUE_KEY}(?P<at>)[^\s,]{{1,200}}+{_GAP}{_Q}{_NAME}",
)
_BLOCK = r"(?m)(?<![^\n`])(?P<indent>[ \t]{0,80}+)(?P<name>[\w.-]{2,80}+):(?: (?P<scalar>[|>][+-]?))?[ \t]{0,20}+\r?$"
_IS_SECRET = r"""kind\\?["']?: ?\\?["']?secret\b"""
_DATA = r"""(?:(?<![\w.-])|(?<=\\n))(?:string)?data\\?["']?:[ \t]{0,20}+(?:(?P<inline>\{)|(?=\r?\n))"""
_ENTRY = r"""\s{0,80}+\\?["']?(?P<name>[\w.-]{1,80}+)\\?["']?:[ \t]{0,20}+"""
_GUTTER = r"(?: *+(?:old )?\d++[: ])?[ \t+>]*+"
_LONGEST_GUTTER = 120


def in_documents(text: str, lower: str) -> Iterator[Span]:
    if "value" in lower or "default" in lower or "</" in lower:
        yield from _in_records(text, lower)
    if re.search(r":(?: [|>][+-]?)?[ \t]{0,20}+\r?\n", text):
        yield from _in_blocks(text)
    if "secret" in lower and re.search(_IS_SECRET, lower):
        yield from _in_kubernetes_secrets(text, lower)


def _in_records(text: str, lower: str) -> Iterator[Span]:
    for pattern in _RECORDS:
        done = 0
        for record in re.finditer(pattern, lower):
            meaning = judge(text[slice(*record.span("name"))])
            if meaning and record.start() >= done and (value := read(text, record.end("at"))):
                done = value.after
                if (value.quoted or not is_expression(value.text)) and clears(value.text, meaning.bar):
                    yield value.span(meaning.kind)


def _lines_under(text: str, end_of_key: int, indent: int) -> Iterator[tuple[int, int]]:
    """Where the content starts and ends on each line that is nested under a key."""
    start = text.find("\n", end_of_key) + 1
    while start:
        following = text.find("\n", start) + 1
        line = text[start : following or len(text)].rstrip().removesuffix("```")
        depth = len(line) - len(line.lstrip()) if indent == 0 else _depth(line)
        if line and depth <= indent:
            return
        if line:
            yield start + depth, start + len(line)
        start = following


def _depth(line: str) -> int:
    gutter = re.match(_GUTTER, line[:_LONGEST_GUTTER])
    return gutter.end() if gutter else 0


def _in_blocks(text: str) -> Iterator[Span]:
    """A YAML key whose value, or list of values, is on the lines below."""
    done = 0
    for key in re.finditer(_BLOCK, text):
        if key.start() < done or not (meaning := judge(key["name"])):
            continue
        for start, end in _lines_under(text, key.end(), len(key["indent"])):
            done = end
            if key["scalar"]:
                if clears(text[start:end], max(meaning.bar, Bar.WORD)):
                    yield start, end, meaning.kind
            elif item := re.compile(r"(?:- )?(?=[^\s:]++$)").match(text, start, end):
                yield from secret_at(text, item.end(), max(meaning.bar, Bar.CHOSEN), meaning.kind)
            elif entry := re.compile(_ENTRY).match(text, start, end):
                if not re.search(r"(?i)id$|name|version|ref", entry["name"]):
                    yield from secret_at(text, entry.end(), max(meaning.bar, Bar.RANDOM), meaning.kind)
                done = start
                break
            else:
                done = start
                break


def _in_kubernetes_secrets(text: str, lower: str) -> Iterator[Span]:
    """Everything in a Secret's data is secret, whatever its key."""
    start = 0
    for boundary in re.finditer(r"\n---|\n(?:- )?apiversion:|\Z", lower):
        end = boundary.start()
        if re.search(_IS_SECRET + r"(?!\s{1,40}name:)", lower[start:end]):
            done = start
            for data in re.compile(_DATA).finditer(lower, start, end):
                if data.start() < done:
                    continue
                for first, last in _inline_data(text, data.end()) if data["inline"] else _nested_data(text, data):
                    done = last
                    if clears(text[first:last].replace(" ", ""), Bar.LITERAL):
                        yield first, last, "secret"
        start = end


def _inline_data(text: str, at: int) -> Iterator[tuple[int, int]]:
    while (entry := re.compile(_ENTRY).match(text, at)) and (value := read(text, entry.end())):
        yield value.start, value.start + len(value.text)
        at = value.after + 1


def _nested_data(text: str, data: re.Match[str]) -> Iterator[tuple[int, int]]:
    lead = text[max(0, data.start() - _LONGEST_GUTTER) : data.start()].rpartition("\n")[2]
    keys_at = 0
    for start, end in _lines_under(text, data.end(), _depth(lead)):
        column = start - text.rfind("\n", 0, start)
        keys_at = keys_at or column
        entry = re.compile(_ENTRY).match(text, start, end) if column <= keys_at else None
        start = entry.end() if entry else start
        quoted = end - start > 2 and text[start] == text[end - 1] in "\"'"
        yield (start, start) if text.startswith("#", start) else (start + quoted, end - quoted)
