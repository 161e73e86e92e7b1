"""What code has gathered before the first model call, and shows in a first look. The model is scripted."""

import base64
import os
import random
import re
import subprocess
from datetime import timedelta

import aiohttp
import pytest

from relay.brain.desk import gathered
from relay.core.details import AlertFacts
from relay.incident.runbooks import runbook_for
from relay.sandbox.standin import Fault
from relay.sandbox.telemetry import LokiStandIn, PrometheusStandIn
from tests.people import say, wait
from tests.scripts import DANA, ENGINEERING, INGRESS, by_event, open_task, until, use

pytestmark = pytest.mark.settings('[alerts]\nchannel = "#engineering"')
RUNBOOKS = {
    "queue-backlog": "Draining the delivery queue",
    "kube-pod-crash-looping": "Pods that restart",
    "db": "Postgres replica lag",
    "disk": "Disk",
}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(gathered, "SECONDS", 60)


def commit(world, path, text, subject, minutes_ago):
    file = world.repository / path
    file.write_text(file.read_text() + text)
    at = (world.clock.now() - timedelta(minutes=minutes_ago)).isoformat()
    variables = os.environ | {"GIT_AUTHOR_DATE": at, "GIT_COMMITTER_DATE": at}
    git = ["git", "-C", world.repository, "-c", "user.name=Li Zhou", "-c", "user.email=li@example.com"]
    subprocess.run([*git, "commit", "-qam", subject], env=variables, check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def part(desk, tag):
    return re.search(rf"<{tag}>(.*?)</{tag}>", desk, re.DOTALL)[1]


@pytest.fixture
async def outage(unstarted):
    """A commit broke ingress 20 minutes ago, and an innocent one came just after it. Yields the culprit."""
    world = unstarted
    culprit = commit(world, INGRESS, "\nSIGNATURE_HEADER = 'x-sig'\n", "Rename a constant", 60)
    innocent = commit(world, "README.md", "\nMore.\n", "Say more", 50)
    (world.workspace.root / "graph/runbooks/ingress-errors.md").write_text("---\ntitle: Bad day\n---\nRoll back.\n")
    async with PrometheusStandIn() as prometheus, LokiStandIn() as loki, aiohttp.ClientSession() as http:
        times = [world.clock.now() - timedelta(minutes=ago) for ago in range(180, -1, -1)]
        prometheus.add("error_ratio", {"service": "api"}, zip(times, [0.01] * 160 + [0.4] * 21, strict=True))
        for at in times[160:]:
            loki.add(at, {"service": "api"}, "ERROR KeyError: SIGNATURE_HEADER is missing")
            loki.add(at, {"service": "web"}, "WARN upstream answered 500")
        variables = (
            world.environment() | prometheus.environment() | loki.environment() | {"RELAY_ALERT_TOKEN": "t" * 20}
        )

        async def fire():
            deploy = {
                "kind": "deploy",
                "service": "api",
                "revision": innocent,
                "summary": "v2",
                "at": times[158].isoformat(),
            }
            alert = {
                "status": "firing",
                "labels": {"alertname": "HighErrors", "service": "api", "severity": "critical"},
                "annotations": {"runbook_url": "https://wiki.example.com/ops/Ingress_Errors.html"},
                "startsAt": world.clock.now().isoformat(),
                "generatorURL": "https://prometheus.example.com/graph?g0.expr=error_ratio+%3E+0.05",
            }
            for path, body in (("changes/generic", deploy), ("alerts/alertmanager", {"alerts": [alert]})):
                sent = await http.post(
                    f"{world.relay.url}/{path}", json=body, headers={"Authorization": f"Bearer {'t' * 20}"}
                )
                assert sent.status == 200
            await wait(world, seconds=3)

        async with world.serving(variables) as relay:
            await relay.prepare(60)
            yield world, culprit, fire, prometheus


async def test_an_alert_s_desk_has_its_graph_logs_suspects_files_owners_and_runbook(outage):
    world, culprit, fire, _ = outage
    await fire()
    desk = world.model.asked[0].desk
    for expected in ("rose at 08:40 from 0.01 to 0.4", "SIGNATURE_HEADER is missing", "upstream answered 500"):
        assert expected in part(desk, "production")
    changed = part(desk, "what_changed")
    assert changed.partition("**Suspect commits**")[2].split("\n")[1].startswith(f"- [{culprit[:10]}]")
    assert "2 min before the onset" in changed and "+SIGNATURE_HEADER = 'x-sig'" in changed
    assert re.search(rf"\n- {INGRESS}.*\n  Owners: \[\[marcus\]\]", part(desk, "likely_code"))
    assert "Roll back." in part(desk, "runbook")
    assert [post.channel for post in world.slack.posts] == [ENGINEERING] * 2  # The reply, and its chart.


async def test_the_first_look_shows_the_same_in_a_few_lines(outage):
    world, culprit, fire, _ = outage
    world.model.faults.append(Fault("rate_limit", seconds=600))
    await fire()
    [look] = [post.readable for post in world.slack.posts]
    assert re.search("[0-9a-f]{10}", look)[0] == culprit[:10]
    for expected in ("rose at 08:40", "SIGNATURE_HEADER is missing", "deploy", "Marcus Webb", "Bad day"):
        assert expected in look
    assert "shares the words" not in look and "live incidents" not in look


async def test_a_monitoring_system_that_hangs_costs_only_its_own_part(outage, monkeypatch):
    world, culprit, fire, prometheus = outage
    monkeypatch.setattr("relay.incident.investigation.PRODUCTION_SHARE", 0.06)
    prometheus.faults.append(Fault("slow", times=None, seconds=10))
    await fire()
    desk = world.model.asked[0].desk
    assert "the metrics and logs" in part(desk, "not_gathered")
    assert "SIGNATURE_HEADER is missing" in part(desk, "production")
    assert culprit[:10] in part(desk, "what_changed")


async def test_a_new_report_gets_it_too_but_talk_on_a_task_does_not(unstarted):
    world = unstarted
    culprit = commit(world, INGRESS, "\nSIGNATURE_HEADER = 'x-sig'\n", "Rename a constant", 60)
    world.model.script = by_event(missing=[open_task(), "On it."])
    async with world.serving() as relay:
        await relay.prepare(60)
        root = await say(world, DANA, "@Relay customers say the signature header is missing", ENGINEERING)
        await say(world, DANA, "The signature is still wrong", ENGINEERING, root.ts)
    changed = part(world.model.asked[0].desk, "what_changed")
    assert culprit[:10] in changed and "commit times stand in" in changed
    assert "<what_changed>" not in world.model.asked[-1].desk


async def test_with_nothing_changed_the_first_look_says_so(world):
    world.model.faults.append(Fault("rate_limit", seconds=600))
    await say(world, DANA, "The office printer is on fire")
    await until(lambda: world.slack.posts)
    assert "No change explains this" in world.slack.posts[0].readable


async def test_a_runbook_matches_by_link_name_or_title_and_a_starter_never_does(unstarted):
    for name, title in RUNBOOKS.items():
        (unstarted.workspace.root / f"graph/runbooks/{name}.md").write_text(f"---\ntitle: {title}\n---\nSteps.\n")
    async with unstarted.serving() as relay:

        def found(report="", **facts):
            entry = runbook_for(relay.graph.index, report, [AlertFacts(**facts)] if facts else [])
            return entry and entry.name

        assert found(name="KubePodCrashLooping") == "kube-pod-crash-looping"
        assert found(name="DiskFull", runbook_url="https://wiki.example.com/Queue%20Backlog.md") == "queue-backlog"
        assert found(name="X", runbook_url="https://wiki.example.com/all#postgres-replica-lag") == "db"
        assert found(name="PostgresReplicaLagHigh") == "db"
        assert found("A disk is filling") == "disk"
        assert found("The delivery queue is not draining") == "queue-backlog"
        assert found("A live incident: alerts about a customer's revenue") is None
        assert found("The queue at the door is long") is None


async def test_a_commit_of_the_last_hour_is_named_though_nothing_ties_it_and_no_onset_is_made_up(unstarted):
    world = unstarted
    latest = commit(world, INGRESS, "\nLIMIT = 3\n", "Tidy", 7)
    world.model.faults.append(Fault("rate_limit", seconds=600))
    async with world.serving() as relay:
        await relay.prepare(60)
        await say(world, DANA, "The office printer is on fire")
    assert latest[:10] in world.slack.posts[0].readable
    assert "trouble began" not in world.log("desk")[0]["text"]


async def test_a_hunk_inside_a_private_key_is_not_shown(unstarted):
    world, chance = unstarted, random.Random(1)
    lines = [base64.b64encode(chance.randbytes(48)).decode() for _ in range(20)]
    block = "\n".join(
        ["", 'TLS_KEY = """', "-----BEGIN " + "PRIVATE KEY-----", *lines, "-----END " + "PRIVATE KEY-----", '"""']
    )
    commit(world, INGRESS, block, "Add the TLS key", 90)
    file = world.repository / INGRESS
    file.write_text(file.read_text().replace(lines[10], lines[10][::-1]))
    rotated = commit(world, INGRESS, "", "Rotate the TLS key", 5)
    world.model.script = by_event(TLS=[use("code_history", commit=rotated), "Seen."])
    async with world.serving() as relay:
        await relay.prepare(60)
        await say(world, DANA, "The TLS key of ingress is refused")
    assert "[encoded data]" in (seen := world.model.asked[-1].text)
    assert not any(line[:12] in seen for line in lines)


@pytest.mark.parametrize("at", ["0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z", ""])
async def test_an_alert_with_an_unset_time_reaches_the_model(outage, at):
    world = outage[0]
    alert = {"id": "a", "title": "Down", "status": "firing", "severity": "critical", "service": "api", "at": at}
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {'t' * 20}"}) as http:
        assert (await http.post(f"{world.relay.url}/alerts/generic", json=alert)).status == 200
    await wait(world, seconds=3)
    assert "<what_changed>" in world.model.asked[0].desk
