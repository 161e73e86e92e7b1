import asyncio
import os
import socket
import sys
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from relay.core import limits
from relay.core.errors import RelayError
from relay.platforms.mcp import McpServers, ServerSettings
from relay.sandbox.model_rules import check_request

pytest.importorskip("mcp", reason="needs the `mcp` extra")

PROGRAM = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]
SERVER = ServerSettings(
    name="ops",
    command=PROGRAM,
    tools=["logs.search", "rollback", "whoami", "slow", "hang", "crash"],
    read_only=["logs.search"],
    timeout=60,
)


@asynccontextmanager
async def closing(outside):
    try:
        yield outside
    finally:
        await outside.close()


def set_timeout(server, seconds):
    """Starting a process on a busy machine needs a long one, and waiting it out a short one."""
    object.__setattr__(server, "timeout", seconds)


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


async def check_ordinary_use(outside, server):
    outside.start()
    assert outside.tools() == []
    await outside.settle(60)
    search, *others = tools = outside.tools()
    assert [tool.read_only for tool in tools] == [True] + [False] * 5
    assert others[0].name == "ops__rollback"
    assert len(search.description) < 2000
    assert "(minimum: 1)" in str(search.input_schema["properties"]["window"])
    offered = [{"name": tool.name, "input_schema": tool.input_schema} for tool in tools]
    check_request({"model": "m", "max_tokens": 1, "messages": [{"role": "user", "content": "Hi"}], "tools": offered})

    answers = await asyncio.gather(*(outside.call(search.name, {"query": word}) for word in ("a", "é")))
    assert answers == ["found a", "found é"]
    flood = await outside.call(search.name, {"query": "x", "times": 20_000})
    assert len(flood) <= limits.TOOL_OUTPUT_CHARS
    assert flood.endswith("more characters]")
    for name, said in [("ops__rollback", "call failed"), (search.name, "query"), ("ops__unlisted", "not among")]:
        with pytest.raises(RelayError, match=said):
            await outside.call(name, {})
    set_timeout(server, 1)
    with pytest.raises(RelayError, match=r"no answer in time.*may have taken effect"):
        await outside.call("ops__slow", {})
    set_timeout(server, 60)
    assert await outside.call(search.name, {"query": "a"}) == "found a"
    assert outside.health() == {"ops": "ok"}


async def test_a_program_serves_crashes_restarts_hangs_and_leaves_no_orphan(tmp_path, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-secret")
    monkeypatch.setenv("LOGS_KEY", "named")
    server = replace(SERVER, env=["LOGS_KEY"])
    async with closing(McpServers([server], os.environ, tmp_path)) as outside:
        await check_ordinary_use(outside, server)
        first, *variables = (await outside.call("ops__whoami", {})).split()
        assert "LOGS_KEY" in variables
        assert "SLACK_BOT_TOKEN" not in variables

        with pytest.raises(RelayError, match="may have taken effect"):
            await outside.call("ops__crash", {"tally": "tally"})
        assert len(outside.tools()) == 6
        second = (await outside.call("ops__whoami", {})).split()[0]
        assert second != first
        assert (tmp_path / "tally").read_text() == "x"

        set_timeout(server, 1)
        with pytest.raises(RelayError, match="no answer in time"):
            await outside.call("ops__hang", {})
        assert is_running(int(second))
        with suppress(RelayError):  # It finds the server hung, but the new one may need longer than this to start.
            await outside.call("ops__whoami", {})
        set_timeout(server, 60)
        third = (await outside.call("ops__whoami", {})).split()[0]
        assert third != second
    assert not any(is_running(int(pid)) for pid in (first, second, third))


async def test_a_server_over_http_needs_its_token_and_may_go_away():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        process = await asyncio.create_subprocess_exec(*PROGRAM, str(listener.fileno()), pass_fds=[listener.fileno()])
    server = replace(SERVER, command=(), url=url, token="LOGS_TOKEN")
    try:
        async with closing(McpServers([server], {"LOGS_TOKEN": "wrong"})) as outside:
            with pytest.raises(RelayError, match=r"unavailable.*401"):
                await outside.call("ops__whoami", {})
        keyed = replace(server, token="", headers={"DD_API_KEY": "A", "DD_APPLICATION_KEY": "B"})
        keyed = replace(keyed, tools=["count", "hosts", "window"], read_only=[])
        async with closing(McpServers([keyed], {"A": "api", "B": "app\n"})) as outside:
            for text, shown in {"no content": "", "": "", "Found 1 row.": "Found 1 row.\n"}.items():
                assert await outside.call("ops__count", {"text": text, "errors": 1}) == shown + '{"errors":1}'
            assert await outside.call("ops__hosts", {}) == "web\ndb"
            assert (await outside.call("ops__window", {})).count("minutes") == 1
        async with closing(McpServers([server], {"LOGS_TOKEN": "logs-token\n"})) as outside:
            await check_ordinary_use(outside, server)
            process.kill()
            await process.wait()
            with pytest.raises(RelayError, match="nothing was run"):
                await outside.call("ops__whoami", {})
            assert outside.health()["ops"] != "ok"
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"command": ["./no-such-program"]}, "No such file"),
        ({"command": [sys.executable, "-c", "print('hello')"]}, "closed"),
        ({"env": ["LOGS_KEY"]}, "LOGS_KEY is not set"),
    ],
)
async def test_a_dead_server_fails_only_its_calls(changes, said):
    async with closing(McpServers([replace(SERVER, **changes)], {})) as outside:
        outside.start()
        with pytest.raises(RelayError, match=said):
            await outside.call("ops__whoami", {})
        assert outside.tools() == []


async def test_a_program_that_never_answers_is_ended_on_close(tmp_path):
    server = replace(SERVER, command=["sh", "-c", "echo $$ > pid.new; mv pid.new pid; exec sleep 600"], timeout=0.2)
    async with closing(McpServers([server], {}, tmp_path)) as outside, asyncio.timeout(30):
        with pytest.raises(RelayError, match="nothing was run"):
            await outside.call("ops__whoami", {})
        while not (tmp_path / "pid").exists():
            await asyncio.sleep(0.05)
    assert not is_running(int((tmp_path / "pid").read_text()))


async def test_a_server_that_was_down_at_the_start_is_tried_again_after_a_rest(tmp_path, monkeypatch):
    server = replace(SERVER, command=["sh", "-c", "printf x >> starts"])
    async with closing(McpServers([server], {}, tmp_path)) as outside:
        for rest, starts in [(600, "x"), (600, "x"), (0, "xx")]:
            monkeypatch.setattr("relay.platforms.mcp.connection.REST_SECONDS", rest)
            assert outside.tools() == []
            await outside.settle(60)
            assert (tmp_path / "starts").read_text() == starts
