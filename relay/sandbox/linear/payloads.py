"""The bodies of Linear's webhooks. `Webhooks` adds the subscription's id and the time of sending."""

from datetime import UTC, datetime
from xml.sax.saxutils import escape

from relay.sandbox.linear.entities import Activity, Comment, Entity, Issue, Session, Team, User
from relay.sandbox.standin import Json

ORGANIZATION = "0b5c7a52-6d0e-4c55-9a53-2f6f0c1d7e10"
OAUTH_CLIENT = "7d1f3c0a-41b2-4e8f-8c67-5a9e2b3d4f61"
_INTEGRATION = {"id": "3e8a9f14-2c7b-4d60-b1a5-6c4d0e9f8a27", "type": "integration", "service": "sentry"}
_COLOUR = "#5e6ad2"


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def id_of(entity: Entity | None) -> str | None:
    return entity.id if entity else None


def entity_event(action: str, entity: Issue | Comment, actor: User | None, at: datetime, old: Json | None) -> Json:
    return {
        "action": action,
        "type": type(entity).__name__,
        "actor": _actor(actor),
        "createdAt": timestamp(at),
        "data": _present(issue_data(entity) if isinstance(entity, Issue) else _comment_data(entity)),
        "url": entity.url,
        "organizationId": ORGANIZATION,
    } | ({"updatedFrom": old} if old else {})


def issue_data(issue: Issue) -> Json:
    return _issue_child(issue) | {
        "previousIdentifiers": list(issue.previous_identifiers),
        "number": issue.number,
        "description": issue.description,
        "priority": issue.priority,
        "priorityLabel": issue.priority_name.capitalize() if issue.priority else "No priority",
        "dueDate": issue.due_date,
        "stateId": issue.state.id,
        "state": {"id": issue.state.id, "name": issue.state.name, "type": issue.state.type, "color": _COLOUR},
        "assigneeId": id_of(issue.assignee),
        "assignee": _user(issue.assignee),
        "delegateId": id_of(issue.delegate),
        "delegate": _user(issue.delegate),
        "creatorId": id_of(issue.creator),
        "labelIds": [label.id for label in issue.labels],
        "labels": [{"id": label.id, "name": label.name, "color": _COLOUR} for label in issue.labels],
        "sortOrder": 0,
        "prioritySortOrder": 0,
        "subscriberIds": [],
        "reactionData": [],
        "createdAt": timestamp(issue.created_at),
        "updatedAt": timestamp(issue.updated_at),
    }


def session_event(session: Session, prompt: Activity | None) -> Json:
    comment, issue = session.comment, session.issue
    data = {
        "id": session.id,
        "appUserId": session.app_user.id,
        "organizationId": ORGANIZATION,
        "status": session.status,
        "type": "commentThread",
        "createdAt": timestamp(session.created_at),
        "updatedAt": timestamp((prompt or session).created_at),
        "issueId": issue.id,
        "issue": _issue_child(issue) | {"description": issue.description},
        "commentId": comment.id,
        "comment": {"id": comment.id, "body": comment.body, "issueId": issue.id, "userId": id_of(comment.user)},
        "sourceCommentId": id_of(session.source_comment),
        "creatorId": id_of(session.creator),
        "creator": _user(session.creator),
    }
    context = f'<issue identifier="{issue.identifier}"><title>{escape(issue.title)}</title></issue>'
    return {
        "action": "prompted" if prompt else "created",
        "type": "AgentSessionEvent",
        "createdAt": timestamp((prompt or session).created_at),
        "organizationId": ORGANIZATION,
        "oauthClientId": OAUTH_CLIENT,
        "appUserId": session.app_user.id,
        "agentSession": data,
    } | ({"agentActivity": _activity_data(prompt)} if prompt else {"promptContext": context})


def _activity_data(prompt: Activity) -> Json:
    return {
        "id": prompt.id,
        "agentSessionId": prompt.session.id,
        "content": prompt.content,
        "signal": prompt.signal,
        "sourceCommentId": id_of(prompt.source_comment),
        "userId": prompt.user.id,
        "user": _user(prompt.user),
        "createdAt": timestamp(prompt.created_at),
        "updatedAt": timestamp(prompt.created_at),
    }


def _comment_data(comment: Comment) -> Json:
    return {
        "id": comment.id,
        "body": comment.body,
        "issueId": comment.issue.id,
        "issue": _issue_child(comment.issue),
        "parentId": comment.parent_id,
        "userId": id_of(comment.user),
        "user": _user(comment.user),
        "externalUserId": id_of(comment.external_user),
        "botActor": comment.bot_actor and comment.bot_actor["name"],
        "syncedWith": comment.external_thread and [{"service": comment.external_thread["type"]}],
        "reactionData": [],
        "createdAt": timestamp(comment.created_at),
        "updatedAt": timestamp(comment.updated_at),
        "editedAt": comment.edited_at and timestamp(comment.edited_at),
    }


def _issue_child(issue: Issue) -> Json:
    names = {"id": issue.id, "identifier": issue.identifier, "title": issue.title, "url": issue.url}
    return names | {"teamId": issue.team.id, "team": _team(issue.team)}


def _team(team: Team) -> Json:
    return {"id": team.id, "key": team.key, "name": team.name}


def _user(user: User | None) -> Json | None:
    return {"id": user.id, "name": user.name, "email": user.email, "url": user.url} if user else None


def _actor(user: User | None) -> Json:
    if not user:
        return _INTEGRATION
    if user.app:
        return {"id": OAUTH_CLIENT, "type": "oauthClient", "name": user.name}
    person = {"id": user.id, "name": user.name, "email": user.email}
    return person | ({"type": "externalUser"} if user.external else {"type": "user", "url": user.url})


def _present(data: Json) -> Json:
    return {name: value for name, value in data.items() if value is not None}
