"""The replicas' verdict on folders that were spoiled on purpose. A run of the replicas is too long for the suite."""

import random
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import orjson

from benchmarks.crashes.team import Team
from benchmarks.crashes.traps import FAULTS, plan_for_replicas
from benchmarks.crashes.verdict import disagreements, empty_promises, history_faults
from relay.workspace import Workspace

AT = "2026-03-02T09:00:01+00:00"


def commit(world, text, step):
    (world.workspace.root / "graph" / "tasks" / "outage-0.md").write_text(text)
    world.git("add", "--all")
    world.git("-c", "user.name=Nora", "-c", "user.email=nora@example.com", "commit", "-m", f"Note\n\nStep: {step}")


def write_log(world, *numbers, key="slack:C1:1.5"):
    lines = [orjson.dumps({"seq": seq, "at": AT, "kind": "accepted", "key": key}) + b"\n" for seq in numbers]
    world.workspace.log.mkdir(exist_ok=True)
    (world.workspace.log / "2026-03-02.jsonl").write_bytes(b"".join(lines))


def test_each_workspace_meets_every_fault():
    assert Counter(kill.fault for kill in plan_for_replicas(50, seed=3)[25:]) == FAULTS


async def test_it_finds_a_lost_or_doubled_write_a_stray_folder_and_an_empty_acknowledgement(unstarted, tmp_path):
    world, team = unstarted, Team(unstarted, random.Random(0), follow_ups=1)
    root = world.workspace.root
    assert [fault[:4] for fault in history_faults(root, team)] == ["Lost"]
    commit(world, "- Noted case-0.\n", "a")
    assert not list(history_faults(root, team))

    world.git("clone", "--quiet", ".", str(tmp_path / "other"))
    other = replace(world, workspace=Workspace(tmp_path / "other"))
    for each in (world, other):
        write_log(each, 1, 2)
    assert not list(disagreements([world, other], root, 2))
    write_log(other, 1, 2, key="another")
    assert len(list(disagreements([world, other], root, 2))) == 1
    write_log(other, 1, 1, 2)
    commit(world, "", "b")
    commit(world, "- Noted case-0.\n", "a")
    assert len(list(disagreements([world, other], root, 2))) == 3
    assert [fault[:7] for fault in history_faults(root, team)] == ["Doubled", "Doubled"]

    assert not list(empty_promises(world, {"1.5": datetime(2026, 3, 2, 9, 0, 2, tzinfo=UTC)}))
    assert list(empty_promises(world, {"1.5": datetime(2026, 3, 2, 9, 0, 0, tzinfo=UTC)}))
