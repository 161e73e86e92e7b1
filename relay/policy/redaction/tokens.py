"""Credentials that say what they are: providers' tokens and private keys."""

import re
from collections.abc import Iterator
from typing import cast

from relay.policy.redaction.values import Span

_SHORTEST_TOKEN = 20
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
    "telegram token": r"(?:bot)?\d{8,10}:AA[\w-]{32,}",
    "teams webhook": r"webhook\.office\.com/webhookb2/[\w@/-]{60,}",
    "azure key": r"[\w.~-]{3}\dQ~[\w.~-]{31,34}",
    "terraform token": r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}",
    "new relic key": r"NR(?:AK|AA|II|IQ)-[\w-]{27,}",
    "password hash": r"\$2[abxy]\$\d\d\$[\w./]{53}|\$(?:apr1|[156])\$[\w./]{8,16}\$[\w./]{22,}",
    "api key": (
        r"(?:dapi|key-|SK)[a-f0-9]{32}(?![A-Za-z0-9])|[a-f0-9]{32}-us\d\d?\b|AKCp[A-Za-z0-9]{60,}|ATBB\w{28,}"
        r"|(?:sq0(?:atp|csp)-|PMAK-|pul-|xkeysib-|tskey-|xai-|pplx-|dp\.(?:pt|st|sa)\.|sha256~|dt0c01\.|ops_eyJ"
        r"|(?:gsk|sbp|sb_secret|nfp|bkua|sq[upa]|rubygems|figd|ntn|r8|fo1|CCIPAT|pscale_(?:pw|tkn))_)"
        r"(?=[\w.-]{0,60}[A-Za-z0-9]{20})[\w.-]{21,}\w"
    ),
    "private key": (
        r"LS0tLS1CRUdJTi(?:BSU0EgUFJJVkFURS|BQUklWQVRFIEtFWS|BFQyBQUklWQVRF|BPUEVOU1NI)[\w+/]{20,}=*"  # In base64.
        r"|AGE-SECRET-KEY-1[A-Z0-9]{50,}"
    ),
    "jwt": r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]{8,}+){1,3}",
}
_KINDS = tuple(_TOKENS)
# An escape, as in `\n` or `%3D`, ends a word too.
_TOKEN = (
    r"(?a)(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?:"
    + "|".join(f"(?:{p})()" for p in _TOKENS.values())
    + ")"
)

_KEY_PART = r"-{4,5} ?(BEGIN|END) ([A-Z0-9 ]{1,40})-{4,5}|(?<!\\)[A-Za-z0-9+/=]{40,}"
_KEY_BODY = re.compile(r"[\s\\]++[A-Za-z0-9+/=][A-Za-z0-9+/=\s\\]*")
_CUT_LINE = re.compile(r"(?:[\r\n]|\\{1,4}[nr]){1,2}[ \t]{0,40}[A-Za-z0-9+/=]++(?![ :]+\w)")
_CUT_LINE_BEFORE = re.compile(r"(?:(?<![\w+/=\\])(?<!\w )|(?<=\\n))[A-Za-z0-9+/=]++(?:[\r\n]|\\{1,4}[nr]){1,2}[ \t]*\Z")


def provider_tokens(text: str) -> Iterator[Span]:
    # Most text has no token, and few words long enough to be one.
    if re.search(_TOKEN, " ".join([word for word in text.split() if len(word) >= _SHORTEST_TOKEN])):
        for token in re.finditer(_TOKEN, text):
            yield *token.span(), _KINDS[cast(int, token.lastindex) - 1]


def private_keys(text: str) -> Iterator[Span]:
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
