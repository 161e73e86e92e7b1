"""What is typed after `/relay`, and Slack's rules for what follows from it."""

from urllib.parse import urlencode

import aiohttp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay.core.errors import RelayError
from relay.core.severity import Severity
from relay.incident.declaring.slash_words import Draft, draft_of, verb_and_rest
from relay.platforms.slack.channels import channel_name
from relay.sandbox.slack.delivery import signed_headers
from relay.sandbox.slack.rules import check_channel_name
from tests.scripts import DANA, ENGINEERING


@pytest.mark.parametrize(
    ("text", "title", "severity", "private"),
    [
        ("declare sev2 API is down", "API is down", "sev2", False),
        (" DECLARE\u00a0 Sev-1:  API \n is down", "API is down", "sev1", False),
        ("declare sev 3 - 500s on login", "500s on login", "sev3", False),
        ("declare S3 is down", "S3 is down", None, False),
        ("declare severe lag", "severe lag", None, False),
        ("declare sev4", "", "sev4", False),
        ("declare Private sev1 Leak", "Leak", "sev1", True),
        ("declare sev1 Leak --private", "Leak", "sev1", True),
        ("declare sev1 private", "", "sev1", True),
        ("declare sev1 Confidential: leak", "Confidential: leak", "sev1", True),
        ("declare sev1 “private keys leaked”", "private keys leaked", "sev1", False),
    ],
)
def test_a_declaration_as_people_type_it(text, title, severity, private):
    verb, rest = verb_and_rest(text)
    assert (verb, draft_of(rest)) == (
        "declare",
        Draft(title=title, severity=severity and Severity(severity), private=private),
    )


@pytest.mark.parametrize(
    ("words", "cause"), [("sev1 private keys leaked", "Is it private"), ("sev0 Down", "sev0"), ("P1", "P1")]
)
def test_what_is_unclear_is_refused_with_its_cause(words, cause):
    with pytest.raises(RelayError, match=cause):
        draft_of(words)


@given(st.text(max_size=200))
def test_slack_takes_the_channel_name_for_any_title(title):
    check_channel_name(channel_name(title) + "_10")


def test_titles_that_lose_their_letters_still_get_different_channels():
    assert channel_name("inc-支払い障害") != channel_name("inc-ログイン障害")
    assert channel_name("inc-café").startswith("inc-cafe-")


async def test_a_command_is_checked_like_any_request(world):
    fields = {"command": "/relay", "user_id": DANA, "channel_id": ENGINEERING, "trigger_id": "1.2", "text": "list"}

    async def status(body, signed=True):
        headers = signed_headers(body if signed else b"")
        async with aiohttp.request("POST", world.slack.events_url, data=body, headers=headers) as answer:
            return answer.status

    assert await status(urlencode(fields).encode(), signed=False) == 401
    assert await status(urlencode(fields | {"user_id": ""}).encode()) == 400
    assert await status(urlencode(fields).encode() + b"%ff") == 400
    assert await status(b"ssl_check=1&token=t") == 200
    assert not world.log("accepted")
    assert await status(urlencode(fields).encode()) == 200
    assert len(world.log("accepted")) == 1
