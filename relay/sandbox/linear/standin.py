"""Setting a Linear workspace up, acting in it as its people, and looking at what Relay did there."""

from collections.abc import Sequence
from typing import Any

from relay.sandbox.linear.entities import (
    PRIORITIES,
    Activity,
    Comment,
    Issue,
    Label,
    Post,
    Reaction,
    Session,
    State,
    Team,
    User,
)
from relay.sandbox.linear.server import LinearServer
from relay.sandbox.linear.webhooks import Delivery

STATES = {
    "Backlog": "backlog",
    "Todo": "unstarted",
    "In Progress": "started",
    "In Review": "started",
    "Done": "completed",
    "Canceled": "canceled",
    "Duplicate": "duplicate",
}


class LinearStandIn(LinearServer):
    """Each act returns once its webhooks are answered or given up on. An act by the user None is an integration's."""

    def environment(self, app: bool = False, polling: bool = False) -> dict[str, str]:
        """Relay's settings. As an app, it is delegated to instead of assigned, and gets agent sessions."""
        self.relay.app = self.relay.supports_agent_sessions = app
        shared = {"LINEAR_API_URL": f"{self.url}/graphql"}
        if polling:
            self.webhooks.held, self.relay.supports_agent_sessions = True, False
        else:
            shared["LINEAR_WEBHOOK_SECRET"] = self.webhooks.secret
        if app:
            return shared | {"LINEAR_CLIENT_ID": self.client_id, "LINEAR_CLIENT_SECRET": self.client_secret}
        return shared | {"LINEAR_API_KEY": self.api_key}

    @property
    def relay(self) -> User:
        return self.workspace.relay

    @property
    def issues(self) -> dict[str, Issue]:
        return {issue.identifier: issue for issue in self.workspace.all(Issue)}

    @property
    def comments(self) -> list[Comment]:
        return self.workspace.all(Comment)

    @property
    def sessions(self) -> list[Session]:
        return self.workspace.all(Session)

    @property
    def activities(self) -> list[Activity]:
        return self.workspace.all(Activity)

    @property
    def reactions(self) -> list[Reaction]:
        return self.workspace.all(Reaction)

    @property
    def posts(self) -> list[Post]:
        return self.workspace.posts

    @property
    def deliveries(self) -> list[Delivery]:
        return self.webhooks.deliveries

    def add_user(
        self, name: str, email: str | None = None, id: str | None = None, guest: bool = False, external: bool = False
    ) -> User:
        handle = email.partition("@")[0] if email else name.split()[0].lower()
        email = email or f"{handle}@example.com"
        return self.workspace.add(User, id, name=name, display_name=handle, email=email, guest=guest, external=external)

    def add_team(
        self,
        key: str,
        name: str,
        labels: Sequence[str] = (),
        next_number: int = 1,
        private: bool = False,
        members: Sequence[User] = (),
    ) -> Team:
        add = self.workspace.add
        states = [add(State, name=state, type=STATES[state], position=index) for index, state in enumerate(STATES)]
        visibility = "private" if private else "public"
        team = add(Team, key=key, name=name, visibility=visibility, next_number=next_number, states=states)
        team.members += members
        for label in labels:
            add(Label, name=label, team=team)
        return team

    def add_issue(
        self,
        team: Team | str,
        title: str,
        description: str = "",
        creator: User | None = None,
        number: int | None = None,
    ) -> Issue:
        fields: dict[str, Any] = {"title": title, "description": description or None, "creator": creator}
        return self.workspace.add_issue(self._team(team), number=number, **fields)

    async def create_issue(
        self, user: User | None, team: Team | str, title: str, description: str = "", **changes: Any
    ) -> Issue:
        """`changes` are those of `update`, and `number`."""
        fields = self._fields(self._team(team), changes) | {"title": title, "description": description or None}
        issue = self.workspace.create_issue(user, self._team(team), **fields)
        await self.settled()
        return issue

    async def update(self, user: User | None, key: str, **changes: Any) -> None:
        """Set `state`, `priority` or `labels` by name, `assignee` or `delegate` to a user, or a text field as it is."""
        issue = self.workspace.issue(key)
        self.workspace.update_issue(user, issue, **self._fields(issue.team, changes))
        await self.settled()

    async def assign_to_relay(self, user: User | None, key: str) -> None:
        await self.update(user, key, assignee=self.relay)

    async def delegate(self, user: User | None, key: str) -> None:
        await self.update(user, key, delegate=self.relay)

    async def move(self, user: User | None, key: str, team: Team | str) -> Issue:
        issue, team = self.workspace.issue(key), self._team(team)
        state = next(state for state in team.states if state.name == issue.state.name)
        number, team.next_number = team.next_number, team.next_number + 1
        former = [*issue.previous_identifiers, issue.identifier]
        self.workspace.update_issue(user, issue, team=team, number=number, state=state, previous_identifiers=former)
        await self.settled()
        return issue

    async def comment(
        self, user: User | None, key: str, body: str, parent: Comment | None = None, synced: bool = False
    ) -> Comment:
        """A reply to any comment goes to that comment's thread. A synced thread is shared with another service."""
        root = parent and (parent.parent or parent)
        comment = self.workspace.create_comment(user, self.workspace.issue(key), body, root, synced=synced)
        await self.settled()
        return comment

    async def edit_comment(self, comment: Comment, body: str) -> None:
        self.workspace.edit_comment(comment, body)
        await self.settled()

    async def delete_comment(self, comment: Comment) -> None:
        self.workspace.delete_comment(comment)
        await self.settled()

    async def prompt(self, user: User, key: str, body: str, signal: str | None = None) -> Comment:
        """Write in the issue's latest agent session."""
        issue = self.workspace.issue(key)
        if not (sessions := [session for session in self.sessions if session.issue is issue]):
            raise LookupError(f"{key} has no agent session: use environment(app=True), then delegate or mention.")
        comment = self.workspace.create_comment(user, issue, body, sessions[-1].comment, signal=signal)
        await self.settled()
        return comment

    async def stop(self, user: User, key: str) -> None:
        await self.prompt(user, key, "Stop requested.", signal="stop")

    async def redeliver(self, *deliveries: Delivery) -> None:
        """Send these deliveries again, in this order; by default, all so far."""
        for delivery in deliveries or list(self.deliveries):
            await self.webhooks.deliver(delivery)

    async def settled(self) -> None:
        await self.webhooks.sending.settled()

    def _team(self, team: Team | str) -> Team:
        return {known.key: known for known in self.workspace.all(Team)}[team] if isinstance(team, str) else team

    def _fields(self, team: Team, changes: dict[str, Any]) -> dict[str, Any]:
        fields = dict(changes)
        if "state" in fields:
            fields["state"] = {state.name.lower(): state for state in team.states}[fields["state"].lower()]
        if isinstance(fields.get("priority"), str):
            fields["priority"] = PRIORITIES.index(fields["priority"].lower())
        if "labels" in fields:
            labels = {label.name: label for label in self.workspace.all(Label) if label.team in (None, team)}
            fields["labels"] = [labels[name] for name in fields["labels"]]
        if self.relay.app and fields.get("assignee") is self.relay:
            fields["delegate"] = fields.pop("assignee")
        return fields
