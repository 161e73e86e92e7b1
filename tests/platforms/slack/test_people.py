import asyncio
from datetime import timedelta

from relay.core.events import Audience, Ignored, Intent, Sender
from relay.core.messages import Outgoing


async def test_only_active_members_are_listed_with_their_time_zones(slack, platform):
    slack.add_user("U0LI", "Li Wei", timezone="Asia/Shanghai")
    await slack.deactivate("U0BEN")
    assert {user.id: user.timezone for user in await platform.users()} == {"U0ANA": "", "U0LI": "Asia/Shanghai"}


async def test_each_deactivation_is_one_departure(slack, platform, inbox, clock):
    for _ in range(2):
        await slack.deactivate("U0ANA")
        clock.move_to(clock.now() + timedelta(minutes=1))
    assert len({event.key for event in inbox.events}) == 1
    event = await platform.inspect(inbox.last)
    assert (event.intent, event.actor, event.surface) == (Intent.DEPARTURE, "U0ANA", "slack:dm:U0ANA")
    assert (event.sender, event.audience) == (Sender.MACHINE, Audience.TEAM)
    await slack.change_user("U0ANA", extra={})
    await slack.deactivate("U0ANA")
    assert len({event.key for event in inbox.events}) == 2


async def test_only_a_member_departs(slack, platform, inbox):
    for user in ("U0GUEST", "U0EXT", "U0PAGER"):
        await slack.deactivate(user)
    assert [type(await platform.inspect(event)) for event in inbox.events] == [Ignored] * 3


async def test_home_is_published_after_the_acknowledgement_and_only_for_members(slack, connect):
    asked, ready, published = [], asyncio.Event(), asyncio.Event()

    async def home(user):
        asked.append(user)
        await ready.wait()
        return Outgoing("**Your tasks**\n\n" + "word " * 70_000)

    slack.observer = lambda moment, call: (moment, call.operation) == ("after", "views.publish") and published.set()
    await connect(home=home)
    await slack.open_home("U0GUEST")
    await slack.open_home("U0BEN", tab="messages")
    await slack.open_home("U0ANA")
    ready.set()
    await asyncio.wait_for(published.wait(), 30)
    assert asked == ["U0ANA"]
    assert "Your tasks" in slack.home("U0ANA")
    assert slack.home("U0ANA").endswith("The rest does not fit here.")
