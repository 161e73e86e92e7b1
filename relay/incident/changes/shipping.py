"""Which of a repository's commits went live in the days before some trouble, and with which deploy. It blocks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from relay.code import Tree
from relay.code.ancestry import MOST_COMMITS, Ancestry, changed_paths
from relay.core.changes import Change, service_key
from relay.core.errors import RelayError
from relay.incident.changes.deploys import Deploy
from relay.incident.changes.record import Feed
from relay.incident.changes.services import Service, services_touched

WINDOW = timedelta(days=7)
ROLLOUT = timedelta(minutes=5)
"""A deploy is reported when it ends, so it can have caused what began a little earlier."""
QUIET_STEPS = 10


@dataclass(frozen=True)
class Shipment:
    deploy: Deploy
    rolled_back: Change | None = None


@dataclass(frozen=True)
class Shipped:
    """One repository's window: the commits of `since..head`."""

    head: str
    since: str
    commits: dict[str, Shipment] | None
    """Those of them that went live. None if no deploy is known, so that commit times stand in."""
    caveats: list[str] = field(default_factory=list)
    rollbacks: set[Change] = field(default_factory=set)
    held_back: Sequence[str] = ()
    """The others: not deployed by the onset, or live since before the window."""


@dataclass
class _Replay:
    commits: dict[str, Shipment] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    rollbacks: set[Change] = field(default_factory=set)


def by_commit_times(tree: Tree, onset: datetime) -> Shipped:
    ancestry = Ancestry(tree.objects, [tree.commit])
    since, last = ancestry.step_at(tree.commit, onset - WINDOW), ancestry.step_at(tree.commit, onset + ROLLOUT)
    _require_known(ancestry, [last], tree)
    if since != last:
        return Shipped(tree.commit, since, None)
    quiet = f"Nothing landed in {tree.name} in those {WINDOW.days} days, so its latest commits were ranked."
    return Shipped(tree.commit, ancestry.line(last)[: QUIET_STEPS + 1][-1], None, [quiet])


def _require_known(ancestry: Ancestry, commits: Sequence[str], tree: Tree) -> None:
    if commits and not any(map(ancestry.held_by, commits)):
        raise RelayError(f"{tree.name} has had over {MOST_COMMITS:,} commits since then: use `relay suspects`.")


@dataclass(frozen=True)
class Shipping:
    branch: Tree
    deploys: Sequence[Deploy]
    """Oldest first: each feed's last before the window, then all until now."""
    services: Sequence[Service]
    onset: datetime
    onset_known: bool

    def window(self, reading: str, service: str) -> Shipped:
        """`reading` is the commit that the turn reads, and serves as the head if it can."""
        feeds: dict[Feed, list[Deploy]] = defaultdict(list)
        for deploy in self.deploys:
            feeds[Feed.of(deploy.change)].append(deploy)
        active = [feed for feed in feeds.values() if any(map(self._in_window, feed))]
        if not active:
            return Shipped(reading, reading, {})
        tips = {reading, self.branch.commit, *(deploy.commit for feed in active for deploy in feed if deploy.commit)}
        ancestry = Ancestry(self.branch.objects, tips)
        shipped = [deploy.commit for deploy in self.deploys if deploy.commit and self._in_window(deploy)]
        _require_known(ancestry, shipped, self.branch)
        replays = [self._replay(feed, ancestry) for feed in active]
        commits = self._chosen([replay.commits for replay in replays], service)
        wanted = ancestry.set_of(commits)
        heads = [reading, self.branch.commit, *sorted(tips)]
        head = max(heads, key=lambda tip: (ancestry.held_by(tip) & wanted).bit_count())
        steps = ancestry.line(head)
        since = next((step for step in steps if not ancestry.held_by(step) & wanted), steps[-1])
        caveats = list(dict.fromkeys(caveat for replay in replays for caveat in replay.caveats))
        if apart := (wanted & ~ancestry.held_by(head)).bit_count():
            caveats.append(f"{apart} commit(s) that were deployed from another branch were not ranked.")
        rollbacks = {change for replay in replays for change in replay.rollbacks}
        held_back = list(ancestry.listed(ancestry.held_by(head) & ~ancestry.held_by(since) & ~wanted))
        return Shipped(head, since, commits, caveats, rollbacks, held_back)

    def _in_window(self, deploy: Deploy) -> bool:
        return self.onset - WINDOW <= deploy.change.at <= self.onset + ROLLOUT

    def _replay(self, feed: list[Deploy], ancestry: Ancestry) -> _Replay:
        """Follows one feed, deploy by deploy."""
        replay, running = _Replay(), None
        commits, caveats = replay.commits, replay.caveats
        for deploy in feed:
            change, counts = deploy.change, self._in_window(deploy)
            commit = deploy.commit or ancestry.step_at(self.branch.commit, change.at)
            if counts and not deploy.commit:
                lack = "a revision that the mirror lacks" if change.revision else "no revision"
                caveats.append(f"A deploy of {change.service} names {lack}, so commit times stand in for it.")
            if counts and running is None:
                made = datetime.fromtimestamp(ancestry.seconds(commit), UTC)
                running = ancestry.held_by(ancestry.step_at(commit, made - WINDOW))
                caveats.append(
                    f"A service's first deploy on record is taken to have shipped {WINDOW.days} days of commits."
                )
            held, before = ancestry.held_by(commit), running or 0
            if counts:
                commits |= dict.fromkeys(ancestry.listed(held & ~before), Shipment(deploy))
            if before & ~held and not held & ~before:
                replay.rollbacks.add(change)
            for sha in commits.keys() & ancestry.listed(before & ~held):
                if self.onset_known and change.at < self.onset:
                    del commits[sha]
                else:
                    commits[sha] = replace(commits[sha], rolled_back=change)
            if not counts:
                for sha in commits.keys() & ancestry.listed(held & ~before):
                    commits[sha] = replace(commits[sha], rolled_back=None)
            running = held
        return replay

    def _chosen(self, feeds: list[dict[str, Shipment]], service: str) -> dict[str, Shipment]:
        """A commit goes live with a service that it touches: the one in question if it can, else the latest."""
        divided = any(each.paths for each in self.services)
        paths = changed_paths(self.branch.objects, {sha for feed in feeds for sha in feed}) if divided else {}
        touched = {sha: services_touched(changed, self.services) for sha, changed in paths.items()}

        def preference(pair: tuple[str, Shipment]) -> tuple[bool, datetime]:
            change = pair[1].deploy.change
            return service_key(change.service) == service_key(service), change.at

        shipments = sorted((pair for feed in feeds for pair in feed.items()), key=preference)
        return {sha: shipment for sha, shipment in shipments if shipment.deploy.service.ships(touched.get(sha, set()))}
