"""The noise benchmark's plumbing, on an invented case and with a scripted model. It proves no judgment."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.noise.__main__ import parse, run
from benchmarks.noise.case import load_case
from benchmarks.noise.play import WakeUp, play
from benchmarks.noise.scoring import score, woken_for
from relay.sandbox.scenario.sources import Source
from tests.scripts import SILENT, act, moves, until, use

START = datetime(2026, 1, 5, 14, tzinfo=UTC)


def at(minutes):
    return (START + timedelta(minutes=minutes)).isoformat()


@pytest.fixture
def folder(tmp_path):
    def page(name, minutes, service, metric, severity="SEV1", **more):
        facts = {"service": service, "metric": metric, "severity": severity, "value": 9, "threshold": 5}
        return {"id": name, "fired_at": at(minutes)} | facts | more

    incident = {"incident_id": "INC-1", "service": "mail", "metric": "backlog", "opened_at": at(1)}
    files = {
        "pages.json": [
            page("A", 0, "ovens", "heat", fired_count_last_1h=4, auto_resolved_after_s=20),
            page("B", 2, "mail", "backlog", "SEV2"),
            page("C", 3, "ovens-db", "errors", related_pattern="SECRET"),
        ],
        "incidents_open.json": [incident | {"status": "investigating", "owner": "kim", "summary": "Draining it."}],
        "deploys.json": [{"timestamp": at(1), "service": "ovens-db", "version": "v7", "replicas": 2}],
        "ground_truth.json": {
            "f1_threshold": 0.8,
            "miss_budget": 0,
            "must_page": ["C"],
            "labels": {"A": "suppress", "B": "suppress", "C": "page"},
            "notes": "SECRET",
        },
    }
    (case := tmp_path / "cases" / "bakery").mkdir(parents=True)
    for name, content in files.items():
        (case / name).write_text(json.dumps(content))
    rows = (f"{at(minutes)},ovens-db,errors,{value}\n" for minutes, value in ((-5, 1), (1, 1), (4, 777777)))
    (case / "metrics.csv").write_text("timestamp,service,metric,value\n" + "".join(rows))
    return case


async def test_a_case_reaches_the_model_as_it_happened_and_its_page_is_scored(folder):
    requests = []

    class Scripted(Source):
        made = method = "scripted"

        async def move(self, turn, asked, aliases):
            requests.append(asked)
            look = [use("metrics", query='errors{service="ovens-db"}'), act("page_on_call")]
            page = act("page_on_call", email="robin@example.com", text="ovens-db: errors\nSo ovens has heat.")
            task = act("create_page", kind="task", name="db", title="Errors", body="")
            return moves(look, [page, task], SILENT)(asked) if "ovens-db" in asked.events[0]["text"] else SILENT

    case = load_case(folder)
    outcome = await play(case, Scripted())
    assert (outcome.turns, outcome.calls) == (2, 4)
    assert "3 cleared, typically after 20 s" in requests[0].events[0]["text"]
    assert "inc-1" not in requests[0].desk and "Draining it." in requests[1].desk
    assert "Production, level 1" in requests[-1].text
    assert "v7, replicas=2" in requests[-1].text
    assert not any(word in asked.text for asked in requests for word in ("SECRET", "bakery", "777", "778"))
    result = score(folder, case.pages, outcome.wake_ups)
    assert (result.passed, result.right, result.needless, result.slowest.seconds) == (True, ["C"], [], 2)


async def test_a_blind_play_goes_through_files_and_prints_its_score(folder, tmp_path, capsys):
    out = tmp_path / "out"
    playing = asyncio.create_task(run(parse([str(folder.parent), "--played-by", "A script", "--out", str(out)])))
    silent = {"calls": [{"tool": "stay_silent", "input": {"reason": "No"}}]}
    urgent = {"to": "robin", "text": "ovens is hot", "urgent": True, "reason": "Hot"}
    for event, answer in (
        ("001", {"calls": [{"tool": "send_message", "input": urgent}, *silent["calls"]]}),
        ("002", silent),
        ("003", silent),
    ):
        await until((out / "case-1/events" / event / "request-1.md").exists, 60)
        (out / "case-1/events" / event / "answer-1.json").write_text(json.dumps(answer))
    await asyncio.wait_for(playing, 60)
    assert "| case-1 bakery | no | 0.00 |  | A | C | C | 0 s | 3 | 3 |" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "minutes", "pages"),
    [
        ("ovens-db: errors, so ovens is failing", 5, "C"),
        ("Wake up!\n**OVENS-DB** and mail are down\novens too", 5, "BC"),
        ("ovens: heat", 5, "A"),
        ("ovens-db: errors", 1, ""),
        ("Something is wrong", 5, ""),
    ],
)
def test_a_wake_up_counts_for_the_alerts_that_it_names_first(folder, text, minutes, pages):
    named = woken_for(WakeUp(at=at(minutes), text=text), load_case(folder).pages)
    assert "".join(page.id for page in named) == pages


def test_a_wake_up_that_names_no_alert_counts_against_the_score(folder):
    wake_ups = [WakeUp(at=at(5), text=text) for text in ("ovens-db: errors", "ovens-db again", "Hello")]
    result = score(folder, load_case(folder).pages, wake_ups)
    assert (result.passed, round(result.f1, 2), result.needless) == (False, 0.67, ["?"])
