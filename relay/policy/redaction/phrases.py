"""Set phrases with a place for a credential: URLs, headers, SQL, arguments by position, and a user with a password."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from relay.policy.redaction.names import LONGEST_NAME, judge
from relay.policy.redaction.values import Bar, Span, clears, is_expression, is_strong, read, secret_at


class _Phrase(NamedTuple):
    needles: str  # The text must hold one of these, split at |, far quicker to rule out than the pattern.
    pattern: str  # For lower-cased text. The value is its group `value`, or else whatever follows it.
    bar: Bar
    kind: str = "password"


_ARG = r"""(?:"[^"\n]{0,80}+"|'[^'\n]{0,80}+'|[^\s"'`]{1,120}+)"""
_PIPED = r"""(?:echo|printf)(?: -n)? (?=[^|\n]{1,200}+\| ?"""
_READS_A_SECRET = r"(?:-password-stdin|passwd --stdin|--with-token|kinit|secrets? (?:create|set|versions add))"
_AUTHORIZATION = r"""authorization[\\"'\]]{0,4} ?(?:=>|[:=, ])[ \\"'`\[]{0,8}+"""
_SCHEME = r"(?:bearer|basic|token|bot|api-?key|key|splunk|ssws|geniekey|oauth|negotiate|ntlm|dsn)"
_USER = r"[`*]?(?![\w.-]{0,40}(?:id|sha|commit|pod|host):)[\w.@\\-]{1,60}+[`*]?"
_LOGIN = r"(?:cred(?:ential)?s?|log ?in|sign ?in|user(?:name)? ?[/:] ?p(?:ass(?:word)?|wd?))\b"

_PHRASES = (
    # Addresses
    _Phrase("://", r"""://[^\s:/?#"'<>\0]{0,200}+:(?P<value>[^\s/"'<>\0]{1,500})@(?=[\w\[${])""", Bar.LITERAL),
    _Phrase("://", r"://[\w.-]{1,60}+:(?!\d{1,5}/)(?P<value>[\w+=/]{8,200}+)@(?=\w)", Bar.CHOSEN),
    _Phrase("://", r"://(?P<value>[\w-]{20,200}+)(?::|:x-oauth-basic)?@", Bar.RANDOM, "secret"),
    _Phrase("@tcp(|@unix(", r":(?P<value>[^\s:\0]{1,100})@(?:tcp|unix)\(", Bar.LITERAL),
    _Phrase(
        "sqlplus|thin:|expdp|impdp|rman target|sqlldr",
        r"(?:(?:sqlplus|expdp|impdp|sqlldr|rman target) (?:-\w{1,9} )?|thin:)\w{1,40}+/(?P<value>[^\s@`\0]{1,100}+)",
        Bar.LITERAL,
    ),
    _Phrase(
        "key=|sig=|signature=|code=",
        r"[?&;](?:key|sig|(?:x-amz-|x-goog-)?signature|code)=(?P<value>[\w~+/=%-]{16,}+)(?!\.\w)",
        Bar.RANDOM,
        "secret",
    ),
    _Phrase(":5432:|:6432:|:*:", r":(?:[56]432|\*):[\w*-]{1,60}+:[\w-]{1,60}+:", Bar.LITERAL),  # A line of .pgpass.
    # Headers
    _Phrase("authorization", rf"{_AUTHORIZATION}{_SCHEME} (?P<value>[\w.~+/=:|-]{{6,}}+)", Bar.WORD, "authorization"),
    _Phrase(
        "authorization",
        rf"(?<!payment ){_AUTHORIZATION}(?:\w{{2,20}}+ )?(?P<value>[\w.~+/=|-]{{12,}}+)",
        Bar.RANDOM,
        "authorization",
    ),
    _Phrase("bearer|basic", r"(?:bearer|basic)(?: |%20)(?P<value>[\w.~+/=|-]{16,}+)", Bar.RANDOM, "authorization"),
    _Phrase("signature=|response=", r"""(?:, ?signature=|, response=")(?=[\da-f]{32})""", Bar.RANDOM, "authorization"),
    _Phrase("x-honeycomb-team|sonar.login", r"x-honeycomb-team: ?|sonar\.login=", Bar.RANDOM, "secret"),
    # SQL, Redis and network devices
    _Phrase("identified", r"identified (?:with \w{1,40}+ )?(?:by|as)\s{1,20}+(?:password )?(?=[\"'])", Bar.LITERAL),
    _Phrase("identified", rf"(?:user|to) {_ARG}(?:@{_ARG})?\s{{1,20}}identified by ", Bar.WORD),
    _Phrase("password", r"set password for [^\s=]{1,120}+ ?= ?(?=')", Bar.LITERAL),
    _Phrase("setuser", r"setuser (?:[^\s>]{1,60}+ ){1,8}(?:>|&gt;)", Bar.LITERAL),
    _Phrase("auth", r"(?:cf |(?<![^\n`]))auth (?:\w{1,40}+ )?(?=[^\s`]{1,200}+(?:[\r\n`]|$))", Bar.CHOSEN),
    _Phrase("auth", r"(?:\d\]?> |redis-cli (?:[^\s]{1,80}+ ){0,8}?)auth (?:\w{1,40}+ (?=\S))?", Bar.WORD),
    _Phrase("auth-pass", r"sentinel auth-pass [\w.-]{1,80}+ ", Bar.WORD),
    _Phrase("encrypt(|decrypt(", r"(?:sym|aes)_(?:en|de)crypt\([^,\n]{1,120}+, ?(?=')", Bar.WORD),
    _Phrase("password |secret ", r"(?:password|secret) [05789] (?=\S{6})", Bar.CHOSEN),
    _Phrase("snmp-server", r"snmp-server community ", Bar.WORD),
    # Arguments by position
    _Phrase(
        "add_user |authenticate_user |change_password",
        rf"(?:add_user|change_password|authenticate_user) {_ARG} ",
        Bar.WORD,
    ),
    _Phrase("htpasswd", rf"htpasswd -[a-z]{{0,4}}b[a-z]{{0,4}} {_ARG} (?:{_ARG} (?=[^\s|>]))?", Bar.WORD),
    _Phrase("http-basic.", rf"http-basic\.[\w.-]{{1,80}}+ {_ARG} ", Bar.WORD),
    _Phrase("mc alias|mc config", rf"mc (?:alias set|config host add) {_ARG} {_ARG} {_ARG} ", Bar.WORD),
    _Phrase("mysqladmin", rf"mysqladmin (?:{_ARG} ){{0,6}}?password ", Bar.WORD),
    _Phrase("reset-admin-password", r"reset-admin-password ", Bar.WORD),
    _Phrase("vault", r"vault (?:login|(?:operator )?unseal|token (?:lookup|revoke|renew)) (?!-)", Bar.CHOSEN, "secret"),
    _Phrase("pass:", r"-pass(?:in|out|word)? pass:", Bar.LITERAL),
    _Phrase("securestring", r"convertto-securestring (?:-string )?(?=[\"'])", Bar.LITERAL),
    _Phrase("<<<", r"(?:-password-stdin|kinit|sudo -s) (?:[^\s<]{1,80}+ ){0,4}<<< ?", Bar.LITERAL),
    _Phrase(",p=", r"\bu=[\w-]{1,40}+,p=", Bar.LITERAL),  # Percona's tools.
    _Phrase("p/w", r"p/w(?::| is)? ", Bar.CHOSEN),
    _Phrase("/p:", r" /p:", Bar.CHOSEN),
    _Phrase("--from-literal", r"--from-literal[= ][\w.-]{1,80}+=", Bar.CHOSEN, "secret"),
    _Phrase("chpasswd", rf"""{_PIPED}(?:sudo )?chpasswd)["']?[\w-]{{1,40}}+:(?P<value>[^\s"'\0]++)""", Bar.LITERAL),
    _Phrase(
        "echo |printf ",
        rf"{_PIPED}(?:sudo -s |[^|\n]{{0,200}}?{_READS_A_SECRET}))",
        Bar.LITERAL,
    ),
    # A user and a password
    _Phrase(
        "auth|login|credential|password",
        r"""(?:auth(?:enticate)?|login|credentials?|authenticationtoken|userpassword)(?: ?[=:] ?)?[(\[]"""
        r"""(?:["'][^"'\n]{1,80}+["']|\w{0,20}(?:user|name|email)), ?(?=["'](?!password))""",
        Bar.WORD,
    ),
    _Phrase("connect", r"""connect(?:ion)?\([^,\n]{1,200}+, ?["'][\w.@-]{1,60}+["'], ?(?=["'])""", Bar.WORD),
    _Phrase("jwt.", r"""jwt\.(?:sign|verify|encode|decode)\([^,\n]{1,120}+, ?(?=["'])""", Bar.WORD, "secret"),
    _Phrase(
        "auth|user.info|creds",
        r"""(?:(?<!:o)auth|creds|user\.info)["']?[ =:]{1,3}+["']?[\w.@-]{1,60}+:(?![/ ]|\d{1,5}\b)""",
        Bar.WORD,
    ),
    _Phrase(
        "cred|log|sign|user",
        rf"{_LOGIN}[*:=]{{0,3}}(?: [\w.:=-]{{1,30}}+){{0,5}}?\s?{_USER}(?: ?/ ?|:(?![/ ]))",
        Bar.CHOSEN,
    ),
    _Phrase(
        "cred|user",
        rf"(?:creds|credentials|user(?:name)?/pass(?:word)?)(?::| are| is) {_USER}(?: / |:(?![/ ]))",
        Bar.WORD,
    ),
    _Phrase(" / ", r"(?:admin|root|@[a-z.-]{4,60}+) / ", Bar.CHOSEN),
    _Phrase(
        " is the | is my | is our | as the | as my | as our ",
        r"(?<![^\s`])(?P<value>[^\s`\0]{6,100}+)`? [ia]s (?:the|my|our) (?:\w{1,20} ){0,2}(?:password|pw)\b",
        Bar.CHOSEN,
    ),
)
_NEEDLES = {phrase.needles: phrase.needles.split("|") for phrase in _PHRASES}
_ABOUT_SIGNING_IN = r"pass|pw|cred|log ?in|sign|user|account|admin|auth|secret|key|base64|config|\bp:"
_WITH_A_SIGN = r"""(?<![^\s"'`:])[A-Za-z\d][\w+-]{0,39}+[!@#$%^&*?~][^\s"'`,;)]{0,60}+"""
_NEAR_CHARS = 80
_PHRASE_CHARS = 300
_ROW = r"insert into [^(\n]{1,80}+\((?P<columns>[^)]{1,400}+)\)\s{0,20}+values ?\("
_COOKIES = r"""(?:cookie["']?(?::|=| ) ?|curl (?:[^\s]{1,200}+ ){0,6}?-b )["']?(?=[\w.-]{1,80}+=)"""
_COOKIE = r"""(?P<name>[\w.-]{1,80}+)=(?P<value>[^\s;"'`\\]*+)(?:; ?)?"""
_SIGNS_IN = r"sess|sid\b|auth|token|login|remember|jwt|secret|identity"
_COOKIE_SETTINGS = r"path|domain|expires|max-age|samesite|_g\w*"


def in_phrases(text: str, lower: str) -> Iterator[Span]:
    for phrase in _PHRASES:
        for needle in _NEEDLES[phrase.needles]:
            if needle in lower:
                for start, end in _around(needle, lower):
                    yield from _in_phrase(phrase, text, lower, start, end)
    if "cookie" in lower or "curl" in lower:
        yield from _in_cookies(text, lower)
    if "insert into" in lower:
        yield from _in_rows(text, lower)
    yield from _strong_passwords(text, lower)


def _around(needle: str, lower: str) -> Iterator[tuple[int, int]]:
    """The stretches worth searching. Each ends with a line, so none ends inside a value."""
    end = 0
    while (found := lower.find(needle, end)) >= 0:
        start = max(end, found - _PHRASE_CHARS)
        while found >= 0:
            end = lower.find("\n", found + _NEAR_CHARS) + 1 or len(lower)
            found = lower.find(needle, max(found + 1, end - _NEAR_CHARS), end)
        yield start, end


def _in_phrase(phrase: _Phrase, text: str, lower: str, at: int, end: int) -> Iterator[Span]:
    pattern = re.compile(phrase.pattern)
    while found := pattern.search(lower, at, end):
        at = found.end()
        if found.lastgroup:
            if clears(text[slice(*found.span("value"))], phrase.bar):
                yield *found.span("value"), phrase.kind
        elif value := read(text, at):
            at = value.after
            if (value.quoted or not is_expression(value.text)) and clears(value.text, phrase.bar):
                yield value.span(phrase.kind)


def _strong_passwords(text: str, lower: str) -> Iterator[Span]:
    """However a sentence or a command is worded, a strong password near talk of signing in is taken for one."""
    for found in re.finditer(_WITH_A_SIGN, text):
        word = re.sub(r"@[a-z][\w-]*[.:].*|\.$", "", found[0])
        near = lower[max(0, found.start() - _NEAR_CHARS) : found.end() + _NEAR_CHARS]
        if is_strong(word) and re.search(_ABOUT_SIGNING_IN, near):
            yield found.start(), found.start() + len(word), "password"


def _in_rows(text: str, lower: str) -> Iterator[Span]:
    """In an INSERT, a value's name is the column in the same place."""
    at = 0
    while row := re.compile(_ROW).search(lower, at):
        at = row.end()
        for column in row["columns"].split(","):
            if not (cell := re.compile(r"\s{0,20}+('[^'\n]{0,500}+'|[^,'\n]{0,80}+),?").match(text, at)):
                break
            at = cell.end()
            if cell[1].startswith("'") and (meaning := judge(column.strip()[:LONGEST_NAME])):
                yield from secret_at(text, cell.start(1), meaning.bar, meaning.kind)


def _in_cookies(text: str, lower: str) -> Iterator[Span]:
    at = 0
    while header := re.compile(_COOKIES).search(lower, at):
        at = header.end()
        while cookie := re.compile(_COOKIE).match(lower, at):
            at = cookie.end()
            bar = Bar.WORD if re.search(_SIGNS_IN, cookie["name"]) else Bar.CHOSEN
            if not re.fullmatch(_COOKIE_SETTINGS, cookie["name"]) and clears(text[slice(*cookie.span("value"))], bar):
                yield *cookie.span("value"), "cookie"
