from dataclasses import replace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from relay.core.errors import RelayError, Transient
from relay.core.events import File
from relay.sandbox.slack import SlackFile
from relay.sandbox.standin import Fault

SHOT = SlackFile("graph.png", b"\x89PNG" + bytes(96), "image/png")


@pytest.mark.parametrize("shared", [False, True])
async def test_a_file_is_described_in_the_event_and_named_in_history(slack, platform, heard, shared):
    slack.add_channel("C0FILES", "files", shared=shared)
    event = await heard("U0ANA", "@Relay look", "C0FILES", files=[SHOT])
    [file] = event.files
    assert (event.text, file.name, file.media_type, file.size) == ("look", "graph.png", "image/png", 100)
    assert await platform.download(file, 100) == SHOT.content
    assert await platform.download(File(id=file.id, name=""), 100) == SHOT.content
    assert (await platform.read(event.surface, 5))[0].files == (file,)


async def test_a_deletion_carries_no_files(slack, platform, inbox):
    await slack.delete(await slack.say("U0ANA", "oops", files=[SHOT]))
    assert inbox.last.files == ()


async def test_each_failure_says_what_to_do(slack, platform, heard):
    page = SlackFile("error.html", b"<html>502</html>", "text/html")
    file, html = (await heard("U0ANA", "", files=[SHOT, page])).files
    assert await platform.download(html, 100) == page.content
    for claimed in (file, replace(file, size=1)):
        with pytest.raises(RelayError, match="over 99 bytes"):
            await platform.download(claimed, 99)
    assert len(slack.calls_to("download")) == 2
    slack.faults.append(Fault("down", "download"))
    with pytest.raises(Transient):
        await platform.download(file, 100)
    del slack.workspace.files[file.id]
    for deleted in (file, replace(file, url="")):
        with pytest.raises(RelayError, match="deleted"):
            await platform.download(deleted, 100)
    slack.scopes.remove("files:read")
    for refused in (file, html):
        with pytest.raises(RelayError, match="files:read"):
            await platform.download(refused, 100)


async def test_the_token_goes_nowhere_but_to_slack(slack, connect):
    async def serve(request):
        if "to" in request.query:
            raise web.HTTPFound(request.query["to"])
        return web.Response(text="the log")

    app = web.Application()
    app.router.add_get("/file", serve)
    async with TestServer(app) as api:
        platform = await connect(SLACK_API_URL=str(api.make_url("/api/")))
        here, elsewhere = api.make_url("/file"), f"{slack.url}/files/F1"

        async def download(url):
            return await platform.download(File(id="F1", name="log", url=str(url)), 100)

        assert await download(here.with_query(to="/file")) == b"the log"
        for url in (elsewhere, here.with_user("someone"), "http://[", api.make_url("/file/../api/auth.test")):
            with pytest.raises(RelayError, match="outside Slack"):
                await download(url)
        with pytest.raises(RelayError, match="did not let Relay"):
            await download(here.with_query(to=elsewhere))
    assert slack.calls == []
