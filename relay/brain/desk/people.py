"""The people on a desk: their hour, whether they can be reached, and what they last heard."""

from datetime import datetime

from relay.brain.desk.excerpts import row
from relay.core.text import cut
from relay.graph import Entry, Index, Kind, Page
from relay.incident.notified import last_told
from relay.policy.availability import unavailable

TOLD_CHARS = 200


def people_rows(index: Index, listed: list[Entry], task: Page | None, now: datetime) -> list[str]:
    """Those whom the task names come first, however large the team."""
    told, entry = (last_told(task), task.entry) if task else ({}, None)
    names = (
        [entry.record.commander, *entry.record.roles.values(), *(link.target for link in entry.links)] if entry else []
    )
    involved = [person for name in dict.fromkeys(names) if (person := index.get(name)) and person.kind is Kind.PERSON]
    rows = []
    for person in list({person.name: person for person in (*involved, *listed)}.values())[: len(listed)]:
        held = unavailable(index, person, now, entry)
        facts = [
            person.hours and f"It is {now.astimezone(person.hours.zone):%a %H:%M} for them",
            held and held.state,
            person.name in told and f"last told {cut(told[person.name], TOLD_CHARS)}",
        ]
        said = "; ".join(fact for fact in facts if isinstance(fact, str) and fact)
        rows.append(row(person) + f"\n  {said}" * bool(said))
    return rows
