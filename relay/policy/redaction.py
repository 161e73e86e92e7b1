"""Replacing credentials with `[redacted <kind>]`.

This runs on untrusted text before a platform gets its answer, so it must take linear time: every repetition below is
bounded, or possessive and unable to start again inside what it has just scanned. Patterns left as strings are
compiled on first use, which keeps the import quick.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar, cast

_Json = TypeVar("_Json")
_Span: TypeAlias = tuple[int, int, str]

_SHORTEST_KNOWN = 8
_SHORTEST_TOKEN = 20
_SHORT_CHARS = 300
_PASSES = 4
_KEY_LINE_GAP = 160  # Room for a line number, quotes, or the headers of an encrypted key.

_TOKENS = {
    "slack token": r"(?:xoxe\.)?(?:xox[abcdeoprs]|xapp|xwfp)-\d[\w%-]{14,}",
    "slack webhook": r"hooks\.slack(?:-gov)?\.com\\?/(?:services|workflows|triggers|actions|commands)[\w/\\-]{20,}\w",
    "discord webhook": r"discord(?:app)?\.com/api/webhooks/\d{1,30}/[\w-]{20,}",
    "linear key": r"lin_(?:api|oauth|wh)_[A-Za-z0-9]{20,}",
    "anthropic key": r"sk-ant-[\w-]{20,}",
    "openai key": r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{32,}|[A-Za-z0-9]{32,})",
    "github token": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
    "gitlab token": r"gl(?:pat|dt|rt|ptt|cbt|oas|agent)-[\w-]{20,}(?:\.\w\w\.\w{9,})?",
    "aws key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    "google key": r"AIza[\w-]{35,}|GOCSPX-[\w-]{20,}|ya29\.(?:\w\.)?[\w-]{20,}|1//0[\w-]{40,}",
    "stripe key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/]{24,}=*",
    "sendgrid key": r"SG\.[\w-]{16,32}\.[\w-]{32,}",
    "npm token": r"npm_[A-Za-z0-9]{36,}",
    "pypi token": r"pypi-AgE[\w-]{40,}",
    "hugging face token": r"hf_[A-Za-z0-9]{34,}",
    "docker token": r"dckr_[po]at_[\w-]{20,}",
    "digitalocean token": r"do[por]_v1_[a-f0-9]{64,}",
    "shopify token": r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32,}",
    "atlassian token": r"ATATT3[\w=-]{40,}",
    "sentry token": r"sntry[su]_[\w+/=]{40,}",
    "grafana token": r"gl(?:sa|c)_[\w+/=]{32,}",
    "vault token": r"hv[sbr]\.[\w-]{24,}",
    "private key": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    "jwt": r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]{8,}+){1,3}",
}
_KINDS = tuple(_TOKENS)
# An escape, as in `\n` or `%3D`, ends a word too.
_TOKEN = (
    r"(?a)(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?:"
    + "|".join(f"(?:{p})()" for p in _TOKENS.values())
    + ")"
)
_MARKER = re.compile(r"\[redacted [a-z ]{1,24}\]")
_LINE_BREAK = r"([\n\r\v\f\x1c-\x1e\x85\u2028\u2029]|\\{1,4}[nr])"

_KEY_PART = r"-{4,5} ?(BEGIN|END) ([A-Z0-9 ]{1,40})-{4,5}|(?<!\\)[A-Za-z0-9+/=]{40,}"
_KEY_BODY = re.compile(r"[\s\\]++[A-Za-z0-9+/=][A-Za-z0-9+/=\s\\]*")
_CUT_LINE = re.compile(r"(?:[\r\n]|\\{1,4}[nr]){1,2}[ \t]{0,40}[A-Za-z0-9+/=]++(?![ :]+\w)")
_CUT_LINE_BEFORE = re.compile(r"(?:(?<![\w+/=\\])(?<!\w )|(?<=\\n))[A-Za-z0-9+/=]++(?:[\r\n]|\\{1,4}[nr]){1,2}[ \t]*\Z")

# These read lower-cased text, which is several times faster than ignoring case.
_BARE = r"""(?:[^\s"'`\\\0&,;<>“”‘’]|[&,;](?![\w.-]{1,40}=)(?=[^\s"'`\\\0]))"""  # noqa: RUF001
_IN_CONTEXT = (
    ("password", re.compile(r"<password>(?P<value>[^\n<\0]{1,200}+)</")),
    ("password", re.compile(r"""_password["']?\s{1,40}value: ["']?(?P<value>[^\s"'\0]++)""")),
    ("password", re.compile(r"""://[^\s:/?#"'<>\0]{0,200}+:(?P<value>[^\s/"'<>\0]{1,500})@(?=[\w\[${])""")),
    ("password", re.compile(r"""curl [^\n]{0,200}?(?<= )(?:-u|--user)[ =]["']?[\w.@-]{1,80}:(?P<value>[^\s"'\0]++)""")),
    (
        "authorization",
        re.compile(
            r"""authorization[\\"'\]]{0,4} ?[:=,][ \\"'`]{0,8}(?:(?:bearer|basic|token|bot|apikey|api-key) )"""
            r"(?P<value>[\w.~+/=:|-]{6,}+)"
        ),
    ),
)
_RANDOM_IN_CONTEXT = (
    ("authorization", re.compile(r"bearer (?P<value>[\w.~+/=|-]{16,}+)")),
    ("authorization", re.compile(r"""authorization[\\"'\]]{0,4} ?[:=][ \\"'`]{0,8}(?P<value>[\w.~+/=|-]{16,}+)""")),
    ("secret", re.compile(r"[?&](?:key|sig|(?:x-amz-|x-goog-)?signature|code)=(?P<value>[\w.~+/=%-]{16,}+)")),
    ("secret", re.compile(r"://(?P<value>[\w-]{20,200}+):?@")),
    ("cookie", re.compile(r"cookie: [^\n]{0,200}?(?:session|sess(?:ion)?_?id|sid)=(?P<value>[\w.~+/=%-]{16,}+)")),
)
_NAME = re.compile(
    r"(?P<word>pass(?:word|wd|phrase)?|pwd|secret|token|key|credentials?|auth)"
    r"(?:_(?:base|prod|production|staging|live|old|new|value))?\d?"
    r"""(?P<sign>[\\"'`*\]]{0,4}(?:: ?(?:str|string|bytes|secretstr|final))?[ \t]{0,20}"""
    r"(?::=|=>|=(?!=)|:(?!:)(?:\*{1,2} )?)"
    r"|(?: (?:for|to|of|on)(?: [\w.@-]{1,40}){1,3}?)? (?:is|was)(?: now| still)?[: ]| (?=[^\s-]))[ \t]{0,20}"
)
_VALUE = re.compile(
    r"""[bru]?(?P<quote>\\{0,3}["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\0\\])){1,4096}+)(?P=quote)"""
    rf"|[“‘](?P<curly>[^\n\0“”‘’]{{1,200}}+)[”’]|(?P<bare>{_BARE}{{1,4096}}+)"  # noqa: RUF001
)
_SECRET_KEY = (
    r"(?:api|access|secret|private|signing|encryption|master|license|account|app|auth|client|routing|admin)[ _.-]?$"
)
_OTHER_TOKEN = r"(?:page|next|sync|continuation|cursor|idempotency|max|first|last|input|output)[_.-]?$|/$"
_SENTENCE = r"(?i)\b(?:the|an?|is|be|to|of|not|must|your|password|secret|key)\b|[.:?]$"
_PLACEHOLDER = (
    r"\$[{(]|^\$(?:[A-Za-z_]+|[A-Z_0-9]+)$|\{\{|\{[\w.\[\]'\"()!:]*\}|^%[(sr]|^%\w+%$"  # A variable.
    r"|^<|\.\.\.|…|\*\*\*|(?i:xxxx|^your|redacted)|^[\W_]*$"  # A blank to fill in.
    r"|^(?:\w+://|[~.]{0,2}/[a-z._-]+/|arn:)"  # Where the secret is kept.
    r"|\(\?[:=]|a-zA-Z|\[(?:a-z|A-Z|0-9)"  # A pattern.
)
_ORDINARY = (
    r"(?i)none|null|nil|true|false|undefined|str(?:ing)?|bytes|bool(?:ean)?|number|unknown|object|required|optional"
    r"|\d{10}\.\d{6}|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?"
    r"|missing|invalid|incorrect|expired|hidden|empty|unset"
    r"|(?:\w{0,30}_)?(?:pass(?:word|wd|phrase)?|pwd|secret|token|key)s?"
)
_DESCRIBES = (
    r"\w+(?:ed|ing|ly|ble|ive|ent|ant|ory|ary|ous|where|en)|\w*(?:correct|secure|known)|strong|public|simple|unique"
    r"|private|longer|shorter|random|default|plaintext|identical"
)
_WORDS = r"(?:[A-Z]?[a-z]{2,20}+|[A-Z]{2,20}(?![a-z])|[\W_]|(?<=[A-Za-z])\d{1,3}+(?![A-Za-z])|[a-zA-Z](?![a-zA-Z]))++"
_CODE = r"[*&!@]{0,2}[A-Za-z_][\w.?]*+(?:[(\[].*|[)\]}:!]*)|[(\[{].*"


class Redactor:
    def __init__(self, known: Iterable[str] = ()) -> None:
        """`known` holds the values of Relay's own secrets, which are removed whatever they look like."""
        self._known = {secret.strip() for secret in known if len(secret.strip()) >= _SHORTEST_KNOWN}
        self._short = lru_cache(maxsize=2048)(self._text)

    def text(self, text: str) -> str:
        """The text without its credentials, with every line where it was."""
        # The same names, ids and keys come again and again.
        return self._short(text) if len(text) <= _SHORT_CHARS else self._text(text)

    def _text(self, text: str) -> str:
        # Removing one credential can uncover another that was glued to it.
        for _ in range(_PASSES):
            spans = self._find(text)
            if not spans:
                break
            text = _replace(text, spans)
        return text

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
        name = name[-60:]
        if not re.search("pass|pwd|secret|token|key|credential|auth", name.lower()):
            return text
        label = f'{name}: "'
        spans = self._find(label + text.replace('"', "'") + '"')
        return _replace(text, [(a - len(label), b - len(label), kind) for a, b, kind in spans if a >= len(label)])

    def _find(self, text: str) -> list[_Span]:
        # No pattern crosses a NUL, so what is already redacted stays as it is.
        text = _MARKER.sub(lambda marker: "\0" * len(marker[0]), text)
        lower = text.replace("İ", "I").lower()  # The one letter whose lower case is longer.
        known = [(*at.span(), "secret") for s in self._known if s in text for at in re.finditer(re.escape(s), text)]
        return [*_private_keys(text), *_tokens(text), *known, *_in_context(text, lower), *_assigned(text, lower)]


def _replace(text: str, spans: list[_Span]) -> str:
    """Overlapping spans join, under the kind of the first."""
    joined: list[_Span] = []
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


def _tokens(text: str) -> Iterator[_Span]:
    # Most text has no token, and few words long enough to be one.
    if re.search(_TOKEN, " ".join([word for word in text.split() if len(word) >= _SHORTEST_TOKEN])):
        for token in re.finditer(_TOKEN, text):
            yield *token.span(), _KINDS[cast(int, token.lastindex) - 1]


def _private_keys(text: str) -> Iterator[_Span]:
    if "PRIVATE KEY" not in text:
        return
    for block in _armoured_blocks(text):
        first, last = block[0], block[-1]
        if not any("PRIVATE KEY" in (part[2] or "") for part in (first, last)):
            continue
        if all(part[1] for part in block) and not _KEY_BODY.fullmatch(text, first.end(), last.start()):
            continue  # Code or prose that only names the header.
        before = None if first[1] else _CUT_LINE_BEFORE.search(text, max(0, first.start() - 100), first.start())
        after = None if last[1] else _CUT_LINE.match(text, last.end())
        yield (before or first).start(), (after or last).end(), "private key"


def _armoured_blocks(text: str) -> Iterator[list[re.Match[str]]]:
    """Lines of base64 that lie close together, with the BEGIN and END lines that they have."""
    block: list[re.Match[str]] = []
    for part in re.finditer(_KEY_PART, text):
        if not part[0].strip("0123456789abcdef"):
            continue  # A hash.
        if block and (part[1] == "BEGIN" or block[-1][1] == "END" or part.start() - block[-1].end() > _KEY_LINE_GAP):
            yield block
            block = []
        block.append(part)
    if block:
        yield block


def _in_context(text: str, lower: str) -> Iterator[_Span]:
    for rules, is_secret in ((_IN_CONTEXT, _is_literal), (_RANDOM_IN_CONTEXT, _is_random)):
        for kind, pattern in rules:
            for found in pattern.finditer(lower):
                start, end = found.span("value")
                if is_secret(text[start:end]):
                    yield start, end, kind


def _assigned(text: str, lower: str) -> Iterator[_Span]:
    scanned = 0
    for name in _NAME.finditer(lower):
        start, word = name.start(), name["word"]
        before = lower[max(0, start - 20) : start]
        if start < scanned or (name["sign"] == " " and not re.search(r"--[a-z-]*\Z", before)):
            continue
        if not _names_secret(word, before, name["sign"]) or not (value := _VALUE.match(text, name.end())):
            continue
        group = cast(str, value.lastgroup)
        literal, password = value[group], word.startswith("p")
        if group == "bare":
            scanned = value.end()
            spelled = text[start : name.end()]
            setting = spelled.endswith("=") and (spelled.isupper() or bool(re.search(r"[?&]\w*\Z", before)))
            secret = _is_bare_secret(literal, spelled, text[scanned : scanned + 1], password, setting)
            literal = literal.rstrip(".)]}")
        else:
            chosen = password or word == "secret" or (word == "key" and bool(re.search("(?:api|secret).?$", before)))
            secret = _is_quoted_secret(literal, chosen)
        if secret and _is_literal(literal):
            scanned = value.end()
            yield value.start(group), value.start(group) + len(literal), "password" if password else "secret"


def _names_secret(word: str, before: str, sign: str) -> bool:
    if word == "key":
        return bool(re.search(_SECRET_KEY, before))
    if word == "token":
        return not re.search(_OTHER_TOKEN, before)
    if word in ("pass", "auth"):  # Everyday words, unless they end a name.
        return before.endswith("_") and "=" in sign
    return True


def _is_quoted_secret(value: str, chosen: bool) -> bool:
    """A secret that a person chose can be any word; the others look random."""
    if not chosen:
        return _is_random(value)
    return len(value) >= 4 and not (" " in value and re.search(_SENTENCE, value))


def _is_bare_secret(value: str, name: str, following: str, chosen: bool, setting: bool) -> bool:
    """Without quotes, a value may as well be a variable, a type or the next word of a sentence."""
    if re.fullmatch(_CODE, value) and re.search(r"[(\[{]|\.[A-Za-z_]", value) and not re.search(r"\d\w*\d\w*\d", value):
        return False
    if _is_random(value) and "(" not in value:
        return True
    if setting and following != "," and value[-1] not in ")]}:":
        return len(value) >= (4 if chosen else 8) and not re.fullmatch(r"[A-Z_]+", value)
    if not chosen or len(value) < 6 or re.fullmatch(r"(?i)\w*_(?:pass|pwd)\w*", value):
        return False
    if re.search(r"\d|\w[!@#$%^&*+]", value):
        return True
    word = value.removesuffix(".")
    if name.endswith((" is ", " is: ")):
        last_word = word != value or following in "\r\n,"
        return last_word and word.isalpha() and len(word) >= 6 and not re.fullmatch(_DESCRIBES, word)
    return bool(re.fullmatch(r"\w+(?:: |=)", name)) and value.isalpha() and value.islower() and following in "\r\n;&"


def _is_literal(value: str) -> bool:
    return not re.fullmatch(_ORDINARY, value) and not re.search(_PLACEHOLDER, value)


def _is_random(value: str) -> bool:
    if len(value) < 8 or not re.fullmatch(r"[!-~]+", value) or re.search(_PLACEHOLDER, value):
        return False
    return not re.fullmatch(_WORDS, value) or len(re.findall(r"\d", value)) >= 4
