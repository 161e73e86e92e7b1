"""Judging a name by its words. The last says what the thing is, and those before it say which kind.

So `DB_PASSWORD` holds a secret, `PASSWORD_FILE` a path, `SKIP_PASSWORD` a switch and `cache_key` an id.
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from relay.policy.redaction.values import Bar, vocabulary, words_of

LONGEST_NAME = 80
# Every name that can hold a secret has one of these in it, in lower case.
HINT = (
    r"pass|pw|psw|licen[cs]e|secret|token|key|cred|auth|cookie|salt|seed|hmac"
    r"|psk|pepper|pat\b|jwt|bearer|sess|community|login"
)


class Name(NamedTuple):
    kind: str
    bar: Bar


# Words after the noun that say which copy it is, or in which encoding.
_COPIES = vocabulary(
    """prod production staging stage stg dev test qa uat live old new current previous next primary secondary backup
    value val base b string str data plain plaintext raw hex encoded confirm confirmation again ro rw v admin root"""
)
# A name that starts so is a switch, an event or a function.
_VERBS = vocabulary(
    """skip use uses require requires required allow enable disable has is no ask show hide forgot forgotten reset
    change changed update check verify validate invalid missing bad wrong get read load fetch find create generate
    rotate expired weak feature ff flag delete remove need needs with without include mask redact send save remember on
    handle parse num max min"""
)
_PASSWORD = r"[a-z]*(?:password|passwort|passwd|passphrase|passcode|pwd|pswd?|pword)|passwords|[a-z]{0,5}pw|psk"
_NOT_PASSWORDS = vocabulary("bypass compass surpass overpass underpass trespass encompass lowpass highpass askpass")
_OTHER_PASSES = vocabulary(
    """compiler compile render rendering shader first second third last final single multi one two next per each this
    opt optimizer optimization llvm lint test tests check checks build gc forward backward boarding season day filter
    linker link validation scan index parse sort merge analysis transform cleanup migration encoding all smoke qa health
    fastcgi uwsgi grpc scgi must should will to"""
)
_NAMED_SECRETS = vocabulary(
    "tls ssl existing pull ca cert certificate external sealed kubernetes kube target source from ingress credentials"
)
_OTHER_TOKENS = vocabulary(
    """page pagination next prev sync continuation cursor idempotency first last input output lease fencing fence lock
    resume request cancel cancellation change start end stop eos bos pad unk unexpected design color partition ring
    initial dedup correlation trace concurrency version sequence per"""
)
_SECRET_KEYS = vocabulary(
    """api access secret private priv signing sign encryption encrypt enc crypto master license licence account app
    application auth client admin session shared preshared subscription functions service integration cookie jwt hmac
    aes fernet deploy webhook unseal recovery write ingest storage consumer security server token gossip"""
)
_OTHER_KEYS = vocabulary(
    """cache partition sort shard sharding dedup deduplication idempotency idempotent foreign object s lock message row
    record topology project issue flag feature translation public pub publishable host hash range group grouping
    experiment report build error correlation index map redis blob file entity item event job task bucket kms socket
    websocket request leader unique lookup metric label tag config site order limit aggregation composite duplicate
    natural business surrogate trace password"""
)
# Words after the noun that make the name a fact about a secret.
_FACTS = vocabulary(
    """id ids uid uuid name names arn ref version hash sha digest checksum fingerprint thumbprint file path dir url uri
    type algorithm method mode policy provider backend service host user owner header prefix at error hasher encoder
    encryption field store engine manager pair request reset issuer audience endpoint"""
)
_SHARED_NOUNS = {
    Bar.CHOSEN: vocabulary("auth creds cred credential credentials cookie salt pepper pat community bearer"),
    Bar.RANDOM: vocabulary("hmac seed jwt sessionid jsessionid phpsessid sessid"),
    Bar.OPAQUE: vocabulary("session login license licence"),
}


@lru_cache(maxsize=4096)
def judge(name: str, previous: str = "") -> Name | None:
    """What a value under this name would be. `previous` is the word before, which counts in "lease token"."""
    words = [word for word in words_of(name) if not word.isdigit()]
    while len(words) > 1 and words[-1] in _COPIES:
        words.pop()
    if not words:
        return None
    *before, noun = words
    if glued := re.fullmatch(r"([a-z]+?)(secret|token|key)", noun):
        before, noun = [*before, glued[1]], glued[2]
    found = _by_noun(noun, before[-1] if before else previous, compound=bool(before))
    if not found and noun not in _FACTS and _is_inside(before):  # As in `TOKEN_GITHUB`.
        return Name("secret", Bar.CHOSEN if name.isupper() and "password" in before else Bar.RANDOM)
    if words[-2:] == ["session", "id"]:
        return Name("secret", Bar.OPAQUE)
    opening = words_of(name.rpartition(".")[2])[:1]
    if found and found.bar <= Bar.WORD and not _VERBS.isdisjoint(opening + before[-1:]):
        return found._replace(bar=Bar.CHOSEN)
    return found


def _is_inside(words: list[str]) -> bool:
    nouns = (_by_noun(word, before, compound=True) for before, word in pairwise(["", *words]))
    return any(noun and noun.bar <= Bar.WORD for noun in nouns)


def _by_noun(noun: str, qualifier: str, *, compound: bool) -> Name | None:
    if re.fullmatch(_PASSWORD, noun):
        return Name("password", Bar.LITERAL)
    if noun.endswith("pass") and noun not in _NOT_PASSWORDS:
        return Name("password", Bar.RANDOM if qualifier in _OTHER_PASSES else Bar.WORD)
    bar = _bar(noun, qualifier, compound=compound)
    return Name("secret", bar) if bar else None


def _bar(noun: str, qualifier: str, *, compound: bool) -> Bar | None:
    if noun == "seed" and not compound:  # Alone, it is nearly always a random number generator's.
        return None
    if noun == "secret":
        return Bar.RANDOM if qualifier in _NAMED_SECRETS else Bar.WORD
    if noun == "token":
        return None if qualifier in _OTHER_TOKENS else Bar.WORD
    if noun in ("keys", "tokens", "secrets"):
        return Bar.RANDOM if qualifier in _SECRET_KEYS or noun == "secrets" else None
    if noun == "key":
        if qualifier in _SECRET_KEYS:
            return Bar.WORD if compound else Bar.CHOSEN
        return None if qualifier in _OTHER_KEYS else Bar.RANDOM if compound else Bar.OPAQUE
    if re.fullmatch(r"(?:master|redis|rediscli)auth|bindcredentials?|git(?:hub|lab)pat", qualifier + noun):
        return Bar.WORD
    return next((bar for bar, nouns in _SHARED_NOUNS.items() if noun in nouns), None)
