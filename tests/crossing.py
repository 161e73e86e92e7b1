"""Two turns that each write to Marcus about one task, for which he has no thread yet."""

import re

from tests.scripts import DANA, MARCUS, SAM, act, by_event, open_task, until


async def two_turns_write_to_marcus(world):
    """Returns once Slack has stored the first's post, and the second has opened a thread and bound it."""
    a, b = (act("send_message", to="marcus", task="outage", text=f"From {turn}", urgent=True) for turn in "AB")
    world.model.script = by_event(first=[[open_task(), a], "Sent."], second=[b, "Sent."])
    await world.slack.say(DANA, "first")
    await until(lambda: to_marcus(world), 60)
    await world.slack.say(SAM, "second")
    await until(lambda: notified(world), 60)


def to_marcus(world):
    posts = (post for post in world.slack.posts if post.channel == world.slack.dm_channel(MARCUS))
    return [post.readable.partition("\n")[0] for post in posts]


def notified(world):
    text = (world.workspace.root / "graph/tasks/outage.md").read_text()
    return len(re.findall(r"\[\[marcus\]\] in \S+: From [AB]$", text, re.MULTILINE))
