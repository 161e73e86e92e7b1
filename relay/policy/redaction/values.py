"""Reading a value, and judging whether it looks enough like a secret."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple, TypeAlias

Span: TypeAlias = tuple[int, int, str]


class Bar(IntEnum):
    """What a value must look like to be removed. The surer its place is to hold a secret, the lower the bar."""

    LITERAL = 1  # Anything but a variable, a blank or a state such as `true`.
    WORD = 2  # Nor a word that describes, such as `rotated`, or the name of an error.
    CHOSEN = 3  # Like a password that someone made up: `hunter2`.
    RANDOM = 4  # Like a generated key.
    OPAQUE = 5  # Like a generated key, and unlike a hash or a UUID.


class Value(NamedTuple):
    text: str
    start: int
    quoted: bool
    after: int  # Past the closing quote.

    def span(self, kind: str) -> Span:
        return self.start, self.start + len(self.text), kind


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_JUDGED_CHARS = 200
_VALUE = (
    r"""(?:(?:\[\]byte|String::from|new String|Secret(?:Str|::new)?|Buffer\.from|Field)\((?:default=)?(?=["']))?"""
    r"""(?:[bruNE@]?(?P<quote>"{3}|\\{0,3}["']|`(?:``)?+)(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\0\\]))++)(?P=quote))"""
    r"|[“‘](?P<curly>[^\n\0“”‘’]{1,200}+)[”’]"  # noqa: RUF001
    r"""|(?:["'](?=\w))?(?P<bare>(?:[^\s"'`\\\0&,;<“”‘’]|<(?=\w{1,20}+[^>\s])"""  # noqa: RUF001
    r"""|[&,;](?!(?:amp;)?[\w.-]{1,40}[=:]|\w{1,20} \w{1,20}=)(?=[^\s"'`\\\0]))++)"""
)
_PLACEHOLDER = (
    r"\$\{|^\$\(|^\$(?:[A-Za-z_]+\d?|[A-Z_0-9]+)$|^\$[a-z_]+(?:->|[.:\[])|\{\{|\{[A-Za-z_][\w.\[\]'\"()!:]*\}|\{\d?\}"
    r"|^%(?:\(|[srvq]$|[\w().:]+%$)|^@[\w.]+@$|^#\{|^![A-Za-z]+$|^[:@*&][a-z_]+$|^__\w+__$"  # Up to here, a variable.
    r"|^<|^\[[A-Za-z _]+\]?$|^\([a-z ]+\)?$|\.\.\.|…|\*\*\*|^[\W_]*$|(?i:xxxx|^your|redacted|^replace.?me)"  # A blank.
    r"|^(?:[\w+]+://|[~.]{0,2}/[a-z._-]+/|\.\.?/|[A-Z]:\\|(?:arn|urn|vault|env|file|unix|ssm):|ENC[\[(])"  # A place.
    r"|^(?![a-z\d]+/[a-z\d]{20,}$)[a-z][a-z\d_.-]*+(?:/[a-z\d_.#-]++)+$"
    r"|^[\w./-]+\.(?:json|ya?ml|txt|pem|key|crt|jks|p12|env|conf|py|[jt]s|gz)$"
    r"|\(\?[:=]|a-zA-Z|\[(?:a-z|A-Z|0-9|\\[wds])|abcdefghijklmnopqrstuvwxyz"  # A pattern.
    r"|^(?:\d{10}\.\d{6}|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|[\d.]+(?:[mnµ]?s|[mhd%]|[KMG]i?B?)|\d+/\d+)$"  # A measure.
    r"|^(?:[\^~v]|[<>=]=?)?\d+(?:\.\d+){2,3}(?:[-:][\w.]+)?$|^[a-z][a-z\d.-]*:\d{2,5}$"  # A version or an address.
)
_STATES = vocabulary(
    """none null nil true false yes off undefined nan unknown enabled disabled required optional missing invalid
    incorrect expired hidden empty unset set masked filtered sensitive todo tbd auto always never prompt ask inherit str
    string bytes bool boolean number int integer object any text varchar char secretstr"""
)
_GRAMMAR = vocabulary(
    """a an the is are was were be been has have had to of in on at by for from with and or not no but if when then than
    that this it its we you your my our can cannot could must should will would do does did too so as please again here
    there now still only also just after before same via per what which how"""
)
# What follows the word "password" in an error, a setting or a line of code, and is not one.
_EVERYDAY = (
    _STATES
    | _GRAMMAR
    | vocabulary(
        """wrong bad fine good okay right weak strong short long longer shorter simple unique random default public
        private stale gone blank old new valid safe plain plaintext identical case-sensitive ok error errors failure
        fail success timeout mismatch unauthorized forbidden found lost sent kept broken reset change update rotation
        expiry expire expires policy field file flag option login auth authentication manager hash length check input
        value values data result raw args kwargs config self name user email line item other await yield lambda function
        func async read write include omit strict basic bearer digest oauth oidc saml ldap vault inline manual external
        internal complete done active local remote everywhere somewhere elsewhere below above today yesterday tomorrow
        problem issue quick full fast slow warn reject once maybe bcrypt scrypt cause culprit options parameter argument
        prompts garbage identifier correct secure insecure known rate-limited"""
    )
)
_DESCRIBES = r"[A-Za-z][a-z-]{2,}(?:ed|ing|ly|[ai]ble|ive|ent|ory|ary|ous|tion|less)"
_NAMES_AN_ERROR = r"\w*(?:Error|Exception|Denied|Expired|NotFound)|E[A-Z]{4,}|[A-Z]+(?:_[A-Z]+\d?|_\d+)+"
_TROUBLE = vocabulary(
    "error err failed failure timeout denied refused invalid expired missing mismatch unavailable exceeded found"
)
# Words with a digit in them that nobody chose as a password.
_TECHNICAL = (
    r"(?i)(?<![a-z])(?:(?:base|sha|md|aes|rsa|utf|oauth|https?|tls|ssl|ipv|u?int|float|argon|pbkdf|pkcs|python|php|java"
    r"|ed|hs|rs|es|ec|auth|web|node|host|app|api|db|pod|prod|dev|env|east|west|central|shard|replica|worker|server|sev"
    r"|user|tenant|customer|build|release|kerberos|saml|urllib|key|token|arg|value|amd|arm|ssh|rfc|iso|win|tier|step|line|port)v?\d{1,5}(?:id)?(?![a-z\d])"
    r"|(?:k[38]s|i18n|e2e|b2[bc]|log4j|neo4j|1password|2fa|x509|s3)(?![a-z\d]))"
)
_POD = r"[a-z][a-z\d-]*-[b-df-hj-np-tv-z\d]{8,10}-[b-df-hj-np-tv-z\d]{5}"
_UUID = r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PRONOUNCEABLE = r"(?!.*[^aeiouy]{5})(?=.*[aeiouy])[a-z]{3,}|id|db|by|to|is|of|in|on|as"


def read(text: str, at: int) -> Value | None:
    """The quoted string or the bare word that starts here."""
    if not (found := re.compile(_VALUE).match(text, at)):
        return None
    group = str(found.lastgroup)
    if group != "bare":
        return Value(found[group], found.start(group), True, found.end())
    bare = found[group] if found[group].endswith("...") else found[group].rstrip(".)]}>") or found[group]
    return Value(bare, found.start(group), False, found.start(group) + len(bare))


def secret_at(text: str, at: int, bar: Bar, kind: str) -> Iterator[Span]:
    if (value := read(text, at)) and clears(value.text, bar):
        yield value.span(kind)


def words_of(name: str) -> list[str]:
    return [piece.lower() for piece in _PIECE.findall(name)]


def clears(value: str, bar: Bar) -> bool:
    value = value[:_JUDGED_CHARS]
    if len(value) < 3 or "\0" in value or value.lower() in _STATES or re.search(_PLACEHOLDER, value):
        return False
    if re.fullmatch(_POD, value):
        return False
    if " " in value:
        return bar <= Bar.WORD and is_passphrase(value)
    if bar == Bar.LITERAL:
        return value not in _GRAMMAR
    if bar == Bar.OPAQUE:
        return bool(re.fullmatch(r"(?=.*[a-z])(?=.*[A-Z])[A-Za-z\d+/]{20,}=*", value)) and is_random(value)
    if is_random(value) or (bar <= Bar.CHOSEN and _is_chosen(value)):
        return True
    return bar == Bar.WORD and len(value) >= 4 and not _is_everyday(value)


def is_passphrase(value: str) -> bool:
    """Several words that are no sentence and no label."""
    words = value.lower().split()
    return (
        value == value.strip()
        and _EVERYDAY.isdisjoint(set(words) - {"correct"})
        and not re.search(r"(?i)\b(?:password|secret|key|token)s?\b|[.:?]$|[=,] | [=+] ", value)
    )


def is_random(value: str) -> bool:
    if len(value) < 8:
        return False
    if re.search(_UUID, value):
        return True
    # Base64 breaks at its own signs as a path does, but a path is in one case.
    signless = re.sub("[+/]", "", value) if re.fullmatch(r"(?=.*[A-Z])[A-Za-z\d+/]{20,}=*", value) else value
    return any(map(_is_noise, re.findall(r"[A-Za-z\d]{8,}", signless)))


def _is_noise(run: str) -> bool:
    if run.isdigit():
        return len(run) >= 24
    pieces = _PIECE.findall(run)
    if sum(piece.isdigit() for piece in pieces) >= 3 or re.fullmatch(r"(?i)[\da-f]{16,}", run):
        return True
    if len(pieces) < 4 and len(run) < 16:
        return False
    in_words = sum(len(piece) for piece in pieces if re.fullmatch(_PRONOUNCEABLE, piece.lower()))
    return in_words < 0.65 * sum(map(str.isalpha, run)) or (len(run) >= 16 and len(pieces) > len(run) / 3)


def _is_chosen(value: str) -> bool:
    if len(value) < 6 or re.fullmatch(r"[\w.+-]+@[a-z\d-]+(?:\.[a-z]+)+|[\w-]+/[\w-]+#\d+", value):
        return False
    rest = re.sub(_TECHNICAL, "", value)
    has_symbol = re.search(r"[A-Za-z\d][!@#$%^&*+?~]+[A-Za-z\d]|\d[!@#$%^&*?]|^[A-Z]\w+[a-z][A-Z]\w+!", value)
    has_digit = re.search(
        r"[A-Za-z]{3}\d|[A-Za-z]\d+[A-Za-z]{2}|\d[A-Za-z]\d|\d[A-Za-z]{5}|^[A-Z][a-z]{3,}[_.-]\d\d+$", rest
    )
    return bool((has_symbol or has_digit) and re.search("[A-Za-z]", value))


def is_strong(word: str) -> bool:
    """Letters, digits and a sign that no id, address or version has: a password wherever it stands."""
    return bool(
        re.fullmatch(
            r"(?=.*[A-Za-z]{2})(?=.*[A-Z])(?=.*\d)(?=.*[!@#$%^&*?~])[A-Za-z\d][A-Za-z\d!@#$%^&*+?~_-]{7,39}", word
        )
        and not re.fullmatch(r"[\w-]+[!?*]+|(?:[\w-]|%[2-5][\dA-F])+|[\w-]+(?:@v\d+|#\d{1,3})|[^a-z]+", word)
        and not re.fullmatch(r"(?:[A-Za-z_]+\$)+\d{1,2}|(?:[A-Z][a-z]+\$?){2,}@[\da-f]{6,8}|HEAD[~^]\d+", word)
    )


def _is_everyday(value: str) -> bool:
    return (
        value.lower().rstrip(":!?") in _EVERYDAY
        or value.endswith(":")
        or not _TROUBLE.isdisjoint(words_of(value))
        or bool(re.fullmatch(_DESCRIBES, value) or re.fullmatch(_NAMES_AN_ERROR, value))
    )


def is_expression(value: str) -> bool:
    """Whether a bare value is code that fetches a secret: a call, a subscript or a chain of attributes."""
    found = re.match(
        r"[*&!@]{0,2}([A-Za-z_]\w*+(?:(?:[?!]?\.|::|->)[A-Za-z_]\w*+)*+)(!?[(\[<{]|[)\]]|[!?:]?$)|[(\[{]",
        value[:_JUDGED_CHARS],
    )
    if not found or not found[1]:
        return bool(found)
    return not is_random(found[1]) and bool(found[2].strip("!?:") or re.search("[.:>]", found[1]))
