"""One person: what they owe and are owed, where they have a role, and why Relay wrote to them."""

from aiohttp import web

from relay.core.viewpoint import inside
from relay.graph import Entry, Kind
from relay.incident.live.status import state_of
from relay.incident.overview import debts
from relay.policy.availability import instead_of, is_absent, next_at_work
from relay.web.board import Screen
from relay.web.reader import READER, Reader
from relay.web.sources import Sources

MOST_MESSAGES = 20
MOST_ROWS = 20


async def person(sources: Sources, request: web.Request) -> Screen:
    reader, index, now = request[READER], sources.graph.index, sources.journal.clock.now()
    one = index.require(request.match_info["name"], Kind.PERSON)
    owed, here = debts(sources.graph, reader.incidents), instead_of(index, one, now)
    absent = [other for other in index.entries(Kind.PERSON) if other.status == "gone" or is_absent(other, now)]
    stand_ins = ((other, instead_of(index, other, now)) for other in absent)
    sent = await sources.decisions.sent_to(reader, one.name, MOST_MESSAGES + 1)
    return Screen(
        "person.html",
        {
            "person": one,
            "away": is_absent(one, now),
            "cover": here if here and here.name != one.name else None,
            "covers": [other for other, cover in stand_ins if cover and cover.name == one.name],
            "at_work": next_at_work(one, now),
            "owes": [each for each in owed if each.owner == one.name],
            "is_owed": [each for each in owed if each.to == one.name],
            "roles": _roles(sources, reader, one),
            "state_of": state_of,
            "most": MOST_ROWS,
            "messages": sent[:MOST_MESSAGES],
            "earlier": sent[MOST_MESSAGES:],
        },
    )


def _roles(sources: Sources, reader: Reader, one: Entry) -> list[tuple[Entry, list[str]]]:
    """The live incidents first, and then the latest."""
    index = sources.graph.index
    incidents = index.incidents()
    for name in reader.incidents:
        with inside(name):
            incidents += filter(None, [index.get(name)])
    holders = ((task, {"commander": task.record.commander, **task.record.roles}) for task in incidents)
    leaders = sources.leaders(task.record for task in incidents)
    found = ((task, [role for role, name in roles.items() if leaders.get(name) == one.name]) for task, roles in holders)
    return sorted(
        ((task, roles) for task, roles in found if roles),
        key=lambda row: (not row[0].is_live, -began.timestamp() if (began := row[0].record.began) else 0),
    )
