"""Where a token may go, with each platform's real addresses. Nothing is sent to them."""

import httpx
import pytest

from relay.core.errors import RelayError
from relay.core.events import File
from relay.platforms.github import files as github
from relay.platforms.linear import files as linear
from relay.platforms.linear.api import API_URL
from relay.platforms.linear.credentials import ApiKey
from relay.platforms.slack import files as slack
from relay.platforms.slack.api import Api

STORAGE = "https://github-production-user-asset-6210df.s3.amazonaws.com/1/2.png?X-Amz-Signature=3"
HOSTS = {
    "https://files.slack.com/files-pri/T1-F1/a.log": lambda file: slack.download(Api("token", None), file, 99),
    "https://uploads.linear.app/a/b": lambda file: linear.Files(API_URL, ApiKey("token")).download(file, 99),
    "https://github.com/user-attachments/assets/a": lambda file: github.Files("token", None).download(
        file, 99, private=True
    ),
}
ELSEWHERE = [
    "https://files.example/a",
    "https://slack.com/api/auth.test",
    "https://api.linear.app/graphql?query=x",
    "https://github.com/acme/shop/raw/main/.env",
    "https://api.github.com/user-attachments/assets/a",
]


@pytest.fixture
def web(monkeypatch):
    """Answers in place of the network: redirects by address, and the requests with whether each had the token."""
    redirects, requests = {}, []

    async def send(client, request, **options):
        if request.method == "POST":
            assert request.url == "https://api.github.com/markdown"
            return httpx.Response(200, text='<img alt="" src="https://files.example/a">', request=request)
        requests.append((str(request.url), "token" in request.headers.get("Authorization", "")))
        to = redirects.get(str(request.url))
        return httpx.Response(302 if to else 200, headers={"Location": to} if to else {}, text="log", request=request)

    monkeypatch.setattr(httpx.AsyncClient, "send", send)
    return redirects, requests


@pytest.mark.parametrize("own", HOSTS)
async def test_only_the_platform_s_own_file_host_is_asked(web, own):
    (redirects, requests), download = web, HOSTS[own]
    assert await download(File(id="1", name="a", url=own)) == b"log"
    host = httpx.URL(own).host
    lookalikes = [own.replace(host, other) for other in (f"{host}.example", f"{host}:8443", f"{host}@files.example")]
    for address in (*ELSEWHERE, *(HOSTS.keys() - {own}), *lookalikes, own.replace("https", "http")):
        redirects[own] = address
        for url in (address, own):
            with pytest.raises(RelayError, match=r"kept outside|did not let"):
                await download(File(id="1", name="a", url=url))
    assert set(requests) == {(own, True)}


async def test_github_s_storage_gets_no_token(web):
    (redirects, requests), own = web, list(HOSTS)[-1]
    redirects[own] = STORAGE
    assert await HOSTS[own](File(id="1", name="a", url=own)) == b"log"
    assert requests == [(own, True), (STORAGE, False)]


def test_links_are_found_in_every_form_and_named():
    own = "https://github.com/user-attachments"
    text = (
        f'![a b]({own}/assets/1 "title") <img alt="Shot" src="{own}/assets/2"> See {own}/files/3/ci%20run.log.\n'
        f"[{own}/assets/1]({own}/assets/1) https://github.com/acme/shop/files/4/old.txt "
        "https://github.com/acme/shop/pull/5/files/6 ![](https://files.example/7.png)"
    )
    found = github.Files("token", None).linked("acme/shop", text)
    assert [file.name for file in found] == ["a b", "Shot", "ci run.log", "old.txt"]
