"""What a turn can reach."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from relay.acts.outbox import Outbox
from relay.code import Source
from relay.code.fresh import FreshCode
from relay.core.events import File
from relay.core.issues import Tracker
from relay.core.platforms import Pager, Platform, Toolbox
from relay.core.pulls import Pulls
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.fixer import Fixer
from relay.graph import Graph
from relay.incident.alerts.storms import Storms
from relay.incident.follow_ups import FollowUps
from relay.model.model import Model
from relay.policy.approvals import Approvals
from relay.policy.budgets import Budgets
from relay.policy.directory import Directory
from relay.policy.redaction import Redactor
from relay.workspace import Workspace
from relay.workspace.config import Config


@dataclass(frozen=True, kw_only=True)
class Services:
    workspace: Workspace
    config: Config
    journal: Journal
    dispatcher: Dispatcher
    graph: Graph
    code: FreshCode
    platforms: Mapping[str, Platform]
    tracker: Tracker | None
    model: Model | None
    directory: Directory
    outbox: Outbox
    approvals: Approvals
    budgets: Budgets
    follow_ups: FollowUps
    storms: Storms
    redactor: Redactor
    download: Callable[[File, int], Awaitable[bytes]] | None
    pager: Pager | None
    toolbox: Toolbox | None
    pulls: Pulls | None
    fixer: Fixer | None
    sources: Mapping[str, tuple[Source, str | None]]
    """Each repository, with its test command."""
