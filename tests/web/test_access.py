"""Who is let in, as what, and for how long. `test_sign_in.py` has the providers."""

import re
import time
from ipaddress import ip_network
from unittest.mock import Mock

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import make_mocked_request

from relay.core.sign_in import EMAIL, Identity
from relay.core.surfaces import channel_of
from relay.graph import SetField
from relay.sandbox.standin import Fault
from relay.web.access import COOKIE, Access, guesses
from relay.web.access.cookies import Seal
from relay.web.access.guesses import Guesses, TooManyGuesses
from relay.web.access.members import NotAMember
from relay.web.access.sessions import SESSION_SECONDS
from relay.web.reader import Reader
from tests.graph.workspace import by
from tests.people import say
from tests.scripts import DANA, ENGINEERING, LI, MARCUS, NORA, SAM, SILENT, moves
from tests.web.support import TOKEN, cookies_of, get, signed_in


async def test_the_platform_says_who_is_a_member_and_what_is_theirs_at_every_request(world):
    slack, relay = world.slack, world.relay

    async def reader(user):
        return await relay.access.member(Identity(EMAIL if "@" in user else "slack", user))

    world.model.script = moves("Hello.")
    await say(world, DANA, "Hello")
    world.model.script = moves(SILENT)
    await slack.command(LI, ENGINEERING, "declare private sev3 Keys were stolen")
    await world.settled()
    [(name, incident)] = relay.graph.private.all.items()
    route, room = world.log("route")[0], f"slack:channel:{slack.dm_channel(DANA)}"
    dana = world.company.person("dana")
    assert await reader(DANA) == Reader("dana", dana.name, dms=frozenset({route["surface"], room}))
    assert await reader(dana.email) == await reader(DANA) and route["room"] == room
    assert channel_of(f"slack:thread:{slack.dm_channel(DANA)}:1.2") == room

    assert ((await reader(LI)).incidents, (await reader(NORA)).incidents) == ({name}, set())
    for move, incidents in ((slack.join, {name}), (slack.leave, set())):
        await move(MARCUS, incident.home.split(":")[2])
        await world.settled()
        assert (await reader(MARCUS)).incidents == incidents

    # Whatever is written on a page, it lets nobody in, and gives nobody another's DMs.
    slack.add_user("U0GUEST", "Gus", "gus@example.com", guest=True)
    slack.add_user("U0OTHER", "Olga", "olga@example.com", external=True)
    slack.add_user("U0NEW", "Newt", "newt@example.com")
    await relay.graph.write("nora", [SetField("email", "newt@example.com")], by("one"))
    await relay.graph.write("priya", [SetField("email", "eve@example.com")], by("two"))
    await relay.graph.write("li", [SetField("email", "gus@example.com")], by("three"))
    for outsider in ("U0GUEST", "U0OTHER", "U0NOBODY", "gus@example.com", "olga@example.com", "eve@example.com"):
        with pytest.raises(NotAMember):
            await reader(outsider)
    newt = await reader("newt@example.com")
    assert (newt.person, newt.name) == ("", "Newt")
    assert newt.dms == {"slack:dm:U0NEW", f"slack:channel:{slack.dm_channel('U0NEW')}"}

    for user, change, cause in (
        (DANA, lambda: slack.change_user(DANA, guest=True), "you are a guest"),
        (SAM, lambda: slack.deactivate(SAM), "no active account"),
        (MARCUS, lambda: relay.graph.write("marcus", [SetField("status", "gone")], by("four")), "have left the team"),
    ):
        async with signed_in(world, user) as browser:
            await get(browser, "/pages/nora")
            await get(browser, "/v1/tasks", 401)
            await change()
            await world.settled()
            assert cause in await get(browser, "/pages/nora", 401)
    with pytest.raises(NotAMember):
        await reader(dana.email)

    slack.faults.append(Fault("down", "users.info", None))
    slack.add_user("U0LATE", "Lee", "lee@example.com")
    async with signed_in(world, "U0LATE") as browser:
        assert "cannot check what you may see" in await get(browser, "/", 503)
        calls = len(slack.calls)
        await get(browser, "/", 503)
        assert len(slack.calls) == calls


async def test_with_no_chat_the_tracker_says_who_is_a_member_and_with_neither_nobody_is(unstarted):
    world, dana = unstarted, Identity(EMAIL, unstarted.company.person("dana").email)
    world.linear.add_user("Gus", "gus@example.com", guest=True)
    async with world.serving(world.linear.environment()) as relay:
        assert await relay.access.member(dana) == Reader("dana", world.company.person("dana").name)
        for outsider in (Identity(EMAIL, "gus@example.com"), Identity(EMAIL, "dana"), Identity("slack", DANA)):
            with pytest.raises(NotAMember):
                await relay.access.member(outsider)
    async with world.serving({}) as relay:
        with pytest.raises(NotAMember, match="neither is connected"):
            await relay.access.member(dana)


def test_a_cookie_is_secure_at_a_public_address_with_tls_and_ends_after_two_weeks(monkeypatch):
    access, secure = Access(TOKEN, public_url="https://relay.example.com"), []
    for host, identity in (("relay:8080", Identity("slack", DANA)), ("relay.example.com", None), ("relay:8080", None)):
        access.start_session(make_mocked_request("GET", "/", {"Host": host}), response := web.Response(), identity)
        secure.append(bool(response.cookies[COOKIE]["secure"]))
    assert secure == [True, True, False]

    seal, now = Seal("key"), time.time()
    cookie = seal.close("value", SESSION_SECONDS)
    for days, opened in ((13, "value"), (15, None)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 24 * 3600)
        assert seal.open(str, cookie) == opened


async def test_a_session_outlives_a_restart_but_not_a_sign_out_and_no_other_site_can_end_it(unstarted):
    world = unstarted

    async def status(path, cookies, method="GET", **options):
        url = world.relay.url + path
        async with aiohttp.request(method, url, cookies=cookies, allow_redirects=False, **options) as answer:
            return answer.status

    async with world.serving(world.environment() | {"RELAY_API_TOKEN": TOKEN}):
        kept, ended, admin = cookies_of(world, DANA), cookies_of(world, DANA), cookies_of(world)
        for headers in ({"Sec-Fetch-Site": "same-site"}, {"Origin": "https://example.com"}, {"Origin": "null"}):
            assert await status("/sign-out", kept, "POST", headers=headers) == 403
            assert await status("/sign-in", {}, "POST", headers=headers, data={"token": TOKEN}) == 403
        assert await status("/sign-out", ended, "POST", headers={"Origin": world.relay.url}) == 303
        assert await status("/pages", admin) == 200
        # Were a cookie that is made from the token alone accepted, tokens could be tried without a limit.
        for forged in (Access(TOKEN).session_for(None), f"9{kept[COOKIE]}", "1.2", "é.é.é"):
            assert await status("/pages", {COOKIE: forged}) == 401

    async with world.serving(world.environment() | {"RELAY_API_TOKEN": "another-token"}):
        assert [await status("/pages", cookies) for cookies in (kept, ended, admin)] == [200, 401, 401]


async def test_after_ten_wrong_tokens_none_is_looked_at_and_all_else_goes_on(world, stranger):
    async def tries(token):
        bearer = {"Authorization": f"Bearer {token}", "X-Forwarded-For": f"192.0.2.{len(answers)}"}
        for ask in (
            lambda: stranger.post("/sign-in", data={"token": token}, allow_redirects=False),
            lambda: stranger.get("/pages", headers=bearer),
            lambda: stranger.get("/v1/tasks", headers=bearer),
        ):
            async with ask() as answer:
                assert answer.status != 429 or (0 < int(answer.headers["Retry-After"]) <= 60 and not answer.cookies)
                answers.append((answer.status, re.sub(r"\d+ s", "", await answer.text())))

    answers = []
    for _ in range(12):
        await get(stranger, "/v1/tasks", 401)  # No token is no guess.
    for token in ("one", "two", TOKEN, "three", "four", "five", TOKEN):
        await tries(token)
    assert [status for status, _ in answers] == [*[401] * 6, 303, 200, 200, *[401] * 4, *[429] * 8]
    assert answers[-3:] == answers[-6:-3]

    for user in (None, DANA):
        await get(stranger, "/pages", cookies=cookies_of(world, user))
    await get(stranger, "/healthz")
    await get(stranger, "/metrics")
    world.model.script = moves("Here.")
    await say(world, DANA, "Are you there?")
    assert world.slack.posts[-1].readable == "Here."


def test_guesses_are_counted_by_sender_behind_trusted_proxies_only_and_in_bounded_memory(monkeypatch):
    now = [0.0]
    limit = Guesses([ip_network("10.0.0.0/8")], lambda: now[0])

    def allowed(peer, forwarded="", wrong=0):
        transport = Mock(get_extra_info=lambda name, default=None: (peer, 1) if name == "peername" else None)
        request = make_mocked_request("GET", "/", {"X-Forwarded-For": forwarded}, transport=transport)
        for _ in range(wrong):
            limit.count_wrong(request)
        try:
            limit.require_allowed(request)
        except TooManyGuesses:
            return False
        return True

    assert allowed("192.0.2.1", wrong=9) and not allowed("192.0.2.1", wrong=1)
    assert not allowed("192.0.2.1", "192.0.2.2") and not allowed("::ffff:192.0.2.1")
    assert not allowed("10.0.0.1", "192.0.2.2, 192.0.2.1:4711, 10.0.0.2")
    assert allowed("10.0.0.1", "192.0.2.1, 192.0.2.2") and allowed("10.0.0.1", "192.0.2.1, nonsense")
    assert not allowed("2001:db8::1", wrong=10) and not allowed("10.0.0.1", "[2001:db8::2]:80")
    assert allowed("2001:db8:1::1")

    monkeypatch.setattr(guesses, "ADDRESSES", 3)
    assert [allowed(f"198.51.100.{n}", wrong=1) for n in range(11)] == [True] * 10 + [False]
    assert allowed("198.51.100.0")
    now[0] = 59
    assert not allowed("192.0.2.1")
    now[0] = 60
    assert allowed("192.0.2.1") and allowed("198.51.100.99", wrong=9)
