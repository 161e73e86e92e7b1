"""What can be typed after `/relay`."""

import re
from dataclasses import dataclass

from relay.core.errors import RelayError
from relay.core.severity import Severity
from relay.core.text import cut, literal
from relay.policy.marks import has_marker

TITLE_CHARS = 200
HELP = """\
- `/relay declare sev2 TITLE` declares an incident. With no title, it opens a form
- `/relay declare private sev2 TITLE` keeps it to a private channel
- `/relay list` shows the open incidents, and `/relay status` one of them
- `/relay ack` says that someone is on it
- `/relay severity sev1` changes the severity
- `/relay commander @person` names the commander, and `/relay role scribe @person` any other role. Also `me` or `nobody`
- `/relay mitigated` and `/relay resolved` note the time, and `/relay reopen` takes both back

Outside an incident's channel, end the command with its name from `/relay list`."""

_SYNONYMS = {
    "": "help",
    "incidents": "list",
    "acknowledge": "ack",
    "acknowledged": "ack",
    "sev": "severity",
    "roles": "role",
    "mitigate": "mitigated",
    "resolve": "resolved",
}
_PRIVATE = re.compile(r"(?:--?|[–—])?private\b[:,]?(?: |$)", re.IGNORECASE)  # noqa: RUF001
_PRIVATE_FLAG = re.compile(r"(?:^| )(?:--|[–—])private(?= |$)", re.IGNORECASE)  # noqa: RUF001
_SEVERITY = re.compile(r"(sev[ _-]?\d+|[ps]\d)(?:[:,]? |[:,]|$)(?:[-–—:] )?", re.IGNORECASE)  # noqa: RUF001
_QUOTED = re.compile(r"[\"“]([^\"“”]*)[\"”]")


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A declaration, as far as it has been given."""

    title: str = ""
    severity: Severity | None = None
    private: bool = False
    summary: str = ""


def verb_and_rest(text: str) -> tuple[str, str]:
    """`/relay sev1` is `/relay severity sev1`."""
    line = " ".join(text.split())
    if _SEVERITY.match(line):
        return "severity", line
    verb, _, rest = line.partition(" ")
    verb = verb.casefold().rstrip(":,.!")
    return _SYNONYMS.get(verb, verb), rest


def leading_severity(words: str) -> tuple[Severity | None, str]:
    """With the words after it."""
    if not (match := _SEVERITY.match(words)):
        return None, words
    try:
        return Severity.read(match[1]), words[match.end() :].strip()
    except ValueError:
        if not match[1].casefold().startswith("sev") and words[match.end() :]:
            return None, words  # Such as "S3 is down".
        raise not_a_severity(match[1]) from None


def not_a_severity(word: str) -> RelayError:
    problem = f"“{literal(cut(word, 40))}” is not a severity" if word else "The severity is missing"
    return RelayError(f"{problem}: give sev1, sev2, sev3 or sev4.")


def draft_of(words: str) -> Draft:
    """From what follows `declare`."""
    words, private = _PRIVATE_FLAG.subn("", words)
    if (lead := _PRIVATE.match(words := words.strip())) is not None:
        words = words[lead.end() :]
    severity, title = leading_severity(words)
    if not (lead or private) and (late := _PRIVATE.match(title)):
        if late.end() < len(title):  # To guess wrong could announce a secret.
            raise RelayError(
                f"Is it private, or does its title begin with that word? Type `/relay declare private {severity} "
                "TITLE`, or put the title in double quotes."
            )
        title, private = "", True
    title = quoted[1].strip() if (quoted := _QUOTED.fullmatch(title)) else title
    check_length(title)
    return Draft(title=title, severity=severity, private=bool(lead or private or has_marker(title)))


def check_length(title: str) -> None:
    if len(title) > TITLE_CHARS:
        raise RelayError(
            f"That title has {len(title):,} characters, and the limit is {TITLE_CHARS}. Nothing was declared. "
            "Shorten it, and put the rest in the incident's channel."
        )


def needs_form(text: str) -> Draft | None:
    """What to fill the form with, if the command is a declaration that lacks something."""
    verb, rest = verb_and_rest(text)
    try:
        draft = draft_of(rest) if verb == "declare" else None
    except RelayError:
        return None
    return None if not draft or (draft.title and draft.severity) else draft
