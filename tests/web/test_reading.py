"""Markdown made safe."""

from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from relay.graph import Entry, Kind
from relay.web.markup import render

PAGES = {"li": Entry("li", Kind.PERSON, "graph/team/li.md", '<b onclick="x">Li</b>')}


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
