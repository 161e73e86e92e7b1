"""After an incident: its post-mortem, and action items until they are done."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from relay.core.changes import Change, ChangeKind
from relay.core.messages import ActKey
from relay.core.viewpoint import EVERY, inside
from relay.graph import Append, Provenance, State, commitments_of
from relay.incident.postmortem.timeline import _noted
from relay.sandbox.alerts import AlertSender, SampleAlert
from relay.sandbox.standin import Fault
from tests.conftest import MONDAY
from tests.people import posted_to, results, say, wait
from tests.scripts import (
    DANA,
    ENGINEERING,
    LI,
    MARCUS,
    NORA,
    PLANNING,
    SILENT,
    act,
    by_event,
    moves,
    note,
    open_task,
    until,
)

CHANNEL = f"slack:channel:{ENGINEERING}"
RESOLVE = act("edit_page", name="outage", edits=[{"field": "status", "text": "resolved"}])


def path(world, name="outage"):
    return world.workspace.root / f"graph/tasks/{name}.md"


def save(world, name="outage", fields="", body="", status="active"):
    path(world, name).write_text(f"---\ntitle: The {name}\nstatus: {status}\n{fields}\n---\n{body}")


async def edit(world, old, new, name="outage"):
    text = path(world, name).read_text()
    assert old in text
    path(world, name).write_text(text.replace(old, new))
    await world.relay.graph.refresh()
    await world.settled()


def shared(world):
    return [post for post in world.slack.posts if "Post-mortem: " in post.readable]


def drafts(world):
    return sorted(page.stem for page in (world.workspace.root / "graph/notes").glob("postmortem-*"))


def link(channel, ts):
    return f"https://sandbox.slack.com/archives/{channel}/p{ts.replace('.', '')}"


async def test_the_timeline_tells_the_incident_and_is_shared_once(unstarted):
    world, theory = unstarted, {"task": "outage", "claim": "The pool is too small", "disproof": "A larger one fails"}
    record = "severity: sev3\nservices: api\nstarted: 2026-03-02 08:40 UTC\ndetected: 2026-03-02 09:00 UTC"
    action = "## Commitments\n- [ ] @li, by 2026-06-05, action item: Watch the pool\n"
    save(world, fields=f"{record}\nsurfaces: [{CHANNEL}]", body="## Now\nRolled back.\n" + action)
    save(world, "other", f"surfaces: [slack:channel:{PLANNING}]")
    async with world.serving():
        for service, minutes, summary in (("api", 600, "Old"), ("api", 25, "Shrink *pool*"), ("web", 22, "Elsewhere")):
            at = MONDAY - timedelta(minutes=minutes)
            await world.relay.changes.add(
                Change(kind=ChangeKind.DEPLOY, service=service, at=at, summary=summary, actor="ana")
            )
        world.model.script = moves(act("record_theory", status="suspected", evidence="Timeouts", **theory), SILENT)
        await wait(world, minutes=10)
        report = await say(world, MARCUS, "@Relay a silly remark", ENGINEERING)
        ours, theirs = link(ENGINEERING, report.ts), link(PLANNING, report.ts)
        direct = link(world.slack.dm_channel(DANA), report.ts)
        await wait(world, minutes=20)
        world.model.script = moves(
            [
                note("outage", f"- 2026-03-02T09:15Z: A restart [failed]({ours}), as [Dana said]({direct})."),
                note("outage", f"- 09:20 Unlike [[other]](no link), see {theirs}"),
                note("outage", f"- Roll back (from [[nora]], 2026-03-02, {direct})", "Decisions"),
                act("record_theory", task="outage", number=1, status="confirmed", evidence="It recovered"),
            ],
            SILENT,
        )
        await say(world, MARCUS, "@Relay note it", ENGINEERING)
        await wait(world, minutes=15)
        world.model.script = moves(
            RESOLVE, act("edit_page", name="postmortem-outage", edits=[{"rewrite": "Impact", "text": "Acme."}]), SILENT
        )
        await say(world, MARCUS, "It held")

        draft = await world.relay.graph.read("postmortem-outage")
        assert [line.removeprefix("- 2026-03-02 ") for line in draft.section("Timeline").splitlines()] == [
            r"08:35 UTC: Deploy of api: Shrink \*pool\*",
            "08:40 UTC: **Started**",
            "09:00 UTC: **Detected**",
            "09:10 UTC: **Acknowledged**",
            "09:10 UTC: Suspected: The pool is too small",
            f"09:15 UTC: A restart [failed]({ours}), as Dana said.",
            "09:20 UTC: Unlike “The other” (no link), see",
            "09:30 UTC: Confirmed: The pool is too small (It recovered)",
            "09:30 UTC: Decided: Roll back (from [[nora]], 2026-03-02)",
            "09:45 UTC: **Resolved**",
        ]
        assert not any(word in draft.text for word in (direct, theirs, "silly"))
        assert not draft.entry.problems
        [post] = shared(world)
        assert post.channel == ENGINEERING
        assert all(
            part in post.readable
            for part in ("resolved after 65 min", "Acme.", "Decided: Roll back", "Watch the pool: Li")
        )

        await wait(world, minutes=60)
        await edit(world, "status: resolved", "status: active")
        await edit(world, "- 09:20 ", "- 2026-03-02 10:40 It came back.\n- 2026-03-02 09:21 ")
        await edit(world, "status: active", "status: resolved")
        again = await world.relay.graph.read("postmortem-outage")
        added = again.section("Timeline").removeprefix(draft.section("Timeline")).strip().splitlines()
        assert (added[0], added[-1]) == (
            "- 2026-03-02 10:40 UTC: It came back.",
            "- 2026-03-02 10:45 UTC: **Resolved**",
        )
        assert (again.section("Impact"), len(shared(world))) == ("Acme.", 1)


async def test_only_what_relay_saw_being_resolved_lately_gets_a_draft(unstarted):
    world = unstarted
    save(world, "before", "severity: sev3", status="resolved")
    fields = {"imported": "imported: export.csv", "ancient": "severity: sev3\nstarted: 2025-01-05", "offline": ""}
    for name, more in (fields | {"by-hand": f"surfaces: [{CHANNEL}]", "cancelled": ""}).items():
        save(world, name, more)
    async with world.serving():
        save(world, "copied", "severity: sev3", status="resolved")
        world.slack.faults.append(Fault("drop_answer", "chat.postMessage"))
        for name in ("imported", "ancient", "by-hand", "cancelled"):
            await edit(world, "active", "cancelled" if name == "cancelled" else "resolved", name)
        await until(lambda: not world.relay.dispatcher.jobs(), 30)
        assert drafts(world) == ["postmortem-by-hand"]
    save(world, "offline", status="resolved")
    async with world.serving():
        await wait(world, days=8)
    assert (drafts(world), len(shared(world))) == (["postmortem-by-hand", "postmortem-offline"], 1)
    assert not world.model.calls


@pytest.mark.settings('[alerts]\nchannel = "#engineering"\n')
async def test_alerts_are_in_the_timeline_of_a_task_that_the_incident_tool_resolves(unstarted):
    world, token = unstarted, "t" * 20
    world.model.script = moves(open_task(), SILENT)
    alerts = [
        SampleAlert("Errors", MONDAY, labels={"service": "api", "pod": pod, "severity": "critical"}) for pod in "ab"
    ]
    async with world.serving(world.environment() | {"RELAY_ALERT_TOKEN": token}) as relay:
        await AlertSender(relay.url, token).send("alertmanager", *alerts)
        await wait(world, minutes=1)
        await wait(world, minutes=19)
        world.model.script = by_event(over=[act("incident", task="outage", resolved="now"), SILENT])
        await AlertSender(relay.url, token).send("alertmanager", *(replace(a, ended=world.clock.now()) for a in alerts))
        await wait(world, minutes=5)
        await say(world, DANA, "It is over")
        assert "Its post-mortem is drafted" in results(world)[0]
        assert (await relay.graph.read("postmortem-outage")).section("Timeline").splitlines() == [
            "- 2026-03-02 09:00 UTC: Alert fired: Errors on api (2 times)",
            "- 2026-03-02 09:20 UTC: Alert cleared: Errors on api",
            "- 2026-03-02 09:25 UTC: **Resolved**",
        ]


async def test_a_private_incident_s_post_mortem_stays_private(world):
    await world.slack.command(MARCUS, ENGINEERING, "declare private sev3 Quokka leak")
    await world.settled()
    with inside(EVERY):
        [task] = world.relay.graph.index.incidents()
    with inside(task.name):
        line = Append("Commitments", "- [ ] @li, by 2026-06-05, action item: Rotate the quokka")
        await world.relay.graph.write(task.name, [line], Provenance("Add one", "typed", ActKey("typed")))
    await wait(world, hours=5)
    channel = next(one for one in task.surfaces if ":channel:" in one).rpartition(":")[2]
    await world.slack.command(MARCUS, channel, "resolved")
    await world.settled()
    [post] = shared(world)
    assert (task.private, post.channel, "Quokka" in post.readable) == (True, channel, True)
    assert drafts(world) == filed(world) == []
    assert "quokka" not in f"{world.git('log', '--all', '-p')} {world.log()}".lower()
    with inside(task.name):
        assert world.relay.graph.index.require(f"postmortem-{task.name}").private


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("* **2026-03-02 10:05+01:00** - Down", "- 2026-03-02 09:05 UTC: Down"),
        ("1. 2026-03-02, 9:05 pm: Down\n   and out", "- 2026-03-02 21:05 UTC: Down and out"),
        ("- 2026-03-01: Down", "- 2026-03-01: Down"),
        ("- 2026-03-02 10:05 CET Down", "- 2026-03-02 09:00 UTC: 2026-03-02 10:05 CET Down"),
        ("- 2026-02-31 10:05 Down", "- 2026-03-02 09:00 UTC: 2026-02-31 10:05 Down"),
        ("- 2026-03-01 23:50 Slow\n- 00:10 - 40 errors", "- 2026-03-02 00:10 UTC: 40 errors"),
        ("- 09:05Z [[li]] **paged**", "- 2026-03-02 09:05 UTC: [[li]] **paged**"),
        ("[[li]] restarted it", "- 2026-03-02 09:00 UTC: [[li]] restarted it"),
    ],
)
def test_a_page_s_timeline_is_read_as_people_type_it(typed, line):
    assert list(_noted(typed, {}, MONDAY))[-1].line == line


async def item(world, number=1):
    return next(one for one in commitments_of(await world.relay.graph.read("outage")) if one.number == number)


def filed(world):
    return [issue for issue in world.linear.issues.values() if issue.creator is world.linear.relay]


async def test_a_typed_action_item_is_filed_once_and_follows_its_issue(unstarted):
    world, li, marcus = unstarted, unstarted.linear_users["li"], unstarted.linear_users["marcus"]
    lines = "- [ ] @li, by 2026-06-05, action item: Alert on *pool* use\n- [ ] [[marcus]], issue BG-41: Fix it\n"
    save(world, body=f"## Commitments\n{lines}", status="resolved")
    world.linear.faults.append(Fault("drop_answer", "issueCreate"))
    async with world.serving():
        await wait(world, hours=5)
        await until(lambda: not world.relay.dispatcher.jobs(), 30)
        await world.settled()
        [issue] = filed(world)
        assert len(world.linear.calls_to("issueCreate")) == 2
        assert (issue.title, issue.assignee, issue.due_date) == ("Alert on *pool* use", li, "2026-06-05")
        assert (await item(world)).issue == issue.key

        async def after(key=issue.key, **changes):
            await world.linear.update(li, key, **changes)
            await world.settled()
            return await item(world)

        moved = await after(assignee=marcus, due_date="2026-06-12")
        assert (moved.owner, moved.due) == ("marcus", datetime(2026, 6, 12, 23, 59, tzinfo=UTC))
        states = [(await after(state=state)).state for state in ("Done", "Todo", "Canceled", "In Progress")]
        assert states == [State.KEPT, State.OPEN, State.DROPPED, State.OPEN]
        await after("BG-41", state="Done")
        assert [one.number for one in world.relay.graph.index.commitments()] == [1]

        await edit(world, "2026-06-12", "2026-06-19")
        assert (await after(priority="low")).due.day == 19
        world.linear.webhooks.held = True
        assert (await after(state="Done")).is_open
        await wait(world, hours=1)
        assert (await item(world)).state is State.KEPT
        await wait(world, days=8)
    assert (filed(world), world.model.calls) == ([issue], [])


async def test_filing_waits_for_the_owner_s_morning_and_admins_hear_once_of_a_refusal(unstarted):
    world, team = unstarted, unstarted.workspace.root / "graph/team"
    (team / "owl.md").write_text("---\nname: Owl\ntimezone: UTC\nhours: 14:00-22:00\n---\n")
    save(world, body="## Commitments\n- [ ] @owl, by 2026-06-05, action item: One\n")
    save(world, "old", "imported: export.csv", "## Commitments\n- [ ] @li, by 2026-06-05, action item: Old\n")
    async with world.serving():
        await wait(world, hours=4)
        assert not filed(world)
        await wait(world, hours=1)
        assert [issue.title for issue in filed(world)] == ["One"]
        world.linear.add_team("OPS", "Operations")
        await edit(
            world,
            "## Commitments\n",
            "## Commitments\n" + "".join(f"- [ ] @owl, by 2026-06-05, action item: {n}\n" for n in "AB"),
        )
        [warning] = posted_to(world, NORA)
        assert "Say which Linear team" in warning
        assert len(filed(world)) == 1


async def test_without_webhooks_a_poll_brings_the_change(unstarted):
    world = unstarted
    save(world, body="## Commitments\n- [ ] @li, by 2026-06-05, issue BG-41: Fix it\n", status="resolved")
    variables = world.model.environment() | world.slack.environment() | world.linear.environment(polling=True)
    async with world.serving(variables) as relay:
        await world.settled()
        await world.linear.update(world.linear_users["li"], "BG-41", due_date="2026-07-01")
        relay.catch_ups["linear"].soon()
        await until(lambda: next(iter(relay.graph.index.commitments())).due.month == 7, 30)


async def test_the_model_s_action_item_is_chased_until_its_issue_is_done(world):
    opened = act("commitment", task="outage", what="Rotate the keys", owner="li", by="2026-03-04", action_item=True)
    nudge = act("send_message", to="li", task="outage", text="The keys are overdue.")
    world.model.script = by_event(Rotate=[nudge, SILENT], over=[[open_task(), RESOLVE, opened], SILENT])
    await say(world, DANA, "It is over")
    await wait(world, days=1, hours=5)
    [issue] = filed(world)
    assert (issue.assignee, issue.due_date, posted_to(world, LI)) == (world.linear_users["li"], "2026-03-04", [])
    for nudges in (1, 2):
        await wait(world, days=7)
        assert len(posted_to(world, LI)) == nudges
    await world.linear.update(world.linear_users["li"], issue.key, state="Done")
    await wait(world, days=14)
    assert (len(posted_to(world, LI)), (await item(world)).state, filed(world)) == (2, State.KEPT, [issue])
