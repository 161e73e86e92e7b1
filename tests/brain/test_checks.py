"""What a message names must be real before it is sent."""

from time import process_time
from types import SimpleNamespace
from urllib.parse import quote

from relay.brain.checks.references import References
from relay.brain.work import Work
from relay.core.git import git
from tests.scripts import DANA, INGRESS, MARCUS, act, by_event, moves, note, open_task, use

READ = use("read_code", path=INGRESS, start=20, end=30)


async def reply_to(world, *steps):
    world.model.script = moves(*steps)
    await world.slack.say(DANA, "What is wrong?")
    await world.settled()
    return world.log("post")[-1]["text"]


def head(world):
    return git(world.repository, "rev-parse", "HEAD").decode().strip()


async def test_every_way_of_citing_lines_that_were_read_becomes_a_permalink(world):
    written = [
        f"{INGRESS}:23",
        f"`{INGRESS}:23-28`",
        "(ingress.py:L23–L28).",
        f"/app/{INGRESS}:30",
        "[ingress.py:21](http://x.example)",
    ]
    reply = await reply_to(world, READ, "\n".join(written))
    link = f"https://git.example.com/bellgrove/bellgrove/blob/{head(world)}/{INGRESS}"
    assert reply.splitlines() == [
        f"[{INGRESS}:23]({link}#L23)",
        f"[`{INGRESS}:23-28`]({link}#L23-L28)",
        f"([{INGRESS}:23-28]({link}#L23-L28)).",
        f"[{INGRESS}:30]({link}#L30)",
        f"[{INGRESS}:21]({link}#L21)",
    ]
    assert len(world.model.calls) == 2


UNUSUAL = [
    "My App/Order List.swift",
    "lib/util (copy).py",
    "app/(.)photo/page.tsx",
    "app/routes/$id.tsx",
    "app/[[...slug]]/[id].tsx",
    "pkg/__init__.py",
    'BG-999 "Q&A"/C#, 100%*.md',
]


async def test_any_path_that_was_read_is_linked_now_and_from_the_task_later(world):
    for path in UNUSUAL:
        (world.repository / path).parent.mkdir(parents=True, exist_ok=True)
        (world.repository / path).write_text("one\ntwo\n")
    git(world.repository, "add", ".")
    git(world.repository, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Add")
    await world.relay.code.library.refresh()
    forms = ("See `{}:2`", "See {}:2.", "[{}:2](http://x.example/a(b))", "At /srv/{}:2")
    cited = "\n".join(form.format(path) for form in forms for path in UNUSUAL)
    links = [f"/blob/{head(world)}/{quote(path)}{'?plain=1' * path.endswith('.md')}#L2)" for path in UNUSUAL]

    reads = [use("read_code", path=path) for path in UNUSUAL]
    now = await reply_to(world, reads, open_task(body=f"## Now\n{cited}"), cited)
    shown = "\n".join(post.readable for post in world.slack.posts)
    assert [path for path in UNUSUAL if f"\nSee {path}:2 (https://" not in shown] == [], shown
    later = await reply_to(world, use("read_pages", names=["outage"]), cited)
    for reply in (now, later):
        assert [reply.count(link) for link in links] == [len(forms)] * len(links)
        assert "unverified" not in reply and "x.example" not in reply
    assert len(world.model.calls) == 5
    assert world.relay.graph.index.problems() == []

    unread = "`My App/Order List.swift:3`\n`My App/Other List.swift:2`"
    reply = await reply_to(world, reads, unread)
    assert reply.splitlines() == [f"{claim} (unverified)" for claim in unread.splitlines()]


async def test_what_is_made_up_goes_back_once_and_is_then_marked(world):
    made_up = [
        f"{INGRESS}:31",
        f"{INGRESS}:25-35",
        "backend/nothing.py:3",
        "deploy/Makefile:12",
        "BG-999",
        "abc1234def",
        "[[zed]]",
        "`see worker.py:9 too`",
    ]
    reply = await reply_to(world, READ, "\n".join(made_up))
    assert reply.splitlines() == [f"{claim} (unverified)" for claim in made_up]
    assert len(world.model.calls) == 3
    assert "You have not read backend/nothing.py:3" in world.model.asked[-1].text


async def test_a_corrected_reply_is_sent_clean(world):
    reply = await reply_to(world, f"See {INGRESS}:25", READ, f"See {INGRESS}:25")
    assert "unverified" not in reply
    assert reply.endswith("#L25)")
    assert len(world.slack.posts) == 1


async def test_what_only_looks_like_a_reference_is_left_alone(world):
    text = (
        "At 10:30 db.internal:5432 and localhost:8080 refused UTF-8 and SHA-256 (ratio 3:1), trace 4bf92f3577b34da6, "
        "id 49c167d7-cd66-4c64-a474-c261860ba50f, https://x.example/a.py:12 and slack:thread:C1:1700000000.000100.\n"
        '```\nFile "app.py:99" in BG-999 deadbeef1\n```'
    )
    world.model.script = moves(text)
    await world.slack.say(DANA, "Look at trace 4bf92f3577b34da6")
    await world.settled()
    assert world.log("post")[-1]["text"] == text
    assert len(world.model.calls) == 1


async def test_real_issues_and_commits_become_links(world):
    sha = head(world)
    reply = await reply_to(world, f"BG-41 came with commit {sha[:8]}.")
    assert "[BG-41](https://linear.app/" in reply
    assert f"[{sha[:8]}](https://git.example.com/bellgrove/bellgrove/commit/{sha})" in reply


async def test_a_search_hit_counts_as_read_and_a_locate_lead_does_not(world):
    reply = await reply_to(
        world,
        [use("search_code", pattern="import", path=INGRESS), use("locate", report="worker duplicates")],
        lambda asked: f"{asked.results[0]['content'].partition(': ')[0]} and worker.py:15",
    )
    assert reply.startswith(f"[{INGRESS}:")
    assert reply.endswith("worker.py:15 (unverified)")


async def test_a_later_turn_cites_what_the_task_recorded_at_the_commit_that_was_read(world):
    then = head(world)
    await reply_to(world, READ, open_task(body="## Now\nSee ingress.py:23-28."), "Noted.")
    (world.repository / INGRESS).write_text("# moved\n")
    git(world.repository, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qam", "Move")
    await world.relay.code.library.refresh()

    reply = await reply_to(world, use("read_pages", names=["outage"]), f"{INGRESS}:24")
    assert f"/blob/{then}/{INGRESS}#L24" in reply


async def test_a_record_of_reading_cannot_be_forged(world):
    await reply_to(world, READ, open_task(body=f"## Now\n{INGRESS}:23-28"), "Noted.")
    widen = act("edit_page", name="outage", edits=[{"replace": ":23-28@", "text": ":1-40@"}])
    await reply_to(world, [note("outage", f"worker.py:14@{head(world)[:10]}"), widen], "Done.")
    assert [result["is_error"] for result in world.model.asked[-1].results] == [True, True]


async def test_a_message_to_someone_else_is_checked_the_same_way(world):
    send = act("send_message", to="marcus", text="See worker.py:15")
    await reply_to(world, send, send, "Told him.")
    assert "Not done" in world.model.asked[-1].results[0]["content"]
    [message] = [post for post in world.slack.posts if post.channel == world.slack.dm_channel(MARCUS)]
    assert message.readable == "See worker.py:15 (unverified)"


async def test_the_done_list_holds_only_what_the_platforms_confirmed(world):
    reply = await reply_to(
        world,
        [
            act("send_message", to="marcus", text="Hello", reason="the pool is too small"),
            act("send_message", to="#nowhere", text="Hello"),
            act("write_issue", key="BG-41", priority="high"),
            act("write_issue", key="BG-41", state="No such state"),
        ],
        "I told everyone and closed everything.",
    )
    done = reply.partition("**Already done**\n")[2].splitlines()
    assert done[0].startswith("- Updated [BG-41]") and done[0].endswith("priority high")
    assert done[1] == "- Wrote to Marcus Webb"
    assert len(done) == 2


async def test_a_ruled_out_theory_stays_on_the_page_with_its_evidence(world):
    theory = {"claim": "The pool is too small", "disproof": "No waits at peak", "evidence": "ingress.py:23"}
    world.model.script = by_event(
        first=[READ, open_task(), act("record_theory", task="outage", status="suspected", **theory), "Noted."],
        second=[
            act("record_theory", task="outage", number=1, status="ruled out", evidence="The pool was idle"),
            [
                act("edit_page", name="outage", edits=[{"rewrite": "Theories", "text": ""}]),
                act("edit_page", name="outage", edits=[{"replace": "ruled out**", "text": "confirmed**"}]),
                act("record_theory", task="outage", status="suspected", claim="DNS", evidence="A hunch"),
            ],
            "Noted.",
        ],
    )
    for text in ("first", "second"):
        await world.slack.say(DANA, text)
        await world.settled()

    assert [result["is_error"] for result in world.model.asked[-1].results] == [False, True, True, True]
    assert (await world.relay.graph.read("outage")).section("Theories").splitlines() == [
        "- T1 **ruled out**: The pool is too small",
        "  - Wrong if: No waits at peak",
        f"  - 2026-03-02, suspected: {INGRESS}:23@{head(world)[:10]}",
        "  - 2026-03-02, ruled out: The pool was idle",
    ]


async def test_a_long_odd_reply_is_checked_quickly(world):
    work = Work(SimpleNamespace(task=""), None, None, None)
    check = References(world.relay.graph, world.relay.code, None, None).check
    for odd in ("a/" * 25_000, "a" * 50_000 + ":", "`" * 50_000, "[a" * 25_000, "1a" * 25_000, "(a)/" * 12_000):
        started = process_time()
        assert (await check(work, odd)).text == odd
        assert process_time() - started < 2
