"""What people do in a world, each waiting until Relay has dealt with it."""

from datetime import timedelta

from tests.scripts import moves


async def say(world, *arguments, **options):
    message = await world.slack.say(*arguments, **options)
    await world.settled()
    return message


async def click(world, user, request, label="Approve"):
    await world.slack.click(user, request, label)
    await world.settled()


def approval_requests(world):
    return [post for post in world.slack.posts if any(block["type"] == "actions" for block in post.blocks)]


def results(world):
    return [result["content"] for result in world.model.asked[-1].results]


async def command(world, text, person=""):
    """As `relay TEXT` does it. Returns the answer."""
    lines = [line async for line in world.relay.converse(text, person, command=True)]
    await world.settled()
    return "\n".join(line["text"] for line in lines if line["kind"] == "post")


def posted_to(world, user):
    return [post.readable for post in world.slack.posts if post.channel == world.slack.dm_channel(user)]


async def set_fields(world, person, lines):
    """By hand, on their page."""
    path = world.workspace.root / f"graph/team/{person}.md"
    path.write_text(path.read_text().replace("role:", f"{lines}\nrole:"))
    await world.relay.graph.refresh()


async def turn(world, *calls, user="U0DANA", **where):
    """A message that the model answers with these calls. Returns their results, and leaves the script as it was."""
    before, own = world.model.script, moves(list(calls), "Done.")
    world.model.script = lambda asked: (own if "see to it" in asked.events[0]["text"] else before)(asked)
    await say(world, user, "@Relay see to it", **where)
    world.model.script = before
    return next(
        [result["content"] for result in asked.results]
        for asked in reversed(world.model.asked)
        if "see to it" in asked.events[0]["text"]
    )


async def wait(world, **span):
    await world.settled()
    world.clock.move_to(world.clock.now() + timedelta(**span))
    await world.settled()
