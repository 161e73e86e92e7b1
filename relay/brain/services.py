"""What a turn can reach."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from relay.brain.model import Model
from relay.code import Source
from relay.config import Config
from relay.control.approvals import Approvals
from relay.control.budget import Budgets
from relay.control.directory import Directory
from relay.control.follow_ups import FollowUps
from relay.control.fresh_code import FreshCode
from relay.control.outbox import Outbox
from relay.control.storms import Storms
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.events import File, Platform, Tracker
from relay.fixer import Fixer
from relay.graph import Graph
from relay.integrations import Pager, Toolbox
from relay.pulls import Pulls
from relay.redact import Redactor
from relay.workspace import Workspace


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
