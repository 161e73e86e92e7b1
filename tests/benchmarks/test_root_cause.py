"""The benchmark's plumbing, on an invented case. The model is scripted, so nothing here measures judgment."""

import asyncio
import json

import pytest

from benchmarks.root_cause.__main__ import parse, run
from benchmarks.root_cause.case import find_cases, load_case
from benchmarks.root_cause.history import Hashes, build_history
from benchmarks.root_cause.verdicts import first_look_verdict, reply_verdict
from relay.core.errors import RelayError
from relay.core.git import git

GUILTY, INNOCENT, LATE = "a1" * 20, "b2" * 20, "c3" * 20
HASHES = Hashes({GUILTY: "1234567" + "0" * 33, INNOCENT: "89abcde" + "0" * 33})


def at(minute):
    return f"2026-03-02T09:{minute:02}:00Z"


def commit(sha, minute, message, files, diff):
    return {
        "sha": sha,
        "author": "ana.reis",
        "timestamp": at(minute),
        "message": message,
        "files_changed": files,
        "diff": diff,
    }


@pytest.fixture
def case(tmp_path):
    shrink = "@@ till/pool.py: def connect():\n     wait = 5\n-    pool_size = 50\n+    pool_size = 1"
    tidy = "--- /dev/null\n+++ b/site/a.css\n@@ -0,0 +1 @@\n+b {}\n@@ till/pool.py @@\n-    wait = 5\n+    wait = 6"
    alert = {
        "service": "till",
        "metric": "waits",
        "threshold": 2,
        "observed": 9,
        "fired_at": at(30),
        "severity": "critical",
    }
    files = {
        "alert.json": alert | {"monitor": "TillWaits", "summary": "till cannot connect: pool size exhausted"},
        "commits.json": [
            commit(LATE, 40, "From the future", ["late.py"], None),
            commit(INNOCENT, 10, f"Tidy after {GUILTY[:8]}", ["site/a.css", "till/pool.py", "go.sum"], tidy),
            commit(GUILTY, 5, "Shrink the pool", ["till/pool.py"], shrink),
        ],
        "deploys.json": [{"timestamp": at(20), "service": "till", "commit_sha": INNOCENT, "version": "v2"}],
        "flags.json": [
            {"timestamp": at(21), "service": "till", "flag": "tips", "change": "off->on", "actor": "ana.reis"}
        ],
        "traces.json": [{"start": at(25), "service": "till", "name": "checkout", "status": "ERROR"}],
        "status_feed.json": {"source": "cloud", "events": [{"timestamp": at(26), "detail": "all is calm"}]},
        "logs.ndjson": {"timestamp": at(22), "service": "till", "severity_text": "ERROR", "msg": "no free connection"},
        "patterns.json": ["withheld"],
        "ground_truth.json": {"root_cause_commit": GUILTY, "notes": "withheld"},
    }
    folder = tmp_path / "withheld-name"
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    points = "".join(f"{at(minute)},till,waits,{9 if minute > 21 else 1}\r\n" for minute in range(45))
    (folder / "metrics.csv").write_text(f"timestamp,service,metric,value\r\n{points}", encoding="utf-8-sig")
    return folder


async def test_git_shows_each_commit_as_the_case_gives_it(case, tmp_path):
    (folder := tmp_path / "history").mkdir()
    hashes = await build_history(load_case(case), folder)
    assert list(hashes.real) == [GUILTY, INNOCENT]
    guilty, innocent = (git(folder, "show", "--format=%an %at %s", real).decode() for real in hashes.real.values())
    assert guilty.startswith("ana.reis 1772442300 Shrink the pool")
    assert guilty.endswith(" def connect():\n     wait = 5\n-    pool_size = 50\n+    pool_size = 1\n")
    assert f"Tidy after {hashes.real[GUILTY][:8]}" in innocent
    assert innocent.endswith("-    wait = 5\n+    wait = 6\n     pool_size = 1\n")
    assert "--- /dev/null\n+++ b/site/a.css" in innocent and "+++ b/go.sum" in innocent


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ("Not 89abcde.\n**Cause:** `1234567`", GUILTY),
        ("Cause: 89abcde\nOn reflection:\nCause: No commit.", "none"),
        ("Cause: 1234567 or 89abcde", ""),
        ("Cause: no commit, or 1234567", ""),
        ("Cause: unknown", ""),
        ("It is 1234567, because: the pool", ""),
    ],
)
def test_a_reply_gives_one_answer_or_none(said, answer):
    assert reply_verdict(said, HASHES) == answer


def test_a_first_look_gives_one_answer():
    assert first_look_verdict("fffffff, 89abcde, 1234567", HASHES) == INNOCENT
    assert first_look_verdict("1234567. No change explains this.", HASHES) == "none"
    assert first_look_verdict("Nothing matches.", HASHES) == ""


def test_a_broken_file_is_named(case):
    (case / "flags.json").write_text("[{}]")
    with pytest.raises(RelayError, match=r"flags\.json.*timestamp"):
        load_case(case)


async def test_with_no_model_the_posted_first_look_is_scored(case, capsys):
    await run(parse([str(case), "--no-model", "--show"]))
    printed = capsys.readouterr().out
    assert "Shrink the pool" in printed and " | 0 | 0 |" in printed


async def test_a_blind_play_is_scored_from_its_saved_result(case, tmp_path, capsys):
    out, (code,) = tmp_path / "out", find_cases(case)
    event = out / code / "events" / "001"
    event.mkdir(parents=True)
    (history := tmp_path / "history").mkdir()
    real = (await build_history(load_case(case), history)).real[GUILTY]
    queries = ['{service="till"}', '{job="traces"}', '{job="status-feed"}']
    calls = [{"tool": "logs", "input": {"query": query}} for query in queries]
    calls.append({"tool": "metrics", "input": {"query": 'waits{service="till"}'}})
    (event / "answer-1.json").write_text(json.dumps({"calls": calls}))
    (event / "answer-2.json").write_text(json.dumps({"text": f"The pool shrank.\nCause: {real[:10]}"}))

    await asyncio.wait_for(run(parse([str(case.parent), "--played-by", "A script", "--out", str(out)])), 90)

    results = (event / "new-2.md").read_text()
    assert all(seen in results for seen in ("no free connection", "checkout", "all is calm", "09:22")), results
    assert not any("withheld" in path.read_text() for path in out.rglob("*") if path.is_file())
    assert "Cause: no commit" in (event / "request-1.md").read_text()
    await run(parse([str(case.parent), "--table", "--out", str(out)]))
    printed = capsys.readouterr().out
    assert "| a1a1a1a1 | a1a1a1a1 | yes | 2 |" in printed and "Right: 1 of 1." in printed
    sent = sum(len((event / f"request-{number}.md").read_text()) for number in (1, 2))
    assert json.loads((out / f"{code}.json").read_text())["input_tokens"] == pytest.approx(sent / 4, rel=0.2)
