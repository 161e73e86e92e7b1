import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from relay.core.messages import ApprovalRequest, Mention, Outgoing
from relay.platforms.slack.layout import lay_out
from relay.platforms.slack.mrkdwn import SECTION_CHARS, length, render
from relay.sandbox.slack import markup, rules

PEOPLE = {"ana": Mention("Ana", {"slack": "U0ANA"}), "cy": Mention("Cy"), "odd": Mention("Odd", {"slack": "U1><!here"})}


def rendered(markdown):
    return render(Outgoing(markdown, PEOPLE.get))


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("# The **cause**\n\n**b** *i* ~~s~~ `a<b`", "*The cause*\n\n*b* _i_ ~s~ `a&lt;b`"),
        ("- a\n  - b\n- c\n\n3. x\n4. y", "• a\n    • b\n• c\n\n3. x\n4. y"),
        ("> one\n> two", "> one\n> two"),
        ("1. run\n   ```sh\n   a && b\n   ```\n2. done", "1. run\n```\na &amp;&amp; b\n```\n2. done"),
        ("```\na\n```\n```\nb\n```", "```\na\n```\n\n```\nb\n```"),
        ("[PR](https://x.example/?a=1&b=|)", "<https://x.example/?a=1&amp;b=%7C|PR>"),
        ("see https://x.example/a_b_.", "see <https://x.example/a_b_>."),
        ("[the file](src/app.py)", "the file (src/app.py)"),
        ("[[ana]] [[cy]] [[odd]] [[a-task|it]] `[[ana]]`", "<@U0ANA> Cy Odd it `[[ana]]`"),
        ("| a | bb |\n|-|-|\n| ccc | d |", "```\na    bb\n---  --\nccc  d\n```"),
        ("| Who | Owes |\n|-|-|\n| [[ana]] | fix |", "• *Who*: <@U0ANA> · *Owes*: fix"),
        (r"snake_case_name 2 * 3 \*not bold\*", "snake_case_name 2 * 3 \u200b*\u200bnot bold*"),
    ],
)
def test_markdown_becomes_mrkdwn(markdown, expected):
    assert rendered(markdown) == [expected]


def test_a_fence_inside_code_cannot_end_the_block():
    assert rendered("~~~\n`````\n```\n~~~")[0].count("```") == 2


def test_long_code_is_split_between_lines_with_its_fences_closed():
    code = [f"    line {number} <&>" for number in range(900)]
    pieces = rendered("```\n" + "\n".join(code) + "\n```")
    assert len(pieces) > 1
    assert all(piece.startswith("```\n") and piece.endswith("\n```") for piece in pieces)
    assert [line for piece in pieces for line in markup.shown(piece, str).split("\n")[1:-1]] == code


@given(
    st.lists(
        st.tuples(st.sampled_from(["word ", "x", "🔥", "&", "a\n", "b\n\n", "é< "]), st.integers(1, 1500)), max_size=4
    )
)
def test_long_text_arrives_whole_in_pieces_that_fit(runs):
    text = "".join(run * times for run, times in runs)
    pieces = rendered(text)
    assert all(0 < length(piece) <= SECTION_CHARS for piece in pieces)
    assert re.sub(r"\s", "", "".join(markup.shown(piece, str) for piece in pieces)) == re.sub(r"\s", "", text)


PIECES = ["<!channel>", "<@U0BEN>", "@here", "&lt;!here&gt;", "<!subteam^S1>", "[a](!here)", "[a](@U0BEN)", "[[odd]]"]
PIECES += ["[<!here>](https://x.example/><!here>)", "![<@U1>](<!here>)", "[[<!here>]]", "[[cy|<@U1>]]", "<", ">", "|"]
PIECES += ["`", "\n```\n", "\n", "\n|-|\n", "**", "https://x.example/", "y" * 2_990, "\n> ", "\n- "]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
@example(" ".join(PIECES))
def test_nothing_but_a_person_link_pings(text):
    for approval in (None, ApprovalRequest(id="1", act=text, draft=text)):
        parts = lay_out(Outgoing(f"[[ana]]\n\n{text}", PEOPLE.get, approval))
        assert set().union(*(markup.pings(part.text, part.blocks, link_names=False) for part in parts)) == {"U0ANA"}
        for part in parts:
            rules.check_message_blocks(part.blocks)
            assert 0 < length(part.text) <= 4_000
