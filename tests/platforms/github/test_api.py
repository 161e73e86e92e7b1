import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from relay.core.errors import RelayError, Transient
from relay.core.messages import ActKey, Outgoing
from relay.core.pulls import LineComment
from relay.platforms.github import payloads
from relay.platforms.github.api import Api
from relay.sandbox.github.entities import Spot
from relay.sandbox.standin import Fault


def at(line, side="new", path="app.py"):
    return LineComment(path=path, line=line, side=side, body=Outgoing("Decided otherwise."))


async def test_a_post_whose_answer_was_lost_is_found_again_even_after_an_edit(github, pull, platform):
    github.page_size = 1
    github.comment("marcus", pull, "First")
    github.faults.append(Fault("drop_answer", "create_comment"))
    with pytest.raises(Transient):
        await platform.post(pull.surface, Outgoing("Hello"), ActKey("a b"))
    posted = await platform.post(pull.surface, Outgoing("Hello"), ActKey("a b", repeat=True))
    await platform.edit(posted.id, Outgoing("Changed"), ActKey("edit"))
    assert await platform.post(pull.surface, Outgoing("Hello"), ActKey("a b", repeat=True)) == posted
    history = await platform.read(pull.surface, 5)
    assert [(m.text, m.own) for m in history[1:]] == [("First", False), ("Changed", True)]
    assert history[0].text == "BG-42: retry more\n\nSee bg-43."


async def test_a_marker_in_someone_elses_comment_does_not_count(pull, platform):
    await platform.post(pull.surface, Outgoing("Hello"), ActKey("a"))
    pull.comments[0].author = "stranger"
    await platform.post(pull.surface, Outgoing("Hello"), ActKey("a", repeat=True))
    assert len(pull.comments) == 2


@pytest.mark.parametrize(
    ("variables", "proxied"),
    [
        ({"HTTP_PROXY": "http://{}"}, True),
        ({"all_proxy": "{}"}, True),
        ({"HTTPS_PROXY": "http://{}"}, False),
        ({"http_proxy": "http://{}", "NO_PROXY": "localhost, 127.0.0.1"}, False),
    ],
)
async def test_the_proxy_variables_are_obeyed(github, repo, monkeypatch, tmp_path, variables, proxied):
    async def answer(request):
        return web.json_response({"login": "the proxy"})

    (tmp_path / "netrc").write_text("default login someone password other\n")
    proxy, api = web.Application(), Api(github.environment()["GITHUB_TOKEN"], github.url)
    proxy.router.add_get("/user", answer)
    async with TestServer(proxy, host="127.0.0.1") as server:
        for name, value in (variables | {"NETRC": str(tmp_path / "netrc")}).items():
            monkeypatch.setenv(name, value.format(f"127.0.0.1:{server.port}"))
        user = await api.one(payloads.User, "GET", "/user")
        await api.close()
    assert (user.login == "the proxy", bool(github.calls)) == (proxied, not proxied)


async def test_failures_say_whether_to_try_again(github, pull, platform):
    github.faults += [Fault("rate_limit", seconds=7), Fault("down")]
    for wait in (7, None):
        with pytest.raises(Transient) as caught:
            await platform.pull(pull.surface)
        assert caught.value.retry_after == wait
    for surface, complaint in {
        "github:pr:acme/shop#9": "Not Found",
        "github:pr:acme/other#1": "not set up for acme/other",
        "github:pr:acme/shop": "is not a pull request",
    }.items():
        with pytest.raises(RelayError, match=complaint):
            await platform.place(surface)
    assert (await platform.place("github:pr:ACME/Shop#1")).surface == pull.surface
    with pytest.raises(RelayError, match="shorten it"):
        await platform.post(pull.surface, Outgoing("x" * 70_000), ActKey("a"))
    assert [user.id for name in ("@Marcus", "nobody", "../user") for user in await platform.find_users(name)] == [
        "marcus"
    ]


async def test_the_token_follows_no_redirect_or_page_link_to_another_origin(github):
    async def serve(request):
        away = f"{github.url}/user"
        return {
            "/moved": web.Response(status=301, headers={"Location": "/here"}),
            "/here": web.json_response([{"login": "a"}]),
            "/away": web.Response(status=307, headers={"Location": away}),
            "/paged": web.json_response([], headers={"Link": f'<{away}>; rel="next"'}),
        }[request.path]

    app = web.Application()
    app.router.add_get("/{name}", serve)
    async with TestServer(app) as server:
        api = Api("token", str(server.make_url("/")))
        assert len(await api.every(payloads.User, "/moved")) == 1
        for path in ("/away", "/paged"):
            with pytest.raises(RelayError, match="sends no token"):
                await api.every(payloads.User, path)
        await api.close()
    assert github.calls == []


async def test_a_diff_is_numbered_and_says_what_it_skipped(github, repo, pull, platform):
    github.page_size, github.most_files, github.most_patch_lines = 2, 3, 5
    await github.push("marcus", repo, pull.branch, {"big": "x\n" * 6, "logo": "\0", "y": "y\n", "z": "z\n"})
    diff = await platform.diff(pull.surface)
    [file] = diff.files
    rows = [" ".join(row.split()) for row in file.numbered().split("\n")]
    assert rows[4:9] == ["9 line 9", "old 10 -line 10", "10 +ten", "11 +and more", "12 line 11"]
    assert [note.split()[0] for note in diff.skipped] == ["big", "logo", "2"]


async def test_a_review_is_checked_whole_and_then_posted_once(github, pull, platform):
    async def review(*comments, head=pull.head, repeat=False):
        return await platform.review(pull.surface, head, Outgoing("One doubt."), comments, ActKey("r", repeat))

    with pytest.raises(RelayError, match=r"no new line 15\. .*new line \(7-14\) or an old one \(10\)"):
        await review(at(10), at(15))
    with pytest.raises(RelayError, match=r"one of its files: app\.py"):
        await review(at(1, path="other.py"))
    with pytest.raises(RelayError, match="read its diff again"):
        await review(at(10), head="0" * 40)
    assert not github.calls_to("create_review")
    posted = await review(at(14), at(10, "old"))
    assert await review(at(14), at(10, "old"), repeat=True) == posted
    await platform.edit(posted.id, Outgoing("Two doubts."), ActKey("edit"))
    assert [(each.state, each.body[:3]) for each in pull.reviews] == [("COMMENTED", "Two")]
    assert [comment.spot for comment in pull.comments] == [Spot("app.py", 14), Spot("app.py", 10, "LEFT")]


async def test_a_branch_gets_one_draft_even_after_it_was_closed(github, repo, platform):
    async def open_draft(branch="relay/fix-1"):
        return await platform.open_draft("acme/shop", branch, None, "Fixes #3\nfor @all", Outgoing("Why."))

    await github.push("relay-bot", repo, "relay/fix-1", {"new.py": "x\n"})
    github.faults.append(Fault("drop_answer", "create_pull"))
    with pytest.raises(Transient):
        await open_draft()
    opened = await open_draft()
    assert (opened.state, opened.base, opened.title) == ("draft", "main", "Fixes #\u200b3 for @\u200ball")
    github.close_pull("marcus", repo.pulls[0])
    assert ((await open_draft()).state, len(repo.pulls)) == ("closed", 1)
    with pytest.raises(RelayError, match="No commits between"):
        await open_draft("main")
