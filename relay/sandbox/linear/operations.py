"""The schema's root fields, run as Relay, with the checks that Linear makes beyond types."""

import re
from datetime import date

from relay.sandbox.linear import errors
from relay.sandbox.linear.entities import (
    PRIORITIES,
    Activity,
    Comment,
    Issue,
    Label,
    Reaction,
    Session,
    State,
    Team,
    User,
)
from relay.sandbox.linear.workspace import Workspace
from relay.sandbox.standin import Json

_UUID_4 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}", re.IGNORECASE)
_CONTENT_FIELDS = {kind: {"body"} for kind in ("thought", "elicitation", "response", "error")} | {
    "action": {"action", "parameter"}
}


class Operations:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def viewer(self) -> User:
        return self._workspace.relay

    def user(self, id: str) -> User:
        return self._workspace.user(id)

    def users(self) -> list[User]:
        return [user for user in self._workspace.all(User) if not user.external]

    def team(self, id: str) -> Team:
        return self._workspace.get(Team, id)

    def teams(self) -> list[Team]:
        return self._workspace.all(Team)

    def workflow_state(self, id: str) -> State:
        return self._workspace.get(State, id)

    def issue_label(self, id: str) -> Label:
        return self._workspace.get(Label, id)

    def issue_labels(self) -> list[Label]:
        return self._workspace.all(Label)

    def issue(self, id: str) -> Issue:
        return self._workspace.issue(id)

    def issues(self) -> list[Issue]:
        return self._workspace.all(Issue)

    def search_issues(self, term: str, include_comments: bool = False) -> list[Issue]:
        def words_found(issue: Issue) -> int:
            comments = [comment.body for comment in issue.comments if include_comments]
            text = " ".join([issue.identifier, issue.title, issue.description or "", *comments]).lower()
            return sum(word in text for word in term.lower().split())

        found = {issue: words_found(issue) for issue in self.issues()}
        best = max([1, *found.values()])
        return [issue for issue, count in found.items() if count == best]

    def comment(self, id: str = "") -> Comment:
        return self._workspace.get(Comment, id)

    def comments(self) -> list[Comment]:
        return self._workspace.all(Comment)

    def agent_sessions(self) -> list[Session]:
        return self._workspace.all(Session)

    def agent_activity(self, id: str) -> Activity:
        return self._workspace.get(Activity, id)

    def agent_activities(self) -> list[Activity]:
        return self._workspace.all(Activity)

    def issue_create(self, input: Json) -> Json:
        team = self.team(input["teamId"])
        fields = self._fields(team, input) | {"title": _text(input, "title")}
        labels = self._labels(team, input.get("labelIds"))
        issue = self._workspace.create_issue(self.viewer(), team, _new_id(input), labels=labels, **fields)
        return {"success": True, "issue": issue}

    def issue_update(self, id: str, input: Json) -> Json:
        issue = self.issue(id)
        added, removed = (self._labels(issue.team, input.get(name)) for name in ("addedLabelIds", "removedLabelIds"))
        if not set(removed) <= set(issue.labels):
            raise errors.input_error("Label not on issue", "The label is not on the issue.")
        labels = [label for label in dict.fromkeys(issue.labels + added) if label not in removed]
        self._workspace.update_issue(self.viewer(), issue, labels=labels, **self._fields(issue.team, input))
        return {"success": True, "issue": issue}

    def comment_create(self, input: Json) -> Json:
        issue, body = self.issue(_text(input, "issueId")), _text(input, "body")
        parent = self.comment(input["parentId"]) if input.get("parentId") else None
        comment = self._workspace.create_comment(self.viewer(), issue, body, parent, _new_id(input))
        return {"success": True, "comment": comment}

    def comment_update(self, id: str, input: Json) -> Json:
        if (comment := self.comment(id)).author is not self.viewer():
            raise errors.linear_error("Forbidden", "forbidden", "FORBIDDEN", 403, "Only its author edits a comment.")
        self._workspace.edit_comment(comment, _text(input, "body"))
        return {"success": True, "comment": comment}

    def reaction_create(self, input: Json) -> Json:
        target = self.comment(input["commentId"]) if input.get("commentId") else self.issue(_text(input, "issueId"))
        self._workspace.add(Reaction, _new_id(input), emoji=input["emoji"], target=target)
        return {"success": True}

    def agent_activity_create(self, input: Json) -> Json:
        session, content = self._workspace.get(Session, input["agentSessionId"]), input["content"]
        required = _CONTENT_FIELDS.get(content.get("type", "")) if isinstance(content, dict) else None
        if not required:
            raise errors.invalid(f"content.type must be one of {', '.join(_CONTENT_FIELDS)}.")
        for name in required:
            _text(content, name)
        if extra := content.keys() - required - {"type"} - ({"result"} if "action" in required else set()):
            raise errors.invalid(f"content.{min(extra)} should not exist.")
        if input.get("ephemeral") and content["type"] not in ("thought", "action"):
            raise errors.invalid("Only a thought or an action can be ephemeral.")
        return {"success": True, "agentActivity": self._workspace.create_activity(session, content, _new_id(input))}

    def _fields(self, team: Team, input: Json) -> Json:
        fields: Json = {}
        if "title" in input:
            fields["title"] = _text(input, "title")
        if "description" in input:
            fields["description"] = input["description"]
        if "dueDate" in input:
            fields["due_date"] = None if input["dueDate"] is None else _day(input["dueDate"])
        if "priority" in input:
            if input["priority"] not in range(len(PRIORITIES)):
                raise errors.invalid("priority must be between 0 and 4.")
            fields["priority"] = input["priority"]
        if "stateId" in input:
            fields["state"] = self.workflow_state(input["stateId"])
            if fields["state"] not in team.states:
                raise errors.input_error("Discrepancy between issue team and state", "The state is another team's.")
        if "assigneeId" in input:
            user = None if input["assigneeId"] is None else self.user(input["assigneeId"])
            fields["delegate" if user and user.app else "assignee"] = user
        return fields

    def _labels(self, team: Team, label_ids: list[str] | None) -> list[Label]:
        labels = [self.issue_label(label_id) for label_id in label_ids or ()]
        if any(label.is_group or label.team not in (None, team) for label in labels):
            raise errors.input_error("LabelIds for incorrect team", "The label cannot be used in this team.")
        return labels


def _new_id(values: Json) -> str | None:
    if (given := values.get("id")) is not None and not _UUID_4.fullmatch(given):
        raise errors.invalid("id must be a UUID.")
    return given


def _day(given: object) -> str:
    """Stricter than Linear, which also takes durations: those would shift when a request is repeated."""
    try:
        return date.fromisoformat(str(given)).isoformat()
    except ValueError:
        raise errors.invalid("dueDate must be a date such as 2026-03-09.") from None


def _text(values: Json, name: str) -> str:
    if not isinstance(text := values.get(name), str) or not text.strip():
        raise errors.invalid(f"{name} should not be empty.")
    return text
