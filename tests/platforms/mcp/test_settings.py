import re
import sys

import orjson
import pytest

from relay.app.connections import secrets_passed_on
from relay.core.errors import RelayError
from relay.platforms.mcp import McpServers, ServerSettings
from relay.platforms.mcp.schema import reduced
from relay.workspace.config import Config
from relay.workspace.environment import Environment

SETTINGS = {"name": "ops", "command": ["program"], "tools": ["search"]}
HTTP = {"command": (), "url": "https://example.com"}


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"name": "a__b"}, "`name`"),
        ({"url": "https://example.com"}, "either"),
        ({"command": "program --flag"}, "must be a list"),
        ({"command": (), "url": "example.com"}, "https://"),
        ({"token": "TOKEN"}, "goes with"),
        ({"env": ["KEY=value"]}, "not their values"),
        ({"headers": {"X-Key": "KEY"}}, "goes with"),
        (HTTP | {"headers": {"X-Key": "4f2a-9c1"}}, "not their values"),
        (HTTP | {"headers": {"X Key:": "KEY"}}, "header's name"),
        (HTTP | {"headers": {"authorization": "KEY"}, "token": "TOKEN"}, "each header once"),
        ({"tools": []}, "list the tools"),
        ({"read_only": ["serach"]}, "add serach"),
        ({"timeout": 0}, "above 0"),
    ],
)
def test_a_mistake_in_the_settings_is_named(changes, said):
    with pytest.raises(RelayError, match=said):
        ServerSettings(**SETTINGS | changes)


def test_two_servers_cannot_share_a_name():
    with pytest.raises(RelayError, match="two MCP servers"):
        McpServers([ServerSettings(**SETTINGS)] * 2, {})


def test_the_extra_is_needed_only_with_servers(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert McpServers([], {}).tools() == []
    with pytest.raises(RelayError, match=r"pip install '\.\[mcp\]'"):
        McpServers([ServerSettings(**SETTINGS)], {})


def test_names_are_safe_and_distinct():
    tools = ["a.b", "a_b", "a/b", "é", "x" * 100, "x" * 101]
    names = {ServerSettings(**SETTINGS).public_name(tool) for tool in tools}
    assert len(names) == len(tools)
    assert all(re.fullmatch(r"ops__[A-Za-z0-9_-]{1,59}", name) for name in names)


def test_a_schema_keeps_its_meaning_in_fewer_keywords():
    schema = {
        "$defs": {"Base": {"properties": {"title": {"type": "string", "nullable": True}}, "required": ["title"]}},
        "allOf": [{"$ref": "#/$defs/Base"}],
        "oneOf": [{"properties": {"kind": {"const": "log"}}}],
        "properties": {
            "limit": {"type": ["integer", "null"], "default": 20, "x-order": 1},
            "tags": {"type": "array", "items": True},
            "far": {"$ref": "other.json#/$defs/Base"},
        },
        "required": ["absent"],
    }
    assert reduced(schema) == {
        "type": "object",
        "properties": {
            "kind": {"enum": ["log"]},
            "title": {"type": "string"},
            "limit": {"type": ["integer", "null"], "description": "(default: 20)"},
            "tags": {"type": "array", "items": {}},
            "far": {},
        },
        "required": ["title"],
    }


def test_a_recursive_schema_is_bounded():
    schema = {"allOf": [{"$ref": "#"}], "properties": {name: {"$ref": "#"} for name in "abcdefgh"}}
    assert len(orjson.dumps(reduced(schema))) < 20_000


def test_the_values_of_headers_count_as_secrets():
    config = Config(mcp=[{"name": "ops", "url": "https://example.com", "headers": {"X-Team": "OPS"}}])
    assert "hunter2-hunter2" in secrets_passed_on(config, Environment({"OPS": "hunter2-hunter2"}))
