"""Deploys, placed in the code: which repository and commit each put live, and so what is running."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from relay.code import Library, Tree
from relay.code.ancestry import changed_paths, commits_named, holds
from relay.core.changes import Change, service_key
from relay.incident.changes.record import Changes, Feed
from relay.incident.changes.services import Service, ServiceMap, repository_called, services_touched


@dataclass(frozen=True)
class Deploy:
    change: Change
    service: Service
    repository: str
    """Empty if it is of nothing in relay.toml."""
    commit: str
    """Empty if it names no revision, or one that the mirror lacks."""


@dataclass(frozen=True)
class Reach:
    """How far a commit has got, among the running deploys that would bring it live."""

    live: list[Deploy]
    lacking: list[Deploy]


@dataclass(frozen=True)
class Deploys:
    changes: Changes
    services: ServiceMap
    library: Library

    def branches(self) -> list[Tree]:
        return self.library.at(self.library.heads()).trees

    def known_services(self) -> set[str]:
        """By `service_key`: those that are described, or have been deployed."""
        return {*self.services.described(), *(feed.service for feed in self.changes.feeds())} - {""}

    async def placed(self, changes: Sequence[Change]) -> list[Deploy]:
        """A release or a workflow's run is left out where real deploys tell what a repository runs."""
        if not changes:
            return []
        trees = self.branches()
        services = await self.services.find_all(list({change.service for change in changes}), trees)
        revisions = {change.revision for change in changes if change.revision}
        named = await asyncio.to_thread(lambda: {tree.name: commits_named(tree.objects, revisions) for tree in trees})
        deploys = [_placed(change, services[change.service], trees, named) for change in changes]
        # A feed's other deploys tell where one belongs whose revision is missing.
        homes = {Feed.of(deploy.change): deploy.repository for deploy in deploys if deploy.repository}
        deploys = [replace(each, repository=each.repository or homes.get(Feed.of(each.change), "")) for each in deploys]
        reported = {deploy.repository for deploy in deploys if not deploy.change.implied}
        return [deploy for deploy in deploys if not (deploy.change.implied and deploy.repository in reported)]

    async def running(self, moment: datetime | None = None) -> list[Deploy]:
        """Oldest first, one for each service and production environment."""
        placed = await self.placed(self.changes.last_deploys(moment))
        last = {Feed.of(deploy.change)[:2]: deploy for deploy in placed}
        return [deploy for deploy in placed if last[Feed.of(deploy.change)[:2]] is deploy]

    async def heads(self, service: str = "") -> dict[str, str]:
        """The commit at which to read each repository: what that service runs, or else what was last deployed."""
        running = await self.running()
        return {
            name: (deploy.commit if (deploy := to_read(running, name, service=service)) else "") or tip
            for name, tip in self.library.heads().items()
        }

    async def reach(self, tree: Tree, commit: str, running: Sequence[Deploy]) -> Reach:
        here = [deploy for deploy in running if deploy.repository == tree.name and deploy.commit]
        known = await self.known_in(tree.name, here) if here else []

        def look() -> Reach:
            touched = services_touched(changed_paths(tree.objects, [commit])[commit], known)
            concerned = [deploy for deploy in here if deploy.service.ships(touched)]
            held = {sha: holds(tree.objects, sha, commit) for sha in {deploy.commit for deploy in concerned}}
            live = [deploy for deploy in concerned if held[deploy.commit]]
            return Reach(live, [deploy for deploy in concerned if not held[deploy.commit]])

        return await asyncio.to_thread(look) if here else Reach([], [])

    async def known_in(self, repository: str, deploys: Collection[Deploy]) -> list[Service]:
        """Its services: those that are deployed, and those that are only described."""
        names = [service.name for service in self.services.described().values()]
        described = (await self.services.find_all(names, self.branches())).values()
        everywhere = {*described, *(deploy.service for deploy in deploys)}
        return [service for service in everywhere if service.repository == repository]


def to_read(running: Sequence[Deploy], repository: str, *, service: str = "", path: str = "") -> Deploy | None:
    """Of a repository's running deploys, that of the service, or of the service that has the path, or the latest."""
    here = [deploy for deploy in running if deploy.repository == repository]
    named = [deploy for deploy in here if service and service_key(deploy.change.service) == service_key(service)]
    holding = [deploy for deploy in here if path and deploy.service.paths and deploy.service.covers(path)]
    return (named or holding or here)[-1] if here else None


def _placed(change: Change, service: Service, trees: Sequence[Tree], named: dict[str, dict[str, str]]) -> Deploy:
    hosted = repository_called(change.repository, trees)
    stated = hosted.name if hosted else service.repository if service.repository in named else ""
    having = {name: commits[change.revision] for name, commits in named.items() if change.revision in commits}
    # A hash says by itself where it belongs. A tag such as v1.2 could be any program's.
    by_hash = [name for name, commit in having.items() if commit[:7] in change.revision.lower()]
    if stated in having or (stated and not by_hash):
        repository = stated
    else:
        repository = next(iter(by_hash or (having if len(having) == 1 else ())), "")
    if repository and repository != service.repository:
        service = replace(service, repository=repository, paths=())
    return Deploy(change, service, repository, having.get(repository, ""))
