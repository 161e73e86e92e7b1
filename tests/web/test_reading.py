"""The log read backwards, and Markdown made safe."""

from html.parser import HTMLParser
from types import SimpleNamespace

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay.graph import Entry, Kind
from relay.web import decisions
from relay.web.markup import render

FIRST, SECOND, LOST = "a" * 12, "b" * 12, "c" * 12
PAGES = {"li": Entry("li", Kind.PERSON, "graph/team/li.md", '<b onclick="x">Li</b>')}


@pytest.mark.parametrize("block", [1, 50, 100_000])
async def test_the_log_reads_the_same_at_any_block_size(tmp_path, monkeypatch, block):
    monkeypatch.setattr(decisions, "BLOCK_BYTES", block)
    rows = [
        {"kind": "accepted", "event": FIRST, "surface": "s:t:1"},
        {"kind": "route", "event": FIRST, "turn": FIRST, "surface": "s:t:1", "room": "s:c:1", "text": "one"},
        {"kind": "accepted", "event": SECOND, "surface": "s:t:1"},
        {"kind": "route", "event": SECOND, "turn": FIRST, "surface": "s:t:1", "room": "s:c:1", "text": "two"},
        {"kind": "post", "event": LOST, "text": "its origin was in a file that is gone"},
        {"kind": "post", "event": FIRST, "text": "é" * 200},
    ]
    lines = [{"seq": seq} | row for seq, row in enumerate(rows, 1)]
    saved = [orjson.dumps(line) + b"\n" for line in lines]
    (tmp_path / "2026-03-01.jsonl").write_bytes(b"".join(saved[:3]) + b"damaged\n")
    (tmp_path / "2026-03-02.jsonl").write_bytes(b"".join(saved[3:]) + b'{"seq": 7, "kind": "po')
    marks = {}
    log = decisions.Decisions(tmp_path, SimpleNamespace(records=lambda kind: marks))

    assert await log.latest(9, before=5) == lines[3::-1]
    assert [line.get("text") for line in await log.latest(9, kind="post")] == ["é" * 200, None]
    turn = await log.turn(SECOND)
    assert (turn.id, turn.state, turn.lines) == (FIRST, "running", lines[:4] + lines[5:])
    marks["s:c:1"] = True
    assert "text" not in (await log.latest(1))[0]


PIECES = ["[", "]", "(", ")", "![", "[[", "]]", "[[li]]", "|", "<", ">", '"', "`", "\n", " ", "- [x] ", "&#x6a;"]
PIECES += ["javascript:x", "JaVaScRiPt:x", "data:image/png;base64,", "//a.example", "https://a.example", "<img src=x>"]
PIECES += ["![i](https://a.example)", "[a](", "\n|a|\n|:-:|\n", "<script>", " onclick=x", "\n[a]: ", "[a]"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_markdown_never_becomes_active_content(markdown):
    class Checked(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "img", "b")
            assert dict(attributes).keys() <= {"href", "class", "title", "data-kind", "type", "disabled", "checked"}
            assert dict(attributes).get("href", "/pages/li").startswith(("https://", "/pages/li"))

    Checked().feed(render(PAGES, markdown))


def test_links_show_their_page_and_reason():
    html = render(PAGES, "[[Team/Li.md|her]](owns <it>) [[nobody]] `[[li]]` ![chart](https://a.example/c.png)")
    assert 'href="/pages/li">her</a> <span class="reason">(owns &lt;it&gt;)</span>' in html
    assert ">nobody</span> <code>[[li]]</code>" in html and '<a href="https://a.example/c.png">chart</a>' in html
