"""Signing in through a real OpenID provider's process, and through a small one here that can misbehave."""

import hashlib
import html
import re
import shutil
import socket
import subprocess
import sys
import time
from base64 import b64encode, urlsafe_b64encode
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web
from joserfc import jwt
from joserfc.jwk import ECKey, KeySet, OctKey
from yarl import URL

from relay.app.serving import serving
from relay.core.errors import RelayError, Transient
from relay.core.sign_in import EMAIL, Attempt, Identity
from relay.platforms.openid import OpenIdProvider
from relay.platforms.slack.sign_in import SlackSignIn
from relay.sandbox.slack.workspace import TEAM
from relay.setup.doctor import examine
from relay.web.access import COOKIE
from relay.web.server import listening
from relay.workspace.environment import Environment
from tests.scripts import DANA
from tests.web.support import TOKEN, get

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    """By another host name than Relay's, so that to a browser it is another site."""
    port, log = free_port(), tmp_path_factory.mktemp("provider") / "log"
    command = [sys.executable, "-m", "oidc_provider_mock", f"--port={port}", "--require-registration=1", "-n1"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            for _ in range(1200):
                assert process.poll() is None, log.read_text()
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http://localhost:{port}"
        finally:
            process.kill()


async def registered(issuer):
    """The settings of both ways in. The provider plays Slack too, with Slack's claims."""
    url = f"http://127.0.0.1:{free_port()}"
    settings = {"RELAY_PUBLIC_URL": url}
    for name, prefix, method in (("slack", "SLACK", "post"), ("oidc", "RELAY_OIDC", "basic")):
        wanted = {
            "redirect_uris": [f"{url}/sign-in/{name}/callback"],
            "token_endpoint_auth_method": f"client_secret_{method}",
        }
        async with aiohttp.request("POST", f"{issuer}/oauth2/clients", json=wanted) as answer:
            client = await answer.json()
        settings |= {f"{prefix}_{key.upper()}": client[key] for key in ("client_id", "client_secret")}
        settings[f"{prefix}_ISSUER_URL"] = issuer
    return settings


@asynccontextmanager
async def started(world, variables):
    url = variables["RELAY_PUBLIC_URL"]
    async with serving(world.workspace, Environment(variables), world.clock, "127.0.0.1", URL(url).port):
        yield url


def browser_at(url):
    return aiohttp.ClientSession(url, cookie_jar=aiohttp.CookieJar(unsafe=True))


async def describe(issuer, claims):
    async with aiohttp.request("PUT", f"{issuer}/users/someone", json=claims) as answer:
        assert answer.ok


async def answer_to(browser, way, claims, action="allow"):
    """Where the provider sends the browser back to."""
    async with browser.get(f"/sign-in/{way}?then=/pages/nora", allow_redirects=False) as begun:
        there = URL(begun.headers["Location"], encoded=True)
    await describe(there.origin(), claims)
    form = {"sub": "someone", "action": action}
    async with aiohttp.request("POST", there, data=form, allow_redirects=False) as answer:
        assert answer.status == 302, await answer.text()
        return URL(answer.headers["Location"]).relative()


def in_slack(user, team=TEAM):
    return {"https://slack.com/user_id": user, "https://slack.com/team_id": team}


def verified(email):
    return {"email": email, "email_verified": True}


async def test_members_get_in_by_either_way_with_no_token_and_everyone_else_is_told_why_not(unstarted, issuer):
    world, dana = unstarted, unstarted.company.person("dana").email
    world.slack.add_user("U0GUEST", "Gus", "gus@example.com", guest=True)
    variables = world.environment() | await registered(issuer)
    async with started(world, variables) as url:
        for way, claims, action, cause in (
            ("slack", in_slack(DANA, "T0ELSEWHERE") | verified(dana), "allow", "another Slack workspace"),
            ("slack", verified(dana), "allow", "another Slack workspace"),
            ("slack", in_slack("U0GUEST"), "allow", "you are a guest"),
            ("oidc", verified("gus@example.com"), "allow", "you are a guest"),
            ("oidc", verified("eve@example.com") | in_slack(DANA), "allow", "has the address eve@example.com"),
            ("oidc", {"email": dana}, "allow", "is verified"),
            ("oidc", {"email": dana, "email_verified": "false"}, "allow", "is verified"),
            ("oidc", {}, "allow", "no e-mail address"),
            ("oidc", verified(dana), "deny", "did not sign you in"),
        ):
            async with browser_at(url) as browser:
                page = await get(browser, await answer_to(browser, way, claims, action), 403)
                assert cause in page and "Sign in with Slack" in page and 'id="token"' not in page
                await get(browser, "/pages/nora", 401)

        async with browser_at(url) as browser, browser_at(url) as other:
            stale = await answer_to(browser, "oidc", verified(dana))
            back = await answer_to(browser, "oidc", verified(dana.upper()))
            assert "began in another browser" in await get(other, back, 400)
            assert "that you began last" in await get(browser, stale, 400)
            async with browser.get(back) as answer:
                assert (answer.status, answer.url.path) == (200, "/pages/nora")
            await get(browser, back, 400)
            assert "API is off" in (await get(browser, "/v1/tasks", 403))["error"]
            await get(other, "/", 401, headers={"Authorization": "Bearer "})
            async with other.post("/sign-in", data={"token": ""}) as answer:
                assert answer.status == 403

            back = await answer_to(other, "slack", in_slack(DANA))
            async with other.post(back.path, data=back.query, headers={"Sec-Fetch-Site": "cross-site"}) as answer:
                assert (answer.status, answer.url.path) == (200, "/pages/nora")
            cookies = {COOKIE: other.cookie_jar.filter_cookies(URL(url))[COOKIE].value}

    # A provider that is down, and a secret that was changed.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{closed.getsockname()[1]}"
        variables |= {"SLACK_ISSUER_URL": down, "RELAY_OIDC_CLIENT_SECRET": "not-the-secret"}
        async with started(world, variables), browser_at(url) as browser:
            await get(browser, "/", 401, cookies=cookies)
            page = await get(browser, "/sign-in/slack?then=/spend", 503, headers={"Host": "example.com"})
            assert "Slack cannot be reached" in page and '<a href="/spend">Back' in page
            assert f"{url}/sign-in/slack" in page and "example.com" not in page
            page = await get(browser, await answer_to(browser, "oidc", verified(dana)), 403)
            assert "check RELAY_OIDC_CLIENT_ID and RELAY_OIDC_CLIENT_SECRET" in html.unescape(page)


async def test_the_doctor_tries_each_provider(unstarted, issuer):
    async def said(**changes):
        findings = examine(unstarted.workspace, Environment(variables | changes), unstarted.clock)
        return "\n".join([f"{one.status} {one.text}" async for one in findings if one.part == "board"])

    variables = unstarted.environment() | await registered(issuer)
    assert re.fullmatch("FAIL .* only to https://.*\nok localhost answers.*/sign-in/oidc/callback.", await said())
    wrong = await said(SLACK_CLIENT_SECRET="wrong", RELAY_OIDC_ISSUER_URL=f"{issuer}/realm", RELAY_API_TOKEN="short")
    assert re.fullmatch(
        "FAIL .*SLACK_CLIENT_SECRET.\nFAIL .*RELAY_OIDC_ISSUER_URL.\nwarn Make RELAY_API_TOKEN.*", wrong
    )
    assert re.fullmatch("warn .*Slack is off.*\nFAIL .*also set RELAY_PUBLIC_URL.", await said(RELAY_PUBLIC_URL=""))


def test_an_address_that_would_expose_a_session_is_refused():
    for url in ("http://relay.example.com", "https://example.com/relay", "https://", "https://a@b", "https://a:port"):
        with pytest.raises(RelayError, match="RELAY_PUBLIC_URL must be like"):
            _ = Environment({"RELAY_PUBLIC_URL": url}).public_url
    assert Environment({"RELAY_PUBLIC_URL": "https://relay.example.com/"}).public_url == "https://relay.example.com"
    with pytest.raises(RelayError, match="must be an https://"):
        OpenIdProvider("http://id.example.com", "relay", "secret")


async def test_only_an_id_token_for_this_attempt_under_a_key_of_today_counts():
    """The real process takes no notice of PKCE, and has one key and no faults."""
    old, new = (ECKey.generate_key(auto_kid=True) for _ in range(2))
    attempt, answers, sent = Attempt("http://127.0.0.1/back", "state", "nonce", "v" * 43), {}, {}

    async def serve(request):
        sent[request.path] = {**await request.post(), "authorization": request.headers.get("Authorization")}
        found = answers[request.path]
        return web.Response(status=found) if isinstance(found, int) else web.json_response(found)

    async def identify(key=old, published=old, by=None, **changes):
        now = int(time.time())
        claims = {"iss": url, "aud": "relay", "sub": "1", "nonce": "nonce", "iat": now, "exp": now + 600}
        claims = {name: value for name, value in (claims | verified("a@example.com") | changes).items() if value}
        header = {"alg": "HS256" if isinstance(key, OctKey) else "ES256", "kid": key.kid or old.kid}
        answers["/token"] = {"id_token": jwt.encode(header, claims, key), "access_token": "access"}
        answers["/keys"] = KeySet([published]).as_dict()
        return await (by or provider).identify("code", attempt)

    async def team():
        return TEAM

    (app := web.Application()).router.add_route("*", "/{path:.*}", serve)
    async with listening(app, "127.0.0.1", 0) as url:
        endpoints = {f"{name}_endpoint": f"{url}/{name}" for name in ("authorization", "token", "userinfo")}
        answers["/.well-known/openid-configuration"] = {"issuer": url, "jwks_uri": f"{url}/keys", **endpoints}
        provider, slack = OpenIdProvider(url, "relay", "s:cret"), SlackSignIn(url, "relay", "s:cret", team)

        assert await identify() == await identify(new, new) == Identity(EMAIL, "a@example.com")
        challenge = urlsafe_b64encode(hashlib.sha256(sent["/token"]["code_verifier"].encode()).digest()).rstrip(b"=")
        assert URL(await provider.address(attempt)).query["code_challenge"] == challenge.decode()
        assert sent["/token"]["authorization"] == f"Basic {b64encode(b'relay:s%3Acret').decode()}"

        impostor = ECKey.generate_key(parameters={"kid": old.kid})
        for fault in (
            *({"published": new}, {"key": impostor}, {"key": OctKey.import_key(old.as_pem(private=False)[27:])}),
            *({"iss": f"{url}/other"}, {"aud": "other"}, {"aud": ["relay", "other"], "azp": "other"}),
            *({"nonce": "other"}, {"nonce": None}, {"exp": int(time.time()) - 600}, {"exp": None}),
        ):
            with pytest.raises(RelayError, match="is not valid"):
                await identify(**fault)
        with pytest.raises(RelayError, match="no e-mail address"):
            await identify(email="\N{KELVIN SIGN}im@example.com")

        answers["/userinfo"] = {"sub": "1"} | verified("b@example.com")
        assert (await identify(email=None)).id == (await identify(email_verified=None)).id == "b@example.com"
        with pytest.raises(RelayError, match="someone other"):
            await identify(email=None, sub="2")

        assert await identify(by=slack, **in_slack(DANA)) == Identity("slack", DANA)
        asked = URL(await slack.address(attempt)).query
        assert asked["team"] == TEAM and "code_challenge" not in asked and "code_verifier" not in sent["/token"]
        for answers["/token"], error, cause in (
            ({"ok": False, "error": "bad_client_secret"}, RelayError, "check SLACK_CLIENT_ID"),
            ({"ok": False, "error": "invalid_code"}, RelayError, "invalid_code"),
            ([], RelayError, "sent no ID token"),
            (502, Transient, "answered 502"),
        ):
            with pytest.raises(error, match=cause):
                await slack.identify("code", attempt)
        await provider.close()
        await slack.close()


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
async def test_in_a_browser_a_member_signs_in_by_keyboard_on_a_phone_and_signs_out(unstarted, issuer):
    playwright = pytest.importorskip("playwright.async_api", reason="playwright is not installed")
    variables = unstarted.environment() | await registered(issuer) | {"RELAY_API_TOKEN": TOKEN}
    await describe(issuer, in_slack(DANA))
    async with started(unstarted, variables) as url, playwright.async_playwright() as driver:
        # The provider's own page would fetch a stylesheet from the internet.
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
        browser = await driver.chromium.launch(executable_path=CHROMIUM, args=[loopback_only])
        page = await browser.new_page(viewport={"width": 360, "height": 700})
        await page.goto(f"{url}/pages/nora")
        assert await page.evaluate("document.documentElement.scrollWidth") == 360
        await page.locator("a:focus", has_text="Sign in with Slack").wait_for()
        await page.keyboard.press("Enter")
        await page.locator("input[name=sub]").first.fill("someone")
        await page.keyboard.press("Enter")
        await page.wait_for_url(f"{url}/pages/nora")
        assert COOKIE not in await page.evaluate("document.cookie")
        await page.get_by_role("button", name="Sign out").click()
        await page.get_by_text("Sign in with Slack").wait_for()
        await browser.close()
