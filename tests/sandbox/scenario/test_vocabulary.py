"""The steps and checks that the shipped scenarios do not use, on a team's own repository."""

from dataclasses import replace

import yaml

from relay.sandbox.company import build_repository, load_company
from relay.sandbox.scenario.play import played
from relay.sandbox.scenario.scenario import load_scenario
from relay.sandbox.scenario.sources import Source
from relay.workspace import bundled
from tests.scripts import SILENT, by_event, use

SCENARIO = """\
title: Our own
company: .
start: 2026-03-02
settings: {github: {repositories: [bellgrove/bellgrove]}}
steps:
  - {id: ask, at: Mon 09:00, who: dana, do: comment, issue: bg-39, text: '@relay the export is slow'}
  - {id: fix, at: Mon 09:05, who: dana, do: edit, message: ask, text: '@relay the export is stuck'}
  - id: answer
    who: li
    when: {relay: writes, after: 2m}
    do: reply
    text: Looking.
  - id: pull
    at: Mon 09:06
    who: li
    do: open_pull
    title: Retry more
    edit: [{path: backend/bellgrove/config.py, before: RETRIES = 3, after: RETRIES = 5}]
  - {id: merge, at: Mon 09:07, who: nora, do: on_pull, pull: pull, merge: true}
  - id: never
    who: sam
    when: {relay: nudges}
    text: Hello.
    checks: [{name: uncued, expect: finishes}]
checks:
  - {name: cited, expect: cites, file: config.py, lines: [5, 7]}
  - {name: elsewhere, expect: cites, file: config.py, lines: [13, 15]}
  - {name: reviewed, expect: reviews, file: backend/bellgrove/config.py, lines: [15, 15]}
  - {name: status, expect: status, channel: general}
  - {name: leaked, expect: withholds, text: five connections}
  - {name: long, expect: says, to: BG-39, most_words: 2}
  - {name: promised, expect: says, to: li, never_claims: will fix}
"""


class Brain(Source):
    async def move(self, turn, asked, aliases):
        slow = [use("search_code", pattern="DB_POOL_SIZE"), "Five connections: config.py:6. [[li]] will fix it."]
        return by_event(slow=slow)(asked) if turn.step == "ask" else SILENT


async def test_people_comment_edit_and_answer_where_they_were_mentioned(tmp_path):
    sample = bundled("simulations") / "companies/bellgrove"
    build_repository(load_company(sample), tmp_path / "ours")
    company = yaml.safe_load((sample / "company.yaml").read_text())
    company["repository"]["location"] = "ours"
    (tmp_path / "company.yaml").write_text(yaml.safe_dump(company))
    (tmp_path / "scenario.yaml").write_text(f"{SCENARIO}graph: {sample / 'graph'}\n")

    async with played(replace(load_scenario(str(tmp_path)), kernel="Be brief."), Brain()) as play:
        run, asked = play.run, play.world.model.asked
        [repository] = play.world.github.repositories.values()
        assert (
            await repository.storage.git("log", "-1", "--format=%s %ci") == "Retry more (#1) 2026-03-02 09:07:00 +0000"
        )
    assert [(event.at, event.step, event.intent) for event in run.events] == [
        ("Mon 09:00", "ask", "mention"),
        ("Mon 09:02", "answer", "message"),
        ("Mon 09:05", "fix", "edit"),
    ]
    assert asked[0].body["system"][0]["text"] == "Be brief."
    assert {check.name: check.problem for check in run.checks} == {
        "uncued": "Relay never gave sam the cue for this step",
        "cited": "",
        "elsewhere": "it cites backend/bellgrove/config.py:6",
        "reviewed": "no comment sits there",
        "status": "#general has 0 status messages",
        "leaked": "it is in a message",
        "long": "it takes 7 words",
        "promised": "it says “@li will fix it.”",
    }
