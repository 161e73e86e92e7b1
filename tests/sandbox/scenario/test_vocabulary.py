"""The steps and checks that the shipped scenarios do not use, on a team's own repository."""

import shutil
from dataclasses import replace

import yaml

from relay.sandbox.company import build_repository, load_company
from relay.sandbox.scenario.play import played
from relay.sandbox.scenario.scenario import load_scenario
from relay.sandbox.scenario.sources import Source
from relay.workspace import bundled
from tests.scripts import SILENT, act, by_event, use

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


BY_HAND = """\
title: By hand
company: ovenlark
graph: pages
start: 2026-04-13
on_call: renata
steps:
  - {id: rota, at: Mon 12:00, do: on_call, people: [amara, renata]}
  - {id: flag, at: Mon 12:01, who: amara, do: deploy, kind: flag, service: orders, summary: Minimums on}
  - {id: edit, at: Mon 12:02, who: june, do: edit_page, page: late, fields: {commander: amara},
     before: ' ] C1', after: 'x] C1'}
  - {id: moved, at: Mon 12:03, who: theo, do: move_issue, titled: allergens, state: in progress}
  - {id: ask, at: Mon 12:04, who: theo, text: Tell me who is on call}
  - {id: nowhere, at: Mon 12:05, who: theo, channel: made by ask, text: Hello,
     checks: [{name: roomless, expect: finishes}]}
  - {id: unpaged, at: Mon 12:06, who: theo, do: acknowledge, checks: [{name: unpaged, expect: finishes}]}
checks:
  - {name: record, expect: incident, severity: SEV 3, commander: amara, started: [2026-04-01 09:00, 2026-04-01 10:00]}
  - {name: wrong record, expect: incident, severity: sev1, roles: {scribe: theo}, cause: disk, not_yet: started}
  - {name: kept, expect: commitments, owner: piotr, to: theo, state: kept}
  - {name: own, expect: commitments, owner: relay, at_most: 0}
  - {name: late, expect: commitments, owner: amara, due: Tue 09:00}
  - {name: follow-up, expect: records, page: late, has: '## Follow-ups(.|\\n)*waiting for \\[\\[amara'}
  - {name: no follow-up, expect: records, page: late, has: 'waiting for \\[\\[june'}
  - {name: issue, expect: issue, titled: allergens, state: progress}
  - {name: unassigned, expect: issue, issue: OV-63, assignee: theo}
  - {name: paged, expect: paged, must: amara}
  - {name: few, expect: each_gets, at_most: 1}
  - {name: none, expect: each_gets, at_most: 0}
"""
LATE = """\
---
title: Late sheets
status: active
severity: sev3
started: 2026-04-01 09:30 UTC
---
## Commitments
- [ ] C1 [[piotr]] owes [[theo]], by 2026-04-20 09:00 UTC: the logs
- [ ] C2 [[amara]], by 2026-04-21 09:00 UTC: a fix
"""


async def test_people_edit_pages_and_move_issues_and_checks_read_the_record(tmp_path):
    pages = shutil.copytree(bundled("simulations") / "companies/ovenlark/graph", tmp_path / "pages")
    (pages / "tasks").mkdir()
    (pages / "tasks/late.md").write_text(LATE)
    (tmp_path / "scenario.yaml").write_text(BY_HAND)

    class Asker(Source):
        async def move(self, turn, asked, aliases):
            return asked.results[0]["content"] if asked.step else act("page_on_call")

    async with played(load_scenario(str(tmp_path)), Asker()) as play:
        run, [change] = play.run, play.world.log("change")
        assert "+commander: amara" in play.world.git("log", "-1", "--patch", "--", "graph/tasks")
    assert "Minimums on" in str(change)
    assert "level 1: @Amara" in next(entry.text for entry in run.transcript if entry.where == "DM to theo")
    assert run.messages_to == {"theo": 1}
    assert {check.name: check.problem for check in run.checks if check.problem} == {
        "roomless": "the step could not be played: there is no channel made by ask",
        "unpaged": "the step could not be played: no page is waiting for theo",
        "wrong record": "severity is sev3, scribe is nobody, cause is not set, started is Wed 2026-04-01 09:30",
        "late": "0 such commitment(s); “a fix” is open, and its deadline Tue 2026-04-21 09:00",
        "no follow-up": r"late has nothing like /waiting for \[\[june/",
        "unassigned": "OV-63 is assigned to nobody",
        "paged": "did not page amara",
        "none": "theo got 1",
    }
