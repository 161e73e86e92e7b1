"""Linear as an issue tracker: finding, creating and changing issues by the names that people use."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime

from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.issues import Issue, IssueChange
from relay.core.messages import ActKey, Outgoing
from relay.platforms.linear import queries
from relay.platforms.linear.api import Api, Node, client_id, id_of
from relay.platforms.linear.changes import PRIORITIES, priority_name
from relay.platforms.linear.directory import Directory, issue_address, no_such_issue
from relay.platforms.linear.incoming import surface_of

_CLOSED = ("completed", "canceled", "duplicate")
_SEARCH_RESULTS = 50


def issue_of(node: Node) -> Issue:
    return Issue(
        surface=surface_of(node["identifier"]),
        key=node["identifier"],
        title=node["title"],
        url=node["url"],
        state=node["state"]["name"],
        closed=node["state"]["type"] in _CLOSED,
        priority=priority_name(node["priority"]),
        assignee=node["assignee"]["name"] if node["assignee"] else "",
        labels=tuple(label["name"] for label in node["labels"]["nodes"]),
        completed=node["state"]["type"] == "completed",
        assignee_id=id_of(node["assignee"]),
        assignee_email=node["assignee"]["email"] if node["assignee"] else "",
        due=date.fromisoformat(node["dueDate"]) if node["dueDate"] else None,
        description=node.get("description") or "",
    )


class LinearTracker:
    def __init__(self, api: Api, directory: Directory, default_team: str | None) -> None:
        self._api = api
        self._directory = directory
        self._default_team = default_team

    async def issue(self, key: str) -> Issue | None:
        node = await self._api.find(queries.ISSUE, issue_address(key))
        return issue_of(node) if node else None

    async def team_keys(self) -> list[str]:
        return sorted(await self.teams())

    async def teams(self) -> dict[str, str]:
        """Their names, by key."""
        return {team["key"]: team["name"] async for team in self._api.pages(queries.TEAMS)}

    async def search_issues(self, query: str, limit: int) -> list[Issue]:
        found = await self._api.call(queries.SEARCH, term=query, first=max(1, min(limit, _SEARCH_RESULTS)))
        return [issue_of(node) for node in found["nodes"]]

    async def create_issue(
        self, team: str | None, title: str, description: Outgoing, change: IssueChange, act: ActKey
    ) -> Issue:
        owner = await self._team(team)
        values: Node = await self._values(owner, change) | {
            "id": client_id(act.key),
            "teamId": owner["id"],
            "title": title,
            "description": await self._directory.markdown(description),
            "labelIds": await self._label_ids(owner, change.add_labels),
        }
        self._directory.created.put(values["id"], True)
        return issue_of(await self._api.create(queries.CREATE_ISSUE, "issue", queries.ISSUE, values))

    async def update_issue(
        self, key: str, change: IssueChange, title: str | None = None, description: Outgoing | None = None
    ) -> Issue:
        issue = await self._issue(key)
        values = await self._values(issue["team"], change)
        if title is not None:
            values["title"] = title
        if description is not None:
            values["description"] = await self._directory.markdown(description)
        # Only real differences are sent, so that a repeat changes nothing.
        present = {label["id"] for label in issue["labels"]["nodes"]}
        if added := set(await self._label_ids(issue["team"], change.add_labels)) - present:
            values["addedLabelIds"] = sorted(added)
        if removed := set(await self._label_ids(issue["team"], change.remove_labels)) & present:
            values["removedLabelIds"] = sorted(removed)
        if values:
            issue = (await self._api.call(queries.UPDATE_ISSUE, id=issue["id"], input=values))["issue"]
        return issue_of(issue)

    async def team_audience(self, team: str | None) -> Audience:
        return await self._directory.team_audience(await self._team(team))

    async def closes(self, team: str | None, state: str) -> bool:
        return (await self._state(await self._team(team), state))["type"] in _CLOSED

    async def changed_by_people(self, key: str, since: datetime | None = None) -> dict[str, str]:
        me, issue = await self._directory.me(), await self._issue(key)
        history = [entry async for entry in self._api.pages(queries.HISTORY, "history", id=issue["id"])]
        created_by_relay = id_of(issue["creator"]) == me.id
        set_by_relay: set[str] = set()
        overridden: dict[str, str] = {}
        for entry in sorted(history, key=lambda entry: entry["createdAt"]):
            actor, recent = entry["actor"], since and datetime.fromisoformat(entry["createdAt"]) > since
            for field in _fields_changed(entry):
                if me.is_actor(id_of(actor), (entry["botActor"] or {}).get("name")):
                    set_by_relay.add(field)
                    overridden.pop(field, None)
                elif actor and not actor["app"] and (recent or created_by_relay or field in set_by_relay):
                    overridden[field] = actor["name"]
        return overridden

    async def _issue(self, key: str) -> Node:
        if issue := await self._api.find(queries.ISSUE, issue_address(key)):
            return issue
        raise no_such_issue(key)

    async def _team(self, name: str | None) -> Node:
        teams = [team async for team in self._api.pages(queries.TEAMS)]
        keys = _choices(team["key"] for team in teams)
        if not (name := name or self._default_team):
            if len(teams) == 1:
                return teams[0]
            raise RelayError(f"Say which Linear team: {keys}.")
        if team := _named(teams, name, "key") or _named(teams, name):
            return team
        raise RelayError(f"Linear has no team {name!r} that Relay can see: choose from {keys}.")

    async def _state(self, team: Node, name: str) -> Node:
        states = (await self._api.call(queries.STATES, id=team["id"]))["states"]["nodes"]
        states.sort(key=lambda state: state["position"])
        kind = name.lower().replace("cancelled", "canceled")
        if state := _named(states, name) or _named(states, kind, "type"):
            return state
        choices = ", ".join(f"{state['name']} ({state['type']})" for state in states)
        raise RelayError(f"Team {team['key']} has no state {name!r}: choose from {choices}.")

    async def _label_ids(self, team: Node, names: Iterable[str]) -> list[str]:
        if not names:
            return []
        labels = [label async for label in self._api.pages(queries.LABELS, team=team["id"]) if not label["isGroup"]]
        found = {name: _named(labels, name) for name in names}
        if unknown := [name for name, label in found.items() if not label]:
            choices = _choices(label["name"] for label in labels)
            raise RelayError(f"Team {team['key']} has no label {unknown[0]!r}: choose from {choices}.")
        return sorted({id_of(label) for label in found.values()})

    async def _values(self, team: Node, change: IssueChange) -> Node:
        values: Node = {}
        if change.priority is not None:
            if (priority := change.priority.strip().lower()) not in PRIORITIES:
                raise RelayError(f"There is no priority {change.priority!r}: choose from {', '.join(PRIORITIES)}.")
            values["priority"] = PRIORITIES.index(priority)
        if change.state is not None:
            values["stateId"] = (await self._state(team, change.state))["id"]
        if change.assignee is not None:
            if change.assignee and not await self._directory.user(change.assignee):
                raise RelayError(f"Linear has no user with the id {change.assignee!r}: look the person up first.")
            values["assigneeId"] = change.assignee or None
        if change.due is not None:
            values["dueDate"] = change.due.isoformat() if change.due else None
        return values


def _named(nodes: list[Node], name: str, field: str = "name") -> Node | None:
    return next((node for node in nodes if node[field].casefold() == name.strip().casefold()), None)


def _choices(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)) or "(there are none)"


def _fields_changed(entry: Node) -> Iterator[str]:
    if entry["toStateId"]:
        yield "state"
    if entry["fromPriority"] != entry["toPriority"]:
        yield "priority"
    if entry["fromAssigneeId"] != entry["toAssigneeId"]:
        yield "assignee"
    if entry["fromTitle"] != entry["toTitle"]:
        yield "title"
    if entry["updatedDescription"]:
        yield "description"
    if entry["fromDueDate"] != entry["toDueDate"]:
        yield "due"
    for label in (entry["addedLabels"] or []) + (entry["removedLabels"] or []):
        yield f"label:{label['name']}"
