"""A workspace's state, and what follows from each change to it: history, agent sessions and webhooks."""

import uuid
from datetime import datetime, timedelta
from typing import Any, TypeVar

from relay.core.clock import Clock
from relay.sandbox.linear import errors, payloads
from relay.sandbox.linear.entities import Activity, Comment, Entity, HistoryEntry, Issue, Post, Session, Team, User
from relay.sandbox.linear.payloads import id_of
from relay.sandbox.linear.webhooks import Webhooks
from relay.sandbox.standin import Json

E = TypeVar("E", bound=Entity)

_TICK = timedelta(milliseconds=1)
_STATUS_AFTER = {"response": "complete", "error": "error", "elicitation": "awaitingInput"}
_NESTED = ("state", "assignee", "delegate", "labels", "team")


class Workspace:
    def __init__(self, clock: Clock, webhooks: Webhooks) -> None:
        self._clock = clock
        self._webhooks = webhooks
        self._latest = clock.now() - _TICK
        self._entities: dict[type[Entity], dict[str, Any]] = {}
        self.posts: list[Post] = []
        self.placeholder = "This thread is for an agent session with relay."
        self.relay = self.add(User, name="Relay", display_name="relay", email="relay@example.com")

    def now(self) -> datetime:
        now = self._clock.now()
        self._latest = max(now + timedelta(microseconds=-now.microsecond % 1000), self._latest + _TICK)
        return self._latest

    def add(self, kind: type[E], entity_id: str | None = None, **fields: Any) -> E:
        entities = self._entities.setdefault(kind, {})
        if entity_id is not None and entity_id in entities:
            raise errors.conflict(kind.__name__, entity_id)
        entity = kind(id=entity_id or str(uuid.uuid4()), created_at=self.now(), **fields)
        entities[entity.id] = entity
        return entity

    def all(self, kind: type[E]) -> list[E]:
        return list(self._entities.get(kind, {}).values())

    def get(self, kind: type[E], entity_id: str) -> E:
        entity: E | None = self._entities.get(kind, {}).get(entity_id)
        if not entity:
            raise errors.not_found(kind.__name__)
        return entity

    def issue(self, address: str) -> Issue:
        if address not in self._entities.get(Issue, {}):
            for issue in self.all(Issue):
                if address in (issue.identifier, *issue.previous_identifiers):
                    return issue
        return self.get(Issue, address)

    def user(self, user_id: str) -> User:
        if (user := self.get(User, user_id)).external:
            raise errors.not_found("User")
        return user

    def add_issue(self, team: Team, issue_id: str | None = None, number: int | None = None, **fields: Any) -> Issue:
        fields = {"state": team.states[0], "number": number or team.next_number, "updated_at": self._latest} | fields
        issue = self.add(Issue, issue_id, team=team, **fields)
        issue.updated_at = issue.created_at
        team.next_number = max(team.next_number, issue.number + 1)
        return issue

    def create_issue(self, actor: User | None, team: Team, issue_id: str | None = None, **fields: Any) -> Issue:
        issue = self.add_issue(team, issue_id, creator=actor, **fields)
        self._announce("create", issue, actor, issue.created_at)
        if issue.delegate is self.relay or self.relay.mentioned_in(issue.description or ""):
            self.open_session(actor, issue, None)
        return issue

    def update_issue(self, actor: User | None, issue: Issue, **fields: Any) -> None:
        before, labels, delegate = payloads.issue_data(issue), issue.labels, issue.delegate
        for name, value in fields.items():
            setattr(issue, name, value)
        issue.updated_at = self.now()
        after = payloads.issue_data(issue)
        old = {name: value for name, value in before.items() if value != after[name] and name not in _NESTED}
        entry = HistoryEntry(id=str(uuid.uuid4()), created_at=issue.updated_at, actor=actor)
        if "stateId" in old:
            entry.from_state_id, entry.to_state_id = old["stateId"], issue.state.id
        if "title" in old:
            entry.from_title, entry.to_title = old["title"], issue.title
        if "teamId" in old:
            entry.from_team_id, entry.to_team_id = old["teamId"], issue.team.id
        entry.updated_description = "description" in old or None
        if "priority" in old:
            entry.from_priority, entry.to_priority = old["priority"], issue.priority
        if "dueDate" in old:
            entry.from_due_date, entry.to_due_date = old["dueDate"], issue.due_date
        if "assigneeId" in old:
            entry.from_assignee_id, entry.to_assignee_id = old["assigneeId"], id_of(issue.assignee)
        if "delegateId" in old:
            entry.from_delegate, entry.to_delegate = delegate, issue.delegate
        entry.added_labels = [label for label in issue.labels if label not in labels] or None
        entry.removed_labels = [label for label in labels if label not in issue.labels] or None
        issue.history.append(entry)
        self._announce("update", issue, actor, issue.updated_at, old)
        if entry.to_delegate is self.relay:
            self.open_session(actor, issue, None)

    def create_comment(
        self,
        author: User | None,
        issue: Issue,
        body: str,
        parent: Comment | None = None,
        comment_id: str | None = None,
        *,
        synced: bool = False,
        signal: str | None = None,
    ) -> Comment:
        if parent and (parent.parent or parent.issue is not issue):
            raise errors.input_error("incorrect parent", "The parent must be a top-level comment of the same issue.")
        comment = self._add_comment(author, issue, body, parent, comment_id, synced)
        if author is self.relay:
            self._record_post(comment, None)
        elif author and parent and (session := parent.agent_session):
            content = {"type": "prompt", "body": body}
            prompt = self.add(
                Activity, session=session, user=author, content=content, signal=signal, source_comment=comment
            )
            self._webhooks.send(payloads.session_event(session, prompt))
        elif self.relay.mentioned_in(body):
            self.open_session(author, issue, comment)
        return comment

    def edit_comment(self, comment: Comment, body: str) -> None:
        old = {"body": comment.body, "updatedAt": payloads.timestamp(comment.updated_at)}
        comment.body, comment.edited_at = body, self.now()
        self._announce("update", comment, comment.author, comment.edited_at, old)
        if self.relay.mentioned_in(body) and not self.relay.mentioned_in(old["body"]):
            self.open_session(comment.author, comment.issue, comment)

    def delete_comment(self, comment: Comment) -> None:
        del self._entities[Comment][comment.id]
        comment.issue.comments.remove(comment)
        self._announce("remove", comment, comment.author, self.now())

    def create_activity(self, session: Session, content: Json, activity_id: str | None) -> Activity:
        activity = self.add(Activity, activity_id, session=session, user=self.relay, content=content)
        session.status = _STATUS_AFTER.get(activity.type, "active")
        if activity.type in _STATUS_AFTER:
            self._record_post(self._add_comment(self.relay, session.issue, activity.body, session.comment), session)
        return activity

    def _add_comment(
        self,
        author: User | None,
        issue: Issue,
        body: str,
        parent: Comment | None = None,
        comment_id: str | None = None,
        synced: bool = False,
    ) -> Comment:
        thread = {"type": "slack"} if synced else None
        comment = self.add(
            Comment, comment_id, issue=issue, body=body, author=author, parent=parent, external_thread=thread
        )
        issue.comments.append(comment)
        self._announce("create", comment, author, comment.created_at)
        return comment

    def open_session(self, actor: User | None, issue: Issue, mention: Comment | None) -> None:
        if not self.relay.supports_agent_sessions or actor is self.relay:
            return
        root = mention
        if not root or root.parent:
            root = self._add_comment(None, issue, self.placeholder)
            root.is_artificial_agent_session_root = True
        root.agent_session = self.add(
            Session,
            issue=issue,
            app_user=self.relay,
            creator=actor if actor and not actor.external else None,
            comment=root,
            source_comment=None if mention is root else mention,
        )
        self._webhooks.send(payloads.session_event(root.agent_session, None))

    def _record_post(self, comment: Comment, session: Session | None) -> None:
        pinged = tuple(user for user in self.all(User) if user.mentioned_in(comment.body))
        key, at = comment.issue.identifier, comment.created_at
        self.posts.append(Post(comment=comment, session=session, issue=key, at=at, body=comment.body, pinged=pinged))

    def _announce(
        self, action: str, entity: Issue | Comment, actor: User | None, at: datetime, old: Json | None = None
    ) -> None:
        self._webhooks.send(payloads.entity_event(action, entity, actor, at, old))
