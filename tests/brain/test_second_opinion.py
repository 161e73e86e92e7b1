"""A second model tries to refute a claim, and only a whole answer counts."""

import pytest

from relay.sandbox.model import Fail, Say
from tests.github import on_github
from tests.people import results, say
from tests.scripts import INGRESS, MARCUS, act, moves, open_task, use

pytestmark = pytest.mark.settings('[model]\nsecond = "claude-opus-5-6"\nfallback = "claude-sonnet-5-6"\n')

READ = use("read_code", path=INGRESS, start=23, end=28)
AGREED, DISPUTED = "It holds.\nVERDICT: AGREED", "The lookups are cached.\n**Verdict: disputed**"


def ask(claim=f"The lookups in {INGRESS}:23-28 block.", task="outage", **more):
    return act("second_opinion", task=task, claim=claim, **more)


def script(world, first, second):
    answers = iter(second)
    world.model.script = lambda asked: moves(*first)(asked) if asked.tools else next(answers)


def packets(world):
    return [asked for asked in world.model.asked if not asked.tools]


async def test_a_dispute_over_a_fix_gets_one_more_round_on_the_same_packet(unstarted):
    world = unstarted
    async with on_github(world) as site, site.serving():
        pull = await site.open_pull(title="Unbound")
        about = {"task": "webhooks", "pull": pull.surface}
        rounds = [ask(**about), ask("They are not cached.", **about), ask("Please agree.", **about)]
        script(world, [READ, *rounds, "Disputed."], [DISPUTED, DISPUTED])
        await say(world, MARCUS, "Get a second opinion")
        first, second = packets(world)
        assert first.body["model"] == "claude-opus-5-6"
        assert "+RETRIES = 5" in first.desk
        assert f"23 {(world.repository / INGRESS).read_text().splitlines()[22]}" in first.desk
        assert "Acme" not in first.desk
        assert second.desk.startswith(first.desk)
        assert "They are not cached." in second.desk
        assert "no further round" in results(world)[-1]
        assert site.task.count("**disputed**") == site.task.count("  - The lookups are cached.") == 2
        assert [line["model"] for line in world.log("model")].count("claude-opus-5-6") == 2


@pytest.mark.settings("[turns]\nseconds = 12\n")
async def test_only_a_whole_answer_is_agreement(world):
    broken = [Say(AGREED, stop_reason="max_tokens"), "", "I agree.", Say(AGREED, stall=60), Fail(404, "not_found")]
    answers = [AGREED, *broken]
    rounds = [ask(f"{number}: see {INGRESS}:23", task) for number, task in enumerate("abbccd")]
    script(world, [[READ, *map(open_task, "abcd"), ask("No evidence.", "a"), *rounds], "Done."], answers)
    await say(world, MARCUS, "Get second opinions")
    assert "nothing to judge the claim by" in results(world)[5]
    pages = "".join(page.read_text() for page in (world.workspace.root / "graph/tasks").glob("*.md"))
    assert (pages.count("**agreed**"), pages.count("**incomplete**")) == (1, len(broken))
    assert len(packets(world)) == len(answers)


@pytest.mark.settings('[budget]\nturn = 1\n[prices."claude-opus-5-6"]\ninput = 0\noutput = 1000000\n')
async def test_a_round_counts_towards_the_turns_budget(world):
    script(world, [[READ, open_task(), ask(), ask("They are not cached.")], "Done."], [DISPUTED, AGREED])
    await say(world, MARCUS, "Get a second opinion")
    assert len(packets(world)) == 1
    assert "**incomplete**" in world.git("show", "HEAD:graph/tasks/outage.md")
    assert "used its budget" in world.log("parked")[0]["error"]
