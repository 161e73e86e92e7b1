import asyncio
from contextlib import suppress

import pytest

from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Sender
from relay.core.messages import Place, Profile
from relay.platforms.cache import Cache
from relay.sandbox.standin import Fault


@pytest.mark.parametrize(
    ("user", "sender", "audience"),
    [
        ("U0ANA", Sender.MEMBER, Audience.TEAM),
        ("U0GUEST", Sender.GUEST, Audience.OUTSIDERS),
        ("U0EXT", Sender.GUEST, Audience.OUTSIDERS),
    ],
)
async def test_a_dm_is_marked_from_users_info_alone(slack, heard, user, sender, audience):
    event = await heard(user, "hi")
    assert (event.sender, event.audience) == (sender, audience)
    assert [call.operation for call in slack.calls] == ["auth.test", "users.info"]


@pytest.mark.parametrize(
    ("fields", "sender"),
    [
        ({"team_id": "T0SISTER", "enterprise_user": {"enterprise_id": "E0OURS"}}, Sender.MEMBER),
        ({"team_id": "T0RIVAL", "enterprise_user": {"enterprise_id": "E0THEIRS"}}, Sender.GUEST),
        ({"is_stranger": True}, Sender.GUEST),
        ({"is_ultra_restricted": True}, Sender.GUEST),
        ({"team_id": None, "profile": None, "is_bot": None, "is_restricted": None}, Sender.MEMBER),
    ],
)
async def test_other_grid_workspaces_are_not_strangers(slack, connect, fields, sender):
    slack.api.enterprise_id = "E0OURS"
    slack.add_user("W0CY", "Cy").extra = fields
    assert (await (await connect()).profile("W0CY")).sender is sender


@pytest.mark.parametrize(
    ("channel", "listed", "audience"),
    [
        ({}, [], Audience.TEAM),
        ({"private": True}, [], Audience.CONFIDENTIAL),
        ({"group_dm": True}, [], Audience.CONFIDENTIAL),
        ({"private": True}, ["G0ROOM"], Audience.TEAM),
        ({"private": True}, ["#Room"], Audience.TEAM),
        ({"shared": True}, ["#room"], Audience.OUTSIDERS),
        ({"private": True, "members": ["U0GUEST"]}, ["#room"], Audience.OUTSIDERS),
        ({"members": ["U0PAGER"]}, [], Audience.TEAM),
    ],
)
async def test_a_channels_audience(slack, connect, inbox, channel, listed, audience):
    platform = await connect(team_channels=listed)
    slack.add_channel("G0ROOM", "room", **channel)
    await slack.say("U0ANA", "hi", "G0ROOM")
    assert (await platform.inspect(inbox.last)).audience is audience
    assert (await platform.place("G0ROOM")).audience is audience


@pytest.mark.parametrize(
    "change",
    [
        lambda slack: slack.join("U0GUEST", "C0OPS"),
        lambda slack: slack.share("C0OPS"),
        lambda slack: slack.change_user("U0BEN", guest=True),
    ],
)
@pytest.mark.parametrize("crowd", [0, 120])
async def test_the_audience_follows_changes_at_once(slack, platform, change, crowd):
    slack.workspace.channels["C0OPS"].members += [slack.add_user(f"U{n}", f"User {n}").id for n in range(crowd)]
    assert (await platform.place("C0OPS")).audience is Audience.TEAM
    await change(slack)
    assert (await platform.place("C0OPS")).audience is Audience.OUTSIDERS
    assert len(slack.calls_to("users.info")) <= 4


async def test_what_cannot_be_looked_up_gets_least_trust(slack, heard, caplog):
    slack.scopes.remove("users:read")
    event = await heard("U0ANA", "hi <@U0BEN>")
    assert (event.sender, event.audience, event.text) == (Sender.GUEST, Audience.OUTSIDERS, "hi @U0BEN")
    assert "relay init --manifest" in caplog.text


async def test_a_channel_that_cannot_be_looked_up_is_open_to_outsiders(slack, heard):
    slack.scopes.remove("channels:read")
    event = await heard("U0ANA", "hi", "C0OPS")
    assert (event.sender, event.audience) == (Sender.MEMBER, Audience.OUTSIDERS)


async def test_an_outage_is_not_mistaken_for_a_guest(slack, platform, inbox):
    await slack.say("U0ANA", "hi")
    slack.faults.append(Fault("down", "users.info"))
    with pytest.raises(Transient):
        await platform.inspect(inbox.last)
    assert (await platform.inspect(inbox.last)).sender is Sender.MEMBER


async def test_lookups_are_shared_and_a_warm_inspection_makes_none(slack, platform, inbox):
    await slack.say("U0ANA", "ask <@U0BEN>", "C0OPS")
    await asyncio.gather(*(platform.inspect(inbox.last) for _ in range(10)))
    assert len({repr(call) for call in slack.calls}) == len(slack.calls)
    slack.calls.clear()
    await platform.inspect(inbox.last)
    assert slack.calls == []


async def test_the_cache_is_bounded_and_expires():
    loads = []

    async def load(key):
        loads.append(key)

    small, brief = Cache(load, seconds=60, size=2), Cache(load, seconds=0)
    for cache, keys in ((small, "abbca"), (brief, "xx")):
        for key in keys:
            await cache.get(key)
    assert "".join(loads) == "abcaxx"


async def test_places_are_found_by_key_name_or_id(slack, platform):
    ops = Place(surface="slack:channel:C0OPS", audience=Audience.TEAM, room="slack:channel:C0OPS")
    for address in ("slack:channel:C0OPS", "#ops", " #OPS ", "ops", "C0OPS"):
        assert await platform.place(address) == ops
    root = await slack.say("U0GUEST", "hi")
    for address in (root.thread, "slack:dm:U0GUEST"):
        assert await platform.place(address) == Place(
            surface=address, audience=Audience.OUTSIDERS, private=True, direct=True, room="slack:channel:D0GUEST"
        )


@pytest.mark.parametrize(
    ("address", "advice"),
    [("#nope", "check the name"), ("C0NOPE", "invite Relay"), ("slack:dm:U0NOPE", "user's id"), ("slack:x", "write")],
)
async def test_an_unknown_place_gets_advice(platform, address, advice):
    with pytest.raises(RelayError, match=advice):
        await platform.place(address)


async def test_users_are_found_by_id_address_or_name(slack, platform):
    slack.api.page_size = 2
    slack.add_user("U0OLD", "Ana Ruiz").extra = {"deleted": True}
    ana = Profile(platform="slack", id="U0ANA", name="Ana Ruiz", email="ana@example.com", role="SRE")
    for query in ("U0ANA", "Ana@Example.com", "ruiz", "@ana", "RUIZ ana"):
        assert await platform.find_users(query) == [ana]
    for query in ("U0NOPE", "no@example.com", "zed", " "):
        assert await platform.find_users(query) == []
    assert await platform.profile("U0NOPE") is None


@pytest.mark.parametrize("method", ["users.list", "conversations.members", "conversations.list"])
async def test_a_long_list_ends_though_every_third_call_is_rate_limited(slack, platform, method):
    slack.api.page_size = 2
    for number in range(20):
        slack.add_user(f"U0N{number}", f"Number {number}")
        slack.add_channel(f"C0N{number}", f"room-{number}")
    slack.add_channel("C0ALL", "all", members=[*(f"U0N{number}" for number in range(20)), "U0GUEST"])
    slack.choose_fault = lambda call: (
        Fault("rate_limit") if call.operation == method and len(slack.calls_to(method)) % 3 == 0 else None
    )
    for _ in range(10):
        with suppress(Transient):
            assert len(await platform.users()) == 22
            assert (await platform.place("#all")).audience is Audience.OUTSIDERS
            return
    pytest.fail("The list never ended.")


async def test_a_change_counts_though_its_page_was_read_before_a_rate_limit(slack, platform):
    people = [slack.add_user(f"U0N{number}", f"Number {number}").id for number in range(60)]
    slack.add_channel("C0ALL", "all", members=people)
    slack.faults += [Fault("slow", "users.list", seconds=0), Fault("rate_limit", "users.list")]
    with pytest.raises(Transient):
        await platform.place("#all")
    await slack.change_user(people[0], guest=True)
    assert (await platform.place("#all")).audience is Audience.OUTSIDERS
    assert len(slack.calls_to("users.list")) == 3
