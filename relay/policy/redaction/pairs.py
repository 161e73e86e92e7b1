"""A name and the value after it, in any syntax: settings, code, logs, flags and sentences."""

import re
import string
from collections.abc import Callable, Iterator
from typing import NamedTuple

from relay.policy.redaction.names import HINT, LONGEST_NAME, Name, judge
from relay.policy.redaction.values import (
    Bar,
    Span,
    Value,
    clears,
    is_expression,
    is_passphrase,
    read,
    secret_at,
    vocabulary,
    words_of,
)

_NAME_CHARS = string.ascii_letters + string.digits + "_.-"
_NAME_TAIL = re.compile(rf"(?a)(?:{HINT})(?:\w|[.-](?=\w)){{0,{LONGEST_NAME}}}+")
_LOOK_CHARS = 60
_CLOSE = r"""[\\"'`*\]”]{0,5}+"""
_TYPE = r"(?:: ?&?(?:'static )?| )(?:str|string|bytes|secretstr|final(?:\[str\])?)\??"
_SIGN = (
    rf"(?P<equals>{_CLOSE}(?:\[\]|{_TYPE})?[ \t]{{0,40}}+(?::=|=>|\?=|\|\|=|=(?![=~])|%3d)[ \t]{{0,40}}+)"
    rf"|(?P<default>:-|{_CLOSE}\)? (?:\|\||\?\?|\?:|or|[!=]==?) (?=[\"']))"
    rf"|(?P<colon>{_CLOSE}(?: \d| ?[(\[][\w ]{{1,20}}[)\]])? ?:(?!:)(?:[*_]{{1,2}} )?[ \t]{{0,40}}+(?:\[(?=[\"']))?)"
    r"|(?P<element>(?: [^<>\n]{0,80}+)?>(?:<!\[cdata\[)?(?=[^<\n]{1,500}+(?:</|\]\]>)))"
    r"""|(?P<argument>\\?["'], ?(?=\\?["'])|\((?=["']))"""
    r"""|(?P<space>["`*]?(?:[ \t]|\\t){1,40}+(?:\|[ \t]{1,40}+)?|(?=\r?\n)\s{1,40}+- )"""
)
_LINE_END = r"""[;"']{0,3}(?:`|[ \t]*+(?:[\r\n]|\\n|$|(?<=\s)(?:#|//|\|\s*+(?:\||`|$|(?<=\n)))))"""
_LINE_START = r"""(?:^|[\n`]|\\n)(?:[\s\d#>+*•|"'-]|&gt;)*$"""
_COMPLAINS = r"\b(?:fail|error|err\b|cannot|can't|could|unable|invalid|bad|missing|unexpected|unknown|wrong|no such)"
_DECLARES = r"\b(?:env|set|setx|setenv|set -\w+|define|export|machine \S+ login \S+) $"
_SETTER = r"""(?:put|set|add|define|env|get|fetch|header)\w{0,12}\(\\?["']$"""
_ASIDE = r"""[`*"']?(?: \([\w ]{1,20}\))?"""
_WHOSE = r"""(?: (?:for|of|on|to|in|from|i|we|you)(?: [\w.@/`'-]{1,40}+){1,8}?)"""
_LINK = (
    r"(?:(?: (?:is|was|are|now|has been|been|will be|should be|still|just|set|reset|changed|rotated|updated|back|to|as"
    r"|currently|actually|literally|[-=]>|=(?= )|-&gt;|[-→—–]))++:?|'s|:|(?=\r?\n)|, (?:it's|its|use|try))\s{1,4}"  # noqa: RUF001
)
_SENTENCES = (_ASIDE + _LINK, _ASIDE + _WHOSE + _LINK)
_CLASS = r"[A-Z]\w{0,80}[a-z](?:Key|KeyTypes?|Auth|Token|Credentials?)"
_SECRET_WORDS = frozenset({"password", "passwd", "pass", "pwd", "pw", "secret", "token", "key", "credentials", "auth"})

_RESOURCES = vocabulary(
    """tls cert certs creds credentials auth token password secrets config db pg postgres mysql redis registry admin
    user id name webhook oidc oauth v"""
)


class _Pair(NamedTuple):
    name: str
    meaning: Name
    lead: str  # What precedes the name, in lower case.
    sign: str
    value: Value
    rest: str

    @property
    def ends_line(self) -> bool:
        return bool(re.match(_LINE_END, self.rest))

    @property
    def in_sentence(self) -> bool:
        return bool(re.search(r"[a-z] \Z", self.lead))

    @property
    def is_compound(self) -> bool:
        return self.name.lower().replace("--secret", "secret") not in _SECRET_WORDS


def in_pairs(text: str, lower: str) -> Iterator[Span]:
    at = 0
    while hint := _NAME_TAIL.search(lower, at):
        at = hint.end()
        start = _name_start(text, hint.start())
        name, lead = text[start:at], lower[max(0, start - _LOOK_CHARS) : start]
        previous = _last_word(lead)
        if not (meaning := judge(name, previous)) or _is_elsewhere(name, lead, text[at : at + 2]):
            continue
        for syntax, sign in _signs(lower, at):
            if not (value := read(text, sign.end())):
                continue
            pair = _Pair(name, meaning, lead, sign[0], value, text[value.after : value.after + _LOOK_CHARS])
            if span := _secret_of(pair, syntax):
                yield span
                if pair.rest.startswith(" -> "):  # A Terraform plan shows the old value and the new.
                    yield from secret_at(text, value.after + len(" -> "), Bar.WORD, meaning.kind)
            if span or (len(value.text) > _LOOK_CHARS and not value.quoted):
                at = value.after  # Reading a long value once for each name inside it would take quadratic time.
                break


def _name_start(text: str, hint: int) -> int:
    before = text[max(0, hint - LONGEST_NAME) : hint]
    outside = before.rstrip(_NAME_CHARS)
    escape = re.match(r"\\[nrt]|%[\dA-F]{2}", before[len(outside) - 1 :]) if outside else None
    return hint - len(before) + len(outside) + (len(escape[0]) - 1 if escape else 0)


def _last_word(lead: str) -> str:
    """The word before a name, or the YAML key that it is nested under."""
    if lead.endswith("  ") and (parent := re.search(r"([a-z]+):\r?\n(?: +.*\n)?? +\Z", lead)):
        return parent[1]
    return lead[len(lead[:-1].rstrip(string.ascii_lowercase)) : -1] if lead.endswith(" ") else ""


def _is_elsewhere(name: str, lead: str, following: str) -> bool:
    """The end of a path or of an ARN, or a closing tag."""
    if name not in _SECRET_WORDS or following.startswith("="):
        return False
    in_arn = lead.endswith(":") and re.match(r":\S", following)
    return bool(in_arn or re.search(r"(?<!user)(?<!username)(?<!/)/\Z", lead))


def _signs(lower: str, at: int) -> Iterator[tuple[str, re.Match[str]]]:
    for sentence in _SENTENCES:
        link = re.compile(sentence).match(lower, at, at + 4 * _LOOK_CHARS)
        if link and not re.fullmatch(r"\W?(?::| =)[ \t]+", link[0]):  # A sign alone is no sentence.
            yield "sentence", link
    if sign := re.compile(_SIGN).match(lower, at):
        yield str(sign.lastgroup), sign


def _secret_of(pair: _Pair, syntax: str) -> Span | None:
    value = pair.value
    if _is_something_else(pair):
        return None
    if syntax == "colon" and pair.meaning.bar <= Bar.WORD and not value.quoted and not pair.in_sentence:
        more = re.match(r"(?: [a-z]+){3,7}(?=[\r\n`]|$)", pair.rest)
        if more and value.text.isalpha() and is_passphrase(value.text + more[0]):
            return value.start, value.after + more.end(), pair.meaning.kind
    bar = max(pair.meaning.bar, _BARS[syntax](pair), Bar.CHOSEN if _is_a_name(pair) else Bar.LITERAL)
    if bar == Bar.RANDOM and _is_setting(pair) and pair.name.lower().endswith("key"):
        bar = Bar.CHOSEN
    if bar == Bar.OPAQUE and pair.name.lower() == "key" and (syntax == "sentence" or pair.name.isupper()):
        bar = Bar.OPAQUE if "-" in value.text else Bar.RANDOM
    if bar >= Bar.CHOSEN and pair.in_sentence and re.fullmatch(r"[\da-f]{7,12}", value.text):
        return None  # A commit.
    return value.span(pair.meaning.kind) if clears(value.text, bar) else None


def _is_something_else(pair: _Pair) -> bool:
    value = pair.value.text
    if not pair.value.quoted and (is_expression(value) or value.startswith("--") or re.fullmatch(_CLASS, value)):
        return True
    if pair.name.lower().endswith("cookie") and re.match(r"[\w.-]{1,80}=[^=]", value):
        return True  # A header, whose cookies are judged one by one.
    if re.fullmatch(r"-?\d{1,20}", value) and not _takes_digits(pair):
        return True  # A count or an id.
    return bool(re.match(r" (?:was |is )?(?:not found|does not exist|already exists)", pair.rest))


def _takes_digits(pair: _Pair) -> bool:
    return _is_setting(pair) or (pair.meaning.kind == "password" and pair.name.lower() != "pass")


def _is_setting(pair: _Pair) -> bool:
    """An environment variable or a header, which unlike a line of code holds the value itself."""
    variable = pair.name.isupper() and pair.sign == "=" and not pair.rest.startswith((",", ")"))
    return variable or pair.name.lower().startswith("x-")


def _is_a_name(pair: _Pair) -> bool:
    """Whether the value may only name something: a variable, a field, a kind of token, or a secret kept elsewhere."""
    if _is_setting(pair):
        return False
    words = words_of(pair.value.text[:LONGEST_NAME])
    is_variable = not pair.value.quoted and pair.value.text.isidentifier() and not _SECRET_WORDS.isdisjoint(words)
    if is_variable or set(words) <= {"x", *words_of(pair.name)}:
        return True
    if pair.meaning.kind == "password":
        return False
    if not pair.is_compound:
        is_code = " " in pair.sign.replace(": ", "") or pair.in_sentence
        return (is_code and pair.name.lower() == "token") or len(words) > 1 or pair.value.text.isupper()
    if (
        re.fullmatch(r"(?!client|app|api|jwt|shared|consumer|session|cookie)\w*[a-z]Secret", pair.name)
        and len(words) > 1
    ):
        return True
    return len(words) > 1 and (words[-1] in _RESOURCES or words[0] in _RESOURCES) and not _is_own_value(pair)


def _is_own_value(pair: _Pair) -> bool:
    """Only a name in camel case, as in a Helm chart, or a constant in code points to something else."""
    return not (re.search(r"[a-z](?:Secret|Key)$", pair.name) or (pair.name.endswith("_KEY") and " = " in pair.sign))


def _after_equals(pair: _Pair) -> Bar:
    if pair.value.quoted or _is_setting(pair):
        return Bar.LITERAL if pair.name.isupper() or pair.is_compound or " " not in pair.value.text else Bar.WORD
    if not pair.value.text.isidentifier():
        return Bar.WORD
    if " " not in pair.sign:
        is_argument = re.match(r"\)|,(?!\S)|, \w+=\w+\)", pair.rest) and not pair.name.startswith("-")
        return Bar.CHOSEN if is_argument else Bar.WORD
    # `name = word` is as often code as it is an INI file, whose lines are flush left and end bare.
    is_ini = re.search(r"(?:^|[\n`])\Z", pair.lead) and pair.ends_line and not pair.rest.startswith(";")
    is_plain = pair.value.text.islower() and "_" not in pair.value.text and not pair.name.startswith(("self.", "this."))
    return Bar.WORD if is_ini and is_plain else Bar.CHOSEN


def _after_colon(pair: _Pair) -> Bar:
    if (pair.in_sentence or pair.lead.endswith(": ")) and re.search(_COMPLAINS, pair.lead.rpartition("\n")[2]):
        return Bar.CHOSEN  # The next link in a chain of errors.
    if pair.value.quoted:
        return Bar.WORD
    is_type = re.fullmatch(r"(?:[A-Z][a-z]+){2,}|[a-z]+(?:[A-Z][a-z]+|_[a-z]+)+", pair.value.text[:LONGEST_NAME])
    in_record = re.match(r" \w+: ?\S| \(", pair.rest) or (
        pair.rest.startswith((",", "}")) and ("-" in pair.value.text or re.search(r"[a-z]: \w+, \Z", pair.lead))
    )
    is_sure = pair.ends_line or in_record
    return Bar.WORD if is_sure and not is_type and not pair.rest.startswith(";") else Bar.CHOSEN


def _after_space(pair: _Pair) -> Bar:
    if pair.name.startswith("-"):
        return Bar.RANDOM if pair.value.text.startswith("-") else Bar.WORD
    if pair.name.lower() == "token" and not pair.value.quoted:
        return Bar.CHOSEN if pair.ends_line else Bar.RANDOM
    is_directive = pair.is_compound and pair.ends_line and re.search(_LINE_START, pair.lead)
    is_column = pair.ends_line and len(pair.sign) > 2 and pair.value.text.islower()
    is_password = pair.meaning.bar == Bar.LITERAL and pair.value.quoted and "`" not in pair.sign + pair.lead[-1:]
    if re.search(_DECLARES, pair.lead) and (pair.is_compound or "login" in pair.lead):
        return Bar.WORD
    if is_directive or is_column or is_password:
        return Bar.WORD
    # "secret orders2" is a Kubernetes object far more often than a secret.
    return Bar.CHOSEN if pair.meaning.kind == "password" or pair.is_compound or pair.name == "AUTH" else Bar.RANDOM


def _as_argument(pair: _Pair) -> Bar:
    if pair.sign == "(":
        return Bar.WORD if re.search(r"(?i)(?:^|\.|set_?)password$", pair.name) else Bar.CHOSEN
    return Bar.WORD if pair.name.startswith("--") or re.search(_SETTER, pair.lead) else Bar.CHOSEN


def _in_sentence(pair: _Pair) -> Bar:
    if "\n" in pair.sign and not pair.ends_line:
        return Bar.OPAQUE  # The first key of a YAML block, or the next statement of a program.
    if "\n" in pair.sign and ":" not in pair.sign:
        return Bar.CHOSEN if pair.lead.endswith(("the ", "my ", "new ")) else Bar.OPAQUE
    ends = pair.ends_line or pair.rest.startswith((".", ","))
    states = re.search(r"(?:\bis|\bnow|>|\w:)\W*$", pair.sign) or (
        pair.sign.endswith(" to ") and re.search(r"\b(?:(?:re)?set|changed|rotated|updated)\b", pair.lead + pair.sign)
    )
    is_plain = "\n" not in pair.sign and pair.value.text.replace("-", "").isalnum() and len(pair.value.text) >= 6
    return (
        Bar.WORD
        if pair.value.quoted or (pair.meaning.kind == "password" and states and ends and is_plain)
        else Bar.CHOSEN
    )


_BARS: dict[str, Callable[[_Pair], Bar]] = {
    "equals": _after_equals,
    "colon": _after_colon,
    "space": _after_space,
    "argument": _as_argument,
    "sentence": _in_sentence,
    "default": lambda pair: Bar.WORD,
    "element": lambda pair: Bar.WORD if pair.lead.endswith(("<", ":", '"')) else Bar.RANDOM,
}
